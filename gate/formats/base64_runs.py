"""Find runs of Base64 in a text, standard or URL-safe, on one line or wrapped, and decode them."""

import re
from binascii import a2b_base64
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from gate.formats.view import View

Span = tuple[int, int]

SHORTEST_RUN = 8  # with its padding
_SHORTEST_WRAPPED_LINE = 16
_LONGEST_ADDRESS = 4000
_PIECE = 2048  # finding a position again costs encoding at most this many characters
_SMALL = b"abcdefghijklmnopqrstuvwxyz0123456789+/-_"
_SHAPES = bytes(
    ord("a") if byte in _SMALL else ord("A") if bytes([byte]).isupper() else ord(" ") for byte in range(256)
)
_TO_STANDARD = bytes.maketrans(b"-_", b"+/")
# Left as strings, for `re` to compile when a draft first needs them.
_CONTROL = "[\0-\x07\x0e-\x1a\x1c-\x1f\x7f]"
_PADDING = r"=(?<=[A-Z][A-Za-z0-9]=)(?![\w\"'])"
_LONG_STEP = "[A-Za-z0-9]{14}"  # an address of words has none, and encoded text is full of them
_STEP = f"[A-Za-z0-9]{{{SHORTEST_RUN - 1},}}"
_NEXT_LINE = r"[ \t]*+\r?\n(?:[+-](?=[ \t]))?[ \t>]*+([A-Za-z0-9+/_-]++)"  # quoted, or in a diff
# Random bytes spell twelve characters in a row about once in 100,000, and hardly ever a term among them.
_TEXT_AMID_DATA = "[^\0-\x08\x0b\x0c\x0e-\x1a\x1c-\x1f\x7f\udc80-\udcff]{12,}"


class Run(NamedTuple):
    lines: list[Span]
    data: bytes


class Words(NamedTuple):
    """Text that a run holds, from this bit of the run on."""

    lines: list[Span]
    text: str
    first_bit: int = 0
    codec: str = "utf-8"


def runs_in(text: str) -> Iterator[Run]:
    shapes = text.encode("ascii", "replace").translate(_SHAPES) + b" "
    done = 0
    for sign in _signs(text, shapes):
        if sign < done:
            continue
        start, end = shapes.rfind(b" ", 0, sign) + 1, shapes.find(b" ", sign)
        done = end
        if end - start < SHORTEST_RUN and end - start + text.count("=", end, end + 2) < SHORTEST_RUN:
            continue
        if end - start < _SHORTEST_WRAPPED_LINE and _is_just_a_name(text[start:end]):
            continue
        lines = [(start, end)]
        while _goes_on(lines) and (below := re.compile(_NEXT_LINE).match(text, lines[-1][1])):
            lines.append(below.span(1))
        run = _run(text, lines)
        if len(lines) > 1 and not _whole(run) and _whole(shorter := _run(text, lines[:-1])):
            run = shorter  # the last line was a word below it
        done = run.lines[-1][1]
        yield run


def _signs(text: str, shapes: bytes) -> list[int]:
    """Words are Base64 too. Encoded text has a capital after a small letter or a digit, or else its padding."""
    signs, position = [], 0
    while (sign := shapes.find(b"aA", position)) >= 0:
        signs.append(sign)
        position = shapes.find(b" ", sign)
    return sorted(signs + [found.start() - 1 for found in re.finditer(_PADDING, text)]) if "=" in text else signs


def _is_just_a_name(word: str) -> bool:
    """A short cut past `McDonald`, which prose is full of: its bytes start as no text does."""
    if not word.isalnum():
        return False
    start = a2b_base64(word[:8] + "==").decode(errors="replace")
    return "\ufffd" in start[:-1] and "\0" not in start


def _goes_on(lines: list[Span]) -> bool:
    start, end = lines[-1]
    return end - start >= _SHORTEST_WRAPPED_LINE


def _run(text: str, lines: list[Span], skipped: int = 0) -> Run:
    packed = "".join([text[start:end] for start, end in lines])[skipped:].encode().translate(_TO_STANDARD)
    return Run(lines, a2b_base64(packed[: len(packed) - (len(packed) % 4 == 1)] + b"=="))


def _whole(run: Run) -> Words | None:
    is_wide = run.data.startswith(b"\xff\xfe") or run.data[1:6:2] == bytes(3)  # as PowerShell encodes
    codec = "utf-16-le" if is_wide else "utf-8"
    try:
        text = run.data.decode(codec)
    except UnicodeError:
        return None
    return None if re.search(_CONTROL, text) else Words(run.lines, text, 0, codec)


def words_in(text: str, run: Run) -> Iterator[Words]:
    """Yield all of a run if it is text. Otherwise the text may be one step of a path, or start at any character."""
    if whole := _whole(run):
        yield whole
        return
    start, end = run.lines[0][0], run.lines[-1][1]
    if end - start <= _LONGEST_ADDRESS and not text[start:end].isalnum():
        for step in re.compile(_STEP).finditer(text, start, end):
            is_word = step[0][1:].islower() and step[0].isalpha()
            if not is_word and step.span() != (start, end) and (whole := _whole(_run(text, [step.span()]))):
                yield whole
    if not re.compile(_LONG_STEP).search(text, start, end):
        return
    for skipped in range(4):
        mixed = _run(text, run.lines, skipped).data.decode(errors="surrogateescape")
        position = size = 0
        for found in re.finditer(_TEXT_AMID_DATA, mixed):
            size += len(mixed[position : found.start()].encode(errors="surrogateescape"))
            position = found.start()
            yield Words(run.lines, found[0], 6 * skipped + 8 * size)


class DecodedRuns:
    """The text of several runs, a paragraph each. Its spans select just the characters that encode them."""

    def __init__(self, source: str) -> None:
        self.source = source
        self._packed = View(source)  # the runs without their line breaks
        self._lines: list[Span] = []
        self._run_bit = self._next_run_bit = 0
        self._pieces: list[tuple[str, str, int]] = []  # text, codec, and first bit in `_packed`
        self._offsets = [0]

    @property
    def text(self) -> str:
        return "".join(text for text, _, _ in self._pieces)

    def put(self, words: Words) -> None:
        if words.lines is not self._lines:
            self._lines, self._run_bit = words.lines, self._next_run_bit
            for start, end in words.lines:
                self._packed.copy(start, end)
                self._next_run_bit += 6 * (end - start)
        bit = self._run_bit + words.first_bit
        for start in range(0, len(words.text), _PIECE):
            piece = words.text[start : start + _PIECE]
            self._append(piece, words.codec, bit)
            bit += 8 * len(piece.encode(words.codec))
        self._append("\n\n", "", bit - 1)

    def _append(self, text: str, codec: str, bit: int) -> None:
        self._pieces.append((text, codec, bit))
        self._offsets.append(self._offsets[-1] + len(text))

    def span(self, start: int, end: int) -> Span:
        first, last = self._bit(start, 0) // 6, (self._bit(max(start, end - 1), 1) + 5) // 6
        return self._packed.span(first, max(first + 1, last))

    def _bit(self, position: int, further: int) -> int:
        index = min(bisect_right(self._offsets, position), len(self._pieces)) - 1
        text, codec, bit = self._pieces[index]
        return bit + 8 * len(text[: position - self._offsets[index] + further].encode(codec)) if codec else bit
