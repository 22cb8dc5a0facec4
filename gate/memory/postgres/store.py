"""A store by its URL: its transactions, its erasures and its log."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from copy import copy
from typing import TYPE_CHECKING, Any

from gate.errors import StoreError
from gate.memory.analyses import Analyses
from gate.memory.postgres import erasing, index, sql
from gate.memory.postgres.schema import realm_of
from gate.memory.postgres.session import Absent, Purpose, Session, begun, log
from gate.memory.postgres.session import create as create_schema
from gate.memory.postgres.transaction import PostgresTransaction
from gate.memory.records import Record, days_after
from gate.memory.users import narrowed
from gate.memory.values import LOGGED_DAYS, Batch
from gate.policy.model import MemorySettings
from gate.system.locations import shown
from gate.system.locks import fork_barrier

if TYPE_CHECKING:
    from gate.memory.store import Choice

# A file on one app server is out of reach of `forget` on another, so it could not keep a backup's promise.
_NO_BACKUPS = "Postgres backs this store up and restores it; use pg_dump, or `gate memory export` and `import`"


class PostgresStore:
    """It holds no connection, so a pickle is its URL, with any password in that."""

    def __init__(self, url: str, settings: MemorySettings, *, required: bool) -> None:
        self.path, self.settings, self.location, self._required = shown(url), settings, url, required
        self.user: str | None = None
        self._seen: set[str] = set()  # holds the path once the store has been there; every view shares it

    def for_user(self, id: str) -> "PostgresStore":
        view = copy(self)
        view.user = narrowed(self.user, id)
        return view

    def exists(self) -> bool:
        """One that was there and is lost is not new: whatever is asked of it next is an error."""
        if not self._seen:
            with self._session("read", may_be_new=True):
                pass
        return bool(self._seen)

    @contextmanager
    def reading(self, *, may_be_new: bool = False) -> Iterator[PostgresTransaction]:
        while True:
            with self._session("read", may_be_new=may_be_new) as session:
                if not index.stale(session):
                    yield PostgresTransaction(session, self.settings)
                    return
            with self.writing():
                pass

    @contextmanager
    def writing(self, *, create: bool = False, texts: Iterable[str] = ()) -> Iterator[PostgresTransaction]:
        if create and not self.exists():
            with fork_barrier:
                create_schema(self.location)
        with fork_barrier:
            analyses = Analyses(self.path, is_file=False)
            for text in texts:
                analyses.of(text)
        with self._session("write") as session:
            if stale := index.stale(session):
                index.refresh(session, stale, analyses)
            yield PostgresTransaction(session, self.settings, analyses)

    def erase(
        self, choose: "Choice", *, dry_run: bool, ask_backups: bool, user: str | None = None
    ) -> tuple[list[Record], list[str], list[str]]:
        with self._session("read" if dry_run else "write") as session:
            records, grants = choose(PostgresTransaction(session, self.settings))
            if not dry_run and (records or grants):
                erasing.erase(session, [record.id for record in records], grants)
            if not dry_run and user is not None and self.user in (None, user):
                with session.widened():
                    session.rows(sql.DISOWN_EVENTS, realm=realm_of(user))
        return records, grants, []

    @fork_barrier
    def scrub(self) -> list[str]:
        return erasing.scrub(self.location) if self.exists() else []

    def gone(self, ids: Iterable[str]) -> set[str]:
        # An import asks from inside its own session, and must not wait for a second connection of the same pool.
        with self._session("check", may_be_new=True) as session:
            return erasing.gone(session, ids)

    def expire(self, today: str, *, dry_run: bool) -> list[str]:
        if not dry_run:
            with self._session("write") as session:
                session.rows(sql.EXPIRE_EVENTS, day=days_after(today, -LOGGED_DAYS))
        return []

    def backup(self, target: str | None, today: str) -> str:
        raise StoreError(f"{self.path}: {_NO_BACKUPS}")

    def prepare_restore(self, backup: str, *, replace_damaged: bool) -> Batch:
        raise StoreError(f"{self.path}: {_NO_BACKUPS}")

    def log(self, day: str, event: str, **figures: int | list[str]) -> bool:
        return log(self.location, self.user, day, event, figures)

    def events(self) -> list[dict[str, Any]]:
        with self._session("read") as session:
            return [{"day": day, "event": event, **figures} for day, event, figures in session.rows(sql.EVENTS)]

    @contextmanager
    def _session(self, purpose: Purpose, *, may_be_new: bool = False) -> Iterator[Session]:
        with ExitStack() as stack:
            was_seen = bool(self._seen)
            try:
                session = stack.enter_context(begun(self.location, self.user, purpose))
                self._seen.add(self.path)
            except Absent:
                if was_seen or (self._required and not may_be_new):
                    raise
                session = Session(self.location, self.user)
            yield session
