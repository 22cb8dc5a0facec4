"""Every call into pdfium: a page's words with their places, and its picture for OCR."""

import math
import re
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from ctypes import c_double, c_void_p, cast
from itertools import groupby, pairwise
from threading import RLock
from typing import Any, NamedTuple

import pypdfium2
from pypdfium2 import raw

from gate.errors import InputError
from gate.formats.view import ALWAYS, AT_NEW_STYLE, SEAM, is_seam
from gate.system.locks import fork_barrier

LOCK_SECONDS = 30
_DOTS_AN_INCH, _MOST_PIXELS = 300, 25_000_000
_HYPHEN_AT_LINE_END = "\x02"
_WORD = re.compile(r"[^\s\x02]*\x02|[^\s\x02]+")
_ALEF_LAM = re.compile("[آأإا]ل")

_lock = RLock()  # pdfium is not thread-safe, even across documents


class Box(NamedTuple):
    """In points, with the page turned so that the text is upright."""

    left: float
    bottom: float
    right: float
    top: float

    @property
    def height(self) -> float:
        return self.top - self.bottom

    def joined(self, other: "Box") -> "Box":
        return Box(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:]))


class Word(NamedTuple):
    space: str  # what parts it from the word before
    text: str
    box: Box
    is_guess: bool  # its font does not say which letters it draws


def words_by_page(data: bytes, draft_name: str) -> Generator[list[Word] | None, None, None]:
    """Yield None for a page that does not open, and nothing for such a file. The lock is free between pages."""
    with _locked(draft_name):
        try:
            document = pypdfium2.PdfDocument(data)
        except pypdfium2.PdfiumError:
            return
        pages = len(document)
    try:
        for index in range(pages):
            with _locked(draft_name):
                words = _words_of(document, index)
            yield words
    finally:
        with _locked(draft_name):
            document.close()


def render_page(data: bytes, index: int, draft_name: str) -> bytes:
    """Return the page as a grey PGM picture, or nothing if it does not open."""
    with (
        _locked(draft_name),
        suppress(pypdfium2.PdfiumError, ValueError),
        closing(pypdfium2.PdfDocument(data)) as document,
        closing(document[index]) as page,
    ):
        width, height = page.get_size()
        scale = min(
            _DOTS_AN_INCH / 72, math.sqrt(_MOST_PIXELS / max(1, width * height)), 30_000 / max(1, width, height)
        )
        with closing(page.render(scale=scale, grayscale=True)) as bitmap:
            return b"P5 %d %d 255\n" % (bitmap.stride, bitmap.height) + bytes(bitmap.buffer)
    return b""


@contextmanager
def _locked(draft_name: str) -> Iterator[None]:
    with fork_barrier:
        if not _lock.acquire(timeout=LOCK_SECONDS):
            problem = f"another thread has been reading a PDF for {LOCK_SECONDS} s"
            raise InputError(f"{draft_name}: {problem}. Check it again")
        try:
            yield
        finally:
            _lock.release()


def _words_of(document: Any, index: int) -> list[Word] | None:
    try:
        with closing(document[index]) as page:
            return _words_on(page)
    except pypdfium2.PdfiumError:
        return None


def _words_on(page: Any) -> list[Word]:
    with closing(page.get_textpage()) as text_page:
        # One by one, since the text as a whole leaves some out and its indices would lead to the wrong boxes.
        glyphs = text_page.raw
        codes = (raw.FPDFText_GetUnicode(glyphs, index) for index in range(text_page.count_chars()))
        text = "".join(chr(code) if 0 < code < 0x110000 else SEAM for code in codes)
        text = _ALEF_LAM.sub(lambda pair: _in_reading_order(glyphs, pair), text)
        words, previous = [], 0
        for found in _WORD.finditer(text):
            start, end = found.span()
            spelling = _with_seams(glyphs, text, start, end).replace(_HYPHEN_AT_LINE_END, "-")
            spelling = spelling.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
            is_wrapped = text[start - 1 : start] == _HYPHEN_AT_LINE_END
            space = "\n" if is_wrapped else text[previous:start].replace("\r\n", "\n")
            box = _box(glyphs, start).joined(_box(glyphs, end - 1))
            words.append(Word(space, spelling, box, raw.FPDFText_HasUnicodeMapError(glyphs, start) == 1))
            previous = end
        return words


def _in_reading_order(glyphs: Any, pair: re.Match[str]) -> str:
    """pdfium turns right-to-left text round letter by letter, even the two letters of the one glyph lam-alef."""
    is_one_glyph = _box(glyphs, pair.start()) == _box(glyphs, pair.start() + 1)
    return pair[0][::-1] if is_one_glyph else pair[0]


def _with_seams(glyphs: Any, text: str, start: int, end: int) -> str:
    """Let a word end where separately drawn pieces touch, such as a name and its footnote mark."""
    if _drawn_by(glyphs, start) == _drawn_by(glyphs, end - 1):
        return text[start:end]
    pieces = [list(indices) for _, indices in groupby(range(start, end), lambda index: _drawn_by(glyphs, index))]
    spelling = text[start : pieces[0][-1] + 1]
    for before, after in pairwise(pieces):
        one, other = _box(glyphs, before[-1]), _box(glyphs, after[0])
        gap = max(other.left - one.right, one.left - other.right)
        rise = abs(_baseline(glyphs, before[-1]) - _baseline(glyphs, after[0]))
        is_moved = gap > one.height / 12 or max(-gap, rise) > one.height / 6
        piece = text[after[0] : after[-1] + 1]
        has_seam = is_seam(text[before[0] : after[0]], piece, ALWAYS if is_moved else AT_NEW_STYLE)
        spelling += SEAM + piece if has_seam else piece
    return spelling


def _drawn_by(glyphs: Any, index: int) -> int | None:
    return cast(raw.FPDFText_GetTextObject(glyphs, index), c_void_p).value


def _baseline(glyphs: Any, index: int) -> float:
    x, y = c_double(), c_double()
    raw.FPDFText_GetCharOrigin(glyphs, index, x, y)
    return x.value if _quarter_turns(glyphs, index) % 2 else y.value


def _box(glyphs: Any, index: int) -> Box:
    raw.FPDFText_GetLooseCharBox(glyphs, index, found := raw.FS_RECTF())
    box = Box(found.left, found.bottom, found.right, found.top)
    for _ in range(_quarter_turns(glyphs, index)):
        box = Box(-box.top, box.left, -box.bottom, box.right)
    return box


def _quarter_turns(glyphs: Any, index: int) -> int:
    angle: float = raw.FPDFText_GetCharAngle(glyphs, index)  # clockwise
    return round(angle / (math.pi / 2)) % 4 if angle > 0 else 0
