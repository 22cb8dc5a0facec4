"""Read a PDF: the text of its pages, and the strings and files kept anywhere else in it."""

import logging
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from io import BytesIO
from typing import Any, NamedTuple

from pypdf import PageObject, PdfReader
from pypdf.errors import DependencyError, LimitReachedError
from pypdf.generic import ByteStringObject, IndirectObject, NameObject, StreamObject, TextStringObject

from gate.errors import GateError
from gate.formats.bookkeeping import is_stamp, without_software
from gate.formats.collector import BREAK, MAX_PARTS, Collector
from gate.formats.decode import decode
from gate.formats.escapes import ADDRESS_ESCAPE, unescape
from gate.formats.opaque import read_damaged, read_strings
from gate.formats.pdf.outside import appearances, as_document, unused_objects
from gate.formats.pdf.pages import read_pages
from gate.formats.pdf.pdfium import render_page
from gate.formats.sections import Sections

# Keeps pypdf's warnings, which may quote the file, off standard error.
logging.getLogger("pypdf").addHandler(logging.NullHandler())

# Drawing instructions take far more time and memory than text, so they have a limit of their own.
MAX_PAGE_BYTES = 16 << 20
_MEMORY_A_PAGE, _MEMORY_A_BYTE = 40 << 20, 64
_LEAST_READS, _READS_A_BYTE = 1 << 16, 3  # while the file is opened
LOGO_PIXELS = 400 * 400  # pictures within this area are taken for logos
_DRAWN_FORM = re.compile(rb"(/[^\s/]++)\s++Do\b")
_UNUSED = "unused objects"
_LABELS = {
    "/Annots": "annotation",
    "/AcroForm": "form fields",
    "/Outlines": "bookmarks",
    "/StructTreeRoot": "alt text",
    "/Metadata": "properties",
    "/Info": "properties",
}
_PROSE_KEYS = ("/Contents", "/Subj", "/Subject", "/Title", "/V", "/Alt", "/URI", "/Desc")
# Fonts, appearances and keys; and the ways back up the tree, which would file a string under the wrong page.
_SKIPPED_KEYS = (
    *("/Resources", "/DR", "/DA", "/DS", "/AP", "/Thumb", "/OutputIntents", "/Encrypt", "/Cert", "/CheckSum"),
    *("/P", "/Pg", "/Pages"),
)
_STAMP_KEYS = ("/ID", "/Lang", "/M", "/NM", "/CreationDate", "/ModDate", "/Producer")
_INFO_KEYS = ("/Title", "/Author", "/Subject", "/Keywords", "/Creator", "/Trapped", *_STAMP_KEYS)
_XMP_MACHINERY = re.compile(
    r"<\?xpacket[^<>]*+>|xmlns:\w++=\"[^\"]*+\"|<\w++:image\b[^<>]*+>(?:[A-Za-z0-9+/=]{20,}+|&#xA;|\s)*+|application/pdf"
)


class _Rationed(BytesIO):
    """pypdf repairs a damaged file by reading on from every object, which can take quadratic time."""

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self.reads_left = _LEAST_READS + _READS_A_BYTE * len(data)

    def read(self, size: int | None = -1, /) -> bytes:
        self.reads_left -= 1
        if self.reads_left < 0:
            raise OSError("read too often")
        return super().read(size)


def _opened(data: bytes) -> PdfReader:
    document = PdfReader(rationed := _Rationed(data))
    if rationed.reads_left < 0:  # pypdf goes on past an object that it cannot read
        raise OSError("read too often")
    document.stream = BytesIO(data)
    return document


def read_pdf(collector: Collector, data: bytes) -> None:
    try:
        document = _opened(data)
        if document.is_encrypted and not document.decrypt(""):
            return collector.skip("input.locked")
        if len(document.pages) > MAX_PARTS:
            collector.count(len(document.pages))
        pages = list(document.pages)
    except (GateError, MemoryError):
        raise
    except (DependencyError, NotImplementedError):  # AES needs the optional `cryptography`, even with no password
        read_pages(collector, data)
        return collector.skip("input.locked")
    except Exception:  # pypdf raises nearly every built-in type on damaged files
        if not any(read_pages(collector, data)):
            return read_damaged(collector, data, "PDF")
        collector.skip("input.malformed")
        return read_strings(collector, data)
    _read_pages(collector, data, pages)
    sections = Sections(collector)
    strings = _Strings(collector, sections)
    for number, page in enumerate(pages, 1):
        for key, value in page.items():
            if key not in ("/Contents", "/Parent"):
                strings.read(key, value, f"page {number} {_LABELS.get(key, 'properties')}")
    with _damage_contained(collector, "properties"):
        for key, value in [("/Info", document.trailer.get("/Info")), *document.root_object.items()]:
            strings.read(key, value, _LABELS.get(key, "document data"))
    with _damage_contained(collector, _UNUSED):
        unused = unused_objects(document, pages)
        for key, value in unused.holders:
            strings.read(key, value, _UNUSED)
        _read_drawings(collector, unused.drawings, pages, "unused page")
    with _damage_contained(collector, "annotations"):
        _read_drawings(collector, appearances(pages), pages, "drawn annotation")
    return sections.close()


