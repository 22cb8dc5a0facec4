"""Seeded mutation fuzzing, shared by the targets in this folder.

A target calls `fuzz(read, samples)`. `read` takes bytes and must return or raise `GateError`; any other
exception, or a slow input, is a failure, and the input is saved so that it can become a test.
"""

import argparse
import random
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path

from gate.errors import GateError, UnexpectedError

Mutator = Callable[[random.Random, bytes], bytes]
AWKWARD = [
    *(bytes([byte]) for byte in b"\x00\xff\r\n\t \"'\\<>()[]{},;:=*%&@#"),
    *(text.encode() for text in ("\r\n", "\n\n", "-1", "0", "9" * 30, "1e999", "İ", "ß", "\u200b", "\ufeff", "²", "۴")),
]


class TooSlow(BaseException):
    """Not an `Exception`, so that no reader can take it for a damaged file."""


def mutate(rng: random.Random, data: bytes, tokens: Sequence[bytes] = ()) -> bytes:
    """Return `data` after a few random edits; `tokens` are pieces of the format's own syntax."""
    for _ in range(rng.choice((1, 1, 2, 3, 8))):
        start = rng.randint(0, len(data))
        end = min(len(data), start + rng.choice((0, 1, 1, 4, 16, 200)))
        token = rng.choice(tokens if tokens and rng.random() < 0.6 else AWKWARD)
        elsewhere = rng.randint(0, len(data))
        pieces = (b"", token, token, rng.randbytes(end - start), data[elsewhere : elsewhere + 80])
        piece = rng.choice(pieces) * (rng.choice((2, 50, 3000)) if rng.random() < 0.05 else 1)
        data = data[:start] if rng.random() < 0.02 else data[:start] + piece + data[end:]
    return data


def fuzz(
    read: Callable[[bytes], object],
    samples: Sequence[bytes],
    *,
    tokens: Sequence[bytes] = (),
    mutator: Mutator | None = None,
) -> None:
    """Parse the command line, run until the time is up, and exit 1 if anything failed."""
    parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
    parser.add_argument("--seconds", type=float, default=600, help="of CPU time")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--slow", type=float, default=5, help="CPU seconds after which one input counts as a hang")
    parser.add_argument("--out", type=Path, help="folder for failing inputs (default: a temporary one)")
    options = parser.parse_args()

    signal.signal(signal.SIGPROF, _interrupt)
    rng = random.Random(options.seed)
    runs = refused = 0
    failures: set[tuple[str, str, int | None]] = set()
    deadline = time.process_time() + options.seconds
    while time.process_time() < deadline:
        sample = rng.choice(samples)
        data = mutator(rng, sample) if mutator else mutate(rng, sample, tokens)
        runs += 1
        try:
            signal.setitimer(signal.ITIMER_PROF, options.slow)
            read(data)
        except (Exception, TooSlow) as error:
            # An UnexpectedError is the API's own net round a crash.
            if isinstance(error, GateError) and not isinstance(error, UnexpectedError):
                refused += 1
                continue
            frame = traceback.extract_tb(error.__traceback__)[-2 if isinstance(error, TooSlow) else -1]
            if (failure := (type(error).__name__, frame.filename, frame.lineno)) not in failures:
                failures.add(failure)
                options.out = options.out or Path(tempfile.mkdtemp(prefix="gate-fuzz-"))
                options.out.mkdir(parents=True, exist_ok=True)
                (saved := options.out / f"seed-{options.seed}-run-{runs}").write_bytes(data)
                print("{} at {}:{}; input saved as {}".format(*failure, saved), flush=True)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    print(f"{runs:,} inputs, {refused:,} refused with a GateError, {len(failures)} distinct failures")
    sys.exit(bool(failures))


def _interrupt(*_: object) -> None:
    raise TooSlow
