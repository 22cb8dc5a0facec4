"""What the index needs to know of each text. That is slow to work out, and for a large import too much to hold."""

import marshal
import os
from typing import NamedTuple

from gate.detect.facts.packing import packed_profiles
from gate.detect.facts.window import marks_of, window_of
from gate.memory.sqlite.database import translated
from gate.text.fold import Folded
from gate.text.words import weight, whole

_HELD_BYTES = 1 << 22


class Analysis(NamedTuple):
    marks: dict[str, int]
    window: int
    packed: bytes
    words: tuple[str, ...]


class Analyses:
    """Analyses each text once. What exceeds a few megabytes waits in a file without a name, in the store's folder."""

    def __init__(self, store: str) -> None:
        from tempfile import SpooledTemporaryFile  # a check needs this module, but not this class

        self._store = store
        self._places: dict[str, int] = {}
        self._file = SpooledTemporaryFile(_HELD_BYTES, dir=os.path.dirname(os.path.realpath(store)))  # noqa: SIM115

    def __del__(self) -> None:
        self._file.close()

    def of(self, text: str) -> Analysis:
        with translated(self._store):
            if text in self._places:
                self._file.seek(self._places[text])
                return Analysis(*marshal.loads(self._file.read(int.from_bytes(self._file.read(4)))))
            analysis = Analysis(marks_of(text), window_of(text), packed_profiles(text), tuple(search_keys(text)))
            written = marshal.dumps(tuple(analysis))
            self._places[text] = self._file.seek(0, os.SEEK_END)
            self._file.write(len(written).to_bytes(4) + written)
            return analysis


def search_keys(text: str) -> dict[str, float]:
    """Weights come from the shipped rarity table, so no other context's records can move a ranking."""
    passage = whole(Folded(text))
    keys = {key: weight(key) for keys in passage.keys for key in keys}
    # In scripts without spaces every character is a word, and none is an anchor.
    return keys | {word: 1.0 for word in passage.words if len(word) == 1 and word >= "\u0e00" and word.isalpha()}
