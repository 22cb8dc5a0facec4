"""Offer the policy's documents to the scanner, as they are at this moment.

The stored index is an optimisation only: one that is missing, stale, damaged or unwritable changes no verdict.
"""

import marshal
import sys
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from hashlib import sha256
from io import BytesIO
from typing import BinaryIO, TypeVar

from gate.detect.documents.words import analysis_version
from gate.documents.index import Blocks, Damaged, Index
from gate.notes.listing import Listing, Version, current_files
from gate.policy.model import FileSet
from gate.system.cache import Slot
from gate.system.locks import Lock
from gate.text.fold import Folded
from gate.version import __version__

# Raise the number whenever a document may be filed differently.
INDEX_VERSION = 2
# It names no file, since it reaches agents and shared logs.
_UNREAD = (
    "{place}: {count} of its files could not be read in full (pictures, scans, unknown formats), and what was not read "
    'is not guarded; `gate suggest` lists them, and a "!" glob in `paths` leaves them out'
)

Found = TypeVar("Found")


class _Shelf:
    """One entry's files and their index."""

    def __init__(self, entry: FileSet) -> None:
        self.listing = Listing(entry)
        self._slot = Slot("\0".join([entry.folder, *entry.globs, str(entry.cause.context)]), ".index")
        self._version = f"{INDEX_VERSION} {__version__} {analysis_version()} {sys.byteorder}"
        self._stamps: dict[str, Version] = {}
        self._index: Index | None = None

    def index_of(self, stamps: dict[str, Version], *, anew: bool) -> Index:
        if anew or self._index is None or stamps != self._stamps:
            index = self._catch_up(stamps, anew=anew)
            if index.unread > (self._index.unread if self._index else 0):
                warnings.warn(_UNREAD.format(place=self.listing.entry.place, count=index.unread), stacklevel=2)
            self._index, self._stamps = index, stamps
        return self._index

    def _catch_up(self, stamps: dict[str, Version], *, anew: bool) -> Index:
        state = sha256(marshal.dumps(stamps, 2)).hexdigest()
        paths, stored = list(stamps), None
        if not anew:
            with suppress(OSError, Damaged):
                stored = self._open(open(self._slot.path, "rb", buffering=0), paths)  # noqa: SIM115 (see Blocks)
        if stored and stored.version != self._version:
            stored = None
        if stored and stored.state == state:
            return stored

        from gate.documents.update import updated

        summary = {"version": self._version, "state": state}
        try:
            data = updated(self.listing, stamps, None if anew else stored or self._index, summary)
        except Damaged:
            data = updated(self.listing, stamps, None, summary)
        self._slot.write(data)
        return self._open(BytesIO(data), paths)

    def _open(self, file: BinaryIO, paths: Sequence[str]) -> Index:
        listing = self.listing
        return Index(Blocks(file), listing.entry.cause, lambda number: listing.name(paths[number]))


class DocumentGuard:
    """One per Gate, built when the policy is loaded; thread-safe."""

    def __init__(self, entries: Sequence[FileSet]) -> None:
        self._shelves = list(map(_Shelf, entries))
        self._lock = Lock("the index of the documents")

    def _indexes(self, *, anew: bool = False) -> list[Index]:
        with self._lock:
            files = current_files([shelf.listing for shelf in self._shelves])
            return [shelf.index_of(stamps, anew=anew) for shelf, stamps in zip(self._shelves, files, strict=True)]

    def current(self, find: Callable[[Folded, Sequence[Index]], Found]) -> Callable[[Folded], Found]:
        """Called once in every check: catch up with changed files, and return the detector to run on each part."""
        indexes = self._indexes()

        def detect(text: Folded) -> Found:
            try:
                return find(text, indexes)
            except Damaged:
                indexes[:] = self._indexes(anew=True)
                return find(text, indexes)

        return detect
