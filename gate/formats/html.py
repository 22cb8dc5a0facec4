"""Read HTML as what a reader sees, what they can dig out, and what is left in its code.

The standard parser gives no offsets for attributes and is quadratic on unclosed tags in the Python versions that
we support, so tags are found with one expression. It decides only which view a text goes to; none is lost by it.
"""

import re

from gate.formats.escapes import ADDRESS_ESCAPE, ENTITY, around_inline_data, unescape
from gate.formats.reading import Reading
from gate.formats.view import View


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_LINES = _names("div dd dt tr")
_BLOCKS = _names(
    "address article aside blockquote body button caption center details dialog dl fieldset figcaption figure footer "
    "form h1 h2 h3 h4 h5 h6 head header hr html iframe legend li main menu nav noscript ol option p pre section "
    "select summary table tbody td textarea tfoot th thead title ul"
)
_EMPTY = _names("area base br col embed hr img input link meta param source track wbr")
_ELEMENTS = _LINES | _BLOCKS | _EMPTY | _names(
    "a abbr acronym audio b bdi bdo big canvas cite code colgroup data del dfn em font g i ins kbd label map mark nobr "
    "object optgroup path picture q rp rt ruby s samp script small span strike strong style sub sup svg template time "
    "tt u var video xml"
)  # fmt: skip
_PROSE_ATTRIBUTES = _names("action alt aria-label cite content download href label placeholder src summary title value")
# Colours and fonts share their names with many a codename.
_LAYOUT_ATTRIBUTES = _names(
    "align alink bgcolor border cellpadding cellspacing charset clear color colspan d dir face height http-equiv lang "
    "link media rel role rowspan size target type valign vlink width xmlns"
)
_LAYOUT_STYLE = re.compile(
    r"(?<![\w-])(?:(?:mso-[a-z-]{0,30})?font(?:-family)?\s*+:(?:&quot;|[^;{}/]){0,400}+"
    r"|[a-z][a-z-]{0,60}+\s*+:[^;{}\"'(/]{0,400}+)(?=[;}]|$)"
)
_TOKEN = re.compile(
    r"<!(?:--)?\[(?:if\b[^\]<>]{0,200}|endif)\](?:--)?>"  # Outlook shows what stands between these
    r"|<!--(?P<comment>.*?)(?:-->|\Z)"
    r"|<!\[CDATA\[|<!(?i:doctype\s+html)(?:\s+(?i:public)[^<>]{0,200})?>"
    r"|<(?P<close>/?)(?P<name>[A-Za-z][^\s/<>]*+)(?P<attributes>(?:[^>=]++|=\s*+\"[^\"]*+\"|=\s*+'[^']*+'|=)*+)(?:>|\Z)",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""([^\s=/]++)(?:\s*+=\s*+(?:"([^"]*+)"?|'([^']*+)'?|(\S*+)))?""")
_HIDES = re.compile(
    r"(?<![\w-])hidden\b|display\s*+:\s*+none|mso-hide|(?<![\w-])(?:font-size|opacity|max-height)\s*+:\s*+0(?![.\d])",
    re.IGNORECASE,
)
_ENTITY = re.compile(ENTITY)
_ENTITY_OR_WRAP = re.compile(rf"{ENTITY}|[ \t\r\n]{{2,}}|[\t\r\n]")


def read_html(reading: Reading, source: str, label: str = "") -> None:
    page = _Page(reading, source)
    page.read(0, len(source), page.flow)
    page.flow.add_to(reading, label)
    if page.hides_text:
        # A hidden element may stand in the middle of a term, so the page is read once more without them.
        visible = _Page(reading, source, visible_only=True)
        visible.read(0, len(source), visible.flow)
        visible.flow.add_to(reading, label, "code")
    page.buried.add_to(reading, label)
    page.code.add_to(reading, label, "code")


