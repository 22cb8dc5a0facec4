"""Hold a handle to what one audience reads. `Reader.may_have` decides, as it does for the judge."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from gate.audience.readers import Reader, resolve
from gate.errors import UsageError
from gate.memory.entries import NO_SUCH_RECORD
from gate.memory.store import Store
from gate.memory.values import Selector
from gate.policy.model import Policy
from gate.system.clock import today

if TYPE_CHECKING:
    from gate.values import Audience


class NotRead(UsageError):
    """A context was asked for on behalf of someone who does not read it."""


class Role(NamedTuple):
    """Everyone for whom a handle acts. With nobody, it is the owner's."""

    readers: Sequence[Reader] = ()

    @classmethod
    def of(cls, named: Sequence[str | Audience], policy: Policy, *, foreign: bool) -> Role:
        """An untrusted policy's audiences read only its own store, which is `foreign`."""
        readers = resolve(named, (), policy.combined if foreign else policy.own, policy.combined.audiences)
        return cls(tuple(reader._replace(known=()) for reader in readers))

    def reads(self, context: str) -> bool:
        """Grants play no part: one brings facts to where its holder works, and opens no other context."""
        return all(reader.may_have(context) for reader in self.readers)

    def admit(self, store: Store, context: str) -> None:
        """Refuse in the same words whether or not the context holds anything, and count the refusal."""
        if not self.reads(context):
            count_refusal(store)
            raise NotRead("this reader does not read that context; open one that its `reads` in the policy lists")

    def narrowed(self, store: Store, chosen: Selector) -> Selector:
        """Select by id those of the chosen records that may be read. Any other is as if it did not exist."""
        with store.reading() as held:
            ids = [record.id for record in held.records(chosen) if self.reads(record.context)]
        if not set(chosen.ids or ()).issubset(ids):
            raise UsageError(NO_SUCH_RECORD)
        return chosen._replace(ids=ids)


def count_refusal(store: Store) -> None:
    if store.exists():
        store.log(today(), "refused")
