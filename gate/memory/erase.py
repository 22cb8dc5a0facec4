"""Erase records for good: from the store and its index, from its backups, and from the usage log."""

from collections.abc import Callable
from dataclasses import dataclass, field

from gate.errors import StoreError, UsageError
from gate.memory.entries import NO_SUCH_RECORD, Selector, selected
from gate.memory.records import Record, days_after, record_from
from gate.memory.sqlite import backups, index, ledger, sql, usage
from gate.memory.sqlite.database import Database, translated
from gate.memory.store import StoreFile


@dataclass(frozen=True, slots=True)
class Erasure:
    """What was erased or, in a dry run, would be."""

    records: tuple[Record, ...]
    grants: tuple[str, ...]  # ids
    backups: tuple[str, ...] = field(repr=False)  # the files that it is erased from too
    expired_backups: tuple[str, ...] = field(default=(), repr=False)  # the files that are deleted


_Choice = Callable[[Database], tuple[list[Record], list[str]]]


def forget(store: StoreFile, chosen: Selector, *, dry_run: bool) -> Erasure:
    if chosen.ids == [] or not any(chosen):
        raise UsageError("say what to forget: an id, a context or a source")
    whole_context = None if chosen.ids or chosen.source else chosen.context

    if chosen.ids:
        # A mistyped id must not read as "erased". One that is gone already may be given again, to finish its backups.
        with store.open() as database:
            missing = set(chosen.ids) - {record.id for record in selected(database, chosen)}
        if not ledger.gone(store.path).issuperset(map(ledger.mark_of, missing)):
            raise UsageError(NO_SUCH_RECORD)

    def choose(database: Database) -> tuple[list[Record], list[str]]:
        records = selected(database, chosen)
        return records, _grants_on(database, records, context=whole_context, ended="")

    return _erase(store, choose, dry_run=dry_run)


def purge(store: StoreFile, today: str, *, dry_run: bool) -> Erasure:
    def choose(database: Database) -> tuple[list[Record], list[str]]:
        records = list(map(record_from, database.rows(sql.EXPIRED, today=today)))
        return records, _grants_on(database, records, context=None, ended=today)

    expired = tuple(backups.expired(store, today))
    if not dry_run:
        backups.drop_expired(store, today)
        with translated(store.path):
            usage.scrub(store.path, (), before=days_after(today, -usage.KEPT_DAYS))
    # A backup is not asked what has expired: it may be older than the keep or the reopening that saved a record.
    erasure = _erase(store, choose, dry_run=dry_run, ask_backups=False)
    return Erasure(erasure.records, erasure.grants, erasure.backups, expired)


def _grants_on(database: Database, records: list[Record], *, context: str | None, ended: str) -> list[str]:
    ids = [record.id for record in records]
    return [grant for (grant,) in database.rows(sql.GRANTS_ON, ids=ids, context=context, ended=ended)]


def _erase(store: StoreFile, choose: _Choice, *, dry_run: bool, ask_backups: bool = True) -> Erasure:
    with store.open() as database:
        with database.transaction(write=not dry_run):
            records, grants = choose(database)
            ids = [record.id for record in records]
            if not dry_run:
                _delete(store, database, ids, grants)
        if not dry_run:
            # Deleting zeroes a row, but not the copies that were left behind as pages split.
            database.rows(sql.COMPACT)
    if not dry_run:
        _erase_from_backups(store, choose if ask_backups else lambda _: ([], []), ids, grants)
    return Erasure(tuple(records), tuple(grants), tuple(backups.in_place(store)))


def _delete(store: StoreFile, database: Database, ids: list[str], grants: list[str]) -> None:
    # The files beside the store come first: after a crash, the same command finds the same ids and finishes the job.
    backups.drop_unfinished(store)
    if ids or grants:
        ledger.note_gone(store.path, [*ids, *grants])
        with translated(store.path):
            usage.scrub(store.path, {*ids, *grants})
        _delete_rows(database, ids, grants)


def _delete_rows(database: Database, ids: list[str], grants: list[str]) -> None:
    index.unfile_records(database, ids)
    for statement in sql.ERASE:
        database.rows(statement, ids=ids, grants=grants)


def _erase_from_backups(store: StoreFile, choose: _Choice, ids: list[str], grants: list[str]) -> None:
    failures: list[str] = []
    gone = ledger.gone(store.path)  # with whatever an earlier run could not reach
    for backup in backups.opened(store, failures):
        try:
            with backup.transaction(write=True):
                its_records, its_grants = choose(backup)
                ledger.note_gone(store.path, {*(record.id for record in its_records), *its_grants} - {*ids, *grants})
                doomed = [entry for (entry,) in backup.rows(sql.ALL_IDS) if ledger.mark_of(entry) in gone]
                _delete_rows(backup, [*doomed, *(record.id for record in its_records)], [*doomed, *its_grants])
            backup.rows(sql.COMPACT)
        except StoreError:
            failures.append(backup.path)
    if failures:
        problem = "erased from the store, but this backup could not be changed"
        raise StoreError(f"{', '.join(failures)}: {problem}; delete it, or make it writable and run the command again")
