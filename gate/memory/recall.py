"""Give readers the current records that each of them may have.

`Reader.may_have`, which the judge also asks, decides on the contexts and the granted facts. The queries are given
those alone, so no other context's words are ranked and no other record is read.
"""

import warnings
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from gate.audience.contexts import KINDS, PUBLIC
from gate.audience.readers import Grant, Reader, context_reader
from gate.errors import UsageError
from gate.memory.entries import is_closed
from gate.memory.records import MAX_TEXT, Record
from gate.memory.store import Store, Transaction
from gate.memory.values import Leave, Scope
from gate.memory.vectors import MOST_RANKED, Embedder, completed, ranked

DEFAULT_LIMIT = 10
_MOST_HINTS = 5


@dataclass(frozen=True, slots=True)
class Recall:
    """The records, best first. Iterate over it, or put `text` in a prompt."""

    records: tuple[Record, ...]
    closed: bool = False  # there are none because the case is closed

    @property
    def text(self) -> str:
        return "".join("- " + "\n  ".join(record.text.splitlines()) + "\n" for record in self.records)

    @property
    def used(self) -> dict[str, int]:
        """How many records came from which context."""
        return dict(sorted(Counter(record.context for record in self.records).items()))

    def __iter__(self) -> Iterator[Record]:
        return iter(self.records)

    def __len__(self) -> int:
        return len(self.records)


@dataclass(frozen=True, slots=True)
class Hint:
    """A relevant fact that lies in another context. It is for the owner, not the model, and has no text."""

    id: str
    context: str = field(repr=False)
    source: str = field(repr=False)
    time: str
    sensitive: bool


def recall(
    store: Store,
    readers: Sequence[Reader],
    query: str | None,
    limit: int | None,
    today: str,
    embedder: Embedder | None = None,
) -> list[Record]:
    """Return the best matches for `query`, or without one the newest records."""
    if limit is not None and (not isinstance(limit, int) or not 0 < limit < 1 << 62):
        raise UsageError("a recall's limit is a whole number from 1 up")
    readers = readers or [Reader(PUBLIC)]
    contexts = [reader.context for reader in readers if reader.context]
    query = _valid_query(query)
    with store.reading() as held:
        leave = held.leave(contexts, today)
        scope = Scope(()) if is_closed(held, *contexts) else _scope(held, readers, leave)
        found = held.search(scope, query, limit, today)
        if embedder and query:
            in_scope = held.search(scope, None, MOST_RANKED, today)
            stored = held.vectors(embedder.identity, [record.id for record in in_scope])
    if embedder and query and in_scope:  # the model runs with the store unlocked
        vectors = completed(store.path, embedder, {record.id: record.text for record in in_scope}, stored)
        found = ranked(found, in_scope, embedder.similarities(query, vectors))[:limit]
    return _accounted(store, readers, found, leave, today) if store.exists() else found


def elsewhere(store: Store, context: str, query: str, today: str) -> list[Hint]:
    """Return what the owner could carry to this context, and has not declined to."""
    reader, query = context_reader(context), _valid_query(query) or ""
    with store.reading() as held:
        if is_closed(held, context):
            return []
        has = _scope(held, [reader], held.leave([context], today))
        declined = [grant for grant in held.grants(context) if grant.state == "declined" and grant.until >= today]
        settled = {*has.whole, *has.plain, *(grant.context for grant in declined if not grant.fact)}
        others = [name for name in held.open_contexts(KINDS) if name not in settled and not reader.is_barred_from(name)]
        scope = Scope(others, without=[*has.facts, *(grant.fact for grant in declined if grant.fact)])
        found = held.search(scope, query, _MOST_HINTS, today, close_only=True)
    return [Hint(r.id, r.context, r.source, r.time, r.sensitive) for r in found]


def _valid_query(query: str | None) -> str | None:
    if not isinstance(query, str | None) or len(query or "") > MAX_TEXT:
        raise UsageError(f"a query is a text of at most {MAX_TEXT:,} characters; give a few words")
    return query if query and query.strip() else None


def _scope(held: Transaction, readers: Sequence[Reader], leave: Sequence[Leave]) -> Scope:
    """Return what every one of the readers may have."""
    wide = [given.grant for given in leave if not given.grant.fact]

    def all_have(context: str, sensitive: bool, fact: str | None = None, own: Sequence[Grant] = ()) -> bool:
        return all(reader.may_have(context, fact=fact, sensitive=sensitive, grants=[*wide, *own]) for reader in readers)

    first = readers[0]
    prefixes = {PUBLIC, first.context or PUBLIC, *(pattern.rstrip("*") for pattern in first.reads)}
    contexts = set(held.open_contexts(prefixes | {given.grant.context for given in leave}))
    plain = {name for name in contexts if all_have(name, False)}
    whole = {name for name in plain if all_have(name, True)}
    by_fact: dict[tuple[str, str, bool], list[Grant]] = {}
    for grant, _, sensitive in leave:
        if grant.fact and grant.context in contexts:
            by_fact.setdefault((grant.fact, grant.context, sensitive), []).append(grant)
    facts = {fact: name for (fact, name, sensitive), own in by_fact.items() if all_have(name, sensitive, fact, own)}
    return Scope(sorted(whole), sorted(plain - whole), facts)


def _accounted(
    store: Store, readers: Sequence[Reader], found: list[Record], leave: Sequence[Leave], today: str
) -> list[Record]:
    """Log the recall. Each record is judged again by itself: one that the query should not have given is withheld."""

    def allows(reader: Reader, record: Record, given: Collection[Leave]) -> bool:
        grants = (one.grant for one in given)
        return reader.may_have(record.context, fact=record.id, sensitive=record.sensitive, grants=grants)

    records, used = [], set()
    for record in found:
        outsiders = [reader for reader in readers if not allows(reader, record, ())]
        covering = [[given for given in leave if allows(reader, record, [given])] for reader in outsiders]
        if all(covering):
            records.append(record)
            used |= {given.id for cover in covering for given in cover if given.id}
    ids = [record.id for record in records]
    if not store.log(today, "recall", records=ids, grants=sorted(used), outside=len(found) - len(ids)):
        warnings.warn("this recall could not be logged; check that the memory store can be written to", stacklevel=1)
    return records
