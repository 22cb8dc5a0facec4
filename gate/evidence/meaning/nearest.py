"""Facts that lie near a draft's sentences."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

from gate.detect.facts.find import GuardedFact
from gate.evidence.meaning.models import Embedder, Vectors


class Neighbour(NamedTuple):
    fact: GuardedFact
    cosine: float  # of the claim and the sentence that are nearest to each other


class NearestFacts(Protocol):
    """This call's facts, the policy's, or the memory store. A fact has a vector for each of its `claims`."""

    def size(self, embedder: Embedder, width: int) -> int:
        """Return how many facts there are. `width` is the length of a vector."""

    def nearest(self, embedder: Embedder, sentences: Vectors, floor: float) -> Iterable[Neighbour]:
        """Yield each fact whose cosine with some sentence reaches `floor`: nearest first, and ties in a stable order.

        The stage passes over what the readers may have and stops when it has enough, so a large source can be lazy.
        """


class HeldFacts:
    """Facts held in memory. `vectors_of` remembers a fact's vectors between checks."""

    def __init__(self, facts: Iterable[GuardedFact], vectors_of: Callable[[str], Vectors]) -> None:
        self._facts = tuple(facts)
        self._vectors, self._starts = stacked([vectors_of(fact.text) for fact in self._facts])
        # What an untrusted policy adds must not raise the floor for the user's own facts.
        self._size = sum(not fact.cause.foreign for fact in self._facts) or len(self._facts)

    def size(self, embedder: Embedder, width: int) -> int:
        return self._size

    def nearest(self, embedder: Embedder, sentences: Vectors, floor: float) -> Iterator[Neighbour]:
        import numpy

        best = numpy.maximum.reduceat(cosines(self._vectors, sentences).max(axis=1), self._starts[:-1])
        for row in numpy.argsort(-best, kind="stable"):
            if best[row] < floor:
                return
            yield Neighbour(self._facts[row], float(best[row]))


def stacked(facts: Sequence[Vectors]) -> tuple[Vectors, Any]:
    """Return the rows of all the facts, and where each fact's rows start, with the end as a last entry."""
    import numpy

    return numpy.concatenate(facts), numpy.cumsum([0, *map(len, facts)])


def cosines(facts: Vectors, sentences: Vectors) -> Vectors:
    """Return a row for each fact. `einsum` adds in one order, where a matrix product's depends on the threads."""
    import numpy

    return numpy.einsum("fd,sd->fs", facts, sentences)
