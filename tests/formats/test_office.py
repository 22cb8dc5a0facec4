"""Files written by python-docx, python-pptx, openpyxl, pypdf and LibreOffice, with a term in each hiding place."""

import datetime
import gzip
import io
import shutil
import subprocess
import tarfile
import zipfile
from email.message import EmailMessage

import docx
import openpyxl
import pptx
import pypdf
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.comments import Comment
from PIL import Image
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pypdf.annotations import Link, Text
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

import gate
from gate.errors import InputError
from gate.formats import read_draft

NAME = "Amber Kestrel"
TERM = "term.kestrel"
BOX = (0, 0, 3_000_000, 1_000_000)


def saved(document):
    (document.write if isinstance(document, pypdf.PdfWriter) else document.save)(file := io.BytesIO())
    return file.getvalue()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def with_member(data, name, content):
    archive = zipfile.ZipFile(io.BytesIO(data))
    return zipped({**{member: archive.read(member) for member in archive.namelist()}, name: content})


def runs(document, xml):
    document.element.body.insert(0, parse_xml(f"<w:p {nsdecls('w')}>{xml}</w:p>"))


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def change(tag, text, author="Ada"):
    inner = run(text).replace("w:t", "w:delText") if tag == "del" else run(text)
    return f'<w:{tag} w:id="1" w:author="{author}" w:date="2027-01-01T00:00:00Z">{inner}</w:{tag}>'


def word(plant):
    document = docx.Document()
    document.add_paragraph("A plain opening.")
    plant(document)
    return saved(document)


def deck(plant):
    presentation = pptx.Presentation()
    for _ in range(3):
        presentation.slides.add_slide(presentation.slide_layouts[1]).shapes.title.text = "Results"
    order = presentation.slides._sldIdLst
    order.append(order[0])  # so that the last slide is not the last member
    plant(presentation.slides[2])
    return saved(presentation)


def book(plant):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Total", 0.1 + 0.2, "=SUM(F12:F14)"])
    plant(workbook.create_sheet("Sheet2"))
    return saved(workbook)


def pdf(plant, words="Hello"):
    writer = pypdf.PdfWriter()
    font = DictionaryObject(
        {NameObject(k): NameObject(v) for k, v in (("/Subtype", "/Type1"), ("/BaseFont", "/Courier"))}
    )
    for text in ("First", words):
        page = writer.add_blank_page(300, 300)
        page[NameObject("/Resources")][NameObject("/Font")] = DictionaryObject({NameObject("/F"): font})
        (stream := DecodedStreamObject()).set_data(f"BT /F 9 Tf 12 TL 9 99 Td ({text}) Tj ET".encode())
        page.replace_contents(stream)
    plant(writer)
    return saved(writer)


def chart(slide):
    data = CategoryChartData()
    data.categories = [NAME]
    data.add_series("Sales", [1])
    slide.shapes.add_chart(XL_CHART_TYPE.PIE, *BOX, data)


def hidden_slide(slide):
    slide.element.set("show", "0")
    slide.shapes.title.text = NAME


def hidden_sheet(sheet):
    sheet.sheet_state = "veryHidden"
    sheet["C7"] = NAME


def linked(slide):
    slide.shapes.title.text_frame.paragraphs[0].runs[0].hyperlink.address = "https://x.example/amber%20kestrel"


def filtered(sheet):
    sheet.auto_filter.ref = "A1:A9"
    sheet.auto_filter.add_filter_column(0, ["amberkestrel"])


def raised(slide):
    slide.shapes.title.text = NAME
    mark = slide.shapes.title.text_frame.paragraphs[0].add_run()
    mark.text = "a"
    mark.font._element.set("baseline", "30000")


def nothing(_):
    pass


