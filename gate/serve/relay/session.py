"""One client's connection. Each step is put to the next hop, whose answer is the client's.

aiosmtpd reads the commands and does STARTTLS. Its own MAIL, RCPT, AUTH and DATA are replaced: they rewrite addresses,
refuse parameters and long lines, and judge a login themselves.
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
from gate.serve.relay.verdict import Mail
from gate.serve.relay.wire import END, Path, Reply
from gate.text.display import counted

_PASSED_ON = ("8BITMIME", "SMTPUTF8", "DSN", "ENHANCEDSTATUSCODES")
_BOUND_TO_TLS = re.compile(r".*-PLUS|EXTERNAL", re.IGNORECASE)  # these logins cannot cross two connections
_STOPPING = "421 4.3.2 gate: the relay is stopping; try again later"
_QUIT_SECONDS = 1.0


class Refusal(Exception):
    """Its message is the reply to the command in hand."""


class Session(SMTP):
    line_length_limit = 1 << 16  # the size of the reader's buffer; a message's lines may be of any length
    command_size_limit = limits.COMMAND_BYTES
    command_size_limits = defaultdict(lambda: limits.COMMAND_BYTES)  # noqa: RUF012

    def __init__(self, shared: Shared, sessions: set["Session"]) -> None:
        super().__init__(
            None,
            hostname=socket.gethostname(),
            ident="ESMTP gate",
            enable_SMTPUTF8=True,
            tls_context=shared.settings.certificate,
            timeout=limits.IDLE_SECONDS,
        )
        self._shared, self._sessions = shared, sessions
        self._hop = NextHop(shared.settings.upstream)
        self._peer = ""
        self._is_trusted = self._is_greeted = False
        self._failed_logins = self._held_bytes = 0
        self._sender: str | None = None
        self._recipients: list[str] = []

    # The connection

    async def _handle_client(self) -> None:
        assert self.session and self.session.peer
        self._peer = self.session.peer[0]
        self._is_trusted = any(ip_address(self._peer) in network for network in self._shared.settings.trusted)
        strangers = sum(other._peer == self._peer and not other._is_admitted for other in self._sessions)
        if len(self._sessions) >= limits.CONNECTIONS or strangers >= limits.STRANGERS_PER_ADDRESS:
            return self.hang_up("421 4.3.2 gate: too many connections; try again later")
        self._sessions.add(self)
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
            self._sessions.discard(self)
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
            self.loop.call_later(_QUIT_SECONDS, self.hang_up, _STOPPING)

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
        if isinstance(error, HopFailure):
            cause = f"the next hop {error}"
        else:
            cause = "the client's TLS handshake failed" if isinstance(error, TLSSetupException) else unforeseen(error)
        self._shared.notify(f"{self._peer}: {cause}")
        return str(Reply.of(421, "4.4.0", [f"gate: {cause}; try again later"]))

    async def smtp_POST(self, _: str | None) -> None:
        """Any web page can make a browser post commands to a port on loopback."""
        await self.push("421 4.7.0 gate: this is not a web server")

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

    # A message

    async def smtp_MAIL(self, arg: str | None) -> None:
        if not self._is_greeted or self._sender is not None:
            raise Refusal("503 5.5.1 MAIL comes after EHLO, and once for each message")
        if not self._is_admitted:
            raise Refusal("530 5.7.0 gate: use STARTTLS and log in first")
        if (path := Path.parse("FROM", arg)) is None or path.value_of("BODY") == "BINARYMIME":
            raise Refusal("501 5.5.4 Syntax: MAIL FROM:<address> [parameters]")
        if (size := path.value_of("SIZE")).isdigit() and float(size) > limits.MESSAGE_BYTES:
            raise _too_large()
        reply = await self._hop.extend(f"MAIL FROM:{path if 'SIZE' in self._hop.extensions else path.without('SIZE')}")
        if self._shared.is_stopping:  # only now, since the signal may have come while the next hop was asked
            raise Refusal(_STOPPING)
        if reply.is_positive:
            self._sender = path.address
        await self.push(reply)

    async def smtp_RCPT(self, arg: str | None) -> None:
        if self._sender is None:
            raise Refusal("503 5.5.1 RCPT comes after MAIL")
        if (path := Path.parse("TO", arg)) is None or not path.address:
            raise Refusal("501 5.5.4 Syntax: RCPT TO:<address> [parameters]")
        if len(self._recipients) >= limits.RECIPIENTS:
            raise Refusal(f"452 4.5.3 gate: a message may have {limits.RECIPIENTS:,} recipients")
        reply = await self._hop.extend(f"RCPT TO:{path}")
        if reply.is_positive:
            self._recipients.append(path.address)
        await self.push(reply)

    async def smtp_RSET(self, arg: str) -> None:
        await self._hop.reset()
        self._forget_message()
        await self.push("250 2.0.0 OK")

    async def smtp_DATA(self, arg: str) -> None:
        if arg or self._sender is None or not self._recipients:
            raise Refusal("503 5.5.1 DATA comes alone, after a recipient has been accepted")
        await self.push("354 End data with <CR><LF>.<CR><LF>")
        self._shared.messages += 1
        label = f"message {self._shared.messages} from {self._peer} for {counted(len(self._recipients), 'recipient')}"
        try:
            reply, note = await self._relay(self._sender, await self._receive())
        except Refusal as refusal:
            reply, note = str(refusal), f"refused with {refusal}"
        finally:
            self._hold(0)
        self._shared.notify(f"{label}: {note}")
        await self.push(reply)
        await self._hop.reset()
        self._forget_message()
        self._reset_timeout()

    async def _receive(self) -> bytearray:
        """Return all up to and with the closing dot. The next hop gets these very bytes, stuffed as they came."""
        self._reset_timeout(limits.UPLOAD_SECONDS)
        data, tail, refusal = bytearray(), b"\r\n", None
        while tail != END:
            try:
                piece = await self._reader.readuntil(b".\r\n")
            except asyncio.LimitOverrunError as error:
                piece = await self._reader.readexactly(error.consumed)
            tail = (tail + piece[-len(END) :])[-len(END) :]
            if refusal is None:  # after one, the rest is read and dropped, since SMTP has no earlier turn to say so
                data += piece
                self._hold(len(data))
                if refusal := self._lack_of_room():
                    data.clear()
                    self._hold(0)
        if refusal:
            raise refusal
        return data

    def _hold(self, size: int) -> None:
        self._shared.held_bytes += size - self._held_bytes
        self._held_bytes = size

    def _lack_of_room(self) -> Refusal | None:
        if self._held_bytes > limits.MESSAGE_BYTES + len(b".\r\n"):
            return _too_large()
        if self._held_bytes > limits.LARGE_BYTES and self._shared.held_bytes > limits.HELD_BYTES:
            return Refusal("452 4.3.1 gate: too many large messages are in hand; try again later")
        return None

    async def _relay(self, sender: str, data: bytearray) -> tuple[str, str]:
        """Return the client's reply, and a note for the log."""
        self._reset_timeout(limits.CHECK_SECONDS + limits.DELIVERY_SECONDS + limits.IDLE_SECONDS)
        settings = self._shared.settings
        mail = Mail(sender, self._recipients, settings.strict, settings.quote)
        refusal, note = await self._shared.workers.check(mail, data)
        if refusal:
            return str(refusal), note
        reply = await self._hop.deliver(data)
        outcome = "handed on" if reply.is_positive else f"refused by the next hop with {reply.code}"
        return str(reply), f"{outcome}; {note}" if note else outcome

    def _forget_message(self) -> None:
        self._sender, self._recipients = None, []
        self.wind_up()


def _too_large() -> Refusal:
    return Refusal(f"552 5.3.4 gate: a message may be at most {limits.MESSAGE_BYTES:,} bytes")
