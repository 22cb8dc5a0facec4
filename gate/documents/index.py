"""Look fingerprints up in the index of one policy entry.

Its blocks are: a summary; where each section starts; what is kept of each file, for the next update; a record for each
section; and the postings, in buckets by the first bits of their keys. None holds a document's words or its path.
"""

import json
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence

from gate.detect.documents.prints import KEY_SHIFT, Section
from gate.documents.blocks import Blocks
from gate.match import Cause
from gate.notes.listing import marked_cause

SUMMARY, STARTS, FILES, FIRST_RECORD = range(4)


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
