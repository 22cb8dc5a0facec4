"""Put a PDF page's words together. A PDF places glyphs, and pypdf's guess at the spaces can join or split a term."""

import re
from statistics import median
from typing import Any

from pypdf import PageObject
from pypdf.generic import ArrayObject, ContentStream, NameObject

from gate.formats.collector import Collector
from gate.formats.view import ALWAYS, AT_NEW_STYLE, SEAM, View, is_seam

# Noncharacters, which go through pypdf with the text and are settled afterwards.
_BACK, _RAISED, _RESTYLED, _TRACKED = "\ufdd0", "\ufdd1", "\ufdd2", "\ufdd3"
_MARK = re.compile(f"{_TRACKED} ?|[{_BACK}{_RAISED}{_RESTYLED}]")
_HYPHENATION = r"(?<=\w)-\n(?=\w)"
_SPACED_LETTERS = r"(?<!\w)[^\W\d_](?: {1,3}[^\W\d_]{1,2}(?!\w)){3,}+"
_REJOINED = re.compile(f"{_HYPHENATION}|{_SPACED_LETTERS}")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdcf\ufe70-\ufeff]")
# In thousandths of the font's size: the least letter spacing, the most, and how far kerning moves a letter from it.
_LEAST_TRACKING, _MOST_TRACKING, _KERNING = 60, 700, 90


def read_page_text(collector: Collector, page: PageObject, forms: list[Any], label: str) -> str:
    for form in forms:
        if b"Tj" in form.get_data():
            unpacked = form if form.decoded_self is None else form.decoded_self
            unpacked.set_data(_with_room_for_marks(form, page).get_data())
    if (contents := page.get_contents()) is not None:
        original, page = page, PageObject(page.pdf)
        page.update({**original, NameObject("/Contents"): _with_room_for_marks(contents, page)})
    marked = page.extract_text(visitor_operand_before=_Marker().visit).encode("utf-8", "replace").decode()
    text = _MARK.sub(_settled, marked)
    collector.add(label, text)
    if _REJOINED.search(text):
        view = View(text)
        view.rewrite(0, len(text), _REJOINED, _rejoined)
        view.add_to(collector, label, "code")
    return text


def _with_room_for_marks(stream: Any, page: PageObject) -> ContentStream:
    """Return the drawing with all its text shown from arrays, since a mark cannot go inside a string of glyphs."""
    contents = ContentStream(stream, page.pdf, "bytes")
    contents.operations = [
        ([ArrayObject(operands[:1])], b"TJ") if operator == b"Tj" else (operands, operator)
        for operands, operator in contents.operations
    ]
    return contents


class _Marker:
    """Marks where the pen jumps between two pieces of text, and the gaps that are only letter spacing."""

    def __init__(self) -> None:
        self._pen: tuple[float, float] | None = None
        self._mark = ""

    def visit(self, operator: bytes, operands: list[Any], page: list[float], line: list[float]) -> None:
        if operator == b"Ts":
            self._mark = _RAISED
        elif operator in (b"BT", b"Tf"):
            self._mark = self._mark or _RESTYLED
        elif operator == b"TJ" and operands and isinstance(operands[0], list):
            x = line[4] * page[0] + line[5] * page[2] + page[4]
            y = line[4] * page[1] + line[5] * page[3] + page[5]
            ahead = complex(line[0] * page[0] + line[1] * page[2], line[0] * page[1] + line[1] * page[3])
            if self._pen and ahead:
                move = complex(x - self._pen[0], y - self._pen[1]) * abs(ahead) / ahead  # along and across the line
                self._mark = _BACK if move.real < -1 else _RAISED if abs(move.imag) > 0.5 else self._mark
            operands[0][:] = [*self._mark, *_with_tracking_marked(operands[0])]
            self._pen, self._mark = (x, y), ""


def _with_tracking_marked(shown: list[Any]) -> list[Any]:
    gaps = [-item for item in shown if isinstance(item, int | float)]
    sizes = [len(item) for item in shown if isinstance(item, bytes | str)]
    # Letter spacing puts a like gap after every glyph, and a glyph takes one byte or two.
    if len(gaps) < 3 or max(sizes, default=0) > 2 or not _LEAST_TRACKING < (usual := median(gaps)) < _MOST_TRACKING:
        return shown
    marked: list[Any] = []
    for item in shown:
        is_tracking = isinstance(item, int | float) and -item < usual + _KERNING
        marked += [_TRACKED, item] if is_tracking else [item]
    return marked


def _settled(mark: re.Match[str]) -> str:
    before, after = mark.string[max(0, mark.start() - 3) : mark.start()], mark.string[mark.end() : mark.end() + 3]
    if mark[0][0] == _TRACKED:
        # Evenly spaced digits may be a table's columns, or a number.
        return "" if before[-1:].isalpha() and after[:1].isalpha() else mark[0][1:]
    if not is_seam(before, after, AT_NEW_STYLE if mark[0] == _RESTYLED else ALWAYS):
        return ""
    return "\n" if mark[0] == _BACK and not _RIGHT_TO_LEFT.search(before + after) else SEAM


def _rejoined(found: re.Match[str]) -> str:
    """Where a wider gap shows the ends of words, only it is kept. Otherwise a word may end after any letter."""
    if found[0] == "-\n":
        return ""
    return re.sub(r" ( *)", r"\1", found[0]) if "  " in found[0] else found[0].replace(" ", SEAM)
