"""The store as a schema in Postgres. psycopg is an extra and slow to import, so each half is imported on use."""

from typing import TYPE_CHECKING

from gate.policy.model import MemorySettings, StoreLocation
from gate.system.locations import valid_url
from gate.system.locks import fork_barrier

if TYPE_CHECKING:
    from gate.memory.store import Guard, Store


def open_store(location: StoreLocation, settings: MemorySettings) -> "Store":
    with fork_barrier:
        from gate.memory.postgres.store import PostgresStore

    return PostgresStore(valid_url(location.path), settings, required=location.required)


def open_guard(location: StoreLocation, settings: MemorySettings) -> "Guard":
    with fork_barrier:
        from gate.memory.postgres.guard import PostgresGuard

    return PostgresGuard(valid_url(location.path), settings)


def is_exempt(url: str) -> bool:
    """Return whether row security does not hold for this URL's role."""
    from gate.memory.postgres import session, sql

    with session.begun(url, None, "check") as opened:
        return opened.column(sql.HAS_ROW_SECURITY) != [True]
