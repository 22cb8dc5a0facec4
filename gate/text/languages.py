"""Guess which of the supported languages a sentence is in."""

from collections.abc import Iterable

from gate.system.memo import remembered
from gate.text.grammar import LANGUAGES, grammar
from gate.text.stems import has_root


@remembered(1 << 19)
def _language_shown_by(word: str) -> str:
    if "\u0621" <= word[0] <= "\u06d3":
        return "fa"
    if word in grammar().stop:
        return grammar().stop_languages.get(word, "")
    return "tr" if has_root(word) else ""


def language_of(words: Iterable[str]) -> str:
    """Take folded words. Those that show no language are English."""
    return max(LANGUAGES, key=list(map(_language_shown_by, words)).count)
