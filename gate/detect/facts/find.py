"""Find context-tagged facts in a draft, verbatim or reworded.

A source files each fact under `filing(text)`, a share for each key. The fact is a candidate for a draft when the
shares of the draft's keys add up to `FULL_SHARE`. That test loses no match: it only saves scoring every fact.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, Protocol

from gate.detect.facts import routes as fact_routes
from gate.detect.facts.figures import retold_figures
from gate.detect.facts.index import ShareTable
from gate.detect.facts.named import foreign_figures, named_amount, retold_keys, translated
from gate.detect.facts.packing import unpacked_profiles
from gate.detect.facts.profile import FULL_SHARE, Profile, as_retold, filing, profiles
from gate.detect.facts.routes import Scored, Sighting
from gate.detect.facts.topics import Topics, topic_key
from gate.detect.facts.window import DraftKeys
from gate.match import Cause, Match
from gate.text.fold import Folded
from gate.text.words import WORDS_VERSION, Passage, passages

__all__ = ["ANALYSER_VERSION", "FULL_SHARE", "FactIndex", "FactSource", "GuardedFact", "filing", "find_facts"]

# Raise the number whenever `filing` or `profiles` may answer differently, so that stores file their facts anew.
ANALYSER_VERSION = f"5.{WORDS_VERSION}"

_MESSAGES = {
    "exact": "repeats a fact that {reader} may not be told",
    "anchors": "rewords a fact that {reader} may not be told",
    "topic": "hints at a private matter that {reader} may not be told",
}
_HALF_STRENGTH_WEIGHT = 4.0


class GuardedFact(NamedTuple):
    text: str
    cause: Cause  # its action is the most that a match may do
    packed: bytes = b""  # its profiles, if a store made them when the fact was written


class FactSource(Protocol):
    """This call's facts, the policy's, or the memory store."""

    def candidates(self, keys: Collection[str], enough: int = FULL_SHARE) -> Iterable[GuardedFact]:
        """Return, in a stable order, every fact whose shares under these keys add up to `enough` or more."""


class FactIndex:
    """Facts held in memory, filed on first use."""

    def __init__(self, facts: Iterable[GuardedFact]) -> None:
        self._facts = tuple(facts)

    def __len__(self) -> int:
        return len(self._facts)

    def __iter__(self) -> Iterator[GuardedFact]:
        return iter(self._facts)

    @cached_property
    def _table(self) -> ShareTable:
        return ShareTable([filing(fact.text) for fact in self._facts])

    def candidates(self, keys: Collection[str], enough: int = FULL_SHARE) -> Iterable[GuardedFact]:
        return [self._facts[number] for number in self._table.reached_by(keys, enough)]


def _draft_keys(passage: Passage, topics: Topics) -> DraftKeys:
    keys = DraftKeys(passage.stem_set, passage)
    keys.update(passage.key_set)
    keys.update(topic_key(matter.mention.topic, key) for matter in topics.matters for key in matter.places)
    keys.update(matter.mention.kind for matter in topics.matters if matter.mention.kind)
    return keys


def _reworded(profile: Profile, passage: Passage, topics: Topics, scored: Scored) -> Iterator[Sighting]:
    yield from fact_routes.anchors(profile, passage, topics, scored)
    if profile.sensitive:
        yield from fact_routes.topic(profile, profile.sensitive, passage, topics)


def _sightings(fact: GuardedFact, passage: Passage, topics: Topics, scored: Scored) -> Iterator[Sighting]:
    for profile in unpacked_profiles(fact.packed) if fact.packed else profiles(fact.text):
        if passage.key_set.issuperset(profile.weights):
            yield from fact_routes.exact(profile, passage)
        yield from _reworded(profile, passage, topics, scored)
        if profile.retold and (keys := retold_keys(profile, passage)):
            retold = as_retold(profile, keys)
            yield from (found._replace(blocks=False) for found in _reworded(retold, passage, topics, scored))
        if profile.names:
            yield from translated(profile, passage)
            yield from named_amount(profile, passage)


def _matches(fact: GuardedFact, passage: Passage, sightings: Iterable[Sighting]) -> Iterator[Match]:
    causes: dict[tuple[str, bool], Cause] = {}
    for route, first, last, explained, blocks in sightings:
        if (route, blocks) not in causes:
            action = fact.cause.action if blocks else "flag"
            causes[route, blocks] = fact.cause._replace(rule=f"fact.{route}", action=action, message=_MESSAGES[route])
        # Of two facts, the one that accounts for more of the draft is the better explanation, whatever their lengths.
        strength = 1.0 if route == "exact" else explained / (explained + _HALF_STRENGTH_WEIGHT)
        yield Match(*passage.span(first, last), causes[route, blocks], strength, fact=hash(fact.text))


def _best_at_each_place(matches: list[Match]) -> list[Match]:
    """Of one route's overlapping matches, keep the one that blocks, then the strongest, then the shortest."""

    def rank(match: Match) -> tuple[bool, float, int]:
        return match.cause.action == "block", match.strength, match.start - match.end

    kept: list[Match] = []
    for match in sorted(matches, key=lambda match: (match.end, match.start)):
        rivals = len(kept)
        while rivals and kept[rivals - 1].end > match.start:
            rivals -= 1
        if all(rank(match) > rank(rival) for rival in kept[rivals:]):
            kept[rivals:] = [match]
    return kept


def find_facts(text: Folded, sources: Sequence[FactSource], *, is_excerpt: bool = False) -> list[Match]:
    """Return every place where a fact of these sources appears, in the order of the text."""
    sources = [source for source in sources if not isinstance(source, FactIndex) or len(source)]
    found: dict[tuple[GuardedFact, str], list[Match]] = {}
    for passage in passages(text) if sources else ():
        passage.is_excerpt = is_excerpt
        passage.read_also(passage.parted_numbers())
        passage.read_also(retold_figures(passage))
        passage.read_also(foreign_figures(passage))
        topics = Topics(passage)
        keys = _draft_keys(passage, topics)
        scored: Scored = {}
        for fact in dict.fromkeys(fact for source in sources for fact in source.candidates(keys)):
            for match in _matches(fact, passage, _sightings(fact, passage, topics, scored)):
                found.setdefault((fact, match.cause.rule), []).append(match)
    return sorted((match for matches in found.values() for match in _best_at_each_place(matches)), key=lambda m: m[:2])
