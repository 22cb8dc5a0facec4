"""Drop-in `smtplib` clients that check each message against its envelope before the server hears of it."""

import smtplib
from collections.abc import Sequence
from typing import Any

from gate.adapters.checkpoint import Checkpoint, mail_draft
from gate.report import Report

__all__ = ["SMTP", "SMTP_SSL"]


class SMTP(smtplib.SMTP):
    """`smtplib.SMTP` that raises `gate.Blocked` instead of sending a leak.

    It also takes `gate`, `strict`, `on_flag`, and the other options of `Gate.check`, by keyword.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._checkpoint = Checkpoint.taken_from(kwargs)
        self._envelope: list[str] = []
        self._is_cleared = False
        self.last_report: Report | None = None
        super().__init__(*args, **kwargs)

    def sendmail(  # `send_message` ends here too, with Bcc already moved to the envelope
        self,
        from_addr: str,
        to_addrs: str | Sequence[str],
        msg: Any,
        mail_options: Sequence[str] = (),
        rcpt_options: Sequence[str] = (),
    ) -> dict[str, tuple[int, bytes]]:
        envelope = [to_addrs] if isinstance(to_addrs, str) else list(to_addrs)
        self._check(msg, envelope)
        self._is_cleared = True
        try:
            return super().sendmail(from_addr, envelope, msg, mail_options, rcpt_options)
        finally:
            self._is_cleared = False

    # A caller may also speak the protocol step by step. Then the recipients have gone, but no data does.

    def mail(self, sender: str, options: Sequence[str] = ()) -> tuple[int, bytes]:
        reply = super().mail(sender, options)
        if reply[0] == 250:  # a refused MAIL leaves the earlier recipients standing
            self._envelope = []
        return reply

    def rcpt(self, recip: str, options: Sequence[str] = ()) -> tuple[int, bytes]:
        self._envelope.append(recip)
        return super().rcpt(recip, options)

    def data(self, msg: Any) -> tuple[int, bytes]:
        if not self._is_cleared:
            self._check(msg, self._envelope or [""])
        return super().data(msg)

    def _check(self, message: object, envelope: Sequence[str]) -> None:
        self.last_report = None  # so that a failed check never leaves the previous message's report
        self.last_report = self._checkpoint.check(mail_draft(message, envelope))
        self._checkpoint.enforce(self.last_report)


class SMTP_SSL(SMTP, smtplib.SMTP_SSL):
    """`smtplib.SMTP_SSL` with the checks of `gate.smtp.SMTP`."""
