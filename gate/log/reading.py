"""Answer from the log: what was stopped, for whom, by which rule, and which exceptions need a look."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import date, datetime, timedelta
from typing import Any

from gate.errors import UsageError
from gate.log import file
from gate.log.entry import Entry
from gate.policy.model import Allowance, Policy

_HOURS = {"h": 1, "d": 24, "w": 7 * 24}
_SOON = timedelta(days=14)


@dataclass(frozen=True, slots=True)
class ExceptionUse:
    """One `[[allow]]` of the policy."""

    place: str
    until: str | None
    uses: int  # these two go by the whole log, since a week says little about an exception
    last_used: str | None
    expiry: str | None  # "expired", or "soon"


@dataclass(frozen=True, slots=True)
class Summary:
    since: datetime
    entries: Sequence[Entry]  # what was stopped or flagged, oldest first
    exceptions: Sequence[ExceptionUse]
    log_starts: str | None  # the day of its oldest entry

    def tally(self) -> list[dict[str, Any]]:
        """Count the drafts for each action, rule and reader, with blocks and the most frequent first."""
        drafts = Counter(
            sort
            for entry in self.entries
            for sort in {(reason.action, reason.rule, name) for reason in entry.reasons for name in reason.readers}
        )
        return [
            {"action": action, "rule": rule, "reader": reader, "drafts": drafts[action, rule, reader]}
            for action, rule, reader in sorted(drafts, key=lambda sort: (sort[0], -drafts[sort], sort))
        ]

    def to_dict(self) -> dict[str, Any]:
        return {
            "version": 1,
            "since": self.since.isoformat(timespec="seconds"),
            "log_starts": self.log_starts,
            "entries": [entry.to_dict() for entry in self.entries],
            "tally": self.tally(),
            "exceptions": [asdict(use) for use in self.exceptions],
        }


def read_log(policy: Policy, since: str = "7d") -> Summary:
    """Return the user's entries under every policy, and the use of this one's exceptions. Nothing is changed."""
    now = datetime.now().astimezone()
    start, entries = start_of(since, now), file.entries()
    return Summary(
        start,
        [entry for entry in entries if entry.reasons and entry.time >= start],
        _uses(policy.combined.allowances, entries, now.date()),
        min((entry.time.date().isoformat() for entry in entries), default=None),
    )


def start_of(since: str, now: datetime) -> datetime:
    with suppress(ValueError, OverflowError, OSError):
        if span := re.fullmatch(r"([1-9][0-9]*)([hdw])", since.strip().lower()):
            return now - timedelta(hours=int(span[1]) * _HOURS[span[2]])
        if (day := date.fromisoformat(since.strip())) <= now.date():
            return datetime(day.year, day.month, day.day).astimezone()
    raise UsageError("--since takes a span such as 24h, 7d or 2w, or a date up to today, written YYYY-MM-DD")


def _uses(allowances: Iterable[Allowance], entries: Iterable[Entry], today: date) -> list[ExceptionUse]:
    days: dict[str, list[str]] = {}
    for entry in entries:
        for key in entry.exceptions:
            days.setdefault(key, []).append(entry.time.date().isoformat())
    uses = []
    for allowance in allowances:
        used, until = days.get(allowance.key, []), allowance.until
        uses.append(ExceptionUse(allowance.place, until, len(used), max(used, default=None), _expiry(until, today)))
    return uses


def _expiry(until: str | None, today: date) -> str | None:
    if until is None or until > (today + _SOON).isoformat():
        return None
    return "expired" if until < today.isoformat() else "soon"
