"""Where the index keeps each list. A user's lie apart from all others, so reading them is no work for anyone else.

For records without a user, the scanner's lists are in place 0, and recall's in the place of their context. A user's
places are those same numbers, counted down from a start of their own.
"""

from collections.abc import Collection

from gate.memory.sqlite import formats, sql
from gate.memory.sqlite.database import Database
from gate.memory.users import is_common

SCANNER = 0


def _of_user(number: int | None, place: int) -> int:
    return place if number is None else -((number << 32) + place)


def _user(database: Database, user: str | None) -> tuple[int | None, int]:
    """Return the number and the revision of a user who has records."""
    if user is None or database.format == formats.FIRST:
        return None, 0
    if rows := database.rows(sql.USER, user=user):
        return rows[0][0], rows[0][1]
    if database.rows(sql.HAS_RECORD, user=user):  # or a damaged tree would leave all their facts unguarded
        raise database.damaged()
    return None, 0


def of_records(database: Database, ids: list[str]) -> list[tuple[str, int, int, int]]:
    """Return each record's id and seq, the place of its lists for the scanner, and that of those for recall."""
    rows = database.rows(sql.PLACES_OF, ids=ids)
    numbers = {user: _user(database, user)[0] for user in {user for *_, user in rows}}
    return [(id, seq, _of_user(numbers[user], SCANNER), _of_user(numbers[user], at)) for id, seq, at, user in rows]


def for_scanner(database: Database, user: str | None) -> list[int]:
    return list({SCANNER, _of_user(_user(database, user)[0], SCANNER)})


def for_recall(database: Database, user: str | None, contexts: list[tuple[int, str]]) -> list[int]:
    """Each context's name follows its place."""
    number, _ = _user(database, user)
    own = [] if number is None else [_of_user(number, place) for place, _ in contexts]
    return own + [place for place, name in contexts if user is None or is_common(name, None)]


def revision(database: Database, user: str | None) -> int:
    return database.state()[1] ^ _user(database, user)[1]


def revise(database: Database, ids: Collection[str]) -> None:
    """Change the revision of those who see these records, and of nobody else."""
    database.rows(sql.REVISE_USERLESS, ids=list(ids))
    if database.format != formats.FIRST:
        database.rows(sql.REVISE_USERS, ids=list(ids))
