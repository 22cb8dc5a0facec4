"""What may leave its context today. The scanner and recall both ask here, so they cannot disagree."""

from collections.abc import Sequence
from typing import NamedTuple

from gate.audience.contexts import kind_of
from gate.audience.readers import Grant
from gate.memory.sqlite import sql
from gate.memory.sqlite.database import Database
from gate.policy.model import MemorySettings

_UNSHARED = ("personal", "project", "case")


class Leave(NamedTuple):
    grant: Grant
    id: str | None  # none for a preference, which travels by the policy's setting
    sensitive: bool = False


def leave_for(database: Database, contexts: Sequence[str], settings: MemorySettings, today: str) -> list[Leave]:
    """Return what has been granted to people who work in these contexts."""
    if not contexts:
        return []
    rows = database.rows(sql.VALID_GRANTS, contexts=list(contexts), today=today)
    leave = [Leave(Grant(to, context, fact), grant, bool(sensitive)) for grant, to, context, fact, sensitive in rows]
    if settings.preferences_travel:
        leave += [
            Leave(Grant(to, context, fact), None)
            for context, fact in database.rows(sql.PREFERENCES, today=today)
            for to in contexts
            if kind_of(context) in _UNSHARED and kind_of(to) in _UNSHARED
        ]
    return leave
