"""The usage log. A line holds a day, an event, ids and counts: never a text, a query or a context's name."""

from collections.abc import Collection

from gate.memory.sqlite import sidecar
from gate.memory.sqlite.sidecar import Line

KEPT_DAYS = 365


def _path(store: str) -> str:
    return sidecar.beside(store, "usage.jsonl")


def log(store: str, day: str, event: str, **figures: int | list[str]) -> bool:
    """Return whether the line was written. A full disk must change neither a verdict nor a recall."""
    try:
        sidecar.append(_path(store), {"day": day, "event": event, **{k: v for k, v in figures.items() if v}})
    except OSError:
        return False
    return True


def events(store: str) -> list[Line]:
    return sidecar.read(_path(store))


def scrub(store: str, ids: Collection[str], *, before: str = "") -> None:
    """Take these ids out of every line, and drop the lines of days before `before`."""

    def without(line: Line) -> Line | None:
        if line.get("day", "") < before:
            return None
        return {k: [item for item in v if item not in ids] if isinstance(v, list) else v for k, v in line.items()}

    sidecar.rewrite(_path(store), without)
