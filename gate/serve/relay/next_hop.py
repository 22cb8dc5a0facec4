"""One client's connection to the next hop.

smtplib would do, but it blocks, rewrites addresses, and cannot pass on a login that it does not understand.
"""

import asyncio
import os
import re
import ssl
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Literal

from gate.serve.relay import limits
from gate.serve.relay.wire import Reply

_REPLY_LINE = re.compile(rb"([2-5]\d\d)(?:([ -])(.*?))?\r?\n", re.DOTALL)
_MOST_LINES = 100
_PIECE = 1 << 18
_IN_CLEAR = (
    "the next hop has a certificate that cannot be trusted ({}); it is on loopback, so it is reached without TLS."
    " To use TLS, give --upstream-ca"
)

Exchange = tuple[str, Reply]


@dataclass
class Upstream:
    host: str
    port: int
    verifier: ssl.SSLContext
    tls: Literal["implicit", "starttls", "if offered", "none"]  # the last two are for loopback alone


class HopFailure(Exception):
    """The next hop cannot be used. The message completes "the next hop ...", and quotes nothing that it said."""


class _Closed(HopFailure):
    pass


class NextHop:
    """A next hop may hang up while the client is idle or uploading. So what it has agreed to is kept, to say again."""

    def __init__(self, upstream: Upstream, notify: Callable[[str], None]) -> None:
        self._upstream, self._notify = upstream, notify
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None
        self._name = ""
        self.extensions: dict[str, str] = {}
        self.login: list[Exchange] = []
        self.transaction: list[Exchange] = []
        self.has_message = False  # all of it has been sent, and the answer is awaited

    async def connect(self) -> None:
        """Get as far as a greeting, over TLS if there is to be any."""
        self.close()
        upstream, tls = self._upstream, self._upstream.tls
        async with _within(limits.REPLY_SECONDS):
            implicit = upstream.verifier if tls == "implicit" else None
            self._streams = await asyncio.open_connection(upstream.host, upstream.port, ssl=implicit)
            writer = self._streams[1]
            if (greeting := await self._reply()).code != 220:
                raise HopFailure(f"refused the connection with {greeting.code}")
            if tls in ("implicit", "none"):
                return
            own = writer.get_extra_info("sockname")[0]
            offers = _offers_in(await self.say(f"EHLO [{'IPv6:' * (':' in own)}{own}]"))
            if "STARTTLS" not in offers or (await self.say("STARTTLS")).code != 220:
                if tls == "if offered":
                    return
                raise HopFailure("does not offer STARTTLS, and nothing is sent to it in clear")
            try:
                await writer.start_tls(upstream.verifier, server_hostname=upstream.host)
            except ssl.SSLCertVerificationError as error:
                if tls != "if offered":
                    raise
                # Postfix offers STARTTLS on every port, often with a certificate of its own making.
                upstream.tls = "none"
                self._notify(_IN_CLEAR.format(error.verify_message))
                await self.connect()

    async def greet(self, name: str) -> None:
        """Say EHLO in the client's name, which ends any transaction."""
        self._name, self.transaction = name, []
        try:
            await self._hello()
        except _Closed:
            await self._resume()

    async def ask(self, command: str) -> Reply:
        """As `say`, but connect again once if need be. That is safe until the message itself has been sent."""
        try:
            if (reply := await self.say(command)).code != 421:
                return reply
        except _Closed:
            pass
        await self._resume()
        return await self.say(command)

    async def extend(self, command: str) -> Reply:
        """Ask for one more step of the transaction."""
        reply = await self.ask(command)
        if reply.code == 530 and self._upstream.tls == "none" and "STARTTLS" in str(reply).upper():
            # The client could do nothing about it, and a server in front would bounce the message.
            raise HopFailure("insists on TLS, but has a certificate that cannot be trusted")
        if reply.is_positive:
            self.transaction.append((command, reply))
        return reply

    async def say(self, command: str) -> Reply:
        async with _within(limits.REPLY_SECONDS):
            self._writer().write(command.encode("utf-8", "surrogateescape") + b"\r\n")
            return await self._reply()

    async def deliver(self, data: bytearray) -> Reply:
        """Send all that followed the client's DATA, and return the next hop's last word on it."""
        reply = await self.ask("DATA")
        if reply.code >= 400:
            return reply
        if reply.code != 354:
            raise HopFailure(f"answered DATA with {reply.code}")
        writer = self._writer()
        async with _within(limits.DELIVERY_SECONDS):
            for start in range(0, len(data), _PIECE):
                writer.write(data[start : start + _PIECE])
                self.has_message = start + _PIECE >= len(data)
                await writer.drain()
            reply = await self._reply()
        if reply.code != 250 and reply.code < 400:
            raise HopFailure(f"answered the message with {reply.code}")
        self.transaction, self.has_message = [], False
        return reply

    async def reset(self) -> None:
        """End the transaction. Hanging up does that too, so this never fails."""
        if self.transaction:
            self.transaction = []
            try:
                if not (await self.say("RSET")).is_positive:
                    self.close()
            except HopFailure:
                self.close()

    def close(self, *, politely: bool = False) -> None:
        if self._streams:
            writer, self._streams = self._streams[1], None
            if politely and not writer.is_closing():
                writer.write(b"QUIT\r\n")
            writer.transport.abort()

    async def _hello(self) -> None:
        reply = await self.say(f"EHLO {self._name}")
        self.extensions = _offers_in(reply)
        if reply.code >= 500:
            reply = await self.say(f"HELO {self._name}")
        if not reply.is_positive:
            raise (_Closed if reply.code == 421 else HopFailure)(f"refused the greeting with {reply.code}")

    async def _resume(self) -> None:
        await self.connect()
        await self._hello()
        for command, before in (*self.login, *self.transaction):
            reply = await self.say(command)
            # An answer to one challenge is no answer to another, and would count as a failed login.
            if reply.code != before.code or (reply.code == 334 and reply != before):
                raise HopFailure("hung up, and did not agree to the same login and envelope again")

    def _writer(self) -> asyncio.StreamWriter:
        if self._streams is None or self._streams[1].is_closing():
            raise _Closed("hung up")
        # What came unasked is a farewell, or text slipped in before TLS. It must not pass for the next answer.
        if vars(self._streams[0])["_buffer"]:
            raise _Closed("spoke out of turn")
        return self._streams[1]

    async def _reply(self) -> Reply:
        assert self._streams
        lines: list[str] = []
        while len(lines) < _MOST_LINES and (found := _REPLY_LINE.fullmatch(await self._streams[0].readuntil())):
            lines.append((found[3] or b"").decode("utf-8", "replace"))
            if found[2] != b"-":
                return Reply(int(found[1]), tuple(lines))
        raise HopFailure("does not speak SMTP")


def _offers_in(reply: Reply) -> dict[str, str]:
    offers = (line.partition(" ") for line in reply.lines[1:] if reply.is_positive)
    return {keyword.upper(): value for keyword, _, value in offers}


@asynccontextmanager
async def _within(seconds: float) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError:
        raise HopFailure(f"did not answer within {seconds:g} s") from None
    except ssl.SSLCertVerificationError as error:
        raise HopFailure(f"has a certificate that cannot be trusted ({error.verify_message})") from None
    except asyncio.LimitOverrunError:
        raise HopFailure("does not speak SMTP") from None
    except (asyncio.IncompleteReadError, ConnectionResetError, BrokenPipeError):
        raise _Closed("hung up") from None
    except ssl.SSLError as error:
        raise _Closed(f"failed at TLS ({error.reason})") from None
    except OSError as error:
        cause = os.strerror(error.errno) if (error.errno or 0) > 0 and error.errno else error.strerror
        raise _Closed(f"cannot be reached ({cause or 'no address answers'})") from None
