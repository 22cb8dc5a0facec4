"""A store by its path: its transactions, and what must reach the files beside it too."""

import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from gate.errors import StoreError
from gate.memory import absence
from gate.memory.analyses import Analyses
from gate.memory.records import Record, days_after
from gate.memory.sqlite import backups, database, index, ledger, side_files, sql
from gate.memory.sqlite.database import Database, translated
from gate.memory.sqlite.transaction import SqliteTransaction
from gate.memory.users import narrowed
from gate.memory.values import LOGGED_DAYS, Batch, DamagedStore
from gate.policy.model import MemorySettings
from gate.system.files import is_there
from gate.system.journal import Line
from gate.system.locks import fork_barrier

if TYPE_CHECKING:
    from gate.memory.store import Choice


class SqliteStore:
    """It holds no connection. Released pickles set exactly the attributes that `__init__` does."""

    user: str | None = None
    _whole: "SqliteStore | None" = None  # of a user's view

    def __init__(self, path: str, settings: MemorySettings, *, required: bool) -> None:
        self.path, self.settings, self._required, self._seen = path, settings, required, False

    @property
    def location(self) -> str:
        return self.path

    def for_user(self, id: str) -> "SqliteStore":
        view = SqliteStore(self.path, self.settings, required=self._required)
        view.user, view._whole = narrowed(self.user, id), self._whole or self
        return view

    def exists(self) -> bool:
        if exists := is_there(self.path):
            (self._whole or self)._seen = True
        return exists

    @contextmanager
    def reading(self, *, may_be_new: bool = False) -> Iterator[SqliteTransaction]:
        with self._open(may_be_new=may_be_new) as opened:
            if index.is_stale(opened):
                with opened.transaction(write=True):
                    index.refresh(opened)
            with opened.transaction():
                yield SqliteTransaction(opened, self.settings, self.user)

    @contextmanager
    def writing(self, *, create: bool = False, texts: Iterable[str] = ()) -> Iterator[SqliteTransaction]:
        if create and not self.exists():
            absence.refuse_if_deleted(self.path)  # or an empty store would hide the loss
            database.create(self.path)
        with fork_barrier:
            analyses = Analyses(self.path)
            for text in texts:
                analyses.of(text)
        with self._locked() as opened:
            yield SqliteTransaction(opened, self.settings, self.user, analyses)

    def erase(
        self, choose: "Choice", *, dry_run: bool, ask_backups: bool, user: str | None = None
    ) -> tuple[list[Record], list[str], list[str]]:
        with self._open() as opened:
            with opened.transaction(write=not dry_run):
                ledger.mend(opened)
                ledger.require_whole(self.path)
                records, grants = choose(SqliteTransaction(opened, self.settings, self.user))
                if dry_run:
                    return records, grants, backups.in_place(self.path)
                # The side files come first: after a crash, the same command finds the same ids and finishes the job.
                backups.drop_unfinished(self.path)
                ids = [record.id for record in records]
                gone = {*ids, *grants, *opened.column(sql.GRANTS_OF_FACTS, ids=ids)}
                if gone:
                    ledger.note_gone(self.path, gone)
                    ledger.copy_into(opened)
                if gone or user:
                    side_files.scrub_log(self.path, gone, user=user)
                if gone:
                    index.erase(opened, ids, grants)
            opened.rows(sql.COMPACT)  # deleting zeroes a row, but not the copies left behind as pages split
            backups.erase(self.path, self.settings, self.user, choose if ask_backups else None)
            if backups.in_place(self.path):  # they may have held more of what was chosen
                with opened.transaction(write=True):
                    ledger.copy_into(opened)
        if records:
            for copy in backups.copies_with_erased(self.path):
                warnings.warn(f"{copy}: this copy still holds what was erased; delete it", stacklevel=1)
        return records, grants, backups.in_place(self.path)

    def scrub(self) -> list[str]:
        return []  # `erase` leaves nothing

    def gone(self, ids: Iterable[str]) -> set[str]:
        return ledger.gone(self.path, ids)

    @fork_barrier
    def expire(self, today: str, *, dry_run: bool) -> list[str]:
        if not dry_run:
            side_files.scrub_log(self.path, (), before=days_after(today, -LOGGED_DAYS))
        return backups.expire(self.path, self.settings, today, dry_run=dry_run)

    @fork_barrier
    def backup(self, target: str | None, today: str) -> str:
        if not self.exists():
            raise StoreError(f"{self.path}: there is no memory store to back up; `gate memory add` creates one")
        # Under the write lock, a fact cannot be forgotten between the copy and the ledger's line about it.
        with self._open() as opened, opened.transaction(write=True):
            target = backups.make(opened, target, today)
        backups.expire(self.path, self.settings, today, dry_run=False)
        return target

    @fork_barrier
    def prepare_restore(self, backup: str, *, replace_damaged: bool) -> Batch:
        batch = backups.read(self.path, self.settings, backup)
        if not self.exists():
            database.create(self.path)
        try:
            with self._open() as opened:
                opened.verify()
        except DamagedStore:
            if not replace_damaged:
                raise
            with translated(self.path):
                path = os.path.realpath(self.path)
                with suppress(FileNotFoundError):
                    os.unlink(f"{path}-journal")  # or SQLite would play it into the next store of this name
                os.unlink(path)
                database.create(path)
        with self._locked() as opened:
            index.rebuild(opened)  # `verify` cannot see damage inside its blobs
        return batch

    def log(self, day: str, event: str, **figures: int | list[str]) -> bool:
        return side_files.log(self.path, self.user, day, event, figures)

    def events(self) -> list[Line]:
        return side_files.events(self.path, self.user)

    @contextmanager
    def _open(self, *, may_be_new: bool = False) -> Iterator[Database]:
        if not (exists := self.exists()):
            absence.refuse_if_deleted(self.path)
            if ((self._whole or self)._seen or self._required) and not may_be_new:
                raise absence.missing(self.path, required=self._required)
        with fork_barrier, database.connect(self.path) if exists else database.blank(self.path) as opened:
            yield opened

    @contextmanager
    def _locked(self) -> Iterator[Database]:
        with self._open() as opened, opened.transaction(write=True):
            index.refresh(opened)
            yield opened
