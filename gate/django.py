"""A Django email backend that checks every message and then hands it to the real one."""

import traceback
from collections.abc import Iterable
from typing import Any

from django.conf import settings
from django.core.mail.backends.base import BaseEmailBackend
from django.utils.module_loading import import_string

from gate.adapters.checkpoint import Checkpoint, SendOptions, log, mail_draft
from gate.api import current_gate
from gate.errors import GateError, UsageError

__all__ = ["EmailBackend"]

_SMTP = "django.core.mail.backends.smtp.EmailBackend"
_REPORTERS = ("django.utils.log", "django.middleware.common")


class EmailBackend(BaseEmailBackend):  # type: ignore[misc]
    """Its options come from the `GATE_EMAIL` setting and from keyword arguments; the rest go to the real backend."""

    def __init__(self, fail_silently: bool = False, **kwargs: Any) -> None:
        super().__init__(**({"alias": kwargs["alias"]} if "alias" in kwargs else {}))
        self.fail_silently = fail_silently
        keys = ("wraps", "policy", *SendOptions.__annotations__)
        options = {**getattr(settings, "GATE_EMAIL", {}), **{key: kwargs.pop(key) for key in keys if key in kwargs}}
        backend = import_string(options.pop("wraps", _SMTP))
        if issubclass(backend, EmailBackend):
            raise UsageError("GATE_EMAIL: `wraps` names the gate's own backend; name the one that really sends")
        if (policy := options.pop("policy", None)) is not None:
            if options.get("gate") is not None:
                raise UsageError("GATE_EMAIL: give `policy` or `gate`, not both")
            options["gate"] = current_gate(policy)
        if isinstance(options.get("on_flag"), str):
            options["on_flag"] = import_string(options["on_flag"])
        self._checkpoint = Checkpoint(options)
        self.backend = backend(**kwargs, **({"fail_silently": True} if fail_silently else {}))

    def open(self) -> Any:
        return self.backend.open()

    def close(self) -> Any:
        return self.backend.close()

    def send_messages(self, email_messages: Iterable[Any]) -> int:
        """Check all the messages before sending any, so that a caller who retries a batch sends none twice."""
        cleared = [message for message in email_messages if self._may_send(message)]
        return self.backend.send_messages(cleared) if cleared else 0

    def _may_send(self, message: Any) -> bool:
        try:
            # Only `recipients()` has Bcc, and a `To` in `headers` changes what is shown, not where it goes.
            message.gate_report = self._checkpoint.check(mail_draft(message.message(), message.recipients()))
            self._checkpoint.enforce(message.gate_report)
        except GateError as error:
            if not self.fail_silently and not _is_django_s_own_report():
                raise
            # Not `error`: Django may mail errors to the admins, through this very backend.
            log.warning("mail not sent: %r", str(error))
            return False
        return True


def _is_django_s_own_report() -> bool:
    """Under MAILERS, the mails about errors and broken links carry no `fail_silently`. Logging must not raise."""
    frames = (frame for frame, _ in traceback.walk_stack(None))
    return any(
        frame.f_code.co_name == "send_mail" and frame.f_globals.get("__name__") in _REPORTERS for frame in frames
    )
