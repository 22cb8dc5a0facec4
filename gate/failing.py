"""Turn every failure into a GateError that is safe to log."""

from collections.abc import Iterator
from contextlib import contextmanager

from gate.checker import Checker
from gate.errors import GateError, UnexpectedError, unforeseen
from gate.judge.withholding import protected_names_withheld
from gate.report import Report
from gate.request import Request
from gate.system.locks import fork_barrier


def check_safely(checker: Checker, draft: object, request: Request) -> Report:
    """Read and check whatever a program hands in."""
    with checking_safely(checker):
        return checker.check(checker.read(draft, request.kind), request)


@contextmanager
def checking_safely(checker: Checker) -> Iterator[None]:
    with failing_closed(), protected_names_withheld(checker.policy, checker.evidence.find_terms):
        yield


@contextmanager
def failing_closed() -> Iterator[None]:
    """For the gate's own work. A fork waits for it, so it holds no `await`, callback or command of the user's."""
    with only_gate_errors(), fork_barrier:
        yield


@contextmanager
def only_gate_errors() -> Iterator[None]:
    """Let only a GateError out, with no chain: an earlier exception may hold the draft or a private name."""
    try:
        try:
            yield
        except (GateError, Warning):
            raise
        except Exception as error:
            raise UnexpectedError(f"the draft could not be checked: {unforeseen(error)}") from None
    except GateError as error:
        error.__context__ = error.__cause__ = None
        raise
