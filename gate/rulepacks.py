"""Load the built-in rules from patterns/rules."""

from typing import NamedTuple

from gate.match import Cause


class Rule(NamedTuple):
    cause: Cause
    channels: tuple[str, ...]


def builtin_rules() -> tuple[Rule, ...]:
    return ()
