"""Run a repository's hooks on a made-up leak, to see them stop it.

The leak is staged and committed in a temporary index and object store, and pushed to a folder that does not exist.
The user's other hooks may test, format or deploy, so they are kept out of the trial.
"""

import os
import re
import subprocess
from collections.abc import Iterator
from tempfile import TemporaryDirectory
from typing import Literal

from gate.checker import Checker
from gate.draft import Draft, Part
from gate.git.repository import Repository, present_commits
from gate.git.slots import EARLIER, MARK, calls_gate, script_at, slot_of
from gate.system.files import cause_of
from gate.system.git import GitError

Outcome = tuple[Literal["ok", "warning", "problem"], str]

_LEAK = "ghp_" + "q7Zt2LmX9vKd4RbN8sWc" + "1YhJ6pFg3TeA5uDo"  # in pieces, so that this file passes the gate
_SECONDS = 120
_IDENTITY = ("-c", "user.name=Trial", "-c", "user.email=trial@example.com")
# Writing the temporary index must neither start a hook nor leave a shared index behind.
_QUIETLY = ("-c", f"core.hooksPath={os.devnull}", "-c", "core.splitIndex=false", "-c", "core.fsmonitor=")


def try_hook(repository: Repository, checker: Checker, hook: str) -> Outcome:
    """`hook` must be one that git would run."""
    leak = Draft([Part("body", _LEAK)], recipients=repository.readers_before_push(), channel="commit")
    if checker.inspect(leak).ok:
        return "warning", "not tried, since your policy lets a made-up credential through"
    script = script_at(slot_of(repository, hook))
    if MARK not in script and not calls_gate(next(_commands(script), ""), hook):
        return "warning", "not tried, since other commands come before the gate's line and would run too"
    try:
        with TemporaryDirectory(prefix="gate-trial-", dir=repository.git_folder) as folder:
            done = _run_hook(repository, hook, folder)
    except subprocess.TimeoutExpired:
        return "problem", f"it gave no answer in {_SECONDS} seconds"
    except OSError as error:
        return "problem", f"it could not be run ({cause_of(error)})"
    said = re.sub(r"\x1b\[[\d;]*m", "", os.fsdecode(done.stdout))
    if done.returncode == 0:
        return "problem", "it let a made-up leak through"
    if "block[secret." not in said:
        first_line = said.strip().partition("\n")[0]
        return "problem", f"it failed before it saw a made-up leak ({first_line[:200]})"
    return "ok", "it stopped a made-up leak"


def _commands(script: str) -> Iterator[str]:
    return (line for line in script.splitlines() if not re.match(r"\s*(?:#|$|set -|\. .*/husky\.sh)", line))


def _run_hook(repository: Repository, hook: str, folder: str) -> "subprocess.CompletedProcess[bytes]":
    objects = os.path.join(folder, "objects")
    os.makedirs(os.path.join(objects, "info"))
    _write(os.path.join(objects, "info", "alternates"), os.fsencode(os.path.join(repository.common_folder, "objects")))
    environment = os.environ | {
        "GIT_OBJECT_DIRECTORY": objects,
        "GIT_INDEX_FILE": os.path.join(folder, "index"),
        "GIT_EDITOR": ":",
        "GATE_LOG": "off",
    }

    def run(command: list[str], stdin: str, stderr: int) -> "subprocess.CompletedProcess[bytes]":
        return subprocess.run(
            command,
            input=stdin.encode(),
            stdout=subprocess.PIPE,
            stderr=stderr,
            cwd=repository.top,
            env=environment,
            timeout=_SECONDS,
        )

    def git(*arguments: str, stdin: str = "") -> str:
        done = run(["git", *_IDENTITY, *_QUIETLY, *arguments], stdin, subprocess.DEVNULL)
        if done.returncode:
            raise GitError(f"could not try the {hook} hook: `git {arguments[0]}` failed; run `git fsck`")
        return os.fsdecode(done.stdout).strip()

    arguments, refs = [], ""
    if hook == "pre-commit":
        git("read-tree", *present_commits(repository, ["HEAD"]) or ["--empty"])
        blob = git("hash-object", "-w", "--stdin", stdin=_LEAK)
        git("update-index", "--add", "--cacheinfo", f"100644,{blob},gate-trial")
    elif hook == "commit-msg":
        arguments = [_write(os.path.join(folder, "message"), _LEAK.encode())]
    else:
        commit = git("commit-tree", "--no-gpg-sign", git("mktree"), stdin=_LEAK)
        arguments = [os.path.join(folder, "nowhere.git")] * 2
        refs = f"{commit} {commit} refs/heads/gate-trial {'0' * len(commit)}\n"
    # Git gives a script without a `#!` line to the shell, and so does a shell.
    command = ["sh", "-c", '"$0" "$@"', _entry(repository, hook, folder), *arguments]
    return run(command, refs, subprocess.STDOUT)


def _entry(repository: Repository, hook: str, folder: str) -> str:
    """Our script runs the earlier hook that lies beside it, so a copy is run, beside an empty one."""
    slot = slot_of(repository, hook)
    if MARK not in script_at(slot):
        return os.path.join(repository.hooks_folder, hook)
    copy = _write(os.path.join(folder, hook), script_at(slot).encode())
    os.chmod(copy, 0o700)
    _write(copy + EARLIER, b"")
    return copy


def _write(path: str, content: bytes) -> str:
    with open(path, "wb") as file:
        file.write(content)
    return path
