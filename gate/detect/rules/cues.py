"""Cues: a sentence, a bracket or a located passage that holds a phrase from each of several lists.

Both sides are reduced to words between single spaces, so a phrase is a substring and nothing is compiled.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from gate.detect.rules.model import Form
from gate.text.fold import Folded
from gate.text.sentences import sentence_at
from gate.text.tokens import tokenise

_LONGEST_HALF = 240  # of a bracket, on each side of its trigger
_MOST_KEPT = 4096
_MARKS = r"[:?!()\[\]{}<؟]|\.\.\."
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}


class Cued(NamedTuple):
    trigger: int
    start: int
    end: int


class _Words(NamedTuple):
    distinct: set[str]
    spaced: str


@cache
def compiled(regex: str) -> re.Pattern[str]:
    return re.compile(regex, re.MULTILINE)


class CueFinder:
    """Reads the passages of one text. Many forms ask about the same few, so each is split into words once."""

    def __init__(self, text: Folded) -> None:
        self._text = text
        self._words: dict[tuple[int, int], _Words] = {}
        self._sentences: dict[int, tuple[int, int]] = {}

    def cued(self, form: Form, triggers: Iterable[int]) -> Iterator[Cued]:
        """Yield each trigger whose passage holds the form's cues."""
        start = end = 0
        holds = False
        for trigger in sorted(triggers):
            if trigger >= end:
                if not (span := self._passage(form, trigger)):
                    continue
                start, end = span
                holds = end - start <= (form.longest or end) and _cues_hold(form, self._read(start, end))
            if holds:
                yield Cued(max(trigger, start), start, end)

    def _passage(self, form: Form, trigger: int) -> tuple[int, int] | None:
        text = self._text.text
        if form.locator:
            located = compiled(form.locator).match(text, trigger)
            return located.span("span" if "span" in located.re.groupindex else 0) if located else None
        if form.in_brackets:
            return _bracket(text, trigger)
        return self._sentences.get(trigger) or self._sentences.setdefault(trigger, sentence_at(text, trigger))

    def _read(self, start: int, end: int) -> _Words:
        if (start, end) not in self._words:
            if len(self._words) == _MOST_KEPT:
                self._words.clear()
                self._sentences.clear()
            words = ["^", *tokenise(self._text.lower[start:end], _MARKS), "$"]
            self._words[start, end] = _Words(set(words), f" {' '.join(words)} ")
        return self._words[start, end]


def _cues_hold(form: Form, passage: _Words) -> bool:
    # The first list has usually been seen already, as the trigger, so the others decide sooner.
    for cue in reversed(form.cues):
        if not _has_one(passage, cue):
            return False
    return not (form.unless and _has_one(passage, form.unless))


def _has_one(passage: _Words, phrases: str) -> bool:
    by_word, stems = _indexed(phrases)
    holds = passage.spaced.__contains__
    for word in by_word.keys() & passage.distinct:
        if any(map(holds, by_word[word])):
            return True
    return any(map(holds, stems))


@cache
def _indexed(phrases: str) -> tuple[dict[str, list[str]], list[str]]:
    by_word: dict[str, list[str]] = {}
    stems: list[str] = []
    for phrase in filter(None, phrases.split("|")):
        # The last whole word: the first is too often "the" or "I".
        word = phrase.rpartition(" ")[0].rpartition(" ")[2]
        (by_word.setdefault(word, []) if word else stems).append(phrase)
    return by_word, stems


def _bracket(text: str, position: int) -> tuple[int, int] | None:
    start = max(text.rfind(opener, max(0, position - _LONGEST_HALF), position + 1) for opener in _CLOSERS)
    if start < 0:
        return None
    end = text.find(_CLOSERS[text[start]], start, position + _LONGEST_HALF)
    return (start, end + 1) if end > position else None
