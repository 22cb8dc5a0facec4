"""One client's connection: how it begins and ends, and who the client is. `Session` adds its messages.

aiosmtpd reads the commands and does STARTTLS. Its own AUTH is replaced, since it judges a login itself.
"""

import asyncio
import re
import socket
from collections import defaultdict
from collections.abc import Iterator
from ipaddress import ip_address
from typing import Any

from aiosmtpd.smtp import SMTP, TLSSetupException

from gate.errors import unforeseen
from gate.serve.relay import limits
from gate.serve.relay.next_hop import Exchange, HopFailure, NextHop
from gate.serve.relay.shared import Shared
from gate.serve.relay.wire import Reply

_PASSED_ON = ("8BITMIME", "SMTPUTF8", "DSN", "ENHANCEDSTATUSCODES")
_BOUND_TO_TLS = re.compile(r".*-PLUS|EXTERNAL", re.IGNORECASE)  # these logins cannot cross two connections
STOPPING = "421 4.3.2 gate: the relay is stopping; try again later"


class Refusal(Exception):
    """Its message is the reply to the command in hand."""


def cause_of(error: Exception) -> str:
    if isinstance(error, HopFailure):
        return f"the next hop {error}"
    return "the client's TLS handshake failed" if isinstance(error, TLSSetupException) else unforeseen(error)


def try_later(cause: str) -> str:
    return str(Reply.of(421, "4.4.0", [f"gate: {cause}; try again later"]))


