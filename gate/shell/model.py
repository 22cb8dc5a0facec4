"""A command about to run, and the text that it is given.

Text taken from a shell command is a plain string with marks in it: `HOLE` where the text cannot be known, and a
path between two marks where the shell would put a file's content. The marks are lone surrogates, which no argument
can hold. So text passes through variables, pipes and option parsing as it is, and a file is opened only if it is sent.
"""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from gate.errors import InputError
from gate.system.shipped import shipped_table

HOLE = "\ud800"
FILE_START, FILE_END = "\ud801", "\ud802"
STANDARD_INPUT_NAMES = ("-", "/dev/stdin", "/dev/fd/0")
MAX_TEXT = 16 << 20
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "a": "\a", "b": "\b", "f": "\f", "v": "\v", "e": "\x1b", "E": "\x1b"}


def is_known(text: str) -> bool:
    return HOLE not in text and FILE_START not in text


def without_marks(text: str, stand_in: str = " ") -> str:
    """For text from outside, in which a lone surrogate could pass for a mark."""
    return text if text.isascii() else re.sub("[\ud800-\udfff]", stand_in, text)


def within_limit(pieces: Sequence[str]) -> str:
    """Join text. A few lines that double a variable would otherwise fill the memory."""
    if sum(map(len, pieces)) > MAX_TEXT:
        raise InputError(f"the command expands to more than {MAX_TEXT >> 20} MB of text; put the text in a file")
    return "".join(pieces)


def decode_escapes(text: str) -> str:
    """Read backslashes as `$'...'`, `printf` and `echo -e` do."""

    def decoded(found: re.Match[str]) -> str:
        code = found[1]
        if code[0] in "uU" and code[1:]:
            number = int(code[1:], 16)
            return chr(number) if number < 0xD800 or 0xDFFF < number < 0x110000 else HOLE
        if (code[0] == "x" and code[1:]) or code[0] in "01234567":
            byte = (int(code[1:], 16) if code[0] == "x" else int(code, 8)) & 0xFF
            return chr(byte if byte < 0x80 else 0xDC00 + byte)
        return _ESCAPES.get(code, code if code in "\\'\"" else found[0])

    text = re.sub(r"(?s)\\(x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{1,4}|U[0-9a-fA-F]{1,8}|0?[0-7]{1,3}|.)", decoded, text)
    return re.sub("[\udc80-\udcff]+", lambda run: os.fsencode(run[0]).decode(errors="replace"), text)


def file_reference(path: str) -> str:
    return f"{FILE_START}{path}{FILE_END}"


def path_in(folder: str, name: str) -> str:
    """Join without resolving `..`, which may follow a link. An unknown name or folder gives a path with a hole."""
    path = os.path.join(folder, name)
    return path if is_known(path) else path.replace(FILE_START, HOLE).replace(FILE_END, HOLE)


def command_table(name: str) -> Any:
    return shipped_table("commands.toml")[name]


def programs(*kinds: str) -> list[str]:
    return [name for kind in kinds for name in command_table("programs")[kind].split()]


class Files(NamedTuple):
    """The files as a command will find them, once the commands before it on the same line have run."""

    written: Mapping[str, str] = {}
    others_possible: bool = False  # a program ran that may have created any file
    history_moved: bool = False  # a command ran that may have made a commit, or changed branch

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
        return Files({**self.written, **changed}, self.others_possible or others_possible, self.history_moved)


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

    @property
    def subcommand(self) -> str:
        return "".join(self.arguments[1:2])

    def has(self, *words: str) -> bool:
        return any(word in self.arguments[1:] for word in words)

    def variable(self, name: str) -> str:
        return self.variables.get(name, os.environ.get(name, ""))

    def read(self, name: str) -> str:
        return self.stdin if name in STANDARD_INPUT_NAMES else self.files.content(path_in(self.folder, name))
