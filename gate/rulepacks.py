"""Load the built-in rules from patterns/rules."""

import os
import re
from functools import cache
from typing import Any, Literal, NamedTuple

from gate.cache import cached, file_bytes
from gate.match import Cause
from gate.resources import shipped

_PUNCTUATION = re.compile(r"\W+")
_OPENING_LENGTH = 16


class Guard(NamedTuple):
    """A regex that must, or must not, be found beside a match."""

    side: Literal["before", "after", "around"]
    wanted: bool
    regex: str


class Form(NamedTuple):
    """One way of writing what a rule finds. The fields are described in docs/rules.md."""

    regex: str  # empty in a cue form
    cues: list[str]  # each is phrases joined by `|`, with a space on every whole word's edge
    unless: str
    in_brackets: bool
    longest: int | None
    keys: list[str]  # the triggers, folded and squeezed
    openings: str  # the same as `opening` gives them, joined by `|`
    locator: str | None
    reach: int
    case_sensitive: bool
    channels: list[str]
    guards: list[Guard]
    checks: list[str]
    delete: Literal["span", "line"] | None
    explains: bool


class Rule(NamedTuple):
    cause: Cause
    channels: tuple[str, ...]
    finds: str
    harm: str
    must_match: tuple[str, ...]
    must_not_match: tuple[str, ...]
    forms: tuple[Form, ...]


def opening(text: str) -> str:
    """Return the first words of a text. Unlike a squeezed key, this tells "todo" from "to do" and "doc" from "dock"."""
    return _PUNCTUATION.sub(" ", text)[:_OPENING_LENGTH]


def pack_paths() -> list[str]:
    folder = shipped("patterns", "rules")
    return [os.path.join(folder, name) for name in sorted(os.listdir(folder)) if name.endswith(".toml")]


@cache
def builtin_rules() -> tuple[Rule, ...]:
    paths = pack_paths()

    def build() -> Any:
        from gate.rule_schema import read_packs  # pydantic is too slow to import on every run

        return read_packs(paths)

    # The slot names the folder, so that two installations do not keep evicting each other.
    stored = cached(f"rules:{os.path.dirname(paths[0])}", [*file_bytes(paths), repr(Form._fields).encode()], build)
    return tuple(
        Rule(Cause(*cause), tuple(channels), finds, harm, tuple(hits), tuple(misses), tuple(map(Form._make, forms)))
        for cause, channels, finds, harm, hits, misses, forms in stored
    )
