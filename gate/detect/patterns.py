"""Run the policy's own regexes on a whole part, under a deadline."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from gate.errors import PolicyError
from gate.match import Cause, Match
from gate.text.fold import Folded

BASE_SECONDS = 2.0
SECONDS_PER_MILLION_CHARACTERS = 0.5


class Pattern(NamedTuple):
    regex: str
    cause: Cause
    place: str  # file and key, for errors


def find_patterns(text: Folded, patterns: Sequence[Pattern]) -> list[Match]:
    plain = text.plain
    return [Match(*plain.span(*span), pattern.cause) for pattern in patterns for span in _spans(pattern, plain.text)]


def _spans(pattern: Pattern, text: str) -> list[tuple[int, int]]:
    import regex  # slow to import, and only a policy with patterns needs it

    compiled = regex.compile(pattern.regex)
    budget = timeout = BASE_SECONDS + SECONDS_PER_MILLION_CHARACTERS * len(text) / 1e6
    while True:
        started = time.thread_time()
        try:
            found = compiled.finditer(text, timeout=timeout, concurrent=False)
            return [match.span() for match in found if match.end() > match.start()]
        except TimeoutError:
            # `regex` counts the CPU time of every thread, so only this thread's share may end the check.
            if time.thread_time() - started < 0.8 * budget:
                timeout *= 2
                continue
        raise PolicyError(
            f"{pattern.place}: the regex ran past its deadline of {budget:.0f} s, so the draft was not checked; "
            "rewrite it without nested repetition such as (a+)+"
        )
