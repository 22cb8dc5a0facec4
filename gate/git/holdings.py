"""Work out which commits a remote already has, without the network.

Guessing too few costs time. Guessing too many hides a leak, so a remote-tracking branch counts only while nothing
speaks against it.
"""

import json
import os
from collections.abc import Mapping
from contextlib import suppress

from gate.git.process import GitError
from gate.git.repository import Repository
from gate.recipients import remote_form
from gate.userdirs import write_private

# For each remote: its URL when last seen, and the tracking commits that date from an earlier URL.
RECORD = "gate-remotes.json"


def held_commits(repository: Repository, url: str, told: Mapping[str, str | None]) -> set[str]:
    """`told` is what the remote itself said of the refs in this push: a commit, or None if it lacks the ref."""
    held = set(filter(None, told.values()))
    if os.path.isabs(url):
        with suppress(GitError):  # a folder can simply be asked
            return held | {line.partition("\t")[0] for line in repository.lines("ls-remote", url)}
    tracking = _tracking(repository)
    outdated = note_urls(repository, tracking)
    lacking = {name.removeprefix("refs/heads/") for name, commit in told.items() if commit is None}
    for remote, branches in tracking.items():
        # Tracking branches mirror the URL that is fetched from, which need not be the one that is pushed to.
        is_same = url and remote_form(repository.fetch_url(remote)) == remote_form(url)
        gone = lacking.intersection(branches)
        # A topic branch is often deleted once merged. A remote without its main branch is another repository.
        if is_same and not any(name in ("main", "master") or branches[name] == branches.get("HEAD") for name in gone):
            held |= {commit for name, commit in branches.items() if name not in gone} - outdated[remote]
    return held


def note_urls(repository: Repository, tracking: Mapping[str, Mapping[str, str]] | None = None) -> dict[str, set[str]]:
    """Return each remote's outdated commits: `git remote set-url` keeps the old repository's tracking branches."""
    path = os.path.join(repository.common_folder, RECORD)
    before: dict[str, tuple[str | None, set[str]]] = {}
    with suppress(OSError, ValueError, TypeError, AttributeError), open(path, "rb") as file:
        before = {remote: (url, set(commits)) for remote, (url, commits) in json.load(file).items()}
    now = {}
    for remote, branches in (_tracking(repository) if tracking is None else tracking).items():
        url, commits = remote_form(repository.fetch_url(remote)), set(branches.values())
        earlier_url, outdated = before.get(remote, (url, set()))
        now[remote] = url, commits if url != earlier_url else commits & outdated
    if now != before:
        write_private(path, json.dumps({name: [url, sorted(old)] for name, (url, old) in now.items()}).encode())
    return {remote: outdated for remote, (_, outdated) in now.items()}


def _tracking(repository: Repository) -> dict[str, dict[str, str]]:
    tracking: dict[str, dict[str, str]] = {remote: {} for remote in repository.remotes}
    for line in repository.lines("for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", "refs/remotes"):
        commit, _, name = line.partition(" ")
        # A remote's name may hold a slash, so that `a/b/main` could be taken for a branch of `a`.
        if remote := max((remote for remote in tracking if name.startswith(f"{remote}/")), key=len, default=None):
            tracking[remote][name[len(remote) + 1 :]] = commit
    return tracking
