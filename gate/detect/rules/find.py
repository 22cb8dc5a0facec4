"""Run the built-in rules near their triggers."""

import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from gate.detect.rules.checks import CHECKS, Page
from gate.detect.rules.cues import compiled
from gate.detect.rules.model import OPENING_LENGTH, Form, Rule, opening
from gate.match import Cause, Match
from gate.text.edges import follows_escape
from gate.text.fold import Folded
from gate.text.spans import Spans

_LINE_REACH = 240
_TAIL = 900  # a locator that holds \Z is tried only this near the end
_SHORT_SAMPLE = OPENING_LENGTH + 3  # mostly enough, and twice as quick
_SAMPLE = 48  # holds a trigger's opening even when it is wrapped and indented
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"000000000")
_LINE_DECORATION = " \t\r*_>#"


class _Found(NamedTuple):
    """A form's match, as a span of the folded text."""

    start: int
    end: int
    key: str | None
    deletable: bool


class RuleSet:
    """Rules indexed by their triggers. Nothing in it changes after construction, so threads may share it."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._forms = [(rule.cause, form) for rule in rules for form in rule.forms]
        self._by_key: dict[str, list[int]] = {}
        self._by_channel_and_locator: dict[str, dict[str, list[int]]] = {}
        for number, (_, form) in enumerate(self._forms):
            for key in form.keys.split():
                self._by_key.setdefault(key, []).append(number)
            if form.locator:
                for channel in form.channels:
                    self._by_channel_and_locator.setdefault(channel, {}).setdefault(form.locator, []).append(number)
        self.keys: Collection[str] = self._by_key

    def find(self, text: Folded, hits: Iterable[tuple[str, int, int]], channel: str) -> list[Match]:
        """`hits` are the scanner's hits on `keys`, with spans in `text.lower`."""
        triggered: dict[Cause, list[tuple[Form, list[int]]]] = {}
        for number, positions in sorted(self._triggers(text, hits, channel).items()):
            cause, form = self._forms[number]
            triggered.setdefault(cause, []).append((form, positions))
        page = Page(text, channel)
        return [
            Match(*text.span(found.start, found.end), cause, key=found.key, replacement="" if found.deletable else None)
            for cause, forms in triggered.items()
            for found in _apply_rule(forms, page)
        ]

    def begun(
        self, text: Folded, hits: Iterable[tuple[str, int, int]], channel: str, blocks: Callable[[Cause], bool]
    ) -> Iterator[int]:
        """Yield where a rule for confidential text has begun to match at the end of an unfinished text."""
        from gate.detect.unfinished import begun_at

        for number, triggers in self._triggers(text, hits, channel).items():
            cause, form = self._forms[number]
            if cause.type != 1 or not form.regex or not blocks(cause):
                continue
            subject = text.text if form.case_sensitive else text.lower
            yield text.origin(begun_at(f"(?m){form.regex}", subject, max(0, min(triggers) - form.reach)))
            if any(wanted and side != "before" for side, wanted, _ in form.guards):  # its cue may be still to come
                reach = len(subject) - form.reach - form.guard_reach
                yield from (text.origin(trigger) for trigger in triggers if trigger > reach)

    def _triggers(self, text: Folded, hits: Iterable[tuple[str, int, int]], channel: str) -> dict[int, list[int]]:
        """Return where each form is triggered. A false trigger is dear, since the first one compiles a regex."""
        triggers: dict[int, list[int]] = {}
        lower = text.lower
        for key, start, _ in hits:
            # A squeezed key also turns up inside words. Scripts must agree: Chinese sets no space before a token.
            before = lower[start - 1] if start else " "
            inside_word = before.isalnum() and key[0].isalnum() and before.isascii() == key[0].isascii()
            if inside_word and not follows_escape(lower, start):
                continue
            words = opening(text.text[start : start + _SHORT_SAMPLE])
            if len(words) < OPENING_LENGTH:
                words = opening(text.text[start : start + _SAMPLE] + " ")
            small = words.lower()
            for number in self._by_key[key]:
                form = self._forms[number][1]
                if channel in form.channels:
                    openings = _split(form.openings)
                    if _opens(openings, small) or (small != words and _opens(openings, words)):
                        triggers.setdefault(number, []).append(start)
        for numbers, positions in _located(self._by_channel_and_locator.get(channel, {}), text.text):
            for number in numbers:
                triggers.setdefault(number, []).extend(positions)
        return triggers


