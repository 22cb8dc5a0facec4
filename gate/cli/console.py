"""The standard streams, whatever the locale."""

from __future__ import annotations

import os
import sys
import time

from gate.errors import GateError, InputError
from gate.system.files import TooLarge, blocks_of, cause_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import TextIO

_PAUSE_SECONDS = 0.002


def prepare_streams() -> None:
    """Python gives None for a closed stream. Without errors the exit code still tells, but output must fail."""
    if sys.stdout is None:
        sys.stdout = os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    if sys.stderr is None:
        sys.stderr = os.fdopen(os.open(os.devnull, os.O_WRONLY), "w")
    if sys.stdin is not None and os.name == "posix":
        os.set_blocking(sys.stdin.fileno(), True)  # or a pause in the draft would read as its end


def write(text: str | bytes, stream: TextIO | None = None) -> None:
    """Write all of it, or fail. A closed pipe is a failure too, so that it can never turn a block into a pass."""
    stream = stream or sys.stdout
    rest = memoryview(text if isinstance(text, bytes) else text.encode(stream.encoding, "backslashreplace"))
    raw = getattr(stream.buffer, "raw", stream.buffer)
    try:
        stream.flush()
        while rest:
            if (written := raw.write(rest)) is None:  # a non-blocking pipe is full
                time.sleep(_PAUSE_SECONDS)
            rest = rest[written:]
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())  # or Python would fail again as it exits
        raise GateError(f"the output could not be written: {cause_of(error)}") from None


def notify(message: str) -> None:
    """Tell the person something on standard error. Each line is made safe for a terminal."""
    from gate.render.terminal import printable

    write("gate: " + "\n      ".join(map(printable, message.split("\n"))) + "\n", sys.stderr)


def notify_if_open(message: str) -> None:
    """A service need not keep standard error open, and after an error the exit code still tells."""
    try:  # noqa: SIM105 (contextlib is not worth its import on this path)
        notify(message)
    except GateError:
        pass


def complain(message: str) -> None:
    notify_if_open(f"error: {message}")


def use_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def read_standard_input(limit: int | None = None) -> bytes:
    """The default limit is a draft's."""
    return b"".join(pieces_of_standard_input(limit))


def pieces_of_standard_input(limit: int | None = None) -> Iterator[bytes]:
    """Yield the input as it arrives."""
    if limit is None:
        from gate.formats.collector import MAX_INPUT_BYTES

        limit = MAX_INPUT_BYTES
    if sys.stdin is None:
        raise InputError("standard input is closed; pipe a draft in, or name a file")
    if sys.stdin.isatty():
        notify("reading the draft from the terminal; end it with Ctrl-D")
    try:
        yield from blocks_of(sys.stdin.buffer, limit)  # type: ignore[arg-type]
    except TooLarge as error:
        raise InputError(f"standard input: {cause_of(error)}; send it in pieces") from None
    except OSError as error:
        raise InputError(f"standard input: {cause_of(error)}; pipe a draft in, or name a file") from None


def ask(question: str) -> bool | None:
    """Put a yes-or-no question to the person at the terminal, even if input is piped. None means nobody is there."""
    if not sys.stderr.isatty():
        return None
    try:
        with open("CON" if os.name == "nt" else "/dev/tty", "rb", buffering=0) as terminal:
            write(f"{question} [y/N] ", sys.stderr)
            return terminal.readline().strip().lower() in (b"y", b"yes")
    except OSError:
        return None


class Progress:
    """A counter that appears on a terminal once a run has lasted a second."""

    def __init__(self) -> None:
        self._next = time.monotonic() + 1 if sys.stderr.isatty() else float("inf")
        self._visible = False

    def show(self, done: int) -> None:
        if time.monotonic() >= self._next:
            self._next, self._visible = time.monotonic() + 0.1, True
            write(f"\rgate: {done:,} checked", sys.stderr)

    def clear(self) -> None:
        if self._visible:
            self._visible = False
            write("\r\x1b[K", sys.stderr)
