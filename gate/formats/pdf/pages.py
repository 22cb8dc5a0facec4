"""Add the text of a PDF's pages, and the other ways in which its lines may follow one another."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import pairwise, product
from typing import NamedTuple

from gate.formats.collector import BREAK, Collector
from gate.formats.pdf.pdfium import Box, Word, words_by_page
from gate.formats.view import SEAM, View

_HYPHENATION = r"(?<=\w)-\n(?=\w)"
_SPACED_LETTERS = r"(?<!\w)[^\W\d_](?:(?: {1,3}|\n)[^\W\d_]{1,2}(?!\w)){3,}+"
_REJOINED = re.compile(f"{_HYPHENATION}|{_SPACED_LETTERS}")
_PAGE_EDGE = 4  # lines at the foot or head of a page, among which the body ends or goes on
_MOST_COLUMNS = 100


class _Line(NamedTuple):
    """Words that stand side by side, such as one line of a table's cell. Offsets count in the text of all pages."""

    start: int
    end: int
    box: Box


def read_pages(collector: Collector, data: bytes, noun: str = "page") -> list[bool]:
    """Return for each page whether it has text. All pages are one source, so a term may run from one to the next."""
    texts: list[str] = []
    pages: list[list[_Line]] = []
    places: list[tuple[int, str]] = []
    offset = 0
    with closing(words_by_page(data, collector.draft_name)) as opened:
        for number, words in enumerate(opened, 1):
            collector.count(1)
            if words is None:
                collector.skip("input.malformed", f"{noun} {number}")
            elif sum(word.is_guess for word in words) > len(words) / 4:  # a few are bullets and signs
                collector.skip("input.encoding", f"{noun} {number}")
            texts.append("".join(word.space + word.text for word in words or ()))
            collector.unpack(len(texts[-1]))
            pages.append(_lines_of(words or (), offset))
            places.append((offset, collector.name(f"{noun} {number}")))
            offset += len(texts[-1]) + len(BREAK)
    text, first = BREAK.join(texts), len(collector.parts)
    (as_drawn := View(text)).copy(0, len(text))
    as_drawn.add_to(collector, f"{noun}s")
    if _REJOINED.search(text):
        (rejoined := View(text)).rewrite(0, len(text), _REJOINED, _rejoined)
        rejoined.add_to(collector, f"{noun}s", "code")
    runs = [column for lines in pages for column in _columns(lines)]
    runs += [pair for before, after in pairwise(pages) for pair in _across_the_break(before, after)]
    _view_of(text, runs).add_to(collector, f"{noun}s", "code")
    collector.parts[first:] = [part._replace(places=places) for part in collector.parts[first:]]
    return [bool(lines) for lines in pages]


def _lines_of(words: Sequence[Word], offset: int) -> list[_Line]:
    lines: list[_Line] = []
    for word in words:
        start = offset + len(word.space)
        offset = start + len(word.text)
        if lines and "\n" not in word.space and _gap(lines[-1].box, word.box) < 0.8 * word.box.height:
            lines[-1] = _Line(lines[-1].start, offset, lines[-1].box.joined(word.box))
        else:
            lines.append(_Line(start, offset, word.box))
    return lines


def _gap(one: Box, other: Box) -> float:
    return max(other.left - one.right, one.left - other.right)


def _columns(lines: list[_Line]) -> Iterator[Sequence[_Line]]:
    """Yield the lines that stand close under one another, unless they were drawn in that order anyway."""
    downwards = sorted(lines, key=lambda line: -line.box.top)
    depths = [-line.box.top for line in downwards]
    following = dict(pairwise(lines))
    column_ending_in: dict[_Line, list[_Line]] = {}
    columns: list[list[_Line]] = []
    for line in downwards:
        nearest = bisect_left(depths, line.box.height / 2 - line.box.top)
        for below in downwards[nearest : nearest + _MOST_COLUMNS]:
            if line.box.bottom - below.box.top > line.box.height:
                break
            if _gap(line.box, below.box) < 0:
                if (column := column_ending_in.pop(line, None)) is None:
                    columns.append(column := [line])
                column.append(below)
                column_ending_in[below] = column
                break
    return (column for column in columns if any(following.get(line) != below for line, below in pairwise(column)))


def _across_the_break(before: list[_Line], after: list[_Line]) -> Iterator[Sequence[_Line]]:
    """Page numbers and running heads lie between a sentence's halves, so each low line meets each high one."""
    lowest = sorted(before, key=lambda line: (line.box.bottom, -line.start))[:_PAGE_EDGE]
    highest = sorted(after, key=lambda line: -line.box.top)[:_PAGE_EDGE]
    return product(dict.fromkeys([*lowest, *before[-1:]]), dict.fromkeys([*highest, *after[:1]]))


def _view_of(text: str, runs: Sequence[Sequence[_Line]]) -> View:
    view = View(text)
    for run in runs:
        view.end_line()
        for line in run:
            is_hyphenated = text.endswith("-", line.start, line.end)
            view.copy(line.start, line.end - 1 if is_hyphenated else line.end)
            view.put(SEAM if is_hyphenated else "\n", line.end, line.end)
    return view


def _rejoined(found: re.Match[str]) -> str:
    """Where a wider gap shows the ends of words, only it is kept. Otherwise a word may end after any letter."""
    if found[0] == "-\n":
        return ""
    return re.sub(r" ( *)", r"\1", found[0]) if "  " in found[0] else re.sub("[ \n]", SEAM, found[0])
