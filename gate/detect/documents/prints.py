"""The fingerprints that documents are filed under, and what the detector may ask of an index.

A text is reduced to its anchors (stems and numbers). Every two neighbours make a shingle, and no shingle is sampled
away. A posting is one integer, so that a sorted array is the whole index:

    | key: 32 bits | position of the first anchor: 26 bits | marks: 6 bits |
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import combinations, compress, count, pairwise, starmap
from operator import ne
from typing import NamedTuple, Protocol
from zlib import crc32

from gate.match import Cause
from gate.system.memo import WORDS_BUDGET, remembered
from gate.text.words import Passage, weight

KEY_SHIFT, POSITION_SHIFT = 32, 6
POSITIONS = 1 << KEY_SHIFT - POSITION_SHIFT
MARKS = (1 << POSITION_SHIFT) - 1
# A shingle's marks: a hash of the small words between its anchors, and whether it opens or closes a sentence.
BETWEEN, OPENS, CLOSES = 0b1111, 0b10000, 0b100000

FILED_POINTS = 6  # of each sentence, for finding it reworded
FEWEST_POINTS = 3
_FIRST_SPACELESS = "\u0e00"
_CHARACTER_WEIGHT = 1.0
_HEAVIEST = 4.0  # in a language without a rarity table, every word would be a rare one
_FIGURE_BONUS = 1.5  # a figure outlives a rewording better than any word does
_TELLING_FIGURE = 3.0


class Section(NamedTuple):
    """A document, or the part of it that belongs to one context."""

    start: int
    cause: Cause
    names: Mapping[str, str]  # the digest of a name, title or label -> its kind
    repeated: Sequence[Sequence[int]]  # first position, last position, and how many unrelated documents have it too


class Library(Protocol):
    """The documents of one policy entry."""

    @property
    def anchors(self) -> int: ...

    def postings(self, key: int) -> Sequence[int]:
        """Return the postings under this key, in order."""

    def section_at(self, position: int) -> Section: ...


def posting(key: int, position: int, marks: int = 0) -> int:
    return key << KEY_SHIFT | position << POSITION_SHIFT | marks


def position_of(filed: int) -> int:
    return filed >> POSITION_SHIFT & POSITIONS - 1


def key_of(words: str) -> int:
    return crc32(words.encode())


def _keys_of(phrases: Iterable[str]) -> Iterator[int]:
    return map(crc32, map(str.encode, phrases))


@remembered(WORDS_BUDGET)
def _weight(anchor: str) -> float:
    return _CHARACTER_WEIGHT if len(anchor) == 1 else min(_HEAVIEST, weight(anchor))


class AnchorRow:
    """The anchors of a passage. Everything here counts anchors; `places` leads back to the passage's words."""

    def __init__(self, passage: Passage) -> None:
        self.passage = passage
        words, keys = passage.words, passage.keys
        self.places = [at for at, word in enumerate(words) if keys[at] or (word >= _FIRST_SPACELESS and len(word) == 1)]
        self.anchors = [keys[at][0] if keys[at] else words[at] for at in self.places]
        self.weights = list(map(_weight, self.anchors))
        self.sentence = list(map(passage.sentence_of.__getitem__, self.places))

    def shingles(self) -> list[int]:
        return list(_keys_of(map(" ".join, pairwise(self.anchors))))

    def shingle(self, first: int, second: int) -> int:
        return key_of(f"{self.anchors[first]} {self.anchors[second]}")

    def between(self, first: int) -> list[str]:
        """Return the small words that follow this anchor."""
        passage, gap = self.passage, range(self.places[first] + 1, self.places[first + 1])
        return [passage.words[at] for at in gap if passage.wording(at)]

    @cached_property
    def marks(self) -> list[int]:
        """One for each shingle."""
        marks = [0] * len(self.anchors)
        for first, (here, there) in enumerate(pairwise(self.places)):
            if there - here > 1 and (between := self.between(first)):
                marks[first] = key_of(" ".join(between)) % BETWEEN + 1
        for sentence in self.sentences():
            marks[sentence.start] |= OPENS
            if sentence.stop > 1:
                marks[sentence.stop - 2] |= CLOSES
        return marks[:-1]

    def opens(self, anchor: int) -> bool:
        return anchor == 0 or self.sentence[anchor - 1] != self.sentence[anchor]

    def closes(self, anchor: int) -> bool:
        return anchor + 1 == len(self.sentence) or self.sentence[anchor + 1] != self.sentence[anchor]

    def sentences(self) -> Iterator[range]:
        starts = compress(count(), map(ne, self.sentence, [-1, *self.sentence]))
        return starmap(range, pairwise([*starts, len(self.sentence)]))

    def points(self, sentence: range, most: int) -> dict[str, tuple[float, int]]:
        """Return what a sentence says most plainly, with weights and anchors. A small figure needs its unit."""
        found: dict[str, tuple[float, int]] = {}
        unit = -1
        for at in sentence:
            point, value = self.anchors[at], self.weights[at]
            if at == unit or len(point) == 1:
                continue
            if point[0] == "#" and value >= _TELLING_FIGURE:
                value += _FIGURE_BONUS
            elif point[0] == "#" and at + 1 in sentence and self.anchors[at + 1][0] != "#" and not self.between(at):
                unit = at + 1
                point, value = f"{point} {self.anchors[unit]}", value + self.weights[unit] + _FIGURE_BONUS
            found.setdefault(point, (value, at))
        return dict(sorted(found.items(), key=lambda item: -item[1][0])[:most])

    def span(self, first: int, last: int) -> tuple[int, int]:
        return self.passage.span(self.places[first], self.places[last])


def point_pairs(points: Iterable[str]) -> dict[int, tuple[str, str]]:
    """Return a key for every two points, whatever their order in the sentence."""
    pairs = list(combinations(sorted(points), 2))
    return dict(zip(_keys_of(map("~".join, pairs)), pairs, strict=True))


def fingerprints(wording: AnchorRow, start: int) -> list[int]:
    """Return the postings of a text whose first anchor has this position."""
    found = list(map(posting, wording.shingles(), count(start), wording.marks))
    for sentence in wording.sentences():
        if len(sentence) > FEWEST_POINTS and len(points := wording.points(sentence, FILED_POINTS)) >= FEWEST_POINTS:
            rest = posting(0, start + sentence.start, min(MARKS, round(sum(value for value, _ in points.values()))))
            found += [key << KEY_SHIFT | rest for key in point_pairs(points)]
    return found
