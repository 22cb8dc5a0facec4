"""Find the data that ships with the package."""

import os

from gate.errors import GateError

_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def shipped(*segments: str) -> str:
    """Return the path of something under `patterns/` or `hooks/`: inside a wheel, or beside a checkout's package."""
    for base in (_PACKAGE, os.path.dirname(_PACKAGE)):
        if os.path.isdir(os.path.join(base, segments[0])):
            return os.path.join(base, *segments)
    raise GateError(f"this installation lacks its {segments[0]} folder; reinstall presend-gate")
