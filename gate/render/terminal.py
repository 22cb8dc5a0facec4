"""Make any text safe to print on a terminal, and measure it."""

import unicodedata

from gate.text.display import counted, printable

__all__ = ["counted", "printable", "width"]


def width(text: str) -> int:
    if text.isascii():
        return len(text)
    visible = (char for char in text if unicodedata.category(char) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in visible)
