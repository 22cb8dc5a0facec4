"""Errors of a run whose output goes to a shared log."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from gate.checker import Checker
from gate.cli.reporter import SHARED_FORMATS
from gate.errors import GateError, InputError
from gate.judge.withholding import protected_names_withheld


@contextmanager
def errors_fit_for(format: str, checker: Checker, names: Iterable[str | None] = ()) -> Iterator[None]:
    """`names` are the files, or other words of the command line, that an error may repeat."""
    if format not in SHARED_FORMATS:
        yield
        return
    with protected_names_withheld(checker.policy):
        try:
            yield
        except InputError as error:
            shown: GateError = error
            for name in filter(None, names):
                shown = checker.without_private_name(shown, name)
            raise shown from None