def _located(locators: dict[str, list[int]], text: str) -> Iterator[tuple[list[int], list[int]]]:
    """Yield the forms of each locator that is found, and where."""
    # `re` skips to a literal ten times as fast as to a class, so a locator may write 0 for any digit.
    zeroed = text.encode("ascii", "replace").translate(_DIGITS_TO_ZERO).decode()
    for locator, numbers in locators.items():
        literal, is_at_end = _outline(locator)
        subject = zeroed if literal == "0" else text
        if literal not in subject:  # far cheaper than compiling the regex, and than running it
            continue
        pattern = compiled(locator)
        if first := pattern.search(subject, len(text) - _TAIL if is_at_end else 0):
            yield numbers, [hit.start() for hit in pattern.finditer(subject, first.start())]


@cache
def _outline(locator: str) -> tuple[str, bool]:
    """Return the character with which every match starts, if there is one, and whether it is tried only at the end."""
    bare = locator.removeprefix("(?:").replace(r"\n", "\n")
    literal = "" if bare[0] in "([" else bare[0]
    if literal == "\\":
        literal = "" if bare[1].isalnum() else bare[1]
    return literal, r"\Z" in locator


def _opens(openings: list[str], words: str) -> bool:
    # The openings are sorted and none continues another, so only one can fit.
    return words.startswith(openings[bisect_right(openings, words) - 1])


@cache
def _split(openings: str) -> list[str]:
    return openings.split("|")


def _apply_rule(forms: Sequence[tuple[Form, list[int]]], page: Page) -> list[_Found]:
    """Return one rule's matches, without those that the text explains, and with overlapping ones joined."""
    found = [one for form, at in forms if form.regex and not form.explains for one in _apply_regex(form, at, page)]
    if rough := [one for form, at in forms if not form.regex for one in _apply_cues(form, at, page)]:
        # A regex marks the very words, and knows whether they may be deleted.
        exact = Spans((one.start, one.end) for one in found)
        found += [one for one in rough if not any(exact.overlapping(one.start, one.end))]
    if not found:
        return found
    explained = {_bare(one.key) for form, at in forms if form.explains for one in _apply_regex(form, at, page)}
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


def _apply_cues(form: Form, triggers: list[int], page: Page) -> Iterator[_Found]:
    found_to = 0
    for trigger, start, end in page.cued(form, triggers):
        # The checks ask where the trigger stands: the rest of a sentence that quotes it is outside the quotation.
        if end > found_to and _stands(form, page, (start, end), (trigger, end)):
            found_to = end
            yield _Found(start, end, None, _deletable(form, page.text, start, end))


def _stands(form: Form, page: Page, guarded: tuple[int, int], checked: tuple[int, int]) -> bool:
    return _guards_hold(form, page.lower, *guarded) and all(CHECKS[name](page, *checked) for name in form.checks)


def _apply_regex(form: Form, triggers: list[int], page: Page) -> Iterator[_Found]:
    if form.cues:
        triggers = [one.trigger for one in page.cued(form, triggers)]
    windows = _windows(triggers, form.reach)
    for side, wanted, regex in form.guards:
        # The shorter regex is cheaper to compile and to run, and mostly enough to rule the other out.
        if side == "around" and wanted and len(regex) < len(form.regex):
            search, margin = compiled(regex).search, form.guard_reach
            windows = [[start, end] for start, end in windows if search(page.lower, start - margin, end + margin)]
    if not windows:
        return
    pattern = compiled(form.regex)
    subject = page.text if form.case_sensitive else page.lower
    for match in _search_windows(pattern, subject, windows):
        start, end = match.span("span" if "span" in pattern.groupindex else 0)
        if _stands(form, page, match.span(), (start, end)):
            key = page.text[slice(*match.span("key"))] if "key" in pattern.groupindex else None
            yield _Found(start, end, key or None, _deletable(form, page.text, start, end))


def _deletable(form: Form, text: str, start: int, end: int) -> bool:
    return form.delete == "span" or (form.delete == "line" and _fills_lines(text, start, end))


def _windows(triggers: list[int], reach: int) -> list[list[int]]:
    windows: list[list[int]] = []
    for position in sorted(triggers):
        if windows and position - reach <= windows[-1][1]:
            windows[-1][1] = position + reach
        else:
            windows.append([max(0, position - reach), position + reach])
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
    first, last = start - form.guard_reach, end + form.guard_reach
    for side, wanted, regex in form.guards:
        if side == "after":
            seen = compiled(regex).match(lower, end)
        elif side == "before":
            seen = compiled(rf"(?:{regex})\Z").search(lower, first, start)
        else:
            seen = compiled(regex).search(lower, first, last)
        if bool(seen) != wanted:
            return False
    return True


def _fills_lines(text: str, start: int, end: int) -> bool:
    before = text[max(0, start - _LINE_REACH) : start].rpartition("\n")[2]
    after = text[end : end + _LINE_REACH].partition("\n")[0]
    return not (before + after).strip(_LINE_DECORATION)
