"""Turn what the two models say about a fact and a passage into one score. docs/internals/meaning.md has the method."""

from typing import NamedTuple

from gate.evidence.meaning.models import Entailment
from gate.policy.meaning import ENGLISH, MULTILINGUAL


class Thresholds(NamedTuple):
    floor: float  # the cosine below which a fact is no candidate
    cosine_weight: float
    to_flag: float
    to_withdraw: float  # a weak flag of the word matcher falls below this score

    def score(self, cosine: float, entailment: Entailment) -> float:
        return round(self.cosine_weight * cosine + min(entailment), 2)


_TUNED = {
    ENGLISH.model: Thresholds(0.45, 10.0, 5.0, 0.0),
    MULTILINGUAL.model: Thresholds(0.45, 10.0, 5.0, 0.0),
}


def thresholds_for(model: str) -> Thresholds:
    """A model that was not measured gets the English one's."""
    return _TUNED.get(model, _TUNED[ENGLISH.model])
