"""Find and read the data that ships with the package."""

import os
from functools import cache
from typing import Any

from gate.errors import GateError
from gate.system.cache import cached, file_bytes

_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def shipped(*segments: str) -> str:
    """Return the path of something under `patterns/` or `hooks/`: inside a wheel, or beside a checkout's package."""
    for base in (_PACKAGE, os.path.dirname(_PACKAGE)):
        if os.path.isdir(os.path.join(base, segments[0])):
            return os.path.join(base, *segments)
    raise GateError(f"this installation lacks its {segments[0]} folder; reinstall presend-gate")


@cache
def shipped_table(name: str) -> dict[str, Any]:
    """Read a small TOML table from patterns/."""
    path = shipped("patterns", name)
    (content,) = file_bytes([path])

    def parse() -> dict[str, Any]:
        import tomllib

        return tomllib.loads(content.decode())

    table: dict[str, Any] = cached(path, [content], parse)
    return table
