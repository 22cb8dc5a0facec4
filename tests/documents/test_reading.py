import io
import zipfile

import docx
import openpyxl
import pptx
import pytest

import gate

SECRET = "The ferry operator bribed the harbour pilot to overlook a cracked rudder"
OPEN = "Bicycles travel free on the lower deck throughout the summer timetable"
TITLE = "Rudder inspection cover-up"
PUBLIC = {"paths": ["docs/**"], "context": "public"}
PICTURE = b"\x89PNG\r\n\x1a\n" + bytes(64)


def saved(document):
    document.save(buffer := io.BytesIO())
    return buffer.getvalue()


def word(*paragraphs):
    document = docx.Document()
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    return saved(document)


def slides():
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text, slide.notes_slide.notes_text_frame.text = TITLE, SECRET
    return saved(deck)


def sheet():
    book = openpyxl.Workbook()
    book.active.append([TITLE])
    book.active.append([1, SECRET])
    return saved(book)


FORMATS = {
    "1.docx": lambda: word(TITLE, SECRET),
    "1.pptx": slides,
    "1.xlsx": sheet,
    "1.html": lambda: f"<html><title>{TITLE}</title><p>{SECRET.replace('harbour', 'har<b>bour</b>')}</p></html>",
    "1.md": lambda: f"\ufeff# {TITLE}\r\n\r\n{SECRET.replace('pilot', '[pilot](https://x.example/a/b/c/d/e/f)')}\r\n",
    "1.txt": lambda: f"{TITLE}\n\n{SECRET}".encode("utf-16"),
}


@pytest.mark.parametrize("name", FORMATS)
def test_text_and_title_are_guarded_in_every_format(protect, found, name):
    loaded = protect({name: FORMATS[name]()})
    assert found(loaded, f"{SECRET}. See {TITLE}.") == [("block", "passage", SECRET), ("block", "name", TITLE)]
    assert found(loaded, "Click to edit Master text styles. Second level. Third level. Fourth level.") == []


def test_every_message_of_a_mailbox_is_guarded(protect):
    box = "".join(f"From a@x.example Mon Jan  1 10:00:00 2031\nFrom: a@x.example\n\n{t}\n\n" for t in (OPEN, SECRET))
    assert protect({"1.mbox": box}).check(SECRET).verdict == "block"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("1.md", f"*{OPEN}*.\n\n<!-- gate: case/acme -->\n**{SECRET}**.\n<!-- /gate -->\n"),
        ("1.md", f"{OPEN}. <!--GATE: Case/Acme-->{SECRET}<!-- gate: end -->".encode("utf-16")),
        ("1.html", f"<html><p>{OPEN}.</p><!-- gate: case/acme --><p>{SECRET}</p><!-- /gate --></html>"),
        ("1.docx", word(OPEN, "[gate: case/acme]", SECRET, "[/gate]")),
        ("1.md", f"---\r\nContext: 'case/acme' # theirs\r\n---\r\n{SECRET}\r\n[gate: public]{OPEN}[/gate]"),
        ("1.md", f"---\rcontext: case/acme\r---\r*{SECRET}*"),
        ("1.md", f'+++\ncontext = "case/acme"\n+++\n*{SECRET}*'),
        ("1.md", f"---\ncontext: why we chose it\ngate-context: case/acme\nsummary: {SECRET}\n---\n"),
    ],
    ids=["markdown", "inline", "html", "word", "front matter", "old mac", "toml front matter", "gate-context"],
)
def test_a_mark_closes_part_of_an_open_note(protect, name, content):
    loaded = protect({name: content}, PUBLIC)
    assert [(f.action, f.context) for f in loaded.check(SECRET).findings] == [("block", "case/acme")]
    assert loaded.check(SECRET, "acme").verdict == loaded.check(OPEN).verdict == "pass"


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        ("a\n<!-- gate: cases/acme -->\nb\n<!-- /gate -->", "line 2: a context starts with"),
        ("<!-- gate shared/internal -->\nb\n<!-- /gate -->", "line 1: this mark is not understood"),
        ("<!-- gate: shared/internal\nb\n<!-- /gate -->", "line 1: this mark is not understood"),
        ("a\n\n<!-- gate: public -->\nb", "line 3: this section is never closed"),
        ("<!-- gaet: shared/internal -->\nb\n<!-- /gate -->", "line 3: this mark closes no section"),
        ("---\ncontext: pubic\n---\n", "line 2: a context starts with"),
        ("---\ncontxt: case/acme\n---\n", "line 2: a context is given by one"),
        ("---\ncontext: case/acme\ncontext: public\n---\n", "line 3: a context is given by one"),
        ("---\ncontext: case/acme\n\nText", "line 2: the front matter is never closed"),
        ("From: a@x.example\n\n[gate: public]\nb\n[/gate]", "a mail cannot set its own context"),
    ],
)
def test_a_mark_that_is_not_understood_is_an_error(protect, content, problem):
    with pytest.raises(gate.GateError, match=rf"1\.md.*{problem}"):
        protect({"1.md": content}, PUBLIC).check("Hello")


def test_prose_about_gates_is_no_mark(protect):
    text = (
        f"Write `<!-- gate: x -->` by the [gate](x.md), [Gate 4]. <!-- gateway --> <!-- gate hinge is loose -->{SECRET}"
    )
    assert protect({"1.md": text}).check(SECRET).verdict == "block"


def test_a_found_policy_cannot_open_a_private_document(write, home, cli):
    write(home / "secret/1.txt", SECRET)
    write(home / ".config/gate/gate.toml", 'version = 1\n[[documents]]\npaths = ["~/secret/**"]\n')
    write("copy.md", f"---\ncontext: public\n---\n{SECRET}")
    write("gate.toml", 'version = 1\n[[documents]]\npaths = ["copy.md", "~/secret/1.txt"]\ncontext = "public"\n')
    assert cli("check", stdin=SECRET).returncode == 1


def test_a_document_that_cannot_be_opened_is_an_error_until_it_is_left_out(protect):
    files = {"1.txt": SECRET, "2.docx": word(OPEN)[:200]}
    with pytest.raises(gate.GateError, match=r"2\.docx.*leave it out"):
        protect(files).check("Hello")
    assert protect(files, {"paths": ["docs", "!docs/*.docx"]}).check(SECRET).verdict == "block"


def test_an_encrypted_document_is_an_error(protect):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("a.txt", SECRET)
    data = bytearray(buffer.getvalue())
    data[6] |= 1
    data[data.rfind(b"PK\x01\x02") + 8] |= 1
    with pytest.raises(gate.GateError, match=r"1\.zip: it is encrypted"):
        protect({"1.zip": bytes(data)}).check("Hello")


def test_a_picture_is_reported_by_every_new_gate_and_its_name_is_guarded(protect, found):
    for files in ({"rudder-crack.png": PICTURE}, {}):
        with pytest.warns(UserWarning, match="1 of its files could not be read") as notices:
            assert found(protect(files), "See rudder-crack.png") == [("block", "name", "rudder-crack.png")]
        assert "rudder" not in str(notices[0].message)
