"""The index file of one policy entry, and how fingerprints are looked up in it.

It has numbered blocks, each with a checksum, so that a check reads and verifies only the few that it needs:
| magic | number of blocks | checksum of the table | table: each block's end and checksum | blocks |

Its blocks are: a summary; where each section starts; what is kept of each file, for the next update; a record for each
section; and the postings, in buckets by the first bits of their keys. None holds a document's words or its path.
"""

import json
import os
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from io import BytesIO
from itertools import accumulate, chain
from typing import BinaryIO
from zlib import crc32

from gate.detect.documents.prints import KEY_SHIFT, Section
from gate.match import Cause
from gate.notes.listing import marked_cause
from gate.system.locks import Lock

SUMMARY, STARTS, FILES, FIRST_RECORD = range(4)
_MAGIC = b"gate idx"
_HEAD = len(_MAGIC) + 16


class Damaged(Exception):
    """The index cannot be trusted. It is built again from the documents."""


def pack(blocks: Sequence[bytes]) -> bytes:
    table = array("Q", chain.from_iterable(zip(accumulate(map(len, blocks)), map(crc32, blocks), strict=True)))
    return b"".join([_MAGIC, array("Q", [len(blocks), crc32(table)]).tobytes(), table.tobytes(), *blocks])


class Blocks:
    """The file stays open, so another process may replace it at any time."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._lock = file, Lock("the index of the documents")
        head = self._read(0, _HEAD)
        count, checksum = array("Q", head[len(_MAGIC) :])
        if not head.startswith(_MAGIC) or 16 * count > file.seek(0, 2):
            raise Damaged
        self._table = array("Q", self._read(_HEAD, 16 * count))
        self._start = _HEAD + 16 * count
        if crc32(self._table) != checksum:
            raise Damaged

    def __del__(self) -> None:
        self._file.close()

    def __getitem__(self, number: int) -> bytes:
        start = self._table[2 * number - 2] if number else 0
        block = self._read(self._start + start, self._table[2 * number] - start)
        if crc32(block) != self._table[2 * number + 1]:
            raise Damaged
        return block

    def _read(self, start: int, size: int) -> bytes:
        try:
            if hasattr(os, "pread") and not isinstance(self._file, BytesIO):
                data = os.pread(self._file.fileno(), size, start)  # forked workers share the file's position
            else:
                with self._lock:
                    self._file.seek(start)
                    data = self._file.read(size)
        except OSError:
            raise Damaged from None
        if len(data) != size:
            raise Damaged
        return data


class Index:
    def __init__(self, blocks: Blocks, cause: Cause, name_of: Callable[[int], str]) -> None:
        """`name_of` gives the path of the file with this number in the listing that the index was made from."""
        self.blocks, self._cause, self._name_of = blocks, cause, name_of
        summary = json.loads(blocks[SUMMARY])
        self.version: str = summary["version"]
        self.state: str = summary["state"]
        self.anchors: int = summary["anchors"]
        self.unread: int = summary["unread"]
        self._starts = array("Q", blocks[STARTS])
        self._shift: int = KEY_SHIFT - summary["bits"]
        self._buckets: list[array[int] | None] = [None] * (1 << summary["bits"])
        self._sections: dict[int, Section] = {}

    def postings(self, key: int) -> Sequence[int]:
        bucket = self._buckets[number := key >> self._shift]
        if bucket is None:
            bucket = self._buckets[number] = self._read_bucket(number)
        start = bisect_left(bucket, key << KEY_SHIFT)
        if start == len(bucket) or bucket[start] >> KEY_SHIFT != key:
            return ()
        return bucket[start : bisect_left(bucket, key + 1 << KEY_SHIFT, start)]

    def section_at(self, position: int) -> Section:
        number = bisect_right(self._starts, position) - 1
        if number not in self._sections:
            file, context, names, repeated = json.loads(self.blocks[FIRST_RECORD + number])
            cause, name = marked_cause(self._cause, context), self._name_of(file)
            cause = cause._replace(source=f"{cause.source}:{name}" if cause.source else name)
            self._sections[number] = Section(self._starts[number], cause, names, repeated)
        return self._sections[number]

    def buckets(self) -> "Iterator[array[int]]":
        return map(self._read_bucket, range(len(self._buckets)))

    def _read_bucket(self, number: int) -> "array[int]":
        return array("Q", self.blocks[FIRST_RECORD + len(self._starts) + number])
