"""Open a store's file, refuse one that cannot be trusted, and turn SQLite's failures into StoreError."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from gate.errors import GateError, StoreError
from gate.memory.sqlite import formats, sql
from gate.memory.values import DamagedStore
from gate.system.files import cause_of, is_there
from gate.system.locks import fork_barrier
from gate.system.userdirs import private_scratch

READER_PATIENCE, WRITER_PATIENCE = 4.0, 30.0  # seconds; a hook must answer before its host gives up on it
_VERIFIED_BYTES = 1 << 18  # a store this small is verified whole on opening; a larger one, page by page as it is read
_OLDEST_SQLITE = (3, 30)
_DAMAGED = "the memory store is damaged; run `gate memory restore BACKUP`"
_FOREIGN = "this is not a memory store, or a damaged one; correct the path, or remove the file and restore a backup"


class ForeignFile(StoreError):
    """The file is not a store at all, so it is someone else's and nothing may replace it."""


class Database:
    """One connection, for one thread."""

    def __init__(self, path: str, connection: sqlite3.Connection) -> None:
        self.path, self.connection = path, connection
        self.format = formats.FIRST

    def __enter__(self) -> "Database":
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()

    def __del__(self) -> None:
        with suppress(GateError), fork_barrier:  # a thread that ends closes its connection outside any check
            self.connection.close()

    def rows(self, statement: str, **values: object) -> list[Any]:
        bound = {name: json.dumps(v) if isinstance(v, list | dict) else v for name, v in values.items()}
        with translated(self.path):
            return self.connection.execute(formats.adapted(statement, self.format), bound).fetchall()

    def column(self, statement: str, **values: object) -> list[Any]:
        return [value for (value,) in self.rows(statement, **values)]

    def insert(self, statement: str, rows: Iterable[Any]) -> None:
        with translated(self.path):
            self.connection.executemany(formats.adapted(statement, self.format), rows)

    def state(self) -> tuple[str, int]:
        """Return the analyser that built the indexes, and a number that changes with the records of no user."""
        if len(rows := self.rows(sql.STATE)) != 1:
            raise self.damaged()
        return rows[0][0], rows[0][1]

    def take_format(self, version: int) -> None:
        if version > formats.WITH_USERS:
            problem = f"the memory store has format {version}, which is newer than this gate"
            raise StoreError(f"{self.path}: {problem}; upgrade gate")
        if version < formats.FIRST:
            raise self.damaged()
        self.format = version

    def make_room_for_users(self) -> None:
        """Call this inside a write."""
        if self.format == formats.FIRST:
            self.rows(formats.RENAME)
            self.format = formats.WITH_USERS
            for statement in formats.TO_USERS:
                self.rows(statement)

    def verify(self) -> None:
        if self.rows(sql.VERIFY) != [("ok",)]:
            raise self.damaged()

    def save(self, path: str) -> None:
        """Replace a file with this database in one step, for the user alone."""
        with translated(path), private_scratch(path) as scratch, closing(sqlite3.connect(scratch)) as file:
            file.execute(sql.SET_UP_SCRATCH)
            self.connection.backup(file)

    def damaged(self) -> DamagedStore:
        return DamagedStore(f"{self.path}: {_DAMAGED}")

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[None]:
        self.rows(sql.BEGIN_WRITE if write else sql.BEGIN_READ)
        try:
            self.take_format(self.rows(sql.FORMAT)[0][0])  # another process may have changed it since the opening
            yield
            self.rows(sql.COMMIT)
        finally:
            if self.connection.in_transaction:
                self.rows(sql.ROLLBACK)


@contextmanager
def translated(path: str) -> Iterator[None]:
    """SQLite's own messages can quote a row, so none is passed on."""
    try:
        yield
    except OSError as error:
        raise StoreError(f"{error.filename or path}: {cause_of(error)}; check the path and its permissions") from None
    except (sqlite3.Error, UnicodeDecodeError) as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if sqlite3.sqlite_version_info < _OLDEST_SQLITE or str(error) == "no such table: json_each":
            problem = "needs SQLite 3.30 or later with its JSON functions; use a Python that has them"
        elif code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            problem = "is locked by another program; let that finish, or end it, and try again"
        elif code in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_PERM):
            problem = "cannot be opened for this; check the permissions of the file and its folder"
        elif code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_NOMEM):
            problem = "could not be read or written, and is unchanged; check the disk and its free space"
        elif code == sqlite3.SQLITE_CONSTRAINT:
            problem = "refused an entry that breaks its rules, and is unchanged; try again"
        elif code == sqlite3.SQLITE_NOTADB:
            raise ForeignFile(f"{path}: {_FOREIGN}") from None
        else:
            raise DamagedStore(f"{path}: {_DAMAGED}") from None
        raise StoreError(f"{path}: the memory store {problem}") from None


def connect(path: str, *, read_only: bool = False) -> Database:
    """Open a store that exists. Even a reader asks for write access: it may have to undo a killed writer's half."""
    escaped = os.path.abspath(path).replace(os.sep, "/").replace("%", "%25").replace("?", "%3F").replace("#", "%23")
    with translated(path):
        if not os.path.isfile(path):
            raise StoreError(f"{path}: there is no memory store at this path; correct it, or restore the file")
        size = os.path.getsize(path)
        connection = sqlite3.connect(
            f"file:///{escaped.lstrip('/')}?mode=rw",
            uri=True,
            timeout=READER_PATIENCE if read_only else WRITER_PATIENCE,
            isolation_level=None,
            check_same_thread=False,  # only so that whichever thread collects it may close it
        )
        database = Database(path, connection)
        connection.executescript(sql.SET_UP + (sql.SET_UP_READER if read_only else sql.SET_UP_WRITER))
    application, version = database.rows(sql.IDENTITY)[0]
    if application != sql.APPLICATION_ID:
        raise ForeignFile(f"{path}: {_FOREIGN}")
    database.take_format(version)
    if size <= _VERIFIED_BYTES:
        database.verify()
    return database


def blank(path: str) -> Database:
    """Return an empty store in memory: it answers for one that does not exist, so that asking creates nothing."""
    connection = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    with translated(path):
        connection.executescript(sql.SET_UP + sql.SCHEMA)
    return Database(path, connection)


def in_memory(path: str) -> Database:
    """Return a copy of what has been committed to a store. SQLite will not copy from a connection that is writing."""
    connection = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    with connect(path, read_only=True) as source, source.transaction(), translated(path):
        source.verify()  # this also takes the lock, for which the copy would wait without a deadline
        source.connection.backup(connection)
        connection.executescript(sql.SET_UP)
    copy = Database(path, connection)
    copy.take_format(source.format)
    return copy


@fork_barrier
def create(path: str) -> None:
    """Put an empty store in place in one step, unless another process gets there first."""
    scratch = f"{path}.{os.urandom(6).hex()}.new"
    with translated(path), blank(path) as empty:
        empty.save(scratch)
        try:
            with suppress(FileExistsError):
                os.link(scratch, path)
        except OSError:  # a file system without links
            if not is_there(path):
                os.replace(scratch, path)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(scratch)
