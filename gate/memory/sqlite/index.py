"""File each record when it is written: under its anchors for the scanner, and under its stems for recall."""

from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from zlib import crc32

from gate.detect.facts.find import FULL_SHARE
from gate.detect.facts.window import SHARE_OF, DraftKeys
from gate.memory.analyses import ANALYSER, Analyses, Analysis, weighed
from gate.memory.sqlite import formats, places, postings, sql, vectors
from gate.memory.sqlite.database import Database

VERSION = f"{sql.INDEX_LAYOUT}/{ANALYSER}"

_FILED_AT_ONCE = 2000  # records; their postings are all in memory together


def file_records(database: Database, texts: Sequence[tuple[str, str]], analyses: Analyses) -> None:
    """Each text follows its record's id."""
    filed = []
    for start in range(0, len(texts), _FILED_AT_ONCE):
        some = dict(texts[start : start + _FILED_AT_ONCE])
        places.revise(database, some)
        records = places.of_records(database, list(some))
        each = (_postings(analyses.of(some[record]), *where) for record, *where in records)
        postings.add(database, chain.from_iterable(each))
        filed += [(seq, some[record]) for record, seq, _, _ in records]
    # What is left is half of the bytes, but quick. Writing it as it comes keeps checks out for only a moment.
    database.rows(sql.WRITE_AS_IT_COMES)
    for seq, text in sorted(filed):
        _, window, packed, _ = analyses.of(text)
        database.insert(sql.ADD_WINDOW, [(seq, window, -window)])
        database.insert(sql.ADD_PROFILES, [(seq, packed, crc32(packed))])


def _postings(analysis: Analysis, seq: int, scanner: int, place: int) -> Iterator[postings.Posting]:
    density = analysis.density
    yield from ((key, scanner, seq, mark) for key, mark in analysis.marks.items())
    yield from ((key, place, seq, density) for key in analysis.words)


def unfile_records(database: Database, ids: list[str]) -> None:
    """Another version's index cannot be edited, so all of it goes."""
    places.revise(database, ids)
    if is_stale(database):
        drop(database)
        return
    records = places.of_records(database, ids)
    seqs = {seq for _, seq, _, _ in records}
    postings.remove(database, seqs, {place for record in records for place in record[2:]})
    for statement in sql.UNFILE:
        database.rows(statement, seqs=list(seqs))


def candidates(database: Database, user: str | None, keys: Collection[str], enough: int = FULL_SHARE) -> list[int]:
    """Return the records that a draft with these keys may give away. Each test is dearer than the one before."""
    marks = postings.reaching(database, keys, places.for_scanner(database, user), SHARE_OF, enough)
    if user is not None and marks:  # the common records share their lists with those of the store's owner
        for seq in database.column(sql.UNSEEN, seqs=list(marks), user=user):
            del marks[seq]
    if not isinstance(keys, DraftKeys):
        return list(marks)
    likely = [seq for seq in marks if keys.meet(marks[seq])]
    windows = database.rows(sql.WINDOWS, seqs=likely)
    if sum(isinstance(window, int) and window > 0 for _, window in windows) < len(likely):
        raise database.damaged()
    return [seq for seq, window in windows if keys.meet(marks[seq], window)]


def search(database: Database, query: str, within: list[int], *, close_only: bool) -> Iterator[int]:
    """Rank the records of these places that share a key with the query; no other context's list is read."""
    weights, least = weighed(query, close_only=close_only)
    return postings.ranked(database, weights, within, least)


def erase(database: Database, ids: list[str], grants: list[str]) -> None:
    unfile_records(database, ids)
    for statement in sql.ERASE:
        database.rows(statement, ids=ids, grants=grants)
    vectors.erase_orphans(database)
    drop_idle_users(database)


def drop_idle_users(database: Database) -> None:
    if database.format != formats.FIRST:
        database.rows(sql.ERASE_USERS)


def is_stale(database: Database) -> bool:
    return database.state()[0] != VERSION


def drop(database: Database) -> None:
    for statement in database.column(sql.INDEX_DROPS):
        database.rows(statement)
        database.rows(sql.SET_ANALYSER, analyser="")


def refresh(database: Database) -> None:
    if is_stale(database):  # asked under the write lock, since another process may have got there first
        rebuild(database)


def rebuild(database: Database) -> None:
    """Call this inside a write."""
    drop(database)
    for statement in sql.INDEX_SCHEMA:
        database.rows(statement)
    file_records(database, database.rows(sql.ALL_TEXTS), Analyses(database.path))
    database.rows(sql.SET_ANALYSER, analyser=VERSION)
