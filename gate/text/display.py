"""Make any text safe to show, to a person or a model."""

import unicodedata

_JOINERS = "\u200c\u200d"  # invisible, but part of Persian spelling and of emoji


def printable(text: str) -> str:
    """Spell out control and invisible characters, so that they can neither act nor hide."""
    if text.isprintable():
        return text
    return "".join(map(_printable_char, text))


def _printable_char(char: str) -> str:
    if char.isprintable() or char in _JOINERS:
        return char
    if char == "\t" or unicodedata.category(char) == "Zs":
        return " "
    return char.encode("unicode_escape").decode()


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"
