"""Build text out of pieces of a source, and find any span of it again in that source."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Callable

from gate.draft import SourceMap
from gate.formats.reading import Reading

Replace = Callable[[re.Match[str]], str]


class View:
    """One way to read a source, such as HTML without its tags. It is the `SourceMap` of its own text."""

    def __init__(self, source: str) -> None:
        self.source = source
        self._pieces: list[str] = []
        # Piece i is text[offsets[i]:offsets[i + 1]] and stands for source[starts[i]:ends[i]].
        self._offsets, self._starts, self._ends = array("q", [0]), array("q"), array("q")
        self._newlines = 2

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    @property
    def at_line_start(self) -> bool:
        return self._newlines > 0

    def put(self, text: str, start: int, end: int) -> None:
        """Append text that stands for this span of the source."""
        if text:
            self._pieces.append(text)
            self._offsets.append(self._offsets[-1] + len(text))
            self._starts.append(start)
            self._ends.append(end)
            self._newlines = self._newlines + 1 if text == "\n" else 0

    def copy(self, start: int, end: int) -> None:
        self.put(self.source[start:end], start, end)

    def rewrite(self, start: int, end: int, pattern: re.Pattern[str], replace: Replace) -> None:
        """Append a span of the source, with each match of the pattern replaced."""
        for found in pattern.finditer(self.source, start, end):
            self.copy(start, found.start())
            self.put(replace(found), *found.span())
            start = found.end()
        self.copy(start, end)

    def end_line(self, newlines: int = 2) -> None:
        """Make the text end in this many newlines. A term may be wrapped over one, but not over two."""
        if self._newlines < newlines:
            self.put("\n" * (newlines - self._newlines), self._ends[-1], self._ends[-1])
            self._newlines = newlines

    def span(self, start: int, end: int) -> tuple[int, int]:
        first = self._origin(start)[0]
        return first, max(first, self._origin(max(start, end - 1))[1])

    def add_to(self, reading: Reading, label: str, channel: str | None = None) -> None:
        reading.add(label, self.text, source_map=self, channel=channel)
        self._pieces = []  # the part holds the text now

    def _origin(self, position: int) -> tuple[int, int]:
        index = min(bisect_right(self._offsets, position), len(self._starts)) - 1
        start, end, within = self._starts[index], self._ends[index], position - self._offsets[index]
        if end - start == self._offsets[index + 1] - self._offsets[index] > within:
            return start + within, start + within + 1
        return start, end


class Through:
    """Leads from a rendering of a view's text, through that view, to its source."""

    def __init__(self, inner: SourceMap | None, outer: View) -> None:
        self.source, self._inner, self._outer = outer.source, inner, outer

    def span(self, start: int, end: int) -> tuple[int, int]:
        return self._outer.span(*(self._inner.span(start, end) if self._inner else (start, end)))
