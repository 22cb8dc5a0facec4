"""A built-in rule as plain values, which the cache stores as they are."""

import re
from typing import Literal, NamedTuple

from gate.match import Cause

_PUNCTUATION = re.compile(r"\W+")
OPENING_LENGTH = 16


class Form(NamedTuple):
    """One way of writing what a rule finds. The fields are described in docs/internals/rules.md."""

    regex: str  # empty in a cue form
    cues: list[str]  # each is phrases joined by `|`, with a space on every whole word's edge
    unless: str
    in_brackets: bool
    longest: int | None
    keys: str  # the triggers, folded and squeezed, joined by spaces
    openings: str  # the same as `opening` gives them, joined by `|`
    locator: str | None
    reach: int
    guard_reach: int
    case_sensitive: bool
    channels: list[str]
    guards: list[tuple[str, bool, str]]  # "before", "after" or "around"; whether the regex must be there; the regex
    checks: list[str]
    delete: Literal["span", "line"] | None
    explains: bool


class Rule(NamedTuple):
    cause: Cause
    channels: list[str]
    finds: str
    harm: str
    must_match: list[str]
    must_not_match: list[str]
    example_channels: dict[str, str]  # the first channel of each example's form
    forms: list[Form]


def opening(text: str) -> str:
    """Return the first words of a text. Unlike a squeezed key, this tells "todo" from "to do" and "doc" from "dock"."""
    return _PUNCTUATION.sub(" ", text)[:OPENING_LENGTH]
