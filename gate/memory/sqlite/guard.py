"""What a check reads from the file."""

import os
from _thread import _local
from collections.abc import Callable, Collection, Sequence
from functools import cache
from typing import Any
from zlib import crc32

from gate.audience.readers import Grant
from gate.detect.facts.index import ShareTable
from gate.detect.facts.profile import FULL_SHARE
from gate.memory.analyses import table_of
from gate.memory.sqlite import index, places, side_files, sql, vectors
from gate.memory.sqlite.database import Database, connect, translated
from gate.memory.users import narrowed
from gate.memory.values import Candidate, Leave, preference_leave
from gate.policy.model import MemorySettings
from gate.system.files import stamp_of
from gate.system.locks import fork_barrier


class SqliteGuard:
    def __init__(self, path: str, settings: MemorySettings, user: str | None = None) -> None:
        self._path, self._settings, self._user = path, settings, user
        self._thread = _local()
        self._refiled: tuple[int, list[Candidate], Callable[[], ShareTable]] | None = None

    def for_user(self, id: str) -> "SqliteGuard":
        view = SqliteGuard(self._path, self._settings, narrowed(self._user, id))
        view._thread = self._thread
        return view

    @fork_barrier
    def leave(self, contexts: Sequence[str], today: str) -> list[Leave]:
        database = self._database()
        with database.transaction():
            database.state()
            return leave_in(database, self._user, contexts, self._settings, today)

    @fork_barrier
    def candidates(self, keys: Collection[str], enough: int = FULL_SHARE) -> list[Candidate]:
        database = self._database()
        with database.transaction():
            if not index.is_stale(database):
                self._refiled = None
                return _filed_under(database, self._user, keys, enough)
            # Another analyser's keys could miss a fact, and a check may not write: so it files them all in memory.
            refiled, revision = self._refiled, places.revision(database, self._user)
            if refiled is None or refiled[0] != revision:
                facts = _all(database, self._user)
                refiled = self._refiled = revision, facts, cache(lambda: table_of(facts))  # filed outside the lock
        _, held, table = refiled
        return [held[number] for number in table().reached_by(keys, enough)]

    @fork_barrier
    def revision(self) -> int:
        database = self._database()
        with database.transaction():
            return places.revision(database, self._user)

    @fork_barrier
    def facts(self) -> list[Candidate]:
        database = self._database()
        with database.transaction():
            return _all(database, self._user)

    @fork_barrier
    def vectors(self, embedder: str, ids: Collection[str]) -> dict[str, bytes]:
        database = self._database()
        with database.transaction():
            return vectors.read(database, self._user, embedder, ids)

    def log(self, day: str, event: str, **figures: int | list[str]) -> bool:
        return side_files.log(self._path, self._user, day, event, figures)

    def _database(self) -> Database:
        """Keep a connection for each thread, for as long as the process and the file stay the same."""
        with translated(self._path):
            stamp = os.getpid(), stamp_of(os.stat(self._path))
        held: tuple[object, Database] | None = getattr(self._thread, "held", None)
        if held is None or held[0] != stamp:
            held = self._thread.held = stamp, connect(self._path, read_only=True)
        return held[1]


def leave_in(
    database: Database, user: str | None, contexts: Sequence[str], settings: MemorySettings, today: str
) -> list[Leave]:
    """The scanner and recall both ask here, so they cannot disagree."""
    if not contexts:
        return []
    rows = database.rows(sql.VALID_GRANTS, contexts=list(contexts), today=today, user=user)
    leave = [Leave(Grant(to, context, fact), grant, bool(sensitive)) for grant, to, context, fact, sensitive in rows]
    if settings.preferences_travel:
        leave += preference_leave(database.rows(sql.PREFERENCES, today=today, user=user), contexts)
    return leave


def _all(database: Database, user: str | None) -> list[Candidate]:
    return [_candidate(database, row) for row in database.rows(sql.ALL_GUARDED, user=user)]


def _filed_under(database: Database, user: str | None, keys: Collection[str], enough: int) -> list[Candidate]:
    seqs = index.candidates(database, user, keys, enough)
    rows = database.rows(sql.GUARDED, seqs=seqs, user=user)
    if sum(isinstance(packed, bytes) and crc32(packed) == checksum for *_, packed, checksum in rows) < len(seqs):
        raise database.damaged()
    return [_candidate(database, row[:-1]) for row in rows]


def _candidate(database: Database, row: Sequence[Any]) -> Candidate:
    text, context, fact, sensitive, *packed = row
    if not isinstance(text, str) or not isinstance(context, str):
        raise database.damaged()
    return Candidate(text, context, fact, bool(sensitive), *packed)
