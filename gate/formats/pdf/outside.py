"""Find what lies outside a PDF's pages: what an editor took out but left in the file, and what annotations draw."""

from collections.abc import Sequence
from io import BytesIO
from typing import Any, NamedTuple

from pypdf import PageObject, PdfReader, PdfWriter
from pypdf.generic import DictionaryObject, IndirectObject, NameObject, StreamObject

_MACHINERY = ("/Font", "/FontDescriptor", "/ObjStm", "/XRef", "/Pages", "/OutputIntent")
_FONT_KEYS = ("/Registry", "/Length1", "/CMapName")


class Unused(NamedTuple):
    holders: list[tuple[str, Any]]  # objects that may hold strings or files, each under a key that suits it
    drawings: list[Any]  # pages, and the instructions that drew one


def unused_objects(document: PdfReader, pages: Sequence[PageObject]) -> Unused:
    numbers = {(number, generation) for generation, table in document.xref.items() for number in table}
    numbers |= {(number, 0) for number in document.xref_objStm}
    used = _reached_from([document.trailer])
    shown = {page.indirect_reference.idnum for page in pages if page.indirect_reference}
    objects: dict[tuple[int, int], Any] = {
        number: IndirectObject(*number, document).get_object() for number in sorted(numbers) if number[0]
    }
    # A bookmark may still lead to a page that was taken out.
    removed = [value for number, value in objects.items() if _type_of(value) == "/Page" and number[0] not in shown]
    drawn = _reached_from([page.get(key) for page in removed for key in ("/Contents", "/Resources")])
    unused = Unused([("/Annots", page.get("/Annots")) for page in removed], [*removed])
    left = {number: value for number, value in objects.items() if number not in used and number not in drawn}
    attached = _reached_from([value.get("/EF") for value in left.values() if isinstance(value, dict)])
    for number, value in left.items():
        if _type_of(value) in _MACHINERY or (isinstance(value, dict) and any(key in value for key in _FONT_KEYS)):
            continue
        if not isinstance(value, StreamObject):
            is_info = isinstance(value, dict) and "/Producer" in value
            unused.holders.append(("/Info" if is_info else "", IndirectObject(*number, document)))
        elif _type_of(value) == "/Metadata":
            unused.holders.append(("/Metadata", value))
        elif _type_of(value) == "/EmbeddedFile":
            if number not in attached:
                unused.holders.append(("", {"/F": "unused attachment", "/EF": {"/F": value}}))
        elif value.get("/Subtype", "/Form") == "/Form" and _shows_text(value):
            unused.drawings.append(value)
    return unused


def appearances(pages: Sequence[PageObject]) -> list[Any]:
    """Return the drawings with text that stamps and form fields show, in any of their states."""
    annotations = [annotation for page in pages for annotation in _held_by(page.get("/Annots"))]
    looks = [look for each in annotations if isinstance(each, dict) for look in _held_by(each.get("/AP"))]
    streams = {id(stream): stream for look in looks for stream in (look, *_held_by(look))}
    return [stream for stream in streams.values() if isinstance(stream, StreamObject) and _shows_text(stream)]


def _held_by(value: Any) -> list[Any]:
    value = value.get_object() if isinstance(value, IndirectObject) else value
    if isinstance(value, StreamObject) or not isinstance(value, dict | list):
        return []
    return [item.get_object() for item in (value.values() if isinstance(value, dict) else value)]


def as_document(drawings: Sequence[Any], pages: Sequence[PageObject]) -> bytes:
    """Return a PDF with a page for each. Instructions that have lost their fonts borrow those of the first page."""
    writer = PdfWriter()
    for drawing in drawings:
        page = writer.add_blank_page(1000, 1000)
        holder = drawing if "/Resources" in drawing or not pages else pages[0]
        page[NameObject("/Resources")] = holder.get("/Resources", DictionaryObject()).clone(writer)
        contents = drawing.indirect_reference if isinstance(drawing, StreamObject) else drawing.get("/Contents")
        if contents is not None:
            page[NameObject("/Contents")] = contents.clone(writer)
    writer.write(file := BytesIO())
    return file.getvalue()


def _shows_text(stream: StreamObject) -> bool:
    data = stream.get_data()
    is_form = stream.get("/Subtype") == "/Form"
    return (b"BT" in data and (b"Tj" in data or b"TJ" in data)) or (is_form and b" Do" in data)


def _type_of(value: Any) -> object:
    return value.get("/Type") if isinstance(value, dict) else None


def _reached_from(pending: list[Any]) -> set[tuple[int, int]]:
    reached: set[tuple[int, int]] = set()
    while pending:
        value = pending.pop()
        if isinstance(value, IndirectObject):
            if (value.idnum, value.generation) not in reached:
                reached.add((value.idnum, value.generation))
                pending.append(value.get_object())
        elif isinstance(value, dict):
            pending += value.values()
        elif isinstance(value, list):
            pending += value
    return reached
