"""What can be said about the end of a text that is still being written."""

import re

from gate.text.fold import Folded
from gate.text.sentences import SENTENCE_END
from gate.text.words import OVERLAP

# For reversed text. A run without spaces counts as several words, as in Chinese.
_REACH = re.compile(rf"(?:\W*+\w\S{{0,39}}+){{1,{OVERLAP}}}+")


def start_of_reach(text: str) -> int:
    """Return where the words start that a fact could share with the next word."""
    found = _REACH.match(text[::-1])
    return len(text) - found.end() if found else 0


def start_of_sentence(text: str, position: int, floor: int = 0) -> int:
    """Return where the sentence at this position starts, from `floor` on. A very long one is cut at the reach."""
    if position <= floor:
        return floor
    floor += start_of_reach(text[floor:position])
    folded, start = Folded(text[floor:]), floor
    for end in re.finditer(rf"(?:{SENTENCE_END})[\"')\]*»]*+\s*+", folded.lower):
        if (following := floor + folded.span(*end.span())[1]) > position:
            break
        start = following
    return start
