"""Tell whether a word in Persian letters and a word in Latin letters sound the same."""

import re
from functools import cache
from typing import NamedTuple

from gate.system.shipped import shipped_table

PERSIAN = re.compile("[\u0621-\u06d3]")
_LATIN_VOWELS = "aeiouyvw"  # Persian writes v and y with the letters of u and i


class _Tables(NamedTuple):
    latin: list[list[str]]
    consonants: dict[int, str]
    vowels: dict[str, str]
    without_vowels: dict[int, None]


@cache
def _tables() -> _Tables:
    table = shipped_table("scripts.toml")
    consonants = {ord(letter): sound for sound, letters in table["consonants"].items() for letter in letters}
    without_vowels = dict.fromkeys(map(ord, [*_LATIN_VOWELS, *table["vowels"]]))
    return _Tables(table["latin"], consonants, table["vowels"], without_vowels)


def _sounds(lower: str) -> str:
    """Write the consonants of either script alike. Persian doubles no letter, and its final h is mostly a vowel."""
    if lower.isascii():
        for spelling, sound in _tables().latin:
            lower = lower.replace(spelling, sound)
        lower = re.sub(r"([a-z])\1", r"\1", lower)
    else:
        lower = lower.translate(_tables().consonants)
    return re.sub(r"h\b", "", lower)


def skeleton(lower: str) -> str:
    """Return the consonants of a word, or of many words of one script with spaces between them."""
    return _sounds(lower).translate(_tables().without_vowels)


def sound_alike(one: str, other: str) -> bool:
    """The consonants must be the same, and each vowel that Persian writes must be there in Latin."""
    latin, persian = (one, other) if one.isascii() else (other, one)
    if not latin.isascii() or persian.isascii() or skeleton(latin) != skeleton(persian):
        return False
    latin_gaps = re.split(f"[^{_LATIN_VOWELS}]", _sounds(latin))
    persian_gaps = re.split("[ -~]", _sounds(persian))
    if len(latin_gaps) != len(persian_gaps) or bool(latin_gaps[0]) != bool(persian_gaps[0]):
        return False
    # Only a silent e, or a vowel written as h, may be left out at the end.
    if not persian_gaps[-1] and latin_gaps[-1] not in ("", "e") and not persian.endswith("ه"):
        return False
    return all(map(_vowels_fit, latin_gaps, persian_gaps))


def _vowels_fit(latin: str, persian: str) -> bool:
    if not persian:
        return len(latin) <= 1 and latin not in ("v", "w", "y")
    if ("v" in latin or "w" in latin) and "و" not in persian:
        return False
    choices = (_tables().vowels.get(letter, "") for letter in persian)
    return all(not letters or not set(letters).isdisjoint(latin) for letters in choices)
