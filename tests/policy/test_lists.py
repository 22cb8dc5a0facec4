import random
import re
import warnings

import pytest

from gate import Gate, GateError
from gate.detect.scanner import Scanner
from gate.detect.terms.find import Term, TermSet
from gate.match import Cause
from gate.policy.lists import read_list
from gate.policy.load import load_policy
from gate.text.fold import Folded

CLEAN = "match,type,say,case_sensitive\nKırlangıç,1,,\nAtlas,2,the search,true\n"


def findings(write, name, content):
    write(name, content)
    report = Gate.from_dict({"include": [name]}).check("kırlangıç, Atlas, atlas, #war-room, match")
    return [(finding.text, finding.type, finding.say) for finding in report.findings]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        CLEAN.encode("utf-16-be"),
        CLEAN.replace("\n", "\r"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Codenames, 2027\n,,,\n" + CLEAN + ",,,\n\n",
        'Match , Type, SAY, Case sensitive,\n "Kırlangıç", 1.0\nAtlas, Type 2, the search, TRUE,\n',
        CLEAN + CLEAN,
    ],
)
@pytest.mark.parametrize("name", ["list.csv", "LIST.TSV"])
def test_a_table_reads_the_same_however_it_was_saved(write, name, content):
    assert findings(write, name, content) == [("kırlangıç", 1, None), ("Atlas", 2, "the search")]


def test_a_text_list_has_a_term_a_line(write):
    content = "\ufeff# match these\r\n\r\n  Kırlangıç \r\n#war-room"
    assert [text for text, _, _ in findings(write, "list.txt", content)] == ["kırlangıç", "#war-room"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "lists no term"),
        ("match\n\n", "lists no term"),
        ("Zebu\nYak\n", "no row has a `match` column"),
        ("match,contxt\nZebu,personal\n", "line 1: column 2 is not a key"),
        ("match\nZebu, Inc\n", "line 2: a cell has no column name"),
        ('match\n"Zebu\nYak\n', "line 2: a quoted cell is not closed"),
        ("match,type\n\nYak,1\nZebu,high\n", "line 4, type: write a whole number"),
        ("match,say\n,Zebu\n", "line 2, match: this key is required"),
        ("match\nZebuğ\n".encode("cp1254"), "save it as UTF-8"),
    ],
)
def test_a_bad_table_names_the_line_but_no_term(write, content, message):
    with pytest.raises(GateError, match=r"list\.csv") as raised:
        findings(write, "list.csv", content)
    assert message in str(raised.value)
    assert "Zebu" not in str(raised.value)


def test_repeated_rows_load_once(write):
    path = write("list.csv", "match,unless\n" + "Zebu,\nYak,Big Yak\n" * 50)
    assert [term.spellings for term in load_policy(str(path)).terms] == [["Zebu"], ["Yak"]]


def matched(write, name, content, draft="The Amber Kestrel and Zebu plans, Inc. or not, in billing."):
    write(name, content)
    with warnings.catch_warnings(record=True) as notices:
        warnings.simplefilter("always")
        report = Gate.load(name).check(draft)
    return [finding.text for finding in report.findings], " ".join(str(notice.message) for notice in notices)


@pytest.mark.parametrize(
    "line",
    ["- {}", "* [x] {}", "•\t{}", "•{}", "12. {}", "(a) {}", "1.2) {}", "> {}", '"{}"', "“{}”,", "- `{}`", "**{}**",
     "{} # billing", "{}\t// billing, later", "- '{}' # billing", "{};", "7\t{}\tyes", "| {} |", "✅ {}", "⚠️ {}",
     "\uf0d8 {}", "[[{}]]", "- [{}](https://wiki.example/a)", "{} <!-- billing -->", r"\b{}\b", "{}    # billing"],
)  # fmt: skip
def test_a_line_matches_without_its_decoration(write, line):
    content = f"{line.format('Amber Kestrel')}\n---\n{line.format('Zebu')}\n"
    assert matched(write, "list.txt", content) == (["Amber Kestrel", "Zebu"], "")


