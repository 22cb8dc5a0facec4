"""Check one message against its envelope, and word the outcome for the client and for the log."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from ipaddress import ip_address
from typing import NamedTuple

from gate.adapters.checkpoint import mail_draft
from gate.checker import Checker
from gate.draft import Part
from gate.errors import GateError, InputError
from gate.failing import checking_safely, failing_closed
from gate.feedback import MOST_SHOWN, repairs
from gate.report import Finding
from gate.request import Request
from gate.serve.relay.wire import Reply, content_of, final_recipient
from gate.serve.worker import Current
from gate.text.display import counted

_RECEIVED = re.compile(rb"(?:[^\r\n]++\r?\n)*?Received:", re.IGNORECASE)
_FALSE_END = "gate: the message has a lone dot beside a bare CR, LF or NUL; end every line with CRLF"


class Mail(NamedTuple):
    sender: str
    recipients: Sequence[str]
    strict: bool = False
    quote: bool | None = None  # None: only to the author's own program


class Verdict(NamedTuple):
    refusal: Reply | None = None
    note: str = ""  # for the log, so it holds nothing from the message


def work(mail: Mail | None, data: bytes, current: Current) -> tuple[Verdict, str | None]:
    """A worker's job: the verdict, and what is wrong with the policy. Without a mail, the policy is only loaded."""
    try:
        with failing_closed():
            checker = current()
    except GateError as error:
        return unchecked(str(error), "the relay's policy is broken or gone"), str(error)
    return verdict_on(mail, data, checker) if mail else Verdict(), None


def verdict_on(mail: Mail, data: bytes, checker: Checker) -> Verdict:
    """`data` is all that followed DATA."""
    if (content := content_of(data)) is None:
        return Verdict(Reply.of(554, "5.6.0", [_FALSE_END]), "refused for a lone dot beside a bare line end")
    # A server in front has added a Received header. It logs our reply, and may bounce it to a sender outside.
    quote = not _RECEIVED.match(content) if mail.quote is None else mail.quote
    try:
        with checking_safely(checker):
            draft = mail_draft(content, map(final_recipient, mail.recipients))
            sender = Part("envelope sender", mail.sender)  # the reader gets it as Return-Path
            report = checker.check(draft._replace(parts=[*draft.parts, sender]), Request(strict=mail.strict))
    except InputError as error:  # it may name an attachment
        return unchecked("it cannot be read, or is past a limit", str(error) if quote else None)
    except GateError as error:
        return unchecked(str(error), "the relay's log has the cause")
    counts = Counter(finding.redacted().rule for finding in report.findings)
    rules = ", ".join(f"{rule} ({count})" for rule, count in counts.items())
    if report.ok:
        return Verdict(note=rules and f"flagged: {rules}")
    blocks = [finding for finding in report.findings if finding.action == "block"]
    points = repairs((None, finding) for finding in blocks) if quote else list(_places(blocks))
    # Some programs show only a reply's first line, and others only its last.
    lines = [f"gate blocked this message, and nothing was sent. Change this: {points[0]}", *points[1:]]
    return Verdict(Reply.of(554, "5.7.1", lines), f"blocked: {rules}")


def is_server(peer: str, sender: str, *, has_login: bool) -> bool:
    """Many servers are set to strip Received headers, so their absence does not prove that a client is the author."""
    return not sender or not (has_login or ip_address(peer).is_loopback)


def unchecked(cause: str, told: str | None = None) -> Verdict:
    words = f"gate could not check this message, and nothing was sent: {told or cause}"
    return Verdict(Reply.of(451, "4.3.0", [words]), f"could not be checked: {cause}")


def _places(findings: Sequence[Finding]) -> Iterator[str]:
    for finding in (one.redacted() for one in findings[:MOST_SHOWN]):
        place = f", line {finding.line}, column {finding.column}" if finding.line else ""
        yield f"{finding.part}{place}: {finding.message} [{finding.rule}]"
    if len(findings) > MOST_SHOWN:
        yield f"and {counted(len(findings) - MOST_SHOWN, 'more finding')}"
