"""The one Aho-Corasick pass that finds terms and rule triggers together."""

from collections.abc import Iterable, Iterator

import ahocorasick

from gate.text.squeeze import Unsqueezer, squeeze

# pyahocorasick copies its input at four bytes a character, so a long text goes through in blocks.
BLOCK = 1 << 16
OVERLAP = 1 << 11  # the longest spelling, separators included, that is found across two blocks


class Scanner:
    def __init__(self, keys: Iterable[str]) -> None:
        """`keys` are folded and squeezed."""
        self._automaton = ahocorasick.Automaton(ahocorasick.STORE_LENGTH)
        add = self._automaton.add_word
        for key in keys:
            add(key)
        self._automaton.make_automaton()

    def hits(self, lower: str) -> Iterator[tuple[str, int, int]]:
        """Yield each key with its span in `lower`, overlapping ones too, in the order of their ends."""
        if not len(self._automaton):
            return
        for fresh in range(0, len(lower), BLOCK):
            base = max(0, fresh - OVERLAP)
            # Two more characters, so that a `%20` on the block's edge is still seen whole.
            block = lower[base : fresh + BLOCK + 2]
            squeezed = squeeze(block)
            locate = None
            for last, length in self._automaton.iter(squeezed):
                locate = locate or Unsqueezer(block).position
                first = last - length + 1
                start, end = base + locate(first), base + locate(last) + 1
                if fresh < end <= fresh + BLOCK:
                    yield squeezed[first : last + 1], start, end
