"""Who may do what with `gate memory`: in a folder that `[folders]` maps, a program stays in that context."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from gate.cli import console
from gate.errors import UsageError
from gate.memory.handle import Handle, OutOfReach
from gate.memory_api import Memory, folder_context
from gate.policy.load import load_policy
from gate.policy.model import Policy
from gate.system.files import is_there
from gate.system.userdirs import private_policy_path

_CONFINED = "[folders] keeps programs in this folder within its context"


def on_terminal() -> bool:
    """Standard output may be piped, but a person types the input and reads the errors."""
    return all(stream is not None and stream.isatty() for stream in (sys.stdin, sys.stderr))


def confined_to(memory: Memory) -> str | None:
    return None if on_terminal() else memory.context_of()


def reach_of(memory: Memory, reader: list[str] | None = None, context: str | None = None) -> Memory | Handle:
    """A reader is never given the whole store, so it needs a context."""
    if reader:
        return handle_for(memory, context, "--context", reader=reader)
    return memory.open(boundary) if (boundary := confined_to(memory)) else memory


def memory_of(policy: str | None, user: str | None) -> Memory:
    memory = Memory(policy=policy)
    return memory if user is None else memory.for_user(user)


def as_owner(policy: str | None, user: str | None) -> Memory:
    memory = memory_of(policy, user)
    if confined_to(memory):
        raise UsageError(f"{_CONFINED}, and this command reaches all of them; ask the user to run it on a terminal")
    return memory


def refuse_confined_program(policy: Policy) -> None:
    """For the log, which all policies share: so naming another one does not lift the limit."""
    if on_terminal():
        return
    policies = [policy, load_policy()]
    if is_there(private_policy_path()):
        policies.append(load_policy(private_policy_path()))
    if any(folder_context(each, ".") for each in policies):
        raise UsageError(f"{_CONFINED}, and the log covers all of them; ask the user to run it on a terminal")


@contextmanager
def staying_inside() -> Iterator[None]:
    try:
        yield
    except OutOfReach:
        raise UsageError(f"{_CONFINED}; leave the context out, or ask the user to run this on a terminal") from None


def handle_for(
    memory: Memory, context: str | None, flag: str, *, owner: str | None = None, reader: list[str] | None = None
) -> Handle:
    opened = confined_to(memory) or (memory.context_of() if context is None else context)
    if opened is None:
        raise UsageError(f"name a context with {flag}, such as personal, or map this folder under [folders]")
    return memory.open(opened, step="cli", owner=owner, reader=reader or None)


def confirmed(question: str, yes: bool) -> bool:
    answer = yes or console.ask(question)
    if answer is None:
        raise UsageError("nothing was changed: there is no terminal to ask on; add --yes to go ahead")
    return answer
