"""Open zip, tar, gzip, bzip2 and xz files within the limits. Office files are zip archives too."""

import bz2
import lzma
import re
import tarfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from io import BytesIO
from typing import Any, NamedTuple
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from gate.formats.bookkeeping import is_stamp
from gate.formats.collector import BREAK, MAX_PARTS, MAX_UNPACKED_BYTES, Collector
from gate.formats.decode import decode
from gate.formats.opaque import read_damaged, read_strings

_ZIP_DAMAGE = (BadZipFile, zlib.error, EOFError, ValueError, OSError, RuntimeError, OverflowError)
_BLOCK = 1 << 13
_PADDING = re.compile(rb"\0*+")
_PACKAGE_FOLDER = re.compile(
    r"(?:Configurations2|META-INF|Thumbnails|_rels|docProps|word|ppt|xl)/(?:(?:[a-z_]\w*+|Bitmaps)/|current\.xml)*+"
)


class _Compression(NamedTuple):
    name: str
    signature: bytes
    suffix: str
    new_stream: Callable[[], Any]


_COMPRESSIONS = (
    _Compression("gzip", b"\x1f\x8b", ".gz", lambda: zlib.decompressobj(wbits=31)),
    _Compression("bzip2", b"BZh", ".bz2", bz2.BZ2Decompressor),
    _Compression("xz", b"\xfd7zXZ\0", ".xz", lambda: lzma.LZMADecompressor(memlimit=MAX_UNPACKED_BYTES)),
)


def read_zip(collector: Collector, data: bytes) -> None:
    with collector.as_one_file():  # many formats that the gate does not know are zip files, such as .xlsb and .pages
        _read_zip(collector, data)


def _read_zip(collector: Collector, data: bytes) -> None:
    if data.count(b"PK\x01\x02") > MAX_PARTS:  # before `zipfile` makes an object of each
        collector.count(MAX_PARTS + 1)
    try:
        archive = ZipFile(BytesIO(data))
    except _ZIP_DAMAGE:
        return read_damaged(collector, data, "zip or Office file")
    entries = archive.infolist()
    # Declared sizes can be trusted, since no member is read past its own.
    collector.unpack(sum(entry.file_size for entry in entries))
    comments = b"\n\n".join([archive.comment, *(entry.comment for entry in entries)])
    collector.add("archive comment", collector.decode(comments, label="archive comment"))
    _read_unlisted(collector, data, _zip_spans(archive, data))
    names = {entry.filename for entry in entries}
    read_package = collector.parser_for(names, "", "package")
    if read_package and len(names) == len(entries):
        collector.count(len(entries))
        empty = (e.filename for e in entries if not e.file_size and not _PACKAGE_FOLDER.fullmatch(e.filename))
        collector.add("names of empty members", BREAK.join(empty), channel="code")
        files = (entry for entry in entries if entry.file_size)
        return read_package(collector, {e.filename: _unzip(collector, archive, e, e.filename) for e in files})
    for entry in entries:
        # Many tools write UTF-8 names without setting the flag for it, and `zipfile` then reads them as cp437.
        name = entry.orig_filename
        member = _enter(collector, name if entry.flag_bits & 0x800 else decode(name.encode("cp437"), "cp437").text)
        content = _unzip(member, archive, entry)
        if content.startswith(b"\0\x05\x16\x07") or entry.filename.endswith(".DS_Store"):  # macOS adds these
            read_strings(member, content)
        else:
            member.read(content, entry.filename)
    return None


