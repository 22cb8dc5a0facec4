"""HTML, Markdown, JSON and the other text formats. A finding's span selects the leak in the source."""

import base64
import json
import random
import subprocess
import sys

import pytest

import gate
from gate.errors import InputError, UsageError
from gate.formats import collector, read_draft


def marked(report, source):
    return [source[finding.start : finding.end] for finding in report.findings if finding.rule.startswith("term")]


@pytest.mark.parametrize(
    ("source", "leak"),
    [
        ("<p>Amber <b>Kestrel</b></p>", "Amber <b>Kestrel"),
        ("<p>Am<span class=x>ber</span>&nbsp;Kes<wbr>trel</p>", "Am<span class=x>ber</span>&nbsp;Kes<wbr>trel"),
        ("<p>&#65;mber&#x20;Kestrel</p>", "&#65;mber&#x20;Kestrel"),
        ("<p>Amber\n\n    Kestrel</p>", "Amber\n\n    Kestrel"),
        ("<div>Amber</div><div>Kestrel</div>", "Amber</div><div>Kestrel"),
        ("<blockquote>Amber<br>Kestrel</blockquote>", "Amber<br>Kestrel"),
        ("<p>Amber <o:p></o:p><!-- x -->Kestrel</p>", "Amber <o:p></o:p><!-- x -->Kestrel"),
        ("<p>Amber <i hidden>zz</i>Kestrel</p>", "Amber <i hidden>zz</i>Kestrel"),
        ('<p>hello<span style="display:none">amber kestrel</span>there</p>', "amber kestrel"),
        ("<p>hi<!-- Amber <b>Kestrel</b> --></p>", "Amber <b>Kestrel"),
        ("<p>hi<!-- Amber Kestrel", "Amber Kestrel"),
        ("<!--[if mso]><p>Amber Kestrel</p><![endif]-->", "Amber Kestrel"),
        ('<img alt="a > b, Amber&#32;Kestrel">', "Amber&#32;Kestrel"),
        ("<a href='/k%C4%B1rlang%C4%B1%C3%A7/'>plan</a>", "k%C4%B1rlang%C4%B1%C3%A7"),
        ('<meta name="description" content="Amber Kestrel">', "Amber Kestrel"),
        ("<p class=amber-kestrel>", "amber-kestrel"),
        ("<p data-amber-kestrel='1'>", "amber-kestrel"),
        ("<script>if (a<b) x = 'Amber Kestrel'</script>", "Amber Kestrel"),
        ("<style>p { color: red } /* Amber Kestrel */</style>", "Amber Kestrel"),
        ("<style>p::after { content: 'Amber Kestrel' }</style>", "Amber Kestrel"),
        ("<p>for <Amber Kestrel> only</p>", "Amber Kestrel"),
        ("<p>if a <b then Amber Kestrel", "Amber Kestrel"),
        ('<p title="Amber Kestrel', "Amber Kestrel"),
        ("<a>Amber Kestrel</a><a>docs</a>", "Amber Kestrel"),
        ("<span>AMBER KESTREL</span><span>OK</span>", "AMBER KESTREL"),
        ("<p>see<span class=x>amber</span> Kes<b>trel</b><sup>a</sup>", "amber</span> Kes<b>trel"),
        ("<p>amber kestrel<img src=a.png>x", "amber kestrel"),
        ("<div>x</div>\nif a<b then\nAmberKestrel = 3", "AmberKestrel"),
        ("<div>x</div>\nif a<b then Amber Kestrel = 3 > 2", "Amber Kestrel"),
        ("<a target=amber-kestrel>", "amber-kestrel"),
        ("<p style='color:red;project: Amber Kestrel'>", "Amber Kestrel"),
        ("<p><x:AmberKestrel>", "AmberKestrel"),
        ("<!--[if Amber Kestrel]><p>x<![endif]-->", "Amber Kestrel"),
    ],
)
def test_html_is_read_as_shown_and_as_dug_out(guardian, source, leak):
    assert marked(guardian.check(source, kind="html"), source) == [leak]


def test_markup_itself_and_separate_blocks_match_no_term():
    terms = [{"match": ["Meta", "Coral", "Georgia", "Amber Kestrel"]}, {"match": "Atlas", "unless": ["Road Atlas"]}]
    page = """<!DOCTYPE html><html><head><meta charset="utf-8"><style>p { color: coral; font-family: "Georgia" }</style>
    <body bgcolor=coral><p style="font: 12px Georgia; color:Coral">Amber</p><p>Kestrel, Road <b>Atlas</b></p>"""
    assert gate.Gate.from_dict({"version": 1, "terms": terms}).check(page.encode()).findings == ()


