"""Keep the result of slow work between runs, in files that only the user can read.

A cache is an optimisation only: one that is missing, stale, damaged or unwritable changes no verdict.
"""

import json
import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from gate.system.digests import blake2b, sha256
from gate.system.userdirs import cache_dir, write_private
from gate.version import __version__

_KEPT_SECONDS = 30 * 24 * 3600


class Slot:
    """One file of the cache. It holds one result, so what the user deletes from a policy leaves with the next run."""

    def __init__(self, name: str, suffix: str = ".json") -> None:
        self.path = os.path.join(cache_dir(), sha256(os.fsencode(name)).hexdigest()[:32] + suffix)

    def load(self, inputs: Iterable[bytes] = ()) -> Any:
        """Return the value that was saved for these inputs, or None."""
        with suppress(OSError), open(self.path, "rb") as file:
            seal, payload = file.readline().strip(), file.read()
            if seal == _seal(inputs, payload):
                return json.loads(payload)
        return None

    def save(self, value: object, inputs: Iterable[bytes] = ()) -> Any:
        """Return the value as `load` will: JSON turns tuples into lists."""
        payload = json.dumps(value, separators=(",", ":")).encode()
        self.write(_seal(inputs, payload) + b"\n" + payload)
        return json.loads(payload)

    def write(self, data: bytes) -> None:
        """For a format that carries its own checksums."""
        with suppress(OSError):
            write_private(self.path, data)
            _drop_old_slots()


def cached(name: str, inputs: list[bytes], build: Callable[[], Any]) -> Any:
    """Return `build()`, or its stored result while `inputs` are unchanged."""
    slot = Slot(name)
    stored = slot.load(inputs)
    return slot.save(build(), inputs) if stored is None else stored


def file_bytes(paths: Iterable[str]) -> list[bytes]:
    """Read the files that a cached result depends on."""
    contents = []
    for path in paths:
        with open(path, "rb") as file:
            contents.append(file.read())
    return contents


def _seal(inputs: Iterable[bytes], payload: bytes) -> bytes:
    digest = blake2b(__version__.encode())
    for data in (*inputs, payload):
        digest.update(b"%d:" % len(data))
        digest.update(data)
    return digest.hexdigest().encode()


def _drop_old_slots() -> None:
    """Nothing else would remove what belongs to a policy that is no longer used."""
    for folder, _, names in os.walk(cache_dir()):
        for name in names:
            status = os.stat(path := os.path.join(folder, name))
            if time.time() - max(status.st_atime, status.st_mtime) > _KEPT_SECONDS:
                os.unlink(path)
