"""Lists of the records filed under each key, packed into blobs.

A common word is in tens of thousands of records. Adding up packed lists here is several times faster than grouping
a row for each in SQL. A list is cut into blocks, so that adding a record rewrites little.
"""

import sys
from array import array
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import compress

from gate.memory import sql
from gate.memory.database import Database

SCANNER = 0  # the place of the scanner's lists, which span all contexts; recall's are in their context's place
_BLOCK = 1 << 15

Posting = tuple[str, int, int, int]  # key, place, the record's number, and a value from 1 to 255


def _packed(pairs: Sequence[tuple[int, int]]) -> tuple[bytes, bytes, int]:
    seqs, values = array("I", [seq for seq, _ in pairs]), bytes(value for _, value in pairs)
    checksum = sum(seqs) + sum(values)
    if sys.byteorder == "big":
        seqs.byteswap()
    return seqs.tobytes(), values, checksum


def _unpacked(database: Database, packed: bytes, values: bytes, checksum: int) -> Iterator[tuple[int, int]]:
    """SQLite does not notice damage inside a blob, and a damaged list would lose a fact without a word."""
    if not isinstance(packed, bytes) or not isinstance(values, bytes) or len(packed) != 4 * len(values):
        raise database.damaged()
    seqs = array("I", packed)
    if sys.byteorder == "big":
        seqs.byteswap()
    if sum(seqs) + sum(values) != checksum:
        raise database.damaged()
    return zip(seqs, values, strict=True)


def add(database: Database, postings: Iterable[Posting]) -> None:
    lists: dict[tuple[str, int, int], list[tuple[int, int]]] = {}
    for key, place, seq, value in postings:
        lists.setdefault((key, place, seq // _BLOCK), []).append((seq, value))
    database.insert(sql.ADD_POSTINGS, [(*name, *_packed(lists[name])) for name in sorted(lists)])


def remove(database: Database, ids: list[str]) -> None:
    """Look through every list that could hold these records, so that no key stays whatever analyser made it."""
    records = database.rows(sql.PLACES_OF, ids=ids)
    doomed = {seq for _, seq, _ in records}
    places, blocks = {SCANNER, *(place for *_, place in records)}, {seq // _BLOCK for seq in doomed}
    changed, emptied = [], []
    for row, *stored in database.rows(sql.POSTINGS_IN, places=list(places), blocks=list(blocks)):
        kept = [pair for pair in _unpacked(database, *stored) if pair[0] not in doomed]
        if not kept:
            emptied.append((row,))
        elif len(kept) < len(stored[1]):
            changed.append((*_packed(kept), row))
    database.insert(sql.SET_POSTINGS, changed)
    database.insert(sql.DROP_POSTINGS, emptied)


def _lists(
    database: Database, keys: Collection[str], places: Collection[int]
) -> Iterator[tuple[str, Iterator[tuple[int, int]]]]:
    for key, *stored in database.rows(sql.POSTINGS, keys=list(keys), places=list(places)):
        yield key, _unpacked(database, *stored)


def _zeroes(database: Database) -> list[int]:
    return [0] * ((database.rows(sql.LAST_SEQ)[0][0] or 0) + 1)


def reaching(database: Database, keys: Collection[str], enough: int) -> list[int]:
    """Return the records whose values in the scanner's lists under these keys add up to `enough`."""
    totals, reached = _zeroes(database), set()
    try:
        for _, pairs in _lists(database, keys, [SCANNER]):
            for seq, value in pairs:
                totals[seq] = total = totals[seq] + value
                if total >= enough:
                    reached.add(seq)
    except IndexError:
        raise database.damaged() from None
    return sorted(reached)


def ranked(database: Database, weights: dict[str, int], places: Collection[int], least: int = 1) -> list[int]:
    """Return these places' records by the weighted sum of their values: the best first, and of equals the newest."""
    totals = _zeroes(database)
    try:
        for key, pairs in _lists(database, weights, places):
            weight = weights[key]
            for seq, value in pairs:
                totals[seq] += weight * value
    except IndexError:
        raise database.damaged() from None
    found = sorted(compress(range(len(totals)), totals), key=totals.__getitem__)
    return found[bisect_left(found, least, key=totals.__getitem__) :][::-1]
