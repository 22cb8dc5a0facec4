"""The tests that a rule can name because a regex cannot make them. Each says whether a match stands."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from functools import cached_property

from gate.detect.rules import credentials
from gate.detect.rules.cues import CueFinder
from gate.text.fold import Folded

_INLINE_CODE = r"`(?<!``)(`?)(?:[^`\n]|\n(?![ \t\r]*\n)){1,300}`\1"
_FENCE = r"^[ \t]{0,8}(?:```|~~~)[^`\n]*$"
_QUOTE_REACH = 80
_ADDRESS_REACH = 240
_HOST_AFTER = r"@(\[[\w:]*\]|[\w%-]+(?:\.[\w-]+)*)"
_HOST_BEFORE = r"(?:://|(?:server|source|host)=(?:tcp:)?)([\w.-]+)"
_USER_BEFORE = r"(?i)\b(?:user(?: id|name)?|uid)=([\w-]+)"
_MESSAGES = ("email", "chat")  # one person speaks to another; the other channels mostly describe something
_MANUAL = r"`[^`\n]{1,80}`|^[ \t]{0,8}(?:```|~~~)|^\.\. [a-z-]+::|\w::$"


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

    @cached_property
    def is_manual(self) -> bool:
        return self.channel == "document" and bool(re.search(_MANUAL, self.text, re.MULTILINE))


def _outside_code(page: Page, start: int, end: int) -> bool:
    # An email has no use for a fence round prose: there it is a model's wrapping of the letter itself.
    if page.channel != "email" and bisect_left(page.fence_edges, start) % 2:
        return False
    return bisect_right(page.inline_code_edges, start) % 2 == 0


def _unquoted(page: Page, start: int, end: int) -> bool:
    """A phrase in quotation marks that open in mid-sentence is talked about, not said."""
    line = page.text[max(0, start - _QUOTE_REACH) : start].rpartition("\n")[2]
    return not re.search(r"""\w[:,]? \(?(?:["«](?=\S|$)[^"»]*|')$""", line)


def _in_quotes(page: Page, start: int) -> bool:
    return page.text[start - 1 : start] in ('"', "'", "`", ">")


def _outside_manual(page: Page, start: int, end: int) -> bool:
    """In a document that shows code, `<name>`, `[name]` and `{name}` are notation."""
    return not page.is_manual


def _addressed(page: Page, start: int, end: int) -> bool:
    """Commits and manuals advise their reader all the time, so there an offer needs a writer who makes it."""
    describes = page.channel in ("commit", "pr") or page.is_manual
    return not describes or bool(re.search(r"\b(?:me\b|i'|i\s[a-z]{2})", page.lower[start:end]))


def _not_a_mention(page: Page, start: int, end: int) -> bool:
    """Outside messages, a tag that stands in a sentence as one of its words is talked about, not used."""
    if page.channel in _MESSAGES:
        return True
    leads_in = re.search(r"""(?:[^\s.!?>]\s[ ]*|[_"'(/=])\Z""", page.text[max(0, start - 8) : start])
    goes_on = re.match(r"""\s[a-z(-]|[.,;:"')/_]|\r?\n\r?\n|\s*\Z""", page.text[end : end + 8])
    stands_alone = page.text[start - 1 : start] == "\n" and page.text[end : end + 1] in "\r\n"
    return stands_alone or not (leads_in and goes_on)


def _random_looking(page: Page, start: int, end: int) -> bool:
    return credentials.is_key(page.text[start:end], quoted=_in_quotes(page, start))


def _password(page: Page, start: int, end: int) -> bool:
    return credentials.is_password(page.text[start:end], quoted=_in_quotes(page, start))


def _opens_account(page: Page, start: int, end: int) -> bool:
    before = page.text[max(0, start - _ADDRESS_REACH) : start].rpartition("\n")[2]
    if page.text.startswith("@", end):
        user = before[:-1].rpartition("/")[2]
        host = re.match(_HOST_AFTER, page.lower[end : end + _ADDRESS_REACH])
    else:
        named = re.search(_USER_BEFORE, before)
        user = named[1] if named else ""
        host = re.search(_HOST_BEFORE, before.lower())
    return credentials.opens_account(page.text[start:end], user=user, host=host[1] if host else "")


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
    "outside-manual": _outside_manual,
    "addressed": _addressed,
    "not-a-mention": _not_a_mention,
    "random-looking": _random_looking,
    "password": _password,
    "opens-account": _opens_account,
    "basic-login": lambda page, start, end: credentials.is_basic_login(page.text[start:end]),
    "filled-token": lambda page, start, end: not credentials.is_blanked_token(page.text[start:end]),
    "filled-key": lambda page, start, end: not credentials.is_blanked_key(page.text[start:end]),
    "luhn": _luhn,
    "turkish-id": _turkish_id,
    "iranian-id": _iranian_id,
}
