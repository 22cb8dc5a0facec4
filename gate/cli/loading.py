"""Load the policy for a command."""

from gate.checker import Checker
from gate.cli import console
from gate.policy.load import NO_POLICY, load_policy


def load_checker(named: str | None, *, cwd: str | None = None) -> Checker:
    """`named` is the value of `--policy`."""
    policy = load_policy(named, cwd=cwd)
    if not policy.files:
        console.notify(NO_POLICY)
    return Checker(policy)
