"""Outlook messages and Excel 97 workbooks, with a term in each hiding place."""

import datetime
from email.message import EmailMessage

import compressed_rtf
import olefile
import pytest
import xlrd
import xlwt

from gate.errors import GateError
from gate.formats import read_draft
from tests.formats.compound_files import compound, message, record, text_box, workbook

NAME = "Amber Kestrel"
TERM = "term.kestrel"
RTF = compressed_rtf.compress(rb"{\rtf1\ansi Amber {\b Kes}trel}")
HTML_IN_RTF = rb"{\rtf1\ansi\fromhtml1 {\*\htmltag64 <p>}Amber {\*\htmltag84 <b>}\htmlrtf {\b \htmlrtf0 Kestrel}}"


@pytest.mark.parametrize(
    ("tree", "part"),
    [
        (message({0x0037: NAME, 0x0E1D: NAME}), "subject"),
        (message({0x1000: NAME}), "body"),
        (message({0x1013: b"<p>Amber <b>Kestrel</b>"}), "html body"),
        (message({0x1013: "<p>Amber <b>Kestrel</b>"}), "html body"),
        (message({0x1009: RTF}), "rtf body"),
        (message({0x1009: compressed_rtf.compress(HTML_IN_RTF)}), "rtf body"),
        (message({0x8004: NAME}), "properties"),
        (message({0x007D: f"X-Project: {NAME}\r\n\r\n"}), "X-Project header"),
        (message(recipients=[(2, NAME, "a@far.example")]), "Cc header"),
        (message(attachments=[(f"{NAME}.txt", b"Hello")]), f"{NAME}.txt, file name"),
        (message(attachments=[("q3.xls", compound(workbook(NAME)))]), "q3.xls, Q3!C7"),
        (message(attachments=[("Old", message({0x0037: NAME}))]), "Old, subject"),
        (workbook(NAME), "Q3!C7"),
        (workbook(number_format=f'd "{NAME}"'), "styles"),
        (workbook(title=NAME), "sheet names"),
        (workbook(header=f"&C&B{NAME}"), "headers and footers"),
        (workbook(records=text_box(NAME)), "text boxes"),
        (workbook(records=text_box(NAME, as_comment=True)), "Q3!C7 comment"),
        (workbook(records=record(0x100D, b"\0\0\x0d\0" + NAME.encode())), "chart"),
        (workbook(xlwt.Formula(f'IF(A1;"{NAME}";1)')), "formulas"),
        (workbook() | {"\x05SummaryInformation": b"\x1e\0" + NAME.encode()}, "properties"),
        (workbook() | {"MBD0001": workbook(NAME)}, "embedded file, Q3!C7"),
    ],
)
def test_a_term_is_found_and_its_place_named(guardian, tree, part):
    findings = guardian.check(compound(tree)).findings
    assert [(finding.rule, finding.part) for finding in findings] == [(TERM, part)]


@pytest.mark.parametrize("tree", [message({0x0037: "Lunch", 0x1000: "At noon?"}), workbook()])
def test_a_clean_file_has_no_findings(found, tree):
    assert found(compound(tree)) == set()


def test_the_colours_of_number_formats_are_no_words():
    assert not any("Red" in part.text for part in read_draft(compound(workbook(1, "[Red]0"))).parts)


def test_text_is_read_in_the_code_page_of_the_message(found):
    tree = message({0x3FFD: 1254, 0x1000: bytearray("kırlangıç".encode("cp1254"))})
    assert found(compound(tree)) == {("term.other", "body")}


@pytest.mark.parametrize(
    ("hidden", "rules"), [("b@mill.example", set()), ("b@far.example", {TERM}), ("/O=MILL/CN=B", {TERM})]
)
def test_every_recipient_is_a_reader_as_in_any_mail(guardian, hidden, rules):
    tree = message({0x1000: NAME}, [(1, "A", "a@mill.example"), (3, "B", hidden)])
    mail = EmailMessage()
    mail["To"], mail["Bcc"] = "a@mill.example", hidden
    mail.set_content(NAME)
    for draft in (compound(tree), mail):
        assert {finding.rule for finding in guardian.check(draft).findings} == rules


def test_the_recipients_of_an_attached_message_are_only_content():
    inner = message({0x1000: "Hi"}, [(1, "B", "b@far.example")])
    draft = read_draft(compound(message({}, [(1, "A", "a@mill.example")], [("Old", inner)])))
    assert (list(draft.recipients), draft.channel) == (["a@mill.example"], "email")


def test_a_date_is_read_as_a_date():
    draft = read_draft(compound(workbook(datetime.date(2031, 3, 4), "dd/mm/yyyy")))
    assert "2031-03-04" in [part.text for part in draft.parts]


def test_what_cannot_be_read_is_named_once(found):
    assert found(compound(message({0x1009: RTF[:-3]}))) == {("input.malformed", "rtf body")}
    assert found(compound({"Workbook": record(0x809, bytes(16)) + record(0x2F, bytes(6))})) == {
        ("input.locked", "body")
    }
    assert found(compound({"WordDocument": NAME.encode()})) == {("input.binary", "body"), (TERM, "body")}


@pytest.mark.parametrize("tree", [message({0x1000: NAME}, [(1, "A", "a@far.example")]), workbook(NAME)])
def test_a_file_that_is_cut_short_never_passes(found, tree):
    data = compound(tree)
    for end in range(8, len(data), 97):
        assert found(data[:end])


def test_a_recipient_lost_to_damage_counts_as_the_public(found):
    data = compound(message({0x1000: NAME}, [(1, "A", "a@mill.example"), (3, "B", "b@far.example")]))
    child = data.index("__recip_version1.0_#00000001".encode("utf-16-le")) + 76
    assert {rule for rule, _ in found(data[:child] + b"\xff" * 4 + data[child + 4 :])} == {TERM, "input.malformed"}


@pytest.mark.parametrize(
    ("library", "name"), [(olefile, "OleFileIO"), (xlrd, "open_workbook"), (compressed_rtf, "decompress")]
)
def test_running_out_of_memory_is_not_taken_for_damage(guardian, monkeypatch, library, name):
    def fail(*_, **__):
        raise MemoryError

    data = compound(message({0x1009: RTF}, attachments=[("a.xls", compound(workbook()))]))
    monkeypatch.setattr(library, name, fail)
    with pytest.raises((MemoryError, GateError)):
        guardian.check(data)
