"""Keep the result of slow validation between runs, as JSON that only the user can read.

A cache is an optimisation only: one that is missing, stale, damaged or unwritable changes no verdict.
"""

import json
import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from hashlib import sha256
from typing import Any

from gate.userdirs import cache_dir, write_private
from gate.version import __version__

_KEPT_SECONDS = 30 * 24 * 3600


def cached(slot: str, inputs: Iterable[bytes], build: Callable[[], Any]) -> Any:
    """Return `build()`, or its stored result while `inputs` are unchanged.

    A slot holds one result, so what the user deletes from a policy leaves the cache with the next run.
    """
    key = sha256(__version__.encode())
    for data in inputs:
        key.update(b"%d:%b" % (len(data), data))
    path = os.path.join(cache_dir(), sha256(os.fsencode(slot)).hexdigest()[:32] + ".json")

    def seal(payload: bytes) -> bytes:
        return sha256(key.digest() + payload).hexdigest().encode()

    with suppress(OSError), open(path, "rb") as file:
        stored_seal, payload = file.readline().strip(), file.read()
        if stored_seal == seal(payload):
            return json.loads(payload)
    payload = json.dumps(build(), separators=(",", ":")).encode()
    with suppress(OSError):
        write_private(path, seal(payload) + b"\n" + payload)
        _drop_old_slots()
    return json.loads(payload)


def file_bytes(paths: Iterable[str]) -> list[bytes]:
    """Read the files that a cached result depends on."""
    contents = []
    for path in paths:
        with open(path, "rb") as file:
            contents.append(file.read())
    return contents


def _drop_old_slots() -> None:
    for entry in os.scandir(cache_dir()):
        if entry.name.endswith(".json") and time.time() - entry.stat().st_mtime > _KEPT_SECONDS:
            os.unlink(entry.path)
