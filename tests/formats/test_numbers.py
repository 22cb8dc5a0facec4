"""A cell is read as its number format shows it."""

import io
import zipfile

import openpyxl
import pytest

import gate
from gate.formats.office.numbers import NumberFormat
from tests.formats.compound_files import compound, workbook


@pytest.mark.parametrize(
    ("code", "value", "shown"),
    [
        ('"LRK-"000', "204", "LRK-204"),
        (r"\L\R\K\-0000", "7", "LRK-0007"),
        ('"LRK-"0', "20456", "LRK-20456"),
        ('"Yard "General', "12", "Yard 12"),
        ("000-00-0000", "12345678", "012-34-5678"),
        ("00000", "501", "00501"),
        ('"$"#,##0.00', "-1234567.5", "-$1,234,567.50"),
        ('[$€-407] #,##0.0,,"M"', "2500000", "€ 2.5M"),
        ('"A"0;"B"0;"none"', "-3", "B3"),
        ('"A"0;"B"0;"none"', "0", "none"),
        ('[<100]"S-"00;[Red]"L-"000', "204", "L-204"),
        ("0.00", "204", ""),
        ("h:mm", "0.5", ""),
        ('"A"0', "inf", ""),
    ],
)
def test_a_number_is_shown_amid_the_text_of_its_format(code, value, shown):
    assert NumberFormat(code).around_number(value) == shown


def xlsx(value, code):
    book = openpyxl.Workbook()
    book.active.title = "Q3"
    book.active.cell(7, 3, value).number_format = code
    book.save(file := io.BytesIO())
    return file.getvalue()


def xls(value, code):
    return compound(workbook(value, code))


def places_of_ids(data):
    guardian = gate.Gate.from_dict({"version": 1, "terms": [{"match": "LRK-204"}]})
    return [finding.part for finding in guardian.check(data).findings]


@pytest.mark.parametrize("write", [xlsx, xls])
@pytest.mark.parametrize(("value", "code"), [(204, '"LRK-"000'), ("204", '"LRK-"@')])
def test_an_id_that_only_the_format_spells_is_found(write, value, code):
    assert places_of_ids(write(value, code)) == ["Q3!C7"]


def test_an_opendocument_cell_is_read_as_it_was_shown():
    cell = '<table-cell value-type="float" value="204"><p>LRK-204</p></table-cell>'
    with zipfile.ZipFile(file := io.BytesIO(), "w") as package:
        package.writestr("META-INF/manifest.xml", "<manifest/>")
        package.writestr(
            "content.xml", f'<spreadsheet><table name="Q3"><table-row>{cell}</table-row></table></spreadsheet>'
        )
    assert places_of_ids(file.getvalue()) == ["Q3!A1"]
