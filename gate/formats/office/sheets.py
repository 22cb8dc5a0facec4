"""Read Excel's cells as they are shown, each under its own address."""

import re
from datetime import date

from gate.formats.collector import Collector
from gate.formats.office.numbers import BUILT_IN_FORMATS, NumberFormat
from gate.formats.office.xmltext import Attributes, Paragraph, RunStyle, Walker, column_name, whole_number
from gate.formats.sections import Sections

_GENERAL = NumberFormat()


def unescape_cell(text: str) -> str:
    """Office writes the characters that XML forbids as `_x000D_`."""
    return re.sub(r"_x(0[0-9A-Fa-f]{3})_", lambda found: chr(int(found[1], 16)), text)


def margin_text(text: str) -> str:
    """Take the codes for fonts, fields and alignment out of a page's header or footer."""
    return re.sub(r"&[LCR]", "\n\n", re.sub(r'&(?:"[^"]*+"|K[0-9A-F+-]{6}|\d+|[ABD-KM-QS-Z])', "", text))


def add_cell(
    collector: Collector,
    sections: Sections,
    sheet: str,
    place: str,
    value: str,
    style: NumberFormat,
    epoch: date | None,
) -> None:
    """Add a value, and what its format makes of it. Only a number has an `epoch`, from which dates count."""
    plain = style.plain(value, epoch) if epoch else value
    sections.add(sheet, plain, place=place)
    shown = style.around_number(value) if epoch else style.around_text(value)
    if shown and shown != plain:
        collector.unpack(len(shown))
        sections.add(sheet, shown, place=place, channel="code")


class Workbook(Walker):
    """Holds what the sheets share: strings, number formats and the day from which dates count."""

    def __init__(self, collector: Collector, sections: Sections) -> None:
        self.collector, self.sections = collector, sections
        self._strings: list[str] = []
        self._used: set[int] = set()
        self._formats = {str(key): NumberFormat(code) for key, code in BUILT_IN_FORMATS.items()}
        self._styles: list[NumberFormat] = []
        self._epoch = date(1899, 12, 30)
        self._string, self._style = Paragraph(), RunStyle()
        self._in_styles = self._in_text = False

    def close(self) -> None:
        for index, text in enumerate(self._strings):
            if index not in self._used:
                self.sections.add("text left from deleted cells", text)

    def start(self, tag: str, attributes: Attributes) -> None:
        self._in_text = tag == "t"
        self._style.start(tag, attributes)
        if tag == "rPh":
            self._string.add("\n\n")  # a pronunciation guide, which is no part of the word before it
        elif tag == "cellXfs":
            self._in_styles = True
        elif tag == "xf" and self._in_styles:
            self._styles.append(self._formats.get(attributes.get("numFmtId", ""), _GENERAL))
        elif tag == "numFmt":
            self._formats[attributes.get("numFmtId", "")] = NumberFormat(attributes.get("formatCode", ""))
        elif tag == "workbookPr" and attributes.get("date1904") in ("1", "true"):
            self._epoch = date(1904, 1, 1)

    def end(self, tag: str) -> None:
        self._in_text = False
        if tag == "si":
            self._strings.append(unescape_cell(self._string.without()))
            self._string, self._style = Paragraph(), RunStyle()
        elif tag == "cellXfs":
            self._in_styles = False

    def text(self, text: str) -> None:
        if self._in_text:
            self._style.mark(self._string)
            self._string.add(text)

    def add(self, sheet: str, place: str, value: str, cell: Attributes) -> None:
        kind = cell.get("t", "n")
        if kind == "s" and (index := whole_number(value, -1)) in range(len(self._strings)):
            if index in self._used:
                self.collector.unpack(len(self._strings[index]))  # one long string may fill a million cells
            self._used.add(index)
            value = self._strings[index]
        elif kind != "n":
            value = unescape_cell(value)
        number = whole_number(cell.get("s"))
        style = self._styles[number] if number < len(self._styles) else _GENERAL
        add_cell(self.collector, self.sections, sheet, place, value, style, self._epoch if kind == "n" else None)


class Sheet(Walker):
    """Reads the cells, and hands whatever else the sheet holds to `rest`."""

    def __init__(self, workbook: Workbook, title: str, rest: Walker) -> None:
        self._workbook, self._title, self._rest = workbook, title, rest
        self._cell: Attributes | None = None
        self._row = self._column = 0
        self._value: list[str] = []
        self._formula: list[str] = []
        self._into = self._value
        self._rich: tuple[Paragraph, RunStyle] | None = None  # a string that is kept in its cell

    def start(self, tag: str, attributes: Attributes) -> None:
        if tag == "c":
            self._cell, self._column = attributes, self._column + 1
        elif self._cell is not None:
            self._into = self._formula if tag == "f" else self._value
            if tag == "r" and not self._rich:
                self._rich = Paragraph(), RunStyle()
            if self._rich:
                self._rich[1].start(tag, attributes)
        elif tag == "row":
            self._row, self._column = whole_number(attributes.get("r"), self._row + 1), 0
        else:
            self._rest.start(tag, attributes)

    def end(self, tag: str) -> None:
        if self._cell is None:
            if tag not in ("row", "c"):
                self._rest.end(tag)
        elif tag == "c":
            if self._rich:
                self._value.append(self._rich[0].without())
                self._rich = None
            if self._value or self._formula:
                self._close_cell(self._cell)
            self._cell = None

    def text(self, text: str) -> None:
        if self._cell is None:
            self._rest.text(text)
        elif "\n" in text and text.isspace():  # the XML's own indentation
            return
        elif self._rich:
            self._rich[1].mark(self._rich[0])
            self._rich[0].add(text)
        else:
            self._into.append(text)

    def _close_cell(self, cell: Attributes) -> None:
        place = f"{self._title}!{cell.get('r') or column_name(self._column) + str(self._row)}"
        sections = self._workbook.sections
        self._workbook.add(self._title, place, "".join(self._value), cell)
        if self._formula:
            sections.add(self._title, "".join(self._formula), place=f"{place} formula", channel="code")
        self._value.clear()
        self._formula.clear()
