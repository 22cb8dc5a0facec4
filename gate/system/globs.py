"""The globs with which a policy names files: match a path against one, or walk the folders that it names.

`*` and `?` stay within a folder, `**` crosses folders, and a glob that names a folder takes in all below it.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase

from gate.system.paths import resolved

_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
# What tools leave beside a user's files.
LITTER = r"""(?ix) \.git | \.hg | \.svn | \.obsidian | \.ipynb_checkpoints | __pycache__ | \.gitkeep | \.gitignore
  | \.keep | \.DS_Store | \._.* | Thumbs\.db | desktop\.ini | ~\$.* | \.~lock\..*\# | \..*\.sw[a-p] | \.\#.*"""

Entries = list[os.DirEntry[str]]


def path_matches(glob: str, path: str) -> bool:
    pieces = re.split(r"(\*\*/|\*\*|\*|\?)", glob.removeprefix("./").rstrip("/"))
    pattern = "".join(_WILDCARDS.get(piece) or re.escape(piece) for piece in pieces)
    return re.fullmatch(f"{pattern}(?:/.*)?", path, re.DOTALL) is not None


def readable_entries(folder: str) -> Entries:
    try:
        return list(os.scandir(folder))
    except OSError:
        return []


class Glob:
    """`base` is the path before the first wildcard, and `segments` are the rest."""

    def __init__(self, folder: str, written: str, wildcards: str = r"[*?]") -> None:
        written = written.replace(os.sep, "/")
        wildcard = re.search(wildcards, written)
        cut = written.rfind("/", 0, wildcard.start()) + 1 if wildcard else len(written)
        self.base = resolved(folder, written[:cut])
        self.segments = [segment for segment in written[cut:].split("/") if segment not in ("", ".")]

    def covers(self, path: str) -> bool:
        folder = os.path.join(self.base, "")
        if not path.startswith(folder):
            return path == self.base and not self.segments
        return self._takes(path[len(folder) :].split(os.sep), is_folder=False)

    def walk(self, entries_of: Callable[[str], Entries] = readable_entries) -> Iterator[str]:
        """Yield the files that it names. Links are followed, except back to a folder above them."""
        if not os.path.isdir(self.base):
            if not self.segments and os.path.lexists(self.base):
                yield self.base
            return
        waiting: list[tuple[str, list[str], list[str]]] = [(self.base, [], [])]
        while waiting:
            folder, names, above = waiting.pop()
            if (real := os.path.realpath(folder)) in above:
                continue
            for entry in entries_of(folder):
                is_folder = os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()
                if not self._takes([*names, entry.name], is_folder):
                    continue
                if is_folder:
                    waiting.append((entry.path, [*names, entry.name], [*above, real]))
                else:
                    yield entry.path

    def _takes(self, names: Sequence[str], is_folder: bool) -> bool:
        """Return whether this is one of its files, or a folder that could hold one."""
        if self.segments in ([], ["**"]):
            return True
        if not is_folder:
            return path_matches("/".join(self.segments), "/".join(names))
        depth = len(names)
        if depth > len(self.segments) or any("**" in segment for segment in self.segments[:depth]):
            return True
        return path_matches(self.segments[depth - 1], names[-1])


class NarrowGlob(Glob):
    """For files that excuse words, where one file too many is a leak.

    A wildcard takes no hidden name, and only `**` between slashes goes down into the folders that it matches.
    """

    def __init__(self, folder: str, written: str, *, classes: bool) -> None:
        """With `classes`, `[0-9]` is one of these characters."""
        super().__init__(folder, os.path.normpath(written), r"[*?[]" if classes else r"[*?]")
        self._shell = [segment if classes else segment.replace("[", "[[]") for segment in self.segments] or ["**"]
        if self._shell[-1] == "**":
            self._shell.append("*")

    def _takes(self, names: Sequence[str], is_folder: bool, at: int = 0) -> bool:
        if not names or at == len(self._shell):
            return not names and is_folder == (at < len(self._shell))
        segment = self._shell[at]
        fits = fnmatchcase(names[0], segment) and (segment.startswith(".") or not names[0].startswith("."))
        if segment == "**":
            return self._takes(names, is_folder, at + 1) or (fits and self._takes(names[1:], is_folder, at))
        return fits and self._takes(names[1:], is_folder, at + 1)


def without_left_out(paths: Iterable[str], folder: str, globs: Sequence[str]) -> list[str]:
    """Drop the paths that a glob starting with `!` names."""
    left_out = [Glob(folder, written[1:]) for written in globs if written.startswith("!")]
    return [path for path in paths if not any(glob.covers(path) for glob in left_out)]


def known_files(folder: str, written: str, notice: Callable[[str], object]) -> list[str]:
    """Return the files of an audience's `known` entry. `notice` is told of each folder that could gain one."""

    def entries_of(path: str) -> Entries:
        notice(path)
        return [entry for entry in readable_entries(path) if not re.fullmatch(LITTER, entry.name)]

    for classes in (True, False):
        if paths := sorted(filter(os.path.isfile, NarrowGlob(folder, written, classes=classes).walk(entries_of))):
            break
    return paths
