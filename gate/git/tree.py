"""What the reader of a commit or pull request can open: the files that the remote has, or that the change brings.

Git is not run before the first question. It is asked only for named objects and for the change's own files.
"""

import os
import posixpath
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from gate.audience.recipients import remote_form
from gate.detect.rules.citations import DOCUMENT_ENDINGS, find_citations
from gate.git.plans import MOST_BYTES, Document, definitions, is_about, likeliest, plans_in
from gate.git.repository import Repository, find_repository, present_commits
from gate.system.files import read_file
from gate.system.git import NoGit, ObjectReader

Place = Literal["tree", "local", "nowhere", "unknown"]

_MOST_PATHS = 32  # asked about for one text
_MOST_FOLDERS = 32  # from which a path may count
_MOST_TIPS = 4
_MAIN = ("HEAD", "main", "master")


class Sent(NamedTuple):
    tip: str
    change: Literal["commit", "branch", "staged"]  # the tip alone, all that its base lacks, or what comes on top of it
    later: Sequence[str] = ()  # the last commits of the same push or range
    added: Sequence[str] = ()  # absolute paths that are about to be staged


def remotes_at(repository: Repository, urls: Sequence[str]) -> list[str]:
    forms = {remote_form(url) for url in urls}
    return [remote for remote in repository.remotes if remote_form(repository.fetch_url(remote)) in forms]


class ReadersTree:
    def __init__(self, top: str, readers: Sequence[str], sent: Sent, *, may_be_elsewhere: bool = False) -> None:
        """With `may_be_elsewhere`, the readers may be a repository that is no remote, whose files are unknown."""
        self._top, self._readers, self._sent, self._may_be_elsewhere = top, readers, sent, may_be_elsewhere
        self._places: dict[str, Place] = {}
        self._read: dict[str, list[tuple[str, str]]] = {}

    def place_of(self, path: str) -> Place:
        path = posixpath.normpath(path)
        if path not in self._places and len(self._places) < _MOST_PATHS:
            is_inside = not path.startswith(("/", "..")) and path.isprintable()
            self._places[path] = self._look_for(path) if is_inside and self._repository else "unknown"
        return self._places.get(path, "unknown")

    def explains(self, label: str, text: str) -> bool:
        """Many plans have a Task 4. One that the change neither edits nor names must also be about the same thing."""
        if not self._repository:
            return False
        if text not in self._read:
            self._read[text] = list(self._documents_for(text))
        return any(
            path in self._changed or posixpath.basename(path) in text or is_about(definition, text, label)
            for path, content in self._read[text]
            for definition in definitions(label, content)
        )

    @cached_property
    def _repository(self) -> Repository | None:
        """None if the change is not here, as in a workflow that has checked out only a pull request's base."""
        try:
            repository = find_repository(self._top)
        except NoGit:  # `gate pr` needs no git
            return None
        if repository and self._may_be_elsewhere and repository.remotes and not remotes_at(repository, self._readers):
            return None
        if repository and (self._sent.change == "staged" or present_commits(repository, [self._sent.tip])):
            return repository
        return None

    def _git(self, *arguments: str) -> list[str]:
        assert self._repository
        return os.fsdecode(self._repository.git(*arguments, ok=(0, 1))).split("\0")[:-1]

    @cached_property
    def _remote_commits(self) -> list[str]:
        assert self._repository
        remotes = remotes_at(self._repository, self._readers)
        return present_commits(
            self._repository, [f"refs/remotes/{remote}/{name}" for remote in remotes for name in _MAIN]
        )

    @cached_property
    def _commits(self) -> list[str]:
        assert self._repository
        own = present_commits(self._repository, [self._sent.tip, *self._sent.later[:_MOST_TIPS]])
        return list(dict.fromkeys([*own, *self._remote_commits[:_MOST_TIPS]]))

    @cached_property
    def _changed(self) -> dict[str, str | None]:
        """Return each path that the change adds, edits or removes, with its blob. None is a file yet to be staged."""
        fields = self._git(*self._comparison(), "--raw", "-z", "--no-abbrev", "--no-renames", "--")
        changed: dict[str, str | None] = {}
        for details, path in zip(fields[::2], fields[1::2], strict=True):
            _, _, before, after, status = details.split()
            changed[path] = before if status == "D" else after
        inside = [path for path in self._sent.added if path.startswith(self._top + os.sep)]
        if any((self._top + os.sep).startswith(path.rstrip(os.sep) + os.sep) for path in self._sent.added):
            inside = [self._top]
        if inside:
            changed |= dict.fromkeys(self._git("ls-files", "-zmo", "--exclude-standard", "--", *inside))
        return changed

    def _comparison(self) -> list[str]:
        assert self._repository
        if self._sent.change == "staged":
            return ["diff", "--cached", "--no-relative"]
        tip = self._commits[0]
        if self._sent.change == "branch":
            bases = self._remote_commits or present_commits(self._repository, _MAIN[1:])
            if bases and (forks := self._repository.lines("merge-base", bases[0], tip, ok=(0, 1))):
                return ["diff-tree", "-r", forks[0], tip]
        return ["diff-tree", "-r", "--root", "--no-commit-id", tip]

    def _look_for(self, path: str) -> Place:
        with ObjectReader(self._top, 0) as objects:
            if any(objects.find(f"{commit}:{path}") for commit in self._commits):
                return "tree"
            if any(f"/{path}/" in f"/{changed}/" for changed in self._changed):
                return "tree"
            if os.path.lexists(os.path.join(self._top, path)):
                # A change to what git ignores has good reason to name such a file.
                is_about_ignoring = any(changed.endswith(".gitignore") for changed in self._changed)
                return "unknown" if is_about_ignoring else "local"
            # A writer often counts a path from the folder that they worked in.
            names = (f"{commit}:{folder}/{path}" for commit in self._commits[:1] for folder in self._folders)
            if any(map(objects.find, names)):
                return "tree"
        return "tree" if any(plan.path.endswith(f"/{path}") for plan in self._plans) else "nowhere"

    @cached_property
    def _folders(self) -> list[str]:
        paths = [path.split("/") for path in self._changed if path.isprintable()]
        folders = dict.fromkeys("/".join(names[:depth]) for names in paths for depth in range(1, len(names)))
        return list(folders)[:_MOST_FOLDERS]

    @cached_property
    def _plans(self) -> list[Document]:
        with ObjectReader(self._top, MOST_BYTES) as objects:
            return list(dict.fromkeys(plan for commit in self._commits for plan in plans_in(objects, commit)))

    def _documents_for(self, text: str) -> Iterator[tuple[str, str]]:
        edited = [Document(path, blob) for path, blob in self._changed.items() if path.endswith(DOCUMENT_ENDINGS)]
        named = [match.key for match in find_citations(text) if match.key and ".." not in match.key][:_MOST_PATHS]
        cited = [Document(path, f"{commit}:{path}") for path in named for commit in self._commits[:1]]
        with ObjectReader(self._top, MOST_BYTES) as objects:
            for path, blob in dict.fromkeys([*cited, *likeliest(edited, text), *likeliest(self._plans, text)]):
                found = objects.find(blob) if blob else None
                content = self._unstaged(path) if blob is None else found and found.content
                yield path, (content or b"").decode(errors="replace")

    def _unstaged(self, path: str) -> bytes:
        try:
            return read_file(os.path.join(self._top, path), MOST_BYTES)
        except OSError:  # it explains nothing, so the flag stands
            return b""
