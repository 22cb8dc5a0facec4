"""Offer a store's facts and grants to the scanner. Imported only once the store exists."""

from collections.abc import Collection, Iterable, Sequence

from gate.detect.facts import GuardedFact
from gate.policy.model import MemorySettings, Store
from gate.readers import Grant, Reader
from gate.report import Report


class StoreGuard:
    """One per Gate and store; every method may be called from several threads, and after a fork."""

    def __init__(self, store: Store, settings: MemorySettings) -> None:
        self._store = store

    def grants(self, contexts: Sequence[str], today: str) -> Sequence[Grant]:
        """Called first in every check, so it raises StoreError for a bad store even if the draft is empty."""
        return ()

    def candidates(self, keys: Collection[str]) -> Iterable[GuardedFact]:
        return ()

    def note(self, report: Report, readers: Sequence[Reader]) -> None:
        """Called after a check that had findings, for the usage log."""
