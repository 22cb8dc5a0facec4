"""What a check reads from the database. One without a store is an error: it may have lost it."""

from collections.abc import Collection, Sequence
from copy import copy

from gate.audience.readers import Grant
from gate.detect.facts.index import ShareTable
from gate.detect.facts.profile import FULL_SHARE
from gate.memory.analyses import table_of
from gate.memory.postgres import index, sql
from gate.memory.postgres.schema import COMMON, OWNER
from gate.memory.postgres.session import Session, begun, log
from gate.memory.users import narrowed
from gate.memory.values import Candidate, Leave, preference_leave
from gate.policy.model import MemorySettings


class PostgresGuard:
    def __init__(self, url: str, settings: MemorySettings) -> None:
        self._url, self._settings = url, settings
        self._user: str | None = None
        self._refiled: dict[str, tuple[int, list[tuple[int, Candidate]], ShareTable]] = {}  # every view shares it

    def for_user(self, id: str) -> "PostgresGuard":
        view = copy(self)
        view._user = narrowed(self._user, id)
        return view

    def leave(self, contexts: Sequence[str], today: str) -> list[Leave]:
        with begun(self._url, self._user, "check") as session:
            return leave_in(session, contexts, self._settings, today)

    def candidates(self, keys: Collection[str], enough: int = FULL_SHARE) -> list[Candidate]:
        with begun(self._url, self._user, "check") as session:
            stale = index.stale(session)
            found = index.candidates(session, [realm for realm in session.realms if realm not in stale], keys, enough)
            # Another analyser's keys could miss a fact, and a check may not write: so it files those in memory.
            for realm in session.realms:
                if realm in stale:
                    facts, table = self._filed_anew(session, realm)
                    found.update(facts[number] for number in table.reached_by(keys, enough))
                else:
                    self._refiled.pop(realm, None)
        return [found[seq] for seq in sorted(found)]

    def revision(self) -> int:
        with begun(self._url, self._user, "check") as session:
            return sum(revision for _, revision in session.states.values())

    def facts(self) -> list[Candidate]:
        with begun(self._url, self._user, "check") as session:
            return [Candidate(*fields) for _, *fields in session.rows(sql.GUARDED)]

    def vectors(self, embedder: str, ids: Collection[str]) -> dict[str, bytes]:
        with begun(self._url, self._user, "check") as session:
            return dict(session.rows(sql.VECTORS, embedder=embedder, ids=list(ids)))

    def log(self, day: str, event: str, **figures: int | list[str]) -> bool:
        return log(self._url, self._user, day, event, figures)

    def _filed_anew(self, session: Session, realm: str) -> tuple[list[tuple[int, Candidate]], ShareTable]:
        held, revision = self._refiled.get(realm), session.states[realm][1]
        if held is None or held[0] != revision:
            facts = [(seq, Candidate(*fields)) for seq, *fields in session.rows(sql.GUARDED, realms=[realm])]
            held = revision, facts, table_of([fact for _, fact in facts])
            if realm in (COMMON, OWNER):  # users are many, and each has few facts
                self._refiled[realm] = held
        return held[1:]


def leave_in(session: Session, contexts: Sequence[str], settings: MemorySettings, today: str) -> list[Leave]:
    """The scanner and recall both ask here, so they cannot disagree."""
    if not contexts:
        return []
    rows = session.rows(sql.VALID_GRANTS, contexts=list(contexts), today=today)
    leave = [Leave(Grant(to, context, fact), grant, bool(sensitive)) for grant, to, context, fact, sensitive in rows]
    if settings.preferences_travel:
        leave += preference_leave(session.rows(sql.PREFERENCES, today=today), contexts)
    return leave
