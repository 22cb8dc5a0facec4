"""Drop a candidate whose keys lie too far apart in the draft, before it is read and scored.

A large store has hundreds of facts whose words are scattered over any draft on their subject. But a match lies within
the fact's window, and its anchors count in full only in one sentence. So this test loses none.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from math import ceil

from gate.detect.facts.profile import FULL_SHARE, filing, profiles
from gate.detect.facts.routes import IN_ANOTHER_SENTENCE
from gate.text.words import Passage

# A mark is a key's share and, in its top bit, whether the key counts in full in any sentence.
_ANYWHERE = 0x80
SHARE_OF = bytes(mark & ~_ANYWHERE for mark in range(256))
Marks = Sequence[tuple[str, int]]

# One long integer has a lane for each sentence of the draft, so that one addition serves them all. Lanes count tenths.
_LANE, _WHOLE, _PART = 32, 10, ceil(10 * IN_ANOTHER_SENTENCE)
_TOP = 1 << _LANE - 1


def marks_of(text: str) -> dict[str, int]:
    """Return the keys to file a fact under, each with its mark."""
    pieces = profiles(text)
    subject = {key for piece in pieces for key in piece.subject}
    # A verbatim match may span sentences if the fact does, and stop words have no place in a draft.
    spans = any(piece.several_sentences or not piece.weights for piece in pieces)
    return {
        key: share | _ANYWHERE if spans or key in subject or share >= FULL_SHARE else share
        for key, share in filing(text).items()
    }


def window_of(text: str) -> int:
    """Return how many words of a draft a match of this fact may be spread over."""
    return max((piece.window for piece in profiles(text)), default=0)


class DraftKeys(set[str]):
    """A passage's keys, which also know where they stand. One with no place, such as a topic's, counts everywhere."""

    def __init__(self, keys: Iterable[str], passage: Passage) -> None:
        super().__init__(keys)
        self._passage = passage
        self._lanes: dict[tuple[str, int | None], int] = {}

    def meet(self, marks: Marks, window: int | None = None) -> bool:
        """Return whether the shares in some sentence, with part of those near it, reach `FULL_SHARE`."""
        ones, lanes = self._ones, self._lanes
        total = (_TOP - FULL_SHARE * _WHOLE) * ones
        for key, mark in marks:
            if mark & _ANYWHERE:
                total += SHARE_OF[mark] * _WHOLE * ones
            else:
                total += mark * (lanes.get((key, window)) or self._worth_by_sentence(key, window))
        return bool(total & _TOP * ones)

    def _worth_by_sentence(self, key: str, window: int | None) -> int:
        sentence_of, positions = self._passage.sentence_of, self._passage.positions.get(key)
        inside = 0 if positions else self._ones
        near = 0 if positions and window else self._ones
        for at in positions or ():
            inside |= 1 << _LANE * sentence_of[at]
            if window:
                first, last = sentence_of[max(0, at - window)], sentence_of[min(at + window, len(sentence_of) - 1)]
                near |= self._ones & (1 << _LANE * (last + 1)) - (1 << _LANE * first)
        return self._lanes.setdefault((key, window), _PART * near + (_WHOLE - _PART) * inside)

    @cached_property
    def _ones(self) -> int:
        return sum(1 << _LANE * sentence for sentence in range(self._passage.sentence_of[-1] + 1))
