"""What passes between a store and its callers. A check imports this, so the slow `dataclasses` stays out."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from gate.audience.contexts import kind_of
from gate.audience.readers import Grant
from gate.errors import StoreError

if TYPE_CHECKING:
    from gate.memory.records import Carry, Record

LOGGED_DAYS = 365
_UNSHARED = ("personal", "project", "case")


class DamagedStore(StoreError):
    """Nothing can be read from the store, so a restore may replace it."""


class Selector(NamedTuple):
    """Records that meet every condition given, with all their versions. A context takes in those below it."""

    ids: list[str] | None = None
    context: str | None = None
    source: str | None = None
    user: str | None = None  # this user's own alone, without the common ones
    everyone: bool = False  # users' records too. Neither this nor `user` widens a user's scope


class Scope(NamedTuple):
    """The records that a recall may read. A context here does not take in those below it."""

    whole: Sequence[str]
    plain: Sequence[str] = ()  # contexts without their sensitive records
    facts: Mapping[str, str] = {}  # single records: the context of each id
    without: Sequence[str] = ()  # ids


class Closure(NamedTuple):
    context: str
    closed: str
    until: str


class Batch(NamedTuple):
    """Entries come with their place in the file. A record's id, source and end date are "" if the file gave none."""

    records: Sequence[tuple[str, Record]]
    grants: Sequence[tuple[str, Carry]] = ()
    closures: Sequence[Closure] = ()

    def ids(self) -> list[str]:
        return [record.id for _, record in self.records] + [grant.id for _, grant in self.grants]


class Candidate(NamedTuple):
    text: str
    context: str
    id: str
    sensitive: bool
    packed: bytes = b""  # its profiles, if the store has them


class Counts(NamedTuple):
    records: int
    unlabelled: int
    expired: int
    personal_in_shared: int  # personal records whose text a shared context has too


class Leave(NamedTuple):
    grant: Grant
    id: str | None  # none for a preference, which travels by the policy's setting
    sensitive: bool = False


def preference_leave(preferences: Iterable[tuple[str, str]], contexts: Sequence[str]) -> list[Leave]:
    """Return the leave that preferences, each a context and an id, have to travel to these contexts."""
    return [
        Leave(Grant(to, context, fact), None)
        for context, fact in preferences
        for to in contexts
        if kind_of(context) in _UNSHARED and kind_of(to) in _UNSHARED
    ]
