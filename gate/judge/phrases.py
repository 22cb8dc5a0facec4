"""The phrase of an allowance: whether a match stands inside one, and which to propose for a match."""

import re

from gate.match import Match
from gate.text.fold import Folded, fold
from gate.text.spans import Spans

_LONGEST_PROPOSED = 100
_MOST_NEIGHBOURS = 4
_SLACK = 200  # characters: a phrase may be wrapped and indented
# Only a plain word is taken in, so that a key which no rule knows is not copied into a policy.
_WORD = r"(?:[^\W\d_]|\u200c){1,20}"
_NEXT_WORD = re.compile(rf"(?:['’]{_WORD})?[,:;]? {_WORD}(?![\w@/=+-])")
_NO_LETTER = re.compile(r"\W")
_PREVIOUS_WORD = re.compile(rf"(?<![\w@/=+-]){_WORD}[,:;]? \Z")


def is_inside(phrase: str, text: str, match: Match) -> bool:
    """Case and spacing do not count, and the phrase starts and ends with whole words."""
    reach = len(phrase) + _SLACK
    floor = max(0, match.start - reach)
    around = Folded(text[floor : match.end + reach])
    words = r"\s+".join(map(re.escape, Folded(phrase).lower.split()))
    spans = (around.span(*found.span(1)) for found in re.finditer(rf"(?<!\w)(?=({words})(?!\w))", around.lower))
    return bool(words) and any(start <= match.start - floor and match.end - floor <= end for start, end in spans)


def phrase_round(match: Match, text: str, taken: Spans) -> str | None:
    """Return the match as whole words, with neighbours up to one that has meaning. `taken` is all that was found."""
    from gate.text.grammar import grammar

    def is_free(start: int, end: int) -> bool:
        return start == end or not any(True for _ in taken.overlapping(start, end))

    before = text[max(0, match.start - _LONGEST_PROPOSED) : match.start]
    start = match.start - _word_length(before[::-1])
    end = match.end + _word_length(text[match.end : match.end + _LONGEST_PROPOSED])
    if not (is_free(start, match.start) and is_free(match.end, end)):
        return None
    for _ in range(_MOST_NEIGHBOURS):
        if (neighbour := _NEXT_WORD.match(text, end)) and is_free(end, neighbour.end()):
            end = neighbour.end()
        elif (neighbour := _PREVIOUS_WORD.search(text, max(0, start - 25), start)) and is_free(
            neighbour.start(), start
        ):
            start = neighbour.start()
        else:
            break
        # "Tamarind is" would release most sentences about Tamarind.
        if fold(neighbour[0].split()[-1].strip(",:;")) not in grammar().stop:
            break
    phrase = " ".join(text[start:end].split())
    return phrase if end - start < _LONGEST_PROPOSED and phrase.replace("\u200c", "").isprintable() else None


def _word_length(text: str) -> int:
    return mark.start() if (mark := _NO_LETTER.search(text)) else len(text)
