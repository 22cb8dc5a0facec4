"""Offer a store's facts and grants to the scanner. Imported only once the store exists."""

import os
import warnings
from _thread import _local
from collections.abc import Collection, Iterable, Sequence
from typing import Any
from zlib import crc32

from gate.audience.contexts import UNLABELLED
from gate.audience.readers import Grant, Reader
from gate.detect.facts.find import FactIndex, GuardedFact
from gate.match import Action, Cause, detector_of
from gate.memory.leave import leave_for
from gate.memory.sqlite import index, sql, usage
from gate.memory.sqlite.database import Database, connect, translated
from gate.policy.model import MemorySettings, Store
from gate.report import Report
from gate.system import clock

_SLOW_TO_FILE = 1000  # facts


class StoreGuard:
    """One per Gate and store; every method may be called from several threads, and after a fork."""

    def __init__(self, store: Store, settings: MemorySettings) -> None:
        self._store, self._settings = store, settings
        self._thread = _local()
        self._refiled: tuple[int, FactIndex] | None = None

    def grants(self, contexts: Sequence[str], today: str) -> Sequence[Grant]:
        """Called first in every check, so it raises StoreError for a bad store even if the draft is empty."""
        database = self._database()
        database.state()
        leave = leave_for(database, contexts, self._settings, today)
        return [given.grant._replace(foreign=self._store.foreign) for given in leave]

    def candidates(self, keys: Collection[str]) -> Iterable[GuardedFact]:
        database = self._database()
        with database.transaction():
            analyser, revision = database.state()
            if analyser == index.VERSION:
                self._refiled = None
                return self._filed_under(database, keys)
            # Another analyser's keys could miss a fact, and a check may not write: so it files them all in memory.
            refiled = self._refiled
            if refiled is None or refiled[0] != revision:
                facts = FactIndex(self._guarded(database, row) for row in database.rows(sql.ALL_GUARDED))
                refiled = self._refiled = revision, facts
                if len(refiled[1]) > _SLOW_TO_FILE:
                    slow = "the memory's index is from another version of gate, so checks are slow"
                    warnings.warn(f"{slow}; `gate memory audit` rebuilds it", stacklevel=1)
        return refiled[1].candidates(keys)

    def note(self, report: Report, readers: Sequence[Reader]) -> None:
        """Called after a check that had findings, for the usage log."""
        today = clock.today()
        if not report.ok:
            usage.log(self._store.path, today, "stopped", findings=len(report.findings))
        elif personal := {
            finding.source
            for finding in report.findings
            if detector_of(finding.rule) == "fact" and any(reader.is_barred_from(finding.context) for reader in readers)
        }:
            usage.log(self._store.path, today, "flagged", personal=len(personal))

    def _database(self) -> Database:
        """Keep a connection for each thread, for as long as the process and the file stay the same."""
        with translated(self._store.path):
            status = os.stat(self._store.path)
        stamp = os.getpid(), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        held: tuple[object, Database] | None = getattr(self._thread, "held", None)
        if held is None or held[0] != stamp:
            held = self._thread.held = stamp, connect(self._store.path, read_only=True)
        return held[1]

    def _filed_under(self, database: Database, keys: Collection[str]) -> list[GuardedFact]:
        seqs = index.candidates(database, keys)
        if len(rows := database.rows(sql.GUARDED, seqs=seqs)) < len(seqs):
            raise database.damaged()
        facts = []
        for *row, packed, checksum in rows:
            if not isinstance(packed, bytes) or crc32(packed) != checksum:
                raise database.damaged()
            # A found policy's store may be someone else's, so its texts are analysed here.
            facts.append(self._guarded(database, row, b"" if self._store.foreign else packed))
        return facts

    def _guarded(self, database: Database, row: Sequence[Any], packed: bytes = b"") -> GuardedFact:
        text, context, fact, sensitive = row
        if not isinstance(text, str) or not isinstance(context, str):
            raise database.damaged()
        action: Action = "flag" if context == UNLABELLED else "block"
        cause = Cause("fact", 1, action, context, "", None, fact, self._store.foreign, bool(sensitive))
        return GuardedFact(text, cause, packed)
