"""The public `Memory`: the whole store, as its owner sees it."""

import os
import warnings
from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import replace
from datetime import date

from gate.audience.contexts import UNLABELLED
from gate.errors import GateError, UsageError
from gate.evidence.scope import Guardable, entry_for
from gate.memory import entries, erase, recall, records, users, vectors
from gate.memory.audit import Audit, audit
from gate.memory.erase import Erasure
from gate.memory.handle import Handle
from gate.memory.recall import Hint
from gate.memory.records import Carry, Record, future_day, valid_case, valid_keep, valid_place, valid_text
from gate.memory.roles import Role
from gate.memory.store import backend_for
from gate.memory.transfer import columns
from gate.memory.transfer.importing import import_file
from gate.memory.transfer.merge import Imported, merge
from gate.memory.values import Closure, Selector
from gate.policy.load import load_policy
from gate.policy.model import Policy, StoreLocation
from gate.request import Request
from gate.system.clock import today
from gate.system.locations import meant_as_url, valid_file, valid_url
from gate.system.paths import is_inside
from gate.values import Audience

AnyPath = str | os.PathLike[str]


def _path(path: AnyPath) -> str:
    name = os.fspath(path) if isinstance(path, str | os.PathLike) else None
    if not isinstance(name, str) or not name or "\0" in name:
        raise UsageError("the path is empty or is not one; name a file")
    return os.path.expanduser(valid_file(name))


def folder_context(policy: Policy, folder: str) -> str | None:
    """Return the context that `[folders]` gives a folder. The deepest entry wins."""
    enclosing = [mapped for mapped in policy.folders if is_inside(folder, mapped)]
    return policy.folders[max(enclosing, key=lambda path: len(os.path.realpath(path)))] if enclosing else None


