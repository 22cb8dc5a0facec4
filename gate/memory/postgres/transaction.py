"""Records, cases and grants, read and written in one session."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from typing import Any

from gate.memory.analyses import Analyses, weighed
from gate.memory.postgres import erasing, index, sql
from gate.memory.postgres.guard import leave_in
from gate.memory.postgres.schema import COMMON, realm_of
from gate.memory.postgres.session import AT_ONCE, Session
from gate.memory.records import Carry, Keep, Record, case_of, exported
from gate.memory.users import is_common, require_writable
from gate.memory.values import Batch, Closure, Counts, Leave, Scope, Selector
from gate.policy.model import MemorySettings

_PLAIN_FIELDS = [name for name in Record.__dataclass_fields__ if name != "keep"]


class PostgresTransaction:
    def __init__(self, session: Session, settings: MemorySettings, analyses: Analyses | None = None) -> None:
        self._session, self._rows, self._settings = session, session.rows, settings
        if analyses:
            self._analyses = analyses

    def records(self, chosen: Selector) -> list[Record]:
        given = {name: value for name in ("ids", "context", "source") if (value := getattr(chosen, name)) is not None}
        scope, realms = self._session.user, self._session.realms
        if chosen.user is not None:
            realms = [realm_of(chosen.user)] if scope in (None, chosen.user) else []
        everyone = chosen.everyone and scope is None and chosen.user is None
        return self._records(sql.selected(given, everyone=everyone), realms=realms, **given)

    def export(self, context: str | None) -> Batch:
        records = self._records(sql.AS_WRITTEN, context=context)
        cases = self.cases() if self._session.user is None else {}
        return exported(self._session.path, context, records, self.grants(everyone=True), cases)

    def expired(self, today: str) -> list[Record]:
        return self._records(sql.EXPIRED, today=today)

    def open_contexts(self, prefixes: Collection[str]) -> list[str]:
        return self._session.column(sql.OPEN_CONTEXTS, prefixes=list(prefixes))

    def search(
        self, scope: Scope, query: str | None, limit: int | None, today: str, *, close_only: bool = False
    ) -> list[Record]:
        given: dict[str, object] = {name: list(values) for name, values in scope._asdict().items()}
        given |= {"places": list({*scope.whole, *scope.plain, *scope.facts.values()}), "limit": limit, "today": today}
        if query is None:
            return self._records(sql.LATEST, **given)
        weights, least = weighed(query, close_only=close_only)
        keys = list(map(index.digest, weights))
        return self._records(sql.RANKED, keys=keys, weights=list(weights.values()), least=least, **given)

    def add(self, records: Sequence[Record]) -> None:
        require_writable(self._session.path, self._session.user, records=records)
        texts = [
            (seq, COMMON if is_common(r.context, r.preference) else realm_of(r.user), r.context, r.text)
            for seq, r in zip(self._seqs(len(records)), records, strict=False)
        ]
        index.refresh(self._session, (realm for _, realm, _, _ in texts), self._analyses)
        self._session.insert(sql.ADD_RECORDS, self._new_rows(records, texts))
        self._file(texts)
        if len(records) >= AT_ONCE:
            self._rows(sql.ANALYZE)

    def vectors(self, embedder: str, ids: Collection[str]) -> dict[str, bytes]:
        return dict(self._rows(sql.VECTORS, embedder=embedder, ids=list(ids)))

    def set_vectors(self, embedder: str, by_id: Mapping[str, bytes]) -> None:
        self._session.insert(sql.SET_VECTORS, ({"id": id, "vector": by_id[id]} for id in by_id), embedder=embedder)
        index.revise(self._session, (realm for _, realm, _ in self._rows(sql.PLACES_OF, ids=list(by_id))))

    def drop_vectors(self) -> None:
        index.revise(self._session, self._session.column(sql.DROP_VECTORS))

    def label(self, records: Sequence[Record], context: str, until: str) -> None:
        ids, common = [record.id for record in records], is_common(context, None)
        before = self._rows(sql.PLACES_OF, ids=ids)
        realms = {realm for _, realm, _ in before}
        index.refresh(self._session, {*realms, COMMON}, self._analyses)
        index.unfile(self._session, [seq for seq, _, _ in before])
        index.revise(self._session, realms)
        self._file(
            self._rows(sql.LABEL, ids=ids, context=context, case=case_of(context), until=until, is_common=common)
        )
        erasing.drop_empty(self._session, before)

    def keep(self, record_id: str, kept: Keep) -> None:
        self._rows(sql.KEEP, id=record_id, **asdict(kept))

    def cases(self, names: Collection[str] | None = None) -> dict[str, Closure | None]:
        rows = self._rows(sql.CASES, names=None if names is None else list(names))
        return {row[0]: Closure(*row) if row[1] else None for row in rows}

    def set_closure(self, case: str, closure: Closure | None) -> None:
        _, closed, until = closure or (case, None, None)
        self._rows(sql.CLOSE, case=case, closed=closed, until=until)

    def grants(self, to: str | None = None, *, everyone: bool = False) -> list[Carry]:
        return [Carry(*row) for row in self._rows(sql.GRANTS, to=to, everyone=everyone and self._session.user is None)]

    def leave(self, contexts: Sequence[str], today: str) -> list[Leave]:
        return leave_in(self._session, contexts, self._settings, today)

    def add_grants(self, grants: Sequence[Carry]) -> None:
        require_writable(self._session.path, self._session.user, grants=grants)
        numbered = zip(self._seqs(len(grants)), grants, strict=False)
        self._session.insert(sql.ADD_GRANTS, (asdict(g) | {"seq": n, "realm": realm_of(g.user)} for n, g in numbered))

    def revoke(self, ids: list[str]) -> None:
        erasing.note_gone(self._session, self._session.column(sql.REVOKE, ids=ids))

    def counts(self, today: str) -> Counts:
        return Counts(*next(iter(self._rows(sql.COUNTS, today=today)), (0, 0, 0, 0)))

    @cached_property
    def _analyses(self) -> Analyses:
        return Analyses(self._session.path, is_file=False)

    def _records(self, statement: str, **values: Any) -> list[Record]:
        return list(map(_record, self._rows(statement, **values)))

    def _seqs(self, count: int) -> range:
        taken = self._session.column(sql.TAKE_SEQS, count=count) if count else []
        return range(taken[0], taken[0] + count) if taken else range(0)

    def _new_rows(self, records: Sequence[Record], texts: Sequence[index.Text]) -> Iterable[dict[str, object]]:
        lines: dict[str | None, tuple[int, str | None]] = {}
        if corrected := {record.corrects for record in records if record.corrects}:
            with self._session.widened():
                lines = {id: (line, user) for id, line, user in self._rows(sql.LINES, ids=list(corrected))}
        for record, (seq, realm, _, _) in zip(records, texts, strict=False):
            line, user = lines.get(record.corrects, (seq, record.user))
            if user != record.user:
                raise self._session.refusal()
            if record.id in corrected:
                lines[record.id] = line, user
            row = {name: getattr(record, name) for name in _PLAIN_FIELDS}
            kept = {f"keep_{name}": value for name, value in asdict(record.keep).items()} if record.keep else {}
            yield row | kept | {"seq": seq, "line": line, "realm": realm, "case_name": case_of(record.context)}

    def _file(self, texts: Sequence[index.Text]) -> None:
        places = {(realm, context) for _, realm, context, _ in texts}
        self._session.insert(sql.ADD_CONTEXTS, ({"realm": realm, "name": name} for realm, name in places))
        self._session.insert(sql.ADD_CASES, ({"name": case} for _, name in places if (case := case_of(name))))
        index.file(self._session, texts, self._analyses)


def _record(row: tuple[Any, ...]) -> Record:
    fields: tuple[Any, ...] = (*row[:11], Keep(*row[11:15]) if row[11] else None, row[15])
    return Record(*fields)
