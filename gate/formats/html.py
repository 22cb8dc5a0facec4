"""Read HTML as what a reader sees, what they can dig out, and what is left in its code.

The standard parser gives no offsets for attributes and is quadratic on unclosed tags in the Python versions that
we support, so tags are found with one expression. It decides only which view a text goes to; none is lost by it.
"""

import re
from typing import NamedTuple

from gate.formats.collector import Collector
from gate.formats.escapes import ADDRESS_ESCAPE, ENTITY, around_inline_data, unescape
from gate.formats.view import BETWEEN_ELEMENTS, View, tag_seam


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_LINES = _names("div dd dt tr")
_BLOCKS = _names(
    "address article aside blockquote body button caption center details dialog dl fieldset figcaption figure footer "
    "form h1 h2 h3 h4 h5 h6 head header hr html iframe legend li main menu nav noscript ol option p pre section "
    "select summary table tbody td textarea tfoot th thead title ul"
)
_NEWLINES = dict.fromkeys(_LINES, 1) | dict.fromkeys(_BLOCKS, 2)
_EMPTY = _names("area base br col embed hr img input link meta param source track wbr")
_ELEMENTS = _LINES | _BLOCKS | _EMPTY | _names(
    "a abbr acronym audio b bdi bdo big canvas cite code colgroup data del dfn em font g i ins kbd label map mark nobr "
    "object optgroup path picture q rp rt ruby s samp script small span strike strong style sub sup svg template time "
    "tt u var video xml"
)  # fmt: skip
_PROSE_ATTRIBUTES = _names("action alt aria-label cite content download href label placeholder src summary title value")
_CODE_ATTRIBUTES = _names("class id name style")
# Colours, fonts and HTML's own words share their names with many a codename. Any other name or value is read.
_LAYOUT_ATTRIBUTES = {
    **dict.fromkeys(_names("alink bgcolor color link text vlink"), r"#?\w*+|rgba?\([^()]*+\)"),
    **dict.fromkeys(
        _names(
            "align border cellpadding cellspacing charset clear colspan dir height http-equiv lang media rel role "
            "rowspan size target type valign width xmlns"
        ),
        r"(?:[\d\s.%+-]|px|left|right|center|justify|top|middle|bottom|baseline|all|auto|none|ltr|rtl|utf-8|content-type"
        r"|screen|print|stylesheet|icon|noopener|noreferrer|nofollow|presentation|_blank|_self|cite|text/css"
        r"|http://(?:www\.w3\.org|schemas\.microsoft\.com)/\S++)*+|[a-z]{2}(?:-[a-z]{2})?",
    ),
    "face": r"[\w\s,'&;-]*+",
}
_LAYOUT_STYLE = re.compile(
    r"(?<![\w-])(?:(?:mso-[a-z-]{0,30})?font(?:-family)?\s*+:(?:&quot;|[^;{}/]){0,400}+"
    r"|(?:-?(?:mso|ms|moz|webkit)|align|background|border|bottom|box|caret|clear|color|cursor|direction|display|fill"
    r"|flex|float|font|height|justify|left|letter|line|list|margin|max|min|opacity|outline|overflow|padding|page"
    r"|position|right|stroke|table|text|top|vertical|visibility|white|width|word)(?:-[a-z-]{1,60}+)?"
    r"\s*+:[^;{}\"'(/]{0,400}+(?:rgba?\([^()]{0,40}+\))?)(?:;\s*+|(?=\})|$)"
)
_OFFICE_TAG = re.compile(
    r"o:(?:p|lock|idmap|shapedefaults|shapelayout|officedocumentsettings|allowpng|pixelsperinch)"
    r"|v:(?:shape|shapetype|rect|roundrect|fill|stroke|path|formulas|f|imagedata|textbox)|w:(?:anchorlock|wrap)"
)
_TOKEN = re.compile(
    r"<(?:(?P<tag>/?(?P<name>[A-Za-z][^\s/<>]*+)(?:[^>=]++|=\s*+\"[^\"]*+\"|=\s*+'[^']*+'|=)*+)(?:>|\Z)"
    # Outlook shows what stands between these.
    r"|!(?:--)?\[(?:if(?:[\s\d!()|&]|[gl]te?|(?i:mso|ie|vml)|support[A-Z][a-z]++)*+|endif)\](?:--)?>"
    r"|!--(?P<comment>.*?)(?:-->|\Z)"
    r"|!\[CDATA\[|!(?i:doctype\s+html)(?:\s+(?i:public)\s++\"-//W3C//[^<>]{0,200})?>)",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""([^\s=/]++)(?:\s*+=\s*+(?:"([^"]*+)"?|'([^']*+)'?|(\S*+)))?""")
