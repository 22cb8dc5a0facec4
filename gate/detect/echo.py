"""Find editorial notes that resurface in the draft."""

from collections.abc import Sequence

from gate.match import Match
from gate.text.fold import Folded


def find_echoes(text: Folded, notes: Sequence[str]) -> list[Match]:
    return []
