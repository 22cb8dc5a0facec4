"""Every kind of detector, and how its findings are judged and shown. A rule's id starts with its kind."""

from typing import NamedTuple

from gate.match import detector_of


class Kind(NamedTuple):
    """The defaults are the careful ones, and hold for a kind that is not listed."""

    # A shared log gets this in place of the rule's id and message, which come from the policy or the draft.
    # None is for a kind whose ids and messages are our own wording.
    withheld_as: str | None = "a protected item"
    # What an agent is told that it wrote. Set for the kinds that stand for the user's own material.
    guards: str | None = None
    adjustable: bool = False  # `[rules]` may change its action
    masked: bool = False  # its text is shown nowhere, not even in a neighbour's excerpt
    by_wording: bool = False  # it finds a way of writing, so a file name that holds one gives nothing away
    explains: bool = False  # a source that the reader has can account for the same words
    declares_labels: bool = False  # its verdict on an identifier replaces a built-in rule's guess
    noun: str = "it"  # in "the name belongs to case/acme"


KINDS = {
    "term": Kind("a protected term", "a protected term", declares_labels=True, noun="the name"),
    "pattern": Kind("a protected identifier", "a protected identifier", declares_labels=True),
    "fact": Kind("a protected fact", "repeats a protected fact", explains=True, noun="the fact"),
    "document": Kind("a protected document", "comes from a protected document", explains=True, noun="the document"),
    "echo": Kind("an echo of editorial notes", adjustable=True),
    "review": Kind("a reviewer's remark"),
    "secret": Kind(None, adjustable=True, masked=True),
    "confidential": Kind(None, adjustable=True),
    "reference": Kind(None, adjustable=True, by_wording=True),
    "residue": Kind(None, adjustable=True, by_wording=True),
    "input": Kind(None, adjustable=True),
}
_UNLISTED = Kind()


def kind_of_rule(rule: str) -> Kind:
    return KINDS.get(detector_of(rule), _UNLISTED)


def shared_id(rule: str) -> str:
    """Return as much of a rule's id as a shared log may show."""
    detector = detector_of(rule)
    if detector not in KINDS:
        return "withheld"
    return detector if KINDS[detector].withheld_as else rule
