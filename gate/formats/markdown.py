"""Read Markdown as it is shown. The source is scanned too, so this only has to join what markup splits."""

import re
from collections.abc import Iterable

from gate.formats.escapes import ADDRESS_ESCAPE, ENTITY, unescape
from gate.formats.view import View, tag_seam

_TARGET = r"\((?:[^()\n]|\([^()\n]{0,200}+\)){0,2000}+\)|\[[^\[\]\n]{0,100}+\]"
_MARKUP = re.compile(
    r"(?=[`&%!\[\]<\\*~_|])(?:"  # spares every other character the alternatives
    rf"(?P<code>`[^`\n]{{1,500}}+`)|(?P<entity>{ENTITY})|(?P<percent>(?:%[0-9A-Fa-f]{{2}})++)"
    rf"|!?\[(?=[^\[\]]{{0,500}}+\](?:{_TARGET}))|(?P<aside>\](?:{_TARGET})|<!--[^<>]{{0,2000}}?-->"
    r"|</?(?P<tag>[A-Za-z][A-Za-z0-9]*+)(?:[\s/][^<>]{0,2000}+)?>)"
    r"|\\(?=[!-/:-@\[-`{-~\r\n])|(?<!\*)\*{1,3}+(?=[^\s*])|(?<=[^\s*])\*{1,3}+(?!\*)|~~|\|\|(?=\w)|(?<=\w)\|\|"
    r"|(?<!\w)_{1,3}+(?=[^\W_])|(?<=[^\W_])_{1,3}+(?!\w))"
)


def render_markdown(source: str, spans: Iterable[tuple[int, int]]) -> View:
    """Return these spans without their inline markup, followed by the escaped link targets and attributes."""
    view = View(source)
    asides: list[tuple[int, int]] = []

    def as_shown(found: re.Match[str]) -> str:
        tag = (found["tag"] or "").lower()
        if found["code"]:
            return ADDRESS_ESCAPE.sub(unescape, found[0])
        if found["entity"] or found["percent"]:
            return unescape(found)
        if found["aside"] and ADDRESS_ESCAPE.search(found[0]):
            asides.append(found.span())
        if tag:
            view.seam(tag_seam(tag))
        return "\n" if tag in ("br", "div", "p", "li", "td", "th") else ""

    for span in spans:
        view.rewrite(*span, _MARKUP, as_shown)
        view.end_line()
    for span in asides:
        view.rewrite(*span, ADDRESS_ESCAPE, unescape)
        view.end_line()
    return view
