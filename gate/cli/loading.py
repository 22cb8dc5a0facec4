"""Turn the flags that commands share into a checker and a request."""

from collections.abc import Sequence

from gate.checker import Checker
from gate.cli import console
from gate.cli.inputs import texts_of
from gate.policy.load import NO_POLICY, load_policy, notice_for
from gate.request import Request


def load_checker(named: str | None, cwd: str | None = None) -> Checker:
    """`named` is the value of `--policy`."""
    policy = load_policy(named, cwd=cwd)
    if notice := notice_for(policy):
        console.notify(notice)
    return Checker(policy)


def load_hook_checker(named: str | None, top: str, *, notice: bool = True) -> Checker:
    """A hook is silent when all passes, unless there is no policy at all."""
    policy = load_policy(named, cwd=top)
    if notice and not policy.files:
        console.notify(notice_for(policy) or NO_POLICY)
    return Checker(policy)


def request_from(
    to: Sequence[str] | None,
    known: Sequence[str] | None,
    notes: Sequence[str] | None,
    allow: Sequence[str] | None,
    channel: str | None,
    kind: str,
    strict: bool,
) -> Request:
    """`known` and `notes` name files."""
    known, notes = texts_of(known or ()), texts_of(notes or ())
    return Request.of(to, known=known, notes=notes, channel=channel, kind=kind, strict=strict, allow=allow)
