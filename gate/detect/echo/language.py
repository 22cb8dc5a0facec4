"""Read a sentence with the vocabulary in patterns/echo/: the words and frames in which people talk about writing.

A sentence becomes a row of tokens with a space between them. A mark before a token says that it names a quality of
writing or a piece of text, so that a frame can ask for either without listing the words.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple
from unicodedata import normalize

from gate.system.memo import remembered
from gate.system.shipped import shipped_table
from gate.text.fold import Folded, fold
from gate.text.grammar import LANGUAGES
from gate.text.tokens import tokenise
from gate.text.words import weighted_keys

QUALITY, TEXT, CRAFT = "\x01", "\x02", "\x03"
_SPACE = "(?: [\x01-\x03]?)"
_WORD = r"[\w']+"
_BUILT_IN_MACROS = {
    "w": _WORD,
    "word": f"({_WORD})",
    "gap": f"(?:{_WORD} ){{0,3}}",
    "q": rf"(?<=\x01){_WORD}(?:\x20\x01{_WORD}){{0,3}}",
    "text": rf"(?<=[\x02\x03]){_WORD}(?:\x20[\x02\x03]{_WORD}){{0,2}}",
    "craft": rf"(?<=\x03){_WORD}(?:\x20\x03{_WORD}){{0,2}}",
    "start": r"[\^(:,]",
    "end": "[$):,]",
    "open": r"\(",
    "shut": r"\)",
}
_PAUSES = r"[()\[\];،؛]|[,:](?!\d)|(?<!\S)-+(?!\S)|--"
_PUNCTUATION = {"(": "(", "[": "(", ")": ")", "]": ")", ":": ":"}
_WORDS_BUDGET = 1 << 19

Has = Callable[[str], object]  # whether a sentence fits the frames at a dotted key


class Expression(NamedTuple):
    """A word or phrase of the vocabulary."""

    words: tuple[str, ...]  # one that ends in * takes any ending
    mark: str
    axis: str = ""  # the family of qualities, the same in every language
    marked: bool = False  # it is hardly said of anything but a manner of writing


class Occurrence(NamedTuple):
    entry: Expression
    places: range


class Language:
    def __init__(self, code: str) -> None:
        self._table: dict[str, Any] = shipped_table(f"echo/{code}.toml")
        self.common = frozenset(fold(self._table.get("common", "")).split())
        self.endings = tuple(fold(self._table.get("endings", "")).split())
        self.joiners = frozenset(fold(self._table["joiners"]).split())
        self.letters = frozenset(self._table.get("letters", ""))
        self.axes = list(self._table["qualities"])
        self.frame = cache(self._frame)
        self.entries_from = remembered(_WORDS_BUDGET)(self._entries_from)

    def _frame(self, name: str) -> re.Pattern[str]:
        """Compile the list at a dotted key on first use: most checks need few of them."""
        found: Any = self._table
        for key in name.split("."):
            found = found.get(key, {})
        source = "|".join(map(fold, found)) or "(?!)"
        macros = {name: fold(text) for name, text in self._table["macros"].items()} | _BUILT_IN_MACROS
        while (expanded := re.sub(r"<([a-z]+)>", lambda macro: macros[macro[1]], source)) != source:
            source = expanded
        # A look-behind must have a fixed width, so its spaces stay plain.
        source = re.sub(r"(\(\?<[=!][^()]*\))| ", lambda piece: piece[1] or _SPACE, source)
        if name == "note.breaks":
            return re.compile(f"(?<= )(?:{source})")
        return re.compile(f" [\x01-\x03]?(?:{source})(?![\\w'])")

    @cached_property
    def _by_first_word(self) -> dict[str, list[Expression]]:
        lists = [(self._table["texts"], TEXT, "", False), (self._table["crafts"], CRAFT, "", False)]
        for axis, tiers in self._table["qualities"].items():
            lists += [(tiers[tier], QUALITY, axis, tier == "marked") for tier in ("ordinary", "marked")]
        index: dict[str, list[Expression]] = {}
        for phrases, mark, axis, marked in lists:
            for words in map(str.split, fold(phrases).split(",")):
                index.setdefault(words[0], []).append(Expression(tuple(words), mark, axis, marked))
        return index

    def _entries_from(self, token: str) -> list[Expression]:
        spellings = (token, *(token[:length] + "*" for length in range(min(len(token), 20), 2, -1)))
        return [entry for spelling in spellings for entry in self._by_first_word.get(spelling, ())]


@cache
def languages() -> list[Language]:
    return [Language(code) for code in LANGUAGES]


def language_of(original: str, tokens: Sequence[str], otherwise: Language | None = None) -> Language:
    """Go by letters, endings and small words. `otherwise` is for a fragment that has neither."""
    # A name keeps its own letters in any language, so capitalised words say nothing after the first.
    written = [] if original.isascii() else normalize("NFC", original).split()
    written[1:] = [word for word in written[1:] if not word[0].isupper()]

    def evidence(language: Language) -> int:
        words = sum(token in language.common or token.endswith(language.endings) for token in tokens)
        return words + sum(not language.letters.isdisjoint(word) for word in written)

    best = max(languages(), key=evidence)
    return best if otherwise is None or evidence(best) else otherwise


def with_word_breaks(text: Folded) -> Folded:
    """Folding drops the Persian half-space and makes a dash a hyphen, but both part words. Offsets stay."""
    parted = text.original.replace("\u200c", " ").replace("—", ";")
    return text if parted == text.original else Folded(parted)


def tokens_of(lower: str) -> list[str]:
    """Return words, brackets and colons. Any other pause within a sentence becomes a comma."""
    return [token if token[0].isalnum() else _PUNCTUATION.get(token, ",") for token in tokenise(lower, _PAUSES)]


@remembered(_WORDS_BUDGET)
def key_of(token: str) -> str:
    """Return the stem of a word that carries meaning, or nothing."""
    return next(iter(weighted_keys(token)), "")


class Row:
    """A sentence or clause, as tokens."""

    def __init__(self, tokens: Sequence[str], language: Language) -> None:
        self.tokens, self.language = tokens, language
        self.keys = list(map(key_of, tokens))
        self.mentions = list(self._mentions())

    def _mentions(self) -> Iterator[Occurrence]:
        for first, entries in enumerate(map(self.language.entries_from, self.tokens)):
            for entry in entries:
                rest = self.tokens[first + 1 : first + len(entry.words)]
                if len(rest) == len(entry.words) - 1 and all(map(_fits, entry.words[1:], rest)):
                    yield Occurrence(entry, range(first, first + len(entry.words)))

    def without(self, keys: Collection[str]) -> "Row":
        """Return it with a word that means nothing in place of each of these."""
        blanked = ["x" if key in keys else token for token, key in zip(self.tokens, self.keys, strict=True)]
        return Row(blanked, self.language)

    @property
    def qualities(self) -> list[Occurrence]:
        return [mention for mention in self.mentions if mention.entry.mark == QUALITY]

    def places(self, *marks: str) -> set[int]:
        return {place for mention in self.mentions if mention.entry.mark in marks for place in mention.places}

    def finder(self, qualities: set[int]) -> Callable[[str], re.Match[str] | None]:
        """Return a search for frames by name, with the tokens at these places marked as qualities."""
        marks = dict.fromkeys(self.places(TEXT), TEXT) | dict.fromkeys(self.places(CRAFT), CRAFT)
        marks |= dict.fromkeys(qualities, QUALITY)
        line = f" ^ {' '.join(marks.get(place, '') + token for place, token in enumerate(self.tokens))} $ "
        answers: dict[str, re.Match[str] | None] = {}

        def find(name: str) -> re.Match[str] | None:
            if name not in answers:
                answers[name] = self.language.frame(name).search(line)
            return answers[name]

        return find


def _fits(spelling: str, token: str) -> bool:
    return token.startswith(spelling[:-1]) if spelling.endswith("*") else token == spelling
