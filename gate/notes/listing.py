"""List the files that a policy entry names, and tell cheaply whether any of them has changed."""

import os
import re
import stat
import time
from collections.abc import Sequence
from contextlib import suppress
from hashlib import file_digest
from itertools import permutations
from operator import sub

from gate.audience.contexts import PUBLIC, UNLABELLED
from gate.errors import PolicyError
from gate.match import Cause
from gate.policy.model import FileSet
from gate.system.files import Stamp, cause_of, is_settled, stamp_at, stamp_of
from gate.system.globs import LITTER, Entries, Glob, without_left_out

MAX_FILES = 100_000

# A file so new that another write might leave its stamp as it is has its digest too.
Version = Stamp | tuple[int, int, int, int, str]


def marked_cause(cause: Cause, context: str | None) -> Cause:
    """Return an entry's cause for text that has a context of its own. A found policy's stays foreign."""
    return cause._replace(context=context or cause.context, action="flag" if context == UNLABELLED else cause.action)


def unreadable(path: str, error: OSError | ValueError, entry: FileSet) -> PolicyError:
    return PolicyError(f"{path}: {cause_of(error)}; {how_to_leave_out(entry)}")


def how_to_leave_out(entry: FileSet) -> str:
    return f'repair it, or leave it out with a "!" glob in {entry.place}.paths'


def content_digest(path: str, entry: FileSet) -> str:
    try:
        with open(path, "rb") as file:
            return file_digest(file, "sha256").hexdigest()[:32]
    except OSError as error:
        raise unreadable(path, error, entry) from None


def _settled_stamp(folder: str) -> Stamp | None:
    stamp = stamp_at(folder)
    return stamp if stamp and is_settled(stamp) else None


class Listing:
    """The files of one entry. Folders are read again only when one of them has changed."""

    def __init__(self, entry: FileSet) -> None:
        self.entry = entry
        self._folders: dict[str, Stamp | None] = {}
        self.precision = self._list()

    def name(self, path: str) -> str:
        """Return the path as the policy would write it."""
        return path.removeprefix(os.path.join(self.entry.folder, "")).replace(os.sep, "/")

    def stamps(self) -> dict[str, Version]:
        """Return, for each file as it is now, something that changes whenever its content does."""
        if all(stamp and stamp == _settled_stamp(folder) for folder, stamp in self._folders.items()):
            with suppress(PolicyError):  # a file may have gone this very moment
                return self._stamps()
        self.precision = self._list()
        return self._stamps()

    def _stamps(self) -> dict[str, Version]:
        now, stamps = time.time_ns(), dict[str, Version]()
        for path in self.precision:
            try:
                status = os.stat(path)
            except (OSError, ValueError) as error:
                raise unreadable(path, error, self.entry) from None
            if not stat.S_ISREG(status.st_mode):
                raise PolicyError(f"{path}: not a regular file; {how_to_leave_out(self.entry)}")
            stamp = stamp_of(status)
            stamps[path] = stamp if is_settled(stamp, now) else (*stamp, content_digest(path, self.entry))
        return stamps

    def _list(self) -> dict[str, tuple[int, int]]:
        """Return, for each path, how much its glob spells out before the first wildcard, and after it."""
        entry, found = self.entry, dict[str, tuple[int, int]]()
        folders: dict[str, Stamp | None] = {}
        for number, written in enumerate(entry.globs, 1):
            if written.startswith("!"):
                continue
            glob = Glob(entry.folder, written)
            if not (paths := self._walk(glob, folders)):
                raise PolicyError(f"{entry.place}.paths[{number}]: matches no file; correct it or remove it")
            spelt_out = glob.base if paths == [glob.base] else re.sub(r"[*?]", "", "".join(glob.segments))
            precision = len(glob.base), len(spelt_out)
            found |= {path: max(precision, found.get(path, precision)) for path in paths}
        found = {path: found[path] for path in without_left_out(sorted(found), entry.folder, entry.globs)}
        if not found:
            raise PolicyError(f'{entry.place}.paths: matches no file once the "!" globs are left out; correct it')
        self._folders = folders
        return found

    def _walk(self, glob: Glob, folders: dict[str, Stamp | None]) -> list[str]:
        litter, count = re.compile(LITTER), 0

        def entries_of(folder: str) -> Entries:
            nonlocal count
            folders[folder] = _settled_stamp(folder)
            try:
                entries = [entry for entry in os.scandir(folder) if not litter.fullmatch(entry.name)]
            except OSError as error:
                raise unreadable(folder, error, self.entry) from None
            count += len(entries)
            if count > MAX_FILES:
                raise PolicyError(f"{self.entry.place}.paths: more than {MAX_FILES:,} files; name fewer folders")
            return entries

        if not os.path.isdir(glob.base):
            folders[os.path.dirname(glob.base)] = _settled_stamp(os.path.dirname(glob.base))
        return list(glob.walk(entries_of))


def current_files(listings: Sequence[Listing]) -> list[dict[str, Version]]:
    """Return each entry's files. One that several entries name belongs to the one that names it most precisely.

    Otherwise `clients/**`, being readable, would explain every word of `clients/internal/**`.
    """
    stamps = [listing.stamps() for listing in listings]
    for (own, files), (other, _) in permutations(zip(listings, stamps, strict=True), 2):
        ours, theirs = own.entry.cause, other.entry.cause
        # A found policy's documents neither take a file from a private policy nor explain its words.
        if ours.foreign != theirs.foreign or ours.context == theirs.context:
            continue
        for path in sorted(own.precision.keys() & other.precision.keys()):
            deeper, longer = map(sub, own.precision[path], other.precision[path])
            if deeper * longer < 0:
                places = f"{own.entry.place} and {other.entry.place}"
                raise PolicyError(f'{path}: {places} give it different contexts; leave it out of one with a "!" glob')
            if deeper < 0 or longer < 0 or (deeper == longer == 0 and ours.context == PUBLIC):
                files.pop(path, None)
    return stamps
