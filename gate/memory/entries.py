"""Write and look up records: add, correct, label, keep, and close a case."""

from collections.abc import Iterable
from dataclasses import replace

from gate.audience.contexts import UNLABELLED, is_within
from gate.errors import UsageError
from gate.memory.records import (
    Keep,
    Record,
    case_of,
    days_after,
    default_until,
    retention_days,
    valid_place,
    valid_text,
)
from gate.memory.store import Store, Transaction
from gate.memory.values import Closure, Selector

NO_SUCH_RECORD = "no record in reach has this id; `gate memory history` lists them"
CLOSED_CASE = "the case is closed and takes no writes; `gate memory reopen` opens it again"


def selector(ids: str | Iterable[str] | None, context: str | None, source: str | None) -> Selector:
    """An empty value is refused: an unset shell variable must not widen a selection."""
    if isinstance(ids, str) or not isinstance(ids, Iterable | None):
        ids = [ids]
    return Selector(
        None if ids is None else [valid_text(one, "an id") for one in ids],
        None if context is None else valid_place(context),
        None if source is None else valid_text(source, "the source"),
    )


def is_closed(held: Transaction, *contexts: str) -> bool:
    """Return whether any of these contexts is in a closed case."""
    cases = set(filter(None, map(case_of, contexts)))
    return bool(cases) and any(held.cases(cases).values())


def versions(held: Transaction, record_id: str, boundary: str | None = None) -> list[Record]:
    """Return a fact's versions, oldest first. One beyond the boundary is as if it did not exist."""
    found = held.records(Selector([valid_text(record_id, "an id")]))
    if not found or (boundary and not is_within(found[0].context, boundary)):
        raise UsageError(NO_SUCH_RECORD)
    return found


def add(store: Store, record: Record) -> Record:
    with store.writing(create=record.corrects is None, texts=[record.text]) as held:
        if is_closed(held, record.context):
            raise UsageError(CLOSED_CASE)
        if record.corrects:
            latest = versions(held, record.corrects)[-1]
            if latest.id != record.corrects:
                raise UsageError(f"this record has been corrected already; correct its latest version, {latest.id}")
            if latest.context != record.context:
                raise UsageError("a correction stays in the context of what it corrects; leave the context out")
            record = replace(record, sensitive=record.sensitive or latest.sensitive, keep=latest.keep)
        held.add([record])
        return versions(held, record.id)[-1]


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


def label(store: Store, chosen: Selector, context: str, today: str) -> list[Record]:
    if context == UNLABELLED:
        raise UsageError("name the context that the records belong to, such as 'personal'")
    with store.writing() as held:
        if is_closed(held, context):
            raise UsageError(CLOSED_CASE)
        return held.records(Selector(label_in(held, chosen, context, default_until(context, store.settings, today))))


def label_in(held: Transaction, chosen: Selector, context: str, until: str) -> list[str]:
    records = held.records(chosen._replace(context=UNLABELLED))
    ids = [record.id for record in records]
    if not ids or not set(chosen.ids or ()).issubset(ids):
        raise UsageError("only unlabelled records can be labelled; see `gate memory history --context unlabelled`")
    held.label(records, context, until)
    return ids


def keep(store: Store, record_id: str, kept: Keep) -> Record:
    with store.writing() as held:
        latest = versions(held, record_id)[-1]
        held.keep(latest.id, kept)
        return versions(held, latest.id)[-1]


def set_closed(store: Store, case: str, today: str | None) -> str | None:
    """Close a case today, or with no day reopen it. Return the last day of its retention."""
    if case_of(case) != case:
        raise UsageError("only a whole case opens and closes; name one, as in 'case/acme'")
    with store.writing() as held:
        cases = held.cases([case])
        if not cases:
            raise UsageError("the memory holds nothing of this case; check its name with `gate memory history`")
        if today is None:
            held.set_closure(case, None)
            return None
        earlier = cases[case]
        closed = earlier.closed if earlier else today  # closing twice does not restart the clock
        until = days_after(closed, retention_days(case, store.settings))
        held.set_closure(case, Closure(case, closed, until))
        return until
