"""Find the lines that a version of a text adds, in linear time.

A line is added when the earlier versions do not have it that often. One that only moves is not: its reader has it.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from gate.text.spans import joined

Span = tuple[int, int]
# Enough for a wrapped phrase, or a key's opening line, that begins in text which was already there.
CONTEXT_LINES = 3


def added_spans(text: str, earlier: Sequence[str]) -> list[Span]:
    """Return the runs of added lines."""
    if not earlier:
        return [(0, len(text))]
    first = earlier[0]
    start = text.rfind("\n", 0, _shared_start(text, first)) + 1
    shared_end = _shared_start(text[start:][::-1], first[start:][::-1])
    end = text.find("\n", len(text) - shared_end) + 1 or len(text)
    had = Counter(
        line.rstrip("\r")
        for version in (first[start : len(first) - (len(text) - end)], *earlier[1:])
        for line in version.split("\n")
    )
    spans = []
    for line in text[start:end].split("\n"):
        bare, after = line.rstrip("\r"), min(end, start + len(line) + 1)
        had[bare] -= 1
        if had[bare] < 0 and bare:
            spans.append((start, after))
        start = after
    return joined(spans)


def with_context(text: str, spans: Iterable[Span]) -> list[Span]:
    """Widen each run by a few lines. The first line is always kept, since it tells what format the text is in."""
    widened = [(0, text.find("\n") + 1 or len(text))]
    for start, end in spans:
        for _ in range(CONTEXT_LINES):
            start = text.rfind("\n", 0, max(0, start - 1)) + 1
            end = text.find("\n", end) + 1 or len(text)
        widened.append((start, end))
    return joined(widened)


def _shared_start(one: str, other: str) -> int:
    """Return the length of the common prefix. Halving lets C compare the characters."""
    low, high = 0, min(len(one), len(other))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if one.startswith(other[low:middle], low) else (low, middle - 1)
    return low
