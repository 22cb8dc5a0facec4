"""Begin a transaction in a scope, refuse a store that cannot be trusted, and turn failures into StoreError."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from itertools import islice
from typing import Any, Literal

import psycopg
from psycopg import errors

from gate.errors import StoreError
from gate.memory.postgres import pools, schema, sql
from gate.memory.postgres.pools import Connection
from gate.memory.postgres.schema import COMMON, EVERY
from gate.system.locations import shown

Purpose = Literal["check", "log", "read", "write"]
WORK_PATIENCE = 60.0  # seconds, for a statement that is no part of a check, and for a writer's turn
AT_ONCE = 2000  # rows
REFUSED = "refused an entry that breaks its rules, and is unchanged; try again"
_DAMAGED = "has lost part of the schema `gate`, or that is another program's; restore it from the database's backup"
_PROBLEMS = {  # by SQLSTATE, or else its class
    "23": REFUSED,
    "22": "cannot hold one of the values, and is unchanged; give UTF-8 text with no NUL",
    "25006": "is read-only; name the primary server",
    "42501": "refused this role; let it own the schema `gate`, or create schemas in the database",
    "42": _DAMAGED,
    "53": "has run out of disk, memory or connections; check the server",
    "54": "cannot index so long a name, and is unchanged; shorten it",
    "55P03": "is locked by another program; let that finish, or end it, and try again",
    "57014": str(pools.Silent()),
    "XX": "is damaged; restore it from the database's backup",
}


class Absent(StoreError):
    """The database answers, and has no store."""


class Session:
    """One transaction, for one thread. Without a connection it stands for a store that is not there, and is empty."""

    def __init__(self, url: str, user: str | None, connection: Connection | None = None) -> None:
        self.path, self.user, self._connection = shown(url), user, connection
        self.realm = schema.realm_of(user)
        self.realms = [COMMON, self.realm]
        self.states: dict[str, tuple[str, int]] = {}  # the analyser and the revision of those that hold a record

    def rows(self, statement: str, **values: object) -> list[Any]:
        """Every statement is given the scope."""
        if self._connection is None:
            return []
        scope = {"realm": self.realm, "realms": self.realms, "all": self.user is None}
        with translated(self.path):
            cursor = self._connection.execute(statement, scope | values)
            return cursor.fetchall() if cursor.description else []

    def column(self, statement: str, **values: object) -> list[Any]:
        return [value for (value,) in self.rows(statement, **values)]

    def insert(self, statement: str, rows: Iterable[Mapping[str, object]], **values: object) -> None:
        """Postgres refuses COPY into a table with row security, so rows go as JSON arrays."""
        rest = iter(rows)
        while some := list(islice(rest, AT_ONCE)):
            written = json.dumps(some, ensure_ascii=False, default=lambda blob: r"\x" + blob.hex())
            if r"\u0000" in written and r"\u0000" in written.replace(r"\\", ""):
                raise self.refusal()  # the server would refuse a NUL too, but log the text round it
            self.rows(statement, rows=written, **values)

    @contextmanager
    def widened(self) -> Iterator[None]:
        """Lift row security, for a rule that spans users. Nothing read meanwhile may go to the caller."""
        if self.user is not None:
            self.rows(sql.SET_REALM, realm=EVERY)
        yield
        if self.user is not None:
            self.rows(sql.SET_REALM)

    def refusal(self) -> StoreError:
        return _failure(self.path, REFUSED)


def _failure(path: str, problem: str) -> StoreError:
    return StoreError(f"{path}: the memory's database {problem}")


@contextmanager
def translated(path: str) -> Iterator[None]:
    """The server's own messages can quote a row, so none is passed on."""
    try:
        yield
    except pools.Unreachable as error:
        raise _failure(path, str(error)) from None
    except (psycopg.Error, UnicodeError) as error:
        code = getattr(error, "sqlstate", None) or ("22" if isinstance(error, errors.DataError | UnicodeError) else "")
        other = "broke off, so a write may or may not have been made; check the server, and try again"
        raise _failure(path, _PROBLEMS.get(code) or _PROBLEMS.get(code[:2], other)) from None


@contextmanager
def begun(url: str, user: str | None, purpose: Purpose) -> Iterator[Session]:
    """Raise Absent if there is no store."""
    with translated(shown(url)), ExitStack() as stack:
        for is_last in (False, True):
            try:
                connection = stack.enter_context(pools.borrowed(url, "check" if purpose == "log" else purpose))
                session = _begin(connection, url, user, purpose)
                break
            except (errors.OperationalError, errors.ProgrammingError) as error:
                # The connection may date from before a restart, or the schema may have come just now.
                if is_last or isinstance(error, pools.Unreachable | errors.QueryCanceled | errors.LockNotAvailable):
                    raise
                stack.close()
        yield session
        connection.commit()


def _begin(connection: Connection, url: str, user: str | None, purpose: Purpose) -> Session:
    session, is_check = Session(url, user, connection), purpose in ("check", "log")
    patience = pools.PATIENCE if is_check else WORK_PATIENCE
    allowed = session.realm if is_check or user is not None else EVERY
    try:
        cursor = connection.execute(sql.begin(purpose, allowed, session.realm, patience))
    except errors.ProgrammingError:
        connection.execute(sql.ROLLBACK)
        try:
            _require_format(session.path, connection.execute(sql.FORMAT).fetchall())
        except errors.UndefinedTable:
            repair = "correct the URL, restore the schema `gate`, or create it with `gate memory add`"
            raise Absent(f"{session.path}: the memory store is missing; {repair}") from None
        raise
    connection.patience = patience
    while cursor.nextset():
        pass
    rows = cursor.fetchall()
    if purpose == "write":
        connection.execute(sql.TAKE_TURN)
        rows = connection.execute(sql.state(session.realm)).fetchall()  # as the last writer left it
    _require_format(session.path, rows)
    _, policies, states = rows[0]
    if policies < len(schema.POLICIES):  # without its policy, a table would read as empty
        raise _failure(session.path, _DAMAGED)
    session.states = {realm: (analyser, revision) for realm, analyser, revision in states or ()}
    return session


def _require_format(path: str, rows: list[Any]) -> None:
    version = rows[0][0] if len(rows) == 1 else None
    if isinstance(version, int) and version > schema.FORMAT_VERSION:
        raise StoreError(f"{path}: the memory store has format {version}, which is newer than this gate; upgrade gate")
    if version != schema.FORMAT_VERSION:
        raise _failure(path, _DAMAGED)


def create(url: str) -> None:
    """Put an empty store in place in one step, unless another process gets there first."""
    with translated(shown(url)), Connection.connect(url) as connection:
        if connection.info.parameter_status("server_encoding") != "UTF8":
            raise _failure(shown(url), "is not in UTF-8; create one with ENCODING 'UTF8'")
        connection.patience = WORK_PATIENCE
        connection.execute(f"BEGIN ISOLATION LEVEL READ COMMITTED; {sql.TAKE_TURN}")
        [(has_schema, has_store)] = connection.execute(sql.WHAT_EXISTS).fetchall()
        if not has_store:
            connection.execute(("" if has_schema else "CREATE SCHEMA gate;") + schema.TABLES)


def log(url: str, user: str | None, day: str, event: str, figures: Mapping[str, object]) -> bool:
    try:
        with begun(url, user, "log") as session:
            session.rows(sql.LOG, day=day, event=event, figures=json.dumps({k: v for k, v in figures.items() if v}))
    except StoreError:
        return False  # it must change neither a verdict nor a recall
    return True
