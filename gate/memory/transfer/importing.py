"""Import a file: give each row a context, check it, and merge the lot."""

import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from gate.audience.contexts import UNLABELLED
from gate.errors import InputError, UsageError
from gate.memory.records import current_user, valid_place, valid_text
from gate.memory.store import Store
from gate.memory.transfer import columns
from gate.memory.transfer.merge import Imported, merge
from gate.memory.transfer.sources import Sources
from gate.memory.values import Batch
from gate.memory.vectors import Embedder


class _Contexts:
    """A row's own context comes first, then the narrowest of its scopes that is mapped, then the fallback."""

    def __init__(self, mapping: Mapping[str, str], fallback: str | None) -> None:
        self._mapping = {scope.strip().lower(): valid_place(context) for scope, context in mapping.items()}
        self._fallback = UNLABELLED if fallback is None else valid_place(fallback)
        self.unused = set(self._mapping)
        self.unmapped: Counter[str] = Counter()

    def of(self, own: object, scopes: tuple[str, ...]) -> str:
        names = [name.lower() for scope in scopes for name in (scope, scope.partition(":")[2])]
        if own is not None:
            own = valid_text(own, "the context")
        self.unused.difference_update([*names, str(own).lower()])
        if own is not None and own.lower() != UNLABELLED:
            return self._mapping.get(own.lower()) or valid_place(own)
        context = next((self._mapping[name] for name in names if name in self._mapping), self._fallback)
        if context == UNLABELLED:
            self.unmapped.update(scopes)
        return context


def import_file(
    store: Store,
    path: str,
    today: str,
    *,
    mapping: Mapping[str, str],
    context: str | None,
    source: str | None,
    dry_run: bool,
    embedder: Embedder | None,
) -> Imported:
    contexts, rows = _Contexts(mapping, context), Sources(path, mapping)
    name = os.fsencode(os.path.basename(os.path.abspath(path))).decode(errors="replace")
    given = {} if source is None else {"source": valid_text(source, "the source")}
    records, grants, closures, owner = [], [], [], current_user()
    for row in rows:
        values = {**given, **{key: value for key, value in row.values.items() if not _is_blank(value)}}
        try:
            if values.get("entry") == "grant":
                grants.append((row.place, columns.grant_of(values, columns.user_in(row.values, store.user))))
            elif values.get("entry") == "closure":
                closures.append(columns.closure_of(values))
            else:
                home = contexts.of(values.get("context"), row.scopes)
                user = columns.user_in(row.values, store.user)
                records.append((row.place, columns.record_of(values, home, owner, user)))
        except UsageError as error:
            raise InputError(f"{row.place}: {error}. Nothing was imported") from None
    if contexts.unused:
        # With a fallback, a mistyped scope would send its rows to the wrong context.
        raise UsageError(f"{path}: a mapped scope is not in this file; a dry run without the mapping lists its scopes")
    batch = Batch(records, grants, closures)
    imported = merge(store, batch, today, source=name, dry_run=dry_run, embedder=embedder)
    return replace(imported, scopes=dict(sorted(contexts.unmapped.items())), notices=tuple(rows.notices))


def _is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())
