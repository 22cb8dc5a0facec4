"""Files of JSON lines that many processes add to: the gate's log, and a store's usage log and ledger.

Every failure is an OSError. A file is rewritten in place, so whoever waits for its lock never holds a stale one.
"""

import json
import os
import stat
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any

from gate.system.files import is_there
from gate.system.locks import fork_barrier

Line = dict[str, Any]
PATIENCE, CHECKS_PATIENCE = 30.0, 0.5  # seconds; a check does not wait long to be counted


class Busy(OSError):
    def __init__(self, path: str) -> None:
        super().__init__(None, "locked by another program", path)


@contextmanager
def locked(path: str, patience: float | None = None) -> Iterator[IO[bytes]]:
    """Open the file, or make it for the user alone. Whatever is written goes to its end."""

    def opener(name: str, flags: int) -> int:
        # A found policy's store may lie in someone else's folder, where a link or a pipe could have this name.
        return os.open(name, flags | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0), 0o600)

    with fork_barrier, open(path, "a+b", opener=opener) as file:
        if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            raise OSError(None, "not a regular file", path)
        deadline = time.monotonic() + (patience or PATIENCE)
        while not _try_lock(file):
            if time.monotonic() > deadline:
                raise Busy(path)
            time.sleep(0.005)
        yield file


def _try_lock(file: IO[bytes]) -> bool:
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True


def encoded(line: Line) -> bytes:
    # The line break comes first, so that what a killed writer left cannot spoil the next line.
    return b"\n" + json.dumps(line, separators=(",", ":")).encode()


def decoded(written: bytes) -> Line | None:
    try:
        line = json.loads(written)
    except (ValueError, RecursionError):
        return None
    return line if isinstance(line, dict) else None


def lines_in(content: bytes) -> Iterator[Line]:
    """A damaged line is passed over."""
    return filter(None, map(decoded, content.splitlines()))


def read(path: str) -> bytes | None:
    if not is_there(path):
        return None
    with locked(path) as file:
        file.seek(0)
        return file.read()


def rewrite(path: str, edit: Callable[[Iterator[Line]], Iterable[Line]]) -> None:
    """Replace the file's lines, if it is there, with what `edit` makes of them."""
    if is_there(path):
        with locked(path) as file:
            file.seek(0)
            content = b"".join(map(encoded, edit(lines_in(file.read()))))
            file.truncate(0)
            file.write(content)