class _Page:
    def __init__(self, reading: Reading, source: str, *, visible_only: bool = False) -> None:
        self.reading, self.source, self.visible_only = reading, source, visible_only
        self.flow = View(source)  # the text between the tags
        self.buried = View(source)  # comments, hidden elements, alt text and link targets
        self.code = View(source)  # scripts, styles and other attributes
        self.hides_text = False
        self._open = {"pre": 0, "blockquote": 0}
        self._hidden_by, self._hidden_depth = "", 0

    def read(self, position: int, end: int, view: View) -> None:
        while token := _TOKEN.search(self.source, position, end):
            self._text(position, token.start(), view)
            position = token.end()
            if token["name"]:
                position = self._tag(token, end, view)
            elif token["comment"] and not self.visible_only:
                self.buried.end_line()
                if view is self.flow:
                    self.read(*token.span("comment"), self.buried)
                else:
                    self._text(*token.span("comment"), view)
                self.buried.end_line()
        self._text(position, end, view)

    def _text(self, start: int, end: int, view: View) -> None:
        if start == end or (view.at_line_start and self.source[start:end].isspace()):
            return
        if self._hidden_depth and view is self.flow:
            self.hides_text = True
            if self.visible_only:
                return
            # On its own as well, since in the flow it may be glued to a visible word.
            self.buried.rewrite(start, end, _ENTITY_OR_WRAP, _as_shown)
        if self._open["blockquote"] and view.at_line_start:
            view.put("> ", start, start)
        view.rewrite(start, end, _ENTITY if self._open["pre"] else _ENTITY_OR_WRAP, _as_shown)

    def _tag(self, token: re.Match[str], end: int, view: View) -> int:
        """Take in one tag, and return where reading goes on."""
        name, opens = token["name"].lower(), not token["close"]
        if name == "br":
            view.put("\n", *token.span())
        elif name in _LINES or name in _BLOCKS:
            view.end_line(1 if name in _LINES else 2)
        if view is self.flow:
            self._track(name, opens, token["attributes"])
        if self.visible_only:
            pass
        elif name not in _ELEMENTS and not re.fullmatch(r"[a-z]{1,4}\d?:[a-z]+", name):
            # Not HTML or Office markup, so somebody's words: `<think>`, `<Your Name>`, `<sam@example.org>`.
            self._bury(*token.span(), self.buried)
        elif token["attributes"]:
            self._attributes(*token.span("attributes"))
        if not opens or name not in ("script", "style"):
            return token.end()
        close = re.compile(f"</{name}", re.IGNORECASE).search(self.source, token.end(), end)
        stop = close.start() if close else end
        if not self.visible_only:
            self._bury(token.end(), stop, self.code, is_style=name == "style")
        return stop

    def _track(self, name: str, opens: bool, attributes: str) -> None:
        step = 1 if opens else -1
        if name in self._open:
            self._open[name] = max(0, self._open[name] + step)
        if self._hidden_depth:
            self._hidden_depth += step * (name == self._hidden_by)
        elif (
            opens and name not in _EMPTY and (name in ("del", "template") or (attributes and _HIDES.search(attributes)))
        ):
            self._hidden_by, self._hidden_depth = name, 1
            self.buried.end_line()

    def _attributes(self, start: int, end: int) -> None:
        for found in _ATTRIBUTE.finditer(self.source, start, end):
            name, value = found[1].lower(), found.lastindex or 1
            if value == 1:
                self.code.rewrite(*found.span(), _ENTITY, unescape)
                self.code.put(" ", found.end(), found.end())
            elif name in _PROSE_ATTRIBUTES:
                self._bury(*found.span(value), self.buried)
            elif name not in _LAYOUT_ATTRIBUTES and not name.startswith("xmlns:"):
                first = found.start() if name.startswith("data-") else found.start(value)
                self._bury(first, found.end(value), self.code, is_style=name == "style")
        self.code.end_line()

    def _bury(self, start: int, end: int, view: View, *, is_style: bool = False) -> None:
        view.end_line()
        for span in around_inline_data(self.reading, self.source, start, end):
            if is_style:
                view.rewrite(*span, _LAYOUT_STYLE, lambda _: "")
            else:
                view.rewrite(*span, ADDRESS_ESCAPE, unescape)
        view.end_line()


def _as_shown(found: re.Match[str]) -> str:
    return unescape(found) if found[0][0] == "&" else " "
