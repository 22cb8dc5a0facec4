"""Name what cannot be scanned, and scan what words show through it."""

import re
from functools import partial

from gate.errors import InputError
from gate.formats.collector import BREAK, Collector

# An inline picture of at most this size is taken for a logo or an icon.
LOGO_BYTES = 50_000
_IMAGE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|BM....\0\0\0\0|II\*\0|MM\0\*|\0\0\x01\0.\0|....ftyp(?:avif|hei[cx]|mif1)"
    rb"|\xd7\xcd\xc6\x9a|\x01\0\0\0.{36} EMF",
    re.DOTALL,
)
# Tesseract takes any other input for a list of files to open, so these signatures are whole.
_FOR_OCR = re.compile(rb"\x89PNG\r\n\x1a\n|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|BM|II\*\0|MM\0\*", re.DOTALL)
_ENCRYPTED_OFFICE = "EncryptedPackage".encode("utf-16-le")


def read_opaque(collector: Collector, data: bytes) -> None:
    if _IMAGE.match(data):
        keep_for_ocr(collector, data)
        if not (collector.is_inline and len(data) <= LOGO_BYTES):
            collector.skip("input.image")
    elif data.startswith(b"\xd0\xcf\x11\xe0") and _ENCRYPTED_OFFICE in data:
        collector.skip("input.locked")
    else:
        collector.skip("input.binary")
        read_strings(collector, data)


def keep_for_ocr(collector: Collector, data: bytes) -> None:
    if _FOR_OCR.match(data):
        collector.add_picture(partial(bytes, data))


def read_damaged(collector: Collector, data: bytes, what: str) -> None:
    """A damaged attachment is a finding, but a draft that cannot be opened at all is an error."""
    if not collector.depth:
        raise InputError(f"{collector.draft_name}: this {what} is damaged and cannot be opened. Save it again")
    collector.skip("input.malformed")
    read_strings(collector, data)


def read_strings(collector: Collector, data: bytes) -> None:
    collector.add("", BREAK.join(strings_in(data)), channel="code")


def strings_in(data: bytes, shortest: int = 0) -> list[str]:
    """Return the runs of readable characters, as `strings` would. Older Office files keep their text that way."""
    # In much compressed data, short runs would spell a term by chance.
    shortest = shortest or (4 if len(data) < 1024 else 10)
    narrow = re.findall(rb"(?:[ -~\t\r\n]|[\xc3-\xdb][\x80-\xbf]){%d,}+" % shortest, data)
    wide = re.findall(rb"(?:[ -~\t\r\n\xa0-\xff]\0|[\x0c-\xcc][\x01\x04\x06]){5,}+", data) if 0 in data else []
    return [run.decode() for run in narrow] + [run.decode("utf-16-le") for run in wide]
