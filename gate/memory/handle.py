"""The memory as someone who works inside one context sees it. This is what an agent is given."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import date

from gate.audience.contexts import UNLABELLED, is_within
from gate.audience.readers import context_reader
from gate.errors import UsageError
from gate.memory import entries, erase, records, users
from gate.memory.erase import Erasure
from gate.memory.recall import DEFAULT_LIMIT, Recall, recall
from gate.memory.records import Record, case_of, future_day, valid_fact, valid_place, valid_preference, valid_text
from gate.memory.roles import Role, count_refusal
from gate.memory.store import Store
from gate.memory.vectors import Embedder, NewVectors
from gate.system.clock import today


class OutOfReach(UsageError):
    """A handle was asked about a context that is neither its own nor below it."""


class Handle:
    """Reads and writes one context and those below it, and can reach no other. Get one from `Memory.open`."""

    _embedder: Embedder | None = None  # a released pickle has none
    _role = Role()

    def __init__(self, store: Store, context: str, step: str, owner: str | None, embedder: Embedder | None) -> None:
        self._store, self._context, self._embedder = store, valid_place(context), embedder
        self._step = valid_text(step, "the step")
        self._owner = records.current_user() if owner is None else valid_text(owner, "the owner")

    def _held_to(self, role: Role) -> "Handle":
        role.admit(self._store, self._context)
        self._role = role
        return self

    @property
    def context(self) -> str:
        return self._context

    def add(
        self,
        text: str,
        *,
        context: str | None = None,
        client_has: bool = False,
        source: str | None = None,
        step: str | None = None,
        until: str | date | None = None,
        sensitive: bool = False,
        preference: str | None = None,
    ) -> Record:
        """Remember a fact. On a case it goes to `case/NAME/internal`, unless `client_has` or `context` says where."""
        if not isinstance(client_has, bool):  # a model's "no" is true
            raise UsageError("`client_has` is True or False; give one of them")
        is_case = case_of(self._context) == self._context
        home = f"{self._context}/internal" if is_case and not client_has else self._context
        target = home if context is None else self._within(context)
        if client_has and case_of(target) != target:
            raise UsageError("what the client has goes in the case's own context; name one, as in 'case/acme'")
        return self._write(text, target, None, source, step, until, sensitive, preference)

    def correct(
        self,
        id: str,
        text: str,
        *,
        source: str | None = None,
        step: str | None = None,
        until: str | date | None = None,
        sensitive: bool = False,
        preference: str | None = None,
    ) -> Record:
        """Add a new version of a fact. Recall gives it from now on; the scanner guards the old one too."""
        with self._store.reading() as held:
            latest = entries.versions(held, id, self._context)[-1]
        if not self._role.reads(latest.context):
            raise UsageError(entries.NO_SUCH_RECORD)
        preference = preference or latest.preference
        return self._write(text, latest.context, id.strip(), source, step, until, sensitive, preference)

    def recall(
        self, query: str | None = None, *, context: str | None = None, limit: int | None = DEFAULT_LIMIT
    ) -> Recall:
        """Return the best matches, or with no query the newest records. `context` narrows it to one below."""
        try:
            reader = context_reader(self._context if context is None else self._within(context))
        except OutOfReach:
            count_refusal(self._store)
            raise
        if found := recall(self._store, [reader, *self._role.readers], query, limit, today(), self._embedder):
            return Recall(tuple(found))
        with self._store.reading() as held:
            return Recall((), closed=entries.is_closed(held, reader.name))

    def history(self, id: str | None = None, *, context: str | None = None, step: str | None = None) -> list[Record]:
        """As `Memory.history`, without what recall would never give: a closed case, expired or unlabelled records."""
        chosen = entries.selector(id, self._context if context is None else self._within(context), None)
        with self._store.reading() as held:
            found = [record for record in held.records(chosen) if self._role.reads(record.context)]
            contexts = {record.context for record in found}
            hidden = {name for name in contexts if name == UNLABELLED or entries.is_closed(held, name)}
        day = today()
        return entries.history([r for r in found if r.context not in hidden and r.until >= day], chosen, step)

    def forget(
        self,
        id: str | Iterable[str] | None = None,
        *,
        context: str | None = None,
        source: str | None = None,
        dry_run: bool = False,
    ) -> Erasure:
        """As `Memory.forget`, within this handle's reach and not in a closed case. The records have no text."""
        chosen = entries.selector(id, None if context is None else self._within(context), source)
        if any(chosen):
            chosen = chosen._replace(context=chosen.context or self._context)
            if self._role.readers and chosen.ids != [] and not (chosen := self._role.narrowed(self._store, chosen)).ids:
                return Erasure((), (), ())
        erasure = erase.forget(self._store, chosen, dry_run=True)
        with self._store.reading() as held:
            entries.require_open(held, *(record.context for record in erasure.records))
        if not dry_run:
            erasure = erase.forget(self._store, chosen, dry_run=False)
        # Or a dry run would read out what recall no longer gives.
        return replace(erasure, records=tuple(replace(record, text="") for record in erasure.records))

    def _within(self, context: str) -> str:
        if not is_within(name := valid_place(context), self._context):
            raise OutOfReach("this handle reaches only its own context and those below it; ask the owner to carry")
        self._role.admit(self._store, name)
        return name

    def _write(
        self,
        text: str,
        context: str,
        corrects: str | None,
        source: str | None,
        step: str | None,
        until: str | date | None,
        sensitive: bool,
        preference: str | None,
    ) -> Record:
        day = today()
        longest = records.default_until(context, self._store.settings, day)
        if (ends := longest if until is None else future_day(until, day)) > longest:
            raise UsageError(f"this context's retention ends on {longest}; for longer, use `gate memory keep` after")
        record = Record(
            id=records.new_id("m"),
            text=valid_fact(text),
            context=context,
            source=self._owner if source is None else valid_text(source, "the source"),
            time=records.now(),
            step=self._step if step is None else valid_text(step, "the step"),
            owner=self._owner,
            until=ends,
            corrects=corrects,
            sensitive=bool(sensitive),
            preference=valid_preference(preference),
            user=users.user_of(context, preference, self._store.user),
        )
        vectors = NewVectors(self._embedder, [record.text])
        with self._store.writing(create=corrects is None, texts=[record.text]) as held:
            entries.require_open(held, record.context)
            if corrects:
                latest = entries.versions(held, corrects)[-1]
                if latest.id != corrects:
                    raise UsageError(f"this record has been corrected already; correct its latest version, {latest.id}")
                if latest.context != record.context:
                    raise UsageError("a correction stays in the context of what it corrects; leave the context out")
                if latest.user != record.user:
                    raise UsageError("a common fact cannot become one user's preference; add that as a new fact")
                record = replace(record, sensitive=record.sensitive or latest.sensitive, keep=latest.keep)
            held.add([record])
            vectors.write(held, [record])
            return entries.versions(held, record.id)[-1]
