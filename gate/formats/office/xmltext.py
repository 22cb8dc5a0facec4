"""Walk the XML inside an Office file, and put its paragraphs together again."""

import re
from functools import cache
from typing import Literal
from xml.parsers import expat

from gate.formats.bookkeeping import is_stamp
from gate.formats.collector import Collector
from gate.formats.decode import decode
from gate.formats.sections import Sections
from gate.formats.view import ALWAYS, AT_NEW_STYLE, SEAM, is_seam

Attributes = dict[str, str]
RunState = Literal["plain", "inserted", "deleted", "hidden"]

# What the programs call a shape, bookmark or range until somebody renames it.
DEFAULT_NAME = re.compile(
    r"(?:(?:Content|Text|Date|Footer|Header|Notes|Picture|Slide Image|Slide Number|Vertical Text) Placeholder"
    r"|(?:Vertical )?Title|Subtitle|Picture|Text ?Box|(?:Rounded )?Rectangle|Table|Chart|Object|Group|page|Sheet|Frame"
    r"|Image) ?\d+|Office Theme|Normal|General|_GoBack|_xlnm\._?(?:FilterDatabase|Print_Area|Print_Titles)"
    r"|_+(?:Toc|Ref|Hlk|RefHeading|Anonymous_Sheet_DB)[\d_]*(?:Toc[\d_]+)?"
)
_SET_APART = {"vertAlign", "baseline", "position", "rStyle", "hlinkClick"}
_LOOKS = {*_SET_APART, "b", "i", "u", "sz", "color", "highlight", "shd", "caps", "srgbClr", "schemeClr"}
_KEYWORD = re.compile(
    r"[a-z]\S*+|[\W\d]*+(?:[a-z]{1,3}\b[\W\d]*+)*+|(?:[$A-Z]{1,5}\d++[: ]?)++|[A-Z]{1,2}|[0-9A-F]{6,8}|_x0000_\w++"
    r"|R[0-9a-f]{16}"
)
_FONT_OR_STYLE = re.compile(r"(?i)font|typeface|style|panose|script|ignorable|schemalocation|gfxdata|hash|salt")


def _local_name(name: str) -> str:
    prefix, _, local = name.rpartition(":")
    # A slide has an `id` of its own beside the `r:id` of its relationship.
    return "rid" if prefix and local == "id" and prefix not in ("text", "w", "xml") else local


class Walker:
    """Receives elements and attributes by their local names, since writers choose their own prefixes."""

    def start(self, tag: str, attributes: Attributes) -> None: ...

    def end(self, tag: str) -> None: ...

    def text(self, text: str) -> None: ...

    def walk(self, collector: Collector, data: bytes, member: str) -> None:
        local, pieces = cache(_local_name), list[str]()

        def at_tag(tag: str, raw: Attributes | None = None) -> None:
            if pieces:  # expat cuts a text at line ends, entities and comments
                self.text("".join(pieces))
                pieces.clear()
            if raw is None:
                self.end(local(tag))
            else:
                self.start(local(tag), raw and {local(key): value for key, value in raw.items() if key[:5] != "xmlns"})

        def remark(*words: str) -> None:
            collector.add(f"{member} comment", " ".join(words), channel="code")

        parser = expat.ParserCreate()
        parser.StartElementHandler = parser.EndElementHandler = at_tag
        parser.CharacterDataHandler = pieces.append
        parser.EntityDeclHandler = parser.AttlistDeclHandler = parser.SkippedEntityHandler = _refuse
        parser.CommentHandler = parser.ProcessingInstructionHandler = remark
        try:
            parser.Parse(data, True)
        except (expat.ExpatError, LookupError, ValueError):  # the last two for an encoding that expat lacks
            if parser.ErrorCode == expat.errors.codes[expat.errors.XML_ERROR_NO_MEMORY]:
                raise MemoryError from None
            collector.skip("input.malformed", member)
            first = len(collector.parts)
            collector.read_text(decode(data).text, label=member)
            collector.as_code(first)


def _refuse(*_: object) -> None:
    raise ValueError("entities are never expanded")


class Paragraph:
    """A word may be split over runs, with a deleted or hidden run in the middle of it."""

    def __init__(self) -> None:
        self._runs: list[tuple[RunState, str]] = []
        self._seam = 0

    def add(self, text: str, state: RunState = "plain") -> None:
        if self._seam and self._runs and is_seam(self._runs[-1][1], text, self._seam):
            self._runs.append((state, SEAM))
        self._runs.append((state, text))
        self._seam = 0

    def seam(self, shortest: int) -> None:
        """Let a word end here, if it and the next have this many letters."""
        self._seam = min(self._seam or shortest, shortest)

    def close(self, sections: Sections, label: str, *, place: str = "", channel: str | None = None) -> None:
        sections.add(label, self.without("deleted", "hidden"), place=place, channel=channel)
        states = {state for state, _ in self._runs}
        for state, other, name in (("deleted", "inserted", "tracked deletion"), ("hidden", "deleted", "hidden text")):
            if state in states:
                where = name if label in ("", "body") else f"{place or label} {name}"
                alone = "".join(text if its == state else "\n\n" for its, text in self._runs).strip()
                sections.add(name, alone, place=where, channel=channel)
                if (in_place := self.without(other)).strip() != alone:
                    sections.add(name, in_place, place=where, channel="code")

    def without(self, *states: str) -> str:
        return "".join(text for state, text in self._runs if state not in states)


class RunStyle:
    """Follows the look of a paragraph's runs. Writers cut runs anywhere, so only a change of look may end a word."""

    def __init__(self) -> None:
        self._look: dict[str, str] = {}
        self._shown: dict[str, str] = {}

    def start(self, tag: str, attributes: Attributes) -> None:
        if tag in ("r", "fld"):
            self._look = {}
        elif tag == "rPr":
            self._look.update(item for item in attributes.items() if item[0] in _LOOKS and item[1] != "0")
        elif tag in _LOOKS:
            self._look[tag] = " ".join(attributes.values())

    def mark(self, paragraph: Paragraph) -> None:
        """Call this before the run's text is added."""
        if changed := {name for name, _ in self._look.items() ^ self._shown.items()}:
            paragraph.seam(ALWAYS if changed & _SET_APART else AT_NEW_STYLE)
        self._shown = self._look


def is_worded(name: str, value: str) -> bool:
    """Return whether an attribute that no parser knows may hold a person's words, and not a keyword, id or font."""
    return not (value.isdigit() or _KEYWORD.fullmatch(value) or _FONT_OR_STYLE.search(name) or is_stamp(value))


def column_name(number: int) -> str:
    """Return a sheet's letters for a column, counting from 1."""
    letters = ""
    while number > 0:
        number, rest = divmod(number - 1, 26)
        letters = chr(65 + rest) + letters
    return letters


def whole_number(text: str | None, default: int = 0) -> int:
    return int(text) if text and text.isascii() and text.isdigit() and len(text) < 10 else default
