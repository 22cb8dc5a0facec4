"""What the log keeps of one check. Each field is chosen here, and none holds the draft's words."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Literal

from gate.audience.contexts import is_within
from gate.audience.readers import Reader
from gate.match import Action, detector_of
from gate.report import Finding, Report
from gate.system.journal import Line

Event = Literal["stopped", "flagged", "excused"]
_EVENTS: dict[str, Event] = {"block": "stopped", "flag": "flagged", "pass": "excused"}
_MOST_REASONS, _MOST_READERS, _LONGEST_NAME = 50, 10, 200


@dataclass(frozen=True, slots=True)
class Reason:
    """The findings of one rule and source."""

    action: Action
    rule: str
    context: str | None
    fact: str | None  # its id
    readers: tuple[str, ...]  # those who may not have it
    count: int


@dataclass(frozen=True, slots=True)
class Entry:
    time: datetime
    event: Event
    draft: str | None  # its name
    to: tuple[str, ...]
    reasons: tuple[Reason, ...]
    exceptions: tuple[str, ...]  # the keys of the allowances that it used

    def to_dict(self) -> Line:
        """As in a store's usage log, a line starts with its day and event."""
        start = {"day": self.time.date().isoformat(), "event": self.event}
        return start | asdict(self) | {"time": self.time.isoformat(timespec="seconds")}

    def names(self, facts: Collection[str], context: str | None) -> bool:
        """Whether it names one of these facts, or this context or one below it."""
        if any(reason.fact in facts for reason in self.reasons):
            return True
        named = [*self.to, *(name for reason in self.reasons for name in (reason.context, *reason.readers) if name)]
        return context is not None and any(is_within(name, context) for name in named)


def entry_for(report: Report, readers: Sequence[Reader], time: datetime) -> Entry:
    def barred(finding: Finding) -> tuple[str, ...]:
        detail = finding._detail
        return _labels(r for r in readers if r.name in detail.readers and (not r.unclaimed or detail.unclaimed))

    first: dict[object, Finding] = {}
    counts: Counter[object] = Counter()
    for finding in sorted(report.findings, key=lambda finding: finding.action != "block"):
        sort = finding.action, finding.rule, finding.context, _fact_id(finding), finding._detail.readers
        first.setdefault(sort, finding)
        counts[sort] += 1
    reasons = tuple(
        Reason(finding.action, _short(finding.rule), finding.context, _fact_id(finding), barred(finding), counts[sort])
        for sort, finding in list(first.items())[:_MOST_REASONS]
    )
    return Entry(time, _EVENTS[report.verdict], _draft_name(report), _labels(readers), reasons, report._exceptions)


def _draft_name(report: Report) -> str | None:
    """A name is private if it holds something protected, or is that of the guarded file that the draft repeats."""
    if report.id is None or report._id_is_private:
        return None
    file_name = re.split(r"[/\\:]", report.id)[-1]
    return None if any(file_name in (finding.source or "") for finding in report.findings) else _short(report.id)


def _fact_id(finding: Finding) -> str | None:
    """The source of a document, or of a fact in a file of notes, holds the name of a private file."""
    is_plain = detector_of(finding.rule) == "fact" and re.fullmatch(r"[\w-]{1,200}", finding.source or "")
    return finding.source if is_plain else None


def _labels(readers: Iterable[Reader]) -> tuple[str, ...]:
    labels = dict.fromkeys(reader.recipient if reader.unclaimed else reader.name for reader in readers)
    return tuple(map(_short, list(labels)[:_MOST_READERS]))


def _short(name: str) -> str:
    return name[:_LONGEST_NAME].encode(errors="replace").decode()
