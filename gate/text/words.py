"""Split a text into words, and reduce those that carry meaning to anchors: a stem, or a number in one spelling.

An anchor's key is a stem, or starts with "#" for a number or a time, or with "@" for a month or a date.
`passages` works out no offsets until one is asked for, which makes it fast on a long text.
"""

import re
from bisect import bisect_right, insort
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import accumulate, chain, compress, count

from gate.system.memo import WORDS_BUDGET, remembered
from gate.text.fold import Folded
from gate.text.grammar import grammar
from gate.text.numbers import (
    DIGIT,
    DIGITS,
    Keys,
    digit_keys,
    number_weight,
    part_keys,
    read_phrases,
    value_of,
    with_thousands_joined,
)
from gate.text.sentences import CLOSING_MARK, END_MARKS, NEW_BLOCK
from gate.text.stems import STEMMER_VERSION, rarity, stem

# Raise the number whenever a word may get another key or weight, so that stored indexes are rebuilt.
WORDS_VERSION = f"5.{STEMMER_VERSION}"

# Scripts that run words together. Each character is a word of no weight, so only verbatim text matches.
_SPACELESS = "\u0e00-\u109f\u1780-\u17ff\u2e80-\u9fff\uf900-\ufaff"
_INDIC = "\u0900-\u0963\u0970-\u0dff"  # their vowel signs are not letters to `re`
_GRADE = r"[a-fo][+-](?![\w+-])"  # or a blood group
_PERSIAN_HALF_SPACE = "(?<=[\u0600-\u06ff])\u200c"
_WRAP = re.compile(rf"\n(?!{NEW_BLOCK})")
_IN_ROW = re.compile(r"(?<=[,،\[({=])|[\d.,،]+[,،][^\s\d]")  # at a number that is one cell or item of several
_REMEMBERED_WORDS, _LONGEST_REMEMBERED = 1 << 16, 40

OVERLAP = 130  # any run of this many words lies whole in some passage
_STEP = rf"(?:\s{{0,40}}+\S{{1,40}}+|\s{{1,40}}+){{1,{OVERLAP}}}+"  # bounded, whatever the text
_STEPS_IN_PASSAGE = 6
_ONE_PASSAGE = 5000  # characters


_Word = tuple[str, str, Keys, bool, str, int]  # what `_read` returns, the token, and where it starts in its chunk


@cache
def _tokens(ascii_only: bool) -> re.Pattern[str]:
    """Compiling Unicode ranges is slow, so ASCII has a pattern of its own."""
    if ascii_only:
        letters = "[a-z]+(?:'[a-z]+)?|[$%]"
    else:
        letters = rf"[^\W\d_{_SPACELESS}{_INDIC}]+(?:'[a-z]+)?|[{_INDIC}]+|[^\W\d_]|[$%€£₺٪]"
    return re.compile(rf"{_GRADE}|{letters}|{DIGITS}(?:'[a-z]+)?|{CLOSING_MARK}|\n")


@remembered(WORDS_BUDGET)
def _read(token: str) -> tuple[str, str, Keys, bool]:
    """Return a token without what follows its apostrophe, its stem, its keys, and whether it is a numeral or month."""
    words = grammar()
    if token in END_MARKS:
        return ".", ".", (), False
    head, _, tail = token.partition("'")
    if head[0] in DIGIT:
        return head, head, digit_keys(head), True
    if token in words.stop:
        head = token
    elif len(head) == 1 and len(tail) > 2:
        head += tail  # O'Brien
    numeric = head in words.numerals or head in words.months
    if head in words.stop or (len(head) == 1 and head not in words.same):
        return head, head, (), numeric
    root = head if head in words.months else stem(head)
    month = words.months.get(root)
    return head, root, (month.name if month and not month.ambiguous else root,), numeric or month is not None


class _Chunks(dict[str, tuple[_Word, ...]]):
    """The words of each run of characters between spaces. Splitting at spaces is far faster than any regex."""

    def __missing__(self, chunk: str) -> tuple[_Word, ...]:
        found = tuple(
            (*_read(word), token[0], token.start())
            for token in _tokens(chunk.isascii()).finditer(chunk)
            for word in grammar().contractions.get(token[0], (token[0],))
        )
        if len(chunk) <= _LONGEST_REMEMBERED:
            if len(self) >= _REMEMBERED_WORDS:
                self.clear()
            self[chunk] = found
        return found


_chunks = _Chunks()


@remembered(WORDS_BUDGET)
def weight(key: str) -> float:
    """Return how much an anchor says: 0.5 for the commonest words, 5 for the rarest."""
    return number_weight(key) if key[0] in "#@" else rarity(key)


