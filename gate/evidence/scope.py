"""Whose memory a check guards."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, NamedTuple

from gate.policy.model import Policy, StoreLocation
from gate.system.locations import is_url

if TYPE_CHECKING:
    from gate.memory.store import Store


class Guardable:
    """What a check asks of the public `Memory`."""

    _store: Store


class MemoryScope(NamedTuple):
    """With a store, `user` holds for that one alone. Without, it holds for all of the policy's."""

    user: str | None = None
    store: Store | None = None

    def __repr__(self) -> str:
        return "MemoryScope(...)"  # an id may be a person's name, and a traceback's locals may be logged

    def stores(self, policy: Policy) -> list[tuple[StoreLocation, str | None]]:
        """Return each store to guard, and the user in whose scope."""
        if self.store is None:
            return [(location, self.user) for location in policy.stores]
        given = entry_for(policy, self.store.location)
        others = [(location, None) for location in policy.stores if not _is_same(location.path, given.path)]
        return [(given, self.user), *others]


def entry_for(policy: Policy, path: str) -> StoreLocation:
    """Return the policy's entry for a program's store. One that it lacks is governed as a call's facts are."""
    listed = (location for location in policy.stores if _is_same(location.path, path))
    return next(listed, StoreLocation(path, required=is_url(path), foreign=policy.only_found))


def _is_same(one: str, other: str) -> bool:
    """Two spellings of a URL are taken for two stores, which guards more and never less."""
    return one == other or (
        os.path.isabs(one) and os.path.isabs(other) and os.path.realpath(one) == os.path.realpath(other)
    )
