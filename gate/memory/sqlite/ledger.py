"""What must outlive the store's own file: where its backups are, and what a restore must not undo.

The store keeps a copy of the lines about backups and erasures, so either file can be lost while the other stands.
"""

import os
import re
from collections.abc import Iterable
from hashlib import sha256

from gate.errors import StoreError
from gate.memory.absence import LEDGER
from gate.memory.sqlite import side_files, sql
from gate.memory.sqlite.database import Database
from gate.memory.sqlite.side_files import is_texts
from gate.system import journal
from gate.system.journal import Line


def _is_sound(line: Line) -> bool:
    if "backup" in line:
        return is_texts([*line.values()]) and bool(re.fullmatch(r"\d{4}-\d\d-\d\d", line.get("day", "")))
    if "case" in line:
        days = line.get("days")
        return is_texts(line["case"]) and (days == [None, None] or (is_texts(days) and len(line["days"]) == 2))
    return is_texts(line.get("gone"))


def _parsed(written: bytes) -> Line | None:
    line = journal.decoded(written)
    return line if line and _is_sound(line) else None


def _written(store: str) -> list[bytes]:
    return (side_files.read(store, LEDGER) or b"").splitlines()


def _lines(store: str) -> list[Line]:
    return list(filter(None, map(_parsed, _written(store))))


def _append(store: str, line: Line) -> None:
    side_files.append(store, LEDGER, journal.encoded(line))


def copy_into(database: Database) -> None:
    """Call this inside a write. Closures are left out: the store has them, and their order counts."""
    lines = [written for written in _written(database.path) if (line := _parsed(written)) and "case" not in line]
    database.rows(sql.LEDGER_SCHEMA)
    database.insert(sql.ADD_LEDGER_LINE, [(written,) for written in lines])


def mend(database: Database) -> None:
    """Give the ledger back the lines that it has lost."""
    if database.rows(sql.HAS_LEDGER):
        held = set(_written(database.path))
        if lost := [written for written in database.column(sql.LEDGER_LINES) if written not in held]:
            side_files.append(database.path, LEDGER, b"".join(b"\n" + written for written in lost))


def require_whole(store: str) -> None:
    """Raise if the ledger shows signs of a loss that has not been mended."""
    path, content = side_files.beside(store, LEDGER), side_files.read(store, LEDGER)
    if content is None:
        return
    loss = "so backups and erasures may be missing from it; put back a whole copy or, to go on without them,"
    if not content.strip():
        raise StoreError(f"{path}: the ledger has been emptied, {loss} delete the file")
    lines = content.splitlines()
    for number, written in enumerate(lines, 1):
        if written.strip() and not _parsed(written):
            # The start of a later line was left by a killed writer that was run again, or by a cut that was mended.
            is_made_good = any(later.startswith(written) and _parsed(later) for later in lines[number:])
            if not is_made_good:
                raise StoreError(f"{path}: line {number} of the ledger is damaged, {loss} delete that line")


def mark_of(entry_id: str) -> str:
    """An imported id may be a telling word, so only its digest is kept."""
    return sha256(entry_id.encode()).hexdigest()[:20]


def note_gone(store: str, ids: Iterable[str]) -> None:
    if marks := sorted(map(mark_of, ids)):
        _append(store, {"gone": marks})


def gone(store: str, ids: Iterable[str]) -> set[str]:
    marks = {mark for line in _lines(store) for mark in line.get("gone", ())}
    return {entry_id for entry_id in ids if mark_of(entry_id) in marks}


def note_closure(store: str, ids: Iterable[str], closed: str | None, until: str | None) -> None:
    """A case is known by its records, since a digest of a client's name could be guessed. No day means reopened."""
    _append(store, {"case": sorted(map(mark_of, ids)), "days": [closed, until]})


def closures(store: str) -> dict[str, tuple[str, str]]:
    """Return, by the mark of each record in a closed case, the day of closing and the last of its retention."""
    latest = {mark: line["days"] for line in _lines(store) for mark in line.get("case", ())}
    return {mark: (closed, until) for mark, (closed, until) in latest.items() if closed}


def note_backup(store: str, backup: str, day: str) -> None:
    _append(store, {"backup": backup, "day": day, "store": os.path.realpath(store)})


def backups(store: str) -> dict[str, str]:
    """Return the day on which each backup was made, by its path. One may have moved along with the store."""
    here, days = os.path.realpath(store), {}
    for line in _lines(store):
        if path := line.get("backup"):
            if (origin := line.get("store", here)) != here and not os.path.lexists(path):
                way = os.path.relpath(path, os.path.dirname(origin))
                path = os.path.normpath(os.path.join(os.path.dirname(here), way))
            days[path] = line["day"]
    return days
