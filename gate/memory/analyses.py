"""What every store's index needs to know of a text, and how a recall weighs it.

That is slow to work out, and for a large import too much to hold.
"""

import marshal
import os
import warnings
from collections.abc import Sequence
from typing import NamedTuple
from zlib import crc32

from gate.detect.facts.find import ANALYSER_VERSION
from gate.detect.facts.index import ShareTable
from gate.detect.facts.packing import FIELDS, packed_profiles
from gate.detect.facts.profile import filing
from gate.detect.facts.window import marks_of, window_of
from gate.errors import StoreError
from gate.memory.values import Candidate
from gate.system.files import cause_of
from gate.text.fold import Folded
from gate.text.words import weight, whole

ANALYSER = f"{ANALYSER_VERSION}/{crc32(FIELDS.encode()):x}"

_HELD_BYTES = 1 << 22
_SLOW_TO_FILE = 1000  # facts
_TYPICAL_KEYS = 8
_ORDINARY_DENSITY = 80
_CLOSE_WEIGHT = 4.0  # about one rare word or two ordinary ones, unless the query itself is lighter
_LENGTH_PENALTY = 0.15  # mild, so that one more shared word outranks being shorter


class Analysis(NamedTuple):
    marks: dict[str, int]
    window: int
    packed: bytes
    words: tuple[str, ...]

    @property
    def density(self) -> int:
        """A record's score in a recall is this, times the weights of the query's words that it has."""
        return round(100 / (1 + _LENGTH_PENALTY * min(len(self.words) / _TYPICAL_KEYS, 10)))


class Analyses:
    """Analyses each text once. What exceeds a few megabytes waits in a file without a name, beside a store's file."""

    def __init__(self, store: str, *, is_file: bool = True) -> None:
        from tempfile import SpooledTemporaryFile  # a check needs this module, but not this class

        self._store = store
        self._places: dict[str, int] = {}
        folder = os.path.dirname(os.path.realpath(store)) if is_file else None
        self._file = SpooledTemporaryFile(_HELD_BYTES, dir=folder)  # noqa: SIM115

    def __del__(self) -> None:
        self._file.close()

    def of(self, text: str) -> Analysis:
        try:
            if text in self._places:
                self._file.seek(self._places[text])
                return Analysis(*marshal.loads(self._file.read(int.from_bytes(self._file.read(4)))))
            analysis = Analysis(marks_of(text), window_of(text), packed_profiles(text), tuple(search_keys(text)))
            written = marshal.dumps(tuple(analysis))
            self._places[text] = self._file.seek(0, os.SEEK_END)
            self._file.write(len(written).to_bytes(4) + written)
            return analysis
        except OSError as error:
            problem = f"{cause_of(error)}; check the path and its permissions"
            raise StoreError(f"{error.filename or self._store}: {problem}") from None


def search_keys(text: str) -> dict[str, float]:
    """Weights come from the shipped rarity table, so no other context's records can move a ranking."""
    passage = whole(Folded(text))
    keys = {key: weight(key) for keys in passage.keys for key in keys}
    # In scripts without spaces every character is a word, and none is an anchor.
    return keys | {word: 1.0 for word in passage.words if len(word) == 1 and word >= "\u0e00" and word.isalpha()}


def weighed(query: str, *, close_only: bool) -> tuple[dict[str, int], int]:
    """Return the weight of each of a query's keys, and the least score that a record needs."""
    keys = search_keys(query)
    least = min(_CLOSE_WEIGHT, sum(keys.values()) / 2) if close_only else 0
    return {key: max(1, round(10 * weight)) for key, weight in keys.items()}, round(10 * least * _ORDINARY_DENSITY)


def table_of(facts: Sequence[Candidate]) -> ShareTable:
    """File facts in memory, for a check that finds another analyser's index."""
    if len(facts) > _SLOW_TO_FILE:
        slow = "the memory's index is from another version of gate, so checks are slow"
        warnings.warn(f"{slow}; `gate memory audit` rebuilds it", stacklevel=1)
    return ShareTable([filing(fact.text) for fact in facts])
