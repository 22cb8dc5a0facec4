"""Work out which commits a remote already has, without the network.

Guessing too few costs time. Guessing too many hides a leak, so a remote-tracking branch counts only while nothing
speaks against it.
"""

import json
import os
from collections.abc import Mapping
from contextlib import suppress

from gate.audience.recipients import remote_form
from gate.git.repository import Repository, present_commits
from gate.system.git import GitError
from gate.system.userdirs import write_private

# For each remote: its URL when last seen, and the tracking commits that date from an earlier URL.
RECORD = "gate-remotes.json"
_LONG_HISTORY = 1_000  # commits; fewer are simply all checked


def held_commits(repository: Repository, url: str, told: Mapping[str, str | None]) -> set[str]:
    """`told` is what the remote itself said of the refs in this push: a commit, or None if it lacks the ref."""
    held = set(filter(None, told.values()))
    tracking = _tracking(repository)
    if os.path.isabs(folder := url.removeprefix("file://")):
        with suppress(GitError):  # a folder can simply be asked
            return held | _in_folder(repository, folder, {c for known in tracking.values() for c in known.values()})
    outdated = note_urls(repository, tracking)
    for remote, branches in tracking.items():
        # Tracking branches mirror the URL that is fetched from, which need not be the one that is pushed to.
        if not url or remote_form(repository.fetch_url(remote)) != remote_form(url):
            continue
        there = {name: told.get(f"refs/heads/{name}", commit) for name, commit in branches.items()}
        stale = {name for name in branches if there[name] != branches[name]}
        # A topic branch is often deleted or rebased. If the main one is not as we knew it, any of the others may
        # hold history that was purged, or that of another repository.
        if main := [name for name in stale if name in ("main", "master") or branches[name] == branches.get("HEAD")]:
            _refuse_long_guess(repository, {branches[name]: there[name] for name in main})
        else:
            held |= {commit for name, commit in branches.items() if name not in stale} - outdated[remote]
    return held


def _in_folder(repository: Repository, folder: str, fetched: set[str]) -> set[str]:
    """Return its tips, and the history of those that we have not fetched, down to commits that we have."""
    tips = {line.partition("\t")[0] for line in repository.lines("ls-remote", folder)}
    if tips <= fetched:
        return tips
    git_folder = next(filter(os.path.exists, (f"{folder}/.git", folder)), f"{folder}.git")
    listed = "".join([*(f"{tip}\n" for tip in tips), *(f"^{commit}\n" for commit in fetched)]).encode()
    with suppress(GitError):
        walk = ("rev-list", "--boundary", "--ignore-missing", "--stdin")
        tips |= {line.lstrip("-") for line in repository.lines(f"--git-dir={git_folder}", *walk, stdin=listed)}
    return tips


def _refuse_long_guess(repository: Repository, moved: Mapping[str, str | None]) -> None:
    """A main branch at a commit that we lack has mostly just moved on, and git will refuse the push in any case."""
    for known, there in moved.items():
        is_unfetched = there and not present_commits(repository, [there])
        if is_unfetched and repository.lines("rev-list", "--max-count=1", f"--skip={_LONG_HISTORY}", known, "--"):
            raise GitError("could not check: the remote's main branch has commits that we lack; run `git fetch` first")


def note_urls(repository: Repository, tracking: Mapping[str, Mapping[str, str]] | None = None) -> dict[str, set[str]]:
    """Return each remote's outdated commits: `git remote set-url` keeps the old repository's tracking branches."""
    path = os.path.join(repository.common_folder, RECORD)
    before: dict[str, tuple[str | None, set[str]]] | None = None
    with suppress(OSError, ValueError, TypeError, AttributeError), open(path, "rb") as file:
        before = {remote: (url, set(commits)) for remote, (url, commits) in json.load(file).items()}
    tracking = _tracking(repository) if tracking is None else tracking
    known = before or {}
    renamed = {url: outdated for name, (url, outdated) in known.items() if name not in tracking}
    now = {}
    for remote, branches in tracking.items():
        url, commits = remote_form(repository.fetch_url(remote)), set(branches.values())
        if remote in known:
            earlier_url, outdated = known[remote]
        elif url in renamed:
            earlier_url, outdated = url, renamed[url]
        else:
            earlier_url = _url_at_clone(repository, remote) or url
            # A remote that was added or renamed since the last look may have had another URL in between.
            outdated = set() if before is None else _not_pushed(repository, remote, branches)
        outdated = commits if url != earlier_url else commits & outdated
        now[remote] = url, outdated - _last_fetched(repository, url) if outdated else outdated
    if now != before:
        write_private(path, json.dumps({name: [url, sorted(old)] for name, (url, old) in now.items()}).encode())
    return {remote: outdated for remote, (_, outdated) in now.items()}


def _not_pushed(repository: Repository, remote: str, branches: Mapping[str, str]) -> set[str]:
    """Return the tracking commits that no push under this name put there."""
    pushed = (commit for name, commit in branches.items() if _log(repository, remote, name)[-1] == "update by push")
    return set(branches.values()).difference(pushed)


def _last_fetched(repository: Repository, url: str | None) -> set[str]:
    """Return the tips that the last fetch saw at this URL. Git notes them whether they moved or not."""
    lines = _read_lines(repository.lines("rev-parse", "--path-format=absolute", "--git-path", "FETCH_HEAD")[0])
    return {line.partition("\t")[0] for line in lines if remote_form(line.partition("' of ")[2]) == url}


def _log(repository: Repository, remote: str, branch: str) -> list[str]:
    """Return what git says of each change to a tracking branch, the oldest first, or one empty remark."""
    lines = _read_lines(os.path.join(repository.common_folder, "logs", "refs", "remotes", remote, branch))
    return [line.partition("\t")[2] for line in lines] or [""]


def _read_lines(path: str) -> list[str]:
    try:
        with open(path, "rb") as file:
            return [os.fsdecode(line) for line in file.read().splitlines()]
    except OSError:
        return []


def _url_at_clone(repository: Repository, remote: str) -> str | None:
    """The URL may have changed before the gate was installed. Return the one in git's log, if it is another."""
    if not (cloned := _log(repository, remote, "HEAD")[0].partition("clone: from ")[2]):
        return None
    # Both are as the user wrote them, before any `insteadOf`.
    written = repository.setting(f"remote.{remote}.url") or ""
    then, now = (remote_form(repository.as_recipient(url)) for url in (cloned, written))
    return then if then != now else None


def _tracking(repository: Repository) -> dict[str, dict[str, str]]:
    tracking: dict[str, dict[str, str]] = {remote: {} for remote in repository.remotes}
    for line in repository.lines("for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", "refs/remotes"):
        commit, _, name = line.partition(" ")
        # A remote's name may hold a slash, so that `a/b/main` could be taken for a branch of `a`.
        if remote := max((remote for remote in tracking if name.startswith(f"{remote}/")), key=len, default=None):
            tracking[remote][name[len(remote) + 1 :]] = commit
    return tracking
