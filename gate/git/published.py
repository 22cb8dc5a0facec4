"""Tell whether a remote already has a run of lines, a path or a person's name. Nothing is read before a question."""

import os
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import islice

from gate.formats.collector import MAX_INPUT_BYTES
from gate.formats.decode import decode
from gate.formats.recognise import is_binary
from gate.git.repository import Repository, present_commits
from gate.system.git import ObjectReader

_MOST_COMMITS = 4  # of those that the change builds on, and again of the remote's newest
_MOST_FILES = 256  # read for the findings of one file
_LONGEST_NEEDLE = 200


def unindented(text: str) -> str:
    """Every line has a break on both sides, so that one such text is in another only as whole lines."""
    return "".join(f"\n{line.strip()}" for line in text.split("\n") if line.strip()) + "\n"


class Published:
    def __init__(self, repository: Repository, tips: Sequence[str], held_by: Callable[[str], Iterable[str]]) -> None:
        """`tips` are the last commits of the change. `held_by` gives the commits that the remote at a URL has."""
        self._repository, self._tips, self._held_by = repository, tips, held_by
        self._commits: dict[str, list[str]] = {}
        self._people: dict[tuple[str, str], bool] = {}

    def lines(self, url: str, path: str, runs: Collection[str]) -> set[str]:
        """Return the `unindented` runs that the remote has. They mostly stay in their file, so it is read first."""
        if not (commits := self._searched(url)):
            return set()
        missing = self._not_in([f"{commit}:{path}" for commit in commits], set(runs))
        if missing:
            missing = self._not_in(self._files_with(commits, missing), missing)
        return set(runs) - missing

    def has_path(self, url: str, path: str) -> bool:
        with ObjectReader(self._repository.top, 0) as objects:
            return path.isprintable() and any(objects.find(f"{commit}:{path}") for commit in self._searched(url))

    def has_person(self, url: str, person: str) -> bool:
        """`person` is `Name <address>`."""
        if (url, person) not in self._people:
            commits = self._searched(url)
            searches = (("--fixed-strings", f"--{role}={person}", *commits) for role in ("author", "committer"))
            self._people[url, person] = bool(commits) and any(
                self._repository.git("rev-list", "--max-count=1", *search, "--") for search in searches
            )
        return self._people[url, person]

    def _searched(self, url: str) -> list[str]:
        if url not in self._commits:
            held = present_commits(self._repository, self._held_by(url))
            self._commits[url] = self._nearest(held) if held else []
        return self._commits[url]

    def _nearest(self, held: Sequence[str]) -> list[str]:
        tips = present_commits(self._repository, self._tips)
        walked = _walk(self._repository, "--boundary", [*tips, *(f"^{commit}" for commit in held)])
        # A tip that the walk leaves out is one that the remote has.
        bases = [*(tip for tip in tips if tip not in walked), *(line[1:] for line in walked if line[0] == "-")]
        newest = _walk(self._repository, "--no-walk", held)
        return list(dict.fromkeys([*bases[:_MOST_COMMITS], *newest[:_MOST_COMMITS]]))

    def _files_with(self, commits: Sequence[str], runs: Iterable[str]) -> list[str]:
        needles = "".join(max(run.split("\n"), key=len)[:_LONGEST_NEEDLE] + "\n" for run in runs)
        # A partial clone must not fetch its missing files for this. What cannot be searched excuses nothing.
        search = ("-c", "protocol.allow=never", "grep", "-lzF", "--no-color", "--no-recurse-submodules", "-f", "-")
        listed = self._repository.git(*search, *commits, "--", stdin=needles.encode(errors="replace"), ok=(0, 1, 128))
        return os.fsdecode(listed).split("\0")[:-1]

    def _not_in(self, files: Iterable[str], runs: set[str]) -> set[str]:
        with ObjectReader(self._repository.top, MAX_INPUT_BYTES) as objects:
            for name in islice(filter(str.isprintable, files), _MOST_FILES):
                found = objects.find(name) if runs else None
                if found and found.kind == "blob" and found.content and not is_binary(found.content):
                    text = unindented(decode(found.content).text)
                    runs = {run for run in runs if run not in text}
        return runs


def held_before_push(repository: Repository, url: str) -> set[str]:
    from gate.git.holdings import held_commits

    return held_commits(repository, url, {})


def held_bases(repository: Repository, revisions: str, url: str) -> list[str]:
    """Return the commits that a range builds on, if the remote has them. It may have the range itself, too."""
    held = held_before_push(repository, url)
    excluded = [f"^{commit}" for commit in present_commits(repository, held)]
    bases = [line[1:] for line in _walk(repository, "--boundary", [revisions]) if line[0] == "-"]
    return [base for base in bases[:_MOST_COMMITS] if not _walk(repository, "--max-count=1", [base, *excluded])]


def _walk(repository: Repository, option: str, revisions: Iterable[str]) -> list[str]:
    return repository.lines("rev-list", option, "--stdin", stdin=os.fsencode("".join(f"{r}\n" for r in revisions)))
