"""Failures, split by who must act. No message holds matched text or a policy value."""

from __future__ import annotations

import os

TYPE_CHECKING = False  # `typing` is slow to import, and every hook call imports this module
if TYPE_CHECKING:
    from gate.report import Report


class GateError(Exception):
    """The gate could not let a draft through. Nothing should be sent."""


class UsageError(GateError):
    """The caller passed something that has no meaning, such as an unknown audience."""


class InputError(GateError):
    """A draft cannot be opened or decoded, or is past a limit."""


class PolicyError(GateError):
    """The policy, or a file that it names, needs repair."""


class StoreError(GateError):
    """The memory store or the document index is missing, damaged, locked or too new."""


class UnexpectedError(GateError):
    """A fault of ours. It fails closed like any other, but the user cannot repair it."""


class Blocked(GateError):
    """The draft was checked and must not be sent; `report` says why."""

    def __init__(self, report: Report) -> None:
        super().__init__(report)  # in `args`, so that the exception survives pickling
        self.report = report

    def __str__(self) -> str:
        blocks = [finding.redacted() for finding in self.report.findings if finding.action == "block"]
        places = [f"{f.rule} in {f.part}" + (f", line {f.line}" if f.line else "") for f in blocks[:5]]
        more = f" and {len(blocks) - len(places)} more" if len(blocks) > len(places) else ""
        return f"draft blocked: {'; '.join(places)}{more}. See .report; `gate check` shows a person what to do"

    def __repr__(self) -> str:
        return f"Blocked({str(self)!r})"


def unforeseen(error: BaseException) -> str:
    """Name the cause of an exception that is not ours. Its own message may quote the draft."""
    if isinstance(error, MemoryError):
        return "out of memory; check a smaller piece, or allow more"
    if isinstance(error, FileNotFoundError):
        try:
            os.getcwd()
        except FileNotFoundError:
            return "the current folder has been deleted; change to another"
    return f"unexpected {type(error).__name__}"
