"""Find a sentence that makes the points of a document's sentence in other words. This evidence only ever flags."""

from collections.abc import Iterator
from math import log10

from gate.detect.documents.passages import Shared
from gate.detect.documents.prints import FEWEST_POINTS, MARKS, AnchorRow, Library, point_pairs, position_of
from gate.detect.documents.stock import Telling, repetition

_DRAFT_POINTS = 9
_COMMONEST_PAIR = 24  # two words that more sentences share are these documents' everyday talk
_LEAST_SHARE = 0.5
_REST_OF_PHRASE = 0.4  # "stock reservation module" names one thing
_REWORDED = 0.5
# Chance agreement grows with the number of sentences to agree with, so the weight needed grows with its logarithm.
_WEIGHT_NEEDED, _SMALL_LIBRARY, _MORE_FOR_TENFOLD = 10.0, 1000, 2.5


def reworded(wording: AnchorRow, library: Library, telling: Telling) -> Iterator[Shared]:
    needed = _WEIGHT_NEEDED + _MORE_FOR_TENFOLD * log10(max(1, library.anchors / _SMALL_LIBRARY))
    for sentence in wording.sentences():
        points = wording.points(sentence, _DRAFT_POINTS)
        if sum(value for value, _ in points.values()) < needed:
            continue
        in_common: dict[tuple[int, int], set[str]] = {}
        for key, pair in point_pairs(points).items():
            if len(postings := library.postings(key)) <= _COMMONEST_PAIR:
                for filed in postings:
                    in_common.setdefault((position_of(filed), filed & MARKS), set()).update(pair)
        for (position, filed_weight), common in in_common.items():
            if len(common) < FEWEST_POINTS:
                continue
            weights = dict(sorted((points[point][1], points[point][0]) for point in common))
            if sum(weights.values()) < max(needed, _LEAST_SHARE * filed_weight):
                continue
            section = library.section_at(position)
            if _told(weights, wording, telling) >= needed and not repetition(section, position)[0]:
                yield Shared(min(weights), max(weights), section, False, _REWORDED)


def _told(weights: dict[int, float], wording: AnchorRow, telling: Telling) -> float:
    def share(at: int) -> float:
        in_phrase = at - 1 in weights and wording.places[at] - wording.places[at - 1] == 1
        return min(telling.weight(at) / wording.weights[at], _REST_OF_PHRASE if in_phrase else 1)

    return sum(value * share(at) for at, value in weights.items())
