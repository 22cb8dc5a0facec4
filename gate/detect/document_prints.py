"""The fingerprints that documents are filed under, and what the detector may ask of an index.

A text is reduced to its anchors (stems and numbers). Every two neighbours make a shingle, and no shingle is sampled
away. A posting is one integer, so that a sorted array is the whole index:

    | key: 32 bits | position of the first anchor: 26 bits | marks: 6 bits |
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, pairwise
from typing import NamedTuple, Protocol
from zlib import crc32

from gate.match import Cause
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
_FIGURE_BONUS = 1.0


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
    return crc32(words.encode("utf-8", "surrogatepass"))


class Wording:
    """The anchors of a passage. Everything here counts anchors; `places` leads back to the passage's words."""

    def __init__(self, passage: Passage) -> None:
        self.passage = passage
        words, keys = passage.words, passage.keys
        self.places = [at for at, word in enumerate(words) if keys[at] or (word >= _FIRST_SPACELESS and len(word) == 1)]
        self.anchors = [keys[at][0] if keys[at] else words[at] for at in self.places]
        self.sentence = list(map(passage.sentence_of.__getitem__, self.places))

    def shingles(self) -> list[int]:
        return [key_of(f"{first} {second}") for first, second in pairwise(self.anchors)]

    def shingle(self, first: int, second: int) -> int:
        return key_of(f"{self.anchors[first]} {self.anchors[second]}")

    def between(self, first: int) -> list[str]:
        """Return the small words that follow this anchor."""
        passage, gap = self.passage, range(self.places[first] + 1, self.places[first + 1])
        return [passage.words[at] for at in gap if passage.wording(at)]

    def marks(self, first: int) -> int:
        between = self.between(first) if self.places[first + 1] - self.places[first] > 1 else ()
        marks = key_of(" ".join(between)) % BETWEEN + 1 if between else 0
        return marks | OPENS * self.opens(first) | CLOSES * self.closes(first + 1)

    def opens(self, anchor: int) -> bool:
        return anchor == 0 or self.sentence[anchor - 1] != self.sentence[anchor]

    def closes(self, anchor: int) -> bool:
        return anchor + 1 == len(self.sentence) or self.sentence[anchor + 1] != self.sentence[anchor]

    def weight(self, anchor: int) -> float:
        has_key = self.passage.keys[self.places[anchor]]
        return min(_HEAVIEST, weight(self.anchors[anchor])) if has_key else _CHARACTER_WEIGHT

    def sentences(self) -> Iterator[range]:
        starts = [0, *(at for at, (one, other) in enumerate(pairwise(self.sentence), 1) if one != other)]
        return (range(*ends) for ends in pairwise([*starts, len(self.sentence)]))

    def points(self, sentence: range, most: int) -> dict[str, tuple[float, int]]:
        """Return what a sentence says most plainly, with weights and anchors. A figure and its unit are one point."""
        found: dict[str, tuple[float, int]] = {}
        unit = -1
        for at in sentence:
            point, value = self.anchors[at], self.weight(at)
            if at == unit or len(point) == 1:
                continue
            if point[0] == "#" and at + 1 in sentence and self.anchors[at + 1][0] != "#" and not self.between(at):
                point, value, unit = (
                    f"{point} {self.anchors[at + 1]}",
                    value + self.weight(at + 1) + _FIGURE_BONUS,
                    at + 1,
                )
            found.setdefault(point, (value, at))
        return dict(sorted(found.items(), key=lambda item: -item[1][0])[:most])

    def span(self, first: int, last: int) -> tuple[int, int]:
        return self.passage.span(self.places[first], self.places[last])


def point_pairs(points: Mapping[str, object]) -> Iterator[tuple[int, str, str]]:
    """Yield a key for every two points, whatever their order in the sentence."""
    return ((key_of(f"{one}~{other}"), one, other) for one, other in combinations(sorted(points), 2))


def fingerprints(wording: Wording, start: int) -> list[int]:
    """Return the postings of a text whose first anchor has this position."""
    found = [posting(key, start + at, wording.marks(at)) for at, key in enumerate(wording.shingles())]
    for sentence in wording.sentences():
        if len(sentence) > FEWEST_POINTS and len(points := wording.points(sentence, FILED_POINTS)) >= FEWEST_POINTS:
            rest = posting(0, start + sentence.start, min(MARKS, round(sum(value for value, _ in points.values()))))
            found += [key << KEY_SHIFT | rest for key, _, _ in point_pairs(points)]
    return found
