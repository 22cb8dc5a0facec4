"""Delete entries, and then rewrite the tables, since a deleted row stays in their files."""

import time
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from hashlib import sha256

import psycopg

from gate.memory.postgres import index, pools, schema, sql
from gate.memory.postgres.session import AT_ONCE, WORK_PATIENCE, Session
from gate.memory.records import case_of

# A rewrite locks checks out of its table, so it must be over, with the wait for its lock, well within their patience.
MOST_REWRITTEN = 64 << 20  # bytes of one table, with its indexes
_LOCK_WAIT, _ATTEMPTS = "500ms", 3
_OLDER_WAIT, _POLL = 2.0, 0.02  # seconds

_BEYOND_REACH = (
    "Postgres keeps what was erased in its write-ahead log, its replicas and its backups until they expire on the"
    " database's own schedule"
)


def erase(session: Session, ids: list[str], grants: list[str]) -> None:
    places = session.rows(sql.PLACES_OF, ids=ids)
    seqs = [seq for seq, _, _ in places]
    with session.widened():  # others may have a grant of a common record, or have recalled it
        index.unfile(session, seqs)
        index.revise(session, (realm for _, realm, _ in places))
        session.rows(sql.ERASE_RECORDS, seqs=seqs)
        gone = [*ids, *session.column(sql.ERASE_GRANTS, ids=ids, grants=grants)]
        note_gone(session, gone)
        for statement in sql.UNLOG:
            session.rows(statement, ids=gone)
        drop_empty(session, places)


def drop_empty(session: Session, left: Sequence[tuple[int, str, str]]) -> None:
    """Drop each realm, context and case that these records, each a seq, a realm and a context, were the last in."""
    realms, cases = {realm for _, realm, _ in left}, {case for *_, context in left if (case := case_of(context))}
    for statement in sql.DROP_EMPTY:
        session.rows(statement, realms=list(realms), cases=list(cases))


def note_gone(session: Session, ids: Collection[str]) -> None:
    if ids:
        session.rows(sql.NOTE_GONE, marks=list(map(_mark, ids)))


def gone(session: Session, ids: Iterable[str]) -> set[str]:
    by_mark = {_mark(id): id for id in ids}
    marks = list(by_mark)
    parts = (marks[start : start + AT_ONCE] for start in range(0, len(marks), AT_ONCE))
    return {by_mark[mark] for part in parts for mark in session.column(sql.GONE, marks=part)}


def _mark(id: str) -> bytes:
    """An imported id may be a telling word, so only its digest is kept."""
    return sha256(id.encode()).digest()[:10]


def scrub(url: str) -> list[str]:
    """Rewrite each table that allows it, and say where erased rows are left."""
    left = set(schema.ERASED_FROM)
    with suppress(psycopg.Error), pools.Connection.connect(url) as connection:
        if _outwait_older(connection):
            connection.patience = WORK_PATIENCE
            connection.execute(f"SET lock_timeout = '{_LOCK_WAIT}'")
            before = connection.execute(sql.FILES).fetchall()
            for table, _, size in before:
                if size <= MOST_REWRITTEN:
                    _rewrite(connection, table)
            # Postgres only warns a role that may not rewrite a table.
            files = {file for _, file, _ in before}
            left = {table for table, file, _ in connection.execute(sql.FILES) if file in files}
            # This locks no check out. It packs the changed pages, which overwrites most deleted rows, but not all.
            for table in sorted(left):
                connection.execute(f"VACUUM (INDEX_CLEANUP OFF, TRUNCATE OFF, SKIP_LOCKED) gate.{table}")
    if not left:
        return [_BEYOND_REACH]
    command = f"VACUUM FULL {', '.join(f'gate.{table}' for table in sorted(left))}"
    cause = "some tables were too large or too busy to rewrite, so their files may still hold what was erased"
    return [f"{cause}; have their owner run `{command}` when checks can wait", _BEYOND_REACH]


def _outwait_older(connection: pools.Connection) -> bool:
    now, deadline = connection.execute(sql.NEW_TRANSACTION).fetchall()[0], time.monotonic() + _OLDER_WAIT
    while connection.execute(sql.IS_ANY_OLDER, now).fetchall()[0][0]:
        if time.monotonic() > deadline:
            return False
        time.sleep(_POLL)
    return True


def _rewrite(connection: pools.Connection, table: str) -> None:
    for _ in range(_ATTEMPTS):
        with suppress(psycopg.errors.LockNotAvailable):
            connection.execute(f"VACUUM FULL gate.{table}")
            return
