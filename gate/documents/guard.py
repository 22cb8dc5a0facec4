"""Offer the policy's documents to the scanner, as they are at this moment.

The stored index is an optimisation only: one that is missing, stale, damaged or unwritable changes no verdict.
"""

import marshal
import os
import sys
import time
import warnings
from _thread import allocate_lock
from collections.abc import Callable, Sequence
from contextlib import suppress
from hashlib import sha256
from io import BytesIO
from typing import BinaryIO

from gate.detect.document_words import analysis_version
from gate.detect.documents import find_documents
from gate.documents.blocks import Blocks, Damaged
from gate.documents.files import Listing, Stamp
from gate.documents.index import Index
from gate.match import Match
from gate.policy.model import FileSet
from gate.text.fold import Folded
from gate.userdirs import cache_dir, write_private
from gate.version import __version__

# Raise the number whenever a document may be filed differently.
INDEX_VERSION = 1
_KEPT_SECONDS = 30 * 24 * 3600


class _Shelf:
    """One entry's files and their index."""

    def __init__(self, entry: FileSet) -> None:
        self._listing = Listing(entry)
        slot = sha256(os.fsencode("\0".join([entry.folder, *entry.globs]))).hexdigest()[:32]
        self._path = os.path.join(cache_dir(), "documents", f"{slot}.index")
        self._version = f"{INDEX_VERSION} {__version__} {analysis_version()} {sys.byteorder}"
        self._lock = allocate_lock()
        self._stamps: dict[str, Stamp] = {}
        self._index: Index | None = None

    def current(self, *, anew: bool = False) -> Index:
        with self._lock:
            stamps = self._listing.stamps()
            if anew or self._index is None or stamps != self._stamps:
                wordless = self._index.wordless if self._index else 0
                self._index, self._stamps = self._catch_up(stamps, anew=anew), stamps
                if self._index.wordless > wordless:
                    warnings.warn(self._notice(self._index.wordless), stacklevel=2)
            return self._index

    def _notice(self, count: int) -> str:
        return (
            f"{self._listing.entry.place}: no words could be read in {count} of its files (pictures, scans or an "
            'unknown format), so only their names are guarded; `gate suggest` lists them, a "!" glob leaves them out'
        )

    def _catch_up(self, stamps: dict[str, Stamp], *, anew: bool) -> Index:
        state = sha256(marshal.dumps(stamps, 2)).hexdigest()
        paths, stored = list(stamps), None
        if not anew:
            with suppress(OSError, Damaged):
                stored = self._open(open(self._path, "rb", buffering=0), paths)  # noqa: SIM115 (Blocks closes it)
        if stored and stored.version != self._version:
            stored = None
        if stored and stored.state == state:
            return stored

        from gate.documents.update import updated

        summary = {"version": self._version, "state": state}
        try:
            data = updated(self._listing, stamps, None if anew else stored or self._index, summary)
        except Damaged:
            data = updated(self._listing, stamps, None, summary)
        with suppress(OSError):
            write_private(self._path, data)
            _drop_old_indexes(os.path.dirname(self._path))
        return self._open(BytesIO(data), paths)

    def _open(self, file: BinaryIO, paths: Sequence[str]) -> Index:
        listing = self._listing
        return Index(Blocks(file), listing.entry.cause, lambda number: listing.name(paths[number]))


def _drop_old_indexes(folder: str) -> None:
    """Nothing else would remove the index of an entry that is no longer in any policy."""
    for file in list(os.scandir(folder)):
        if time.time() - max(file.stat().st_atime, file.stat().st_mtime) > _KEPT_SECONDS:
            os.unlink(file.path)


class DocumentGuard:
    """One per Gate, built when the policy is loaded; thread-safe."""

    def __init__(self, entries: Sequence[FileSet]) -> None:
        self._shelves = list(map(_Shelf, entries))

    def current(self) -> Callable[[Folded], list[Match]]:
        """Called once in every check: catch up with changed files, and return the detector to run on each part."""
        indexes = [shelf.current() for shelf in self._shelves]

        def detect(text: Folded) -> list[Match]:
            try:
                return find_documents(text, indexes)
            except Damaged:
                indexes[:] = [shelf.current(anew=True) for shelf in self._shelves]
                return find_documents(text, indexes)

        return detect
