"""Run git. A failure is never mistaken for empty output."""

import os
import re
import subprocess
from typing import IO, NamedTuple, cast

from gate.errors import InputError
from gate.system.files import cause_of

# Replacement objects would show us other commits than the ones that are pushed.
_COMMAND = ("git", "--no-replace-objects", "--no-pager")
_BLOCK = 1 << 20


class GitError(InputError):
    """Git is missing or failed, so nothing was read."""


class NoGit(GitError):
    """The program does not start."""


class NoRepository(GitError):
    """Git says that the folder is in no repository."""


class GitObject(NamedTuple):
    kind: str
    content: bytes | None  # None when it is past the caller's limit


def run_git(*arguments: str, cwd: str | None = None, stdin: bytes = b"", ok: tuple[int, ...] = (0,)) -> bytes:
    """Return git's output. Its warnings are dropped; an exit code outside `ok` raises GitError."""
    process = _start(arguments, cwd, subprocess.PIPE)
    output, complaint = process.communicate(stdin)
    if process.returncode not in ok:
        failure = NoRepository if b"not a git repository" in complaint else GitError
        raise failure(
            f"could not check: `git {arguments[0]}` failed: {_cause(complaint) or f'exit {process.returncode}'}\n"
            "Repair that, and try again"
        )
    return output


class ObjectReader:
    """Read any number of objects through one git process, which starts when the first is asked for."""

    def __init__(self, cwd: str, limit: int) -> None:
        self._cwd, self._limit = cwd, limit
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> "ObjectReader":
        return self

    def __exit__(self, *_: object) -> None:
        if self._process:
            # Forked workers share its input, so closing that would not end it.
            self._process.kill()
            self._process.communicate()

    def read(self, name: str) -> GitObject:
        if found := self.find(name):
            return found
        raise _unreadable(name)

    def find(self, name: str) -> GitObject | None:
        self._process = self._process or _start(("cat-file", "--batch"), self._cwd, subprocess.DEVNULL)
        requests, answers = cast(IO[bytes], self._process.stdin), cast(IO[bytes], self._process.stdout)
        try:
            os.write(requests.fileno(), os.fsencode(name) + b"\n")
            header = answers.readline()
            if header.endswith((b" missing\n", b" submodule\n")):
                return None
            _, kind, digits = header.split()
            size = int(digits)
            content = answers.read(size) if size <= self._limit else None
            while content is None and size and (block := answers.read(min(size, _BLOCK))):
                size -= len(block)
            if answers.read(1) == b"\n":
                return GitObject(kind.decode(), content)
        except (OSError, ValueError):
            pass
        raise _unreadable(name)


def _unreadable(name: str) -> GitError:
    return GitError(f"could not check: git cannot read the object {name[:12]}; run `git fsck`")


def _start(arguments: tuple[str, ...], cwd: str | None, stderr: int) -> "subprocess.Popen[bytes]":
    pipe = subprocess.PIPE
    environment = os.environ | {"LC_ALL": "C"}  # one of its messages is recognised by its words
    environment.pop("GIT_CONFIG", None)  # it would show `git config` other settings than the rest of git uses
    try:
        return subprocess.Popen(
            [*_COMMAND, *arguments], cwd=cwd, env=environment, stdin=pipe, stdout=pipe, stderr=stderr
        )
    except (OSError, ValueError) as error:
        raise NoGit(f"could not check: git does not start ({cause_of(error)}); check PATH and the folder") from None


def _cause(complaint: bytes) -> str:
    """Return git's reason without what it quotes, which may be a private name or a URL's password."""
    lines = complaint.decode(errors="replace").splitlines()
    line = next((line for line in lines if line.startswith(("fatal:", "error:"))), lines[-1] if lines else "")
    return re.sub(r"(?<!\w)'.*'|\S+://\S+", "...", line).removeprefix("fatal: ")[:200]