def _read_pages(collector: Collector, data: bytes, pages: list[PageObject]) -> None:
    """pdfium has no limits and reports little damage, so each page is looked over before it is given any."""
    surveys: dict[int, _Survey] = {}
    for index, page in enumerate(pages):
        with _damage_contained(collector, f"page {index + 1}"):
            surveys[index] = _survey(collector, page, f"page {index + 1}")
    has_text = read_pages(collector, data)
    if len(has_text) != len(pages):
        collector.skip("input.malformed")
        read_strings(collector, data)
    seen: set[int] = set()
    for index, survey in surveys.items():
        # Without any text, even a small picture or a drawing may be the page's words.
        is_blank = index >= len(has_text) or not has_text[index]
        is_picture = sum(survey.pictures.values()) > LOGO_PIXELS or (survey.is_drawn and is_blank)
        if is_picture:
            collector.skip("input.image", f"page {index + 1}")
        if is_picture or survey.pictures.keys() - seen:  # a logo is read on its first page only
            collector.add_picture(partial(render_page, data, index, collector.draft_name), f"page {index + 1}")
        seen.update(survey.pictures)


def _read_drawings(collector: Collector, drawings: list[Any], pages: list[PageObject], noun: str) -> None:
    if drawings:
        data = as_document(drawings, pages)
        for number, page in enumerate(PdfReader(BytesIO(data)).pages, 1):
            _survey(collector, page, f"{noun} {number}")
        read_pages(collector, data, noun)


class _Survey(NamedTuple):
    pictures: dict[int, int]  # the area of each, by its identity
    is_drawn: bool


def _survey(collector: Collector, page: PageObject, label: str) -> _Survey:
    contents = page.get_contents()
    drawing = contents.get_data() if contents is not None else b""
    collector.unpack(len(drawing))
    resources = list(_resources(page))
    forms = [item for item in resources if item.get("/Subtype") == "/Form" and isinstance(item, StreamObject)]
    size = _drawn_size(collector, drawing, page.get("/Resources"), {}, 0)
    if size > MAX_PAGE_BYTES:
        raise collector.past_limit(f"has a page of more than {MAX_PAGE_BYTES >> 20} MB")
    # pdfium ends the process when memory runs out. Asking for as much first, untouched, raises MemoryError instead.
    bytes(_MEMORY_A_PAGE + _MEMORY_A_BYTE * size)
    streams = _resolve(page.get("/Contents", []))
    if any(_is_damaged(_resolve(item)) for item in [*(streams if isinstance(streams, list) else [streams]), *forms]):
        collector.skip("input.malformed", label)
    if any(_hides_its_letters(item) for item in resources):
        collector.skip("input.encoding", label)
    pictures = {id(item): _area(item) for item in resources if item.get("/Subtype") == "/Image"}
    return _Survey(pictures, bool(pictures) or size > 2000 or b" ID" in drawing or b"\nID" in drawing)


def _drawn_size(collector: Collector, drawing: bytes, resources: Any, sizes: dict[int, int], depth: int) -> int:
    """Count a form each time that it is drawn, as pdfium holds it. Forms within forms multiply."""
    collector.check_depth(depth)
    forms = _resolve((_resolve(resources) or {}).get("/XObject")) or {}
    size = len(drawing)
    for name, times in Counter(_DRAWN_FORM.findall(drawing) if forms else ()).items():
        form = _resolve(forms.get(NameObject.unnumber(name).decode(errors="replace")))
        if isinstance(form, StreamObject) and form.get("/Subtype") == "/Form":
            if id(form) not in sizes:
                sizes[id(form)] = 0  # it may draw itself
                inner = form.get("/Resources", resources)
                sizes[id(form)] = _drawn_size(collector, form.get_data(), inner, sizes, depth + 1)
            size += times * sizes[id(form)]
    return size


def _resources(page: PageObject) -> Iterator[Any]:
    """Yield the fonts and pictures of a page, and those of the forms that it draws."""
    holders: list[Any] = [page]
    seen = set()
    while holders:
        resources = _resolve(holders.pop().get("/Resources")) or {}
        for kind in ("/Font", "/XObject"):
            for item in map(_resolve, (_resolve(resources.get(kind)) or {}).values()):
                if isinstance(item, dict) and id(item) not in seen:
                    seen.add(id(item))
                    holders.append(item)
                    yield item


