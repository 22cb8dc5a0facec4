"""PDFs whose words are placed, wrapped and left behind as real programs do it."""

import io
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pypdf
import pytest

import gate
from gate.formats.pdf import objects, pdfium

TERM = "term.kestrel"
FONTS = "/Resources<</Font<</F 3 0 R>>>>"
COURIER = "<</Type/Font/Subtype/Type1/BaseFont/Courier>>"


def stream(content, keys=""):
    return f"<<{keys}/Length {len(content)}>>\nstream\n{content}\nendstream"


def page(contents, keys=FONTS):
    return f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents {contents} 0 R{keys}>>"


def pdf(*drawings, font=COURIER, extra=(), keys="", resources=FONTS):
    """The extra objects are numbered from 4."""
    first = 4 + len(extra)
    kids = " ".join(f"{first + 2 * index} 0 R" for index in range(len(drawings)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(drawings)}>>", font, *extra]
    for drawing in drawings:
        objects += [page(len(objects) + 2, resources + keys), stream(drawing)]
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    return f"{body}{table}trailer<</Size {len(objects) + 1}/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF".encode()


def placed(*words):
    return " ".join(f"BT /F 10 Tf {x} {y} Td ({text}) Tj ET" for x, y, text in words)


PLAIN = placed((50, 700, "Amber Kestrel"))
TABLE = placed((50, 700, "Rollout of Amber"), (250, 700, "3 March"), (50, 688, "Kestrel in the north"))


@pytest.mark.parametrize(
    "drawing",
    [
        placed((50, 700, "Amber"), (86, 700, "Kestrel"), (134, 700, "on"), (152, 700, "Friday")),
        placed(*((50 + 6 * at, 700, letter) for at, letter in enumerate("the amber kestrel plan") if letter != " ")),
        TABLE,
        f"0 1 -1 0 800 0 cm {TABLE}",
        placed((50, 688, "Kestrel in the north"), (50, 700, "Rollout of Amber")),
        placed((50, 700, "Amber Kes-"), (250, 700, "3 March"), (50, 688, "trel in the north")),
        placed((50, 9000, "Amber Kestrel")),
        f"3 Tr {PLAIN}",
    ],
    ids=["words", "letters", "table", "turned", "upwards", "hyphen", "off the page", "invisible"],
)
def test_a_term_is_found_once_however_it_is_placed(guardian, drawing):
    assert [(f.rule, f.part) for f in guardian.check(pdf(drawing)).findings] == [(TERM, "page 1")]


def test_lines_far_apart_in_a_column_are_not_joined(found):
    assert found(pdf(placed((50, 700, "Amber"), (250, 700, "3 March"), (50, 600, "Kestrel")))) == set()


def test_a_term_runs_over_a_page_break_past_its_number_and_running_head(found):
    first = placed((50, 80, "We finish the Amber"), (300, 40, "1"))
    second = placed((50, 770, "Quarterly report"), (50, 730, "Kestrel rollout"))
    assert found(pdf(first, second)) == {(TERM, "page 1")}


def test_positions_count_within_the_page(guardian):
    (finding,) = guardian.check(pdf(placed((50, 700, "Hello")), placed((50, 700, "An Amber Kestrel")))).findings
    assert (finding.part, finding.start, finding.end, finding.line) == ("page 2", 3, 16, 1)


@pytest.mark.parametrize("glyphs", [["ش", "ا", "ه", "ی", "ن", " ", "آ", "ب", "ی"], ["م", "ی", "لا", "د"]])
def test_persian_is_read_from_right_to_left(glyphs):
    codes = " ".join(f"<{65 + at:02x}> <{glyph.encode('utf-16-be').hex()}>" for at, glyph in enumerate(glyphs))
    letters = stream(f"begincmap {len(glyphs)} beginbfchar {codes} endbfchar endcmap")
    drawing = placed((50, 700, "".join(chr(65 + at) for at in reversed(range(len(glyphs))))))
    data = pdf(drawing, font=COURIER.replace(">>", "/ToUnicode 4 0 R>>"), extra=[letters])
    report = gate.Gate.from_dict({"version": 1, "terms": [{"match": "".join(glyphs)}]}).check(data)
    assert [(finding.action, finding.text) for finding in report.findings] == [("block", "".join(glyphs))]


@pytest.mark.parametrize(
    ("extra", "part"),
    [
        (["<</Subtype/Text/Contents(Not Amber Kestrel)>>"], "unused objects"),
        (["(Amber Kestrel)"], "unused objects"),
        ([page(5), stream(PLAIN)], "unused page 1"),
        ([stream(PLAIN)], "unused page 1"),
        ([stream("Amber Kestrel", "/Type/EmbeddedFile")], "unused attachment"),
        (["<</F(a.txt)/EF<</F 5 0 R>>>>", stream("Amber Kestrel", "/Type/EmbeddedFile")], "a.txt"),
    ],
)
def test_what_was_removed_but_is_still_in_the_file_is_read(found, extra, part):
    assert found(pdf(placed((50, 700, "Hello")), extra=extra)) == {(TERM, part)}


def test_a_font_that_does_not_name_its_letters_is_reported(found):
    font = COURIER.replace(">>", "/Encoding<</Differences[65/g1/g2/g3]>>>>")
    assert found(pdf(placed((50, 700, "ABC CBA")), font=font)) == {("input.encoding", "page 1")}


def test_the_words_of_a_stamp_are_read(found):
    look = stream(PLAIN, f"/Subtype/Form/BBox[0 0 600 800]{FONTS}")
    stamp = "/Annots[<</Subtype/Stamp/Rect[0 0 600 800]/AP<</N 4 0 R>>>>]"
    assert found(pdf(placed((50, 100, "Hello")), extra=[look], keys=stamp)) == {(TERM, "drawn annotation 1")}


def test_forms_that_multiply_past_the_limit_are_refused(found):
    def form(inner):
        return stream("/X Do /X Do", f"/Subtype/Form/BBox[0 0 9 9]/Resources<</XObject<</X {inner} 0 R>>>>")

    forms = [*(form(5 + level) for level in range(28)), stream(PLAIN, f"/Subtype/Form/BBox[0 0 9 9]{FONTS}")]
    data = pdf("/X Do", extra=forms, resources="/Resources<</XObject<</X 4 0 R>>>>")
    with pytest.raises(gate.InputError, match="page of more than 16 MB"):
        found(data)


@pytest.mark.parametrize(
    "failing", ["pypdf.PdfReader.read", "pypdf.PageObject.get_contents", "pypdf.generic.DecodedStreamObject.get_data"]
)
def test_running_out_of_memory_is_an_error_and_not_damage(guardian, monkeypatch, failing):
    def exhausted(*_):
        raise MemoryError

    monkeypatch.setattr(failing, exhausted)
    with pytest.raises(gate.GateError, match="out of memory"):
        guardian.check(pdf(PLAIN))


@pytest.mark.skipif(sys.platform != "linux", reason="needs `ulimit -v`")
def test_a_large_drawing_never_passes_for_want_of_memory(write):
    writer = pypdf.PdfWriter(clone_from=io.BytesIO(pdf("1 1 m 2 2 l S\n" * 150_000 + PLAIN)))
    writer.pages[0].compress_content_streams()
    writer.write(write("plan.pdf", b""))
    write("gate.toml", 'version = 1\n[[terms]]\nmatch = "Amber Kestrel"\n')
    done = subprocess.run(["sh", "-c", "ulimit -v 122880; gate check plan.pdf"], capture_output=True, timeout=120)
    assert done.returncode in (1, 2)


def test_many_threads_read_at_once(found):
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(found, [pdf(TABLE)] * 40)) == [{(TERM, "page 1")}] * 40