SUPERSCRIPT = '<w:vertAlign w:val="superscript"/>'
PLANTS = [
    (word, lambda d: runs(d, run(NAME) + run("a", SUPERSCRIPT)), {"body"}),
    (word, lambda d: runs(d, f"<w:hyperlink>{run(NAME)}</w:hyperlink>{run('x')}"), {"body"}),
    (word, lambda d: runs(d, '<w:bookmarkStart w:id="1" w:name="_AmberKestrel"/>'), {"body"}),
    (word, lambda d: runs(d, f'<w:permStart w:id="1" w:ed="{NAME}"/>'), {"body"}),
    (word, lambda d: setattr(d.core_properties, "language", NAME), {"properties"}),
    (deck, raised, {"slide 3"}),
    (deck, lambda s: setattr(s.shapes.title, "name", f"{NAME} Chart 2"), {"slide 3"}),
    (book, lambda s: setattr(s, "title", f"{NAME} Group 2"), {"sheet names"}),
    (book, lambda s: setattr(s, "title", "_AmberKestrel"), {"sheet names"}),
    (book, filtered, {"Sheet2"}),
    (
        book,
        lambda s: s.cell(1, 1, CellRichText(NAME, TextBlock(InlineFont(vertAlign="superscript"), "a"))),
        {"Sheet2!A1"},
    ),
    (pdf, lambda w: w.add_metadata({"/Producer": NAME}), {"properties"}),
    (pdf, lambda w: w.add_metadata({"/AmberKestrel": "yes"}), {"properties"}),
    (pdf, lambda w: setattr(w, "xmp_metadata", f"<x><my:CaseID>{NAME}</my:CaseID></x>".encode()), {"properties"}),
    (word, lambda d: runs(d, run("Amber Kes") + run("trel", "<w:b/>")), {"body"}),
    (word, lambda d: runs(d, run("a") + change("del", "amber kestrel") + run("b")), {"tracked deletion"}),
    (word, lambda d: runs(d, run("Amber ") + change("ins", "Jay") + change("del", "Kestrel")), {"tracked deletion"}),
    (word, lambda d: runs(d, run("Amber ") + change("del", "Jay") + change("ins", "Kestrel")), {"body"}),
    (word, lambda d: runs(d, change("ins", "Fine", author=NAME)), {"body"}),
    (word, lambda d: runs(d, run("a") + run("amber kestrel", "<w:vanish/>")), {"hidden text"}),
    (
        word,
        lambda d: runs(d, "<w:r><w:instrText>LINK Amber K</w:instrText><w:instrText>estrel</w:instrText></w:r>"),
        {"field code"},
    ),
    (word, lambda d: d.add_comment(d.paragraphs[0].runs, NAME), {"comments"}),
    (word, lambda d: d.sections[0].header.add_paragraph(NAME), {"header"}),
    (word, lambda d: d.sections[0].footer.add_paragraph(NAME), {"footer"}),
    (word, lambda d: d.add_table(1, 1).cell(0, 0).add_paragraph(NAME), {"body"}),
    (word, lambda d: d.styles.add_style(NAME, 1), {"styles"}),
    (word, lambda d: setattr(d.core_properties, "keywords", NAME), {"properties"}),
    (deck, lambda s: setattr(s.notes_slide.notes_text_frame, "text", NAME), {"slide 3 notes"}),
    (deck, lambda s: s.shapes.title.element[0][0].set("descr", NAME), {"slide 3 alt text"}),
    (deck, lambda s: setattr(s.slide_layout.placeholders[0], "text", NAME), {"slide layout"}),
    (deck, hidden_slide, {"slide 3"}),
    (deck, linked, {"slide 3 link"}),
    (deck, chart, {"slide 3 chart", "slide 3 embedded file Microsoft_Excel_Sheet1.xlsx, Sheet1!A2"}),
    (book, hidden_sheet, {"Sheet2!C7"}),
    (book, lambda s: setattr(s["C7"], "comment", Comment(NAME, "Ada")), {"Sheet2!C7 comment"}),
    (book, lambda s: s.cell(7, 3, f'=IF(A1,"{NAME}")'), {"Sheet2!C7 formula"}),
    (book, lambda s: setattr(s, "title", NAME), {"sheet names"}),
    (book, lambda s: setattr(s.oddFooter.center, "text", "amber kestrel"), {"Sheet2"}),
    (pdf, lambda w: w.add_annotation(1, Text(rect=(0, 0, 9, 9), text=NAME)), {"page 2 annotation"}),
    (
        pdf,
        lambda w: w.add_annotation(0, Link(rect=(0, 0, 9, 9), url="https://x.example/Amber%20Kestrel")),
        {"page 1 annotation"},
    ),
    (pdf, lambda w: w.add_metadata({"/Project": NAME}), {"properties"}),
    (pdf, lambda w: setattr(w, "xmp_metadata", f"<x><dc:title>{NAME}</dc:title></x>".encode()), {"properties"}),
    (pdf, lambda w: w.add_outline_item(title=NAME, page_number=0), {"bookmarks"}),
    (pdf, lambda w: w.add_attachment("a.xlsx", book(hidden_sheet)), {"a.xlsx, Sheet2!C7"}),
]


