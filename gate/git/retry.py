"""Say how to repeat a commit whose message was stopped. Git tells a hook nothing of `--amend`, `--all` or paths."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence

_MOST_ANCESTORS = 8  # a hook manager and its shells may stand between git and us
# The kept message holds whatever these gave it.
_MESSAGE_OPTIONS = ("--message", "--file", "--template", "--trailer", "--fixup", "--squash")
_EDITOR_SWITCHES = ("--edit", "--no-edit", "--verbose")
_SHORT_MESSAGE_OPTION = r"-([aeinopqsvz]*)[mFt](.*)"
# These also take over another commit's author or reword it, and git refuses them beside `--file`.
_BORROWS_A_COMMIT = r"-[aeinopqsvz]*[cC]|--re(?:use|edit)|(?:--fixup=)?(?:amend|reword):\S+$"


def retry_step(path: str, *, edited: bool, verbose: bool) -> str:
    # Without the same flags, git would store its own comments and the diff as part of the message.
    flags = ["--edit", "--verbose"] if verbose else ["--edit"]
    flags = [*flags, "--file", path] if edited else ["--file", path]
    step = "To take it up again" if edited else "Edit it, then"
    if command := repeated(_running_git(), flags):
        return f"{step}: {shlex.join(command)}"
    return f"{step}: repeat your `git commit`, with `{shlex.join(flags)}` in place of its message"


def repeated(command: Sequence[str], flags: Sequence[str]) -> list[str] | None:
    """Return the command with `flags` in place of its message, or None if that cannot be done."""
    if "commit" not in command:
        return ["git", "commit", *flags] if "merge" in command else None
    after = command.index("commit") + 1
    kept, words = [], iter(command[after:])
    for word in words:
        name, has_value, _ = word.partition("=")
        if word == "--":
            kept += [word, *words]
        elif re.match(_BORROWS_A_COMMIT, word):
            return None
        elif short := re.fullmatch(_SHORT_MESSAGE_OPTION, word, re.DOTALL):
            kept += [f"-{short[1]}"] if short[1] else []
            if not short[2]:
                next(words, None)
        elif len(name) > 2 and any(option.startswith(name) for option in _MESSAGE_OPTIONS):
            if not has_value and re.match("(?:amend|reword):", next(words, "")) and name == "--fixup":
                return None
        elif word not in _EDITOR_SWITCHES:
            kept.append(word)
    return ["git", *command[1:after], *flags, *kept]


def _running_git() -> list[str]:
    return next((command for command in _ancestors() if os.path.basename(command[0]) == "git"), [])


def _ancestors() -> Iterator[list[str]]:
    """Yield the command lines of the processes that started this one, where the system shows them."""
    process = os.getppid()
    for _ in range(_MOST_ANCESTORS):
        try:
            with open(f"/proc/{process}/cmdline", "rb") as command, open(f"/proc/{process}/stat", "rb") as status:
                words, process = command.read(), int(status.read().rpartition(b")")[2].split()[1])
        except OSError:
            return
        yield os.fsdecode(words).removesuffix("\0").split("\0")
