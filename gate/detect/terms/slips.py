"""Find the words of a vocabulary that are one slip from a given word, at a cost that does not follow its size."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property

from gate.text.letters import is_spaceless

# Sorting a long vocabulary costs as much as this many look-ups without it, and a hook makes only a few.
_UNSORTED_LOOK_UPS = 200
_ASCII_LETTERS = "abcdefghijklmnopqrstuvwxyz"  # `string` would cost a hook its import


class Vocabulary:
    def __init__(self, words: set[str]) -> None:
        self._words = words
        self._look_ups = 0
        self._sorted: tuple[list[str], list[str]] | None = None

    def prepare(self) -> None:
        if self._sorted is None:
            self._sorted = sorted(self._words), sorted(word[::-1] for word in self._words)

    def one_slip_from(self, word: str) -> set[str]:
        """A slip adds, drops or changes a letter, or swaps two neighbours."""
        letters = _ASCII_LETTERS if word.isascii() else self._alphabet
        return self._words.intersection(_edits(word, self._places(word), letters)) - {word}

    def _places(self, word: str) -> range:
        """What stands before a slip opens some word of the vocabulary, and what stands after it closes one."""
        self._look_ups += 1
        if self._look_ups > _UNSORTED_LOOK_UPS:
            self.prepare()
        if self._sorted is None:
            return range(len(word) + 1)
        forwards, backwards = self._sorted
        return range(max(0, len(word) - _shared_start(backwards, word[::-1]) - 2), _shared_start(forwards, word) + 1)

    @cached_property
    def _alphabet(self) -> str:
        return "".join(char for char in set("".join(self._words)) if char.isalpha() and not is_spaceless(char))


def _shared_start(ordered: list[str], word: str) -> int:
    at, length = bisect_left(ordered, word), 0
    for neighbour in ordered[max(0, at - 1) : at + 1]:
        while length < len(word) and neighbour.startswith(word[: length + 1]):
            length += 1
    return length


def _edits(word: str, places: range, letters: str) -> Iterator[str]:
    for place in places:
        head, tail, rest = word[:place], word[place:], word[place + 1 :]
        yield head + rest
        yield head + rest[:1] + tail[:1] + rest[1:]
        yield from [f"{head}{letter}{after}" for after in (tail, rest) for letter in letters]


def corrected(written: str, word: str) -> str:
    """Return `word` in the letter case of `written`, which is one slip from it."""
    if written.isupper():
        return word.upper()
    return word.capitalize() if written[0].isupper() else word
