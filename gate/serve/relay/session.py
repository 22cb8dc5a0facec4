"""A client's messages. Each step is put to the next hop, whose answer is the client's.

aiosmtpd's own MAIL, RCPT and DATA are replaced: they rewrite addresses, and refuse parameters and long lines.
"""

import asyncio

from gate.serve.relay import limits
from gate.serve.relay.connection import STOPPING, Connection, Refusal, cause_of, try_later
from gate.serve.relay.next_hop import HopFailure
from gate.serve.relay.verdict import Mail, is_server
from gate.serve.relay.wire import END, Path
from gate.text.display import counted


class Session(Connection):
    _held_bytes = 0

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
            raise Refusal(STOPPING)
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
        except HopFailure as error:
            note = f"{cause_of(error)}, and {self._fate()}"
            reply = try_later(note)
        except BaseException:
            note = f"the connection ended, and {self._fate()}"
            raise
        finally:
            self._hold(0)
            self._shared.notify(f"{label}: {note}")
        await self.push(reply)
        await self._hop.reset()
        self._forget_message()
        self._reset_timeout()

    def _fate(self) -> str:
        """What became of a message that has no answer. Only the next hop knows whether another try would double it."""
        return "the message may have been delivered" if self._hop.has_message else "nothing was sent"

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
        quote = settings.quote
        if quote is None and is_server(self._peer, sender, has_login=bool(self._hop.login)):
            quote = False
        mail = Mail(sender, self._recipients, settings.strict, quote)
        refusal, note = await self._shared.workers.check(mail, data)
        if refusal:
            return str(refusal), note
        reply = await self._hop.deliver(data)
        outcome = "handed on" if reply.is_positive else f"refused by the next hop with {reply.code}"
        return str(reply), f"{outcome}; {note}" if note else outcome


def _too_large() -> Refusal:
    return Refusal(f"552 5.3.4 gate: a message may be at most {limits.MESSAGE_BYTES:,} bytes")
