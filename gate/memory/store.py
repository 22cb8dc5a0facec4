"""What the memory asks of a store, and which store serves a location. Every failure is a StoreError."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, Protocol

from gate.errors import StoreError
from gate.memory import postgres, sqlite
from gate.memory.values import Batch, Candidate, Closure, Counts, Leave, Scope, Selector
from gate.policy.model import MemorySettings, StoreLocation
from gate.system.locations import is_url, shown

if TYPE_CHECKING:
    from gate.memory.records import Carry, Keep, Record


class Transaction(Protocol):
    """Lists are oldest first. A record's `until` is the day that its keep, or else its case's closing, gives it.

    In a user's scope every method reads and changes only that user's entries and the common records
    (`users.is_common`, with no user). Without a scope it sees only entries with no user, unless it says "everyone's".
    Cases and their closures are common.
    """

    def records(self, chosen: Selector) -> list[Record]: ...

    def export(self, context: str | None) -> Batch:
        """Return all entries, or those within a context, with each record's `until` as it was written.

        They are everyone's. In a user's scope they are that user's own, with no common record and no closure.
        """

    def expired(self, today: str) -> list[Record]:
        """Return the records that have ended, with their earlier versions, or one of those would be current again.

        They are everyone's, or in a user's scope that user's own.
        """

    def open_contexts(self, prefixes: Collection[str]) -> list[str]:
        """Return the contexts that begin with one of these, hold a record and are not in a closed case."""

    def search(
        self, scope: Scope, query: str | None, limit: int | None, today: str, *, close_only: bool = False
    ) -> list[Record]:
        """Return current records, the best or else the newest first. Nothing outside the scope is read or ranked."""

    def add(self, records: Sequence[Record]) -> None:
        """They may be everyone's. Refuse a common record with a user, a correction of another user's record and, in
        a user's scope, a record whose user is not `users.user_of` it.
        """

    def vectors(self, embedder: str, ids: Collection[str]) -> dict[str, bytes]:
        """Return what this embedder made of these records, by id. One that is missing or damaged is left out.

        Without a scope, vectors are read and set for everyone's records.
        """

    def set_vectors(self, embedder: str, by_id: Mapping[str, bytes]) -> None:
        """Pass over an id that has no record. A vector is erased with its record, and is in no backup or export."""

    def drop_vectors(self) -> None:
        """Drop those of every embedder: everyone's, or in a user's scope that user's own."""

    def label(self, records: Sequence[Record], context: str, until: str) -> None:
        """They may be everyone's. One that becomes common loses its user, which is the only way that `user` changes."""

    def keep(self, record_id: str, kept: Keep) -> None:
        """Keep every version of a fact."""

    def cases(self, names: Collection[str] | None = None) -> dict[str, Closure | None]:
        """Return all cases that hold a record, or those of them that are named. An open one has no closure."""

    def set_closure(self, case: str, closure: Closure | None) -> None: ...

    def grants(self, to: str | None = None, *, everyone: bool = False) -> list[Carry]:
        """No grant is common. `everyone` does not widen a user's scope."""

    def leave(self, contexts: Sequence[str], today: str) -> list[Leave]:
        """Return what may go to these contexts today. A fact's grant follows corrections that are not sensitive."""

    def add_grants(self, grants: Sequence[Carry]) -> None:
        """They may be everyone's. In a user's scope, refuse one that is not that user's."""

    def revoke(self, ids: list[str]) -> None: ...

    def counts(self, today: str) -> Counts:
        """Verify the whole store and count everyone's records. In a user's scope, only count what it sees."""


Choice = Callable[[Transaction], tuple[list["Record"], list[str]]]  # picks records, and the ids of grants


