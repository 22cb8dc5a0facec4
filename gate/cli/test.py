"""`gate test`."""

from gate.cli import BLOCKED, PASSED, console
from gate.cli.loading import load_checker
from gate.cli.options import PolicyPath
from gate.cli.selftest import run_examples
from gate.render.terminal import printable


def test(policy: PolicyPath = None) -> int:
    """Run the must_match and must_not_match examples of the built-in rules and of your policy."""
    outcomes = list(run_examples(load_checker(policy)))
    failed = [outcome for outcome in outcomes if outcome.problem]
    for outcome in failed:
        console.write(f"{printable(outcome.place)} {outcome.problem}\n")
    console.write(f"examples: {len(outcomes) - len(failed)} passed, {len(failed)} failed\n")
    return BLOCKED if failed else PASSED
