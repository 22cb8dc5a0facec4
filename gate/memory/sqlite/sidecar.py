"""The JSON Lines files beside a store. They stand apart so that a check never writes to it, and they outlive it."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any

Line = dict[str, Any]


def beside(store: str, suffix: str) -> str:
    return f"{os.path.realpath(store).removesuffix('.db')}.{suffix}"


@contextmanager
def _locked(path: str) -> Iterator[IO[bytes]]:
    def opener(name: str, flags: int) -> int:
        # A found policy's store may lie in someone else's folder, where a link or a pipe could have this name.
        return os.open(name, flags | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0), 0o600)

    with open(path, "a+b", opener=opener) as file:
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


def append(path: str, line: Line, *, durable: bool = False) -> None:
    with _locked(path) as file:
        file.write(_encoded(line))
        file.flush()
        if durable:
            os.fsync(file.fileno())


def read(path: str) -> list[Line]:
    if not os.path.lexists(path):
        return []
    with _locked(path) as file:
        return list(_decoded(file))


def rewrite(path: str, change: Callable[[Line], Line | None]) -> None:
    if os.path.lexists(path):
        with _locked(path) as file:
            content = b"".join(_encoded(line) for line in map(change, _decoded(file)) if line)
            file.truncate(0)
            file.write(content)
            file.flush()
