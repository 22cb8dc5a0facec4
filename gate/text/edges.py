"""Where words begin and end, and which endings may follow a name."""

import re
from functools import cache

from gate.system.shipped import shipped_table
from gate.text.fold import Folded
from gate.text.letters import is_spaceless, is_word_char

_ZERO_WIDTH_BREAKS = "\u200b\u200c"
_LONGEST_ENDING = 24
_LANGUAGE_REACH = 200
_WORDS_REACH = 60
_EVERYDAY = 2.5  # the rarity of a root
_FEWEST_INFLECTED = 2


def is_clear_edge(text: Folded, position: int) -> bool:
    """Return whether a word stops here for a reason other than a change of case or a digit."""
    lower = text.lower
    if position <= 0 or position >= len(lower):
        return True
    before, after = lower[position - 1], lower[position]
    if not is_word_char(before) or not is_word_char(after):
        return True
    if is_spaceless(before) or is_spaceless(after):
        # Not before a voicing mark, nor inside a syllable that folding took apart.
        return after.isalnum() and text.origin(position - 1) != text.origin(position)
    if text.original.isascii():
        return False
    return text.original[text.origin(position) - 1] in _ZERO_WIDTH_BREAKS


def follows_escape(lower: str, position: int) -> bool:
    """Return whether `%2F` or `\\n` stands just before: both end in a letter, and both part words."""
    head = lower[max(0, position - 3) : position]
    return head.endswith(("\\n", "\\r", "\\t")) or re.fullmatch("%[0-9a-f]{2}", head) is not None


def is_identifier_edge(cased: str, position: int) -> bool:
    """Return whether the parts of `getBlueHeron2` or `APIHeron` meet here."""
    before, after = cased[position - 1], cased[position]
    if before.isdigit() or after.isdigit():
        return before.isdigit() != after.isdigit()
    if not after.isupper():
        return False
    return before.islower() or (before.isupper() and cased[position + 1 : position + 2].islower())


@cache
def last_letter_changes() -> dict[str, str]:
    """A name's last letter, and what it may become before an ending: canary, canaries; kitap, kitabı."""
    tables = shipped_table("endings.toml").values()
    return {old: new for table in tables for old, new in table.get("changes", {}).items()}


def end_of_ending(text: Folded, start: int, position: int, name: str, *, changed_from: str | None = None) -> int | None:
    """Return where the word stops if all that follows the name at `start:position` is an ending."""
    stop, limit = position + 1, position + _LONGEST_ENDING
    if stop > len(text.lower) or not text.lower[position].isalpha():
        return None
    while not is_clear_edge(text, stop) and not is_identifier_edge(text.text, stop):
        stop += 1
        if stop > limit:
            return None
    for language in shipped_table("endings.toml").values():
        if changed_from and changed_from not in language.get("changes", {}):
            continue
        ending = re.compile(language["changed_ending" if changed_from else "ending"])
        if not ending.fullmatch(text.lower, position, stop):
            continue
        here = text.origin(position)
        nearby = text.original[max(0, here - _LANGUAGE_REACH) : here + _LANGUAGE_REACH]
        if "signs" not in language or re.search(language["signs"], nearby):
            return stop
        if _is_inflected_without_signs(text, start, stop, re.search(language["signs"], name) is not None):
            return stop
    return None


def _is_inflected_without_signs(text: Folded, start: int, stop: int, name_has_signs: bool) -> bool:
    """Turkish typed without diacritics shows in the name, or in inflected words nearby. `barista` is not `Barış'ta`."""
    from gate.text.stems import HEAVIEST, english_stem, rarity, stem

    def is_english(word: str) -> bool:
        return rarity(english_stem(word)) < HEAVIEST

    if is_english(text.lower[start:stop]):
        return False
    if name_has_signs:
        return True
    nearby = f"{text.lower[max(0, start - _WORDS_REACH) : start]} {text.lower[stop : stop + _WORDS_REACH]}"
    words = {word for word in re.findall(r"\b[a-z]{5,}\b", nearby) if not is_english(word)}
    return sum(rarity(stem(word)) <= _EVERYDAY for word in words) >= _FEWEST_INFLECTED
