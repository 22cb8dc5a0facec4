import random

import pytest

from gate.errors import InputError
from gate.formats.decode import decode_leniently, decode_text

UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]


@pytest.mark.parametrize("codec", UNICODE)
@pytest.mark.parametrize("text", ["Amber Kestrel\r\n", "صقر", "Привет, мир", "東京の 計画です\n", "kırlangıç 🐦", "a"])
def test_unicode_is_read_with_or_without_a_mark_and_written_back_unchanged(text, codec):
    data = text.encode(codec)
    decoded, found_codec = decode_text(data, "note.txt")
    assert (decoded, decoded.encode(found_codec)) == (text, data)


@pytest.mark.parametrize(
    ("text", "codec"),
    [
        ("café “Amber Kestrel” – Größe", "cp1252"),
        ("東京 Amber Kestrel", "iso2022_jp"),
        ("<meta charset=windows-1254>kırlangıç", "cp1254"),
    ],
)
def test_a_legacy_encoding_is_read_where_it_is_no_guess(text, codec):
    assert decode_text(text.encode(codec), "note.txt")[0] == text


@pytest.mark.parametrize(
    ("text", "codec"),
    [
        ("kırlangıç", "cp1254"),
        ("Dvořák", "cp1250"),
        ("صقر", "cp1256"),
        ("Привет", "cp1251"),
        ("東京の計画", "shift_jis"),
        ("café crème", "mac-roman"),
    ],
)
def test_a_legacy_encoding_that_would_be_a_guess_is_refused(text, codec):
    with pytest.raises(InputError, match=r"note\.txt: line 2 .*legacy encoding.*Save it as UTF-8"):
        decode_text(f"Hello\n{text}".encode(codec), "note.txt")


@pytest.mark.parametrize(
    "data",
    [
        "Notes\n".encode("utf-16") + b"Amber Kestrel\n",
        "Amber".encode("utf-16") + b"x",
        "kırlangıç".encode() + b" \xe9",
        bytes(range(8)) * 20,
    ],
)
def test_mixed_cut_and_binary_data_are_refused(data):
    with pytest.raises(InputError, match=r"note\.txt"):
        decode_text(data, "note.txt")


@pytest.mark.parametrize(
    ("data", "charset"),
    [
        ("kırlangıç".encode("cp1254"), "ISO-8859-9"),
        ("kırlangıç".encode(), "iso-8859-1"),
        ("kırlangıç".encode(), "no-such-charset"),
        ("kırlangıç".encode(), "zlib"),
        ("kırlangıç".encode(), "a\0b"),
    ],
)
def test_a_label_is_followed_unless_the_bytes_know_better(data, charset):
    readings, is_sure = decode_leniently(data, charset)
    assert (readings[0], is_sure) == ("kırlangıç", True)


def test_ascii_words_are_never_lost_among_stray_bytes(guardian):
    rng = random.Random(1)
    for _ in range(400):
        noise = [rng.choice([b"", b"\xff\xfe", b"\0", rng.randbytes(rng.randrange(12))]) for _ in range(2)]
        data = noise[0] + b" the Amber Kestrel plan " + noise[1]
        try:
            assert guardian.check(data).verdict == "block", data
        except InputError:
            continue
