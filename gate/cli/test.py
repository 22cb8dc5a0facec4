"""`gate test`: run the examples of the built-in rules and of the policy through the whole gate."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from gate.checker import Checker
from gate.cli import BLOCKED, PASSED, console
from gate.cli.loading import load_checker
from gate.cli.options import PolicyPath
from gate.detect.rules.model import Rule
from gate.detect.rules.packs import builtin_rules
from gate.detect.terms.find import derived_rule
from gate.draft import Draft, Part
from gate.match import Cause, detector_of
from gate.policy.assemble import assemble
from gate.policy.model import Examples
from gate.render.terminal import printable
from gate.request import Request
from gate.system.watch import Watch


def test(policy: PolicyPath = None) -> int:
    """Run the must_match and must_not_match examples of the built-in rules and of your policy."""
    outcomes = list(run_examples(load_checker(policy)))
    failed = [outcome for outcome in outcomes if outcome.problem]
    for outcome in failed:
        console.write(f"{printable(outcome.place)} {outcome.problem}\n")
    console.write(f"examples: {len(outcomes) - len(failed)} passed, {len(failed)} failed\n")
    return BLOCKED if failed else PASSED


class Trial(NamedTuple):
    place: str  # names the example without quoting it, since it may hold a secret
    problem: str | None


def run_examples(checker: Checker) -> Iterator[Trial]:
    # The rules run without the policy, which may have switched them off or allowed their examples.
    bare = Checker(assemble([], Watch()))
    for rule in builtin_rules():

        def is_found(text: str, rule: Rule = rule) -> bool:
            report = bare.inspect(Draft([Part("body", text)]), Request(channel=rule.example_channels[text]))
            return any(finding.rule == rule.cause.rule for finding in report.findings)

        yield from _outcomes(rule.cause.rule, rule.must_match, rule.must_not_match, is_found)

    detectors = checker.evidence.detectors((), (), ())
    for entry in checker.policy.examples:

        def is_matched(text: str, entry: Examples = entry) -> bool:
            return any(_stems_from(match.cause, entry) for match in checker.evidence.find(text, "document", detectors))

        yield from _outcomes(entry.place, entry.must_match, entry.must_not_match, is_matched)


def _stems_from(cause: Cause, entry: Examples) -> bool:
    if entry.spellings:
        return cause.rule in ([entry.cause.rule] if entry.cause.rule else map(derived_rule, entry.spellings))
    if detector_of(entry.cause.rule) == "pattern":
        return cause == entry.cause
    same_kind = (detector_of(cause.rule), cause.context) == (entry.cause.rule, entry.cause.context)
    return same_kind and (entry.cause.source is None or (cause.source or "").startswith(entry.cause.source))


def _outcomes(
    place: str, must_match: Sequence[str], must_not_match: Sequence[str], is_found: Callable[[str], bool]
) -> Iterator[Trial]:
    for number, text in enumerate(must_match, 1):
        yield Trial(f"{place}: must_match[{number}]", None if is_found(text) else "was not found")
    for number, text in enumerate(must_not_match, 1):
        yield Trial(f"{place}: must_not_match[{number}]", "was found" if is_found(text) else None)
