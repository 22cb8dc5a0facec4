"""Lists of the records filed under each key, packed into blobs.

A common word is in tens of thousands of records. Adding up packed lists here is several times faster than grouping
a row for each in SQL. A list is cut into blocks, so that adding a record rewrites little.
"""

import sys
from array import array
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from gate.memory import sql
from gate.memory.database import Database

SCANNER = 0  # the place of the scanner's lists, which span all contexts; recall's are in their context's place
_BLOCK = 1 << 15
_SEARCHED_SCORES = 24

Posting = tuple[str, int, int, int]  # key, place, the record's number, and a value from 1 to 255
_List = tuple[str, Sequence[int], Sequence[int]]  # a key, its records, and their values


def _packed(pairs: Sequence[tuple[int, int]]) -> tuple[bytes, bytes, int]:
    seqs, values = array("I", [seq for seq, _ in pairs]), bytes(value for _, value in pairs)
    checksum = sum(seqs) + sum(values)
    if sys.byteorder == "big":
        seqs.byteswap()
    return seqs.tobytes(), values, checksum


def _unpacked(database: Database, packed: bytes, values: bytes, checksum: int) -> tuple[Sequence[int], bytes]:
    """SQLite does not notice damage inside a blob, and a damaged list would lose a fact without a word."""
    if not isinstance(packed, bytes) or not isinstance(values, bytes) or len(packed) != 4 * len(values):
        raise database.damaged()
    seqs = array("I", packed)
    if sys.byteorder == "big":
        seqs.byteswap()
    if sum(seqs) + sum(values) != checksum:
        raise database.damaged()
    return seqs, values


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
        kept = [pair for pair in zip(*_unpacked(database, *stored), strict=True) if pair[0] not in doomed]
        if not kept:
            emptied.append((row,))
        elif len(kept) < len(stored[1]):
            changed.append((*_packed(kept), row))
    database.insert(sql.SET_POSTINGS, changed)
    database.insert(sql.DROP_POSTINGS, emptied)


def _lists(database: Database, keys: Collection[str], places: Collection[int]) -> list[_List]:
    rows = database.rows(sql.POSTINGS, keys=list(keys), places=list(places))
    return [(key, *_unpacked(database, *stored)) for key, *stored in rows]


def _totals(database: Database, lists: Iterable[_List], weights: Mapping[str, int]) -> list[int]:
    multiples = {weight: list(range(0, 256 * weight, weight)) for weight in {1, *weights.values()}}
    totals = [0] * ((database.rows(sql.LAST_SEQ)[0][0] or 0) + 1)
    try:
        for key, seqs, values in lists:
            weighted = multiples[weights.get(key, 1)]  # looking a product up is quicker than making a new number
            for seq, value in zip(seqs, values, strict=True):
                totals[seq] += weighted[value]
    except IndexError:
        raise database.damaged() from None
    return totals


def reaching(database: Database, keys: Collection[str], enough: int) -> dict[int, dict[str, int]]:
    """Return the records whose values in the scanner's lists under these keys add up to `enough`, with the values."""
    lists = _lists(database, keys, [SCANNER])
    totals = _totals(database, lists, {})
    reached: dict[int, dict[str, int]] = {}
    for key, seqs, values in lists:
        for at in [at for at, seq in enumerate(seqs) if totals[seq] >= enough]:
            reached.setdefault(seqs[at], {})[key] = values[at]
    return reached


def ranked(database: Database, weights: dict[str, int], places: Collection[int], least: int = 1) -> Iterator[int]:
    """Yield these places' records by the weighted sum of their values: the best first, and of equals the newest."""
    totals = _totals(database, _lists(database, weights, places), weights)
    scores = sorted(filter(max(least, 1).__le__, set(totals)), reverse=True)
    # A recall wants the first few of what may be the whole store: searching bytes for them is quicker than sorting.
    packed = array("I", totals)
    written, size = packed.tobytes(), packed.itemsize
    for score in scores[:_SEARCHED_SCORES]:
        wanted, end = score.to_bytes(size, sys.byteorder), len(written)
        while (at := written.rfind(wanted, 0, end)) >= 0:
            if at % size == 0:
                yield at // size
            end = at + size - 1
    if rest := set(scores[_SEARCHED_SCORES:]):
        yield from sorted((seq for seq, total in enumerate(totals) if total in rest), key=totals.__getitem__)[::-1]
