"""Choose what `forget` and `purge` erase for good."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from gate.audience.contexts import is_within
from gate.errors import UsageError
from gate.log import file as log
from gate.memory.entries import NO_SUCH_RECORD
from gate.memory.records import Carry, Record, set_state
from gate.memory.store import Choice, Store, Transaction
from gate.memory.values import Selector


@dataclass(frozen=True, slots=True)
class Erasure:
    """What was erased or, in a dry run, would be."""

    records: tuple[Record, ...]
    grants: tuple[str, ...]  # ids
    backups: tuple[str, ...] = field(repr=False)  # the files that it is erased from too
    expired_backups: tuple[str, ...] = field(default=(), repr=False)  # the files that are deleted
    lingers: tuple[str, ...] = ()  # a sentence for each place that the store could not erase it from


Erasure.__setstate__ = set_state  # type: ignore[attr-defined]


def forget(store: Store, chosen: Selector, *, dry_run: bool) -> Erasure:
    if chosen.ids == [] or not any(chosen):
        raise UsageError("say what to forget: an id, a context, a source or a user")
    if store.user is not None and chosen.context is None and chosen.user is None:
        chosen = _own_alone(store, chosen)
    whole = None if chosen.ids or chosen.source else chosen.context
    user, is_all_of_user = chosen.user or store.user, chosen == Selector(user=chosen.user)

    def is_chosen(grant: Carry) -> bool:
        in_whole = whole is not None and (is_within(grant.context, whole) or is_within(grant.to, whole))
        return grant.user == user and (is_all_of_user or in_whole)

    def choose(held: Transaction) -> tuple[list[Record], list[str]]:
        records = held.records(chosen)
        ids = {record.id for record in records}
        return records, [grant.id for grant in held.grants(everyone=True) if grant.fact in ids or is_chosen(grant)]

    if chosen.ids:
        # A mistyped id must not read as "erased". One that is gone already may be given again, to finish its backups.
        # Not so by a user, who would learn which ids others have had.
        found, _, _ = store.erase(choose, dry_run=True, ask_backups=False)
        gone = store.gone(chosen.ids) if store.user is None else set()
        if set(chosen.ids) - {record.id for record in found} - gone:
            raise UsageError(NO_SUCH_RECORD)
    records, grants, backups = store.erase(
        choose if dry_run else _reaching_the_log(choose, chosen.ids or (), None if user else whole),
        dry_run=dry_run,
        ask_backups=True,
        user=user if is_all_of_user else None,
    )
    return Erasure(tuple(records), tuple(grants), tuple(backups), lingers=() if dry_run else tuple(store.scrub()))


def _own_alone(store: Store, chosen: Selector) -> Selector:
    """A source, or the ids in a user's history, would take in everybody's records along with that user's own."""
    if chosen.ids and len(chosen.ids) == 1:
        return chosen
    if chosen.ids:
        with store.reading() as held:
            if any(record.user is None for record in held.records(chosen)):
                raise UsageError("one of these records is common to all users; erase it alone, or name its `context`")
    return chosen._replace(user=store.user)


def purge(store: Store, today: str, *, dry_run: bool) -> Erasure:
    def choose(held: Transaction) -> tuple[list[Record], list[str]]:
        records = held.expired(today)
        ids = {record.id for record in records}
        return records, [grant.id for grant in held.grants(everyone=True) if grant.fact in ids or grant.until < today]

    expired = store.expire(today, dry_run=dry_run) if store.user is None else []
    # A backup is not asked what has expired: it may be older than the keep or the reopening that saved a record.
    records, grants, backups = store.erase(
        choose if dry_run else _reaching_the_log(choose), dry_run=dry_run, ask_backups=False
    )
    lingers = store.scrub() if (records or grants) and not dry_run else []
    return Erasure(tuple(records), tuple(grants), tuple(backups), tuple(expired), tuple(lingers))


def _reaching_the_log(choose: Choice, named: Iterable[str] = (), context: str | None = None) -> Choice:
    """The log comes before the store: if it cannot be changed, the same command finds the same facts again."""

    def choose_and_unlog(held: Transaction) -> tuple[list[Record], list[str]]:
        records, grants = choose(held)
        log.erase({*named, *(record.id for record in records)}, context)
        return records, grants

    return choose_and_unlog
