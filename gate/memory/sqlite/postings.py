"""Lists of the records filed under each key, packed into blobs.

A common word is in tens of thousands of records. Adding up packed lists here is several times faster than grouping
a row for each in SQL. A list is cut into blocks, so that adding a record rewrites little. Where a block of
the scanner's is crowded it is a column, with a byte for every record, which is added with no loop at all.
A user's records lie scattered among everyone's, so a user's list is one block.
"""

import json
import sys
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, compress, count
from zlib import crc32

from gate.memory.sqlite import sql
from gate.memory.sqlite.database import Database
from gate.memory.sqlite.places import SCANNER

_BLOCK = 1 << 15
_CROWDED = _BLOCK // 8
_SEARCHED_SCORES = 24
_SCATTERED = 16  # with this many records in the store for each one listed, totals are quicker in a dict than in a list

Posting = tuple[str, int, int, int]  # key, place, the record's number, and a value from 1 to 255
_Name = tuple[str, int, int]  # key, place and block
_List = tuple[str, Sequence[int], bytes]  # a key, its records (a range for a column), and their values, 0 for none


def _row(name: _Name, seqs: Sequence[int], values: bytes, more: Sequence[tuple[int, int]] = ()) -> tuple[object, ...]:
    """Pack a list, with more records and their values."""
    _, place, block = name
    if isinstance(seqs, range) or (place == SCANNER and len(values) + len(more) >= _CROWDED):
        column, start = bytearray(_BLOCK), block * _BLOCK
        if isinstance(seqs, range):
            column[: len(values)], seqs, values = values, (), b""
        for seq, value in (*zip(seqs, values, strict=True), *more):
            column[seq - start] = value
        packed, values = b"", bytes(column).rstrip(b"\0")
    else:
        numbers = array("I", seqs) + array("I", [seq for seq, _ in more])
        if sys.byteorder == "big":
            numbers.byteswap()
        packed, values = numbers.tobytes(), values + bytes(value for _, value in more)
    return *name, packed, values, _checksum(name, packed, values)


def _checksum(name: _Name, packed: bytes, values: bytes) -> int:
    return crc32(values, crc32(packed, crc32(f"{name[0]} {name[1]} {name[2]}".encode())))


def _read(database: Database, statement: str, **conditions: object) -> Iterator[tuple[_Name, Sequence[int], bytes]]:
    for key, place, block, packed, values, checksum in database.rows(statement, **conditions):
        # SQLite does not notice damage inside a blob, and a damaged list would lose a fact without a word.
        name, is_typed = (key, place, block), (type(block), type(packed), type(values)) == (int, bytes, bytes)
        if not is_typed or len(packed) not in (0, 4 * len(values)) or _checksum(name, packed, values) != checksum:
            raise database.damaged()
        seqs = array("I", packed)
        if sys.byteorder == "big":
            seqs.byteswap()
        yield name, seqs or range(block * _BLOCK, block * _BLOCK + len(values)), values


