"""Read an Excel 97-2003 workbook: cells by `xlrd`, and the rest from its records ([MS-XLS])."""

import re
import struct
from collections.abc import Iterator
from datetime import date
from io import StringIO
from typing import Any

import xlrd

from gate.errors import GateError
from gate.formats.bookkeeping import without_software
from gate.formats.collector import Collector
from gate.formats.compound import Storage, read_embedded
from gate.formats.office.numbers import BUILT_IN_FORMATS, NumberFormat
from gate.formats.office.sheets import add_cell, margin_text
from gate.formats.office.xmltext import DEFAULT_NAME, column_name
from gate.formats.opaque import LOGO_BYTES, read_strings, strings_in
from gate.formats.sections import Sections

_CONTINUE, _PASSWORD, _TEXT_BOX, _DRAWINGS, _CHART_TEXT, _FORMULA = 0x3C, 0x2F, 0x1B6, 0xEB, 0x100D, 0x06
_MARGINS = (0x14, 0x15)
_BITMAPS = (0x7F, 0xE9)
_READ_BY_XLRD = {0x85, 0xBD, 0xBE, 0xFC, 0xFD, 0x201, 0x203, 0x204, 0x207, 0x208, 0x27E, 0x41E}
# Fonts, styles, themes, printer settings and tables of offsets would match many a codename by chance.
_MACHINERY = {0x31, 0x4D, 0x92, 0xD7, 0xE0, 0xFF, 0x20B, 0x293, 0x87D, 0x88E, 0x892, 0x896}
_MACHINERY |= {0x10, 0x26, 0x27, 0x28, 0x29, 0x3D, 0xA1}  # measures of pages and windows
_PICTURE = re.compile(rb"\x89PNG|\xff\xd8\xff")


def read_xls(collector: Collector, storage: Storage) -> None:
    streams = dict(storage.streams)
    data = streams.pop("workbook") if "workbook" in streams else streams.pop("book")
    if any(kind == _PASSWORD for kind, _ in _records(data)):
        collector.skip("input.locked")
        read_strings(collector, b"\0".join(streams.values()))
        return
    sections, comments = Sections(collector), set[str]()
    try:
        _read_book(collector, sections, data, comments)
    except (MemoryError, GateError):
        raise
    except Exception:  # the library lets errors of many types through
        collector.skip("input.malformed")
        read_strings(collector, data)
    for kind, pieces in _records(data):
        _read_record(collector, sections, kind, pieces, comments)
    for name, stream in streams.items():
        for run in strings_in(stream, shortest=4) if name != "\x01compobj" else ():
            sections.add("properties", without_software(run), channel="code")
    sections.close()
    with collector.as_one_file():
        for name, folder in storage.folders.items():
            read_embedded(collector.inside("macros" if name.startswith("_vba") else "embedded file"), folder)


def _read_book(collector: Collector, sections: Sections, data: bytes, comments: set[str]) -> None:
    book = xlrd.open_workbook(
        file_contents=data or b"\0", logfile=StringIO(), formatting_info=True, on_demand=True, ragged_rows=True
    )
    codes = {key: each.format_str or "" for key, each in book.format_map.items()} | BUILT_IN_FORMATS
    formats = {key: NumberFormat(code) for key, code in codes.items()}
    styles = {index: formats[style.format_key] for index, style in enumerate(book.xf_list)}
    for words in dict.fromkeys(style.quoted for style in formats.values()):
        sections.add("styles", words, channel="code")
    for name in book.name_obj_list:
        sections.add("defined names", "" if name.builtin else name.name, channel="code")
    unused = dict.fromkeys(book._sharedstrings)
    epoch = date(1904, 1, 1) if book.datemode else date(1899, 12, 30)
    general = NumberFormat()
    for index in range(book.nsheets):
        sheet = book.sheet_by_index(index)
        collector.count(1)
        collector.unpack(sum(map(sheet.row_len, range(sheet.nrows))))  # the library fills the gaps in a row
        title = sheet.name or "sheet"
        sections.add("sheet names", "" if DEFAULT_NAME.fullmatch(title) else title, channel="code")
        for row, column, kind, value in _cells(sheet):
            unused.pop(value, None)
            collector.unpack(len(value))
            style = styles.get(sheet.cell_xf_index(row, column), general)
            place = f"{title}!{column_name(column + 1)}{row + 1}"
            add_cell(collector, sections, title, place, value, style, None if kind == xlrd.XL_CELL_TEXT else epoch)
        for (row, column), note in sheet.cell_note_map.items():
            place = f"{title}!{column_name(column + 1)}{row + 1} comment"
            sections.add(f"{title} comments", note.text, place=place)
            sections.add(f"{title} comments", note.author, place=place, channel="code")
            comments.add(note.text)
        book.unload_sheet(index)
    for text in unused:
        sections.add("text left from deleted cells", text)


def _cells(sheet: Any) -> Iterator[tuple[int, int, int, str]]:
    for row in range(sheet.nrows):
        for column, kind in enumerate(sheet.row_types(row)):
            if kind == xlrd.XL_CELL_TEXT:
                yield row, column, kind, sheet.cell_value(row, column)
            elif kind in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
                yield row, column, kind, repr(sheet.cell_value(row, column)).removesuffix(".0")


def _records(data: bytes) -> Iterator[tuple[int, list[bytes]]]:
    """Yield each record's type, and its data with that of the records which continue it."""
    position, current, pieces = 0, 0, [b""]
    while position + 4 <= len(data):
        kind, size = struct.unpack_from("<HH", data, position)
        if kind != _CONTINUE and not kind == current == _DRAWINGS:
            yield current, pieces
            current, pieces = kind, []
        pieces.append(data[position + 4 : position + 4 + size])
        position += 4 + size
    yield current, pieces


def _read_record(collector: Collector, sections: Sections, kind: int, pieces: list[bytes], comments: set[str]) -> None:
    data = b"".join(pieces)
    if kind in _READ_BY_XLRD or kind in _MACHINERY:
        return
    if kind == _DRAWINGS:
        _read_pictures(collector, data)
    elif kind in _BITMAPS:
        if len(data) > LOGO_BYTES:
            collector.skip("input.image", "picture")
    elif kind == _TEXT_BOX:
        text = "".join(map(_flagged_text, pieces[1:]))[: int.from_bytes(data[10:12], "little")]
        sections.add("text boxes", "" if text in comments else text)
    elif kind in _MARGINS and data[2:3] in (b"\0", b"\1"):
        sections.add("headers and footers", margin_text(_flagged_text(data[2:])))
    elif kind == _CHART_TEXT and data[3:4] in (b"\0", b"\1"):
        sections.add("chart", _flagged_text(data[3:]))
    else:
        label, start = ("formulas", 22) if kind == _FORMULA else ("workbook", 0)
        for run in strings_in(data[start:], shortest=4):
            sections.add(label, run, channel="code")


def _flagged_text(data: bytes) -> str:
    """The first byte says whether a character takes two bytes or one."""
    return data[1:].decode("utf-16-le" if data.startswith(b"\1") else "latin-1", "replace")


def _read_pictures(collector: Collector, data: bytes) -> None:
    position = 0
    while position + 8 <= len(data):
        version, kind, size = struct.unpack_from("<HHI", data, position)
        position += 8
        if version & 0xF == 0xF:  # a container, whose children follow
            continue
        if kind == 0xF007 and (found := _PICTURE.search(data, position, position + min(size, 200))):
            collector.inside("picture", inline=True).read(data[found.start() : position + size])
        elif kind == 0xF007 and size > LOGO_BYTES:
            collector.skip("input.image", "picture")
        position += size
