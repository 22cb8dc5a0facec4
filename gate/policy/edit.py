"""Add an allowance to a policy file. It goes at the end, so every byte that the user wrote stays as it is."""

import json
import os
import shutil
import sys
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from gate.errors import PolicyError, UsageError
from gate.policy.parse import LIST_SUFFIXES, parse_table, policy_text
from gate.system.files import cause_of
from gate.system.userdirs import make_private_folder, private_scratch

Entry = Mapping[str, str | Sequence[str]]
_NEW_POLICY = b"version = 1\n"
_ENCODINGS = ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")


def toml_value(value: str | Sequence[str]) -> str:
    """TOML has JSON's escapes, and refuses one more character."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")


def as_toml(entry: Entry) -> str:
    return "[[allow]]\n" + "".join(f"{key} = {toml_value(value)}\n" for key, value in entry.items())


def add_allowance(path: str, entry: Entry) -> bool:
    """Return False if the file has this entry already. A missing file is made, for the user alone."""
    real = os.path.realpath(path)
    is_there = os.path.exists(real)
    if path.lower().endswith(LIST_SUFFIXES) or (is_there and not os.path.isfile(real)):
        raise UsageError(f"{path}: only a TOML file can hold an exception; name one that includes this")
    if is_there and not os.access(real, os.W_OK):
        raise PolicyError(f"{path}: it is read-only; make it writable, or ask its owner to add the exception")
    try:
        make_private_folder(os.path.dirname(real))
        with _one_at_a_time(os.path.dirname(real)):
            return _add(path, real, entry)
    except OSError as error:
        raise PolicyError(f"{path}: {cause_of(error)}; the exception was not added") from None


def _add(path: str, real: str, entry: Entry) -> bool:
    content = _NEW_POLICY
    with suppress(FileNotFoundError), open(real, "rb") as file:
        content = file.read()
    text = policy_text(path, content)
    newline = next((ending for ending in ("\r\n", "\n", "\r") if ending in text), "\n")
    gap = "\n" if text.endswith(("\n", "\r")) else "\n\n"
    addition = (gap + as_toml(entry)).replace("\n", newline)
    *earlier, added = _allowances(path, text + addition)
    if added in earlier:
        return False
    encoding = next(name for name in _ENCODINGS if content.decode(name, "replace").removeprefix("\ufeff") == text)
    try:
        _extend(real, content, addition.encode(encoding))
    except UnicodeEncodeError:
        raise UsageError("an argument is not Unicode text; type it again") from None
    return True


def _allowances(path: str, text: str) -> list[object]:
    """Validate the whole file as it would be."""
    try:
        raw = tomllib.loads(text.replace("\r\n", "\n").replace("\r", "\n"))
    except ValueError:
        raise PolicyError(f"{path}: `allow` is an inline list; write each of its entries under [[allow]]") from None
    return list(parse_table(raw, f"nothing was added to {path}")["allow"])


def _extend(path: str, content: bytes, addition: bytes) -> None:
    status = os.stat(path) if os.path.exists(path) else None
    if status and status.st_nlink > 1:
        _append_in_place(path, len(content), addition)
        return
    with private_scratch(path) as scratch, open(scratch, "r+b") as file:
        file.write(content + addition)
        file.flush()
        os.fsync(file.fileno())
        if status:
            if sys.platform != "win32":
                os.chown(scratch, status.st_uid, status.st_gid)
            shutil.copymode(path, scratch)


def _append_in_place(path: str, size: int, addition: bytes) -> None:
    """Replacing a file would part it from its hard links. Half an entry may be wider than the whole, so none stays."""
    with open(path, "ab", buffering=0) as file:
        if file.write(addition) != len(addition):
            file.truncate(size)
            raise OSError(None, "the disk is full")


@contextmanager
def _one_at_a_time(folder: str) -> Iterator[None]:
    """The lock is on the folder, because the file is replaced."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
