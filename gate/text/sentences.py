"""Say where a sentence ends."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import chain

from gate.text.fold import Folded
from gate.text.grammar import grammar

END_MARKS = ".!?؟。\n"
# What makes the line break before it end a sentence: an empty line or a list item. A mere wrap ends nothing.
NEW_BLOCK = r"[ \t\r>]{0,16}(?:\n|[-*•|] |\d\d?[.)] )"


@cache
def closing_mark() -> str:
    """Return a regex for the punctuation that ends a sentence of lower-case folded text."""
    lengths = sorted({len(word) for word in grammar().abbreviations})
    groups = ("|".join(sorted(word for word in grammar().abbreviations if len(word) == n)) for n in lengths)
    not_abbreviated = "".join(rf"(?<!\b(?:{group})\.)" for group in groups) + r"(?<!(?<![^\s.])[a-z]\.)"
    return rf"""[.!?؟](?=["')\]*»]{{0,3}}(?:\s|$)){not_abbreviated}|。"""


def sentence_end() -> str:
    return rf"{closing_mark()}|\n(?={NEW_BLOCK})"


def sentences(text: Folded) -> Iterator[tuple[int, int]]:
    """Yield each sentence's span in the original text, with its closing mark and without the space around it."""
    start = 0
    for end in chain(map(re.Match.end, re.finditer(sentence_end(), text.lower)), [len(text.lower)]):
        sentence = text.lower[start:end]
        if any(map(str.isalnum, sentence)):
            yield text.span(end - len(sentence.lstrip()), start + len(sentence.rstrip()))
        start = end
