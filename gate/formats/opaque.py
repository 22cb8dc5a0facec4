"""Name what cannot be scanned, and scan what words show through it."""

import re
from struct import unpack_from

from gate.formats.collector import BREAK, Collector

# An inline picture within both bounds is taken for a logo or an icon.
LOGO_BYTES = 50_000
LOGO_PIXELS = 400 * 400
_IMAGE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|BM....\0\0\0\0|II\*\0|MM\0\*|\0\0\x01\0.\0|....ftyp(?:avif|hei[cx]|mif1)"
    rb"|\xd7\xcd\xc6\x9a|\x01\0\0\0.{36} EMF",
    re.DOTALL,
)
_ENCRYPTED_OFFICE = "EncryptedPackage".encode("utf-16-le")


def read_opaque(collector: Collector, data: bytes, *, inline: bool = False) -> None:
    if _IMAGE.match(data):
        if not (inline and len(data) <= LOGO_BYTES and _pixels(data) <= LOGO_PIXELS):
            collector.skip("input.image")
    elif data.startswith(b"\xd0\xcf\x11\xe0") and _ENCRYPTED_OFFICE in data:
        collector.skip("input.locked")
    else:
        collector.skip("input.binary")
        read_strings(collector, data)


def read_strings(collector: Collector, data: bytes) -> None:
    """Scan the runs of readable characters, as `strings` would. Older Office files keep their text that way."""
    # In much compressed data, short runs would spell a term by chance.
    shortest = 4 if len(data) < 1024 else 10
    narrow = re.findall(rb"(?:[ -~\t\r\n]|[\xc3-\xdb][\x80-\xbf]){%d,}+" % shortest, data)
    wide = re.findall(rb"(?:[ -~\t\r\n\xa0-\xff]\0|[\x0c-\xcc][\x01\x04\x06]){5,}+", data) if 0 in data else []
    runs = [run.decode() for run in narrow] + [run.decode("utf-16-le") for run in wide]
    collector.add("", BREAK.join(runs), channel="code")


def _pixels(data: bytes) -> int:
    """Return a picture's area, or 0 where its header does not tell."""
    width = height = 0
    if data[12:16] == b"IHDR" and len(data) >= 24:
        width, height = unpack_from(">II", data, 16)
    elif data.startswith(b"GIF") and len(data) >= 10:
        width, height = unpack_from("<HH", data, 6)
    elif data.startswith(b"\xff\xd8"):
        position = 2
        while position + 9 <= len(data) and data[position] == 0xFF:
            if data[position + 1] in (0xC0, 0xC1, 0xC2):
                height, width = unpack_from(">HH", data, position + 5)
                break
            position += 2 + unpack_from(">H", data, position + 2)[0]
    return width * height
