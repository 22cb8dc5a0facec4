"""Run the policy's own regexes on a whole part, under a deadline."""

import re
import time
from collections.abc import Sequence
from typing import NamedTuple

from gate.errors import PolicyError
from gate.match import Cause, Match
from gate.text.fold import Folded
from gate.text.letters import spaceless_class

BASE_SECONDS = 2.0
SECONDS_PER_MILLION_CHARACTERS = 0.5
# The ways to write a word's edge. Other escapes and whole classes are matched only to be stepped over.
_WORD_EDGE = r"(?s)(?P<edge>\\[bmM]|\(\?<?!\\w\))|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*+\]"


class Pattern(NamedTuple):
    regex: str
    cause: Cause
    place: str  # file and key, for errors


def find_patterns(text: Folded, patterns: Sequence[Pattern]) -> list[Match]:
    plain = text.plain
    patterns = _suited_to(plain.text, patterns)
    return [Match(*plain.span(*span), pattern.cause) for pattern in patterns for span in _spans(pattern, plain.text)]


def begun_patterns(text: Folded, patterns: Sequence[Pattern]) -> list[int]:
    """Return where each pattern has begun to match at the end of an unfinished text."""
    from gate.detect.unfinished import begun_at

    plain = text.plain
    return [plain.origin(begun_at(pattern.regex, plain.text)) for pattern in _suited_to(plain.text, patterns)]


def _suited_to(text: str, patterns: Sequence[Pattern]) -> Sequence[Pattern]:
    if text.isascii() or not _has_spaceless(text):
        return patterns
    return [pattern._replace(regex=_with_spaceless_edges(pattern.regex)) for pattern in patterns]


def _has_spaceless(text: str) -> bool:
    import regex  # `re` takes milliseconds to compile so wide a class

    return regex.search(spaceless_class(), text) is not None


def _with_spaceless_edges(expression: str) -> str:
    """In a script without spaces, a word may start or end beside any character, as it may for a term."""
    beside = f"(?<={spaceless_class()})|(?={spaceless_class()})"
    return re.sub(_WORD_EDGE, lambda found: f"(?:{found[0]}|{beside})" if found["edge"] else found[0], expression)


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