@pytest.mark.parametrize(("make", "plant", "parts"), PLANTS)
def test_a_term_is_found_in_each_hiding_place(found, make, plant, parts):
    assert found(make(plant)) == {(TERM, part) for part in parts}


@pytest.mark.parametrize("make", [word, deck, book, pdf])
def test_a_clean_file_passes_even_when_codenames_are_fonts_and_colours(make):
    policy = {"version": 1, "terms": [{"match": ["Cambria", "Black", "Accent", "Core", "Center", "Courier"]}]}
    assert gate.Gate.from_dict(policy).check(make(nothing)).findings == ()


def spaced(text, gap):
    return ") Tj [" + f" {gap} ".join(f"({letter})" for letter in text) + "] TJ ("


@pytest.mark.parametrize(
    "words",
    [
        NAME,
        "Amber Kes-) Tj T* (trel",
        "Launch of) Tj ET BT /F 9 Tf 1 99 Td (amber kestrel",  # a second text box, to the left
        "Launch of) Tj -8 0 Td (amber kestrel",
        "Amber Kestrel) Tj 70 3 Td (a",
        "Amber Kestrel) Tj 3 Ts (a",
        spaced("AMBER KESTREL launch", -400),
        "A M B E R  K E S T R E L  l a u n c h",
        "A M B E R K E S T R E L L A U N C H",
    ],
)
def test_a_pdf_names_the_page(found, words):
    assert found(pdf(nothing, words)) == {(TERM, "page 2")}


@pytest.mark.parametrize("is_packed", [False, True])
def test_text_boxes_inside_a_pdf_form_stay_apart(found, is_packed):
    def as_form(writer):
        page = writer.pages[1]
        (form := DecodedStreamObject()).set_data(page.get_contents().get_data())
        form.update({NameObject("/Subtype"): NameObject("/Form"), NameObject("/Resources"): page["/Resources"]})
        forms = DictionaryObject({NameObject("/X"): writer._add_object(form.flate_encode() if is_packed else form)})
        page[NameObject("/Resources")] = DictionaryObject({NameObject("/XObject"): forms})
        (stream := DecodedStreamObject()).set_data(b"/X Do")
        page.replace_contents(stream)

    assert found(pdf(as_form, "Launch of) Tj -8 0 Td (amber kestrel")) == {(TERM, "page 2")}


def test_a_file_is_known_by_its_content_however_deep_it_lies(found):
    message = EmailMessage()
    message.set_content("Attached.")
    archive = zipped({"q3/deck.pptx": deck(hidden_slide), "amber-kestrel/": ""})
    message.add_attachment(archive, "image", "jpeg", filename="photo.jpg")
    assert found(message) == {
        (TERM, "photo.jpg, q3/deck.pptx, slide 3"),
        (TERM, "photo.jpg, amber-kestrel/, file name"),
    }


