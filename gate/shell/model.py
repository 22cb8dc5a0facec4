"""A command about to run, and what it would send.

Text taken from a shell command is a plain string with marks in it: `HOLE` where the text cannot be known, and a
path between two marks where the shell would put a file's content. The marks are lone surrogates, which no argument
can hold. So text passes through variables, pipes and option parsing as it is, and a file is opened only if it is sent.
"""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gate.system.wordlists import shipped_table

HOLE = "\ud800"
FILE_START, FILE_END = "\ud801", "\ud802"
STANDARD_INPUT_NAMES = ("-", "/dev/stdin", "/dev/fd/0")


def is_known(text: str) -> bool:
    return HOLE not in text and FILE_START not in text


def file_reference(path: str) -> str:
    return f"{FILE_START}{path}{FILE_END}"


def path_in(folder: str, name: str) -> str:
    """Join without resolving `..`, which may follow a link. An unknown name or folder gives a path with a hole."""
    path = os.path.join(folder, name)
    return path if is_known(path) else path.replace(FILE_START, HOLE).replace(FILE_END, HOLE)


def work_tree_of(folder: str) -> str | None:
    """Find the nearest folder with a `.git` without starting git, which a machine that only sends mail may lack."""
    while not os.path.lexists(os.path.join(folder, ".git")):
        if folder == (folder := os.path.dirname(folder)):
            return None
    return folder


def programs(kind: str) -> list[str]:
    names: list[str] = shipped_table("commands.toml")["programs"][kind].split()
    return names


class Files:
    """The files as a command will find them, once the commands before it on the same line have run."""

    def __init__(self, written: Mapping[str, str] | None = None, *, others_possible: bool = False) -> None:
        self.written = dict(written or {})
        self.others_possible = others_possible  # a program ran that may have created any file

    def content(self, path: str) -> str:
        if (key := os.path.normpath(path)) in self.written:
            return self.written[key]
        if key == os.devnull:
            return ""
        if not is_known(path) or (self.others_possible and not os.path.lexists(path)):
            return HOLE
        return file_reference(path)

    def existing(self, path: str) -> str:
        """Return what an append would add to: a file that is not there yet is empty."""
        is_there = os.path.normpath(path) in self.written or not is_known(path) or os.path.lexists(path)
        return self.content(path) if is_there else ""

    def after(self, written: Mapping[str, str], *, others_possible: bool = False) -> "Files":
        changed = {os.path.normpath(path): content for path, content in written.items()}
        return Files(self.written | changed, others_possible=self.others_possible or others_possible)


class Call(NamedTuple):
    arguments: Sequence[str]
    folder: str
    variables: Mapping[str, str]  # those that the command line itself sets
    stdin: str
    files: Files
    excused: bool = False  # it runs under `gate run` with a flag that releases something

    @property
    def program(self) -> str:
        return os.path.basename(self.arguments[0]).removesuffix(".exe") if self.arguments else ""

    def variable(self, name: str) -> str:
        return self.variables.get(name, os.environ.get(name, ""))

    def read(self, name: str) -> str:
        return self.stdin if name in STANDARD_INPUT_NAMES else self.files.content(path_in(self.folder, name))


class Piece(NamedTuple):
    label: str  # where the sender finds it: an option, a field or a file
    content: str
    form: str = "text"  # text, markdown, description, name, request (a JSON or form body), base64, attachment or mail
    filename: str = ""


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
