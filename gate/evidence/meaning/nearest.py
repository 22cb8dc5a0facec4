"""Facts that lie near a draft's sentences."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol

from gate.detect.facts.find import GuardedFact
from gate.evidence.meaning.models import Embedder, Vectors


class Neighbour(NamedTuple):
    fact: GuardedFact
    cosine: float  # with the sentence that is nearest to it


class NearestFacts(Protocol):
    """This call's facts, the policy's, or the memory store. A fact's vector is `embedder.encode` of its text."""

    def nearest(self, embedder: Embedder, sentences: Vectors, floor: float) -> Iterable[Neighbour]:
        """Yield each fact whose cosine with some sentence reaches `floor`: nearest first, and ties in a stable order.

        The stage passes over what the readers may have and stops when it has enough, so a large source can be lazy.
        """