def test_a_compressed_tar_is_opened(found):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w") as archive:
        (entry := tarfile.TarInfo("a.txt")).size = len(NAME)
        archive.addfile(entry, io.BytesIO(NAME.encode()))
    assert found(gzip.compress(file.getvalue())) == {(TERM, "contents, a.txt")}


def test_word_may_cut_a_run_anywhere():
    document = word(lambda d: runs(d, run("trans") + run("port h", '<w:lang w:val="en-GB"/>') + run("otter", "<w:b/>")))
    assert gate.Gate.from_dict({"version": 1, "terms": [{"match": ["Port", "Otter"]}]}).check(document).findings == ()


@pytest.mark.parametrize("damaged", [0, 1, 2])
def test_a_tar_member_with_a_damaged_header_is_named_and_scanned(found, damaged):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w", format=tarfile.USTAR_FORMAT) as archive:
        for number in range(3):
            content = NAME.encode() if number == damaged else b"Hello"
            (entry := tarfile.TarInfo(f"{number}.txt")).size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    data = bytearray(file.getvalue())
    data[1024 * damaged] ^= 1
    assert found(bytes(data)) == {("input.malformed", "body"), (TERM, "body")}


def test_what_an_archive_holds_beside_its_members_is_read(found):
    assert found(zipped({"a.txt": "Hi"}) + NAME.encode()) == {("input.malformed", "body"), (TERM, "body")}
    assert found(with_member(word(nothing), "word/Amber Kestrel", "")) == {(TERM, "names of empty members")}
    packed = gzip.compress(b"Hi")
    commented = packed[:3] + b"\x10" + packed[4:10] + NAME.encode() + b"\0" + packed[10:]
    assert found(commented) == {(TERM, "contents, file name")}


def test_members_that_nothing_refers_to_are_read(found):
    assert found(with_member(word(nothing), "extra/a.xml", f'<a b="{NAME}"/>')) == {(TERM, "extra/a.xml")}
    strings = zipfile.ZipFile(io.BytesIO(deck(chart))).read("ppt/embeddings/Microsoft_Excel_Sheet1.xlsx")
    emptied = with_member(strings, "xl/worksheets/sheet1.xml", "<worksheet/>")
    assert found(emptied) == {(TERM, "text left from deleted cells")}


def test_cells_are_read_as_they_are_shown():
    def plant(sheet):
        sheet.append([datetime.date(2027, 3, 3), 0.18, 48000])
        sheet["B1"].number_format = "0%"

    texts = {part.name: part.text.split() for part in read_draft(book(plant)).parts if not part.channel}
    assert (texts["Sheet"], texts["Sheet2"]) == (["Total", "0.3"], ["2027-03-03", "18%", "48000"])


def test_pictures_and_locks_are_named(found):
    def picture(size, kind="PNG"):
        Image.effect_noise(size, 60).save(file := io.BytesIO(), kind)
        return io.BytesIO(file.getvalue())

    assert found(deck(lambda s: s.shapes.add_picture(picture((90, 30)), 0, 0))) == set()
    assert found(deck(lambda s: s.shapes.add_picture(picture((900, 600)), 0, 0))) == {
        ("input.image", "slide 3 image image1.png")
    }
    assert found(picture((200, 200), "PDF").read()) == {("input.image", "page 1")}
    assert found(pdf(lambda w: w.encrypt("not-a-real-password"))) == {("input.locked", "body")}
    assert found(pdf(lambda w: w.encrypt("", "not-a-real-password"), NAME)) == {(TERM, "page 2")}
    locked = bytearray(zipped({"a.txt": "Hi"}))
    locked[locked.index(b"PK\x01\x02") + 8] |= 1
    assert found(bytes(locked)) == {("input.locked", "a.txt")}


