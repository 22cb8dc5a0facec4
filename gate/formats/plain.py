"""Read decoded text: as it stands, and also as it is shown wherever markup or escapes could hide a word."""

import re
from collections.abc import Iterator
from functools import partial

from gate.draft import Part
from gate.formats.collector import Collector
from gate.formats.recognise import is_html
from gate.text.spans import joined

# Left as strings, for `re` to compile when a draft first needs them.
_ENCODED_MAIL = (
    r"(?im)^[> \t]{0,20}(?:content-transfer-encoding:[ \t]*+(?:base64|quoted-printable)[ \t]*+\r?$"
    r"|(?:[a-z-]{2,40}:[^\n]{0,200}?|(?<=[ \t]))=\?[\w*-]{2,40}\?[bq]\?[^?\s]{1,900}\?=)"
)
# Each starts with a literal, which `re` finds many times faster than one of several alternatives.
_HTML_SIGNS = (("<", r"<(?:/[A-Za-z]|w?br\b|!--|(?:[biu]|em|strong)>|(?:span|img) )"), ("&", r"&#?\w{2,8};"))
_MARKUP_SIGNS = (
    *_HTML_SIGNS,
    ("]", r"\][(\[]"),
    ("%", r"%[0-9A-Fa-f]{2}"),
    ("*", r"\*(?<=\w\*)\*{0,2}\w"),
)
_ESCAPE_SIGNS = (("\\", r"\\(?:[nrt]|u[0-9a-fA-F]{4})"), ("\x1b", r"\x1b\["))


def holds_encoded_mail(text: str) -> bool:
    has_encoded_word = "=" in text and re.search(r"=\?[\w*-]{2,40}\?[bqBQ]\?", text) is not None
    suspect = has_encoded_word or "ncoding:" in text or "NCODING:" in text
    return suspect and re.search(_ENCODED_MAIL, text) is not None


def read_rendered(collector: Collector, text: str) -> list[Part]:
    """A string is text, but may be sent as an HTML body. Return what it would show, for terms, facts and secrets."""
    if is_html(text):
        collector.read_text(text, "page.html")
    elif marked := list(_lines_with(_HTML_SIGNS, text, [(0, len(text))])):
        from gate.formats.markdown import render_markdown

        render_markdown(text, marked).add_to(collector, "")
    return [part._replace(channel="code") for part in collector.parts]


def read_locked(collector: Collector, text: str, label: str) -> None:
    collector.skip("input.locked", label)
    collector.add(label, text, channel="code")


def read_marked_up(
    collector: Collector, text: str, label: str, *, is_markdown: bool = False, is_json: bool = False
) -> None:
    """A format's own rendering is read whole, as prose. In other text only the lines with markup are, for terms."""
    spans = _read_around_data(collector, text, label)
    if holds_encoded_mail(text):
        collector.skip("input.encoded", label)
    if marked := spans if is_markdown else list(_lines_with(_MARKUP_SIGNS, text, spans)):
        from gate.formats.markdown import render_markdown

        view = render_markdown(text, marked)
        if view.text.rstrip() != text.rstrip():
            view.add_to(collector, label, None if is_markdown else "code")
    if escaped := list(_lines_with(_ESCAPE_SIGNS, text, spans)):
        from gate.formats.escapes import BACKSLASH_ESCAPE, unescape
        from gate.formats.view import View

        view = View(text)
        for span in spans if is_json else escaped:
            view.rewrite(*span, BACKSLASH_ESCAPE, unescape)
            view.end_line()
        view.add_to(collector, label, None if is_json else "code")


read_markdown = partial(read_marked_up, is_markdown=True)
read_json = partial(read_marked_up, is_json=True)


def _read_around_data(collector: Collector, text: str, label: str) -> list[tuple[int, int]]:
    """Leave base64 out of the text, where it would spell short terms by chance, and return the spans that remain."""
    if ";base64," not in text:
        collector.add(label, text)
        return [(0, len(text))]
    from gate.formats.escapes import around_inline_data
    from gate.formats.view import View

    view = View(text)
    spans = list(around_inline_data(collector, text, 0, len(text)))
    for span in spans:
        view.copy(*span)
    view.add_to(collector, label)
    return spans


def _lines_with(
    signs: tuple[tuple[str, str], ...], text: str, spans: list[tuple[int, int]]
) -> Iterator[tuple[int, int]]:
    """Yield the runs of lines that hold a sign, with a line either side, since a term may be wrapped."""
    patterns = [re.compile(pattern) for literal, pattern in signs if literal in text]
    for low, high in spans:
        windows = []
        for pattern in patterns:
            position = low
            while found := pattern.search(text, position, high):
                start = text.rfind("\n", low, max(low, text.rfind("\n", low, found.start()))) + 1 or low
                position = text.find("\n", found.end(), high) + 1 or high
                windows.append((start, text.find("\n", position, high) + 1 or high))
        yield from joined(sorted(windows))
