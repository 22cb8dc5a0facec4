"""Records, cases and grants, read and written on one connection."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, astuple
from itertools import islice
from typing import Any

from gate.audience.contexts import is_within
from gate.memory.analyses import Analyses
from gate.memory.records import Carry, Keep, Record, case_of
from gate.memory.sqlite import index, ledger, sql, vectors
from gate.memory.sqlite.database import Database
from gate.memory.sqlite.guard import leave_in
from gate.memory.values import Batch, Closure, Counts, Leave, Scope, Selector
from gate.policy.model import MemorySettings


class SqliteTransaction:
    def __init__(self, database: Database, settings: MemorySettings, analyses: Analyses | None = None) -> None:
        self._database, self._rows, self._settings = database, database.rows, settings
        self._analyses = analyses

    def records(self, chosen: Selector) -> list[Record]:
        given = {name: value for name, value in chosen._asdict().items() if value is not None and name != "everyone"}
        return self._records(sql.selected(given), **given)

    def export(self, context: str | None) -> Batch:
        def wanted(name: str) -> bool:
            return context is None or is_within(name, context)

        closures = filter(None, self.cases().values())
        return Batch(
            [(self._database.path, record) for record in self._records(sql.AS_WRITTEN, context=context)],
            [(self._database.path, grant) for grant in self.grants() if wanted(grant.context)],
            [closure for closure in closures if wanted(closure.context) or closure.context == case_of(context or "")],
        )

    def expired(self, today: str) -> list[Record]:
        return self._records(sql.EXPIRED, today=today)

    def open_contexts(self, prefixes: Collection[str]) -> list[str]:
        return self._database.column(sql.OPEN_CONTEXTS, prefixes=sorted(prefixes))

    def search(
        self, scope: Scope, query: str | None, limit: int | None, today: str, *, close_only: bool = False
    ) -> list[Record]:
        places = self._database.column(sql.PLACES, names=[*scope.whole, *scope.plain, *scope.facts.values()])
        conditions = {name: list(values) for name, values in scope._asdict().items()}
        if query is None:
            return self._records(sql.LATEST, places=places, limit=limit or -1, today=today, **conditions)
        # Ranked records are read in growing steps, until enough of them are current.
        ranked, step = index.search(self._database, query, places, close_only=close_only), limit
        found: list[Record] = []
        while (limit is None or len(found) < limit) and (seqs := list(islice(ranked, step))):
            found += self._records(sql.RANKED, seqs=seqs, today=today, **conditions)
            step = step and min(step * 4, 1 << 20)
        return found[:limit]

    def add(self, records: Sequence[Record]) -> None:
        for context in dict.fromkeys(record.context for record in records):
            self._add_context(context)
        self._database.insert(sql.ADD_RECORD, map(_row, records))
        self._file(records)

    def vectors(self, embedder: str, ids: Collection[str]) -> dict[str, bytes]:
        return vectors.read(self._database, embedder, ids)

    def set_vectors(self, embedder: str, by_id: Mapping[str, bytes]) -> None:
        vectors.write(self._database, embedder, by_id)

    def drop_vectors(self) -> None:
        self._rows(sql.DROP_VECTORS)

    def label(self, records: Sequence[Record], context: str, until: str) -> None:
        ids = [record.id for record in records]
        self._add_context(context)
        index.unfile_records(self._database, ids)
        self._rows(sql.LABEL, ids=ids, context=context, until=until)
        self._file(records)

    def keep(self, record_id: str, kept: Keep) -> None:
        self._rows(sql.KEEP, id=record_id, **asdict(kept))

    def cases(self, names: Collection[str] | None = None) -> dict[str, Closure | None]:
        rows = self._rows(sql.CONTEXTS) if names is None else self._rows(sql.CONTEXTS_NAMED, names=list(names))
        return {row[0]: Closure(*row) if row[1] else None for row in rows if row[0] == case_of(row[0])}

    def set_closure(self, case: str, closure: Closure | None) -> None:
        _, closed, until = closure or (case, None, None)
        ledger.note_closure(self._database.path, self._database.column(sql.IDS_OF_CASE, case=case), closed, until)
        self._rows(sql.CLOSE, case=case, closed=closed, until=until)

    def grants(self, to: str | None = None, *, everyone: bool = False) -> list[Carry]:
        return [Carry(*row) for row in self._rows(sql.GRANTS, to=to)]

    def leave(self, contexts: Sequence[str], today: str) -> list[Leave]:
        return leave_in(self._database, contexts, self._settings, today)

    def add_grants(self, grants: Sequence[Carry]) -> None:
        self._database.insert(sql.ADD_GRANT, [astuple(grant)[:8] for grant in grants])

    def revoke(self, ids: list[str]) -> None:
        ledger.note_gone(self._database.path, ids)
        ledger.copy_into(self._database)
        self._rows(sql.REVOKE, ids=ids)

    def counts(self, today: str) -> Counts:
        self._database.verify()
        return Counts(*self._rows(sql.COUNTS, today=today)[0])

    def _records(self, statement: str, **values: object) -> list[Record]:
        return list(map(_record, self._rows(statement, **values)))

    def _add_context(self, context: str) -> None:
        case = case_of(context)
        for name in filter(None, (case, context)):
            self._rows(sql.ADD_CONTEXT, context=name, case=case)

    def _file(self, records: Sequence[Record]) -> None:
        analyses = self._analyses or Analyses(self._database.path)
        index.file_records(self._database, [(record.id, record.text) for record in records], analyses)


def _record(row: tuple[Any, ...]) -> Record:
    fields: tuple[Any, ...] = (*row[:9], bool(row[9]), row[10], Keep(*row[11:15]) if row[11] else None)
    return Record(*fields)


def _row(r: Record) -> tuple[object, ...]:
    written = r.id, r.text, r.context, r.source, r.time, r.step, r.owner, r.until, r.corrects, r.sensitive, r.preference
    return *written, *(astuple(r.keep) if r.keep else (None,) * 4), r.corrects, r.id
