"""The JSON Lines files beside a store. They stand apart so that a check never writes to it, and they outlive it."""

import json
import os
import sys
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import IO, Any

from gate.errors import StoreError
from gate.memory.absence import LOG
from gate.memory.sqlite.database import translated
from gate.system.files import is_there
from gate.system.locks import fork_barrier

Line = dict[str, Any]
_PATIENCE, _LOG_PATIENCE = 30.0, 0.5  # seconds; a check does not wait long to be counted
_LOGGED = {"day": str, "event": str, "records": list, "grants": list}  # any other field is a count


def beside(store: str, suffix: str) -> str:
    return f"{os.path.realpath(store).removesuffix('.db')}.{suffix}"


@contextmanager
def _locked(store: str, suffix: str, patience: float) -> Iterator[IO[bytes]]:
    def opener(name: str, flags: int) -> int:
        # A found policy's store may lie in someone else's folder, where a link or a pipe could have this name.
        return os.open(name, flags | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0), 0o600)

    with fork_barrier, translated(store), open(beside(store, suffix), "a+b", opener=opener) as file:
        deadline = time.monotonic() + patience
        while not _try_lock(file):
            if time.monotonic() > deadline:
                repair = "let that finish, or end it, and try again"
                raise StoreError(f"{file.name}: locked by another program; {repair}")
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


def is_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def append(store: str, suffix: str, content: bytes) -> None:
    with _locked(store, suffix, _PATIENCE) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def read(store: str, suffix: str) -> bytes | None:
    if not is_there(beside(store, suffix)):
        return None
    with _locked(store, suffix, _PATIENCE) as file:
        file.seek(0)
        return file.read()


def log(store: str, day: str, event: str, figures: Mapping[str, object]) -> bool:
    try:
        with _locked(store, LOG, _LOG_PATIENCE) as file:
            file.write(encoded({"day": day, "event": event, **{k: v for k, v in figures.items() if v}}))
    except StoreError:
        return False  # a full disk must change neither a verdict nor a recall
    return True


def events(store: str) -> list[Line]:
    return list(_events((read(store, LOG) or b"").splitlines()))


def _events(lines: Iterable[bytes]) -> Iterator[Line]:
    """The log holds only figures, so a line that is not as `log` writes them is passed over."""
    for line in filter(None, map(decoded, lines)):
        is_typed = all(isinstance(value, _LOGGED.get(key, int)) for key, value in line.items())
        if is_typed and "day" in line and all(is_texts(value) for value in line.values() if isinstance(value, list)):
            yield line


def scrub_log(store: str, ids: Collection[str], *, before: str = "") -> None:
    """Take these ids out of every line, and drop the lines of days before `before`."""

    def without(line: Line) -> Line:
        return {k: [item for item in v if item not in ids] if isinstance(v, list) else v for k, v in line.items()}

    if is_there(beside(store, LOG)):
        with _locked(store, LOG, _PATIENCE) as file:
            file.seek(0)
            content = b"".join(encoded(without(line)) for line in _events(file) if line["day"] >= before)
            file.truncate(0)
            file.write(content)
