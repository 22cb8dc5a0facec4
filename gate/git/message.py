"""Reduce a commit message file to what git will store. Lines keep their numbers."""

import re
from typing import NamedTuple

_SCISSORS = " ------------------------ >8 ------------------------"
_AUTOMATIC = "#;@!$%^&|:"  # what `core.commentChar = auto` chooses from
# The one trace that `--cleanup=verbatim` or `whitespace` leaves for a hook, and only in English.
_KEPT_HINT = "will be kept; you may remove them"


class Cleanup(NamedTuple):
    edited: bool
    mode: str = "default"  # commit.cleanup
    comment: str = "#"  # core.commentChar


def stored_message(text: str, cleanup: Cleanup) -> str:
    lines = text.split("\n")
    comment = _chosen_comment(lines) if cleanup.comment.lower() == "auto" else cleanup.comment
    if not comment:
        return text
    if cleanup.edited:
        lines = lines[: _scissors_at(lines, comment, cleanup.mode)]
    is_kept = any(line.startswith(comment) and _KEPT_HINT in line for line in lines)
    if not is_kept and (cleanup.mode == "strip" or (cleanup.mode == "default" and cleanup.edited)):
        lines = ["" if line.startswith(comment) else line for line in lines]
    return "\n".join(lines)


def has_diff(content: bytes) -> bool:
    return b"\ndiff --git " in content.partition(_SCISSORS.encode())[2]


def _scissors_at(lines: list[str], comment: str, mode: str) -> int | None:
    """Git cuts only where it drew the line itself, with a note or a diff below. One that is merely typed is stored."""
    for index, line in enumerate(lines[:-1]):
        is_scissors = line.rstrip("\r") == comment + _SCISSORS
        if is_scissors and (mode == "scissors" or lines[index + 1].startswith((comment, "diff --git "))):
            return index
    return None


def _chosen_comment(lines: list[str]) -> str | None:
    """The settings do not say which character git chose, but its scissors or its last comment do."""
    for line in lines:
        if line[1:].rstrip("\r") == _SCISSORS and line[0] in _AUTOMATIC:
            return line[0]
    written = [line.rstrip("\r") for line in lines if line.strip()]
    last = written[-1] if written else ""
    return last[0] if re.match(rf"[{_AUTOMATIC}](?:\s|$)", last) and last[0] in written else None
