"""Make the backups of the store at a path, erase from them, let them expire, and read one."""

import os
import re
from contextlib import suppress
from glob import escape, glob
from typing import TYPE_CHECKING

from gate.errors import StoreError, UsageError
from gate.memory.records import case_of, days_after, now
from gate.memory.sqlite import index, ledger, side_files, sql
from gate.memory.sqlite.database import Database, ForeignFile, connect, in_memory, translated
from gate.memory.sqlite.transaction import SqliteTransaction
from gate.memory.values import Batch, Closure, DamagedStore
from gate.policy.model import MemorySettings
from gate.system.files import is_there

if TYPE_CHECKING:
    from gate.memory.store import Choice

BACKUP_DAYS = 30
# A backup has no index. This stands in the analyser's place, with the store's path, until someone writes to the file.
_BACKUP_OF = "backup of "
_APPLICATION_ID = slice(68, 72)  # in SQLite's header
_DEFAULT_NAME = re.compile(r"(?P<path>.*\.backup-(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)T[\d.Z]+\.db)(\.\w+\.tmp)?")


def make(database: Database, target: str | None, today: str) -> str:
    stamp = now().replace("-", "").replace(":", "")
    target = os.path.realpath(target) if target else side_files.beside(database.path, f"backup-{stamp}.db")
    if os.path.lexists(target) and not _is_backup(database.path, target):
        raise UsageError(f"{target}: this exists and is not a backup of this memory; name a new file")
    with in_memory(database.path) as copy:
        index.drop(copy)
        copy.rows(sql.DROP_VECTORS)
        copy.rows(sql.DROP_LEDGER)
        copy.rows(sql.SET_ANALYSER, analyser=_mark(database.path))
        copy.rows(sql.COMPACT)
        ledger.note_backup(database.path, target, today)
        ledger.copy_into(database)
        copy.save(target)
    return target


def _mark(store: str) -> str:
    return _BACKUP_OF + os.fsencode(os.path.realpath(store)).decode(errors="replace")


def _is_backup(store: str, path: str) -> bool:
    with suppress(StoreError), connect(path, read_only=True) as database:
        mark = database.state()[0]
        has_moved = mark.startswith(_BACKUP_OF) and not is_there(mark.removeprefix(_BACKUP_OF))
        return mark == _mark(store) or (has_moved and path in _made(store))
    return False


def _made(store: str) -> dict[str, str]:
    """Return each backup's day by its path. Those beside the store are known by name, whatever the ledger says."""
    days = {}
    for path in glob(f"{escape(side_files.beside(store, 'backup-'))}*"):
        if named := _DEFAULT_NAME.fullmatch(path):
            days[named["path"]] = "{year}-{month}-{day}".format_map(named.groupdict())
    return days | ledger.backups(store)


def in_place(store: str) -> list[str]:
    """Return the backups that still lie where they were made, or may: a closed folder hides what it holds."""
    return [path for path in _made(store) if is_there(path) and not os.path.isdir(path) and not _is_text(path)]


def _is_text(path: str) -> bool:
    """Then the name has been given to something else. Any other file may be a backup with a damaged header."""
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            return not any(b"\0" in block for block in iter(lambda: file.read(1 << 20), b""))
    return False


def erase(store: str, settings: MemorySettings, user: str | None, choose: "Choice | None") -> None:
    """Erase what is chosen in each backup, and all that the ledger calls gone, which an earlier run may have missed."""
    failures = []
    for path in in_place(store):
        try:
            with connect(path) as backup:
                with backup.transaction(write=True):
                    records, grants = choose(SqliteTransaction(backup, settings, user)) if choose else ([], [])
                    gone = ledger.gone(store, backup.column(sql.ALL_IDS))
                    ids = [record.id for record in records]
                    ledger.note_gone(store, {*ids, *grants} - gone)
                    index.erase(backup, [*gone, *ids], [*gone, *grants])
                backup.rows(sql.COMPACT)
        except StoreError:
            failures.append(path)
    if failures:
        problem = "erased from the store, but this backup could not be changed"
        raise StoreError(f"{', '.join(failures)}: {problem}; delete or repair it, and run the command again")


def copies_with_erased(store: str) -> list[str]:
    """Return the copies and renamed backups beside the store that hold something erased from it.

    They are only named: nothing tells a copy from a second store that is in use.
    """
    known = {os.path.realpath(path) for path in (store, *in_place(store))}
    copies = []
    for path in sorted(glob(f"{escape(os.path.dirname(os.path.realpath(store)))}/*", include_hidden=True)):
        with suppress(OSError, StoreError):
            # Closing another name of an open store would drop this process's locks on it.
            if os.path.realpath(path) not in known and not os.path.samefile(path, store) and _is_store(path):
                with connect(path, read_only=True) as copy:
                    if ledger.gone(store, copy.column(sql.ALL_IDS)):
                        copies.append(path)
    return copies


def _is_store(path: str) -> bool:
    """Go by the header, so that another program's database is never opened as one."""
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return file.read(_APPLICATION_ID.stop)[_APPLICATION_ID] == sql.APPLICATION_ID.to_bytes(4)


def drop_unfinished(store: str) -> None:
    """Delete what a killed `make` left of a backup. Call this inside a write, so that none is being made."""
    for path in _made(store):
        for scratch in glob(f"{escape(path)}.{'[0-9a-f]' * 12}.tmp"):
            with translated(scratch):
                os.unlink(scratch)


def expire(store: str, settings: MemorySettings, today: str, *, dry_run: bool) -> list[str]:
    days, made = settings.backup_days or BACKUP_DAYS, _made(store)
    expired = [path for path, day in made.items() if days_after(day, days) < today and _is_backup(store, path)]
    if not dry_run:
        for path in expired:
            with translated(path):
                os.unlink(path)
    return expired


def read(store: str, settings: MemorySettings, backup: str) -> Batch:
    """Whatever was forgotten, purged, revoked or closed since, here or where the backup was made, stays so."""
    try:
        with connect(backup, read_only=True) as database, database.transaction():
            database.verify()
            batch, origin = SqliteTransaction(database, settings, None).export(None), database.state()[0]
    except DamagedStore as error:
        raise StoreError(str(error)) from None  # a damaged backup is no reason to replace the store
    batch = _still_true(batch, store)
    return _still_true(batch, origin.removeprefix(_BACKUP_OF)) if origin.startswith(_BACKUP_OF) else batch


def _still_true(batch: Batch, store: str) -> Batch:
    if os.path.isfile(store):
        with suppress(DamagedStore, ForeignFile), connect(store, read_only=True) as database:
            ledger.mend(database)
    ledger.require_whole(store)
    gone, days = ledger.gone(store, batch.ids()), ledger.closures(store)
    closures = {closure.context: closure for closure in batch.closures}
    for _, record in batch.records:
        if (case := case_of(record.context)) and (closed := days.get(ledger.mark_of(record.id))):
            closures[case] = Closure(case, *closed)
    return Batch(
        [(place, record) for place, record in batch.records if record.id not in gone],
        [(place, grant) for place, grant in batch.grants if grant.id not in gone],
        list(closures.values()),
    )
