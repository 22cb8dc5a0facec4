"""Turn a regex as a rule's author writes it into a plain `re` pattern and its triggers.

- `{name}` is a shared fragment.
- A space is any gap between words, a line wrap included. A Persian half-space is a gap or nothing.
- `<<...>>` marks the trigger: a part with few spellings, each of which goes into the automaton.
- A line break and the indentation after it mean nothing.
- Letters are folded as the draft's are.

Also spell out the phrase lists of cue forms, whose notation docs/internals/rules.md describes.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import product

from gate.detect.rules.model import opening
from gate.text.fold import Folded, fold
from gate.text.squeeze import SEPARATORS, squeeze

_PLAIN = {" ": r"[\s>#*]{1,24}", " ?": r"[\s>#*]{0,24}", "<<": "(?:", ">>": ")"}
_MOST_SPELLINGS = 1000
_LONGEST_KEY = 14  # selective enough; longer keys are more, and make the automaton slower to build
_TOKEN = re.compile(r"\\.|\[(?:\\.|[^\]\\])+\]|\{[a-z_]+\}|\(\?:|<<|>>| \??|.", re.DOTALL)
_LAYOUT = re.compile(r"\A {2,}|\n\s*")
_RANGE = re.compile(r"(\w)-(\w)")


def translate(source: str, fragments: Mapping[str, str]) -> tuple[str, list[str]]:
    """Return the pattern and the spellings of its triggers, or raise ValueError."""
    pattern: list[str] = []
    spellings: set[str] = set()
    tokens = list(_tokens(source, fragments, ()))
    for index, token in enumerate(tokens):
        if token == "<<":
            spellings.update(_spellings(iter(tokens[index + 1 :]), ">>"))
        pattern.append(_PLAIN.get(token, token))
    if not all(map(squeeze, spellings)):
        raise ValueError("a trigger needs more than separators")
    return "".join(pattern), sorted(spelling.lstrip(SEPARATORS) for spelling in spellings)


def phrases(source: str, lists: Mapping[str, str]) -> list[str]:
    """Return each phrase of a list as it would stand in a spaced passage, or raise ValueError."""
    spelt = {" ".join(fold(phrase).replace("-", " ").split()) for phrase in _phrases(source, lists, ())}
    for phrase in sorted(spelt):
        if not phrase.strip("^$* ") or "*" in phrase[:-1]:
            raise ValueError(f"the phrase '{phrase}' is empty, or has a * before its end")
    return _shortest(f" {phrase[:-1]}" if phrase.endswith("*") else f" {phrase} " for phrase in spelt)


def trigger_spelling(phrase: str) -> str:
    return phrase.replace("^ ", "").replace("$ ", "").lstrip()


def _phrases(source: str, lists: Mapping[str, str], inside: tuple[str, ...]) -> Iterator[str]:
    for phrase in filter(str.strip, re.split("[,،\n]", source)):
        yield from map(" ".join, product(*(_choices(word, lists, inside) for word in phrase.split())))


def _choices(word: str, lists: Mapping[str, str], inside: tuple[str, ...]) -> Iterator[str]:
    if len(word) > 1 and word.endswith("?"):
        yield ""
        word = word[:-1]
    for choice in word.split("/"):
        if re.fullmatch(r"\{\w+\}", choice):
            name = choice[1:-1]
            if name not in lists or name in inside:
                raise ValueError(f"the list {choice} is unknown or contains itself")
            yield from _phrases(lists[name], lists, (*inside, name))
        else:
            yield from map("".join, product(*(("", " ") if char == "\u200c" else char for char in choice)))


def automaton_keys(spellings: Iterable[str]) -> list[str]:
    return _shortest(squeeze(fold(spelling))[:_LONGEST_KEY] for spelling in spellings)


def openings(spellings: Iterable[str]) -> str:
    return "|".join(_shortest(opening(spelling) for spelling in spellings))


def _shortest(texts: Iterable[str]) -> list[str]:
    """Drop each text that merely continues another."""
    distinct = set(texts)
    return sorted(text for text in distinct if not any(text[:length] in distinct for length in range(1, len(text))))


def _tokens(source: str, fragments: Mapping[str, str], inside: tuple[str, ...]) -> Iterator[str]:
    for token in _TOKEN.findall(_LAYOUT.sub("", source).replace("\u200c", " ?")):
        if token[0] == "{" and len(token) > 1:
            name = token[1:-1]
            if name not in fragments or name in inside:
                raise ValueError(f"the fragment {token} is unknown or contains itself")
            yield from ("(?:", *_tokens(fragments[name], fragments, (*inside, name)), ")")
        elif plain := token if token.isascii() else Folded(token).text:
            yield plain


def _spellings(tokens: Iterator[str], closer: str) -> list[str]:
    """List what the tokens up to `closer` can match."""
    finished: list[str] = []
    current = before_last = [""]
    for token in tokens:
        if token == closer:
            return finished + current
        if token == "|":
            finished, current = finished + current, [""]
        elif token == "?":
            current = current + before_last
        else:
            options = _spellings(tokens, ")") if token == "(?:" else _options(token)
            before_last, current = current, [start + option for start in current for option in options]
        if len(finished) + len(current) > _MOST_SPELLINGS:
            raise ValueError(f"a trigger has more than {_MOST_SPELLINGS} spellings; mark a shorter part")
    raise ValueError("a trigger is not closed")


def _options(token: str) -> list[str]:
    if token in (r"\b", " "):
        return [" "]
    if token == " ?":
        return ["", " "]
    if token[0] == "[" and token[1] != "^" and "\\" not in token:
        return list(_RANGE.sub(lambda ends: "".join(map(chr, range(ord(ends[1]), ord(ends[2]) + 1))), token[1:-1]))
    if token[0] == "\\" and not token[1].isalnum():
        return [token[1]]
    if token[0] in "\\[(){.*+^$":
        raise ValueError(f"a trigger holds only literals, [abc], (?:a|b) and ?, not {token}")
    return [token]
