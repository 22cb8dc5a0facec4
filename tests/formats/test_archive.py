"""Compressed files, and files in formats that the gate does not read."""

import bz2
import gzip
import io
import lzma
import plistlib
import random
import zipfile

import pytest

from gate.errors import InputError
from gate.formats import archive, collector

TERM = "term.kestrel"
each_method = pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])


@each_method
def test_every_stream_is_read(found, pack):
    filler = random.Random(0).randbytes(30_000).hex(" ").encode()
    assert found(pack(filler + b" Amber Kes") + bytes(4) + pack(b"trel") + bytes(4)) == {(TERM, "contents")}


@each_method
def test_a_damaged_stream_is_an_error_or_a_finding(found, pack):
    for damaged in (pack(b"Hello")[:-5], pack(b"Hello") + b"more", pack(b"Hello") + pack(b"again")[:12]):
        with pytest.raises(InputError, match="damaged"):
            found(damaged)
        assert ("input.malformed", "contents") in found(gzip.compress(damaged))


@each_method
def test_unpacking_stops_at_the_limit(found, monkeypatch, pack):
    for module in (archive, collector):
        monkeypatch.setattr(module, "MAX_UNPACKED_BYTES", 10 << 20)
    with pytest.raises(InputError, match="unpacks to more than 10 MB"):
        found(pack(bytes(6 << 20)) * 2)


def test_a_text_that_starts_like_bzip2_is_text(found):
    assert found(b"BZh9 is Amber Kestrel") == {(TERM, "body")}


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("app.js.br", b"\x1b\x93\xe1\xf8\x8d\x94n\xdeDU\x86\x96l o5"),
        ("data", b"\x8b\xff" + b"stored text " * 1000 + bytes(range(256))),
        ("a.webarchive", plistlib.dumps({"WebResourceData": b"<p>Hi</p>" * 2000}, fmt=plistlib.FMT_BINARY)),
    ],
    ids=["brotli", "late binary", "webarchive"],
)
def test_an_unknown_format_is_named_and_is_no_error(found, tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    assert found(tmp_path / name) == {("input.binary", "body")}


def test_a_zip_file_in_an_unknown_format_is_named_once(found):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as package:
        for number in range(48):
            package.writestr(f"Index/{number}.iwa", bytes(range(256)))
    assert found(file.getvalue()) == {("input.binary", "body")}
