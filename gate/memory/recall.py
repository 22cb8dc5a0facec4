"""Give readers the current records that each of them may have.

`Reader.may_have`, which the judge also asks, decides on the contexts and the granted facts. The queries are given
those alone, so no other context's words are ranked and no other record is read.
"""

import warnings
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from gate.audience.contexts import KINDS, PUBLIC
from gate.audience.readers import Reader, context_reader
from gate.errors import UsageError
from gate.memory.leave import Leave, leave_for
from gate.memory.records import MAX_TEXT, Record, case_of, record_from
from gate.memory.sqlite import sql, usage
from gate.memory.sqlite.database import Database
from gate.memory.sqlite.index import search, search_keys
from gate.memory.store import StoreFile
from gate.policy.model import MemorySettings

DEFAULT_LIMIT = 10
_MOST_HINTS = 5
_RELEVANT_WEIGHT = 4.0  # about one rare word or two ordinary ones, unless the query itself is lighter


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


def recall_for(
    path: str, readers: Sequence[Reader], query: str | None, *, settings: MemorySettings, limit: int | None, today: str
) -> list[Record]:
    """Return the best matches for `query`, or without one the newest records. A missing store gives none."""
    return recall(StoreFile(path, settings, required=False), readers, query, limit, today)


def recall(
    store: StoreFile, readers: Sequence[Reader], query: str | None, limit: int | None, today: str
) -> list[Record]:
    if limit is not None and (not isinstance(limit, int) or not 0 < limit < 1 << 62):
        raise UsageError("a recall's limit is a whole number from 1 up")
    readers = readers or [Reader(PUBLIC)]
    contexts = [reader.context for reader in readers if reader.context]
    keys = _query_keys(query)
    with store.reading() as database:
        leave = leave_for(database, contexts, store.settings, today)
        scope = _scope(database, readers, leave)
        if any(is_closed(database, context) for context in contexts):
            rows = []
        elif keys is None:
            rows = database.rows(sql.LATEST, limit=limit or -1, today=today, **scope)
        else:
            rows = _first(database, search(database, keys, scope["places"]), limit, without=[], today=today, **scope)
    found = list(map(record_from, rows))
    return _accounted(store, readers, found, leave, today) if store.exists() else found


def elsewhere(store: StoreFile, context: str, query: str, today: str) -> list[Hint]:
    """Return what the owner could carry to this context, and has not declined to."""
    reader, keys = context_reader(context), _query_keys(query) or {}
    with store.reading() as database:
        if is_closed(database, context):
            return []
        has = _scope(database, [reader], leave_for(database, [context], store.settings, today))
        declined = database.rows(sql.DECLINED, context=context, today=today)
        settled = {*has["whole"], *(name for name, fact in declined if not fact)}
        others = {
            name: place
            for name, place in database.rows(sql.OPEN_CONTEXTS_FROM, stems=list(KINDS))
            if name not in settled and name not in has["plain"] and not reader.is_barred_from(name)
        }
        ranked = search(database, keys, list(others.values()), min(_RELEVANT_WEIGHT, sum(keys.values()) / 2))
        without = [*has["facts"], *(fact for _, fact in declined if fact)]
        rows = _first(
            database, ranked, _MOST_HINTS, whole=list(others), plain=[], facts=[], without=without, today=today
        )
    return [Hint(r.id, r.context, r.source, r.time, r.sensitive) for r in map(record_from, rows)]


def is_closed(database: Database, context: str) -> bool:
    return any(closed for (closed,) in database.rows(sql.CLOSED, case=case_of(context)))


def _first(database: Database, ranked: Iterator[int], limit: int | None, **conditions: object) -> list[Any]:
    """Read ranked records, in growing steps, until enough of them are current."""
    rows: list[Any] = []
    step = limit
    while (limit is None or len(rows) < limit) and (seqs := list(islice(ranked, step))):
        rows += database.rows(sql.RANKED, seqs=seqs, **conditions)
        step = step and min(step * 4, 1 << 20)
    return rows[:limit]


def _query_keys(query: str | None) -> dict[str, float] | None:
    if not isinstance(query, str | None) or len(query or "") > MAX_TEXT:
        raise UsageError(f"a query is a text of at most {MAX_TEXT:,} characters; give a few words")
    return search_keys(query) if query and query.strip() else None


def _scope(database: Database, readers: Sequence[Reader], leave: Sequence[Leave]) -> dict[str, Any]:
    """Return the contexts that all readers have `whole`, or `plain` (but for sensitive facts), and single `facts`."""
    grants = [given.grant for given in leave]
    wide = [grant for grant in grants if not grant.fact]
    first = readers[0]
    stems = {PUBLIC, first.context or PUBLIC, *(p.rstrip("*") for p in first.reads), *(g.context for g in grants)}
    places = dict(database.rows(sql.OPEN_CONTEXTS_FROM, stems=sorted(stems)))
    plain = {name for name in places if all(reader.may_have(name, grants=wide) for reader in readers)}
    whole = {name for name in plain if all(reader.may_have(name, sensitive=True, grants=wide) for reader in readers)}
    by_fact: dict[str, list[Leave]] = {}
    for given in leave:
        if given.grant.fact and given.grant.context in places:
            by_fact.setdefault(given.grant.fact, []).append(given)
    facts = {
        fact: own[0].grant.context
        for fact, own in by_fact.items()
        if all(
            reader.may_have(
                own[0].grant.context, fact=fact, sensitive=own[0].sensitive, grants=[*wide, *(g.grant for g in own)]
            )
            for reader in readers
        )
    }
    return {
        "whole": sorted(whole),
        "plain": sorted(plain - whole),
        "facts": list(facts),
        "places": sorted(places[name] for name in {*plain, *facts.values()}),
    }


def _accounted(
    store: StoreFile, readers: Sequence[Reader], found: list[Record], leave: Sequence[Leave], today: str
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
    if not usage.log(store.path, today, "recall", records=ids, grants=sorted(used), outside=len(found) - len(ids)):
        warnings.warn("this recall could not be logged; make the memory store's folder writable", stacklevel=1)
    return records
