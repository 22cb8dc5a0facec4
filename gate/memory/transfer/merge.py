"""Add a batch of entries from an import or a backup: all of it or none, and nothing twice."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cache
from hashlib import sha256

from gate.audience.contexts import UNLABELLED
from gate.errors import InputError
from gate.memory import entries
from gate.memory.records import Carry, Record, case_of, default_until, new_id
from gate.memory.store import Store, Transaction
from gate.memory.users import is_common, user_of
from gate.memory.values import Batch, Selector
from gate.memory.vectors import Embedder, NewVectors


@dataclass(frozen=True, slots=True)
class Imported:
    """What an import or a restore did or, in a dry run, would do."""

    added: dict[str, int] = field(repr=False)  # by context
    labelled: int  # records that were here without a context, and now have one
    present: int  # rows that the memory held already
    grants: int
    scopes: dict[str, int] = field(default_factory=dict, repr=False)  # of the rows that have no context
    notices: tuple[str, ...] = field(default=(), repr=False)


class _Plan:
    """What a batch would change in a store as it stands. A row's `user` is who wrote it, even if it is common."""

    def __init__(self, store: Store, held: Transaction, batch: Batch, *, restoring: bool) -> None:
        records, grants = held.records(Selector(everyone=True)), {grant.id for grant in held.grants(everyone=True)}
        if store.user is not None:
            batch = _with_own_ids(batch, store.user, {*grants, *(record.id for record in records)})
        held_cases = held.cases()
        self.added: list[Record] = []
        self.labels: dict[str, str] = {}
        self.present = 0
        self._gone = store.gone(batch.ids())
        self._closed = set() if restoring else {case for case, closure in held_cases.items() if closure}
        self._by_id: dict[str, Record] = {}
        self._by_text: dict[tuple[str | None, str], list[Record]] = {}
        self._corrected: set[str | None] = set()
        self._ids: dict[str, str] = {}  # the file's id -> the store's
        for record in records:
            self._remember(record)
        for place, record in batch.records:
            self._take(place, record)
        self.grants = self._new_grants(batch, grants)
        # A file closes only the cases that it brings, never one that is being worked on here.
        cases = {case_of(record.context) for record in self.added} - set(held_cases)
        self.closures = [closure for closure in batch.closures if closure.context in cases]
        del self._by_id, self._by_text  # the write that follows needs their memory

    def _remember(self, record: Record) -> None:
        self._by_id[record.id] = record
        self._by_text.setdefault((record.user, record.text), []).append(record)
        self._corrected.add(record.corrects)

    def _take(self, place: str, row: Record) -> None:
        if row.corrects:
            row = replace(row, corrects=self._ids.get(row.corrects, row.corrects))
        has_own_id = bool(row.id) and row.id not in self._by_id and row.id not in self._gone
        same = None if has_own_id else self._same_as(row)
        is_news = same is None or (self._context(same) == UNLABELLED and row.context != UNLABELLED)
        if is_news and case_of(row.context) in self._closed:
            raise InputError(f"{place}: {entries.CLOSED_CASE}")
        if same is None:
            same = self._checked(place, row if has_own_id else replace(row, id=new_id("m")))
            same = replace(same, user=user_of(same.context, same.preference, same.user))
            self.added.append(same)
            self._remember(same)
        elif is_news:
            self.labels[same.id] = row.context
        else:
            self.present += 1
        self._ids[row.id] = same.id

    def _context(self, held: Record) -> str:
        return self.labels.get(held.id, held.context)

    def _same_as(self, row: Record) -> Record | None:
        known = self._by_text.get((row.user, row.text), [])
        if row.user is not None and row.preference is None:
            userless = self._by_text.get((None, row.text), ())
            known = known + [held for held in userless if is_common(held.context, held.preference)]
        alike = [
            held
            for held in known
            if (row.context == self._context(held) or UNLABELLED in (row.context, self._context(held)))
            and (held.id == row.id or (row.source in ("", held.source) and row.corrects in (None, held.corrects)))
            and (held.sensitive or not row.sensitive)
        ]
        return min(alike, key=lambda held: (held.id != row.id, self._context(held) != row.context), default=None)

    def _checked(self, place: str, record: Record) -> Record:
        if record.id in self._corrected or record.id == record.corrects:
            raise InputError(f"{place}: a correction comes before the record that it corrects; put that one first")
        if not record.corrects:
            return record
        if record.corrects in self._corrected:
            raise InputError(f"{place}: that record has been corrected already; correct its latest version")
        if (earlier := self._by_id.get(record.corrects)) is None:
            return record  # it has been purged
        if record.context not in (earlier.context, UNLABELLED):
            raise InputError(f"{place}: a correction stays in the context of what it corrects; give it that context")
        if user_of(earlier.context, record.preference, record.user) != earlier.user:
            raise InputError(f"{place}: a correction has the user of what it corrects; give it that user")
        sensitive = record.sensitive or earlier.sensitive
        return replace(record, context=earlier.context, sensitive=sensitive, keep=earlier.keep)

    def _new_grants(self, batch: Batch, held: set[str]) -> list[Carry]:
        grants = []
        for place, grant in batch.grants:
            if grant.id in held or grant.id in self._gone:
                continue
            if grant.fact:
                # A user's export has their grants of common facts, without those facts.
                of_common = grant.user is not None and is_common(grant.context, None)
                record = self._by_id.get(self._ids.get(grant.fact, grant.fact if of_common else ""))
                if record is None and of_common:
                    continue
                if record is None or record.context != grant.context or record.user not in (None, grant.user):
                    raise InputError(f"{place}: the grant's fact is not among the file's records; remove the grant")
                grant = replace(grant, fact=record.id)
            grants.append(grant)
            held.add(grant.id)
        return grants


