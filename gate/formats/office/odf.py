"""Read OpenDocument texts, presentations, spreadsheets and drawings."""

import posixpath
import re
from typing import NamedTuple
from urllib.parse import unquote

from gate.formats.bookkeeping import is_stamp, without_software
from gate.formats.collector import Collector
from gate.formats.escapes import decode_base64
from gate.formats.office.xmltext import (
    DEFAULT_NAME,
    Attributes,
    Paragraph,
    RunState,
    Walker,
    column_name,
    is_worded,
    whole_number,
)
from gate.formats.sections import Sections
from gate.formats.view import ALWAYS, AT_NEW_STYLE

_MEMBERS = {"content.xml": "body", "meta.xml": "properties", "styles.xml": "page styles", "settings.xml": "settings"}
_MACHINERY = re.compile(
    r"mimetype|META-INF/manifest\.xml|manifest\.rdf|Thumbnails/thumbnail\.png|layout-cache|Fonts/.*"
)
# Elements whose content stands apart from the text around them, and what a person calls that place.
_ASIDES = {
    "annotation": "comment",
    "notes": "notes",
    "note": "footnote",
    "deletion": "tracked deletion",
    **dict.fromkeys(("title", "desc"), "alt text"),
    **dict.fromkeys(("header", "header-left", "header-first"), "header"),
    **dict.fromkeys(("footer", "footer-left", "footer-first"), "footer"),
}
_STATISTICS = ("date", "creation-date", "print-date", "generator", "editing-cycles", "editing-duration", "language")
_WORDED = ("string-value", "formula", "title", "label", "value-list", "current-value", "author", "date-value")
_NAMED = re.compile(
    r"table|page|frame|section|bookmark(?:-start)?|named-range|user-defined|user-field-decl|custom-shape|a"
)
# Their attributes name fonts, colours and styles, which would match many a codename by chance.
_LOOK_TAGS = re.compile(
    r".*(?:style|properties|font|config-item|layout|theme|color).*"
    r"|master-page|gradient|marker|hatch|sequence-decl"
)
_SETTING = re.compile(r"true|false|-?\d+|[A-Za-z0-9+/=]{100,}")
_FIELDS = ("page-number", "page-count", "page-name", "date", "time")
_STAND_IN = re.compile(r"<(?:number|count|slide-name|date|time)>")
_SPACES = {"s": " ", "tab": "\t", "line-break": "\n"}


class _Scope(NamedTuple):
    """Where the elements inside one element stand."""

    label: str
    place: str = ""
    paragraph: Paragraph | None = None
    channel: str | None = None
    seam: int = 0  # at the element's end


def read_odf(collector: Collector, members: dict[str, bytes]) -> None:
    if b"encryption-data" in members.get("META-INF/manifest.xml", b""):
        return collector.skip("input.locked")
    sections = Sections(collector)
    for name, data in members.items():
        folder, base = posixpath.split(name)
        if _MACHINERY.fullmatch(name) or folder == "ObjectReplacements":  # pictures of objects that are read below
            continue
        if base in _MEMBERS:
            label = f"{folder} {_MEMBERS[base]}".strip()
            scope = _Scope(label, channel=None if base == "content.xml" else "code")
            _Document(collector, sections, scope).walk(collector, data, name)
        else:
            sections.add("file names", re.sub(r"^Pictures/(?:[0-9A-F]{16,})?", "", name), channel="code")
            collector.inside(name, inline=True).read(data, name)
    return sections.close()


def _holds_words(tag: str, name: str, value: str) -> bool:
    is_name = (name == "name" and _NAMED.fullmatch(tag)) or (name == "value" and tag.startswith("filter-"))
    is_text = name in _WORDED or is_name or (is_worded(name, value) and not _LOOK_TAGS.fullmatch(tag))
    return bool(is_text) and not DEFAULT_NAME.fullmatch(value)


