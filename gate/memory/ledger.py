"""What must outlive the store's own file: where its backups are, and which ids must never come back from one."""

from collections.abc import Iterable
from hashlib import sha256

from gate.memory import sidecar
from gate.memory.database import translated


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


def note_backup(store: str, backup: str, day: str) -> None:
    with translated(store):
        sidecar.append(_path(store), {"backup": backup, "day": day}, durable=True)


def backups(store: str) -> dict[str, str]:
    """Return the day on which each backup was made, by its path."""
    with translated(store):
        return {line["backup"]: line["day"] for line in sidecar.read(_path(store)) if "backup" in line}
