"""What the memory holds and returns, and the checks on what may go into it."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields
from datetime import UTC, date, datetime, timedelta
from typing import Any

from gate.audience.contexts import PUBLIC, UNLABELLED, is_within, kind_of, valid_context
from gate.audience.readers import context_reader
from gate.errors import UsageError
from gate.memory.values import Batch, Closure
from gate.policy.model import MemorySettings

PREFERENCES = ("tone", "language", "format")
RETENTION_DAYS = {"personal": 365, "project": 365, "shared": 730, "case": 90, UNLABELLED: 90}
OPEN_CASE_DAYS = 1825  # a case that nobody closes still ends
MAX_TEXT, MAX_FIELD = 20_000, 500  # characters
_YEAR_FIRST = ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d")
_YEAR_LAST = ("%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y")


@dataclass(frozen=True, slots=True)
class Keep:
    """Why one fact outlives its context's retention, and who answers for that."""

    name: str = field(repr=False)
    reason: str = field(repr=False)
    owner: str = field(repr=False)
    until: str


@dataclass(frozen=True, slots=True)
class Record:
    """One entry. `time` is ISO 8601 in UTC, and `until` the last day on which it is recalled."""

    id: str
    text: str = field(repr=False)
    context: str = field(repr=False)
    source: str = field(repr=False)
    time: str
    step: str = field(repr=False)
    owner: str = field(repr=False)
    until: str
    corrects: str | None = None
    sensitive: bool = False
    preference: str | None = None
    keep: Keep | None = None
    user: str | None = field(default=None, repr=False)  # none for a common record, and for the store's owner's


@dataclass(frozen=True, slots=True)
class Carry:
    """The owner's answer to whether someone working in `to` may have one fact or, without `fact`, a whole context."""

    id: str
    to: str = field(repr=False)
    context: str = field(repr=False)
    fact: str | None
    reason: str = field(repr=False)
    time: str
    until: str
    state: str  # granted, declined or revoked
    user: str | None = field(default=None, repr=False)


def set_state(entry: Any, state: list[object]) -> None:
    """A released pickle ends before the fields that came later, such as `user`."""
    for number, known in enumerate(fields(entry)):
        object.__setattr__(entry, known.name, state[number] if number < len(state) else known.default)


# Set from outside, since `dataclass` replaces a frozen class's own before Python 3.11.4.
Record.__setstate__ = Carry.__setstate__ = set_state  # type: ignore[attr-defined]


def new_id(prefix: str) -> str:
    """Random, so that an id says nothing about its text and two stores can be merged."""
    return prefix + os.urandom(6).hex()


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def days_after(day: str, days: int) -> str:
    start = date.fromisoformat(day)
    return (start + timedelta(min(days, (date.max - start).days))).isoformat()


def retention_days(context: str, settings: MemorySettings) -> int:
    kind = "shared" if context == PUBLIC else kind_of(context)
    return settings.retention_days.get(kind, RETENTION_DAYS[kind])


def default_until(context: str, settings: MemorySettings, today: str) -> str:
    """A case's retention runs from its closing, which brings this date forward."""
    return days_after(today, retention_days(context, settings) + (OPEN_CASE_DAYS if case_of(context) else 0))


def case_of(context: str) -> str | None:
    segments = context.split("/")
    return "/".join(segments[:2]) if segments[0] == "case" and len(segments) > 1 else None


def exported(
    store: str, context: str | None, records: list[Record], grants: list[Carry], cases: Mapping[str, Closure | None]
) -> Batch:
    """Return the records of a context, or of all, with those of these grants and closures that belong with them."""

    def wanted(name: str) -> bool:
        return context is None or is_within(name, context)

    return Batch(
        [(store, record) for record in records],
        [(store, grant) for grant in grants if wanted(grant.context)],
        [closure for case, closure in cases.items() if closure and (wanted(case) or case == case_of(context or ""))],
    )


def valid_text(value: object, what: str, *, longest: int = MAX_FIELD) -> str:
    if not isinstance(value, str) or not (text := value.strip()):
        raise UsageError(f"{what} is empty or is not text; give one")
    if len(text) > longest:
        repair = "split it, or guard it under [[documents]]" if longest == MAX_TEXT else "give a reference, not a copy"
        raise UsageError(f"{what} holds at most {longest:,} characters; {repair}")
    if re.search("[\0\ud800-\udfff]", text):
        raise UsageError(f"{what} holds a NUL or a byte that is not Unicode; give it as UTF-8 text")
    return text


def valid_fact(value: object) -> str:
    if not any(map(str.isalnum, text := valid_text(value, "the text", longest=MAX_TEXT))):
        raise UsageError("the text holds no word or number, so it could be neither recalled nor guarded; give one")
    return text


def valid_case(case: object) -> str:
    if case_of(name := valid_place(case)) != name:
        raise UsageError("only a whole case opens and closes; name one, as in 'case/acme'")
    return name


def valid_place(context: object) -> str:
    return valid_text(valid_context(context), "a context")


def check_route(context: str, to: str) -> None:
    if context_reader(to).is_barred_from(context):
        raise UsageError("a shared context never reads personal memory, and no grant changes that; leave the fact out")
    if context == UNLABELLED:
        raise UsageError("an unlabelled record is never recalled; give it a context with `gate memory label` first")
    if to in (PUBLIC, UNLABELLED):
        raise UsageError("a fact is carried to a personal, project, shared or case context; name one")
    if context == PUBLIC or is_within(context, to):
        raise UsageError("that context reads this already, so it needs no grant")


def valid_day(value: object, what: str) -> str:
    """Take any spelling that has one reading. 01/02/2027 has two."""
    written = re.sub(r"[T ]\d\d?:[\d:.+\-Z ]*$", "", str(value).strip()[:60])
    days = set()
    spellings = _YEAR_FIRST if re.match(r"\d{4}", written) else _YEAR_LAST
    for spelling in spellings:
        with suppress(ValueError):
            days.add(datetime.strptime(written, spelling).date().isoformat())
    if len(days) != 1:
        raise UsageError(f"{what} {'reads two ways' if days else 'is not a date'}; write it like 2027-06-30")
    return days.pop()


def future_day(value: object, today: str) -> str:
    if (day := valid_day(value, "the end date")) < today:
        raise UsageError("the end date has passed; give today or a later day")
    return day


def valid_preference(value: str | None) -> str | None:
    if value is not None and value not in PREFERENCES:
        raise UsageError(f"a preference is one of {', '.join(PREFERENCES)}; leave it out for any other fact")
    return value


def valid_keep(name: object, reason: object, owner: object, until: object) -> Keep:
    return Keep(
        valid_text(name, "a kept fact's name"),
        valid_text(reason, "the reason for keeping a fact"),
        valid_text(owner, "a kept fact's owner"),
        valid_day(until, "a kept fact's end date"),
    )


def current_user() -> str:
    from getpass import getuser

    try:
        return getuser()
    except (OSError, KeyError):  # a container's user may have no name
        return "unknown"
