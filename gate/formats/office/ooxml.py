"""Read Word, PowerPoint and Excel files. Writers name the members as they like, so every one is walked."""

import posixpath
import re
from collections import deque
from typing import NamedTuple
from urllib.parse import unquote

from gate.formats.bookkeeping import is_stamp, without_software
from gate.formats.collector import Collector
from gate.formats.office.sheets import Sheet, Workbook, margin_text, unescape_cell
from gate.formats.office.xmltext import DEFAULT_NAME, Attributes, Paragraph, RunState, RunStyle, Walker, is_worded
from gate.formats.sections import Sections
from gate.formats.view import ALWAYS

# By the type of the relationship that leads to a member.
_LABELS = {
    "officeDocument": "body",
    "notesSlide": "notes",
    **dict.fromkeys(("core-properties", "extended-properties", "custom-properties"), "properties"),
    "customXml": "custom data",
    "threadedComment": "comments",
    "commentAuthors": "comment authors",
    **dict.fromkeys(("diagramData", "diagramDrawing"), "diagram"),
    **dict.fromkeys(("pivotCacheDefinition", "pivotCacheRecords"), "pivot cache"),
    "externalLink": "linked workbook",
    "glossaryDocument": "building blocks",
    **dict.fromkeys(("oleObject", "package", "aFChunk"), "embedded file"),
}
# Prose rules run on what people write. Templates, settings and caches are searched for terms, facts and secrets.
_PROSE = re.compile(
    r"officeDocument|slide|notesSlide|comments|threadedComment|header|footer|footnotes|endnotes|chart|diagramData"
    r"|drawing|worksheet|core-properties"
)
_SHARED = re.compile(r"slide|worksheet|(?:slide|notes|handout)(?:Layout|Master)|theme|pivotCacheDefinition")
_WORKBOOK = ("officeDocument", "styles")
_NUMBERED_FILE = r"^\w+/(?:media|embeddings)/(?:image|oleObject)?"
_MACHINERY = ("thumbnail", "printerSettings", "font")
_PROSE_ATTRIBUTES = ("descr", "title", "alt", "tooltip", "prompt", "promptTitle", "error", "errorTitle", "string")
_NAME_ATTRIBUTES = (
    *("author", "initials", "userId", "userName", "displayName", "display", "caption", "instr", "location"),
    *("formatCode", "refreshedBy", "connection", "command", "sourceFile", "url", "href", "description", "comment"),
)
_NAMED = re.compile(
    r"docPr|cNvPr|bookmarkStart|sheet|definedName|property|cmAuthor|author|section|cSld|custShow|docVar|tag|theme"
    r"|table|tableColumn|cacheField|pivotTableDefinition|connection|scenario|customWorkbookView|cellStyle"
)
_VALUED = re.compile(
    r"alias|tag|docVar|sheetName|tblCaption|tblDescription|listItem|listEntry|default|filter|customFilter|inputCells"
)
# Their attributes name fonts, colours and built-in styles, which would match many a codename by chance.
_LOOK_TAGS = re.compile(
    r"(?i).*(?:font|style|scheme).*|latin|ea|cs|sym|altName|name|basedOn|link|next|lsdException|compatSetting|sig"
    r"|lvlText|f|path|shapetype|panose1|\w*Clr"
)
_MARKS = ("hyperlink", "footnoteReference", "endnoteReference", "drawing", "pict", "sym")
_STATISTICS = re.compile(
    r"created|modified|lastPrinted|revision|language|Application|AppVersion|TotalTime|Pages|Words|Characters\w*|Lines"
    r"|Paragraphs|Slides|Notes|HiddenSlides|MMClips|DocSecurity|ScaleCrop|LinksUpToDate|SharedDoc|HyperlinksChanged"
    r"|PresentationFormat|i4|posOffset|align|col|row|colOff|rowOff|pctWidth|pctHeight|attrName|tableStyleId|Anchor"
)
_SETTING = re.compile(
    r"left|right|center|top|bottom|inside|outside|Widescreen|On-screen Show \W[\d:]+\W|style\.\w+|ppt_\w"
)
_SPACES = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-", "ptab": "\t"}
_CHANGES: dict[str, RunState] = {"del": "deleted", "moveFrom": "deleted", "ins": "inserted", "moveTo": "inserted"}


