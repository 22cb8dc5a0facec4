"""The one Aho-Corasick pass that finds terms and rule triggers together."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import ahocorasick

from gate.text.squeeze import Unsqueezer, squeeze

# pyahocorasick copies its input at four bytes a character, so a long text goes through in blocks.
BLOCK = 1 << 16
OVERLAP = 1 << 11  # the longest spelling, separators included, that is found across two blocks
# A hook scans a few short texts and exits. Building the whole automaton would be a third of its run,
# so the first few texts each get a small one, of the keys that they hold, or whose opening letters they hold.
_SHORT_SCAN_CHARACTERS = 1 << 15  # in all; each text counts for at least _LEAST_SCAN
_LEAST_SCAN = 1 << 9
_OPENING = 4
_MOST_PIECES = 1 << 14  # in all; until then, looking up each piece of a text is cheaper than grouping the keys


class Scanner:
    def __init__(self, keys: Iterable[str]) -> None:
        """`keys` are folded and squeezed."""
        self._keys = dict.fromkeys(keys)
        self._whole: Any = None
        self._scanned = self._pieces = 0

    def prepare(self) -> None:
        """Build the whole automaton now, for a process that will check many drafts."""
        if self._whole is None:
            self._whole = _automaton(self._keys)

    def hits(self, lower: str) -> Iterator[tuple[str, int, int]]:
        """Yield each key with its span in `lower`, overlapping ones too, in the order of their ends."""
        automaton = self._automaton_for(lower)
        if not len(automaton):
            return
        for fresh in range(0, len(lower), BLOCK):
            base = max(0, fresh - OVERLAP)
            # Two more characters, so that a `%20` on the block's edge is still seen whole.
            block = lower[base : fresh + BLOCK + 2]
            squeezed = squeeze(block)
            locate = None
            for last, length in automaton.iter(squeezed):
                locate = locate or Unsqueezer(block).position
                first = last - length + 1
                key, start = squeezed[first : last + 1], base + locate(first)
                end = start + length if lower.startswith(key, start) and "%" not in key else base + locate(last) + 1
                if fresh < end <= fresh + BLOCK:
                    yield key, start, end

    def _automaton_for(self, lower: str) -> Any:
        if self._whole is None:
            self._scanned += max(len(lower), _LEAST_SCAN)
            if self._scanned <= _SHORT_SCAN_CHARACTERS:
                return _automaton(self._candidates(squeeze(lower)))
            self.prepare()
        return self._whole

    def _candidates(self, squeezed: str) -> Iterable[str]:
        starts = range(len(squeezed))
        self._pieces += len(starts) * len(self._lengths)
        if self._pieces <= _MOST_PIECES:
            pieces = {squeezed[start : start + length] for length in self._lengths for start in starts}
            return self._keys.keys() & pieces
        openings = {*self._short, *(squeezed[start : start + _OPENING] for start in starts)}
        return (key for one in self._by_opening.keys() & openings for key in self._by_opening[one])

    @cached_property
    def _lengths(self) -> set[int]:
        return set(map(len, self._keys))

    @cached_property
    def _by_opening(self) -> dict[str, list[str]]:
        groups = defaultdict(list)
        for key in self._keys:
            groups[key[:_OPENING]].append(key)
        return groups

    @cached_property
    def _short(self) -> list[str]:
        return [opening for opening in self._by_opening if len(opening) < _OPENING]


def _automaton(keys: Iterable[str]) -> Any:
    automaton = ahocorasick.Automaton(ahocorasick.STORE_LENGTH)
    for key in keys:
        automaton.add_word(key)
    automaton.make_automaton()
    return automaton