def reading_elsewhere(until, seconds):
    started = threading.Event()

    def hold():
        with pdfium._locked("other"):
            started.set()
            until.wait(seconds)

    (thread := threading.Thread(target=hold)).start()
    started.wait()
    return thread


def test_waiting_for_another_thread_has_a_deadline(found, monkeypatch):
    monkeypatch.setattr(pdfium, "LOCK_SECONDS", 0.01)
    thread = reading_elsewhere(done := threading.Event(), 60)
    with pytest.raises(gate.InputError, match="another thread"):
        found(pdf(PLAIN))
    done.set()
    thread.join()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_child_forked_while_a_thread_reads_can_read_too(found):
    thread = reading_elsewhere(threading.Event(), 0.3)
    if not (child := os.fork()):
        try:
            os._exit(0 if found(pdf(PLAIN)) == {(TERM, "page 1")} else 1)
        finally:
            os._exit(2)
    thread.join()
    assert os.waitpid(child, 0)[1] == 0
    assert found(pdf(PLAIN)) == {(TERM, "page 1")}


def test_a_file_that_would_take_quadratic_time_to_repair_is_given_up_on():
    whole = pdf("BT /F 12 Tf 50 700 Td (Hello) Tj ET")
    unclosed = b"trailer<</A 1 0 0 0\n" * 400
    body = whole[: whole.rindex(b"endobj")] + b"endobj\n"
    damaged = body + unclosed + b"trailer<</Root 1 0 R>>\nstartxref\n99\n%%EOF"
    with pytest.raises(OSError, match="read too often"):
        objects._opened(damaged)
    assert [f.rule for f in gate.Gate.from_dict({}).check(damaged).findings] == ["input.malformed"]
