"""Write and look up records: add, correct, label, keep, and close a case."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from typing import NamedTuple

from gate.audience.contexts import UNLABELLED, is_within
from gate.errors import UsageError
from gate.memory.recall import is_closed
from gate.memory.records import (
    Keep,
    Record,
    case_of,
    days_after,
    default_until,
    record_from,
    record_row,
    retention_days,
    valid_place,
    valid_text,
)
from gate.memory.sqlite import index, ledger, sql
from gate.memory.sqlite.database import Database
from gate.memory.store import StoreFile

NO_SUCH_RECORD = "no record in reach has this id; `gate memory history` lists them"
CLOSED_CASE = "the case is closed and takes no writes; `gate memory reopen` opens it again"


class Selector(NamedTuple):
    """Records that meet every condition given, with all their versions. A context takes in those below it."""

    ids: list[str] | None = None
    context: str | None = None
    source: str | None = None


def selector(ids: str | Iterable[str] | None, context: str | None, source: str | None) -> Selector:
    """An empty value is refused: an unset shell variable must not widen a selection."""
    several = isinstance(ids, Iterable) and not isinstance(ids, str)
    listed = None if ids is None else [valid_text(one, "an id") for one in (ids if several else [ids])]
    return Selector(
        listed,
        None if context is None else valid_place(context),
        None if source is None else valid_text(source, "the source"),
    )


def selected(database: Database, chosen: Selector) -> list[Record]:
    return list(map(record_from, database.rows(sql.SELECTED, **chosen._asdict())))


def versions(database: Database, record_id: str, boundary: str | None = None) -> list[Record]:
    """Return a fact's versions, oldest first. One beyond the boundary is as if it did not exist."""
    found = list(map(record_from, database.rows(sql.VERSIONS, id=valid_text(record_id, "an id"))))
    if not found or (boundary and not is_within(found[0].context, boundary)):
        raise UsageError(NO_SUCH_RECORD)
    return found


def _add_context(database: Database, context: str) -> None:
    case = case_of(context)
    for name in filter(None, (case, context)):
        database.rows(sql.ADD_CONTEXT, context=name, case=case)


def insert(database: Database, records: Sequence[Record], analyses: Mapping[str, index.Analysis]) -> None:
    """`analyses` is by text, and is made beforehand so that the store is locked only briefly."""
    for context in dict.fromkeys(record.context for record in records):
        _add_context(database, context)
    database.insert(sql.ADD_RECORD, [(*record_row(record), record.corrects, record.id) for record in records])
    index.file_records(database, {r.id: analyses.get(r.text) or index.analyse(r.text) for r in records})


def add(store: StoreFile, record: Record) -> Record:
    analysis = index.analyse(record.text)
    with store.writing(create=record.corrects is None) as database:
        if is_closed(database, record.context):
            raise UsageError(CLOSED_CASE)
        if record.corrects:
            latest = versions(database, record.corrects)[-1]
            if latest.id != record.corrects:
                raise UsageError(f"this record has been corrected already; correct its latest version, {latest.id}")
            if latest.context != record.context:
                raise UsageError("a correction stays in the context of what it corrects; leave the context out")
            record = replace(record, sensitive=record.sensitive or latest.sensitive, keep=latest.keep)
        insert(database, [record], {record.text: analysis})
        return versions(database, record.id)[-1]


def history(records: list[Record], chosen: Selector, step: str | None) -> list[Record]:
    """Return the selected records or, with a step, the latest versions as they stood when it last wrote."""
    if chosen.ids and not records:
        raise UsageError(NO_SUCH_RECORD)
    if step is None:
        return records
    ends = [number for number, record in enumerate(records, 1) if record.step == step]
    if not ends:
        raise UsageError("no record in reach was written by this step; `gate memory history` shows the steps")
    corrected = {record.corrects for record in records[: ends[-1]]}
    return [record for record in records[: ends[-1]] if record.id not in corrected]


def label(store: StoreFile, chosen: Selector, context: str, today: str) -> list[Record]:
    if context == UNLABELLED:
        raise UsageError("name the context that the records belong to, such as 'personal'")
    with store.writing() as database:
        if is_closed(database, context):
            raise UsageError(CLOSED_CASE)
        return selected(
            database, Selector(label_in(database, chosen, context, default_until(context, store.settings, today)))
        )


def label_in(database: Database, chosen: Selector, context: str, until: str) -> list[str]:
    records = selected(database, chosen._replace(context=UNLABELLED))
    ids = [record.id for record in records]
    if not ids or not set(chosen.ids or ()).issubset(ids):
        raise UsageError("only unlabelled records can be labelled; see `gate memory history --context unlabelled`")
    _add_context(database, context)
    index.unfile_records(database, ids)
    database.rows(sql.LABEL, ids=ids, context=context, until=until)
    index.file_records(database, {record.id: index.analyse(record.text) for record in records})
    return ids


def keep(store: StoreFile, record_id: str, kept: Keep) -> Record:
    with store.writing() as database:
        latest = versions(database, record_id)[-1]
        database.rows(sql.KEEP, id=latest.id, **asdict(kept))
        return versions(database, latest.id)[-1]


def set_closed(store: StoreFile, case: str, today: str | None) -> str | None:
    """Close a case today, or with no day reopen it. Return the last day of its retention."""
    if case_of(case) != case:
        raise UsageError("only a whole case opens and closes; name one, as in 'case/acme'")
    with store.writing() as database:
        if not (state := database.rows(sql.CLOSED, case=case)):
            raise UsageError("the memory holds nothing of this case; check its name with `gate memory history`")
        closed = today and (state[0][0] or today)  # closing twice does not restart the clock
        until = closed and days_after(closed, retention_days(case, store.settings))
        ledger.note_closure(store.path, (one for (one,) in database.rows(sql.IDS_OF_CASE, case=case)), closed, until)
        database.rows(sql.CLOSE, case=case, closed=closed, until=until)
        return until
