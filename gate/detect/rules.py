"""Run the built-in rules near their triggers."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from gate.detect.rule_checks import CHECKS, Page
from gate.match import Match
from gate.rulepacks import Form, Rule
from gate.text.fold import Folded

_GUARD_REACH = 240
_LINE_DECORATION = " \t\r*_>#"

Span = tuple[int, int]


class _Found(NamedTuple):
    """A form's match, as a span of the folded text."""

    start: int
    end: int
    key: str | None
    deletable: bool


class RuleSet:
    """Rules indexed by their triggers. Nothing in it changes after construction, so threads may share it."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = rules
        self._by_key: dict[str, list[tuple[int, int]]] = {}
        self._by_locator: dict[tuple[str, str], list[tuple[int, int]]] = {}
        for rule_number, rule in enumerate(rules):
            for form_number, form in enumerate(rule.forms):
                place = (rule_number, form_number)
                for key in form.keys:
                    self._by_key.setdefault(key, []).append(place)
                for channel in form.channels if form.locator else ():
                    self._by_locator.setdefault((channel, form.locator or ""), []).append(place)
        self.keys: Collection[str] = self._by_key

    def find(self, text: Folded, hits: Iterable[tuple[str, int, int]], channel: str) -> list[Match]:
        """`hits` are the scanner's hits on `keys`, with spans in `text.lower`."""
        triggers: dict[int, dict[int, list[Span]]] = {}
        for places, span in self._triggered(text, hits, channel):
            for rule_number, form_number in places:
                triggers.setdefault(rule_number, {}).setdefault(form_number, []).append(span)
        page = Page(text, channel)
        matches = []
        for rule_number, spans_by_form in sorted(triggers.items()):
            rule = self._rules[rule_number]
            forms = [(rule.forms[number], spans) for number, spans in sorted(spans_by_form.items())]
            for found in _apply_rule([entry for entry in forms if channel in entry[0].channels], page):
                start, end = text.span(found.start, found.end)
                matches.append(
                    Match(start, end, rule.cause, key=found.key, replacement="" if found.deletable else None)
                )
        return matches

    def _triggered(
        self, text: Folded, hits: Iterable[tuple[str, int, int]], channel: str
    ) -> Iterator[tuple[list[tuple[int, int]], Span]]:
        lower = text.lower
        for key, start, end in hits:
            # A squeezed key also turns up inside words. Only ASCII counts: Chinese sets no space before a token.
            before = lower[start - 1] if start else " "
            if not (before.isalnum() and key[0].isalnum() and before.isascii() == key[0].isascii()):
                yield self._by_key[key], (start, end)
        for (its_channel, locator), places in self._by_locator.items():
            if its_channel == channel:
                for hit in _compiled(locator).finditer(text.text):
                    yield places, hit.span()


@cache
def _compiled(regex: str) -> re.Pattern[str]:
    return re.compile(regex, re.MULTILINE)


def _apply_rule(forms: Sequence[tuple[Form, list[Span]]], page: Page) -> list[_Found]:
    """Return one rule's matches, without those that the text explains, and with overlapping ones joined."""
    found = [one for form, spans in forms if not form.explains for one in _apply_form(form, spans, page)]
    if not found:
        return found
    explained = {_bare(one.key) for form, spans in forms if form.explains for one in _apply_form(form, spans, page)}
    joined: list[_Found] = []
    for one in sorted(found, key=lambda one: (one.start, -one.end, not one.deletable)):
        if one.key and _bare(one.key) in explained:
            continue
        if not joined or one.start >= joined[-1].end:
            joined.append(one)
        elif one.end > joined[-1].end:
            joined[-1] = joined[-1]._replace(end=one.end, deletable=one.deletable and joined[-1].deletable)
    return joined


def _bare(key: str | None) -> str:
    return "".join((key or "").lower().split())


def _apply_form(form: Form, triggers: list[Span], page: Page) -> Iterator[_Found]:
    pattern = _compiled(form.regex)
    subject = page.text if form.case_sensitive else page.lower
    for match in _search_windows(pattern, subject, _windows(triggers, form.reach)):
        start, end = match.span("span" if "span" in pattern.groupindex else 0)
        if _guards_hold(form, page.lower, *match.span()) and all(CHECKS[n](page, start, end) for n in form.checks):
            key = page.text[slice(*match.span("key"))] if "key" in pattern.groupindex else None
            deletable = form.delete == "span" or (form.delete == "line" and _fills_lines(page.text, start, end))
            yield _Found(start, end, key or None, deletable)


def _windows(triggers: list[Span], reach: int) -> list[list[int]]:
    windows: list[list[int]] = []
    for start, end in sorted(triggers):
        if windows and start - reach <= windows[-1][1]:
            windows[-1][1] = max(windows[-1][1], end + reach)
        else:
            windows.append([start - reach, end + reach])
    return windows


def _search_windows(pattern: re.Pattern[str], subject: str, windows: list[list[int]]) -> Iterator[re.Match[str]]:
    position = 0
    for start, end in windows:
        position = max(position, start)
        while candidate := pattern.search(subject, position, end):
            # To `re` the window's end is the text's end, which may fake a `\b` or cut a match short: ask again.
            match = pattern.match(subject, candidate.start())
            position = max(match.end() if match else 0, candidate.start() + 1)
            if match:
                yield match


def _guards_hold(form: Form, lower: str, start: int, end: int) -> bool:
    first, last = max(0, start - _GUARD_REACH), end + _GUARD_REACH
    for side, wanted, regex in form.guards:
        if side == "after":
            seen = _compiled(regex).match(lower, end)
        elif side == "before":
            seen = _compiled(rf"(?:{regex})\Z").search(lower, first, start)
        else:
            seen = _compiled(regex).search(lower, first, last)
        if bool(seen) != wanted:
            return False
    return True


def _fills_lines(text: str, start: int, end: int) -> bool:
    before = text[max(0, start - _GUARD_REACH) : start].rpartition("\n")[2]
    after = text[end : end + _GUARD_REACH].partition("\n")[0]
    return not (before + after).strip(_LINE_DECORATION)
