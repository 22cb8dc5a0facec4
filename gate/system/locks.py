"""Locks that have a deadline, and work that a fork waits for.

A forked child has one thread, but every lock that the others held: ours, an import's, `cached_property`'s and
SQLite's. Most cannot be reset. So a fork waits until no other thread is inside `fork_barrier`.
"""

import os
import time
from _thread import RLock, allocate_lock, get_ident
from contextlib import ContextDecorator

from gate.errors import GateError

FORK_PATIENCE = 30.0  # seconds
_LOCK_PATIENCE = 300.0
_POLL = 0.001
_TORN = (
    "this process was forked in the middle of another thread's long check, so it cannot check;"
    ' start it again, or start workers with "spawn"'
)


class _ForkBarrier(ContextDecorator):
    """Any number of threads may be inside, each any number of times."""

    def __init__(self) -> None:
        self._door = RLock()  # held by a thread that is about to fork
        self._depths: dict[int, int] = {}  # by thread
        self._is_torn = False
        self._forker: int | None = None

    def __enter__(self) -> None:
        thread = get_ident()
        if self._is_torn:
            raise GateError(_TORN)
        if thread in self._depths:
            self._depths[thread] += 1
        else:
            with self._door:
                self._depths[thread] = 1

    def __exit__(self, *_: object) -> None:
        thread = get_ident()
        self._depths[thread] -= 1
        if not self._depths[thread]:
            del self._depths[thread]

    def go_first(self) -> None:
        """Wait before the fork handlers registered so far take their locks, which a thread inside may need to finish.

        Python runs the latest handler first and can remove none, so ours may be called several times for one fork.
        """
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(before=self.before_fork, after_in_parent=self.in_parent, after_in_child=self.in_child)

    def before_fork(self) -> None:
        if self._forker == get_ident():
            return
        self._door.acquire()
        self._forker = get_ident()
        deadline = time.monotonic() + FORK_PATIENCE
        while self._has_others() and time.monotonic() < deadline:
            time.sleep(_POLL)

    def in_parent(self) -> None:
        if self._forker == get_ident():
            self._forker = None
            self._door.release()

    def in_child(self) -> None:
        self._door, self._forker = RLock(), None
        self._is_torn |= self._has_others()
        self._depths = {thread: depth for thread, depth in self._depths.items() if thread == get_ident()}

    def _has_others(self) -> bool:
        return bool(set(self._depths) - {get_ident()})


fork_barrier = _ForkBarrier()
fork_barrier.go_first()


class Lock:
    """For one thread at a time, and not reentrant. `what` names the thing that it guards, for the error."""

    def __init__(self, what: str, seconds: float = _LOCK_PATIENCE) -> None:
        self._what, self._seconds, self._lock = what, seconds, allocate_lock()

    def __enter__(self) -> None:
        fork_barrier.__enter__()
        try:
            if not self._lock.acquire(timeout=self._seconds):
                raise GateError(f"another thread has held {self._what} for {self._seconds:g} seconds; try again")
        except BaseException:
            fork_barrier.__exit__()
            raise

    def __exit__(self, *_: object) -> None:
        self._lock.release()
        fork_barrier.__exit__()
