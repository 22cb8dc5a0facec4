"""Fuzz the Office, PDF and archive parsers. Most changes are made inside the zip, behind its checksums."""

import gzip
import io
import random
import tarfile
import zipfile

import docx
import openpyxl
import pptx
import pypdf
from driver import fuzz, mutate
from openpyxl.comments import Comment
from pypdf.annotations import Text
from pypdf.generic import DecodedStreamObject

from gate.formats import read_draft

ODF = """<document><body>
<tracked-changes><changed-region id="a"><deletion><p>Old</p></deletion></changed-region></tracked-changes>
<p>One<s c="2"/><change change-id="a"/><annotation><creator>A</creator><p>Two</p></annotation><a href="x">y</a></p>
<page name="n"><frame><title>T</title><binary-data>QUJD</binary-data></frame><notes><p>N</p></notes></page>
<spreadsheet><table name="S"><table-row number-rows-repeated="9"><table-cell value="1.5" number-columns-repeated="2">
<p>1</p></table-cell></table-row></table></spreadsheet></body></document>"""
ELEMENTS = "p r t del ins vanish c v f row si xf cellXfs comment text sheet sldId Relationship table-cell change style"
TOKENS = [
    *(
        form.format(tag).encode()
        for tag in ELEMENTS.split()
        for form in ("<{0}/>", "<{0}>1</{0}>", "<{0}><{0}/></{0}>")
    ),
    *(b' t="s"', b' s="1"', b"../", b"inf", b"nan", b"<!DOCTYPE a [<!ENTITY b 'c'>]>", b"&b;", b"_xD800_"),
    *(
        b" 1 0 R ",
        b" 4 0 R ",
        b" null ",
        b"/Kids [",
        b"/EF 1 ",
        b"/Filter /FlateDecode ",
        b"<<",
        b">>",
        b"/Encrypt 1 0 R ",
    ),
]


def zipped(members: dict[str, bytes]) -> bytes:
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)
    return file.getvalue()


def unzipped(data: bytes) -> dict[str, bytes]:
    """Return the members, without the large templates that would take most of each run."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    return {
        e.filename: archive.read(e) for e in archive.infolist() if e.file_size < 6000 and "Layout" not in e.filename
    }


def samples() -> list[bytes]:
    memo, deck, book, paper = docx.Document(), pptx.Presentation(), openpyxl.Workbook(), pypdf.PdfWriter()
    memo.add_comment(memo.add_paragraph("One").runs, "Two")
    deck.slides.add_slide(deck.slide_layouts[1]).notes_slide.notes_text_frame.text = "Notes"
    book.active.append(["One", 2.5, "=A1"])
    book.active["B1"].number_format, book.active["A1"].comment = "yyyy-mm-dd", Comment("Two", "A")
    (stream := DecodedStreamObject()).set_data(b"BT (One) Tj ET")
    paper.add_blank_page(99, 99).replace_contents(stream)
    paper.add_annotation(0, Text(rect=(0, 0, 9, 9), text="Two"))
    paper.add_attachment("a.txt", b"Three")
    files = [io.BytesIO() for _ in range(5)]
    for save, file in zip((memo.save, deck.save, book.save, paper.write), files, strict=False):
        save(file)
    with tarfile.open(fileobj=files[4], mode="w") as archive:
        (entry := tarfile.TarInfo("é.txt")).size = 2
        archive.addfile(entry, io.BytesIO(b"Hi"))
    *office, pdf, tar = (file.getvalue() for file in files)
    odf = zipped({"content.xml": ODF.encode(), "META-INF/manifest.xml": b"<a/>"})
    return [
        *(zipped(unzipped(data)) for data in office),
        odf,
        pdf,
        tar[:2560],
        gzip.compress(tar, mtime=0),
        zipped({"a": pdf}),
    ]


def mutator(rng: random.Random, data: bytes) -> bytes:
    if not data.startswith(b"PK") or rng.random() < 0.15:
        return mutate(rng, data, TOKENS)
    members = unzipped(data)
    content = members[name := rng.choice(list(members))]
    if rng.random() < 0.5:
        members[name] = mutate(rng, content, TOKENS)
    else:  # keeps the XML well-formed more often than not
        edge = content.find(b">", rng.randrange(len(content))) + 1
        members[name] = content[:edge] + rng.choice(TOKENS) + content[edge:]
    return zipped(members)


if __name__ == "__main__":
    fuzz(read_draft, samples(), mutator=mutator)
