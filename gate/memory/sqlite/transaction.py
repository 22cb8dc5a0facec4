"""Records, cases and grants, read and written on one connection."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, astuple
from itertools import islice
from typing import Any

from gate.memory import users
from gate.memory.analyses import Analyses
from gate.memory.records import Carry, Keep, Record, case_of, exported
from gate.memory.sqlite import formats, index, ledger, places, sql, vectors
from gate.memory.sqlite.database import Database
from gate.memory.sqlite.guard import leave_in
from gate.memory.values import Batch, Closure, Counts, Leave, Scope, Selector
from gate.policy.model import MemorySettings


class SqliteTransaction:
    def __init__(
        self, database: Database, settings: MemorySettings, user: str | None, analyses: Analyses | None = None
    ) -> None:
        self._database, self._rows, self._settings = database, database.rows, settings
        self._user, self._analyses = user, analyses

    def records(self, chosen: Selector) -> list[Record]:
        if self._user is not None and chosen.user not in (None, self._user):
            return []
        given = {name: value for name, value in chosen._asdict().items() if value is not None and name != "everyone"}
        return self._records(sql.selected(given, everyone=chosen.everyone and self._user is None), **given)

    def export(self, context: str | None) -> Batch:
        is_whole = self._user is None
        records = self._records(sql.AS_WRITTEN if is_whole else sql.OWN_AS_WRITTEN, context=context)
        cases = self.cases() if is_whole else {}
        return exported(self._database.path, context, records, self.grants(everyone=True), cases)

    def expired(self, today: str) -> list[Record]:
        return self._records(sql.EXPIRED, today=today)

    def open_contexts(self, prefixes: Collection[str]) -> list[str]:
        userless = prefixes if self._user is None else users.common_prefixes(prefixes)
        wanted = {"prefixes": sorted(prefixes), "userless": sorted(userless)}
        return self._database.column(sql.OPEN_CONTEXTS, user=self._user, **wanted)

    def search(
        self, scope: Scope, query: str | None, limit: int | None, today: str, *, close_only: bool = False
    ) -> list[Record]:
        contexts = self._rows(sql.PLACES, names=[*scope.whole, *scope.plain, *scope.facts.values()])
        conditions = {name: list(values) for name, values in scope._asdict().items()}
        if query is None:
            named = [place for place, _ in contexts]
            return self._records(sql.LATEST, places=named, limit=limit or -1, today=today, **conditions)
        # Ranked records are read in growing steps, until enough of them are current.
        within = places.for_recall(self._database, self._user, contexts)
        ranked, step = index.search(self._database, query, within, close_only=close_only), limit
        found: list[Record] = []
        while (limit is None or len(found) < limit) and (seqs := list(islice(ranked, step))):
            found += self._records(sql.RANKED, seqs=seqs, today=today, **conditions)
            step = step and min(step * 4, 1 << 20)
        return found[:limit]

    def add(self, records: Sequence[Record]) -> None:
        users.require_writable(self._database.path, self._user, records=records)
        if theirs := list(dict.fromkeys(record.user for record in records if record.user is not None)):
            self._database.make_room_for_users()
            self._database.insert(sql.ADD_USER, [(user,) for user in theirs])
        for context in dict.fromkeys(record.context for record in records):
            self._add_context(context)
        self._insert(sql.ADD_RECORD, sql.ADD_RECORD_WITH_USER, map(_row, records))
        self._file(records)

    def vectors(self, embedder: str, ids: Collection[str]) -> dict[str, bytes]:
        return vectors.read(self._database, self._user, embedder, ids)

    def set_vectors(self, embedder: str, by_id: Mapping[str, bytes]) -> None:
        vectors.write(self._database, self._user, embedder, by_id)

    def drop_vectors(self) -> None:
        own = None if self._user is None else [record.id for record in self.records(Selector(user=self._user))]
        vectors.drop(self._database, own)

    def label(self, records: Sequence[Record], context: str, until: str) -> None:
        records = self.records(Selector([record.id for record in records], everyone=True))
        ids = [record.id for record in records]
        common = {record.id for record in records if record.user and users.is_common(context, record.preference)}
        self._add_context(context)
        index.unfile_records(self._database, ids)
        self._rows(sql.LABEL, ids=list(set(ids) - common), context=context, until=until)
        if common:
            self._rows(sql.LABEL_AS_COMMON, ids=list(common), context=context, until=until)
            index.drop_idle_users(self._database)
        self._file(records)

    def keep(self, record_id: str, kept: Keep) -> None:
        self._rows(sql.KEEP, id=record_id, user=self._user, **asdict(kept))

    def cases(self, names: Collection[str] | None = None) -> dict[str, Closure | None]:
        rows = self._rows(sql.CASES) if names is None else self._rows(sql.CONTEXTS_NAMED, names=list(names))
        return {row[0]: Closure(*row) if row[1] else None for row in rows if row[0] == case_of(row[0])}

    def set_closure(self, case: str, closure: Closure | None) -> None:
        _, closed, until = closure or (case, None, None)
        ledger.note_closure(self._database.path, self._database.column(sql.IDS_OF_CASE, case=case), closed, until)
        self._rows(sql.CLOSE, case=case, closed=closed, until=until)

    def grants(self, to: str | None = None, *, everyone: bool = False) -> list[Carry]:
        statement = sql.ALL_GRANTS if everyone and self._user is None else sql.GRANTS
        return [Carry(*row) for row in self._rows(statement, to=to, user=self._user)]

    def leave(self, contexts: Sequence[str], today: str) -> list[Leave]:
        return leave_in(self._database, self._user, contexts, self._settings, today)

    def add_grants(self, grants: Sequence[Carry]) -> None:
        users.require_writable(self._database.path, self._user, grants=grants)
        if any(grant.user is not None for grant in grants):
            self._database.make_room_for_users()
        self._insert(sql.ADD_GRANT, sql.ADD_GRANT_WITH_USER, map(astuple, grants))

    def revoke(self, ids: list[str]) -> None:
        ids = list({grant.id for grant in self.grants()}.intersection(ids))
        ledger.note_gone(self._database.path, ids)
        ledger.copy_into(self._database)
        self._rows(sql.REVOKE, ids=ids)

    def counts(self, today: str) -> Counts:
        if self._user is None:
            self._database.verify()
        return Counts(*self._rows(sql.COUNTS, today=today, user=self._user)[0])

    def _insert(self, without_user: str, with_user: str, rows: Iterable[tuple[object, ...]]) -> None:
        """Each row ends with its user."""
        if self._database.format == formats.FIRST:
            self._database.insert(without_user, (row[:-1] for row in rows))
        else:
            self._database.insert(with_user, rows)

    def _records(self, statement: str, **values: object) -> list[Record]:
        return list(map(_record, self._rows(statement, **{"user": self._user, **values})))

    def _add_context(self, context: str) -> None:
        case = case_of(context)
        for name in filter(None, (case, context)):
            self._rows(sql.ADD_CONTEXT, context=name, case=case)

    def _file(self, records: Sequence[Record]) -> None:
        analyses = self._analyses or Analyses(self._database.path)
        index.file_records(self._database, [(record.id, record.text) for record in records], analyses)


def _record(row: tuple[Any, ...]) -> Record:
    fields: tuple[Any, ...] = (*row[:9], bool(row[9]), row[10], Keep(*row[11:15]) if row[11] else None, row[15])
    return Record(*fields)


def _row(r: Record) -> tuple[object, ...]:
    written = r.id, r.text, r.context, r.source, r.time, r.step, r.owner, r.until, r.corrects, r.sensitive, r.preference
    return *written, *(astuple(r.keep) if r.keep else (None,) * 4), r.corrects, r.id, r.user
