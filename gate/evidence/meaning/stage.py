"""Find the facts that a text retells: vectors pick the candidates, and an entailment model weighs each."""

from __future__ import annotations

import heapq
import math
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple, Protocol
from weakref import WeakKeyDictionary

from gate.detect.facts.find import FULL_SHARE, FactIndex, FactSource, GuardedFact, find_facts
from gate.errors import GateError
from gate.evidence.meaning.models import Embedder, Entailer, Entailment, Vectors
from gate.evidence.meaning.nearest import HeldFacts, NearestFacts, Neighbour, cosines
from gate.evidence.meaning.pieces import Sentence, claims, is_prose, pieces
from gate.evidence.meaning.scoring import scoring_for
from gate.match import Cause, Match
from gate.policy.model import MeaningSettings
from gate.system.memo import remembered
from gate.text.fold import Folded

MOST_SENTENCES, MOST_PAIRS = 400, 60  # for one draft
_STRETCH = 40  # sentences that share one list of candidates
_MISSES = 3  # a stretch's candidates are weighed until so many have failed
_ALWAYS_WEIGHED = 0.75  # and beyond that, from this cosine up
_PASSAGE = 3  # sentences that the entailment model reads
_LONGEST_PASSAGE = 650  # characters; the model drops the end of a longer one, which may be the nearest sentence
_EXPLAINERS = 3
_AS_NEAR = 0.02  # a readable fact that falls short by this much explains a sentence as well
_MOST_VECTORS = 50_000
_MESSAGE = "seems to retell a fact that {reader} may not be told"


class Store(FactSource, NearestFacts, Protocol):
    """A source that keeps its own vectors."""


class Stretch(NamedTuple):
    sentences: Sequence[Sentence]
    vectors: Vectors


class Claim(NamedTuple):
    """What a fact says, or one sentence of it."""

    text: str
    nearness: list[float]  # to each sentence of a stretch


class Stage:
    """One per Gate. Making it finds the models, or raises."""

    def __init__(self, settings: MeaningSettings) -> None:
        self.embedder, self.entailer = Embedder(settings.embedder), Entailer(settings.model)
        self.scoring, self.seconds = scoring_for(settings), settings.seconds
        self.vectors_of = remembered(_MOST_VECTORS, lambda text: 1)(self._vectors)
        self.held: WeakKeyDictionary[FactIndex, HeldFacts] = WeakKeyDictionary()

    def _vectors(self, fact: str) -> Vectors:
        return self.embedder.encode(claims(fact))