class _Link(NamedTuple):
    id: str
    type: str
    target: str  # a member's name, or the address of something outside
    is_external: bool


class _Role(NamedTuple):
    type: str
    label: str
    owner: str = ""  # the slide or sheet that it belongs to


class _Elements(Walker):
    def __init__(self, collector: Collector, data: bytes, member: str, *tags: str) -> None:
        self.found: list[dict[str, str]] = []
        self._tags = tags
        self.walk(collector, data, member)

    def start(self, tag: str, attributes: Attributes) -> None:
        if tag in self._tags:
            self.found.append(attributes)


def read_ooxml(collector: Collector, members: dict[str, bytes]) -> None:
    links = {name: _links(collector, name, data) for name, data in members.items() if name.endswith(".rels")}
    roles = _roles(collector, members, links)
    sections = Sections(collector)
    workbook = Workbook(collector, sections)
    for name, role in roles.items():
        if _is_xml(name) and (role.type == "sharedStrings" or (name.startswith("xl/") and role.type in _WORKBOOK)):
            workbook.walk(collector, members[name], name)
    for name in [*roles, *(name for name in members if name not in roles and name not in links)]:
        data, role = members[name], roles.get(name) or _Role("", name)
        is_xml = _is_xml(name)
        if name == "[Content_Types].xml" or role.type in _MACHINERY or (role.type == "sharedStrings" and is_xml):
            continue
        if not role.type or not is_xml:
            sections.add("file names", re.sub(_NUMBERED_FILE, "", name), channel="code")
        if not is_xml:
            label = f"{role.label} {posixpath.basename(name)}" if role.type else name
            collector.inside(label, inline=True).read(data, name)
        elif role.type == "worksheet":
            Sheet(workbook, role.label, _Text(sections, role)).walk(collector, data, name)
        else:
            _Text(sections, role).walk(collector, data, name)
    workbook.close()
    for name, its_links in links.items():
        owner = roles.get(_source_of(name), _Role("", "")).owner
        for link in its_links:
            if link.is_external or link.target not in members:  # or a place in the file, or a member that is gone
                # Word records its template's local path in every file, which is no reference for the reader.
                channel = None if link.is_external and link.type != "attachedTemplate" else "code"
                sections.add("links", link.target, place=f"{owner} link".strip(), channel=channel)
    sections.close()


def _is_xml(member: str) -> bool:
    return member.lower().endswith((".xml", ".vml"))


def _source_of(links_member: str) -> str:
    return links_member.replace("_rels/", "").removesuffix(".rels")


def _links(collector: Collector, member: str, data: bytes) -> list[_Link]:
    links = []
    for found in _Elements(collector, data, member, "Relationship").found:
        target, is_external = unquote(found.get("Target", "")), found.get("TargetMode") == "External"
        if not is_external:
            target = posixpath.normpath(posixpath.join(posixpath.dirname(_source_of(member)), target)).lstrip("/")
        links.append(_Link(found.get("Id", ""), found.get("Type", "").rpartition("/")[2], target, is_external))
    return links


def _roles(collector: Collector, members: dict[str, bytes], links: dict[str, list[_Link]]) -> dict[str, _Role]:
    """Follow the relationships from the root, so that `notesSlide7.xml` is known as "slide 4 notes"."""
    links_from = {_source_of(name): its_links for name, its_links in links.items()}
    roles: dict[str, _Role] = {}
    queue = deque([("", _Role("", ""))])
    while queue:
        source, parent = queue.popleft()
        pages: dict[str, str] = {}
        if parent.type == "officeDocument" and not source.startswith("word/") and _is_xml(source):
            listed = _Elements(collector, members[source], source, "sldId", "sheet").found
            for number, page in enumerate(listed, 1):
                pages.setdefault(page.get("rid", ""), page.get("name") or f"slide {number}")
        order = {link_id: number for number, link_id in enumerate(pages)}
        for link in sorted(links_from.get(source, ()), key=lambda link: order.get(link.id, -1)):
            if link.is_external or link.target in roles or link.target not in members:
                continue
            label = _LABELS.get(link.type) or re.sub(r"(?=[A-Z])", " ", link.type).lower()
            if link.id in pages:
                role = _Role(link.type, pages[link.id], pages[link.id])
            elif parent.owner and not _SHARED.fullmatch(link.type):
                role = _Role(link.type, f"{parent.owner} {label}", parent.owner)
            else:
                role = _Role(link.type, "workbook" if link.target.startswith("xl/workbook") else label or link.target)
            roles[link.target] = role
            queue.append((link.target, role))
    return roles


