"""Where two pieces of text touch, as a link and its footnote mark do, a term may end or run on.

A zero-width space allows both: terms match through it, and it is a word's edge.
"""

SEAM = "\u200b"
# How many letters a seam needs on either side. A bold initial or a retyped ending does not start a new word.
ALWAYS, BETWEEN_ELEMENTS, AT_NEW_STYLE = 1, 2, 3
_STYLING = ("span", "b", "i", "u", "s", "em", "strong", "font", "mark", "big", "ins", "del", "strike", "tspan", "wbr")


def is_seam(before: str, after: str, shortest: int) -> bool:
    touching = before[-shortest:] + after[:shortest]
    return len(touching) == 2 * shortest and touching.isalnum()


def tag_seam(name: str) -> int:
    """Return how many letters make a word beside this HTML tag."""
    return AT_NEW_STYLE if name in _STYLING or ":" in name else ALWAYS
