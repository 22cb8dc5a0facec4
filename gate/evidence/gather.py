"""Gather what a policy guards, and run the detectors. Each detector is imported only if it has work to do."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

from gate.audience.contexts import UNLABELLED
from gate.detect.patterns import find_patterns
from gate.detect.rules.find import RuleSet
from gate.detect.rules.packs import builtin_rules
from gate.detect.scanner import Scanner
from gate.detect.terms.find import TermSet
from gate.errors import StoreError
from gate.evidence.scope import MemoryScope, entry_for
from gate.match import Cause, Match
from gate.memory import absence
from gate.policy.model import MemorySettings, Policy, StandingFact, StoreLocation
from gate.system.locations import is_url
from gate.system.memo import remembered
from gate.text.fold import Folded

if TYPE_CHECKING:
    from gate.detect.facts.find import FactIndex, FactSource, GuardedFact
    from gate.detect.unfinished import Blocks
    from gate.evidence.meaning.stage import Reading, Stage
    from gate.evidence.stored_facts import StoreGuard
    from gate.values import Fact

Detector = Callable[[Folded], list[Match]]
_CALL_FACTS_BUDGET, _MOST_CALLS = 1 << 21, 16  # characters, and lists of facts
_MOST_STORES = 64  # each holds connections, and a program may hand in a store for every customer


class Evidence:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._terms = TermSet(policy.terms)
        self._rules = RuleSet(builtin_rules())
        self._scanner = Scanner(chain(self._terms.keys, self._rules.keys))
        self._near = None
        if any(term.typos for term in policy.terms):
            from gate.detect.terms.near import NearSpellings

            self._near = NearSpellings(self._terms, self._scanner)
        self._standing = _index(policy.facts) if policy.facts else None
        self._recent_facts = remembered(_CALL_FACTS_BUDGET, _size_of)(self._index_call_facts)
        self._last_facts: tuple[Sequence[Fact], FactIndex] | None = None
        self._stage: Stage | None = None
        self._guard_of = remembered(_MOST_STORES, lambda _: 1)(partial(_open_guard, policy.memory))
        self.seen_stores = {store.path for store in policy.stores if store.is_expected()}
        self._live = self._documents = None
        if policy.fact_files:
            from gate.evidence.fact_files import LiveFacts

            self._live = LiveFacts(policy.fact_files)
        if policy.documents:
            from gate.evidence.documents import DocumentGuard

            self._documents = DocumentGuard(policy.documents)

    def prepare(self) -> None:
        """Do now what would otherwise slow an early check. A hook, which checks once, does not."""
        self._scanner.prepare()
        if self._near:
            self._near.prepare()

    def stores(self, scope: MemoryScope) -> list[StoreGuard]:
        """Return a guard for each store that exists now. One that was named, or was there before, must."""
        guards = []
        for store, user in scope.stores(self._policy):
            if not is_url(store.path) and not _is_there(store.path):
                absence.refuse_if_deleted(store.path)
                if store.required or store.path in self.seen_stores:
                    raise absence.missing(store.path, required=store.required)
                if scope.store and store == entry_for(self._policy, scope.store.location):
                    with scope.store.reading():  # it raises if the program has seen the store, or named it
                        pass
                continue
            guard = self._guard_of(store)
            self.seen_stores.add(store.path)
            guards.append(guard if user is None else guard.for_user(user))
        return guards

    def detectors(
        self, stores: Sequence[StoreGuard], facts: Sequence[Fact], notes: Sequence[str], *, is_excerpt: bool = False
    ) -> list[Detector]:
        """Return the detectors of one check, beside the scan that every check has."""
        detectors: list[Detector] = []
        if self._policy.patterns:
            detectors.append(lambda text: find_patterns(text, self._policy.patterns))
        sources: list[FactSource] = [*self._indexes(facts), *stores]
        if sources:
            from gate.detect.facts.find import find_facts

            detectors.append(lambda text: find_facts(text, sources, is_excerpt=is_excerpt))
        if self._documents:
            from gate.detect.documents.find import find_documents

            detectors.append(self._documents.current(find_documents))
        if notes:
            from gate.detect.echo.find import find_echoes

            detectors.append(lambda text: find_echoes(text, notes))
        return detectors

    def beginnings(
        self, stores: Sequence[StoreGuard], facts: Sequence[Fact], channel: str, blocks: Blocks, strict: bool
    ) -> Callable[[str, int], int]:
        """Return a function that says where, from a start on, a match may have begun in an unfinished text."""
        from gate.evidence.unfinished import Beginnings

        sources: list[FactSource] = [*self._indexes(facts), *stores]
        patterns = [pattern for pattern in self._policy.patterns if blocks(pattern.cause)]
        return Beginnings(
            self._terms, self._rules, self._scanner, patterns, sources, self._documents, channel, blocks, strict
        ).first

    def reading(self, stores: Sequence[StoreGuard], facts: Sequence[Fact]) -> Reading | None:
        """Start the meaning stage on one draft, if the policy has it. It raises if the stage cannot run."""
        if self._policy.meaning is None:
            return None
        from gate.evidence.meaning.stage import Reading, Stage

        if self._stage is None:
            self._stage = Stage(self._policy.meaning)
        return Reading(self._stage, self._indexes(facts), stores)

    def find(self, original: str, channel: str, detectors: Sequence[Detector]) -> list[Match]:
        text = Folded(original)
        term_keys, rule_keys = self._terms.keys, self._rules.keys
        term_hits, rule_hits = [], []
        for hit in self._scanner.hits(text.lower):
            if hit[0] in term_keys:
                term_hits.append(hit)
            if hit[0] in rule_keys:
                rule_hits.append(hit)
        matches = self._rules.find(text, rule_hits, channel)
        exact = self._terms.find(text, term_hits) if term_hits else []
        matches += exact
        if self._near:
            matches += self._near.find(text, exact, is_code=channel == "code")
        for detector in detectors:
            matches += detector(text)
        return matches

    def live_facts(self) -> list[GuardedFact]:
        """Return what the `[[facts]]` files hold now."""
        return list(self._live.current()) if self._live else []

    def find_terms(self, original: str) -> list[Match]:
        """A near spelling has no key here, since a reader who has seen one has not been given the term."""
        text = Folded(original)
        exact = self._terms.find(text, self._terms.hits(text, self._scanner))
        near = self._near.find(text, exact) if self._near else []
        return exact + [match._replace(key=None) for match in near]

    def _indexes(self, facts: Sequence[Fact]) -> list[FactIndex]:
        live = self._live.current() if self._live else None
        optional = (self._standing, live, self._call_facts(facts) if facts else None)
        return [index for index in optional if index is not None]

    def _call_facts(self, facts: Sequence[Fact]) -> FactIndex:
        # Comparing sequences of the same objects is far cheaper than hashing each fact.
        last = self._last_facts
        if last is None or last[0] != facts:
            last = self._last_facts = facts, self._recent_facts(tuple(facts))
        return last[1]

    def _index_call_facts(self, facts: Sequence[Fact]) -> FactIndex:
        def cause(fact: Fact) -> Cause:
            action = "flag" if fact.context == UNLABELLED else fact.action
            return Cause("fact", 1, action, fact.context, "", source=fact.id, foreign=self._policy.only_found)

        return _index([StandingFact(fact.text, cause(fact)) for fact in facts])


def _open_guard(settings: MemorySettings, store: StoreLocation) -> StoreGuard:
    from gate.evidence.stored_facts import StoreGuard

    return StoreGuard(store, settings)


def _size_of(facts: Sequence[Fact]) -> int:
    return max(sum(len(fact.text) for fact in facts), _CALL_FACTS_BUDGET // _MOST_CALLS)


def _index(facts: Sequence[StandingFact]) -> FactIndex:
    from gate.detect.facts.find import FactIndex, GuardedFact

    return FactIndex([GuardedFact(fact.text, fact.cause) for fact in facts])


def _is_there(path: str) -> bool:
    try:
        os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return False
    except OSError as error:
        raise StoreError(f"{path}: {error.strerror}; make the memory store readable") from None
    return True
