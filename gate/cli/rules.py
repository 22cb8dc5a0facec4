"""`gate rules` and `gate explain`."""

import shutil
import sys
import textwrap
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from typing import Annotated

from typer import Argument

from gate.cli import PASSED, console
from gate.cli.options import Channel, PolicyPath
from gate.detect.rules.model import Rule
from gate.detect.rules.packs import builtin_rules
from gate.detect.terms.find import derived_rule
from gate.draft import CHANNELS
from gate.errors import UsageError
from gate.judge.rulings import effective_action
from gate.match import Cause, detector_of, rule_selected
from gate.policy.load import load_policy
from gate.policy.model import Policy
from gate.render.terminal import counted, printable
from gate.system.shipped import shipped_table

_TYPES = {1: "confidential", 2: "a reference that the reader cannot follow", 3: "residue of drafting"}
_MOST_EXAMPLES = 4
_LABEL_WIDTH = 10


def rules(channel: Channel = None, policy: PolicyPath = None) -> int:
    """List the built-in rules with the action that your policy gives them, and sum up its own entries."""
    loaded = load_policy(policy)
    shown = [rule for rule in builtin_rules() if channel is None or channel in rule.channels]
    lines = [*_table(shown, loaded), "", *_summary(loaded), "", "`gate explain ID` gives the reasons and examples."]
    console.write("\n".join(lines) + "\n")
    return PASSED


def explain(
    name: Annotated[str, Argument(metavar="ID", help="A rule, a detector such as `fact`, or a policy entry's id.")],
    policy: PolicyPath = None,
) -> int:
    """Say what a rule finds, why that matters and what to do about it."""
    console.write("\n".join(_explanation(name.strip(), load_policy(policy))) + "\n")
    return PASSED


def _table(shown: Sequence[Rule], policy: Policy) -> Iterator[str]:
    width = max((len(rule.cause.rule) for rule in shown), default=0)
    for rule in shown:
        yield _hanging(f"{rule.cause.rule:{width}}  {_action(rule.cause, policy):5}  ", rule.finds)


def _summary(policy: Policy) -> Iterator[str]:
    """Counts only: a listing may end up in a log, and the entries are the secrets."""
    if not policy.files:
        yield "No policy, so only these rules run. `gate init` writes one."
    for file in policy.files:
        sizes = {"term": file.terms, "pattern": file.patterns, "fact": file.facts, "document set": file.documents}
        entries = ", ".join(counted(size, noun) for noun, size in sizes.items() if size)
        yield f"{printable(file.path)} ({file.layer}): {entries or 'no entries'}"
    if policy.strict:
        yield "The policy is strict, so what would flag blocks."


def _explanation(name: str, policy: Policy) -> list[str]:
    detectors = shipped_table("detectors.toml")
    selected = [rule for rule in builtin_rules() if rule_selected(rule.cause.rule, name)]
    if selected:
        return list(_rule(selected[0], policy) if selected[0].cause.rule == name else _table(selected, policy))
    entry = None if name in detectors else _policy_entry(name, policy)
    detector = detector_of(entry.rule if entry else name)
    if name not in detectors and not entry:
        guesses = get_close_matches(name, [*detectors, *(rule.cause.rule for rule in builtin_rules())], n=1)
        hint = f"did you mean {guesses[0]}? " if guesses else ""
        raise UsageError(f"no rule or policy entry has that id; {hint}`gate rules` lists the rules")
    about = detectors[detector] | detectors.get(name, {})
    ids = [rule for rule in detectors if rule.startswith(f"{name}.")]
    return [
        _heading(name, entry, policy) if entry else name,
        "",
        _field("Finds", about["finds"]),
        _field("Harm", about["harm"]),
        *([_field("Readers", _readers(entry))] if entry else []),
        _field("Do", f'Write "{entry.say}" instead.' if entry and entry.say else about["advice"]),
        *([_field("Rules", ", ".join(ids))] if ids else []),
    ]


def policy_causes(policy: Policy) -> list[Cause]:
    """Return every entry of the policy, under the ids that its findings have."""
    return [
        *(
            term.cause._replace(rule=term.cause.rule or derived_rule(spelling))
            for term in policy.terms
            for spelling in term.spellings
        ),
        *(pattern.cause for pattern in policy.patterns),
        *(fact.cause for fact in policy.facts),
        *(files.cause for files in (*policy.fact_files, *policy.documents)),
    ]


def _policy_entry(name: str, policy: Policy) -> Cause | None:
    for cause in policy_causes(policy):
        if name in (cause.rule, cause.rule.partition(".")[2], cause.source, cause.positional_id):
            return cause
    return None


def _rule(rule: Rule, policy: Policy) -> Iterator[str]:
    cause = rule.cause
    yield from (_heading(cause.rule, cause, policy), "")
    yield _field("Finds", rule.finds + ".")
    yield _field("Harm", rule.harm)
    yield _field("Channels", ", ".join(channel for channel in CHANNELS if channel in rule.channels))
    yield _field("Readers", _readers(cause))
    for label, examples in (("Matches", rule.must_match), ("Passes", rule.must_not_match)):
        for number, example in enumerate(examples[:_MOST_EXAMPLES]):
            yield _field("" if number else label, example)
    advice = cause.message.partition("; ")[2]
    yield _field("Do", f"{advice[:1].upper()}{advice[1:]}.")
    yield _field(
        "If wrong", f"Release one case with `gate allow {cause.rule}` and a --phrase, --path, --to or --commit."
    )


def _heading(name: str, cause: Cause, policy: Policy) -> str:
    return f"{printable(name)}: {_action(cause, policy)}, type {cause.type} ({_TYPES[cause.type]})"


def _action(cause: Cause, policy: Policy) -> str:
    action = effective_action(cause, policy.rule_actions)
    return "block" if policy.strict and action == "flag" else action


def _readers(cause: Cause) -> str:
    return f"Passes for those who read {cause.context}." if cause.context else "Holds for every reader."


def _field(label: str, text: str) -> str:
    return _hanging(label.ljust(_LABEL_WIDTH), printable(text))


def _hanging(label: str, text: str) -> str:
    """Wrap to a terminal's width. In a pipe an entry stays on one line, for grep."""
    columns = max(shutil.get_terminal_size().columns if sys.stdout.isatty() else 10_000, len(label) + 30)
    indent = " " * len(label)
    return textwrap.fill(text, columns, initial_indent=label, subsequent_indent=indent, break_on_hyphens=False)