def _with_own_ids(batch: Batch, user: str, seen: Collection[str]) -> Batch:
    """Replace each id that this user cannot see, taken or not, so that a file can neither touch nor detect another's.

    An id is replaced by the same one each time, so that a second import still adds nothing.
    """

    def own(id: str) -> str:
        return id if not id or id in seen else "i" + sha256(f"{user}\0{id}".encode(errors="replace")).hexdigest()[:24]

    return batch._replace(
        records=[(at, replace(r, id=own(r.id), corrects=r.corrects and own(r.corrects))) for at, r in batch.records],
        grants=[(at, replace(g, id=own(g.id), fact=g.fact and own(g.fact))) for at, g in batch.grants],
    )


def merge(
    store: Store,
    batch: Batch,
    today: str,
    *,
    source: str = "",
    dry_run: bool = False,
    restoring: bool = False,
    embedder: Embedder | None = None,
) -> Imported:
    """`source` goes to the records that have none."""
    with store.reading(may_be_new=True) as held:
        plan = _Plan(store, held, batch, restoring=restoring)
    if not dry_run and (plan.added or plan.labels or plan.grants):
        texts = [record.text for record in plan.added]
        del plan  # two of them would double what a large import holds
        vectors = NewVectors(embedder, texts)
        with store.writing(create=True, texts=texts) as held:
            # Planned again under the lock, since another process may have written meanwhile.
            plan = _Plan(store, held, batch, restoring=restoring)
            until = cache(lambda context: default_until(context, store.settings, today))
            plan.added = [replace(r, source=r.source or source, until=r.until or until(r.context)) for r in plan.added]
            held.add(plan.added)
            vectors.write(held, plan.added)
            for context in sorted(set(plan.labels.values())):
                ids = [record for record, labelled in plan.labels.items() if labelled == context]
                entries.label(held, Selector(ids, everyone=True), context, until(context))
            held.add_grants(plan.grants)
            for closure in plan.closures:
                held.set_closure(closure.context, closure)
    added = Counter(plan.labels.get(record.id, record.context) for record in plan.added)
    return Imported(dict(sorted(added.items())), len(plan.labels), plan.present, len(plan.grants))
