"""What one call would send, in pieces, and the repositories that tell who would read it."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from gate.shell.model import HOLE, Call, is_known
from gate.shell.options import ParsedOptions

if TYPE_CHECKING:
    from gate.draft import Tree
    from gate.git.repository import Repository

UNKNOWN_TEXT = "input.unknown-text"


class Repositories:
    """Asks git about each folder once. Make one for each command line, since remotes and settings change."""

    def __init__(self) -> None:
        self._found: dict[str, Repository | None] = {}
        self.added: list[str] = []  # absolute paths that the line stages before it commits
        self.worktrees: dict[str, str] = {}  # those that the line makes, each with the folder that it is made from

    def at(self, folder: str) -> "Repository | None":
        """A folder that is unknown, or does not exist yet, has no remotes that anyone could have claimed."""
        from gate.git.repository import find_repository

        folder = self.source_of(folder) or folder
        if folder not in self._found and is_known(folder) and os.path.isdir(folder):
            self._found[folder] = find_repository(folder)
        return self._found.get(folder)

    def source_of(self, folder: str) -> str | None:
        """If the folder is in a worktree that is yet to be made, return the folder whose remotes it will share."""
        inside = os.path.join(os.path.normpath(folder), "")
        return next((source for made, source in self.worktrees.items() if inside.startswith(made + os.sep)), None)


class AskedLater(Sequence[str]):
    """Recipients that only git knows. A text in which nothing matches is fit for anyone, so git is often not asked."""

    def __init__(self, ask: Callable[[], list[str]]) -> None:
        self._ask = ask

    @cached_property
    def _answer(self) -> list[str]:
        return self._ask()

    def __getitem__(self, index: Any) -> Any:
        return self._answer[index]

    def __len__(self) -> int:
        return len(self._answer)


class Piece(NamedTuple):
    label: str  # where the sender finds it: an option, a field or a file
    content: str
    form: str = "text"  # text, markdown, description, name, request (a JSON or form body), base64, attachment or mail
    filename: str = ""


class Publication(NamedTuple):
    paths: Sequence[str]  # files and folders
    history: "Repository | None" = None  # whose commits become public too


class Send(NamedTuple):
    label: str
    folder: str
    channel: str
    pieces: Sequence[Piece]
    recipients: Sequence[str] = ()
    # People and channels are often unclaimed only because nobody has listed them yet. A repository or a URL that no
    # audience claims is simply public.
    to_people: bool = False
    local: bool = False  # it stays on this machine
    backstop: bool = False  # our git hooks will see whatever cannot be known now
    prompts: bool = False  # on a terminal it asks for more text
    commits: Sequence[str] = ()  # revisions whose messages it copies, as for `git rev-list`
    repository: "Repository | None" = None  # which holds those commits
    tree: "Tree | None" = None
    publication: Publication | None = None  # what it lays open as a whole


def common_pieces(call: Call, options: ParsedOptions, form: str = "text", *, unlisted: bool = True) -> Iterator[Piece]:
    """Yield what the roles that all commands share would send. With `unlisted`, any other value is a name."""
    for role, flag, value in options.given:
        if role in ("text", "body"):
            yield Piece(flag, value, "description" if role == "body" else form)
        elif role == "file":
            yield Piece(file_label(flag, value), call.read(value), "description" if form == "markdown" else form)
        elif role == "attach":
            yield attachment(call, value)
        elif value and (role == "name" or (role == "unlisted" and unlisted)):
            yield name_piece(flag, value)
        elif role in ("unseen", "unseen_from"):
            yield Piece(flag, HOLE)


def name_piece(label: str, value: str) -> Piece:
    """A branch or label that comes from a variable is routine, so only what is known of a name is checked."""
    return Piece(label, value.replace(HOLE, " "), "name")


def attachment(call: Call, name: str) -> Piece:
    filename = name.rpartition("/")[2] if is_known(name) and name != "-" else ""
    return Piece(filename or "attachment", call.read(name), "attachment", filename)


def file_label(flag: str, name: str) -> str:
    if name == "-":
        return "standard input"
    return name if is_known(name) else flag
