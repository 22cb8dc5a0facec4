"""What a worker does for the HTTP service. It stays clear of FastAPI, so that a worker starts quickly."""

import json
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from gate.adapters.exchange import Answer
from gate.errors import GateError, InputError, PolicyError, StoreError, UsageError
from gate.failing import checking_safely, failing_closed
from gate.report import error_object
from gate.request import Request
from gate.serve.worker import Current

# A function at the top of a module, such as `answer_to`. It gets the body, the checker in force and the defaults.
Job = Callable[[bytes, Current, Request], Answer]
Task = tuple[Job, Request]
_NEEDS_REPAIR = "the server's {} cannot be used, so nothing was checked; the server's standard error has the cause"


class Result(NamedTuple):
    status: int
    content: bytes
    verdict: str | None
    findings: dict[tuple[int | None, str], int]  # how many of each type and action
    fault: str | None  # for whoever runs the server


def health(_: bytes, current: Current, defaults: Request) -> Answer:
    """Go the whole way of a check, since a store is only opened when it is asked something."""
    with checking_safely(checker := current()):
        checker.inspect(checker.read("Is all well?"), defaults)
    return Answer({"status": "ok"})


def work(task: Task, body: bytes, current: Current) -> Result:
    job, defaults = task
    try:
        with failing_closed():
            answer = job(body, current, defaults)
            content = _encoded(answer.body)
    except GateError as error:
        answer = Answer(error_object(error, None), error)
        content = _encoded(answer.body)
    status = _status_of(answer.error)
    fault = str(answer.error) if status >= 500 else None
    if status == 503:  # the cause names the server's files
        what = "store" if isinstance(answer.error, StoreError) else "policy"
        content = _encoded(answer.body | {"error": _NEEDS_REPAIR.format(what)})
    findings = dict(Counter((found["type"], found["action"]) for found in answer.body.get("findings", ())))
    return Result(status, content, answer.body.get("verdict"), findings, fault)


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