class Passage:
    """A stretch of text as parallel sequences with an entry for each word. A sentence's end is the word "."."""

    is_excerpt = False  # of a stream, whose other words are not at hand

    def __init__(self, text: Folded, start: int, end: int) -> None:
        self._text, self._start = text, start
        spaced = _WRAP.sub(" ", text.lower[start:end]).replace("\t", " ").replace("\r", " ")
        self._chunks = with_thousands_joined(spaced).split(" ")
        self._chunk_words = list(map(_chunks.__getitem__, self._chunks))
        self._read = list(chain.from_iterable(self._chunk_words))
        self.stems = tuple([word[1] for word in self._read])
        self.words = tuple([word[0] for word in self._read])  # without "'s" or a Turkish name's ending
        self.keys = [word[2] for word in self._read]  # none for a stop word, several for a date in digits
        self.numeric = list(compress(count(), [word[3] for word in self._read]))  # the numerals and months
        self._phrase_ends = read_phrases(self.words, self.stems, self.keys, self.numeric)
        self.readings: dict[int, Keys] = {}  # further keys of some words; see `read_also`

    def read_also(self, readings: Iterable[tuple[int, str]]) -> None:
        """Let words be found under further keys. Their wording, which a verbatim match compares, stays as it is."""
        for at, key in list(readings):
            if key not in self.keys_at(at):
                self.readings[at] = (*self.readings.get(at, ()), key)
        for stale in ("key_set", "positions"):
            vars(self).pop(stale, None)

    def parted_numbers(self) -> Iterator[tuple[int, str]]:
        """Yield the positions and keys of numbers that may be several, side by side."""
        for at in self.numeric:
            word = self.words[at]
            if word[0] in DIGIT and not word.isdecimal():
                start, lower = self._offset(at), self._text.lower
                in_row = not lower.startswith(word, start) or bool(_IN_ROW.match(lower, start))
                yield from ((at, key) for key in part_keys(word, in_row=in_row))

    @cached_property
    def amounts(self) -> list[tuple[int, float]]:
        """The positions and values of the numbers that are no dates, years or times."""
        return [(at, value) for at in self.numeric if self.keys[at] and (value := value_of(self.keys[at][0]))]

    def keys_at(self, position: int) -> Keys:
        """Return a word's keys with its further ones."""
        return self.keys[position] + self.readings.get(position, ())

    def follows(self, mark: str, position: int) -> bool:
        """Return whether this mark stands right before the word."""
        return self._text.lower.endswith(mark, 0, self._offset(position))

    def last_of(self, position: int) -> int:
        """Return where the number that starts here ends."""
        return self._phrase_ends.get(position, position)

    def sentence_around(self, position: int, reach: int = 30) -> range:
        """Return the positions of this word's sentence, going no further than `reach` words each way."""
        before = (*reversed(self.words[max(0, position - reach) : position]), ".")
        after = (*self.words[position : position + reach], ".")
        return range(position - before.index("."), position + after.index("."))

    def token(self, position: int) -> str:
        """Return the word with what follows its apostrophe."""
        return self._read[position][4]

    @cached_property
    def key_set(self) -> frozenset[str]:
        return frozenset(chain(chain.from_iterable(filter(None, self.keys)), *self.readings.values()))

    @cached_property
    def stem_set(self) -> frozenset[str]:
        """Stop words included."""
        return frozenset(self.stems)

    @cached_property
    def positions(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {key: [] for key in self.key_set}
        for position in compress(count(), self.keys):
            for key in self.keys[position]:
                found[key].append(position)
        for position, keys in self.readings.items():
            for key in keys:
                insort(found[key], position)
        return found

    @cached_property
    def sentence_of(self) -> list[int]:
        return list(accumulate(map({"."}.__contains__, self.words), initial=0))

    @cached_property
    def _chunk_starts(self) -> tuple[list[int], list[int]]:
        """How many words, and how many characters other than spaces, come before each chunk."""
        words = accumulate(map(len, self._chunk_words), initial=0)
        return list(words), list(accumulate(map(len, self._chunks), initial=0))

    def _offset(self, position: int) -> int:
        words, characters = self._chunk_starts
        chunk = bisect_right(words, position) - 1
        return self._start + characters[chunk] + chunk + self._read[position][5]

    def span(self, first: int, last: int) -> tuple[int, int]:
        """Return where these words, and the rest of a number that starts at the last, stand in the original text."""
        last = self.last_of(last)
        return self._text.span(self._offset(first), self._offset(last) + len(self.token(last)))

    def wording(self, position: int) -> Keys:
        """Return what makes this word the same as another; nothing for a sentence's end or a number's later words."""
        if self.keys[position] or self.words[position] == "." or position in self._within_phrases:
            return self.keys[position]
        return (self.words[position],)

    @cached_property
    def _within_phrases(self) -> set[int]:
        return {at for first, last in self._phrase_ends.items() for at in range(first + 1, last + 1)}

    def is_capitalised(self, position: int) -> bool:
        return self._text.text[self._offset(position)].isupper()


def _with_half_spaces_as_spaces(text: Folded) -> Folded:
    """Persian writers put a space or a zero-width non-joiner in the same places, and folding drops the latter."""
    return Folded(re.sub(_PERSIAN_HALF_SPACE, " ", text.original)) if "\u200c" in text.original else text


def whole(text: Folded) -> Passage:
    """Return a text that is known to be short as one passage."""
    text = _with_half_spaces_as_spaces(text)
    return Passage(text, 0, len(text.lower))


def passages(text: Folded) -> Iterator[Passage]:
    """Yield passages of some hundred words that cover the text and overlap by `OVERLAP` words."""
    text = _with_half_spaces_as_spaces(text)
    cuts = [0]
    if len(text.lower) > _ONE_PASSAGE:
        cuts = [step.start() for step in re.finditer(_STEP, text.lower)]
    cuts.append(len(text.lower))
    for first in range(0, max(1, len(cuts) - 2), _STEPS_IN_PASSAGE - 1):
        yield Passage(text, cuts[first], cuts[min(first + _STEPS_IN_PASSAGE, len(cuts) - 1)])


def weighted_keys(text: str) -> dict[str, float]:
    """Return each distinct key of a short text, such as a fact or a query, with its weight, in order."""
    return {key: weight(key) for keys in whole(Folded(text)).keys for key in keys}
