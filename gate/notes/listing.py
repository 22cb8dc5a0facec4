"""List the files that a policy entry names, and tell cheaply whether any of them has changed."""

import os
import re
import stat
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from hashlib import sha256
from itertools import permutations
from operator import sub

from gate.audience.contexts import PUBLIC
from gate.detect.documents.words import pattern
from gate.errors import PolicyError
from gate.policy.model import FileSet
from gate.system.globs import path_matches

MAX_FILES = 100_000
# A second write within one tick of the file system's clock can leave a stamp as it was.
_TICK_NS, _COARSE_TICK_NS = 50_000_000, 2_100_000_000

Stamp = tuple[int, int, int, int] | tuple[int, int, int, int, str]


def _is_settled(status: os.stat_result, now: int) -> bool:
    changed = status.st_ctime_ns if os.name == "posix" else status.st_mtime_ns
    return now - changed > (_TICK_NS if changed % 10_000_000 else _COARSE_TICK_NS)


def _stamp(status: os.stat_result) -> tuple[int, int, int, int]:
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


def unreadable(path: str, error: Exception, entry: FileSet) -> PolicyError:
    cause = getattr(error, "strerror", None) or "not a valid path"
    return PolicyError(f"{path}: {cause.lower()}; {how_to_leave_out(entry)}")


def how_to_leave_out(entry: FileSet) -> str:
    return f'repair it, or leave it out with a "!" glob in {entry.place}.paths'


def content_digest(path: str, entry: FileSet) -> str:
    digest = sha256()
    try:
        with open(path, "rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
    except OSError as error:
        raise unreadable(path, error, entry) from None
    return digest.hexdigest()[:32]


class Listing:
    """The files of one entry. Folders are read again only when one of them has changed."""

    def __init__(self, entry: FileSet) -> None:
        self.entry = entry
        self._folders: dict[str, Stamp | None] = {}
        self.precision = self._list()

    def name(self, path: str) -> str:
        """Return the path as the policy would write it."""
        return path.removeprefix(os.path.join(self.entry.folder, "")).replace(os.sep, "/")

    def stamps(self) -> dict[str, Stamp]:
        """Return, for each file as it is now, something that changes whenever its content does."""
        if all(stamp and stamp == self._folder_stamp(folder) for folder, stamp in self._folders.items()):
            with suppress(PolicyError):  # a file may have gone this very moment
                return self._stamps()
        self.precision = self._list()
        return self._stamps()

    def _stamps(self) -> dict[str, Stamp]:
        now, stamps = time.time_ns(), dict[str, Stamp]()
        for path in self.precision:
            try:
                status = os.stat(path)
            except (OSError, ValueError) as error:
                raise unreadable(path, error, self.entry) from None
            if not stat.S_ISREG(status.st_mode):
                raise PolicyError(f"{path}: not a regular file; {how_to_leave_out(self.entry)}")
            stamp = _stamp(status)
            stamps[path] = stamp if _is_settled(status, now) else (*stamp, content_digest(path, self.entry))
        return stamps

    def _folder_stamp(self, folder: str) -> Stamp | None:
        try:
            status = os.stat(folder)
        except (OSError, ValueError):
            return None
        return _stamp(status) if _is_settled(status, time.time_ns()) else None

    def _list(self) -> dict[str, tuple[int, int]]:
        """Return, for each path, how much its glob spells out before the first wildcard, and after it."""
        entry, found = self.entry, dict[str, tuple[int, int]]()
        folders: dict[str, Stamp | None] = {}
        for number, glob in enumerate(entry.globs, 1):
            if not glob.startswith("!"):
                base, rest = self._split(glob)
                if not (paths := list(self._expand(base, rest, folders))):
                    raise PolicyError(f"{entry.place}.paths[{number}]: matches no file; correct it or remove it")
                precision = len(base), len(base) if paths == [base] else len(re.sub(r"[*?/]", "", rest))
                found |= {path: max(precision, found.get(path, precision)) for path in paths}
        for base, rest in (self._split(glob[1:]) for glob in entry.globs if glob.startswith("!")):
            found = {path: precision for path, precision in found.items() if not _is_under(path, base, rest)}
        if not found:
            raise PolicyError(f'{entry.place}.paths: matches no file once the "!" globs are left out; correct it')
        self._folders = folders
        return dict(sorted(found.items()))

    def _split(self, glob: str) -> tuple[str, str]:
        """Return the path before the first wildcard, and the rest of the glob."""
        glob = os.path.expanduser(glob).replace(os.sep, "/")
        cut = glob.rfind("/", 0, wildcard.start()) + 1 if (wildcard := re.search(r"[*?]", glob)) else len(glob)
        return os.path.normpath(os.path.join(self.entry.folder, glob[:cut])), glob[cut:].rstrip("/")

    def _expand(self, base: str, rest: str, folders: dict[str, Stamp | None]) -> Iterator[str]:
        if not os.path.isdir(base):
            if not rest and os.path.lexists(base):
                folders[os.path.dirname(base)] = self._folder_stamp(os.path.dirname(base))
                yield base
            return
        segments, litter, count = rest.split("/") if rest else [], pattern("litter"), 0
        fixed_depth = next((at for at, segment in enumerate(segments) if "**" in segment), len(segments))
        waiting: list[tuple[str, tuple[str, ...]]] = [(base, ())]
        while waiting:
            folder, above = waiting.pop()
            if (real := os.path.realpath(folder)) in above:  # a link back to a folder above it
                continue
            folders[folder] = self._folder_stamp(folder)
            try:
                with os.scandir(folder) as listing:
                    children = [(child, child.is_dir()) for child in listing if not litter.fullmatch(child.name)]
            except OSError as error:
                raise unreadable(folder, error, self.entry) from None
            if (count := count + len(children)) > MAX_FILES:
                raise PolicyError(f"{self.entry.place}.paths: more than {MAX_FILES:,} files; name fewer folders")
            for child, is_folder in children:
                if len(above) < fixed_depth and not path_matches(segments[len(above)], child.name):
                    continue
                if is_folder:
                    waiting.append((child.path, (*above, real)))
                elif rest in ("", "**") or _is_under(child.path, base, rest):
                    yield child.path


def _is_under(path: str, base: str, rest: str) -> bool:
    folder = os.path.join(base, "")
    if not path.startswith(folder):
        return path == base and not rest
    return not rest or path_matches(rest, path[len(folder) :].replace(os.sep, "/"))


def current_files(listings: Sequence[Listing]) -> list[dict[str, Stamp]]:
    """Return each entry's files. One that several entries name belongs to the one that names it most precisely.

    Otherwise `clients/**`, being readable, would explain every word of `clients/internal/**`.
    """
    stamps = [listing.stamps() for listing in listings]
    for (own, files), (other, _) in permutations(zip(listings, stamps, strict=True), 2):
        ours, theirs = own.entry.cause, other.entry.cause
        # A found policy's documents neither take a file from a private policy nor explain its words.
        if ours.foreign == theirs.foreign and ours.context != theirs.context:
            for path in sorted(own.precision.keys() & other.precision.keys()):
                deeper, longer = map(sub, own.precision[path], other.precision[path])
                if deeper * longer < 0:
                    places = f"{own.entry.place} and {other.entry.place}"
                    raise PolicyError(
                        f'{path}: {places} give it different contexts; leave it out of one with a "!" glob'
                    )
                if deeper < 0 or longer < 0 or (deeper == longer == 0 and ours.context == PUBLIC):
                    files.pop(path, None)
    return stamps