def test_a_pdf_page_that_cannot_be_unpacked_is_named(found, capfd):
    data = pdf(lambda w: w.pages[1].compress_content_streams(), NAME)
    start = data.index(b"stream\nx") + 9
    assert found(data[:start] + b"\xff" * 8 + data[start + 8 :]) == {("input.malformed", "page 2")}
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("definition", ['"aaaaaaaa"', 'SYSTEM "outside.txt"'])
def test_entities_are_neither_expanded_nor_fetched(found, write, definition):
    write("outside.txt", "Dvořák")
    xml = f"<!DOCTYPE d [<!ENTITY e {definition}>]><d><p><t>&e; Amber </t><t>Kestrel</t></p></d>"
    data = with_member(word(nothing), "word/document.xml", xml)
    assert found(data) == {("input.malformed", "word/document.xml"), (TERM, "word/document.xml")}
    assert not any("aaaaaaaa Amber" in part.text for part in read_draft(data).parts)


def test_archives_past_a_limit_are_refused():
    huge = bytearray(zipped({"a.txt": "Hi"}))
    huge[huge.index(b"PK\x01\x02") + 27] = 0x7F
    nested = b"Hi"
    for _ in range(41):
        nested = zipped({"a.zip": nested})
    for data, cause in [(bytes(huge), "unpacks to more than 256 MB"), (nested, "nested more than 40")]:
        with pytest.raises(InputError, match=cause):
            read_draft(data)


@pytest.mark.parametrize("make", [word, pdf])
def test_a_file_that_is_cut_short_is_an_error(make):
    with pytest.raises(InputError, match=r"a\.bin: this .* is damaged"):
        read_draft(make(nothing)[:300], name="a.bin")


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_files_that_libreoffice_wrote(found, write, tmp_path):
    def convert(to, *names):
        command = ["soffice", "--headless", f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"]
        subprocess.run(
            [*command, "--convert-to", to, "--outdir", "out", *names], check=True, capture_output=True, timeout=180
        )

    def memo(document):
        runs(document, run("Amber ") + change("del", "Kestrel") + change("ins", "Jay"))
        document.add_comment(document.paragraphs[1].runs, NAME)
        document.sections[0].header.add_paragraph(NAME)
        document.add_paragraph("the kırlangıç plan")

    def sheets(sheet):
        hidden_sheet(sheet)
        sheet["D9"].comment = Comment(NAME, "Ada")

    write("memo.docx", word(memo))
    write("raised.docx", word(lambda d: runs(d, run(NAME) + run("a", SUPERSCRIPT))))
    write("spaced.docx", word(lambda d: runs(d, run(NAME.upper(), '<w:spacing w:val="60"/>'))))
    write("clean.docx", word(nothing))
    write("deck.pptx", deck(lambda s: setattr(s.notes_slide.notes_text_frame, "text", NAME)))
    write("book.xlsx", book(sheets))
    convert("odt", "raised.docx", "memo.docx", "clean.docx")
    convert("odp", "deck.pptx")
    convert("ods", "book.xlsx")
    convert("docx", "out/memo.odt", "out/clean.odt")
    convert("pdf", "raised.docx", "spaced.docx", "memo.docx", "clean.docx")
    common = {(TERM, "tracked deletion"), (TERM, "header"), ("term.other", "body")}
    expected = {
        "memo.odt": {*common, (TERM, "comment")},
        "memo.docx": {*common, (TERM, "comments")},
        "memo.pdf": {(TERM, "page 1"), ("term.other", "page 1")},
        "raised.odt": {(TERM, "body")},
        "raised.pdf": {(TERM, "page 1")},
        "spaced.pdf": {(TERM, "page 1")},
        "deck.odp": {(TERM, "slide 3 notes")},
        "book.ods": {(TERM, "Sheet2!C7"), (TERM, "Sheet2!D9 comment")},
        **{f"clean.{suffix}": set() for suffix in ("odt", "docx", "pdf")},
    }
    assert {name: found(tmp_path / "out" / name) for name in expected} == expected