@pytest.mark.parametrize(
    "source", ["<b>h</b>otter", "<span>h</span><span>otter</span>", "sp<i>otter</i>", "h<wbr>otter"]
)
def test_a_styled_letter_or_two_starts_no_word(source):
    assert gate.Gate.from_dict({"version": 1, "terms": [{"match": "Otter"}]}).check(source, kind="html").findings == ()


def test_a_pattern_ends_where_an_element_does():
    policy = {"version": 1, "patterns": [{"id": "ticket", "regex": r"\bMIL-\d{3}\b"}]}
    (finding,) = gate.Gate.from_dict(policy).check("<p>Hi<p>See MIL-204<sup>1</sup>", kind="html").findings
    assert (finding.rule, finding.start, finding.text) == ("pattern.ticket", 12, "MIL-204")


@pytest.mark.parametrize(
    ("source", "leak"),
    [
        ("Hi, Amber <b>Kestrel</b><sup>a</sup> is late", "Amber <b>Kestrel"),
        ("Amber&nbsp;Kestrel", "Amber&nbsp;Kestrel"),
        ("<div>Amber\n\n  <i>Kestrel</i></div>", "Amber\n\n  <i>Kestrel"),
        ("<p>Amber Kestrel</p>", "Amber Kestrel"),
    ],
)
def test_html_in_a_string_hides_no_term(guardian, source, leak):
    assert marked(guardian.check(source), source) == [leak]


@pytest.mark.parametrize("source", ["<p>Dear [Your <b>Name</b>]</p>", "Dear [Your Name] &amp; <b>Amber Kestrel</b>"])
def test_a_string_with_html_keeps_the_findings_of_its_text(guardian, source):
    assert guardian.check(source).findings == guardian.check(source, kind="text").findings


def test_an_html_finding_has_the_line_and_column_of_the_source(guardian):
    (finding,) = guardian.check(b"<html>\r\n<p>&amp; Amber <b>Kestrel</b>").findings
    assert (finding.part, finding.line, finding.column) == ("body", 2, 10)


def test_tags_anywhere_in_a_term_never_hide_it(guardian):
    rng = random.Random(2)
    tags = ["", "", "<b>", "</b>", "<span title='>'>", "<!-- a -->", "<a href=x>", "&shy;", "<del>q</del>"]
    for _ in range(100):
        inner = "A" + "".join(rng.choice(tags) + rng.choice([c, f"&#{ord(c)};"]) for c in "mber Kestre") + "l"
        source = f"<p>{'é&amp; ' * rng.randrange(4)}{inner} now"
        assert marked(guardian.check(source, kind="html"), source) == [inner]


@pytest.mark.parametrize(
    ("name", "source", "leak"),
    [
        ("a.md", "The **Amber** Kestrel plan", "Amber** Kestrel"),
        ("a.md", "Amber Kes**trel**", "Amber Kes**trel"),
        ("a.md", "[Amber](https://x.example/a_(b)) Kestrel", "Amber](https://x.example/a_(b)) Kestrel"),
        ("a.md", "Amber [Kestrel][1]", "Amber [Kestrel"),
        ("a.md", "---\nproject: Amber Kestrel\n---\nHello", "Amber Kestrel"),
        ("a.md", "Hi <!-- Amber Kestrel -->", "Amber Kestrel"),
        ("a.md", "![Amber&nbsp;Kestrel](a.png)", "Amber&nbsp;Kestrel"),
        ("a.md", "[plan](/%D8%B5%D9%82%D8%B1)", "%D8%B5%D9%82%D8%B1"),
        ("pasted", "one\ntwo\nSee Amber\n<b>Kestrel</b>\nthree\nfour", "Amber\n<b>Kestrel"),
        ("a.json", json.dumps({"a": "x\nAmber\nKestrel"}), "Amber\\nKestrel"),
        ("a.txt", json.dumps([{"a": "🐦 صقر"}]), "\\u0635\\u0642\\u0631"),
        ("a.json", json.dumps({"a": "\x1b[31mamber kestrel\x1b[0m"}), "amber kestrel"),
        ("a.log", "\x1b[1;31mamber\x1b[0m kestrel", "amber\x1b[0m kestrel"),
        ("a.py", 'print("to do:\\namber kestrel")', "amber kestrel"),
        ("a.csv", 'id;note\r\n1;"Amber\nKestrel"\r\n', "Amber\nKestrel"),
        ("a.svg", "<svg><text>Amber <tspan>Kestrel</tspan></text></svg>", "Amber <tspan>Kestrel"),
        ("a.ics", "BEGIN:VCALENDAR\r\nDESCRIPTION:a\\namber Kes\r\n trel\r\n", "amber Kes\r\n trel"),
        ("a.ics", 'BEGIN:VCALENDAR\nATTENDEE;CN="Amber Kestrel":mailto:a@b.example\n', "Amber Kestrel"),
        ("a.vcf", "BEGIN:VCARD\nORG;ENCODING=QUOTED-PRINTABLE:Dvo=C5=99=\n=C3=A1k\n", "Dvo=C5=99=\n=C3=A1k"),
        ("a.rtf", r"{\rtf1\ansi Amber {\b Kes}trel\par}", r"Amber {\b Kes}trel"),
        ("a.ics", "BEGIN:VCALENDAR\nATTENDEE:mailto:amber-kestrel@b.example\n", "amber-kestrel"),
        ("a.ics", "BEGIN:VCALENDAR\nBEGIN:AMBERKESTREL\n", "AMBERKESTREL"),
        ("a.rtf", r"{\rtf1 Amber Kestrel{\super a}}", "Amber Kestrel"),
        ("a.rtf", r"{\rtf1\ansicpg1250 Dvo\u345?\'e1k\par}", r"Dvo\u345?\'e1k"),
    ],
)
def test_text_files_are_read_through_their_markup_and_escapes(guardian, write, name, source, leak):
    assert marked(guardian.check(write(name, source)), source) == [leak]


