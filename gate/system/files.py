"""Ask about a file: is it there, has it changed, and what does it hold up to a limit."""

import os
import stat
import time
from io import BufferedIOBase

TYPE_CHECKING = False  # every hook imports this module
if TYPE_CHECKING:
    from collections.abc import Iterator

# A second write within one tick of the file system's clock can leave a stamp as it was.
_TICK_NS, _COARSE_TICK_NS = 50_000_000, 2_100_000_000
_BLOCK = 1 << 20

Stamp = tuple[int, int, int, int]


class TooLarge(OSError):
    """There is more to read than the caller's limit."""

    def __init__(self, limit: int) -> None:
        super().__init__(None, f"larger than {limit >> 20} MB")


def is_there(path: str) -> bool:
    """A broken link or a closed folder counts as there, so that reading it fails instead of being skipped."""
    try:
        os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return False
    except OSError:
        pass
    return True


def stamp_of(status: os.stat_result) -> Stamp:
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


def stamp_at(path: str) -> Stamp | None:
    try:
        return stamp_of(os.stat(path))
    except (OSError, ValueError):
        return None


def is_settled(stamp: Stamp, now: int | None = None) -> bool:
    """Return whether any write after `now` (in nanoseconds) is sure to change this stamp."""
    changed = stamp[1] if os.name == "posix" else stamp[0]
    return (now or time.time_ns()) - changed > (_TICK_NS if changed % 10_000_000 else _COARSE_TICK_NS)


def read_file(path: str, limit: int, *, pipe_allowed: bool = False) -> bytes:
    """Every failure is an OSError, which `cause_of` words. A pipe could wait for ever, so it must be allowed."""
    try:
        status = os.stat(path)
    except ValueError:
        raise OSError(None, "not a valid path") from None
    if not stat.S_ISREG(status.st_mode) and not pipe_allowed:
        raise OSError(None, "not a regular file")
    if status.st_size > limit:
        raise TooLarge(limit)
    with open(path, "rb") as file:
        return read_stream(file, limit)


def read_stream(stream: BufferedIOBase, limit: int) -> bytes:
    """In blocks, since asking for `limit` bytes at once would reserve them all."""
    return b"".join(blocks_of(stream, limit))


def blocks_of(stream: BufferedIOBase, limit: int) -> "Iterator[bytes]":
    """Yield the bytes as they arrive."""
    size = 0
    while block := stream.read1(_BLOCK):
        size += len(block)
        if size > limit:
            raise TooLarge(limit)
        yield block


def cause_of(error: OSError | ValueError) -> str:
    """Word the failure of a file or a process for the middle of a message, without its path."""
    cause = getattr(error, "strerror", None) or "not a valid path"
    return cause[:1].lower() + cause[1:]