class Store(Protocol):
    """It is thread-safe and picklable. One that is not there, never was and need not be, reads as empty."""

    path: str  # as a message may name it
    settings: MemorySettings
    user: str | None  # whose scope this is

    @property
    def location(self) -> str:
        """The path, or the whole URL with its password."""

    def for_user(self, id: str) -> Store:
        """Return a cheap view in the scope of `users.narrowed(self.user, id)`, which shares any connections.

        `Memory` never asks such a view for `gone`, `expire`, `backup` or `prepare_restore`, which know no scope.
        """

    def exists(self) -> bool: ...

    def reading(self, *, may_be_new: bool = False) -> AbstractContextManager[Transaction]: ...

    def writing(self, *, create: bool = False, texts: Iterable[str] = ()) -> AbstractContextManager[Transaction]:
        """Write all or nothing, one writer at a time. `texts` will be added, and are analysed before locking."""

    def erase(
        self, choose: Choice, *, dry_run: bool, ask_backups: bool, user: str | None = None
    ) -> tuple[list[Record], list[str], list[str]]:
        """Erase the choice everywhere; return it and the backups. `ask_backups` chooses anew in each of those.

        `choose` sees this scope. A record takes everyone's grants of it along, and a user's id goes with the last of
        that user's entries. The events of `user` stay as figures, but are no longer that user's.
        """

    def scrub(self) -> list[str]:
        """Clear what erasures have left in the store's files. Return a sentence for each place where it lingers."""

    def gone(self, ids: Iterable[str]) -> set[str]:
        """Return those of these records and grants that were erased or revoked."""

    def expire(self, today: str, *, dry_run: bool) -> list[str]:
        """Drop old events and old backups, and return the backups."""

    def backup(self, target: str | None, today: str) -> str:
        """A store that leaves backups to its database refuses this and `prepare_restore`, and says what to use."""

    def prepare_restore(self, backup: str, *, replace_damaged: bool) -> Batch:
        """Make the store sound, or raise DamagedStore. Return the backup's entries, less what has been undone."""

    def log(self, day: str, event: str, **figures: int | list[str]) -> bool:
        """Note an event with counts and ids, and return whether that could be done."""

    def events(self) -> list[dict[str, Any]]:
        """Return everyone's, or those logged in this user's scope. None says whose it is."""


class Guard(Protocol):
    """A store as a check sees it: always up to date, unchanged but for its log, and safe across threads and forks.

    It sees what a `Transaction` in the same scope does.
    """

    def for_user(self, id: str) -> Guard:
        """As `Store.for_user`."""

    def leave(self, contexts: Sequence[str], today: str) -> list[Leave]:
        """As `Transaction.leave`. It raises for a bad store even if there is no context."""

    def candidates(self, keys: Collection[str], enough: int = ...) -> list[Candidate]:
        """Return every record, current or not, whose shares under these keys reach `enough`, or else a full share."""

    def revision(self) -> int:
        """Return a number that changes whenever `facts` or `vectors` would. It is asked in every check.

        Another user's writes leave it as it is.
        """

    def facts(self) -> list[Candidate]:
        """Return every record, current or not, oldest first."""

    def vectors(self, embedder: str, ids: Collection[str]) -> dict[str, bytes]:
        """As `Transaction.vectors`."""

    def log(self, day: str, event: str, **figures: int | list[str]) -> bool: ...


class Backend(Protocol):
    def open_store(self, location: StoreLocation, settings: MemorySettings) -> Store: ...

    def open_guard(self, location: StoreLocation, settings: MemorySettings) -> Guard: ...


BACKENDS: Mapping[str, Backend] = {"file": sqlite, "postgresql": postgres}


def backend_for(location: StoreLocation) -> Backend:
    if not is_url(location.path):
        return BACKENDS["file"]
    from importlib.util import find_spec

    if not (find_spec("psycopg") and find_spec("psycopg_pool")):
        repair = 'pip install "presend-gate[postgres]"'
        raise StoreError(f"{shown(location.path)}: the packages for Postgres are missing; {repair}")
    return BACKENDS["postgresql"]


def __getattr__(name: str) -> type:
    """Released pickles name `StoreFile` here."""
    if name != "StoreFile":
        raise AttributeError(name)
    from gate.memory.sqlite.store import SqliteStore

    return SqliteStore
