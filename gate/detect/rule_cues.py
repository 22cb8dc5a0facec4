"""Cue forms: a sentence, a bracket or a located passage that holds a phrase from each of several lists.

Both sides are reduced to words between single spaces, so a phrase is a substring and nothing is compiled.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from gate.rulepacks import Form

_LONGEST_HALF = 240  # of a sentence, on each side of its trigger
_WORD = re.compile(r"\w+(?:'\w+)*|[:?؟!()\[\]{}<]|\.\.\.")
# A line break before a small letter or "I" is a wrap. Any other ends a heading, a list item or a paragraph.
_LINE_END = r"\n(?![ \t>]{0,8}(?:[a-z]|I\b))"
# The stop of "...", "e.g." and the Turkish ordinal in "4. madde" ends nothing.
_SENTENCE_END = r"""[.!?؟](?<!\.\.\.)(?<!\b[a-z]\.[a-z]\.)(?<![0-9]\.(?= [a-z]))["')\]*_]{0,3}(?=\s)"""
_BOUNDARY = re.compile(rf"{_SENTENCE_END}|{_LINE_END}")
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}


def spaced(lower: str) -> str:
    """Return the words and telling signs of a passage, with `^` and `$` for its edges."""
    return f" ^ {' '.join(_WORD.findall(lower))} $ "


@cache
def alternatives(joined: str) -> tuple[str, ...]:
    return tuple(joined.split("|")) if joined else ()


def cues_hold(form: Form, lower: str) -> bool:
    holds = spaced(lower).__contains__
    # The first list has usually been seen already, as the trigger, so the others decide sooner.
    return all(any(map(holds, alternatives(cue))) for cue in reversed(form.cues)) and not any(
        map(holds, alternatives(form.unless))
    )


def passages(
    form: Form, text: str, triggers: Iterable[int], locator: re.Pattern[str] | None
) -> Iterator[tuple[int, int, int]]:
    """Yield each trigger with the span that its cues must share. A span is read once, however many triggers it holds."""
    read_to = 0
    for trigger in sorted(triggers):
        if trigger < read_to:
            continue
        if locator:
            located = locator.match(text, trigger)
            span = located.span("span" if "span" in locator.groupindex else 0) if located else None
        else:
            span = _bracket(text, trigger) if form.in_brackets else _sentence(text, trigger)
        if span:
            read_to = span[1]
            if not form.longest or span[1] - span[0] <= form.longest:
                yield max(trigger, span[0]), *span


def _sentence(text: str, position: int) -> tuple[int, int]:
    start = max(0, position - _LONGEST_HALF)
    for boundary in _BOUNDARY.finditer(text, start, position + 2):
        if boundary.end() <= position:
            start = boundary.end()
    closing = _BOUNDARY.search(text, position, position + _LONGEST_HALF)
    sentence = text[start : closing.end() if closing else position + _LONGEST_HALF]
    return start + len(sentence) - len(sentence.lstrip()), start + len(sentence.rstrip())


def _bracket(text: str, position: int) -> tuple[int, int] | None:
    start = max(text.rfind(opener, max(0, position - _LONGEST_HALF), position + 1) for opener in _CLOSERS)
    if start < 0:
        return None
    end = text.find(_CLOSERS[text[start]], start, position + _LONGEST_HALF)
    return (start, end + 1) if end > position else None
