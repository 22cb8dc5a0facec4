"""A file of numbered blocks, each with a checksum, so that a check reads and verifies only the few that it needs.

| magic | number of blocks | checksum of the table | table: each block's end and checksum | blocks |
"""

import os
from _thread import allocate_lock
from array import array
from collections.abc import Sequence
from io import BytesIO
from itertools import accumulate, chain
from typing import BinaryIO
from zlib import crc32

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
        self._file, self._lock = file, allocate_lock()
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