class _Text(Walker):
    """Takes the text of any member: paragraphs whole, and other elements and worded attributes one by one."""

    def __init__(self, sections: Sections, role: _Role) -> None:
        self._sections, self._role, self._place = sections, role, ""
        self._channel = None if _PROSE.fullmatch(role.type) else "code"
        self._paragraphs: list[Paragraph] = []
        self._changes: list[RunState] = ["plain"]
        self._style = RunStyle()
        self._is_hidden = self._is_custom_style = False
        self._tag = ""
        self._field: list[str] = []

    def start(self, tag: str, attributes: Attributes) -> None:
        self._tag = tag
        self._style.start(tag, attributes)
        if tag == "p" or (tag == "text" and self._place):
            self._paragraphs.append(Paragraph())
        elif tag == "r":
            self._is_hidden = False
        elif tag in _MARKS and self._paragraphs:
            self._paragraphs[-1].seam(ALWAYS)
        elif tag == "vanish":
            self._is_hidden = attributes.get("val") not in ("0", "false")
        elif tag in _CHANGES:
            self._changes.append(_CHANGES[tag])
        elif tag in _SPACES and self._paragraphs and "pos" not in attributes:
            self.text(_SPACES[tag])
        elif tag in ("comment", "threadedComment") and "ref" in attributes:
            self._place = f"{self._role.owner}!{attributes['ref']} comment"
        elif tag == "style":
            self._is_custom_style = attributes.get("customStyle") in ("1", "true")
        elif tag == "name" and self._is_custom_style:
            self._sections.add(self._role.label, attributes.get("val", ""), channel="code")
        for name, value in attributes.items():
            self._attribute(tag, name, value)

    def end(self, tag: str) -> None:
        self._tag = ""
        if tag in _CHANGES:
            self._changes.pop()
        elif tag in _MARKS and self._paragraphs:
            self._paragraphs[-1].seam(ALWAYS)
        elif (tag == "p" or (tag == "text" and self._place)) and self._paragraphs:
            self._paragraphs.pop().close(self._sections, self._role.label, place=self._place, channel=self._channel)
            self._sections.add("fields", "".join(self._field), place="field code", channel="code")
            self._field = []
        elif tag in ("comment", "threadedComment"):
            self._place = ""

    def text(self, text: str) -> None:
        if self._tag in ("instrText", "delInstrText") and self._paragraphs:
            self._field.append(text)
        elif self._paragraphs and (self._tag in ("t", "delText", "text") or self._tag in _SPACES):
            state = "deleted" if self._tag == "delText" else self._changes[-1]
            self._style.mark(self._paragraphs[-1])
            self._paragraphs[-1].add(unescape_cell(text), "hidden" if self._is_hidden and state != "deleted" else state)
        else:
            self._loose_text(text)

    def _loose_text(self, text: str) -> None:
        if is_margin := self._tag.endswith(("Header", "Footer")):
            text = margin_text(text)
        if _STATISTICS.fullmatch(self._tag) and self._role.type not in ("customXml", ""):
            if is_stamp(text) or _SETTING.fullmatch(text):
                return
            text = without_software(text)
        is_prose = self._tag in ("t", "text", "title", "subject", "description") or is_margin
        self._sections.add(self._role.label, text, channel=self._channel if is_prose else "code")

    def _attribute(self, tag: str, name: str, value: str) -> None:
        label = self._role.label
        if name in _PROSE_ATTRIBUTES:
            self._sections.add(label, value, place=f"{label} alt text", channel=self._channel)
        elif (
            name in _NAME_ATTRIBUTES
            or self._role.type in ("customXml", "")
            or (name == "name" and _NAMED.fullmatch(tag))
            or (name in ("val", "value", "displayText") and _VALUED.fullmatch(tag))
            or (name == "v" and self._role.type.startswith("pivot"))
            or (is_worded(name, value) and not _LOOK_TAGS.fullmatch(tag))
        ) and not DEFAULT_NAME.fullmatch(value):
            self._sections.add(label, value, place="sheet names" if tag == "sheet" else "", channel="code")
