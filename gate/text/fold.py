"""Normalise a text once, and remember enough to find a span again in the original."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Callable
from functools import cached_property, partial

from gate.text.letters import folded_char, is_accent, plain_char

_ORDINARY_BYTES = bytes(range(0x20, 0x7F)) + b"\t\n\r"
_MOST_REPLACEMENTS = 48  # past this many passes of str.replace, one str.translate is faster
_BLOCK = 1 << 18


def _unusual_chars(text: str) -> set[str]:
    found: set[str] = set()
    for start in range(0, len(text), _BLOCK):
        rest = text[start : start + _BLOCK].encode("utf-8", "surrogatepass").translate(None, _ORDINARY_BYTES)
        found.update(rest.decode("utf-8", "surrogatepass"))
    return found


def _by_blocks(text: str, change: Callable[[str], str]) -> str:
    """Beyond ASCII, changing a long text at once takes scratch copies of several times its size."""
    if len(text) <= _BLOCK or text.isascii():
        return change(text)
    return "".join(change(text[start : start + _BLOCK]) for start in range(0, len(text), _BLOCK))


def _replaced(changes: dict[str, str], text: str) -> str:
    if len(changes) > _MOST_REPLACEMENTS:
        return text.translate(str.maketrans(changes))
    for char, new in changes.items():
        text = text.replace(char, new)
    return text


class Mapped:
    """A text with each character replaced by `convert(character)`, which must leave its own results alone."""

    def __init__(self, original: str, convert: Callable[[str], str]) -> None:
        self.original = original
        changes = {char: new for char in _unusual_chars(original) if (new := convert(char)) != char}
        self._resized = {char: len(new) for char, new in changes.items() if len(new) != 1}
        self.text = _by_blocks(original, partial(_replaced, changes)) if changes else original

    def origin(self, position: int) -> int:
        """Return where the character at this position came from."""
        if not self._resized:
            return position
        starts, ends, original_ends = self._shifts
        index = bisect_right(starts, position) - 1
        if index < 0:
            return position
        return original_ends[index] + (position - ends[index] if position >= ends[index] else -1)

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Return the original span of a non-empty span, with the accents on its last letter."""
        if not self._resized:
            return start, end
        stop = self.origin(end - 1) + 1
        while stop < len(self.original) and self.original[stop] in self._resized and is_accent(self.original[stop]):
            stop += 1
        return self.origin(start), stop

    @cached_property
    def _shifts(self) -> tuple["array[int]", "array[int]", "array[int]"]:
        """For each character that changed length: its new span and its original end. Built on the first hit."""
        starts, ends, original_ends = array("q"), array("q"), array("q")
        shift = 0
        for found in re.finditer(f"[{re.escape(''.join(sorted(self._resized)))}]", self.original):
            length = self._resized[found[0]]
            starts.append(found.start() + shift)
            ends.append(found.start() + shift + length)
            original_ends.append(found.end())
            shift += length - 1
        return starts, ends, original_ends


class Folded(Mapped):
    """`text` has no accents, look-alikes or invisible characters; `lower` is it in lower case, at the same offsets."""

    def __init__(self, original: str) -> None:
        super().__init__(original, folded_char)
        self.lower = _by_blocks(self.text, str.lower)

    @cached_property
    def plain(self) -> Mapped:
        """The lighter form that policy patterns run on, with offsets of its own."""
        return Mapped(self.original, plain_char)


def fold(text: str) -> str:
    """Return the lower-case folded form, for words that need no way back."""
    return Folded(text).lower
