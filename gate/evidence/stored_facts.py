"""Offer a store's facts and grants to the scanner. Imported only once the store exists."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from gate.audience.contexts import UNLABELLED
from gate.audience.readers import Grant, Reader
from gate.detect.facts.find import FULL_SHARE, GuardedFact
from gate.match import Action, Cause, detector_of
from gate.memory.store import backend_for
from gate.memory.values import Candidate
from gate.policy.model import MemorySettings, StoreLocation
from gate.report import Report
from gate.system import clock
from gate.system.locations import shown

if TYPE_CHECKING:
    from gate.evidence.meaning.models import Embedder, Vectors
    from gate.evidence.meaning.nearest import Neighbour
    from gate.evidence.meaning.stored import Snapshots, StoredVectors


class StoreGuard:
    """One per Gate and store; every method may be called from several threads, and after a fork."""

    def __init__(self, store: StoreLocation, settings: MemorySettings) -> None:
        self._guard, self._foreign = backend_for(store).open_guard(store, settings), store.foreign
        self._path = shown(store.path)
        self._user: str | None = None
        self._snapshots: Snapshots = {}

    def for_user(self, user: str) -> StoreGuard:
        """Return a view for one check. Only its vectors outlive it, so users in rotation cost no memory."""
        view = object.__new__(StoreGuard)
        view._guard, view._user = self._guard.for_user(user), user
        view._path, view._foreign, view._snapshots = self._path, self._foreign, self._snapshots
        return view

    def grants(self, contexts: Sequence[str], today: str) -> Sequence[Grant]:
        """Called first in every check, so it raises StoreError for a bad store even if the draft is empty."""
        return [given.grant._replace(foreign=self._foreign) for given in self._guard.leave(contexts, today)]

    def candidates(self, keys: Collection[str], enough: int = FULL_SHARE) -> Iterable[GuardedFact]:
        return list(map(self._guarded, self._guard.candidates(keys, enough)))

    def size(self, embedder: Embedder, width: int) -> int:
        return self._vectors.size(embedder, width)

    def nearest(self, embedder: Embedder, sentences: Vectors, floor: float) -> Iterable[Neighbour]:
        from gate.evidence.meaning.nearest import Neighbour

        found = self._vectors.nearest(embedder, sentences, floor)
        return (Neighbour(self._guarded(fact), cosine) for fact, cosine in found)

    def note(self, report: Report, readers: Sequence[Reader]) -> None:
        """Called after a check that had findings, for the usage log."""
        today = clock.today()
        if not report.ok:
            self._guard.log(today, "stopped", findings=len(report.findings))
        elif personal := {
            finding.source
            for finding in report.findings
            if detector_of(finding.rule) == "fact" and any(reader.is_barred_from(finding.context) for reader in readers)
        }:
            self._guard.log(today, "flagged", personal=len(personal))

    @cached_property
    def _vectors(self) -> StoredVectors:
        from gate.evidence.meaning.stored import StoredVectors

        return StoredVectors(self._path, self._guard, self._user, self._snapshots)

    def _guarded(self, fact: Candidate) -> GuardedFact:
        action: Action = "flag" if fact.context == UNLABELLED else "block"
        cause = Cause("fact", 1, action, fact.context, "", None, fact.id, self._foreign, fact.sensitive)
        # A found policy's store may be someone else's, so its texts are analysed here.
        return GuardedFact(fact.text, cause, b"" if self._foreign else fact.packed)
