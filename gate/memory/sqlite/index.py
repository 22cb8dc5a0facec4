"""File each record when it is written: under its anchors for the scanner, and under its stems for recall."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple
from zlib import crc32

from gate.detect.facts.find import ANALYSER_VERSION, FULL_SHARE
from gate.detect.facts.packing import FIELDS, packed_profiles
from gate.detect.facts.window import SHARE_OF, DraftKeys, marks_of, window_of
from gate.memory.sqlite import postings, sql
from gate.memory.sqlite.database import Database
from gate.text.fold import Folded
from gate.text.words import weight, whole

VERSION = f"{sql.INDEX_LAYOUT}/{ANALYSER_VERSION}/{crc32(FIELDS.encode()):x}"

_TYPICAL_KEYS = 8
_ORDINARY_DENSITY = 80
_CLOSE_WEIGHT = 4.0  # about one rare word or two ordinary ones, unless the query itself is lighter
_LENGTH_PENALTY = 0.15  # mild, so that one more shared word outranks being shorter


class Analysis(NamedTuple):
    marks: dict[str, int]
    window: int
    packed: bytes
    words: tuple[str, ...]


def search_keys(text: str) -> dict[str, float]:
    """Weights come from the shipped rarity table, so no other context's records can move a ranking."""
    passage = whole(Folded(text))
    keys = {key: weight(key) for keys in passage.keys for key in keys}
    # In scripts without spaces every character is a word, and none is an anchor.
    return keys | {word: 1.0 for word in passage.words if len(word) == 1 and word >= "\u0e00" and word.isalpha()}


def analyse(text: str) -> Analysis:
    return Analysis(marks_of(text), window_of(text), packed_profiles(text), tuple(search_keys(text)))


def file_records(database: Database, analyses: Mapping[str, Analysis]) -> None:
    """`analyses` is by record id."""
    records = database.rows(sql.PLACES_OF, ids=list(analyses))

    def entries() -> Iterator[postings.Posting]:
        for record, seq, place in records:
            marks, _, _, keys = analyses[record]
            density = round(100 / (1 + _LENGTH_PENALTY * min(len(keys) / _TYPICAL_KEYS, 10)))
            yield from ((key, postings.SCANNER, seq, mark) for key, mark in marks.items())
            yield from ((key, place, seq, density) for key in keys)

    postings.add(database, entries())
    filed = sorted((seq, analyses[record]) for record, seq, _ in records)
    database.insert(sql.ADD_WINDOW, [(seq, analysis.window) for seq, analysis in filed])
    database.insert(sql.ADD_PROFILES, [(seq, analysis.packed, crc32(analysis.packed)) for seq, analysis in filed])


def unfile_records(database: Database, ids: list[str]) -> None:
    """Another version's index cannot be edited, so all of it goes."""
    if is_stale(database):
        drop(database)
        return
    records = database.rows(sql.PLACES_OF, ids=ids)
    seqs = {seq for _, seq, _ in records}
    postings.remove(database, seqs, {postings.SCANNER, *(place for *_, place in records)})
    for statement in sql.UNFILE:
        database.rows(statement, seqs=list(seqs))


def candidates(database: Database, keys: Collection[str]) -> list[int]:
    """Return the records that a draft with these keys may give away. Each test is dearer than the one before."""
    marks = postings.reaching(database, keys, SHARE_OF, FULL_SHARE)
    if not isinstance(keys, DraftKeys):
        return list(marks)
    likely = [seq for seq in marks if keys.meet(marks[seq])]
    windows = database.rows(sql.WINDOWS, seqs=likely)
    if sum(isinstance(window, int) and window > 0 for _, window in windows) < len(likely):
        raise database.damaged()
    return [seq for seq, window in windows if keys.meet(marks[seq], window)]


def search(database: Database, query: str, places: list[int], *, close_only: bool) -> Iterator[int]:
    """Rank the records of these places that share a key with the query; no other context's list is read."""
    keys = search_keys(query)
    least = min(_CLOSE_WEIGHT, sum(keys.values()) / 2) if close_only else 0
    weights = {key: max(1, round(10 * weight)) for key, weight in keys.items()}
    return postings.ranked(database, weights, places, round(10 * least * _ORDINARY_DENSITY))


def erase(database: Database, ids: list[str], grants: list[str]) -> None:
    unfile_records(database, ids)
    for statement in sql.ERASE:
        database.rows(statement, ids=ids, grants=grants)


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
    file_records(database, {record: analyse(text) for record, text in database.rows(sql.ALL_TEXTS)})
    database.rows(sql.SET_ANALYSER, analyser=VERSION)