def add(database: Database, postings: Iterable[Posting]) -> None:
    lists: dict[_Name, list[tuple[int, int]]] = {}
    for key, place, seq, value in postings:
        lists.setdefault((key, place, seq // _BLOCK if place >= 0 else 0), []).append((seq, value))
    names = sorted(lists)
    held = {name: (seqs, values) for name, seqs, values in _read(database, sql.POSTINGS_NAMED, names=names)}
    database.insert(sql.SET_POSTINGS, [_row(name, *held.get(name, ((), b"")), lists[name]) for name in names])


def remove(database: Database, doomed: Collection[int], places: Collection[int]) -> None:
    """Look through every list that could hold these records, so that no key stays even if the analyser has drifted."""
    blocks = {seq // _BLOCK for seq in doomed}
    changed, emptied = [], []
    lists = _read(database, sql.POSTINGS_AT, places=[place for place in places if place < 0])
    if userless := [place for place in places if place >= 0]:
        lists = chain(lists, _read(database, sql.POSTINGS_IN, places=userless, blocks=list(blocks)))
    for name, seqs, values in lists:
        if any(map(doomed.__contains__, seqs)):
            if kept := [(seq, value) for seq, value in zip(seqs, values, strict=True) if value and seq not in doomed]:
                changed.append(_row(name, (), b"", kept))
            else:
                emptied.append(name)
    database.insert(sql.SET_POSTINGS, changed)
    database.insert(sql.DROP_POSTINGS, emptied)


def _lists(database: Database, keys: Collection[str], places: Collection[int]) -> list[_List]:
    wanted = {"keys": json.dumps(list(keys)), "places": list(places)}
    rows = list(_read(database, sql.POSTINGS, **wanted))
    if database.column(sql.POSTINGS_COUNT, **wanted) != [len(rows)]:
        raise database.damaged()
    return [(key, seqs, values) for (key, _, _), seqs, values in rows]


def _size(database: Database) -> int:
    return int(database.rows(sql.LAST_SEQ)[0][0] or 0) + 1


def _is_scattered(lists: Iterable[_List], size: int) -> bool:
    return _SCATTERED * sum(len(seqs) for _, seqs, _ in lists) < size


def reaching(
    database: Database, keys: Collection[str], places: Collection[int], worth: bytes, enough: int
) -> dict[int, list[tuple[str, int]]]:
    """Return the records whose values in the scanner's lists are worth `enough` together, with keys and values.

    `worth` says what each value is worth. Neither that nor `enough` is over 127, so a sum of two fits in a byte.
    """
    lists, size = _lists(database, keys, places), _size(database)
    columns = [(key, seqs, values) for key, seqs, values in lists if isinstance(seqs, range)]
    sparse = [one for one in lists if not isinstance(one[1], range)]
    summed = bytearray(max((span.stop for _, span, _ in columns), default=0))
    if len(summed) > size:
        raise database.damaged()
    capped = bytes(min(total, enough) for total in range(256))
    for _, span, values in columns:
        both = int.from_bytes(summed[span.start : span.stop]) + int.from_bytes(values.translate(worth))
        summed[span.start : span.stop] = both.to_bytes(len(span)).translate(capped)
    found, seq = set(), 0
    while (seq := summed.find(enough, seq + 1)) > 0:
        found.add(seq)
    totals: list[int] | dict[int, int]
    if _is_scattered(sparse, size):
        totals = {seq: summed[seq] if seq < len(summed) else 0 for _, seqs, _ in sparse for seq in seqs}
    else:
        totals = list(summed.ljust(size, b"\0"))
    try:
        for _, seqs, values in sparse:
            for seq, value in zip(seqs, values.translate(worth), strict=True):
                totals[seq] = total = totals[seq] + value
                if total >= enough:
                    found.add(seq)
    except IndexError:
        raise database.damaged() from None
    reached: dict[int, list[tuple[str, int]]] = {seq: [] for seq in found}
    for key, span, values in columns:
        for seq in filter(span.__contains__, found):
            if value := values[seq - span.start]:
                reached[seq].append((key, value))
    for key, seqs, values in sparse:
        for at in compress(count(), map(found.__contains__, seqs if found else ())):
            reached[seqs[at]].append((key, values[at]))
    return reached


def ranked(database: Database, weights: dict[str, int], places: Collection[int], least: int = 1) -> Iterator[int]:
    """Yield these places' records by the weighted sum of their values: the best first, and of equals the newest."""
    multiples = {weight: list(range(0, 256 * weight, weight)) for weight in set(weights.values())}
    lists, size = _lists(database, weights, places), _size(database)
    totals: list[int] | dict[int, int] = defaultdict(int) if _is_scattered(lists, size) else [0] * size
    try:
        for key, seqs, values in lists:
            weighted = multiples[weights[key]]  # looking a product up is quicker than making a new number
            for seq, value in zip(seqs, values, strict=True):
                totals[seq] += weighted[value]
    except IndexError:
        raise database.damaged() from None
    if isinstance(totals, list):
        yield from _best_first(totals, max(least, 1))
    else:
        yield from (seq for total, seq in sorted(zip(totals.values(), totals, strict=True))[::-1] if total >= least)


def _best_first(totals: list[int], least: int) -> Iterator[int]:
    scores = sorted(filter(least.__le__, set(totals)), reverse=True)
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