_HIDES = re.compile(
    r"(?<![\w-])hidden\b|display\s*+:\s*+none|mso-hide|(?<![\w-])(?:font-size|opacity|max-height)\s*+:\s*+0(?![.\d])",
    re.IGNORECASE,
)
_ENTITY = re.compile(ENTITY)
_ENTITY_OR_WRAP = re.compile(rf"{ENTITY}|[ \t\r\n]{{2,}}|[\t\r\n]")
_MOST_REMEMBERED_TAGS = 10_000


class _Tag(NamedTuple):
    """What a tag means wherever it stands. Pages repeat their tags, so each is worked out once."""

    name: str
    opens: bool
    newlines: int
    seam: int
    hides: bool
    # Spans of the tag, after its `<`, that hold words, and whether they are "prose", "style" or some other code.
    worded: list[tuple[int, int, str]]


def read_html(collector: Collector, source: str, label: str = "") -> None:
    page = _Page(collector, source)
    page.read(0, len(source), page.flow)
    page.flow.add_to(collector, label)
    if page.hides_text:
        # A hidden element may stand in the middle of a term, so the page is read once more without them.
        visible = _Page(collector, source, visible_only=True)
        visible.read(0, len(source), visible.flow)
        visible.flow.add_to(collector, label, "code")
    page.buried.add_to(collector, label)
    page.code.add_to(collector, label, "code")


class _Page:
    def __init__(self, collector: Collector, source: str, *, visible_only: bool = False) -> None:
        self.collector, self.source, self.visible_only = collector, source, visible_only
        self.flow = View(source)  # the text between the tags
        self.buried = View(source)  # comments, hidden elements, alt text and link targets
        self.code = View(source)  # scripts, styles and other attributes
        self.hides_text = False
        self._open = {"pre": 0, "blockquote": 0}
        self._hidden_by, self._hidden_depth = "", 0
        self._tags: dict[str, _Tag] = {}

    def read(self, position: int, end: int, view: View) -> None:
        source, search, tags = self.source, _TOKEN.search, self._tags
        has_closed = False
        while token := search(source, position, end):
            start, stop = token.span()
            if start > position:
                self._text(position, start, view)
                has_closed = False
            position = stop
            if written := token["tag"]:
                if (tag := tags.get(written)) is None:
                    if len(tags) > _MOST_REMEMBERED_TAGS:
                        tags.clear()
                    tag = tags[written] = _parse_tag(written, token["name"], is_whole=token.end("tag") < stop)
                if tag.newlines:
                    view.end_line(tag.newlines)
                elif tag.name == "br":
                    view.put("\n", start, stop)
                elif not view.newlines:
                    view.seam(min(tag.seam, BETWEEN_ELEMENTS) if has_closed and tag.opens else tag.seam)
                has_closed = not tag.opens
                if view is self.flow and (tag.hides or self._hidden_depth or tag.name in self._open):
                    self._track(tag)
                for first, last, kind in tag.worded:
                    self._bury(start + 1 + first, start + 1 + last, kind)
                if tag.name in ("script", "style") and tag.opens:
                    close = re.compile(f"</{tag.name}", re.IGNORECASE).search(source, stop, end)
                    position = close.start() if close else end
                    self._bury(stop, position, tag.name)
            elif token["comment"] and not self.visible_only:
                self.buried.end_line()
                if view is self.flow:
                    self.read(*token.span("comment"), self.buried)
                else:
                    self._text(*token.span("comment"), view)
                self.buried.end_line()
        self._text(position, end, view)

    def _text(self, start: int, end: int, view: View) -> None:
        text = self.source[start:end]
        if view.newlines and (not text or text.isspace()):
            return
        if self._hidden_depth and view is self.flow:
            self.hides_text = True
            if self.visible_only:
                return
            # On its own as well, since in the flow it may be glued to a visible word.
            self.buried.rewrite(start, end, _ENTITY_OR_WRAP, _as_shown)
        if view.newlines and self._open["blockquote"]:
            view.put("> ", start, start)
        if "&" not in text and "  " not in text and text.isprintable():
            view.put(text, start, end)
        else:
            view.rewrite(start, end, _ENTITY if self._open["pre"] else _ENTITY_OR_WRAP, _as_shown)

    def _track(self, tag: _Tag) -> None:
        step = 1 if tag.opens else -1
        if tag.name in self._open:
            self._open[tag.name] = max(0, self._open[tag.name] + step)
        if self._hidden_depth:
            self._hidden_depth += step if tag.name == self._hidden_by else 0
        elif tag.hides:
            self._hidden_by, self._hidden_depth = tag.name, 1
            self.buried.end_line()

    def _bury(self, start: int, end: int, kind: str) -> None:
        if self.visible_only:
            return
        view, text = self.buried if kind == "prose" else self.code, self.source[start:end]
        view.end_line()
        if kind != "style" and "&" not in text and "%" not in text and ";base64," not in text:
            view.put(text, start, end)
        else:
            pattern, replace = (_LAYOUT_STYLE, lambda _: "") if kind == "style" else (ADDRESS_ESCAPE, unescape)
            for span in around_inline_data(self.collector, self.source, start, end):
                view.rewrite(*span, pattern, replace)
        view.end_line()