@pytest.mark.parametrize(
    "content",
    ["Amber Kestrel, Zebu", "Amber Kestrel\tZebu\r\n".encode("utf-16"),
        "Amber Kestrel (old)\nZebu", "-Zebu\nAmber Kestrel",
     "Zebu - billing\nAmber Kestrel", "Names: Zebu; Amber Kestrel", "Zebu #billing\nAmber Kestrel",
     "Codenames:\n\nZebu\nAmber Kestrel", "Zebu*\nAmber Kestrel", "1 Zebu\n2 Amber Kestrel",
     "1.1 Zebu\n1.2 Amber Kestrel", "o Zebu\no Amber Kestrel", "Zebu™\nAmber Kestrel?", "Zebu 🚀\nAmber Kestrel",
     "Zebu     Amber Kestrel", "Zebu • Amber Kestrel", "Zebu / Amber Kestrel",
     "1. Zebu 2. Amber Kestrel", "Zebu (aka Amber Kestrel)",
     "Zebu(billing)\nAmber Kestrel—billing", "Zebu (billing) - old\nAmber Kestrel- billing",
     '- name: Zebu\nmatch = "Amber Kestrel"'],
)  # fmt: skip
def test_an_ambiguous_line_matches_both_ways_and_is_named(write, content):
    found, notice = matched(write, "list.txt", content)
    assert found == ["Amber Kestrel", "Zebu"]
    assert re.search(r"list\.txt: (line 1|lines 1, 2): matched", notice)
    assert "Zebu" not in notice


@pytest.mark.parametrize(
    "line", ['"Zebu, Amber"', "Zebu, Inc.", "1,000 Zebu", "Zebu#", "7 Zebu\n9 Amber", "Zebu  Amber", "A(1)"]
)
def test_one_name_with_punctuation_is_not_cut(write, line):
    assert matched(write, "list.txt", line) == ([], "")


def test_quoted_names_on_one_line_match_each(write):
    assert matched(write, "list.txt", '"Zebu" "Amber Kestrel"') == (["Amber Kestrel", "Zebu"], "")


@pytest.mark.parametrize("line", ["1 - Zebu", "1: Zebu", "Codename: Zebu"])
def test_the_number_or_label_before_a_name_is_no_term(write, line):
    assert matched(write, "list.txt", line, "Codename 1 is Zebu")[0] == ["Zebu"]


@pytest.mark.parametrize("name", ["list.txt", "list.csv"])
def test_an_unknown_column_is_left_out_with_a_notice(write, name):
    found, notice = matched(write, name, "Match\tNotes\r\nZebu\tbilling\r\n".encode("utf-16"))
    assert found == ["Zebu"]
    assert "line 1: column 2 left out" in notice


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (r"{\rtf1\ansi Zebu\par}", "line 1: this is RTF"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 5\n", "line 1: this is a Git LFS pointer"),
        ("Yak\nZeb\ufffd\n", "line 2: a letter was lost"),
        ("Yak\n...\n", "line 2, match: a term needs a letter"),
    ],
)
def test_what_can_never_match_is_an_error_that_names_its_line(write, content, message):
    with pytest.raises(GateError, match=message):
        matched(write, "list.txt", content)


def is_found(spellings, draft):
    terms, text = TermSet([Term(spellings, Cause("term", 2, "block", None, ""))]), Folded(draft)
    return bool(terms.find(text, Scanner(terms.keys).hits(text.lower)))


def test_a_list_matches_all_that_its_lines_match_when_taken_literally():
    rng = random.Random(5)
    pieces = ["Zebu", "Yak", "amber", "Ltd", "7", "X", "C++", ".NET", "青鷺", " ", " ", ", ", "- ",
        "1. ", '"', "'", " # ",
              "#", "\t", "(", ")", ": ", "*", "|", "•", "[", "]", " / ", ";"]  # fmt: skip
    for _ in range(1500):
        line = "".join(rng.choices(pieces, k=rng.randint(1, 6))).strip()
        if not re.search(r"\w", line) or re.match(r"#+\s", line):
            continue
        spellings = [spelling for _, term in read_list(line, "list.txt").rows for spelling in term["match"]]
        for draft in (line, line.upper(), line.replace(" ", "_"), line.replace(" ", ""), re.sub("[#*,]", "", line)):
            assert is_found(spellings, draft) or not is_found([line], draft), (line, draft)


def test_doctor_shows_terms_as_they_were_understood(write, cli):
    write("list.txt", '- "Amber Kestrel"\n2. Zebu\n')
    assert "as understood: `Amber Kestrel`, `Zebu`" in cli("doctor", "--policy", "list.txt").stdout
