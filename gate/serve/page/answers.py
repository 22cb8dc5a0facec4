"""What the page asks of the gate. These run in the server's workers, so FastAPI stays out of this module."""

from collections.abc import Callable
from typing import Any

from gate.adapters.exchange import Answer, fields_of, read_request
from gate.audience.contexts import PUBLIC
from gate.checker import Checker
from gate.draft import Draft
from gate.errors import GateError, InputError, PolicyError, StoreError
from gate.failing import checking_safely
from gate.judge.fix import fixed_body, is_body
from gate.log.reading import read_log
from gate.report import Finding, Report, error_object
from gate.request import Request

_MOST_FINDINGS, _MOST_ENTRIES = 1000, 200
_NEEDS_REPAIR = "The gate cannot read its rules. Tell whoever looks after it."
# The usual words for these name options that the page does not have.
_MESSAGES = {"input.encoded": "holds encoded text that could not be read; look at it before you send it"}


def readers(_: bytes, current: Callable[[], Checker], __: Request) -> Answer:
    policy = current().policy
    audiences = [{"name": each.name, "description": each.description} for each in policy.combined.audiences.values()]
    return Answer({"audiences": audiences, "has_policy": bool(policy.files)})


def check(body: bytes, current: Callable[[], Checker], defaults: Request, *, is_send: bool = False) -> Answer:
    """The page asks after every few keys, so only a send leaves a trace in the logs and the count of findings."""
    try:
        fields, checker = fields_of(body), current()
        with checking_safely(checker):
            draft, request = read_request(fields, defaults)
            report = (checker.check if is_send else checker.inspect)(draft, request)
            taken = [
                {"recipient": reader.recipient, "name": None if reader.unclaimed else reader.name}
                for reader in (checker.readers(found=request.untrusted_to) if request.untrusted_to else ())
            ]
            shown = _shown(report, draft, None if fields.get("files") else fields["text"]) | {"readers": taken}
            return Answer((shown | report.to_dict()) if is_send else shown)  # the server counts `findings`
    except GateError as error:
        return Answer(error_object(error, None) | {"for_writer": _for_writer(error)}, error)


def log(_: bytes, current: Callable[[], Checker], __: Request, *, since: str) -> Answer:
    entries = read_log(current().policy, since).entries
    stopped = sum(entry.event == "stopped" for entry in entries)
    latest = [entry.to_dict() for entry in reversed(entries[-_MOST_ENTRIES:])]
    return Answer({"entries": latest, "stopped": stopped, "flagged": len(entries) - stopped})


def _shown(report: Report, draft: Draft, text: str | None) -> dict[str, Any]:
    """`text` is None beside files, one of which could be called "body". The page asks about each one apart."""
    is_markable = text is not None and is_body(text, draft)
    edited, edits = ("", 0) if text is None else fixed_body(text, draft, report.findings)
    blocks_first = sorted(report.findings, key=lambda finding: finding.action != "block")
    blocks = sum(finding.action == "block" for finding in report.findings)
    return {
        "verdict": report.verdict,
        "blocks": blocks,
        "flags": len(report.findings) - blocks,
        "listed": [_finding(finding, is_markable) for finding in blocks_first[:_MOST_FINDINGS]],
        "fix": {"text": edited, "edits": edits} if edits else None,
    }


def _finding(finding: Finding, is_markable: bool) -> dict[str, Any]:
    in_body, detail = is_markable and finding.part == "body", finding._detail
    message = _MESSAGES.get(finding.rule, finding.message)
    return finding.to_dict() | {
        "message": message.replace("that public ", "that an outsider ") if detail.readers == (PUBLIC,) else message,
        "part": None if in_body else finding.part,
        "in_text": in_body and finding.start is not None,
        "before": detail.before,
        "after": detail.after,
    }


def _for_writer(error: GateError) -> str | None:
    """Only a fault of the draft is the writer's to mend. Other errors name commands and the server's files."""
    if isinstance(error, InputError):
        cause = str(error).removeprefix("files: ").removeprefix("draft: ")
        return f"It could not be read: {cause}."
    return _NEEDS_REPAIR if isinstance(error, PolicyError | StoreError) else None
