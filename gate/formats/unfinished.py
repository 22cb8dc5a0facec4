"""Say how much of an unfinished text already reads as it will in the end."""

import re

from gate.draft import Part
from gate.formats.base64_runs import runs_in
from gate.formats.layers import Layer, layers_under
from gate.formats.table import FORMATS

# A link, tag, comment or terminal code that is not closed yet, as `markdown` and `escapes` would take it.
_OPEN_MARKUP = re.compile(
    r"(?:\[[^\[\]]{0,500}+|(?:\[[^\[\]]{0,500}+)?\](?:\((?:[^()\n]|\([^()\n]{0,200}+\)?){0,2000}+|\[[^\[\]\n]{0,100}+)"
    r"|<(?:!--|/?[A-Za-z][A-Za-z0-9]*+[\s/])[^<>]{0,2000}+|\x1b\][^\x07\x1b\n]{0,4000}+)\Z"
)
# What is undone only where a sign elsewhere in the text calls for it: an opening tag, and quoted-printable.
_READ_ON_A_SIGN = re.compile(r"<[A-Za-z]|=(?:[0-9A-F]{2}|\r?\n)")
_BOUNDARY = re.compile(r"[\s。]")
_BEFORE_NEXT_LINE = re.compile(r"[ \t]*+\r?(?:\n[ \t>+-]*+)?")


def is_plain(opening: str) -> bool:
    """Return whether a text that starts so is no page, JSON or other format that is read as a whole."""
    if re.match(r"\W*+\Z|\s*+<[!?]", opening):  # blank lines, brackets or a comment, behind which one may yet start
        return False
    return next(parser for kind, test, parser in FORMATS if kind == "text" and test(opening, "")) == "plain.read_plain"


def possible_views(excerpt: str) -> list[Part]:
    """Return the views that text before or after an excerpt could add to its own."""
    if not _READ_ON_A_SIGN.search(excerpt):
        return []
    layers = layers_under(Layer(excerpt, None), lambda _: False, lambda: None, is_excerpt=True)
    return [Part("body", layer.text, layer.source_map, channel="code") for layer in layers]


def settled_length(text: str) -> int:
    """Leave out the last word, open markup, and Base64 that may go on in the next line."""
    text = _without_last_word(text)
    if markup := _OPEN_MARKUP.search(text):
        text = _without_last_word(text[: markup.start()])
    if (runs := list(runs_in(text))) and _BEFORE_NEXT_LINE.fullmatch(text, runs[-1].lines[-1][1]):
        text = _without_last_word(text[: runs[-1].lines[0][0]])
    return len(text)


def _without_last_word(text: str) -> str:
    boundary = _BOUNDARY.search(text[::-1])
    return text[: len(text) - boundary.start()] if boundary else ""