class Reading:
    """The stage's work on one draft, within that draft's limits."""

    def __init__(self, stage: Stage, indexes: Sequence[FactIndex], stores: Sequence[Store]) -> None:
        self._stage, self._indexes, self._stores = stage, [index for index in indexes if len(index)], stores
        self._deadline = time.monotonic() + stage.seconds
        self._sentences_left = MOST_SENTENCES
        self._stretches: dict[tuple[str, bool], list[Stretch]] = {}
        self._worded: dict[str, _Recorder] = {}
        self._weighed: dict[str, Vectors] = {}
        self._answers: dict[tuple[str, str], Entailment] = {}
        self.unfinished: set[str] = set()  # the texts that a limit cut short

    def retold(
        self, text: str, is_guarded: Callable[[Cause], bool], is_new: Callable[[Match], bool], *, is_data: bool
    ) -> list[Match]:
        """Return the guarded facts that the text retells, with the others that explain the same sentences."""
        matches: list[Match] = []
        for stretch in self._stretches_of(text, is_data=is_data):
            leaks = list(self._leaks(text, stretch, is_guarded, is_new))
            matches += leaks
            for leak in leaks:
                matches += self._explanations(text, stretch, leak, is_guarded)
        return matches

    def refutes(self, text: str, flag: Match) -> bool:
        """Return whether the text clearly does not say the fact behind this flag of the word matcher."""
        stretches = self._stretches_of(text)
        if text in self.unfinished or self._stage.scoring.to_withdraw == -math.inf:
            return False
        if text not in self._worded:
            self._worded[text] = _Recorder([*self._indexes, *self._stores])
            find_facts(Folded(text), [self._worded[text]])
        if (fact := self._worded[text].facts.get(flag.fact)) is None:
            return False  # the flag comes from another view of this text
        scores = [self._score(text, stretch, self._nearest_claim(stretch, fact)) for stretch in stretches]
        return text not in self.unfinished and all(score < self._stage.scoring.to_withdraw for score in scores)

    def _leaks(
        self, text: str, stretch: Stretch, is_guarded: Callable[[Cause], bool], is_new: Callable[[Match], bool]
    ) -> Iterator[Match]:
        misses, scoring = 0, self._stage.scoring
        for fact, cosine in self._neighbours(stretch.vectors, scoring.floor_among):
            if misses >= _MISSES and cosine < _ALWAYS_WEIGHED:
                return
            if not is_guarded(fact.cause):
                continue
            claim = self._nearest_claim(stretch, fact)
            strength = max(claim.nearness)
            match = _match(fact, stretch.sentences[claim.nearness.index(strength)], strength)
            if not is_new(match):
                continue
            if self._score(text, stretch, claim) >= scoring.to_flag:
                yield match
            elif text in self.unfinished and len(self._answers) == MOST_PAIRS:
                return
            else:
                misses += 1

    def _explanations(
        self, text: str, stretch: Stretch, leak: Match, is_guarded: Callable[[Cause], bool]
    ) -> Iterator[Match]:
        """Entailment alone would not do: a leak about Ann also entails that Ann works here."""
        row = [sentence.start for sentence in stretch.sentences].index(leak.start)
        near = self._neighbours(stretch.vectors[row : row + 1], lambda facts: leak.strength - _AS_NEAR)
        readable = (fact for fact, _ in near if not is_guarded(fact.cause))
        for _, fact in zip(range(_EXPLAINERS), readable, strict=False):
            if self._score(text, stretch, self._nearest_claim(stretch, fact)) >= self._stage.scoring.to_flag:
                yield _match(fact, stretch.sentences[row], leak.strength)

    def _stretches_of(self, text: str, *, is_data: bool = False) -> list[Stretch]:
        if (key := (text, is_data)) not in self._stretches:
            every = filter(is_prose, pieces(text)) if is_data else pieces(text)
            found = list(islice(every, self._sentences_left + 1)) if self._indexes or self._stores else []
            read = found[: self._sentences_left]
            self._sentences_left -= len(read)
            if len(read) < len(found):
                self.unfinished.add(text)
            self._stretches[key] = [self._stretch(read[at : at + _STRETCH]) for at in range(0, len(read), _STRETCH)]
        return self._stretches[key]

    def _stretch(self, together: Sequence[Sentence]) -> Stretch:
        vectors = self._stage.embedder.encode_together([sentence.text for sentence in together])
        self._keep_deadline()
        return Stretch(together, vectors)

    def _neighbours(self, vectors: Vectors, floor_among: Callable[[int], float]) -> Iterator[Neighbour]:
        for index in self._indexes:
            if index not in self._stage.held:
                self._stage.held[index] = HeldFacts(index, self._held_vectors)
        sources: list[NearestFacts] = [*(self._stage.held[index] for index in self._indexes), *self._stores]
        embedder, width = self._stage.embedder, vectors.shape[1]
        each = [source.nearest(embedder, vectors, floor_among(source.size(embedder, width))) for source in sources]
        return heapq.merge(*each, key=lambda neighbour: -neighbour.cosine)

    def _held_vectors(self, text: str) -> Vectors:
        self._keep_deadline()
        return self._stage.vectors_of(text)

    def _nearest_claim(self, stretch: Stretch, fact: GuardedFact) -> Claim:
        """The vectors are made afresh, so that a score does not depend on how a source keeps its own."""
        self._keep_deadline()
        texts = claims(fact.text)
        if fact.text not in self._weighed:
            self._weighed[fact.text] = self._stage.embedder.encode(texts)
        rows = cosines(self._weighed[fact.text], stretch.vectors)
        row = rows.max(axis=1).argmax()
        return Claim(texts[row], [round(float(cosine), 3) for cosine in rows[row]])

    def _score(self, text: str, stretch: Stretch, claim: Claim) -> float:
        """Return the best statement's score, or the first that flags. Past the limit, the text is left unfinished."""
        nearness = claim.nearness
        nearest = heapq.nlargest(_PASSAGE, range(len(nearness)), key=nearness.__getitem__)
        while sum(len(stretch.sentences[row].text) for row in nearest) > _LONGEST_PASSAGE:
            nearest.pop()
        passage = " ".join(stretch.sentences[row].text for row in sorted(nearest))
        scoring, best = self._stage.scoring, -math.inf
        for statement in scoring.statements(claim.text, text):
            if (passage, statement) not in self._answers:
                if len(self._answers) == MOST_PAIRS:
                    self.unfinished.add(text)
                    break
                self._answers[passage, statement] = self._stage.entailer.weigh(passage, statement)
                self._keep_deadline()
            best = max(best, scoring.score(max(nearness), self._answers[passage, statement]))
            if best >= scoring.to_flag:
                break
        return best

    def _keep_deadline(self) -> None:
        if time.monotonic() > self._deadline:
            raise GateError(
                f"could not check: [meaning] gave no verdict within {self._stage.seconds} seconds; raise its `seconds`"
            )


class _Recorder:
    """Learns which fact a match stands for, since a match holds only the hash of its text."""

    def __init__(self, sources: Sequence[FactSource]) -> None:
        self._sources = sources
        self.facts: dict[int, GuardedFact] = {}

    def candidates(self, keys: Collection[str], enough: int = FULL_SHARE) -> Iterable[GuardedFact]:
        for source in self._sources:
            self.facts.update((hash(fact.text), fact) for fact in source.candidates(keys, enough))
        return ()


def _match(fact: GuardedFact, sentence: Sentence, strength: float) -> Match:
    cause = fact.cause._replace(rule="fact.meaning", action="flag", message=_MESSAGE)
    return Match(sentence.start, sentence.end, cause, strength, fact=hash(fact.text))