def read_compressed(collector: Collector, data: bytes) -> None:
    """Read one file that is packed as any number of streams in a row."""
    method = next(method for method in _COMPRESSIONS if data.startswith(method.signature))
    blocks, position = [], 0
    name = _gzip_notes(data, 0)[0]
    member = collector.inside(name or "contents")
    try:
        while data.startswith(method.signature, position):
            collector.count(1)
            member.add("file name", BREAK.join(_gzip_notes(data, position)).strip(), channel="code")
            stream = method.new_stream()
            while not stream.eof and position < len(data):
                block = data[position : position + _BLOCK]
                blocks.append(stream.decompress(block, MAX_UNPACKED_BYTES + 1))  # cut short only past the limit
                collector.unpack(len(blocks[-1]))
                position += len(block) - len(stream.unused_data)
            if padding := _PADDING.match(data, position):
                position = padding.end()
        if not stream.eof or position < len(data):
            raise EOFError
    except (zlib.error, lzma.LZMAError, OSError, EOFError):
        read_damaged(collector, data[position:], f"{method.name} file")
    packed_name = collector.prefix or collector.draft_name
    if not name and packed_name.endswith(method.suffix):
        name = packed_name.removesuffix(method.suffix)
    member.read(b"".join(blocks), name)


def read_tar(collector: Collector, data: bytes) -> None:
    # `tarfile` steps over a header that it cannot read, and so over its member, without a word.
    listed = [(0, 1024)] if data[156:157] == b"g" else []  # settings for all members, as `git archive` writes them
    try:
        with tarfile.TarFile(fileobj=BytesIO(data), ignore_zeros=True, encoding="utf-8", errors="replace") as archive:
            for entry in archive:
                listed.append((entry.offset, archive.offset))
                member = _enter(collector, entry.name)
                collector.unpack(max(0, entry.size) if entry.issparse() else 0)
                notes = (value for key, value in entry.pax_headers.items() if key != "path" and not is_stamp(value))
                member.add("properties", BREAK.join([entry.linkname, entry.uname, entry.gname, *notes]), channel="code")
                if entry.isfile() and (file := archive.extractfile(entry)):
                    member.read(file.read(), entry.name)
    except (tarfile.TarError, ValueError, OverflowError, RecursionError):
        return read_damaged(collector, data, "tar archive")
    return _read_unlisted(collector, data, listed)


def _enter(collector: Collector, name: str) -> Collector:
    member = collector.inside(name or "member")
    member.add("file name", name, channel="code")
    return member


def _gzip_notes(data: bytes, start: int) -> tuple[str, str]:
    """Return the file name and the comment in a gzip header. The other methods keep neither."""
    if not data.startswith(b"\x1f\x8b", start):
        return "", ""
    flags, position = int.from_bytes(data[start + 3 : start + 4]), start + 10
    if flags & 4:
        position += 2 + int.from_bytes(data[position : position + 2], "little")
    notes = ["", ""]
    for index, flag in enumerate((8, 16)):
        if flags & flag and (end := data.find(b"\0", position)) >= 0:
            notes[index], position = decode(data[position:end]).text, end + 1
    return notes[0], notes[1]


def _zip_spans(archive: ZipFile, data: bytes) -> Iterator[tuple[int, int]]:
    for entry in archive.infolist():
        start = entry.header_offset
        name, extra = (int.from_bytes(data[start + at : start + at + 2], "little") for at in (26, 28))
        descriptor = 24 if entry.flag_bits & 8 else 0  # at most
        yield start, start + 30 + name + extra + entry.compress_size + descriptor
    yield archive.start_dir, data.rfind(b"PK\x05\x06") + 22 + len(archive.comment)


def _read_unlisted(collector: Collector, data: bytes, listed: Iterable[tuple[int, int]]) -> None:
    """Bytes that belong to no member, such as what is left of a damaged or deleted one, travel with the archive."""
    position = 4 if data.startswith(b"PK\x07\x08") else 0
    for start, end in [*sorted(listed), (len(data), len(data))]:
        if unlisted := data[position:start].strip(b"\0\r\n"):
            collector.skip("input.malformed")
            read_strings(collector, re.sub(rb"\0{4,}+", b"\0", unlisted))
        position = max(position, end)


def _unzip(collector: Collector, archive: ZipFile, entry: ZipInfo, label: str = "") -> bytes:
    if entry.flag_bits & 1:
        collector.skip("input.locked", label)
    elif entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        collector.skip("input.binary", label)  # `zipfile` cannot bound what the other methods expand to
    else:
        try:
            with archive.open(entry) as file:
                return file.read(entry.file_size + 1)
        except _ZIP_DAMAGE:
            collector.skip("input.malformed", label)
    return b""
