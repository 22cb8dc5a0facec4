"""`gate hook claude` and its kin. Hosts let a call run when its hook fails or is slow, so both end in a block here."""

import _thread
import os
import re
import signal
import sys

from gate.agents.hosts import MAX_EVENT_BYTES, STOP, Answer, answer, failure, read_event
from gate.cli import console
from gate.cli.quick import read_flags
from gate.errors import GateError, UsageError, unforeseen

DEADLINE_SECONDS = 20.0
_WHY_SLOW = (
    "If many protected documents are new or changed, `gate doctor` indexes them once, without a deadline."
    " With `hooks = true` under [meaning], the hook may need a longer --deadline."
)


def run_agent_hook(host: str, arguments: list[str]) -> int:
    finished = _thread.allocate_lock()
    finished.acquire()
    try:
        policy, seconds = _read_arguments(arguments)
        _thread.start_new_thread(_stop_at_deadline, (finished, seconds))
        _alarm(int(seconds) + 10)
        result = _answer(host, policy)
    except GateError as error:
        result = failure(str(error))
    except (Exception, KeyboardInterrupt) as error:
        if os.environ.get("GATE_DEBUG"):
            raise
        result = failure(unforeseen(error))
    finally:
        finished.release()
        _alarm(0)
    console.write(result.output)
    console.write(result.errors, sys.stderr)
    return result.code


def _answer(host: str, policy: str | None) -> Answer:
    from gate.agents.decide import decide

    call = read_event(host, console.read_standard_input(MAX_EVENT_BYTES))
    return answer(host, decide(call, policy), can_ask=call.can_ask)


def _read_arguments(arguments: list[str]) -> tuple[str | None, float]:
    operands, flags = read_flags(arguments, {"policy": None, "deadline": str(DEADLINE_SECONDS)}) or ([], {})
    if operands or not re.fullmatch(r"\d{1,4}(?:\.\d+)?", flags.get("deadline", "")):
        raise UsageError("an agent hook takes only --policy FILE and --deadline SECONDS; correct its entry")
    return flags["policy"], float(flags["deadline"])


def _stop_at_deadline(finished: _thread.LockType, seconds: float) -> None:
    """A thread, since a signal would wait for a long match or a database lock to end."""
    if not finished.acquire(timeout=seconds):
        try:
            os.write(2, failure(f"no verdict within {seconds:g} seconds\n{_WHY_SLOW}").errors.encode())
        finally:
            os._exit(STOP)


def _alarm(seconds: int) -> None:
    """Should compiled code keep even the thread waiting, this kills the process, and `|| exit 2` does the rest."""
    if hasattr(signal, "alarm"):
        signal.alarm(seconds)
