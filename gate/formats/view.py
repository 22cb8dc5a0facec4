"""Build text out of pieces of a source, and find any span of it again in that source."""

from __future__ import annotations

import re
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from gate.draft import SourceMap

if TYPE_CHECKING:
    from gate.formats.collector import Collector

# Where two pieces of text touch, as a link and its footnote mark do, a term may end or run on.
# A zero-width space allows both: terms match through it, and it is a word's edge.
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


class View:
    """One way to read a source, such as HTML without its tags. It is the `SourceMap` of its own text."""

    def __init__(self, source: str) -> None:
        self.source = source
        self._pieces: list[str] = []
        # Piece i is text[offsets[i]:offsets[i + 1]] and stands for source[starts[i]:ends[i]].
        self._offsets, self._starts, self._ends = array("q", [0]), array("q"), array("q")
        self._seam = 0
        self.newlines = 2  # at the end of the text
        self.is_rewritten = False

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def put(self, text: str, start: int, end: int) -> None:
        """Append text that stands for this span of the source."""
        if text:
            if shortest := self._seam:
                self._seam = 0
                if not self.newlines and is_seam(self._pieces[-1], text, shortest):
                    self.put(SEAM, self._ends[-1], self._ends[-1])
            self._pieces.append(text)
            self._offsets.append(self._offsets[-1] + len(text))
            self._starts.append(start)
            self._ends.append(end)
            self.newlines = self.newlines + 1 if text == "\n" else 0

    def seam(self, shortest: int) -> None:
        """Let a word end here, if it and the next have this many letters."""
        self._seam = min(self._seam or shortest, shortest)

    def copy(self, start: int, end: int) -> None:
        self.put(self.source[start:end], start, end)

    def rewrite(self, start: int, end: int, pattern: re.Pattern[str], replace: Callable[[re.Match[str]], str]) -> None:
        """Append a span of the source, with each match of the pattern replaced."""
        for found in pattern.finditer(self.source, start, end):
            self.copy(start, found.start())
            new = replace(found)
            self.put(new, *found.span())
            self.is_rewritten = self.is_rewritten or new != found[0]
            start = found.end()
        self.copy(start, end)

    def end_line(self, newlines: int = 2) -> None:
        """Make the text end in this many newlines. A term may be wrapped over one, but not over two."""
        if self.newlines < newlines:
            self._seam = 0
            self.put("\n" * (newlines - self.newlines), self._ends[-1], self._ends[-1])
            self.newlines = newlines

    def span(self, start: int, end: int) -> tuple[int, int]:
        first = self._origin(start)[0]
        return first, max(first, self._origin(max(start, end - 1))[1])

    def take_text(self) -> str:
        """Return the text and let go of its pieces. The view still maps positions."""
        text, self._pieces = self.text, []
        return text

    def add_to(self, collector: Collector, label: str, channel: str | None = None) -> None:
        for text, source_map in self.readings():
            collector.add(label, text, source_map=source_map, channel=channel if source_map is self else "code")

    def readings(self) -> Iterator[tuple[str, SourceMap]]:
        text = self.take_text()
        yield text, self
        if SEAM in text:  # patterns, facts and secrets read through a seam, so they get its line once more
            parted, position = View(text), 0
            while (seam := text.find(SEAM, position)) >= 0:
                start = text.rfind("\n", position, seam) + 1 or position
                position = text.find("\n", seam) + 1 or len(text)
                parted.end_line(2 if parted._ends and start > parted._ends[-1] else 0)
                parted.put(text[start:position].replace(SEAM, " "), start, position)
            yield parted.take_text(), Through(parted, self)

    def read_as(self, collector: Collector, filename: str, label: str = "") -> None:
        """Read the text in the format of this name, with positions that lead back to the source."""
        first, text = len(collector.parts), self.text
        collector.read_text(text, filename, label)
        for index, part in enumerate(collector.parts[first:], first):
            if (part.source_map.source if part.source_map else part.text) == text:
                collector.parts[index] = part._replace(source_map=Through(part.source_map, self))

    def _origin(self, position: int) -> tuple[int, int]:
        index = min(bisect_right(self._offsets, position), len(self._starts)) - 1
        start, end, within = self._starts[index], self._ends[index], position - self._offsets[index]
        if end - start == self._offsets[index + 1] - self._offsets[index] > within:
            return start + within, start + within + 1
        return start, end


class Through:
    """Leads from a rendering of a view's text, through that view, to its source."""

    def __init__(self, inner: SourceMap | None, outer: SourceMap) -> None:
        self.source, self._inner, self._outer = outer.source, inner, outer

    def span(self, start: int, end: int) -> tuple[int, int]:
        return self._outer.span(*(self._inner.span(start, end) if self._inner else (start, end)))
