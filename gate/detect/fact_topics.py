"""Find where a text touches a sensitive topic, and whether it speaks of a person's own matter there."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import compress, count
from typing import Any, NamedTuple

from gate.cache import cached, file_bytes
from gate.resources import shipped
from gate.text.fold import Folded, fold
from gate.text.grammar import LANGUAGES
from gate.text.words import WORDS_VERSION, Passage, whole

_WORD_LISTS = ("persons", "possessives", "possessives_after", "not_possessive", "impersonal_before")
_ENDINGS = ("possessive_ending", "person_ending", "owned_ending")
_MOST_SKIPPED = 2  # stop words inside a phrase: "hand in my notice"
_SENTENCE_REACH = 30  # words on each side, where a sentence runs on


class Mention(NamedTuple):
    topic: str
    first: int
    last: int
    private: bool  # the words are private whoever they are about; others, only when they are someone's own


class _Lexicon(NamedTuple):
    # By first stem: the topic, whether it is private, and each word's stem and, if only one form counts, that form.
    phrases: dict[str, list[tuple[str, bool, list[tuple[str, str]]]]]
    persons: frozenset[str]
    possessives: frozenset[str]
    possessives_after: frozenset[str]
    not_possessive: frozenset[str]
    impersonal_before: frozenset[str]
    possessive_ending: str
    person_ending: str
    owned_ending: str


def _parts(phrase: str) -> Iterator[tuple[str, str]]:
    for word in phrase.split():
        passage = whole(Folded(word))
        for stem, form in zip(passage.stems, passage.words, strict=True):
            yield stem, form if word.startswith("=") else ""


def _compile(sources: list[bytes]) -> dict[str, Any]:
    import tomllib

    languages = [tomllib.loads(source.decode()) for source in sources]
    lexicon: dict[str, Any] = {"phrases": {}}
    for name in _WORD_LISTS:
        lexicon[name] = [word for data in languages for word in fold(data.pop(name, "")).split()]
    for name in _ENDINGS:
        lexicon[name] = "|".join(data.pop(name) for data in languages if name in data)
    for topic, tiers in (item for data in languages for item in data.items()):
        for tier, phrases in tiers.items():
            for parts in (list(_parts(phrase)) for phrase in phrases.split(",")):
                lexicon["phrases"].setdefault(parts[0][0], []).append((topic, tier == "private", parts))
    return lexicon


@cache
def _lexicon() -> _Lexicon:
    sources = file_bytes(shipped("patterns", "topics", f"{language}.toml") for language in LANGUAGES)
    data = cached("topics", [WORDS_VERSION.encode(), *file_bytes([__file__]), *sources], lambda: _compile(sources))
    return _Lexicon(**data | {name: frozenset(data[name]) for name in _WORD_LISTS})


def _phrase_end(passage: Passage, first: int, parts: list[tuple[str, str]]) -> int | None:
    last = first - 1
    for stem, form in parts:
        for at in range(last + 1, min(last + 2 + _MOST_SKIPPED, len(passage.stems))):
            if passage.stems[at] == stem and form in ("", passage.words[at]):
                last = at
                break
            if at == first or passage.keys[at] or passage.words[at] == ".":
                return None
        else:
            return None
    return last


def mentions(passage: Passage) -> Iterator[Mention]:
    phrases = _lexicon().phrases
    for first in compress(count(), map(phrases.__contains__, passage.stems)):
        for topic, private, parts in phrases[passage.stems[first]]:
            if (last := _phrase_end(passage, first, parts)) is not None:
                yield Mention(topic, first, last, private)


def sentence_around(passage: Passage, position: int) -> range:
    start = end = position
    while start > max(0, position - _SENTENCE_REACH) and passage.words[start - 1] != ".":
        start -= 1
    while end < min(len(passage.words), position + _SENTENCE_REACH) and passage.words[end] != ".":
        end += 1
    return range(start, end)


def _is_possessive(token: str) -> bool:
    words = _lexicon()
    if token in words.possessives:
        return True
    return "'" in token and token not in words.not_possessive and bool(re.fullmatch(words.possessive_ending, token))


def is_owned(passage: Passage, mention: Mention) -> bool:
    """Return whether it is owned: "my treatment", "Priya's knee operation", "tedavim", but not "my treatment of"."""
    words = _lexicon()
    following = passage.words[mention.last + 1] if mention.last + 1 < len(passage.words) else "."
    if following in words.impersonal_before:
        return False
    for before in range(mention.first - 1, max(-1, mention.first - 3), -1):
        if _is_possessive(passage.tokens[before]):
            return True
        if not passage.keys[before]:
            break
    word, stem = passage.words[mention.last], passage.stems[mention.last]
    inflected = word.startswith(stem) and re.fullmatch(words.owned_ending, word[len(stem) :])
    return following in words.possessives_after or bool(inflected)


def speaks_of_person(passage: Passage, sentence: range) -> bool:
    words = _lexicon()
    spoken = passage.words[sentence.start : sentence.stop]
    return not words.persons.isdisjoint(spoken) or any(map(re.compile(words.person_ending).fullmatch, spoken))
