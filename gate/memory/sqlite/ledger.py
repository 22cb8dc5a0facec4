"""What must outlive the store's own file: where its backups are, and what a restore must not undo."""

from collections.abc import Iterable
from hashlib import sha256

from gate.memory.sqlite.side_files import append, read

_LEDGER = "ledger.jsonl"


def mark_of(entry_id: str) -> str:
    """An imported id may be a telling word, so only its digest is kept."""
    return sha256(entry_id.encode()).hexdigest()[:20]


def note_gone(store: str, ids: Iterable[str]) -> None:
    if marks := sorted(map(mark_of, ids)):
        append(store, _LEDGER, {"gone": marks})


def gone(store: str, ids: Iterable[str]) -> set[str]:
    marks = {mark for line in read(store, _LEDGER) for mark in line.get("gone", ())}
    return {entry_id for entry_id in ids if mark_of(entry_id) in marks}


def note_closure(store: str, ids: Iterable[str], closed: str | None, until: str | None) -> None:
    """A case is known by its records, since a digest of a client's name could be guessed. No day means reopened."""
    append(store, _LEDGER, {"case": sorted(map(mark_of, ids)), "days": [closed, until]})


def closures(store: str) -> dict[str, tuple[str, str]]:
    """Return, by the mark of each record in a closed case, the day of closing and the last of its retention."""
    latest = {mark: line["days"] for line in read(store, _LEDGER) for mark in line.get("case", ())}
    return {mark: (closed, until) for mark, (closed, until) in latest.items() if closed}


def note_backup(store: str, backup: str, day: str) -> None:
    append(store, _LEDGER, {"backup": backup, "day": day})


def backups(store: str) -> dict[str, str]:
    """Return the day on which each backup was made, by its path."""
    return {line["backup"]: line["day"] for line in read(store, _LEDGER) if "backup" in line}
