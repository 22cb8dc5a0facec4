"""A process that does one job at a time for the server.

Parsers hold the interpreter's lock, can run for minutes and can crash. A thread would stall every other request
and could not be stopped. This module stays clear of FastAPI, so that a worker starts quickly.
"""

import json
import os
import pickle
import signal
import sys
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from gate.adapters.exchange import Answer
from gate.checker import Checker
from gate.errors import GateError, InputError, PolicyError, StoreError, UsageError
from gate.failing import checking_safely, failing_closed
from gate.following import PolicyFollower
from gate.report import error_object
from gate.request import Request

# A function at the top of a module, such as `answer_to`. It gets the body, the checker in force and the defaults.
Job = Callable[[bytes, Callable[[], Checker], Request], Answer]
SIZE_BYTES = 8  # each message starts with its length
_NEEDS_REPAIR = "the server's {} cannot be used, so nothing was checked; the server's standard error has the cause"


class Order(NamedTuple):
    """The body follows it, as it came."""

    job: Job
    size: int
    policy: str | None
    defaults: Request
    seconds: int
    seen: set[str]  # what has been in force in any worker, or a new one would go on without a policy that vanished


class Result(NamedTuple):
    status: int
    content: bytes
    verdict: str | None
    findings: dict[tuple[int | None, str], int]  # how many of each type and action
    fault: str | None  # this and the notices are for whoever runs the server
    notices: set[str]
    seen: set[str]


def framed(message: Order | Result) -> bytes:
    data = pickle.dumps(message)
    return len(data).to_bytes(SIZE_BYTES) + data


def health(_: bytes, current: Callable[[], Checker], defaults: Request) -> Answer:
    """Go the whole way of a check, since a store is only opened when it is asked something."""
    with checking_safely(checker := current()):
        checker.inspect(checker.read("Is all well?"), defaults)
    return Answer({"status": "ok"})


class Worker:
    def __init__(self, policy: str | None) -> None:
        self._notices: set[str] = set()
        self._seen: set[str] = set()
        self._follower = PolicyFollower(policy, self._notices.add, seen=self._seen, log=True)
        self._checker: Checker | None = None

    def do(self, order: Order, body: bytes) -> Result:
        self._seen |= order.seen
        self._notices.clear()
        try:
            with failing_closed():
                answer = order.job(body, self._current, order.defaults)
                content = _encoded(answer.body)
        except GateError as error:
            answer = Answer(error_object(error, None), error)
            content = _encoded(answer.body)
        status = _status_of(answer.error)
        fault = str(answer.error) if status >= 500 else None
        if status == 503:  # the cause names the server's files
            what = "store" if isinstance(answer.error, StoreError) else "policy"
            content = _encoded(answer.body | {"error": _NEEDS_REPAIR.format(what)})
        if self._checker:
            self._seen |= self._checker.evidence.seen_stores
        findings = dict(Counter((found["type"], found["action"]) for found in answer.body.get("findings", ())))
        return Result(status, content, answer.body.get("verdict"), findings, fault, self._notices, self._seen)

    def _current(self) -> Checker:
        self._checker = checker = self._follower.current()
        checker.evidence.seen_stores.update(store.path for store in checker.policy.stores if store.path in self._seen)
        return checker


def _encoded(body: object) -> bytes:
    try:
        return json.dumps(body, allow_nan=False).encode()
    except (ValueError, RecursionError):
        raise InputError("`id` and `meta` come back as JSON, so they hold no NaN, infinity or deep nesting") from None


def _status_of(error: GateError | None) -> int:
    if isinstance(error, UsageError | InputError):
        return 422
    if isinstance(error, PolicyError | StoreError):
        return 503
    return 500 if error else 200


def main() -> None:
    """Serve until the server closes the pipe."""
    for name in (signal.SIGINT, signal.SIGTERM):  # a terminal or a service manager signals the whole group
        signal.signal(name, signal.SIG_IGN)
    orders, results = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not pass for a result
    alarm = getattr(signal, "alarm", int)
    worker = None
    while size := orders.read(SIZE_BYTES):
        order: Order = pickle.loads(orders.read(int.from_bytes(size)))
        alarm(order.seconds + 5)  # in case the server is killed, and cannot end a job that runs on
        worker = worker or Worker(order.policy)
        results.write(framed(worker.do(order, orders.read(order.size))))
        results.flush()
        alarm(0)
