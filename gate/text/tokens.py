"""Cut folded text into words as they are written. This loads no word list; `words` goes on to stems and numbers."""

import re
from functools import cache

_WORD = r"[^\W_]+"


@cache
def _token(marks: str) -> re.Pattern[str]:
    return re.compile(rf"{_WORD}(?:'{_WORD})*|{marks}")


def tokenise(text: str, marks: str = "(?!)") -> list[str]:
    """Return the words, each with what follows its apostrophe, and whatever the regex `marks` finds between them."""
    return _token(marks).findall(text)


def word_parts(text: str) -> list[str]:
    """Return the runs of letters and digits, so that "R-7's" holds "R-7"."""
    return re.findall(_WORD, text)
