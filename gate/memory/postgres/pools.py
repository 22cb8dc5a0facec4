"""Connections that always have a deadline, in pools that a process shares by URL."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Thread
from typing import Any, Self

import psycopg
from psycopg.pq import TransactionStatus
from psycopg_pool import ConnectionPool, PoolClosed, PoolTimeout

from gate.system.locks import fork_barrier

PATIENCE = 3.0  # seconds, for each step of a check; a hook must answer before its host gives up on it
GRACE = 1.0  # for a server that keeps its own deadline to say so
_MOST_CONNECTIONS = 8
_REFUSALS = {  # the first that fits
    "pg_hba.conf": "does not admit this role from here, or not without TLS; see its pg_hba.conf",
    "certificate": "could not be verified; check its certificate and host name, and the URL's sslrootcert",
    "support SSL": "offers no TLS, which the URL's sslmode asks for; turn it on at the server",
    "password": "refused the user or the password; correct them",
    "does not exist": "has no such database or role; correct the URL, or create it",
    "too many": "has no connection to spare; raise its max_connections",
    "invalid": "cannot be reached with the URL's options; correct them",
}


class Unreachable(psycopg.OperationalError):
    """Its words are ours, so they may be shown and logged."""


class Silent(Unreachable):
    def __init__(self) -> None:
        super().__init__("did not answer in time; check the server and its load, and try again")


class Connection(psycopg.Connection[Any]):
    patience = PATIENCE
    has_deadline = False  # until an exchange has passed through `wait`

    @classmethod
    def connect(cls, conninfo: str = "", **_: Any) -> Self:
        """libpq's messages can quote the URL, and a pool would log them."""
        try:
            return super().connect(
                conninfo,
                autocommit=True,
                prepare_threshold=None,
                connect_timeout=round(PATIENCE),
                client_encoding="UTF8",
                fallback_application_name="gate",
            )
        except psycopg.errors.ConnectionTimeout:
            failure: Unreachable = Silent()
        except (psycopg.Error, UnicodeError) as error:
            known = (problem for sign, problem in _REFUSALS.items() if sign in str(error))
            failure = Unreachable(next(known, "cannot be reached; check that the server is running, and the URL"))
        raise failure

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        """Every exchange passes through here. A frozen server keeps none of its own deadlines."""
        self.has_deadline, started, timeout = True, time.monotonic(), timeout or self.patience + GRACE
        try:
            return super().wait(gen, interval=interval, timeout=timeout)
        except psycopg.OperationalError:  # psycopg's error for this has no public name
            if time.monotonic() - started < timeout:
                raise
            self.close()
            raise Silent from None


class _Pool(ConnectionPool[Connection]):
    def __del__(self) -> None:
        """The pool's own would hold up the exit, for threads that may be waiting on a dead server."""


_pools: dict[tuple[str, str], _Pool] = {}
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pools.clear)  # psycopg leaves a parent's sockets alone when it collects them


@contextmanager
def borrowed(url: str, purpose: str) -> Iterator[Connection]:
    """Each purpose has its own pool, so that writers who wait their turn cannot starve a check.

    A pool connects in the background, and tells no caller why that fails. So it is made only when the server has just
    answered, never retries by itself, and is dropped whole when a connection breaks.
    """
    with fork_barrier:
        pool = _pools.get((url, purpose)) or _new_pool(url, purpose)
        try:
            connection = pool.getconn()
        except (PoolTimeout, PoolClosed) as error:
            _drop(url, purpose, pool)
            raise Silent if isinstance(error, PoolTimeout) else error from None
        try:
            yield connection
        finally:
            connection.patience = PATIENCE
            if connection.info.transaction_status in (TransactionStatus.INTRANS, TransactionStatus.INERROR):
                with suppress(psycopg.Error):
                    connection.rollback()
            if connection.info.transaction_status == TransactionStatus.IDLE:
                pool.putconn(connection)
            else:
                connection.close()
                _drop(url, purpose, pool)


def _new_pool(url: str, purpose: str) -> _Pool:
    with Connection.connect(url) as probe:
        probe.execute("")
        if not probe.has_deadline:  # `wait` is no documented hook
            raise Unreachable(f"could hang, as psycopg {psycopg.__version__} takes no deadline; upgrade gate")
    limits: dict[str, Any] = {"min_size": 1, "max_size": _MOST_CONNECTIONS, "num_workers": 1, "reconnect_timeout": 0}
    timeout = PATIENCE if purpose == "check" else 10 * PATIENCE
    pool = _Pool(url, connection_class=Connection, name="gate", open=True, timeout=timeout, **limits)
    if (shared := _pools.setdefault((url, purpose), pool)) is not pool:  # another thread was quicker
        _drop(url, purpose, pool)
    return shared


def _drop(url: str, purpose: str, pool: _Pool) -> None:
    if _pools.get((url, purpose)) is pool:
        _pools.pop((url, purpose), None)
    Thread(target=pool.close, daemon=True).start()