class _Document(Walker):
    def __init__(self, collector: Collector, sections: Sections, scope: _Scope) -> None:
        self._collector, self._sections = collector, sections
        self._scopes = [scope]
        self._tag = self._region = ""
        self._is_spreadsheet = False
        self._slide = self._row = self._column = 0
        self._state: RunState = "plain"
        self._deleted: dict[str, str] = {}  # a deletion is kept apart, and only marked where it stood
        self._style = ""
        self._seams: dict[str, int] = {}  # of the styles that change how text looks

    def start(self, tag: str, attributes: Attributes) -> None:
        self._tag = tag
        outer = self._scopes[-1]
        seam = ALWAYS if tag in ("a", "note", "frame") else 0
        if tag == "span":
            seam = self._seams.get(attributes.get("style-name", ""), 0)
        if seam and outer.paragraph:
            outer.paragraph.seam(seam)
        scope = self._enter(tag, attributes, outer)
        self._scopes.append(scope if scope.seam == seam else scope._replace(seam=seam))
        if tag in _SPACES:
            self.text(_SPACES[tag])
        elif tag == "style":
            self._style = attributes.get("name", "")
        elif tag == "text-properties" and attributes.keys() & {"text-position", "font-weight", "font-style", "color"}:
            self._seams[self._style] = ALWAYS if "text-position" in attributes else AT_NEW_STYLE
        elif tag == "changed-region":
            self._region = attributes.get("id", "")
        elif tag in ("change-start", "change-end"):
            self._state = "inserted" if tag == "change-start" else "plain"
        elif tag == "change" and scope.paragraph:
            scope.paragraph.add(self._deleted.pop(attributes.get("change-id", ""), ""), "deleted")
        for name, value in attributes.items():
            if name == "href" and not value.startswith(("Pictures/", "./Object")):
                self._sections.add("links", unquote(value), place="link", channel=scope.channel)
            elif name == "value" and tag == "table-cell":  # what is shown may be rounded
                shown = value[:12] if "." in value and is_stamp(value) else value
                self._sections.add(scope.label, shown, place=scope.place, channel="code")
            elif name != "href" and _holds_words(tag, name, value):
                place = "sheet names" if tag == "table" and self._is_spreadsheet else scope.place
                self._sections.add(scope.label, value, place=place, channel="code")

    def end(self, tag: str) -> None:
        self._tag = ""
        scope = self._scopes.pop()
        if scope.seam and (around := self._scopes[-1].paragraph):
            around.seam(scope.seam)
        if tag in ("p", "h") and scope.paragraph:
            scope.paragraph.close(self._sections, scope.label, place=scope.place, channel=scope.channel)
            if scope.label == "tracked deletion":
                self._deleted.setdefault(self._region, scope.paragraph.without())

    def text(self, text: str) -> None:
        if self._tag in _FIELDS and _STAND_IN.fullmatch(text):
            return  # the stand-in for a value that is filled in when the page is shown
        if paragraph := self._scopes[-1].paragraph:
            paragraph.add(text, self._state)
        else:
            self._loose_text(text)

    def _enter(self, tag: str, attributes: Attributes, outer: _Scope) -> _Scope:
        if tag in ("p", "h"):
            return outer._replace(paragraph=Paragraph())
        if tag in _ASIDES and outer.label != "properties" and not (tag == "title" and outer.paragraph):
            where = "" if outer.label in _MEMBERS.values() else outer.place or outer.label
            name = f"{where} {_ASIDES[tag]}".strip()
            channel = outer.channel if tag == "notes" else None
            return _Scope(_ASIDES[tag] if outer.place else name, name, channel=channel)
        if tag == "frame":
            return outer._replace(paragraph=None)
        if tag == "spreadsheet":
            self._is_spreadsheet = True
        elif tag == "page" and outer.label == "body":
            self._slide += 1
            return _Scope(f"slide {self._slide}")
        elif self._is_spreadsheet:
            return self._enter_sheet(tag, attributes, outer)
        return outer

    def _enter_sheet(self, tag: str, attributes: Attributes, outer: _Scope) -> _Scope:
        # Rows and cells are counted, never multiplied: one empty row is often repeated a million times.
        if tag == "table":
            self._row = 1
            return _Scope(attributes.get("name") or "sheet")
        if tag == "table-row":
            row, self._column = self._row, 1
            self._row += whole_number(attributes.get("number-rows-repeated"), 1)
            return outer._replace(place=str(row))
        if tag in ("table-cell", "covered-table-cell"):
            column = self._column
            self._column += whole_number(attributes.get("number-columns-repeated"), 1)
            row_number = outer.place if outer.place.isdigit() else ""
            return outer._replace(place=f"{outer.label}!{column_name(column)}{row_number}")
        return outer

    def _loose_text(self, text: str) -> None:
        scope = self._scopes[-1]
        if self._tag == "binary-data":
            self._collector.inside("embedded file", inline=True).read(decode_base64(text.encode())[0])
        elif self._tag in _STATISTICS:
            self._sections.add(scope.label, "" if is_stamp(text) else without_software(text), channel="code")
        elif not (self._tag == "config-item" and _SETTING.fullmatch(text)):
            is_prose = self._tag in ("title", "desc", "subject", "description")
            self._sections.add(scope.label, text, place=scope.place, channel=None if is_prose else "code")
