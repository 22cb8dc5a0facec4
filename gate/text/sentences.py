"""Say where a sentence ends. The rules ask on every check, so this loads no word list.

Stored indexes depend on `CLOSING_MARK` and `NEW_BLOCK`: raise `WORDS_VERSION` when either changes.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, groupby

from gate.text.fold import Folded

# English and Turkish, folded. Their full stop ends no sentence.
ABBREVIATIONS = frozenset(
    {"mr", "mrs", "ms", "dr", "prof", "st", "vs", "approx", "sn", "av", "doc", "vb"}
    | {"jan", "feb", "mar", "apr", "aug", "sep", "sept", "oct", "nov", "dec"}
)
END_MARKS = ".!?؟。\n"
# What makes the line break before it end a sentence: an empty line or a list item. A mere wrap ends nothing.
NEW_BLOCK = r"[ \t\r>]{0,16}(?:\n|[-*•|] |\d\d?[.)] )"
_LONGEST_HALF = 240  # of a sentence, on each side of a position


def _not_after(abbreviations: Iterable[str]) -> str:
    """Return a regex that fails after the stop of one of these words. A look-behind has one width."""
    groups = ("|".join(group) for _, group in groupby(sorted(sorted(abbreviations), key=len), len))
    return "".join(rf"(?<!\b(?:{group})\.)" for group in groups)


# For lower-case folded text.
_NOT_INITIAL = r"(?<!(?<![^\s.])[a-z]\.)"
CLOSING_MARK = rf"""[.!?؟](?=["')\]*»]{{0,3}}(?:\s|$)){_not_after(ABBREVIATIONS)}{_NOT_INITIAL}|。"""
SENTENCE_END = rf"{CLOSING_MARK}|\n(?={NEW_BLOCK})"
# The rules read talk about drafts, in which "doc" is a document far more often than the Turkish title.
_RANKS = {"sgt", "capt", "lt", "col", "rev", "hon", "messrs", "mme", "cf"}
NOT_ABBREVIATED = rf"(?i:{_not_after(ABBREVIATIONS - {'doc'} | _RANKS)}(?<!\b[a-z]\.[a-z]\.))"
# With capitals to go by: "J. Voss", "...", "Inc. staff" and the Turkish ordinal in "4. madde" end nothing either.
_NOT_MID_SENTENCE = (
    r"(?<!(?<!\S)[A-Z]\.(?= [A-Z][a-z]))(?<!\.\.\.)(?<![0-9]\.(?= [a-z]))(?<!(?:Inc|Ltd|etc)\.(?= [a-z]))"
)
_AFTER_MARK = rf"""(?<!\n){NOT_ABBREVIATED}{_NOT_MID_SENTENCE}["')\]*_]{{0,3}}(?=\s)"""
# A line break before a small letter or "I" is a wrap. Any other ends a heading, a list item or a paragraph.
_AFTER_BREAK = r"(?<=\n)(?![ \t>]{0,8}(?:[a-z]|I\b))"


@cache
def _cased_end() -> re.Pattern[str]:
    return re.compile(rf"[.!?؟\n](?:{_AFTER_MARK}|{_AFTER_BREAK})")


def sentences(text: Folded) -> Iterator[tuple[int, int]]:
    """Yield each sentence's span in the original text, with its closing mark and without the space around it."""
    start = 0
    for end in chain(map(re.Match.end, re.finditer(SENTENCE_END, text.lower)), [len(text.lower)]):
        sentence = text.lower[start:end]
        if any(map(str.isalnum, sentence)):
            yield text.span(end - len(sentence.lstrip()), start + len(sentence.rstrip()))
        start = end


def sentence_at(cased: str, position: int) -> tuple[int, int]:
    """Return the sentence round a position of folded text, reading only near it. A line of its own counts as one."""
    start = max(0, position - _LONGEST_HALF)
    for earlier in _cased_end().finditer(cased, start, position + 2):
        if earlier.end() <= position:
            start = earlier.end()
    closing = _cased_end().search(cased, position, position + _LONGEST_HALF)
    sentence = cased[start : closing.end() if closing else position + _LONGEST_HALF]
    return start + len(sentence) - len(sentence.lstrip()), start + len(sentence.rstrip())


def split_at_ends(lower: str) -> list[str]:
    """Return what stands between the sentence ends of lower-case folded text, empty pieces too."""
    return re.split(SENTENCE_END, lower)
