"""Turn the names on a command line into drafts and texts."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gate.cli import console
from gate.draft import Draft, Unread, source_of
from gate.errors import GateError, InputError
from gate.formats import read_drafts
from gate.formats.channels import channel_of

STANDARD_INPUT = "<stdin>"
_VERSION_CONTROL = (".git", ".hg", ".svn")


class Failure(NamedTuple):
    name: str
    error: GateError


class File(NamedTuple):
    path: str
    in_folder: bool = False

    def __fspath__(self) -> str:  # pathlib would add a thirtieth to every run
        return self.path


def walk(names: Sequence[str]) -> Iterator[File | Draft | Failure]:
    """Yield every file in a stable order. Nothing is skipped in silence but the folders of version control."""
    for name in names or ["-"]:
        if name != "-" and os.path.isdir(name):
            yield from _walk_folder(name)
        else:
            yield File(name)


def _walk_folder(top: str) -> Iterator[File | Draft | Failure]:
    pending, seen = [top], set()
    while pending:
        path = pending.pop()
        if os.path.isfile(path):
            yield File(os.path.normpath(path), in_folder=True)
        elif not os.path.isdir(path):
            yield Draft([], id=path, unread=[Unread("body", "input.special-file", "not scanned: not a regular file")])
        elif (real := os.path.realpath(path)) not in seen:  # links may form a loop
            seen.add(real)
            try:
                names = sorted(os.listdir(path), reverse=True)
            except OSError as error:
                yield Failure(path, InputError(f"{path}: {error.strerror}; make the folder readable"))
                continue
            pending += [os.path.join(path, name) for name in names if name not in _VERSION_CONTROL]


def drafts_in(file: File, kind: str) -> Iterator[Draft | Failure]:
    name = STANDARD_INPUT if file.path == "-" else file.path
    try:
        if file.path == "-":
            yield from read_drafts(console.read_standard_input(), kind=kind, name=name)
            return
        for draft in read_drafts(file, kind=kind, name=name):
            text = next((source_of(part) for part in draft.parts if part.name == "body"), "")
            channel = draft.channel or (channel_of(file.path, text) if file.in_folder else None)
            yield draft._replace(path=file.path, channel=channel)
    except GateError as error:
        yield Failure(name, error)


def texts_of(paths: Sequence[str]) -> list[str]:
    """Read `--known` or `--notes` files, in any format that a draft may have."""
    drafts = [draft for path in paths for draft in read_drafts(File(path), name=path)]
    for draft in drafts:
        if any(unread.rule == "input.encoding" for unread in draft.unread):
            console.notify(f"{draft.id}: its encoding is a guess, so words may have been misread; save it as UTF-8")
    return [part.text for draft in drafts for part in draft.parts]
