"""What detectors hand to the judge."""

from typing import Literal, NamedTuple

Action = Literal["block", "flag"]


class Cause(NamedTuple):
    """The policy entry, stored fact, document or built-in rule that a match is evidence of."""

    rule: str
    type: int
    action: Action
    context: str | None  # None holds for every reader
    message: str  # never stored text; `{reader}` stands for whoever may not have it
    say: str | None = None
    source: str | None = None  # the id of the fact or document
    foreign: bool = False  # declared by a found policy that is not trusted, so it clears nothing private
    sensitive: bool = False  # a stored fact that moves only by a grant of its own
    exact_id: str | None = None  # of one fact, where `source` stands for a whole entry's files
    positional_id: str | None = None  # by line or position, as allowances of release 0.1 name a fact or pattern


class Match(NamedTuple):
    """A span of a part's original text."""

    start: int
    end: int
    cause: Cause
    # How well a fact, document or note explains these words, where 1 is verbatim.
    strength: float = 1.0
    # What a reader must have seen for a Type 2 match to be known to them, if not the whole span: "R-7".
    key: str | None = None
    # What `--fix` may put in the span's place without judgement; "" deletes it.
    replacement: str | None = None
    # Tells apart facts that share a source, or have none, within one check.
    fact: int = 0


def detector_of(rule: str) -> str:
    return rule.partition(".")[0]


def rule_selected(rule: str, selector: str) -> bool:
    """Return whether `selector` is the rule's id or a whole-segment prefix of it."""
    return rule == selector or rule.startswith(selector + ".")