class Connection(SMTP):
    line_length_limit = 1 << 16  # the size of the reader's buffer; a message's lines may be of any length
    command_size_limit = limits.COMMAND_BYTES
    command_size_limits = defaultdict(lambda: limits.COMMAND_BYTES)  # noqa: RUF012

    def __init__(self, shared: Shared, connections: set["Connection"]) -> None:
        super().__init__(
            None,
            hostname=socket.gethostname(),
            ident="ESMTP gate",
            enable_SMTPUTF8=True,
            tls_context=shared.settings.certificate,
            timeout=limits.IDLE_SECONDS,
        )
        self._shared, self._connections = shared, connections
        self._hop = NextHop(shared.settings.upstream, shared.notify)
        self._peer = ""
        self._is_trusted = self._is_greeted = False
        self._failed_logins = 0
        self._sender: str | None = None
        self._recipients: list[str] = []

    # The connection

    async def _handle_client(self) -> None:
        assert self.session and self.session.peer
        self._peer = self.session.peer[0]
        self._is_trusted = any(ip_address(self._peer) in network for network in self._shared.settings.trusted)
        strangers = sum(other._peer == self._peer and not other._is_admitted for other in self._connections)
        if len(self._connections) >= limits.CONNECTIONS or strangers >= limits.STRANGERS_PER_ADDRESS:
            return self.hang_up("421 4.3.2 gate: too many connections; try again later")
        self._connections.add(self)
        login_timer = self.loop.call_later(limits.LOGIN_SECONDS, self._require_login)
        try:
            if self._is_trusted:  # programs explain a refused connection better than a refused EHLO
                await self._hop.connect()
            await super()._handle_client()
        except HopFailure as error:
            self.hang_up(await self.handle_exception(error))
        finally:
            login_timer.cancel()
            self._hop.close(politely=self._sender is None)
            self._connections.discard(self)
        return None

    def hang_up(self, reply: str) -> None:
        if self.transport and not self.transport.is_closing():
            self._writer.write(f"{reply}\r\n".encode())
            self.transport.close()
        if self._handler_coroutine:
            self._handler_coroutine.cancel()

    def wind_up(self) -> None:
        """Leave once no message is in hand. A client that is refused its QUIT may think that its mail has failed."""
        if self._shared.is_stopping and self._sender is None:
            self.loop.call_later(limits.QUIT_SECONDS, self.hang_up, STOPPING)

    def _timeout_cb(self) -> None:
        self.hang_up("421 4.4.2 gate: timed out")
        if isinstance(self.transport, asyncio.WriteTransport):
            self.transport.abort()  # closing waits for a client that may never read

    def _require_login(self) -> None:
        if not self._is_admitted:
            self._timeout_cb()

    async def push(self, status: Any) -> None:
        text = status.decode() if isinstance(status, bytes) else str(status)
        if text.startswith("421"):
            self.hang_up(text)
            raise asyncio.CancelledError
        await super().push(text)

    async def handle_exception(self, error: Exception) -> str:
        """aiosmtpd would answer 500, which is final, and quote the exception."""
        if isinstance(error, Refusal):
            return str(error)
        self._shared.notify(f"{self._peer}: {cause_of(error)}")
        return try_later(cause_of(error))

    async def smtp_POST(self, _: str | None) -> None:
        """Any web page can make a browser post commands to a port on loopback."""
        await self.push("421 4.7.0 gate: this is not a web server")

    async def smtp_VRFY(self, arg: str) -> None:
        await self.push("252 2.5.0 Send the message, and the next hop will say")

    # Who the client is

    @property
    def _is_admitted(self) -> bool:
        return self._is_trusted or bool(self._hop.login)

    @property
    def _may_log_in(self) -> bool:
        return self._tls_protocol is not None or (self._is_trusted and ip_address(self._peer).is_loopback)

    async def smtp_STARTTLS(self, arg: str) -> None:
        if self._tls_protocol or self._sender is not None:
            raise Refusal("503 5.5.1 STARTTLS is not possible now")
        await super().smtp_STARTTLS(arg)
        if self._tls_protocol:  # nothing that was said in clear still counts
            self._is_greeted = False
            if self._hop.login:
                self._hop.login = []
                self._hop.close(politely=True)

    async def smtp_HELO(self, hostname: str) -> None:
        await self._greet(hostname)
        await self.push(f"250 {self.hostname}")

    async def smtp_EHLO(self, hostname: str) -> None:
        await self._greet(hostname)
        await self.push(Reply(250, (self.hostname, *self._offers())))

    async def _greet(self, name: str | None) -> None:
        if not name or not name.isprintable():
            raise Refusal("501 5.5.4 Syntax: EHLO hostname")
        self._forget_message()
        if self._is_trusted or self._may_log_in:
            await self._hop.greet(name)
        self._is_greeted = True

    def _offers(self) -> Iterator[str]:
        theirs = self._hop.extensions
        size = int(theirs["SIZE"]) if re.fullmatch(r"[0-9]{1,18}", theirs.get("SIZE", "")) else 0
        yield f"SIZE {min(size or limits.MESSAGE_BYTES, limits.MESSAGE_BYTES)}"
        yield from (keyword for keyword in _PASSED_ON if keyword in theirs)
        if self.tls_context and not self._tls_protocol:
            yield "STARTTLS"
        if self._may_log_in and self._mechanisms():
            yield " ".join(("AUTH", *self._mechanisms()))
        if self._is_trusted and "XFORWARD" in theirs:
            yield f"XFORWARD {theirs['XFORWARD']}"

    def _mechanisms(self) -> list[str]:
        offered = self._hop.extensions.get("AUTH", "").upper().split()
        # ANONYMOUS would let a stranger in.
        return [name for name in offered if name != "ANONYMOUS" and not _BOUND_TO_TLS.fullmatch(name)]

    async def smtp_AUTH(self, arg: str) -> None:
        """Pass the exchange on unread, so that any mechanism works and the next hop alone is its judge."""
        if not self._may_log_in:
            raise Refusal("538 5.7.11 gate: a login needs STARTTLS first")
        if not self._is_greeted or self._hop.login or self._sender is not None:
            raise Refusal("503 5.5.1 AUTH is not possible now")
        if not arg or arg.split(" ")[0].upper() not in self._mechanisms():
            raise Refusal("504 5.5.4 gate: that kind of login is not offered")
        line, step = f"AUTH {arg}", self._hop.ask
        exchanges: list[Exchange] = []
        while True:
            if not (line.isascii() and line.isprintable()) or len(exchanges) > 10:
                raise Refusal("421 4.7.0 gate: the login is malformed")
            exchanges.append((line, reply := await step(line)))
            if reply.code != 334:
                break
            await self.push(reply)
            line, step = (await self._reader.readline()).decode("latin-1").strip(), self._hop.say
        await self.push(reply)
        if reply.code == 235:
            self._hop.login = exchanges
            return
        self._failed_logins += 1
        self._shared.notify(f"{self._peer}: the next hop refused a login with {reply.code}")
        if self._failed_logins >= limits.FAILED_LOGINS:
            raise Refusal("421 4.7.0 gate: too many failed logins")

    async def smtp_XFORWARD(self, arg: str | None) -> None:
        if not self._is_trusted or "XFORWARD" not in self._hop.extensions:
            raise Refusal("550 5.7.0 gate: XFORWARD is not offered")
        if not arg or not arg.isprintable() or self._sender is not None or len(self._hop.transaction) > 10:
            raise Refusal("503 5.5.1 XFORWARD is malformed, or not possible now")
        await self.push(await self._hop.extend(f"XFORWARD {arg}"))

    def _forget_message(self) -> None:
        self._sender, self._recipients = None, []
        self.wind_up()
