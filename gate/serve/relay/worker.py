"""A process that checks messages, one at a time, until its input ends. `workers` starts it."""

import os
import pickle
import signal
import sys
from typing import NamedTuple

from gate.errors import GateError
from gate.failing import failing_closed
from gate.following import PolicyFollower
from gate.serve.relay.verdict import Mail, Verdict, unchecked, verdict_on


class Job(NamedTuple):
    """`size` bytes of the message follow it. Without a mail, the policy is only loaded."""

    mail: Mail | None
    size: int
    seen: set[str]  # as in PolicyFollower. It is shared, or a new worker would not miss a policy that has vanished


class Result(NamedTuple):
    verdict: Verdict
    seen: set[str]
    notices: list[str]
    policy_error: str | None


def work() -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a service manager signals every process, and the relay decides
    jobs, results = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that no library can print into a result
    seen: set[str] = set()
    notices: list[str] = []
    follower = PolicyFollower(sys.argv[1] if sys.argv[1:] else None, notices.append, seen=seen, log=True)
    while jobs.peek(1):
        job: Job = pickle.load(jobs)
        if len(data := jobs.read(job.size)) < job.size:
            return
        seen |= job.seen
        try:
            with failing_closed():
                checker = follower.current()
        except GateError as error:
            verdict = unchecked(str(error), "the relay's policy is broken or gone")
            result = Result(verdict, seen, notices, str(error))
        else:
            verdict = verdict_on(job.mail, data, checker) if job.mail else Verdict()
            result = Result(verdict, seen | checker.evidence.seen_stores, notices, None)
        del data
        answer = pickle.dumps(result)
        results.write(len(answer).to_bytes(4) + answer)
        results.flush()
        notices.clear()
