"""Read the text formats that are their own source. Those with a rendering get that too, as prose."""

import re

from gate.formats.collector import Collector
from gate.formats.layers import holds_encoded_mail
from gate.formats.view import View

_JSON_STRING = r'"((?:[^"\\]++|\\.)*+)"'
_FORM = r"[\w.%\[\]-]++=\S*+\s*+"


def read_plain(collector: Collector, text: str, label: str = "", channel: str | None = None) -> list[tuple[int, int]]:
    """Leave out inline files, whose Base64 would spell short terms by chance, and return the spans that remain."""
    if holds_encoded_mail(text):
        collector.skip("input.encoded", label)
    if ";base64," not in text:
        collector.add(label, text, channel=channel)
        return [(0, len(text))]
    from gate.formats.escapes import around_inline_data

    view = View(text)
    spans = list(around_inline_data(collector, text, 0, len(text)))
    if len(spans) == 1:
        collector.add(label, text, channel=channel)
        return spans
    for span in spans:
        view.copy(*span)
    view.add_to(collector, label, channel)
    return spans


def read_locked(collector: Collector, text: str, label: str) -> None:
    collector.skip("input.locked", label)
    collector.add(label, text, channel="code")


def read_markdown(collector: Collector, text: str, label: str) -> None:
    spans = read_plain(collector, text, label)
    if any(sign in text for sign in "*_`~<&[%\\|"):  # without any, the renderer is not worth its import
        from gate.formats.markdown import render_markdown

        view = render_markdown(text, spans)
        if view.text.rstrip() != text.rstrip():
            view.add_to(collector, label)


def read_json(collector: Collector, text: str, label: str, channel: str | None = None) -> None:
    """Each string is a paragraph, since the rules about wording look at how one starts."""
    from gate.formats.escapes import BACKSLASH_ESCAPE, around_inline_data, unescape

    read_plain(collector, text, label, channel)
    view = View(text)
    for string in re.finditer(_JSON_STRING + "?", text):
        if channel or " " in string[1] or "\\" in string[1]:
            for span in around_inline_data(collector, text, *string.span(1)):
                view.rewrite(*span, BACKSLASH_ESCAPE, unescape)
            view.end_line()
    view.add_to(collector, label)


def read_request(collector: Collector, text: str, label: str) -> None:
    """Read the body of a web request. In a form or in JSON, the fields are prose and their frame is not."""
    if re.fullmatch(_FORM, text):
        from gate.formats.escapes import PERCENT_ESCAPE, unescape

        view, marks = View(text), {"&": "\n\n", "=": "\n", "+": " "}
        escape = re.compile(rf"[&+]|=(?![=&]|$)|{PERCENT_ESCAPE}")
        view.rewrite(0, len(text), escape, lambda found: marks.get(found[0]) or unescape(found))
        view.add_to(collector, label)
        collector.add(label, text, channel="code")
    elif _is_json(text):
        read_json(collector, text, label, "code")
    else:
        collector.read_text(text, "", label)


def _is_json(text: str) -> bool:
    import json

    try:
        json.loads(text, parse_int=str)
    except (ValueError, RecursionError):
        return False
    return True
