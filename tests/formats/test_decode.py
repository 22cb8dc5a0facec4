import json
import random
import subprocess
from base64 import b64encode

import pytest

from gate.errors import InputError
from gate.formats.decode import decode, decode_draft, decode_text

UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]


@pytest.mark.parametrize("codec", UNICODE)
@pytest.mark.parametrize("text", ["Amber Kestrel\r\n", "صقر", "Привет, мир", "東京の 計画です\n", "kırlangıç 🐦", "a"])
def test_unicode_is_read_with_or_without_a_mark_and_written_back_unchanged(text, codec):
    data = text.encode(codec)
    decoded = decode_text(data, "note.txt")
    assert (decoded.text, decoded.mark + text.encode(decoded.codec), decoded.is_guess) == (text, data, False)


def test_valid_utf8_is_never_read_as_anything_else():
    rng = random.Random(2)
    blocks = [(0x20, 0x7F), (0xA0, 0x250), (0x400, 0x700), (0x3040, 0xA000), (0xE000, 0xFE00), (0x1F300, 0x1F700)]
    for _ in range(3000):
        chosen = rng.sample(blocks, rng.randint(1, 3))
        text = "".join(chr(rng.randrange(*rng.choice(chosen))) for _ in range(rng.randint(1, 60)))
        text = rng.choice(["", "<meta charset=cp1254>", "a stray \0 ", "\x1b[1m"]) + text
        label = rng.choice([None, "iso-8859-1", "utf-16", "cp037", "shift_jis", "no-such-charset"])
        assert decode(text.encode(), label) == (text, "utf-8", False, b"")


@pytest.mark.parametrize(
    ("text", "codec"), [("東京 Amber Kestrel", "iso2022_jp"), ("<meta charset=windows-1254>kırlangıç", "cp1254")]
)
def test_an_encoding_that_the_text_states_is_no_guess(text, codec):
    decoded = decode(text.encode(codec))
    assert (decoded.text, decoded.is_guess) == (text, False)


@pytest.mark.parametrize("text", ["café “Amber Kestrel” – Größe", "£5 Amber Kestrel", "Amber Kestrel’s."])
def test_a_guessed_code_page_is_scanned_and_named(found, text):
    assert decode(text.encode("cp1252")).text == text
    assert found(text.encode("cp1252")) == {("term.kestrel", "body"), ("input.encoding", "body")}


@pytest.mark.parametrize(("text", "codec"), [("café", "cp1252"), ("kırlangıç", "cp1254"), ("Привет мир", "cp1251")])
def test_what_defines_protection_is_never_guessed(text, codec):
    with pytest.raises(InputError, match=r"note\.txt: line 2 .*Save it as UTF-8"):
        decode_text(f"Hello\n{text}".encode(codec), "note.txt")


@pytest.mark.parametrize(
    ("mark", "codec"),
    [("", "cp1252"), ("", "utf-16-le"), *(("\ufeff", c) for c in ("utf-8", "utf-16-be", "utf-32-be"))],
)
def test_a_fix_keeps_the_encoding_and_the_mark(cli, write, mark, codec):
    policy = write("policy.toml", 'version = 1\n[[terms]]\nmatch = "Amber Kestrel"\nsay = "billing"')
    done = cli("filter", "--fix", "--policy", policy, stdin=f"{mark}The café and Amber Kestrel\r\n".encode(codec))
    assert (done.returncode, done.stdout) == (0, f"{mark}The café and billing\r\n".encode(codec))


@pytest.mark.parametrize(
    "data",
    [
        "Notes\n".encode("utf-16") + b"Amber Kestrel\n",
        "Amber".encode("utf-16") + b"x",
        bytes(range(8)) * 20,
    ],
)
def test_mixed_cut_and_binary_data_are_refused(data):
    with pytest.raises(InputError, match=r"note\.txt"):
        decode_draft(data, "note.txt")


@pytest.mark.parametrize(
    ("data", "charset"),
    [
        ("kırlangıç".encode("cp1254"), "ISO-8859-9"),
        ("kırlangıç".encode(), "iso-8859-1"),
        ("kırlangıç".encode(), "no-such-charset"),
        ("kırlangıç".encode("utf-16-be"), "utf-16"),
        ("kırlangıç".encode(), "zlib"),
        ("kırlangıç".encode(), "a\0b"),
    ],
)
def test_a_label_is_followed_unless_the_bytes_know_better(data, charset):
    decoded = decode(data, charset)
    assert (decoded.text, decoded.is_guess) == ("kırlangıç", False)


def test_ascii_words_are_never_lost_among_stray_bytes(guardian):
    rng = random.Random(1)
    for _ in range(400):
        noise = [rng.choice([b"", b"\xff\xfe", b"\0", rng.randbytes(rng.randrange(12))]) for _ in range(2)]
        data = noise[0] + b" the Amber Kestrel plan " + noise[1]
        try:
            assert guardian.check(data).verdict == "block", data
        except InputError:
            continue


WRONGLY_GUESSED = [
    "Kırlangıç sunumu yarına kaldı.\n".encode("cp1254"),
    "Проект Сокол готов к запуску\n".encode("cp1251"),
    "Kırlangıç hazır\n".encode() + b"it\x92s ok\n",
    "Kırlangıç hazır ü".encode()[:-1],
]
FOREIGN_TERMS = 'version = 1\n[[terms]]\nmatch = ["Kırlangıç", "Сокол"]'


@pytest.mark.parametrize("data", WRONGLY_GUESSED)
def test_a_wrong_guess_hides_no_term(cli, write, data):
    write("gate.toml", FOREIGN_TERMS)
    write("note.txt", data)
    write("part.eml", b"To: a@b.example\nContent-Type: text/plain; charset=utf-8\n\n" + data)
    write("raw.eml", b"To: a@b.example\nSubject: " + data.replace(b"\n", b" ") + b"\n\nHi")
    write("word.eml", b"To: a@b.example\nSubject: =?x-unknown?B?" + b64encode(data) + b"?=\n\nHi")
    subprocess.run("git init -q && git add note.txt", shell=True, check=True)
    commands = [["check", name] for name in ("note.txt", "part.eml", "raw.eml", "word.eml", "--staged")]
    for command in [*commands, ["pr", "--body-file", "note.txt"]]:
        findings = json.loads(cli(*command, "--format", "json").stdout)["findings"]
        assert sorted({finding["rule"][:5] for finding in findings}) == ["input", "term."], command


def test_a_term_that_every_reading_shows_is_one_finding(guardian):
    report = guardian.check("Größe şu Amber Kestrel".encode("cp1254"))
    assert [(finding.rule, finding.text) for finding in report.findings] == [
        ("term.kestrel", "Amber Kestrel"),
        ("input.encoding", None),
    ]
