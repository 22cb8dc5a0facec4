"""A store by its path: the transactions that every operation runs in."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from gate.errors import StoreError
from gate.memory.sqlite import database, index
from gate.memory.sqlite.database import Database
from gate.policy.model import MemorySettings


class StoreFile:
    """It holds no connection, so it may be shared between threads and pickled."""

    def __init__(self, path: str, settings: MemorySettings, *, required: bool) -> None:
        self.path, self.settings, self._required = path, settings, required
        self._seen = False

    def exists(self) -> bool:
        try:
            os.lstat(self.path)
        except (FileNotFoundError, NotADirectoryError):
            return False
        except OSError:
            pass  # opening it will say why
        self._seen = True
        return True

    def create(self) -> None:
        if not self.exists():
            database.create(self.path)

    def discard(self) -> None:
        with database.translated(self.path):
            path = os.path.realpath(self.path)
            with suppress(FileNotFoundError):
                os.unlink(f"{path}-journal")  # or SQLite would play it into the next store of this name
            os.unlink(path)
            database.create(path)

    def open(self, *, may_be_new: bool = False) -> Database:
        """A store that is missing, and need not be there, reads as an empty one."""
        if self.exists():
            return database.connect(self.path)
        if (self._seen or self._required) and not may_be_new:
            repair = "restore it, correct its path, or create it with `gate memory add`"
            raise StoreError(f"{self.path}: the memory store is missing; {repair}")
        return database.blank(self.path)

    @contextmanager
    def reading(self, *, may_be_new: bool = False) -> Iterator[Database]:
        with self.open(may_be_new=may_be_new) as opened:
            if index.is_stale(opened):
                with opened.transaction(write=True):
                    _refresh(opened)
            with opened.transaction():
                yield opened

    @contextmanager
    def writing(self, *, create: bool = False) -> Iterator[Database]:
        if create:
            self.create()
        with self.open() as opened, opened.transaction(write=True):
            _refresh(opened)
            yield opened


def _refresh(opened: Database) -> None:
    if index.is_stale(opened):  # asked under the write lock, since another process may have got there first
        index.rebuild(opened)
