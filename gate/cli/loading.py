"""The flags that every checking command has, and the checker and request that they stand for."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from gate.checker import Checker
from gate.cli import console
from gate.cli.reporter import SHARED_FORMATS
from gate.errors import GateError, InputError
from gate.judge.withholding import protected_names_withheld
from gate.policy.load import GitSettings, load_policy, notice_for
from gate.policy.meaning import for_hooks
from gate.request import Request


class Flags(NamedTuple):
    to: Sequence[str] = ()
    known: Sequence[str] = ()  # these two name files
    notes: Sequence[str] = ()
    allow: Sequence[str] = ()
    channel: str | None = None
    kind: str = "auto"
    policy: str | None = None
    format: str = "text"
    strict: bool = False
    user: str | None = None

    def request(self) -> Request:
        from gate.cli.inputs import texts_of

        given = {name: value for name, value in self._asdict().items() if name in Request._fields}
        given["known"], given["notes"] = texts_of(self.known), texts_of(self.notes)
        return Request.of(**given)

    @contextmanager
    def errors_fit_for_format(self, checker: Checker, names: Iterable[str | None] = ()) -> Iterator[None]:
        """Keep private names out of a shared log. `names` are other words of the command that an error may repeat."""
        if self.format not in SHARED_FORMATS:
            yield
            return
        with protected_names_withheld(checker.policy):
            try:
                yield
            except InputError as error:
                shown: GateError = error
                for name in filter(None, (*names, *self.known, *self.notes)):
                    shown = checker.without_private_name(shown, name)
                raise shown from None


def load_checker(
    named: str | None,
    cwd: str | None = None,
    *,
    in_hook: bool = False,
    user: str | None = None,
    git_settings: GitSettings | None = None,
) -> Checker:
    """`named` is the value of `--policy`. A hook is silent when all passes, unless there is no policy at all."""
    policy = load_policy(named, cwd=cwd, git_settings=git_settings)
    if (notice := notice_for(policy)) and not (in_hook and policy.files):
        console.notify(notice)
    return Checker(for_hooks(policy) if in_hook else policy, log=True).for_user(user)
