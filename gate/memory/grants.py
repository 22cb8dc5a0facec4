"""Record the owner's answers on carrying facts out of their context, and revoke them."""

from dataclasses import astuple

from gate.audience.contexts import PUBLIC, UNLABELLED, is_within
from gate.audience.readers import context_reader
from gate.errors import UsageError
from gate.memory.entries import versions
from gate.memory.recall import is_closed
from gate.memory.records import Carry, Record, new_id, now
from gate.memory.sqlite import ledger, sql
from gate.memory.sqlite.database import Database
from gate.memory.store import StoreFile


def check_route(context: str, to: str) -> None:
    if context_reader(to).is_barred_from(context):
        raise UsageError("a shared context never reads personal memory, and no grant changes that; leave the fact out")
    if context == UNLABELLED:
        raise UsageError("an unlabelled record is never recalled; give it a context with `gate memory label` first")
    if to in (PUBLIC, UNLABELLED):
        raise UsageError("a fact is carried to a personal, project, shared or case context; name one")
    if context == PUBLIC or is_within(context, to):
        raise UsageError("that context reads this already, so it needs no grant")


def subject(database: Database, fact: str | None, context: str | None, to: str) -> tuple[str, Record | None]:
    """Return the context that would be carried from and, for one fact, its latest version. Raise if it cannot be."""
    record = None
    if fact is not None and context is None:
        record = versions(database, fact)[-1]
        context = record.context
    elif fact is not None or context is None:
        raise UsageError("carry either one fact, by its id, or one whole context")
    check_route(context, to)
    if is_closed(database, context) or is_closed(database, to):
        raise UsageError("nothing is carried from or to a closed case; `gate memory reopen` opens it again")
    return context, record


def answer(
    store: StoreFile, fact: str | None, context: str | None, to: str, reason: str, until: str, state: str
) -> Carry:
    with store.writing() as database:
        if not store.exists():
            raise UsageError("the memory is empty, so there is nothing to carry; `gate memory add` starts it")
        context, record = subject(database, fact, context, to)
        grant = Carry(new_id("g"), to, context, record.id if record else None, reason, now(), until, state)
        if state == "declined":  # a no that left an earlier yes in force would be no answer
            _end(store, database, [one for (one,) in database.rows(sql.GRANTED, to=to, context=context, id=grant.fact)])
        database.insert(sql.ADD_GRANT, [astuple(grant)])
        return grant


def answers(database: Database) -> list[Carry]:
    return [Carry(*row) for row in database.rows(sql.GRANTS)]


def revoke(store: StoreFile, grant_id: str) -> Carry:
    with store.writing() as database:
        if not any(grant.id == grant_id and grant.state != "declined" for grant in answers(database)):
            raise UsageError("no grant has this id; `gate memory audit` lists them")
        _end(store, database, [grant_id])
        return next(grant for grant in answers(database) if grant.id == grant_id)


def _end(store: StoreFile, database: Database, grants: list[str]) -> None:
    ledger.note_gone(store.path, grants)
    for grant in grants:
        database.rows(sql.REVOKE, id=grant)