def _parse_tag(written: str, name: str, *, is_whole: bool) -> _Tag:
    name, opens = name.lower(), written[0] != "/"
    first = len(name) + (not opens)
    if is_whole and (name in _ELEMENTS or _OFFICE_TAG.fullmatch(name)):
        worded = _worded_attributes(written, first)
    elif re.fullmatch(r"[a-z]{1,4}\d?:\w+", name):
        worded = [(0, len(written), "code")]
    else:  # not markup, so somebody's words: `<think>`, `<Your Name>`, `<sam@example.org>`, `if a <b then`
        worded = [(-1, len(written) + is_whole, "prose")]
    hides = opens and name not in _EMPTY and (name in ("del", "template") or bool(_HIDES.search(written, first)))
    return _Tag(name, opens, _NEWLINES.get(name, 0), tag_seam(name), hides, worded)


def _worded_attributes(written: str, position: int) -> list[tuple[int, int, str]]:
    worded: list[tuple[int, int, str]] = []
    for found in _ATTRIBUTE.finditer(written, position):
        name, value = found[1].lower(), found.lastindex or 1
        layout = _LAYOUT_ATTRIBUTES.get("xmlns" if name.startswith("xmlns:") else name)
        if value > 1 and name in _PROSE_ATTRIBUTES:
            worded.append((*found.span(value), "prose"))
        elif value > 1 and name == "style":
            if _LAYOUT_STYLE.sub("", found[value]).strip():
                worded.append((*found.span(value), "style"))
        elif value > 1 and (layout or name in _CODE_ATTRIBUTES):
            if not (layout and re.fullmatch(layout, found[value], re.IGNORECASE)):
                worded.append((*found.span(value), "code"))
        elif worded and worded[-1][2] == "stray" and written[worded[-1][1] : found.start()].strip() in ("", "/"):
            worded[-1] = (worded[-1][0], found.end(), "stray")  # they may be the words of one term
        else:
            worded.append((*found.span(), "stray"))
    return worded


def _as_shown(found: re.Match[str]) -> str:
    return unescape(found) if found[0][0] == "&" else " "
