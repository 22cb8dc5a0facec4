"""Open zip, gzip and tar archives within the limits. Office files are zip archives, and are told apart here."""

import re
import tarfile
import zlib
from collections.abc import Callable
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from gate.formats.content import read_content
from gate.formats.decode import decode_leniently
from gate.formats.opaque import read_strings
from gate.formats.reading import MAX_PARTS, Reading

_ZIP_DAMAGE = (BadZipFile, zlib.error, EOFError, ValueError, OSError, RuntimeError, OverflowError)
_BLOCK = 1 << 16


def read_zip(reading: Reading, data: bytes) -> None:
    if data.count(b"PK\x01\x02") > MAX_PARTS:  # before `zipfile` makes an object of each
        reading.count(MAX_PARTS + 1)
    try:
        archive = ZipFile(BytesIO(data))
    except _ZIP_DAMAGE:
        return _damaged(reading, data, "zip or Office file")
    entries = archive.infolist()
    # Declared sizes can be trusted, since no member is read past its own.
    reading.unpack(sum(entry.file_size for entry in entries))
    comments = b"\n\n".join([archive.comment, *(entry.comment for entry in entries)])
    reading.add("archive comment", " ".join(decode_leniently(comments)[0]))
    names = {entry.filename for entry in entries}
    read_package = _package_reader(names)
    if read_package and len(names) == len(entries):
        reading.count(len(entries))
        files = (entry for entry in entries if entry.file_size)
        return read_package(reading, {e.filename: _unzip(reading, archive, e, e.filename) for e in files})
    for entry in entries:
        member = _enter(reading, _zip_name(entry))
        # macOS adds one of these for every file that it zips.
        if (content := _unzip(member, archive, entry)).startswith(b"\0\x05\x16\x07") or entry.filename.endswith(
            ".DS_Store"
        ):
            read_strings(member, content)
        else:
            read_content(member, content, entry.filename)
    return None


def read_gzip(reading: Reading, data: bytes) -> None:
    blocks, position = [], 0
    name = re.match(rb"(?s)...\x08.{6}([^\0]{1,500})\0", data)
    member = _enter(reading, decode_leniently(name[1])[0][0]) if name else reading.inside("contents")
    try:
        while data.startswith(b"\x1f\x8b", position):
            reading.count(1)
            stream = zlib.decompressobj(wbits=31)
            while not stream.eof and position < len(data):
                block = data[position : position + _BLOCK // 8]  # deflate expands at most a thousandfold
                blocks.append(stream.decompress(block))
                reading.unpack(len(blocks[-1]))
                position += len(block) - len(stream.unused_data)
        if not stream.eof or data[position:].strip(b"\0"):
            raise zlib.error
    except zlib.error:
        _damaged(reading, data[position:], "gzip file")
    read_content(member, b"".join(blocks), member.prefix)


def read_tar(reading: Reading, data: bytes) -> None:
    try:
        with tarfile.open(
            fileobj=BytesIO(data), mode="r:", ignore_zeros=True, encoding="utf-8", errors="replace"
        ) as archive:
            for entry in archive:
                member = _enter(reading, entry.name)
                reading.unpack(max(0, entry.size) if entry.issparse() else 0)
                details = (entry.linkname, entry.uname, entry.gname, entry.pax_headers.get("comment", ""))
                member.add("properties", "\n\n".join(details), channel="code")
                if entry.isfile() and (file := archive.extractfile(entry)):
                    read_content(member, file.read(), entry.name)
    except (tarfile.TarError, ValueError, OverflowError, RecursionError):
        _damaged(reading, data, "tar archive")


READERS = {"zip": read_zip, "gzip": read_gzip, "tar": read_tar}


def _package_reader(names: set[str]) -> Callable[[Reading, dict[str, bytes]], None] | None:
    if "[Content_Types].xml" in names and any(name.startswith(("word/", "ppt/", "xl/", "visio/")) for name in names):
        from gate.formats.ooxml import read_ooxml

        return read_ooxml
    if "META-INF/manifest.xml" in names and names & {"content.xml", "styles.xml"}:
        from gate.formats.odf import read_odf

        return read_odf
    return None


def _enter(reading: Reading, name: str) -> Reading:
    member = reading.inside(name or "member")
    member.add("file name", name, channel="code")
    return member


def _zip_name(entry: ZipInfo) -> str:
    """Many tools write UTF-8 names without setting the flag for it, and `zipfile` then reads them as cp437."""
    if entry.flag_bits & 0x800:
        return entry.orig_filename
    try:
        return entry.orig_filename.encode("cp437").decode()
    except UnicodeError:
        return entry.orig_filename


def _unzip(reading: Reading, archive: ZipFile, entry: ZipInfo, label: str = "") -> bytes:
    if entry.flag_bits & 1:
        reading.skip("input.locked", label)
    elif entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        reading.skip("input.binary", label)  # `zipfile` cannot bound what the other methods expand to
    else:
        try:
            with archive.open(entry) as file:
                return file.read(entry.file_size + 1)
        except _ZIP_DAMAGE:
            reading.skip("input.malformed", label)
    return b""


def _damaged(reading: Reading, data: bytes, what: str) -> None:
    reading.cannot_open(what)
    read_strings(reading, data)
