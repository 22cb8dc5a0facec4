"""What must outlive the store's own file: where its backups are, and what a restore must not undo."""

from collections.abc import Iterable
from hashlib import sha256

from gate.memory.sqlite import sidecar
from gate.memory.sqlite.database import translated


def _path(store: str) -> str:
    return sidecar.beside(store, "ledger.jsonl")


def mark_of(entry_id: str) -> str:
    """An imported id may be a telling word, so only its digest is kept."""
    return sha256(entry_id.encode()).hexdigest()[:20]


def note_gone(store: str, ids: Iterable[str]) -> None:
    if marks := sorted(map(mark_of, ids)):
        with translated(store):
            sidecar.append(_path(store), {"gone": marks}, durable=True)


def gone(store: str) -> set[str]:
    with translated(store):
        return {mark for line in sidecar.read(_path(store)) for mark in line.get("gone", ())}


def note_closure(store: str, ids: Iterable[str], closed: str | None, until: str | None) -> None:
    """A case is known by its records, since a digest of a client's name could be guessed. No day means reopened."""
    with translated(store):
        sidecar.append(_path(store), {"case": sorted(map(mark_of, ids)), "days": [closed, until]}, durable=True)


def closures(store: str) -> dict[str, tuple[str, str]]:
    """Return, by the mark of each record in a closed case, the day of closing and the last of its retention."""
    with translated(store):
        latest = {mark: line["days"] for line in sidecar.read(_path(store)) for mark in line.get("case", ())}
    return {mark: (closed, until) for mark, (closed, until) in latest.items() if closed}


def note_backup(store: str, backup: str, day: str) -> None:
    with translated(store):
        sidecar.append(_path(store), {"backup": backup, "day": day}, durable=True)


def backups(store: str) -> dict[str, str]:
    """Return the day on which each backup was made, by its path."""
    with translated(store):
        return {line["backup"]: line["day"] for line in sidecar.read(_path(store)) if "backup" in line}
