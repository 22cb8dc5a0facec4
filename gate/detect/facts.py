"""Find context-tagged facts in a draft, verbatim or reworded."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple, Protocol

from gate.match import Cause, Match
from gate.text.fold import Folded


class GuardedFact(NamedTuple):
    text: str
    cause: Cause  # its action is the most that a match may do


class FactSource(Protocol):
    """This call's facts, the policy's, or the memory store."""

    def candidates(self, keys: Collection[str]) -> Iterable[GuardedFact]:
        """Return the facts that are filed under enough of a draft's keys to be worth scoring."""


class FactIndex:
    def __init__(self, facts: Iterable[GuardedFact]) -> None:
        self._facts = tuple(facts)

    def candidates(self, keys: Collection[str]) -> Iterable[GuardedFact]:
        return self._facts


def find_facts(text: Folded, sources: Sequence[FactSource]) -> list[Match]:
    return []