class Memory(Guardable):
    """The store that `gate memory` would use, or the one at `path`, a file or a URL. It is thread-safe and picklable.

    Nothing is created until the first fact is added. Give a model or an agent a handle from `open`, never this.
    """

    _embedder: vectors.Embedder | None = None  # without [meaning], and in a released pickle

    def __init__(self, path: AnyPath | None = None, *, policy: AnyPath | None = None) -> None:
        self._policy = load_policy(policy if policy is None else _path(policy))
        if policy is None and not self._policy.stores:
            self._policy = load_policy(ask_git=False)  # a repository's policy without a store leaves the user theirs
        if isinstance(path, str | os.PathLike) and meant_as_url(str(path)):
            location = StoreLocation(valid_url(str(path).strip()), required=True, foreign=False)
        elif path is not None:
            location = StoreLocation(os.path.abspath(_path(path)), required=False, foreign=False)
        elif self._policy.stores:
            location = self._policy.stores[0]
        else:
            raise UsageError("a named policy has no memory store of its own; set [memory] path or url, or GATE_MEMORY")
        self._store = backend_for(location).open_store(location, self._policy.memory)
        if self._policy.meaning:
            from gate.evidence.meaning.stored import PackingEmbedder

            self._embedder = PackingEmbedder(self._policy.meaning.embedder)

    @property
    def path(self) -> str:
        """The file, or the URL without its user, password and options."""
        return self._store.path

    @property
    def user(self) -> str | None:
        """Whose scope this is, if anyone's."""
        return self._store.user

    def for_user(self, id: str) -> "Memory":
        """Return the memory of one user: their own entries and the common records. It is cheap to make."""
        view = copy(self)
        view._store = self._store.for_user(id)
        return view

    def context_of(self, folder: AnyPath = ".") -> str | None:
        """Return the context that the policy's `[folders]` gives this folder, if any."""
        return folder_context(self._policy, _path(folder))

    def open(
        self,
        context: str,
        *,
        step: str = "api",
        owner: str | None = None,
        reader: str | Audience | Iterable[str | Audience] | None = None,
    ) -> Handle:
        """Return a handle on one context. `step` and `owner` go into each record that it writes.

        `reader` is as a check's `to`. It must read the context, and the handle reaches only what it reads.
        """
        handle = Handle(self._store, context, step, owner, self._embedder)
        if reader is None:
            return handle
        try:
            named = Request.of(reader).to
        except UsageError:
            raise UsageError("`reader` is an audience, a context or an address, or a list of them") from None
        foreign = entry_for(self._policy, self._store.location).foreign
        return handle._held_to(Role.of(named, self._policy, foreign=foreign))

    def elsewhere(self, query: str, *, context: str) -> list[Hint]:
        """Return relevant facts that `context` does not have but could be granted. Show them to the owner only."""
        return recall.elsewhere(self._store, valid_place(context), query, today())

    def history(self, id: str | None = None, *, context: str | None = None, step: str | None = None) -> list[Record]:
        """Return every version in the order written or, with `step`, what was known when that step last wrote."""
        chosen = entries.selector(id, context, None)
        with self._store.reading() as held:
            return entries.history(held.records(chosen), chosen, step)

    def carry(
        self,
        id: str | None = None,
        *,
        context: str | None = None,
        to: str,
        reason: str,
        until: str | date,
        granted: bool = True,
    ) -> Carry:
        """Record the owner's answer on one fact or one whole context. A no also ends an earlier grant of the same."""
        context = None if context is None else valid_place(context)
        if not isinstance(granted, bool):  # the answer "no" is true
            raise UsageError("`granted` is True or False; give one of them")
        reason, state = valid_text(reason, "the reason"), "granted" if granted else "declined"
        to, until = valid_place(to), future_day(until, today())
        with self._store.writing() as held:
            if not self._store.exists():
                raise UsageError("the memory is empty, so there is nothing to carry; `gate memory add` starts it")
            same: list[str | None] = [None]  # what a grant of the same thing has as its fact, the latest last
            if id is not None and context is None:
                found = entries.versions(held, id)
                same, context = [record.id for record in found], found[-1].context
            elif id is not None or context is None:
                raise UsageError("carry either one fact, by its id, or one whole context")
            records.check_route(context, to)
            if entries.is_closed(held, context, to):
                raise UsageError("nothing is carried from or to a closed case; `gate memory reopen` opens it again")
            if state == "declined":  # a no that left an earlier yes in force would be no answer
                held.revoke(
                    [g.id for g in held.grants(to) if g.state == "granted" and g.context == context and g.fact in same]
                )
            grant = Carry(records.new_id("g"), to, context, same[-1], reason, records.now(), until, state, self.user)
            held.add_grants([grant])
            return grant

    def grants(self) -> list[Carry]:
        """Return every answer, with those that were declined, have been revoked or have ended."""
        with self._store.reading() as held:
            return held.grants()

    def revoke(self, id: str) -> Carry:
        with self._store.writing() as held:
            for grant in held.grants():
                if grant.id == id and grant.state != "declined":
                    held.revoke([id])
                    return replace(grant, state="revoked")
            raise UsageError("no grant has this id; `gate memory audit` lists them")

    def label(self, id: str | Iterable[str] | None = None, *, source: str | None = None, context: str) -> list[Record]:
        """Give unlabelled records a context, once."""
        chosen = entries.selector(id, None, source)
        if chosen.ids == [] or not any(chosen):
            raise UsageError("say what to label: an id or a source")
        context = valid_place(context)
        if context == UNLABELLED:
            raise UsageError("name the context that the records belong to, such as 'personal'")
        with self._store.writing() as held:
            entries.require_open(held, context)
            until = records.default_until(context, self._store.settings, today())
            return held.records(Selector(entries.label(held, chosen, context, until)))

    def keep(self, id: str, *, name: str, reason: str, owner: str, until: str | date) -> Record:
        """Keep one fact until a day of its own, whatever its context's retention."""
        kept = valid_keep(name, reason, owner, future_day(until, today()))
        with self._store.writing() as held:
            held.keep(entries.versions(held, id)[-1].id, kept)
            return entries.versions(held, id)[-1]

    def close_case(self, case: str) -> str:
        """End a case's writes and recall, and return the last day of its retention."""
        case = valid_case(case)
        with self._store.writing() as held:
            earlier = entries.closure_in(held, case)
            closed = earlier.closed if earlier else today()  # closing twice does not restart the clock
            until = records.days_after(closed, records.retention_days(case, self._store.settings))
            held.set_closure(case, Closure(case, closed, until))
        return until

    def reopen_case(self, case: str) -> None:
        case = valid_case(case)
        with self._store.writing() as held:
            entries.closure_in(held, case)  # a mistyped name is an error
            held.set_closure(case, None)

    def forget(
        self,
        id: str | Iterable[str] | None = None,
        *,
        context: str | None = None,
        source: str | None = None,
        user: str | None = None,
        dry_run: bool = False,
    ) -> Erasure:
        """Erase the records that meet every condition, with all their versions. They are no longer guarded.

        `user` alone erases all that is that user's. A context or a source alone reaches no user from outside.
        In a user's scope, a common record is erased only by its id alone, or if `context` names its context.
        """
        user = None if user is None else users.narrowed(self.user, user)
        chosen = entries.selector(id, context, source)._replace(user=user, everyone=id is not None)
        return erase.forget(self._store, chosen, dry_run=dry_run)

    def purge(self, *, dry_run: bool = False) -> Erasure:
        """Erase expired records and grants, and delete expired backups."""
        return erase.purge(self._store, today(), dry_run=dry_run)

    def audit(self) -> Audit:
        return audit(self._store, today())

    def import_file(
        self,
        path: AnyPath,
        *,
        mapping: Mapping[str, str] | None = None,
        context: str | None = None,
        source: str | None = None,
        dry_run: bool = False,
    ) -> Imported:
        """Import all of a file or nothing. `mapping` is from its scopes to contexts; `context` is for the rest."""
        name, mapping = _path(path), mapping or {}
        return import_file(
            self._store,
            name,
            today(),
            mapping=mapping,
            context=context,
            source=source,
            dry_run=dry_run,
            embedder=self._embedder,
        )

    def export(self, *, context: str | None = None, format: str = "jsonl") -> str:
        """Return records, grants and closed cases as `jsonl` or `csv`. Forgetting does not reach such a copy.

        They are everyone's or, in a user's scope, only what is that user's own.
        """
        if format not in ("jsonl", "csv"):
            raise UsageError("an export's format is jsonl or csv")
        with self._store.reading() as held:
            batch = held.export(None if context is None else valid_place(context))
        return columns.as_csv(batch) if format == "csv" else columns.as_json_lines(batch)

    def backup(self, path: AnyPath | None = None) -> str:
        """Write a backup, by default beside the store, and return its path."""
        self._require_whole()
        return self._store.backup(path if path is None else _path(path), today())

    def restore(self, path: AnyPath, *, replace_damaged: bool = False) -> Imported:
        """Add what the store lacks from a backup, except what has been forgotten since."""
        self._require_whole()
        batch = self._store.prepare_restore(_path(path), replace_damaged=replace_damaged)
        restored = merge(self._store, batch, today(), restoring=True)
        if self._embedder:  # afterwards, so that a missing model cannot leave a replaced store empty
            try:
                self.reindex()
            except GateError as error:
                warnings.warn(f"restored without vectors: {error}; then run `gate memory reindex`", stacklevel=2)
        return restored

    def reindex(self, *, fresh: bool = False) -> int:
        """Make the vectors that `[meaning]` lacks, and count them. `fresh` first drops those of every embedder."""
        if self._embedder is None and not fresh:
            raise UsageError("the policy needs no vectors; set `enabled = true` under [meaning] first")
        if fresh:
            with self._store.writing() as held:
                held.drop_vectors()
        return vectors.reindex(self._store, self._embedder) if self._embedder else 0

    def _require_whole(self) -> None:
        if self.user is not None:
            raise UsageError("a backup holds every user's records; in one user's scope, use export and import")
