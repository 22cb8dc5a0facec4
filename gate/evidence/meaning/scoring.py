"""What is asked of the entailment model, and how its answers become a score. See docs/internals/meaning.md."""

import math
import re
from typing import NamedTuple

from gate.evidence.meaning.models import Entailment
from gate.policy.meaning import ENGLISH, MULTILINGUAL
from gate.policy.model import MeaningSettings

_HIGHEST_FLOOR = 0.7
_MOST_CLAUSES, _WORDS_IN_A_CLAUSE = 4, 4
_NO_NAME = "The|A|An|This|That|There|These|It|In|On|At|His|Her|Their|Our|My|We|They|I|During|After|One"
_SUBJECT = re.compile(
    rf"(?!(?:{_NO_NAME})\b)(?:(?:Mr|Mrs|Ms|Dr)\.? )?(?P<name>[A-Z][a-z]+(?: [A-Z][a-z]+){{0,2}})(?=['’]s |,? [a-z(])"
)
_JOINT = re.compile(r"[;,] (?:and |but |which )?| (?:and|but|because|due to|after|while) ")


class Scoring(NamedTuple):
    floor: float  # the cosine below which a lone fact is no candidate
    floor_per_tenfold: float  # among more facts, one comes near by chance
    cosine_weight: float
    most_credit: float  # for standing above contradiction; falling below it always costs
    to_flag: float
    to_withdraw: float  # a weak flag of the word matcher is withdrawn below this score
    rephrases: bool  # the rules for that are English

    def floor_among(self, facts: int) -> float:
        return min(_HIGHEST_FLOOR, self.floor + self.floor_per_tenfold * math.log10(max(1, facts)))

    def score(self, cosine: float, entailment: Entailment) -> float:
        agreement = min(self.most_credit, entailment.over_contradiction) / 2
        return round(self.cosine_weight * cosine + entailment.over_neutral + agreement, 2)

    def statements(self, fact: str, draft: str) -> list[str]:
        """Return the fact and then its clauses, since a draft may give away one half."""
        if not self.rephrases:
            return [fact]
        whole = _without_named_subject(fact, draft)
        clauses = [clause for clause in _JOINT.split(whole) if len(clause.split()) >= _WORDS_IN_A_CLAUSE]
        return [whole, *clauses[:_MOST_CLAUSES]] if len(clauses) > 1 else [whole]


# The English model withdraws nothing: it doubted almost as many true flags as false ones.
_FOR_ENGLISH = Scoring(0.45, 0.033, 18.0, 0.0, 11.0, -math.inf, rephrases=True)
_FOR_MANY = Scoring(0.3, 0.1, 0.0, math.inf, -0.25, -0.25, rephrases=False)


def scoring_for(settings: MeaningSettings) -> Scoring:
    """A model that was not measured is scored like the default one for the policy's languages."""
    measured = {ENGLISH.model: _FOR_ENGLISH, MULTILINGUAL.model: _FOR_MANY}
    return measured.get(settings.model, _FOR_MANY if settings.multilingual else _FOR_ENGLISH)


def _without_named_subject(fact: str, draft: str) -> str:
    """The model will not infer "Ann Lee is ill" from "Ann is ill", nor from "she" with Ann named further up."""
    subject = _SUBJECT.match(fact)
    if subject and any(re.search(rf"\b{word}\b", draft) for word in subject["name"].split() if len(word) > 2):
        return "Someone" + fact[subject.end() :]
    return fact
