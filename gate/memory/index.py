"""File each record when it is written: under its anchors for the scanner, and under its stems for recall."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from gate.detect.fact_window import window_of
from gate.detect.facts import ANALYSER_VERSION, filing
from gate.memory import postings, sql
from gate.memory.database import Database
from gate.text.fold import Folded
from gate.text.words import weight, whole

_TYPICAL_KEYS = 8
_ORDINARY_DENSITY = 80
_LENGTH_PENALTY = 0.15  # mild, so that one more shared word outranks being shorter


class Analysis(NamedTuple):
    shares: dict[str, int]
    window: int
    words: tuple[str, ...]


def search_keys(text: str) -> dict[str, float]:
    """Weights come from the shipped rarity table, so no other context's records can move a ranking."""
    passage = whole(Folded(text))
    keys = {key: weight(key) for keys in passage.keys for key in keys}
    # In scripts without spaces every character is a word, and none is an anchor.
    return keys | {word: 1.0 for word in passage.words if len(word) == 1 and word >= "\u0e00" and word.isalpha()}


def analyse(text: str) -> Analysis:
    return Analysis(filing(text), window_of(text), tuple(search_keys(text)))


def file_records(database: Database, analyses: Mapping[str, Analysis]) -> None:
    """`analyses` is by record id."""

    def entries() -> Iterator[postings.Posting]:
        for record, seq, place in database.rows(sql.PLACES_OF, ids=list(analyses)):
            shares, _, keys = analyses[record]
            density = round(100 / (1 + _LENGTH_PENALTY * min(len(keys) / _TYPICAL_KEYS, 10)))
            yield from ((key, postings.SCANNER, seq, share) for key, share in shares.items())
            yield from ((key, place, seq, density) for key in keys)

    postings.add(database, entries())
    database.insert(sql.SET_WINDOW, [(analysis.window, record) for record, analysis in analyses.items()])


def search(database: Database, keys: Mapping[str, float], places: list[int], least_weight: float = 0) -> Iterator[int]:
    """Rank the records of these places that share a key with the query; no other context's list is read."""
    weights = {key: max(1, round(10 * weight)) for key, weight in keys.items()}
    return postings.ranked(database, weights, places, round(10 * least_weight * _ORDINARY_DENSITY))


def is_stale(database: Database) -> bool:
    return database.state()[0] != ANALYSER_VERSION


def refile(database: Database) -> None:
    """Inside a write, rebuild an index that another version of the analyser made."""
    if is_stale(database):
        database.rows(sql.CLEAR_INDEX)
        file_records(database, {record: analyse(text) for record, text in database.rows(sql.ALL_TEXTS)})
        database.rows(sql.SET_ANALYSER, analyser=ANALYSER_VERSION)
