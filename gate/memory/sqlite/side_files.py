"""The JSON Lines files beside a store. They stand apart so that a check never writes to it, and they outlive it."""

import json
import os
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import IO, Any

from gate.errors import StoreError
from gate.memory.sqlite.database import translated
from gate.system.files import is_there

Line = dict[str, Any]
LOG = "usage.jsonl"  # a line holds a day, an event, ids and counts: never a text, a query or a context's name


def beside(store: str, suffix: str) -> str:
    return f"{os.path.realpath(store).removesuffix('.db')}.{suffix}"


@contextmanager
def _locked(store: str, suffix: str) -> Iterator[IO[bytes]]:
    def opener(name: str, flags: int) -> int:
        # A found policy's store may lie in someone else's folder, where a link or a pipe could have this name.
        return os.open(name, flags | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0), 0o600)

    with translated(store), open(beside(store, suffix), "a+b", opener=opener) as file:
        if sys.platform != "win32":
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX)
        yield file


def _encoded(line: Line) -> bytes:
    # The line break comes first, so that what a killed writer left cannot spoil the next line.
    return b"\n" + json.dumps(line, separators=(",", ":")).encode()


def _decoded(file: IO[bytes]) -> Iterator[Line]:
    file.seek(0)
    for written in file:
        try:
            line = json.loads(written)
        except ValueError:
            continue
        if isinstance(line, dict):
            yield line


def append(store: str, suffix: str, line: Line, *, durable: bool = True) -> None:
    with _locked(store, suffix) as file:
        file.write(_encoded(line))
        file.flush()
        if durable:
            os.fsync(file.fileno())


def read(store: str, suffix: str) -> list[Line]:
    if not is_there(beside(store, suffix)):
        return []
    with _locked(store, suffix) as file:
        return list(_decoded(file))


def log(store: str, day: str, event: str, figures: Mapping[str, object]) -> bool:
    try:
        append(store, LOG, {"day": day, "event": event, **{k: v for k, v in figures.items() if v}}, durable=False)
    except StoreError:
        return False  # a full disk must change neither a verdict nor a recall
    return True


def scrub_log(store: str, ids: Collection[str], *, before: str = "") -> None:
    """Take these ids out of every line, and drop the lines of days before `before`."""

    def without(line: Line) -> Line:
        return {k: [item for item in v if item not in ids] if isinstance(v, list) else v for k, v in line.items()}

    if is_there(beside(store, LOG)):
        with _locked(store, LOG) as file:
            content = b"".join(_encoded(without(line)) for line in _decoded(file) if line.get("day", "") >= before)
            file.truncate(0)
            file.write(content)
