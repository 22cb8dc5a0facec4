"""Make backups, find them again, let them expire, and restore from one."""

import os
from collections.abc import Iterator
from contextlib import suppress
from glob import escape, glob

from gate.errors import StoreError, UsageError
from gate.memory.records import case_of, days_after, now
from gate.memory.sqlite import index, ledger, sidecar, sql
from gate.memory.sqlite.database import DamagedStore, Database, ForeignFile, blank, connect, translated
from gate.memory.store import StoreFile
from gate.memory.transfer.merge import Batch, Closure, Imported, batch_of, merge
from gate.system.userdirs import write_private

BACKUP_DAYS = 30
# A backup has no index. This stands in the analyser's place, with the store's path, until someone writes to the file.
_BACKUP_OF = "backup of "


def make(store: StoreFile, target: str | None, today: str) -> str:
    if not store.exists():
        raise StoreError(f"{store.path}: there is no memory store to back up; `gate memory add` creates one")
    stamp = now().replace("-", "").replace(":", "")
    target = os.path.realpath(target) if target else sidecar.beside(store.path, f"backup-{stamp}.db")
    if os.path.lexists(target) and not _is_backup(store, target):
        raise UsageError(f"{target}: this exists and is not a backup of this memory; name a new file")
    # Under the write lock, a fact cannot be forgotten between the copy and the ledger's line about it.
    with store.writing() as database, blank(target) as copy, translated(target):
        database.verify()
        copy.connection.deserialize(database.connection.serialize())
        index.drop(copy)
        copy.rows(sql.SET_ANALYSER, analyser=_BACKUP_OF + _name(store))
        copy.rows(sql.COMPACT)
        ledger.note_backup(store.path, target, today)
        write_private(target, copy.connection.serialize())
    drop_expired(store, today)
    return target


def _name(store: StoreFile) -> str:
    return os.fsencode(os.path.realpath(store.path)).decode(errors="replace")


def _is_backup(store: StoreFile, path: str) -> bool:
    with suppress(StoreError), connect(path, read_only=True) as database:
        return database.state()[0] == _BACKUP_OF + _name(store)
    return False


def in_place(store: StoreFile) -> list[str]:
    """Return the backups that still lie where they were made."""
    return [path for path in ledger.backups(store.path) if os.path.isfile(path)]


def opened(store: StoreFile, failures: list[str]) -> Iterator[Database]:
    for path in in_place(store):
        try:
            database = connect(path)
        except ForeignFile:
            continue  # the name has been given to something else
        except StoreError:
            failures.append(path)
            continue
        with database:
            yield database


def drop_unfinished(store: StoreFile) -> None:
    """Delete what a killed `make` left of a backup. Call this inside a write, so that none is being made."""
    for path in ledger.backups(store.path):
        for scratch in glob(f"{escape(path)}.{'[0-9a-f]' * 12}.tmp"):
            with translated(scratch):
                os.unlink(scratch)


def expired(store: StoreFile, today: str) -> list[str]:
    days = store.settings.backup_days or BACKUP_DAYS
    made = ledger.backups(store.path)
    return [path for path, day in made.items() if days_after(day, days) < today and _is_backup(store, path)]


def drop_expired(store: StoreFile, today: str) -> None:
    for path in expired(store, today):
        with translated(path):
            os.unlink(path)


def restore(store: StoreFile, backup: str, today: str, *, replace_damaged: bool) -> Imported:
    """Add what the store lacks. Whatever was forgotten, purged, revoked or closed since the backup stays so."""
    with connect(backup, read_only=True) as database, database.transaction():
        database.verify()
        batch, origin = batch_of(database), database.state()[0]
    batch = _still_true(batch, store.path)
    if origin.startswith(_BACKUP_OF):
        batch = _still_true(batch, origin.removeprefix(_BACKUP_OF))
    try:
        with store.open(may_be_new=True) as database:
            database.verify()
    except DamagedStore:
        if not replace_damaged:
            raise
        store.discard()
    with store.writing(create=True) as database:
        index.rebuild(database)  # `verify` cannot see damage inside its blobs
    return merge(store, batch, today, restoring=True)


def _still_true(batch: Batch, store: str) -> Batch:
    gone, days = ledger.gone(store), ledger.closures(store)
    closures = {closure.context: closure for closure in batch.closures}
    for _, record in batch.records:
        if (case := case_of(record.context)) and (closed := days.get(ledger.mark_of(record.id))):
            closures[case] = Closure(case, *closed)
    return Batch(
        [(place, record) for place, record in batch.records if ledger.mark_of(record.id) not in gone],
        [(place, grant) for place, grant in batch.grants if ledger.mark_of(grant.id) not in gone],
        list(closures.values()),
    )
