"""The one Aho-Corasick pass that finds terms and rule triggers together."""

from collections.abc import Iterable, Iterator
from typing import Any

import ahocorasick

from gate.text.squeeze import Unsqueezer, squeeze

# pyahocorasick copies its input at four bytes a character, so a long text goes through in blocks.
BLOCK = 1 << 16
OVERLAP = 1 << 11  # the longest spelling, separators included, that is found across two blocks
# A hook scans a few short texts and exits. Building the whole automaton would be a third of its run,
# so the first few texts each get a small one, of the keys whose opening letters they hold.
SHORT_SCANS = 12
_SHORT = 1 << 14
_OPENING = 4


class Scanner:
    def __init__(self, keys: Iterable[str]) -> None:
        """`keys` are folded and squeezed."""
        self._keys = list(keys)
        self._whole: Any = None
        self._short_scans = 0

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
        if self._whole is None and len(lower) <= _SHORT and self._short_scans < SHORT_SCANS:
            self._short_scans += 1
            squeezed = squeeze(lower)
            openings = {squeezed[start : start + _OPENING] for start in range(len(squeezed))}
            return _automaton([key for key in self._keys if key[:_OPENING] in openings or len(key) < _OPENING])
        self.prepare()
        return self._whole


def _automaton(keys: Iterable[str]) -> Any:
    automaton = ahocorasick.Automaton(ahocorasick.STORE_LENGTH)
    for key in keys:
        automaton.add_word(key)
    automaton.make_automaton()
    return automaton
