"""The one reading of text: what lies under its escapes, terminal codes, inline markup and Base64, layer by layer.

Every text that a collector is given comes through here. Undoing a layer never replaces the text above it, so a wrong
guess, such as the `\\n` in `C:\\new`, hides nothing.
"""

import re
from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

from gate.draft import SourceMap
from gate.formats.base64_runs import DecodedRuns, runs_in, words_in
from gate.formats.view import Through, View
from gate.text.spans import joined

MAX_LAYERS = 16
MAX_GROWTH = 32  # all layers together, as a multiple of the text
_ALWAYS_AFFORDABLE = 1 << 18

# Left as strings, for `re` to compile when a draft first needs them.
_ENCODED_MAIL = (
    r"(?im)^[> \t]{0,20}(?:content-transfer-encoding:[ \t]*+(?:base64|quoted-printable)[ \t]*+\r?$"
    r"|(?:[a-z-]{2,40}:[^\n]{0,200}?|(?<=[ \t]))=\?[\w*-]{2,40}\?[bq]\?[^?\s]{1,900}\?=)"
)
# Each starts with a literal, which `re` finds many times faster than one of several alternatives.
Signs = tuple[tuple[str, str], ...]
_MARKUP_SIGNS = (
    ("<", r"<(?:/[A-Za-z]|w?br\b|!--|(?:[biu]|em|strong)>|(?:span|img) )"),
    ("]", r"\][(\[]"),
    ("*", r"\*(?<=[\w-]\*)\*{0,2}[\w-]"),
    ("~", r"~~\w"),
    ("|", r"\|\|\w"),
)
_ESCAPE_SIGNS = (
    ("\\", r"\\(?:[!-/:-@\[-`{-~nrt\r\n]|[xuU][0-9a-fA-F{]{2}|[0-3][0-7]{2}|e\[)"),
    ("&", r"&#?\w{2,32};"),
    ("%", r"%[0-9A-Fa-f]{2}"),
    ("\x1b", r"\x1b"),
    ("\b", r"\x08"),
)
_MAIL_ESCAPE_SIGNS = (("=", r"=(?:[0-9A-F]{2}|\r?\n)"),)
# Without its headers: a line broken inside the text, or the bytes of a letter.
_QUOTED_PRINTABLE = r"=(?:(?<=[^\s=]=)\r?\n\w|[C-F][0-9A-F]=[89AB][0-9A-F])"


class Layer(NamedTuple):
    text: str
    source_map: SourceMap | None

    def under(self, text: str, source_map: SourceMap) -> "Layer":
        return Layer(text, Through(source_map, self.source_map) if self.source_map else source_map)


def holds_encoded_mail(text: str) -> bool:
    has_encoded_word = "=" in text and re.search(r"=\?[\w*-]{2,40}\?[bqBQ]\?", text) is not None
    suspect = has_encoded_word or (":" in text and ("ncoding:" in text or "NCODING:" in text))
    return suspect and re.search(_ENCODED_MAIL, text) is not None


def layers_under(
    top: Layer, read_file: Callable[[bytes], bool], give_up: Callable[[], None], *, is_excerpt: bool = False
) -> Iterator[Layer]:
    """`read_file` is offered what each run of Base64 holds. `give_up` is called if something stays encoded.

    The signs of markup and of quoted-printable may stand outside an excerpt, so it is read as if they did.
    """
    allowance = MAX_GROWTH * len(top.text) + _ALWAYS_AFFORDABLE
    seen: set[tuple[int, int, int]] = set()
    waiting = deque([(top, 0)])
    while waiting:
        layer, depth = waiting.popleft()
        if marked := [(0, len(layer.text))] if is_excerpt else _lines_with(_MARKUP_SIGNS, layer.text):
            from gate.formats.markdown import render_markdown

            yield from (layer.under(*shown) for shown in render_markdown(layer.text, marked).readings())
        # Side by side and not in turn, since either may have been applied last.
        for inner in (_unescaped(layer, is_excerpt), _decoded(layer, seen, read_file)):
            if inner is None:
                continue
            allowance -= len(inner.text)
            if depth == MAX_LAYERS or allowance < 0:
                give_up()
                return
            if holds_encoded_mail(inner.text) and not holds_encoded_mail(top.text):
                give_up()  # its charsets and attachments take the mail parser
            yield inner
            waiting.append((inner, depth + 1))


def _unescaped(layer: Layer, may_be_mail: bool) -> Layer | None:
    is_mail = "=" in layer.text and (
        may_be_mail or holds_encoded_mail(layer.text) or re.search(_QUOTED_PRINTABLE, layer.text)
    )
    lines = _lines_with(_ESCAPE_SIGNS + _MAIL_ESCAPE_SIGNS if is_mail else _ESCAPE_SIGNS, layer.text)
    if not lines:
        return None
    from gate.formats.escapes import ANY_ESCAPE, ANY_ESCAPE_IN_MAIL, unescape

    view = View(layer.text)
    for span in lines:
        view.end_line()
        view.rewrite(*span, re.compile(ANY_ESCAPE_IN_MAIL if is_mail else ANY_ESCAPE), unescape)
    return layer.under(view.take_text(), view) if view.is_rewritten else None


def _decoded(layer: Layer, seen: set[tuple[int, int, int]], read_file: Callable[[bytes], bool]) -> Layer | None:
    decoded = None
    for run in runs_in(layer.text):
        # A run beside an escape is in the layer below as well.
        span = run.lines[0][0], run.lines[-1][1]
        key = (*(layer.source_map.span(*span) if layer.source_map else span), hash(run.data))
        if key in seen or read_file(run.data):
            continue
        seen.add(key)
        for words in words_in(layer.text, run):
            decoded = decoded or DecodedRuns(layer.text)
            decoded.put(words)
    return layer.under(decoded.text, decoded) if decoded else None


def _lines_with(signs: Signs, text: str) -> list[tuple[int, int]]:
    """Return the runs of lines that hold a sign, with a line either side, since a term may be wrapped."""
    windows = []
    for literal, sign in signs:
        if literal not in text:
            continue
        search, position = re.compile(sign).search, 0
        while found := search(text, position):
            start = text.rfind("\n", 0, max(0, text.rfind("\n", 0, found.start()))) + 1
            position = text.find("\n", found.end() - 1) + 1 or len(text)
            windows.append((start, text.find("\n", position) + 1 or len(text)))
    return joined(sorted(windows))
