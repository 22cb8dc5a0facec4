"""Write and look up records: add, correct and label them, and ask after their case."""

from collections.abc import Iterable

from gate.audience.contexts import UNLABELLED, is_within
from gate.errors import UsageError
from gate.memory.records import Record, case_of, valid_place, valid_text
from gate.memory.store import Transaction
from gate.memory.users import user_of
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


def require_open(held: Transaction, *contexts: str) -> None:
    if is_closed(held, *contexts):
        raise UsageError(CLOSED_CASE)


def versions(held: Transaction, record_id: str, boundary: str | None = None) -> list[Record]:
    """Return a fact's versions, oldest first. One beyond the boundary is as if it did not exist."""
    found = held.records(Selector([valid_text(record_id, "an id")]))
    if not found or (boundary and not is_within(found[0].context, boundary)):
        raise UsageError(NO_SUCH_RECORD)
    return found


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


def label(held: Transaction, chosen: Selector, context: str, until: str) -> list[str]:
    records = held.records(chosen._replace(context=UNLABELLED))
    ids = [record.id for record in records]
    if not ids or not set(chosen.ids or ()).issubset(ids):
        raise UsageError("only unlabelled records can be labelled; see `gate memory history --context unlabelled`")
    users = {record.id: user_of(context, record.preference, record.user) for record in records}
    if any(users.get(record.corrects or "", users[record.id]) != users[record.id] for record in records):
        raise UsageError("only some versions of this fact are a preference, so it cannot be common; add it there anew")
    held.label(records, context, until)
    return ids


def closure_in(held: Transaction, case: str) -> Closure | None:
    cases = held.cases([case])
    if not cases:
        raise UsageError("the memory holds nothing of this case; check its name with `gate memory history`")
    return cases[case]
