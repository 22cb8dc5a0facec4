import pytest

from gate import Gate, GateError
from gate.policy.load import load_policy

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