def _is_damaged(stream: Any) -> bool:
    """pypdf only logs a stream that it cannot unpack, and goes on as if it were empty."""
    if not isinstance(stream, StreamObject):
        return True
    size, packed = len(stream.get_data()), stream._data
    if stream.get("/Filter") not in ("/FlateDecode", ["/FlateDecode"]):
        return not size and len(packed) > 32
    try:
        zlib.decompressobj().decompress(packed, 2 * size + 1024)
    except zlib.error:
        return True
    return False


def _area(image: Any) -> int:
    return int(_resolve(image.get("/Width", 0))) * int(_resolve(image.get("/Height", 0)))


def _hides_its_letters(font: Any) -> bool:
    """Return whether the font numbers its glyphs in its own way, with no table that leads back to letters."""
    return "/ToUnicode" not in font and str(font.get("/Encoding")).startswith("/Identity")


def _resolve(value: Any) -> Any:
    return value.get_object() if isinstance(value, IndirectObject) else value


class _Strings:
    """Follows every reference once. Comments, form values, bookmarks and attachments are all found this way."""

    def __init__(self, collector: Collector, sections: Sections) -> None:
        self._collector, self._sections = collector, sections
        self._seen: set[tuple[int, int]] = set()

    def read(self, key: str, value: Any, label: str) -> None:
        pending = [(key, value)]
        while pending:
            key, value = pending.pop()
            if key in _SKIPPED_KEYS:
                continue
            if isinstance(value, IndirectObject):
                if (value.idnum, value.generation) in self._seen:
                    continue
                self._seen.add((value.idnum, value.generation))
            with _damage_contained(self._collector, label):
                pending += reversed(self._visit(key, _resolve(value), label))

    def _visit(self, key: str, value: Any, label: str) -> list[tuple[str, Any]]:
        """Take in one object, and return those that it holds."""
        if isinstance(value, TextStringObject | ByteStringObject):
            text = str(value) if isinstance(value, str) else decode(bytes(value)).text
            self._add(key, text, label)
        elif isinstance(value, NameObject) and key == "/V":  # a form's chosen option
            self._sections.add(label, value[1:], channel="code")
        elif isinstance(value, list):
            return [(key, item) for item in value if not isinstance(item, int | float)]
        elif isinstance(value, StreamObject):
            if key in ("/Metadata", "/JS", "/RC", "/V", "/XFA"):
                self._add(key, decode(self._unpack(value, label)).text, label)
        elif isinstance(value, dict) and value.get("/Type") != "/Page":
            if key in ("/Info", "/Dests"):  # people choose these keys
                own = (name[1:] for name in value if name not in (*_INFO_KEYS, "/Names", "/Kids", "/Limits"))
                self._sections.add(label, BREAK.join(own), channel="code")
            name = str(_resolve(value.get("/UF") or value.get("/F")))
            streams = {id(stream): stream for stream in map(_resolve, (_resolve(value.get("/EF")) or {}).values())}
            for stream in streams.values():
                self._collector.inside(name).read(self._unpack(stream, name), name)
            left_out = ("/EF", "/Contents") if "/ByteRange" in value else ("/EF",)  # a signature's contents are noise
            return [item for item in value.items() if item[0] not in left_out]
        return []

    def _add(self, key: str, text: str, label: str) -> None:
        if key in ("/Metadata", "/XFA", "/RC"):
            markup = _XMP_MACHINERY.sub("", text)
            pieces = [re.sub(r"<[^<>]*+>", "", markup)] if key == "/RC" else re.split(r"<[^<>]*+>", markup)
            pieces += re.findall(r'="([^"<>]*+)"', markup)
            if key == "/Metadata":
                pieces = [without_software(piece) for piece in pieces if not is_stamp(piece)]
            text = BREAK.join(pieces)
        elif key in _STAMP_KEYS:
            text = "" if is_stamp(text) else without_software(text)
        if key in ("/Metadata", "/XFA", "/RC", "/URI"):
            text = ADDRESS_ESCAPE.sub(unescape, text)
        self._sections.add(label, text.replace("\r", "\n"), channel=None if key in _PROSE_KEYS else "code")

    def _unpack(self, stream: StreamObject, label: str) -> bytes:
        if _is_damaged(stream):
            self._collector.skip("input.malformed", label)
        data = stream.get_data()
        self._collector.unpack(len(data))
        return data


@contextmanager
def _damage_contained(collector: Collector, label: str) -> Iterator[None]:
    """Turn a failure into a finding about one place, so that the rest is still read."""
    try:
        yield
    except (GateError, MemoryError):
        raise
    except LimitReachedError:
        raise collector.past_limit("holds a PDF stream that unpacks too far") from None
    except DependencyError:
        collector.skip("input.locked", label)
    except Exception:
        collector.skip("input.malformed", label)
