"""Reduce a folded word to its stem, and say how rare a stem is.

A word has one stem whatever the language around it, so a name or a quotation reads the same in every text.
"""

import re
from _thread import allocate_lock
from functools import cache

import Stemmer

from gate.system.shipped import shipped
from gate.text.sorted_file import SortedTable

STEMMER_VERSION: str = Stemmer.version()
LIGHTEST, HEAVIEST = 0.5, 5.0
_ZIPF_OF_NO_WEIGHT = 7.0
_LONGEST_WORD = 40
_SHORTEST_ROOT = 3
_UNKNOWN_STEM = 8  # no table says where a rare word's ending starts, so only its first letters count

_english = Stemmer.Stemmer("english", 0)
_english_lock = allocate_lock()  # a Stemmer keeps the word that it is working on


@cache
def _table(name: str) -> SortedTable:
    return SortedTable(shipped("patterns", "words", name))


@cache
def _same() -> dict[str, str]:
    from gate.text.grammar import grammar  # a hook mostly needs only `english_stem` and `rarity`

    return grammar().same


@cache
def _endings() -> re.Pattern[str]:
    from gate.text.grammar import grammar

    return re.compile(grammar().endings)


def english_stem(word: str) -> str:
    with _english_lock:
        return str(_english.stemWord(word))


def stem(word: str) -> str:
    word = _same().get(word, word)[:_LONGEST_WORD]
    roots = _table("roots.tsv")
    if root := roots.get(word):
        return root
    english = english_stem(word)
    if _table("rarity.tsv").get(english):
        return english
    # Turkish and Persian words have more forms than any table holds.
    for length in range(len(word) - 1, _SHORTEST_ROOT - 1, -1):
        if (root := roots.get(word[:length])) and _endings().fullmatch(word, length):
            return root
    return english[:_UNKNOWN_STEM]


def has_root(word: str) -> bool:
    """Return whether a word is a Turkish or Persian one with an ending."""
    return _table("roots.tsv").get(word) not in (None, "", word)


def rarity(stem: str) -> float:
    """Return 7 less the Zipf frequency of all the stem's forms: about 1 for "day", 3 for "custody", at most 5."""
    tenths = _table("rarity.tsv").get(stem)
    return min(HEAVIEST, max(LIGHTEST, _ZIPF_OF_NO_WEIGHT - int(tenths or 0) / 10))
