"""The tests that a rule can name because a regex cannot make them. Each says whether a match stands."""

import re
from bisect import bisect_right
from collections.abc import Callable
from functools import cached_property
from itertools import pairwise

from gate.detect.rules.cues import CueFinder
from gate.text.fold import Folded

_INLINE_CODE = r"`(?<!``)(`?)(?:[^`\n]|\n(?![ \t\r]*\n)){1,300}`\1"
_FENCE = r"^[ \t]{0,8}(?:```|~~~)[^`\n]*$"
_QUOTE_REACH = 80


class Page:
    """The text under test, with what the checks have worked out about it so far."""

    def __init__(self, text: Folded, channel: str) -> None:
        self.text = text.text
        self.lower = text.lower
        self.channel = channel
        self.cued = CueFinder(text).cued

    @cached_property
    def inline_code_edges(self) -> list[int]:
        return [edge for code in re.finditer(_INLINE_CODE, self.text) for edge in code.span()]

    @cached_property
    def fence_edges(self) -> list[int]:
        edges = [fence.start() for fence in re.finditer(_FENCE, self.text, re.MULTILINE)]
        return edges[: len(edges) // 2 * 2]  # a fence that is never closed excuses nothing


def _outside_code(page: Page, start: int, end: int) -> bool:
    # An email has no use for a fence round prose: there it is a model's wrapping of the letter itself.
    if page.channel != "email" and bisect_right(page.fence_edges, start) % 2:
        return False
    return bisect_right(page.inline_code_edges, start) % 2 == 0


def _unquoted(page: Page, start: int, end: int) -> bool:
    """A phrase in quotation marks that open in mid-sentence is talked about, not said."""
    line = page.text[max(0, start - _QUOTE_REACH) : start].rpartition("\n")[2]
    return not re.search(r"""\w[:,]? \(?(?:["«](?=\S|$)[^"»]*|')$""", line)


def _random_looking(page: Page, start: int, end: int) -> bool:
    """Keys change between digits, capitals and small letters far more often than names and words do."""
    kinds = [char.isdigit() + 2 * char.isupper() for char in page.text[start:end] if char.isalnum()]
    changes = sum(first != second for first, second in pairwise(kinds))
    return 1 in kinds and changes * 10 >= len(kinds) * 3 and len(set(page.text[start:end])) >= 8


def _digits(page: Page, start: int, end: int) -> list[int]:
    return [int(char) for char in page.text[start:end] if "0" <= char <= "9"]


def _luhn(page: Page, start: int, end: int) -> bool:
    digits = _digits(page, start, end)[::-1]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0


def _turkish_id(page: Page, start: int, end: int) -> bool:
    digits = _digits(page, start, end)
    return digits[9:] == [(7 * sum(digits[0:9:2]) - sum(digits[1:8:2])) % 10, sum(digits[:10]) % 10]


def _iranian_id(page: Page, start: int, end: int) -> bool:
    digits = _digits(page, start, end)
    remainder = sum(digit * (10 - place) for place, digit in enumerate(digits[:9])) % 11
    # Ten equal digits satisfy the sum but are never issued.
    return digits[9:] == [remainder if remainder < 2 else 11 - remainder] and len(set(digits)) > 1


CHECKS: dict[str, Callable[[Page, int, int], bool]] = {
    "outside-code": _outside_code,
    "unquoted": _unquoted,
    "random-looking": _random_looking,
    "luhn": _luhn,
    "turkish-id": _turkish_id,
    "iranian-id": _iranian_id,
}
