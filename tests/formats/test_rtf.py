"""RTF as word processors write it."""

import pytest

import gate

TERMS = ["Amber Kestrel", "kırlangıç", "Сокол", "表計算ソフト", "매사냥", "شاهین", "𠮷野家"]


def rules(draft):
    report = gate.Gate.from_dict({"version": 1, "terms": [{"id": "t", "match": TERMS}]}).check(draft)
    return [finding.rule for finding in report.findings]


def rtf(body, head=""):
    return rf"{{\rtf1\ansi{head} {body}\par}}".encode("latin-1")


def escaped(data):
    return "".join(rf"\'{byte:02x}" for byte in data)


def half_escaped(data):
    return "".join(escaped([byte]) if byte > 127 else chr(byte).replace("\\", r"\\") for byte in data)


def raw(data):
    return data.decode("latin-1").replace("\\", r"\\")


def wrapped(data):
    return "\r\n".join(escaped([byte]) for byte in data)


@pytest.mark.parametrize("spell", [escaped, half_escaped, raw, wrapped])
@pytest.mark.parametrize(
    ("term", "charset", "codec"),
    [
        ("kırlangıç", 162, "cp1254"),
        ("Сокол", 204, "cp1251"),
        ("表計算ソフト", 128, "cp932"),
        ("매사냥", 129, "cp949"),
    ],
)
def test_letters_are_read_in_the_charset_of_their_font(term, charset, codec, spell):
    fonts = rf"\ansicpg1252\deff0{{\fonttbl{{\f0\fcharset0 A;}}{{\f1\fcharset{charset} B;}}}}"
    assert rules(rtf(rf"\f1 {{\f0 caf\'e9}} {spell(term.encode(codec))}", fonts)) == ["term.t"]


@pytest.mark.parametrize(
    ("head", "switch"),
    [
        (r"\deff1{\fonttbl\f0\fcharset0 A;\f1\fcharset204 B;}", r"\f0\plain"),
        (r"{\fonttbl{\f0\cpg1251 A;}}", r"\f0"),
        (r"\ansicpg1251{\fonttbl{\f0\fcharset1 A;}}", r"\f0"),
        (r"\ansicpg1251{\fonttbl{\f0\fcharset0 A;}}", r"\f0"),
    ],
)
def test_the_charset_may_come_from_a_default(head, switch):
    assert rules(rtf(f"{switch} {escaped('Сокол'.encode('cp1251'))}", head)) == ["term.t"]


@pytest.mark.parametrize(
    "body",
    [
        r"Amber {\*\bkmkstart a}{\*\bkmkend a}Kestrel",
        r"Amber{\footnote\pard See above.\par} Kestrel",
        r'Amber {\field{\*\fldinst HYPERLINK "a"}{\fldrslt Kestrel}}',
        r"Amber Kes\-trel",
        r"{\v Amber Kestrel}",
        r"Amber {\v secret }Kestrel",
        r"Amber {\deleted Kestrel}{\revised Jay}",
        r"Amber {\revised Jay}{\deleted Kestrel}",
        r"{\*\annotation Amber Kestrel}",
        r"{\info{\title Amber Kestrel}{\author Ada}}",
        r"k\u305irlang\u305 i\u231c",
        r"\uc2 k\u305\'3f\'3frlang{\uc0\u305}\u231??",
        r"\u-10174?\u-8265?\u-28210?\u23478?",
    ],
)
def test_a_term_is_found_once_through_groups_and_escapes(body):
    assert rules(rtf(body)) == ["term.t"]


@pytest.mark.parametrize("body", [r"Amber\par Kestrel", r"{\fonttbl{\f0{\*\falt Amber Kestrel}Amber Kestrel;}}Hi"])
def test_paragraphs_stay_apart_and_font_names_are_skipped(body):
    assert rules(rtf(body)) == []


@pytest.mark.parametrize("data", ["\0\xff}}{\\" * 50, "}{{\\a"])
def test_a_raw_picture_is_named_and_the_text_round_it_is_read(data):
    assert rules(rtf(rf"Amber {{\pict\wmetafile8\bin{len(data)} {data}}}Kestrel")) == ["term.t", "input.image"]


def test_an_embedded_object_is_named_and_its_words_are_read():
    assert rules(rtf(rf"{{\object{{\*\objdata 0105{b'Amber Kestrel'.hex()}}}}}")) == ["term.t", "input.binary"]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (r"\bin999 Amber Kestrel", ["term.t", "input.malformed"]),
        (r"{\fonttbl{{\f0 Amber Kestrel", ["input.malformed"]),
        (r"{\fonttbl{\f0\fcharset99 A;}}\f0 \'e9", ["input.encoding"]),
    ],
)
def test_what_cannot_be_read_is_named(body, expected):
    assert rules(rtf(body)) == expected


def test_groups_nested_past_the_limit_are_refused():
    with pytest.raises(gate.InputError, match="nested more than 10,000"):
        rules(rtf("{" * 10_001))
