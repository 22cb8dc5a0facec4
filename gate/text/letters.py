"""What becomes of a single character when text is normalised."""

import unicodedata
from functools import cache, lru_cache

from gate.system.shipped import shipped

# Marks that decorate a letter. Others, such as Indic vowel signs and kana voicing, make a different letter.
_ACCENT_RANGES = (
    (0x0300, 0x036F), (0x0483, 0x0489), (0x0591, 0x05C7), (0x0610, 0x061A), (0x064B, 0x065F), (0x0670, 0x0670),
    (0x06D6, 0x06ED), (0x08D3, 0x08FF), (0x1AB0, 0x1AFF), (0x1DC0, 0x1DFF), (0x20D0, 0x20FF), (0xFE20, 0xFE2F),
)  # fmt: skip
# Drawn as nothing, or as a mere stretch (U+0640), although Unicode files them as letters, marks or symbols.
_BLANKS = frozenset("\u034f\u0640\u115f\u1160\u17b4\u17b5\u2800\u3164\uffa0")
_PUNCTUATION = {
    **dict.fromkeys("\u0085\u2028\u2029\v\f", "\n"),
    **dict.fromkeys("\u2212\u2043", "-"),
    **dict.fromkeys("\u2044\u2215", "/"),
}
_QUOTES = {**dict.fromkeys("‘’‛ʼ´′", "'"), **dict.fromkeys("“”„‟″", '"')}
_SPACELESS_RANGES = (
    (0x0E00, 0x0FFF), (0x1000, 0x109F), (0x1100, 0x11FF), (0x1780, 0x17FF), (0x2E80, 0x9FFF), (0xAC00, 0xD7FF),
    (0xF900, 0xFAFF), (0x20000, 0x323AF),
)  # fmt: skip


def _within(char: str, ranges: tuple[tuple[int, int], ...]) -> bool:
    code = ord(char)
    return any(low <= code <= high for low, high in ranges)


@cache
def _letter_table() -> dict[str, list[str]]:
    with open(shipped("patterns", "letters.tsv"), encoding="utf-8") as file:
        return {line[0]: line[2:].split() for line in file if not line.startswith("#")}


def is_accent(char: str) -> bool:
    return unicodedata.category(char)[0] == "M" and _within(char, _ACCENT_RANGES)


def is_invisible(char: str) -> bool:
    category = unicodedata.category(char)
    if category == "Mn":
        return char in _BLANKS or "VARIATION SELECTOR" in unicodedata.name(char, "")
    return category == "Cf" or char in _BLANKS or (category == "Cc" and char not in "\t\n\v\f\r\x85")


def is_word_char(char: str) -> bool:
    return char.isalnum() or (char > "\x7f" and unicodedata.category(char)[0] == "M")


def is_spaceless(char: str) -> bool:
    """Return whether the script runs words together (Chinese, Japanese, Thai) or glues particles on (Korean)."""
    return char >= "\u0e00" and _within(char, _SPACELESS_RANGES)


def spaceless_class() -> str:
    """Return the same scripts as a character class of a regex."""
    return "[" + "".join(f"{chr(low)}-{chr(high)}" for low, high in _SPACELESS_RANGES) + "]"


def only_resembles_latin_in_its_other_case(char: str) -> bool:
    """Cyrillic `н` folds to `h` because `Н` is drawn like `H`, but nobody would read it as one."""
    return _letter_table().get(char, ("", ""))[1] == "kin"


@lru_cache(maxsize=65536)
def plain_char(char: str) -> str:
    """The form that policy patterns see: ASCII digits, dashes and spaces, and nothing invisible."""
    if char in _PUNCTUATION:
        return _PUNCTUATION[char]
    if is_invisible(char):
        return ""
    category = unicodedata.category(char)
    if category == "Nd":
        return str(unicodedata.digit(char))
    if category in ("Pd", "Zs"):
        return "-" if category == "Pd" else " "
    if unicodedata.decomposition(char).startswith(("<wide>", "<font>")):
        return unicodedata.normalize("NFKC", char)
    return char


@lru_cache(maxsize=65536)
def folded_char(char: str) -> str:
    """The form that terms and rules see. It keeps its case, and lowering it never changes its length."""
    plain = _QUOTES.get(char) or plain_char(char)
    if plain != char:
        return "".join(map(folded_char, plain))
    if char.isascii():
        return char
    if is_accent(char):
        return ""
    if not char.isalpha() and unicodedata.decomposition(char).startswith(("<super>", "<sub>", "<fraction>")):
        return "^"  # spelt out, ™ or ² would fuse with the word before it
    decomposed = unicodedata.normalize("NFKD", char)
    if decomposed != char:
        return "".join(map(folded_char, decomposed))
    if char.isalpha() and char in _letter_table():
        return _letter_table()[char][0]
    return char if char.lower() == char.casefold() else char.casefold()
