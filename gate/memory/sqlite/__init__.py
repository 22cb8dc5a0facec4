"""The store as one SQLite file. A check needs only the guard, so each half is imported on use."""

from typing import TYPE_CHECKING

from gate.policy.model import MemorySettings, StoreLocation

if TYPE_CHECKING:
    from gate.memory.store import Guard, Store


def open_store(location: StoreLocation, settings: MemorySettings) -> "Store":
    from gate.memory.sqlite.store import SqliteStore

    return SqliteStore(location.path, settings, required=location.required)


def open_guard(location: StoreLocation, settings: MemorySettings) -> "Guard":
    from gate.memory.sqlite.guard import SqliteGuard

    return SqliteGuard(location.path, settings)
