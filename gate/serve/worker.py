"""A process that does one task at a time for a `Pool`, until its input ends."""

import os
import pickle
import signal
from collections.abc import Callable
from typing import Any

from gate.checker import Checker
from gate.following import PolicyFollower

Current = Callable[[], Checker]  # it raises while the policy is broken
SIZE_BYTES = 8  # a result starts with its length


def serve(work: Callable[[Any, bytes, Current], object], policy: str | None = None) -> None:
    for name in (signal.SIGINT, signal.SIGTERM):  # a service manager signals every process, and the server decides
        signal.signal(name, signal.SIG_IGN)
    orders, results = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not pass for a result
    alarm = getattr(signal, "alarm", int)
    seen: set[str] = set()
    notices: list[str] = []
    follower = PolicyFollower(policy, notices.append, seen=seen, log=True)
    checker: Checker | None = None

    def current() -> Checker:
        nonlocal checker
        checker = follower.current()
        checker.evidence.seen_stores.update(store.path for store in checker.policy.stores if store.path in seen)
        return checker

    while orders.peek(1):
        task, size, seconds, seen_by_all = pickle.load(orders)
        alarm(int(seconds) + 5)  # in case the server is killed, and cannot end a task that runs on
        if len(body := orders.read(size)) < size:
            return
        seen.update(seen_by_all)
        result = work(task, body, current)
        seen.update(checker.evidence.seen_stores if checker else ())
        answer = pickle.dumps((result, notices, seen))
        results.write(len(answer).to_bytes(SIZE_BYTES) + answer)
        results.flush()
        del body, result, answer
        notices.clear()
        alarm(0)
