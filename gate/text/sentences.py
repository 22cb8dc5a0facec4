"""Say where a sentence ends."""

import re
from collections.abc import Iterator
from functools import cache

from gate.text.fold import Folded
from gate.text.grammar import grammar

END_MARKS = ".!?؟。\n"


@cache
def sentence_end() -> str:
    """Return a regex for one character of lower-case folded text. A mere line wrap ends nothing."""
    lengths = sorted({len(word) for word in grammar().abbreviations})
    groups = ("|".join(sorted(word for word in grammar().abbreviations if len(word) == n)) for n in lengths)
    not_abbreviated = "".join(rf"(?<!\b(?:{group})\.)" for group in groups) + r"(?<![\s.][a-z]\.)"
    paragraph_or_item = r"\n(?=[ \t\r>]{0,16}(?:\n|[-*•|] |\d\d?[.)] ))"
    return rf"""[.!?؟](?=["')\]*»]{{0,3}}(?:\s|$)){not_abbreviated}|。|{paragraph_or_item}"""


def sentences(text: Folded) -> Iterator[tuple[int, int]]:
    """Yield each sentence's span in the original text, with its closing mark and without the space around it."""
    start = 0
    for end in (*(found.end() for found in re.finditer(sentence_end(), text.lower)), len(text.lower)):
        sentence = text.lower[start:end]
        if any(map(str.isalnum, sentence)):
            yield text.span(end - len(sentence.lstrip()), start + len(sentence.rstrip()))
        start = end
