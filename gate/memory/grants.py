"""Record the owner's answers on carrying facts out of their context, and revoke them."""

from dataclasses import replace

from gate.audience.contexts import PUBLIC, UNLABELLED, is_within
from gate.audience.readers import context_reader
from gate.errors import UsageError
from gate.memory.entries import is_closed, versions
from gate.memory.records import Carry, new_id, now
from gate.memory.store import Store


def check_route(context: str, to: str) -> None:
    if context_reader(to).is_barred_from(context):
        raise UsageError("a shared context never reads personal memory, and no grant changes that; leave the fact out")
    if context == UNLABELLED:
        raise UsageError("an unlabelled record is never recalled; give it a context with `gate memory label` first")
    if to in (PUBLIC, UNLABELLED):
        raise UsageError("a fact is carried to a personal, project, shared or case context; name one")
    if context == PUBLIC or is_within(context, to):
        raise UsageError("that context reads this already, so it needs no grant")


def answer(store: Store, fact: str | None, context: str | None, to: str, reason: str, until: str, state: str) -> Carry:
    with store.writing() as held:
        if not store.exists():
            raise UsageError("the memory is empty, so there is nothing to carry; `gate memory add` starts it")
        same: list[str | None] = [None]  # what a grant of the same thing has as its fact, the latest last
        if fact is not None and context is None:
            found = versions(held, fact)
            same, context = [record.id for record in found], found[-1].context
        elif fact is not None or context is None:
            raise UsageError("carry either one fact, by its id, or one whole context")
        check_route(context, to)
        if is_closed(held, context, to):
            raise UsageError("nothing is carried from or to a closed case; `gate memory reopen` opens it again")
        if state == "declined":  # a no that left an earlier yes in force would be no answer
            held.revoke(
                [g.id for g in held.grants(to) if g.state == "granted" and g.context == context and g.fact in same]
            )
        grant = Carry(new_id("g"), to, context, same[-1], reason, now(), until, state)
        held.add_grants([grant])
        return grant


def revoke(store: Store, grant_id: str) -> Carry:
    with store.writing() as held:
        for grant in held.grants():
            if grant.id == grant_id and grant.state != "declined":
                held.revoke([grant_id])
                return replace(grant, state="revoked")
        raise UsageError("no grant has this id; `gate memory audit` lists them")