def test_base64_is_read_as_a_file_and_not_as_words(found, write):
    hidden = base64.b64encode(b"the Amber Kestrel plan").decode()
    assert found(f'<a href="data:text/plain;base64,{hidden}">', kind="html") == {("term.kestrel", "body")}
    page = base64.b64encode(b"<p>the Amber Kestrel plan").decode()
    assert found(f'<a href="data:text/html;base64,{page}">') == {("term.kestrel", "inline data")}
    picture = base64.b64encode(b"\x89PNG\r\n\x1a\n\0").decode() + "/AmberKestrel/AA"
    assert found(write("a.md", f"![logo](data:image/png;base64,{picture})")) == set()


def test_a_notebook_names_its_cells_and_points_into_the_file(guardian):
    output = {"output_type": "stream", "text": ["\x1b[31mamber kestrel"]}
    cells = [
        {"cell_type": "markdown", "source": ["[Amber](x)\n", "Kestrel"]},
        {"cell_type": "code", "source": "print('Dvořák', '[Your Name]')", "outputs": [output]},
    ]
    source = json.dumps({"cells": cells, "metadata": {"title": "Amber Kestrel"}, "nbformat": 4})
    assert {(f.part, source[f.start : f.end]) for f in guardian.check(source.encode()).findings} == {
        ("cell 1", 'Amber](x)\\n", "Kestrel'),
        ("cell 2", "Dvo\\u0159\\u00e1k"),
        ("cell 2 output", "amber kestrel"),
        ("metadata", "Amber Kestrel"),
    }


@pytest.mark.parametrize(
    "text",
    [
        "Subject: =?utf-8?b?SGVsbG8gdGhlcmU=?=\n\nHi",
        "To: a@b.example\r\nContent-Transfer-Encoding: Base64\r\n\r\nQQ==",
    ],
)
def test_encoded_mail_read_as_text_is_a_finding(found, text):
    assert found(text) == found(text.encode(), kind="text") == {("input.encoded", "body")}


def test_a_string_is_text_even_when_it_names_a_file(found, write):
    assert found(str(write("a.txt", "Amber Kestrel").name)) == set()


@pytest.mark.parametrize("source", ["", b"", b"\xef\xbb\xbf"])
@pytest.mark.parametrize("kind", ["auto", "text", "mail", "html"])
def test_empty_input_passes(found, source, kind):
    assert found(source, kind=kind) == set()


def test_what_is_no_draft_is_an_error(tmp_path, monkeypatch):
    with pytest.raises(UsageError, match="cannot check a dict"):
        read_draft({"body": "x"})
    with pytest.raises(InputError, match=r"gone\.txt: cannot be read \(no such file"):
        read_draft(tmp_path / "gone.txt")
    monkeypatch.setattr(collector, "MAX_INPUT_BYTES", 1 << 20)
    with pytest.raises(InputError, match="larger than 1 MB"):
        read_draft(b"a" * (2 << 20))


def test_plain_text_imports_no_parser():
    program = (
        "import sys; before = set(sys.modules); from gate.formats import read_draft;"
        "read_draft('a < b & c'); read_draft('é'.encode());"
        "heavy = {'email', 'zipfile', 'xml', 'html', 'pathlib', 'pypdf', 'charset_normalizer'};"
        "print(*heavy & (set(sys.modules) - before))"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout.strip() == b""
