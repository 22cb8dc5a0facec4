"""Turn bytes into text: by the encoding that they state, or else by the guess of `charset_normalizer`."""

import codecs
import re
from contextlib import suppress
from typing import NamedTuple

from gate.errors import InputError

# UTF-32 comes first, since its little-endian mark starts with UTF-16's.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
CODE_PAGES = ["cp1252", "cp1254", "cp1256", "cp1251"]  # the guess is among the first three; all are scanned
_DECLARATION = rb"""(?i)<(?:meta|\?xml)\b[^<>]{0,200}?(?:charset|encoding)=["']?([\w-]+)"""
_TEXT_BYTES = bytes(range(0x20, 0x100)) + b"\t\n\v\f\r\x1b"
# Mail and web software writes these labels for the supersets that it really uses.
_SUPERSETS = {"iso8859-1": "cp1252", "iso8859-9": "cp1254", "euc_kr": "cp949", "shift_jis": "cp932"}
_SUPERSETS |= {"gb2312": "gb18030", "gbk": "gb18030"}
_NOT_CHARSETS = ("idna", "punycode", "unicode-escape", "raw-unicode-escape", "undefined")


class Decoded(NamedTuple):
    text: str
    codec: str  # empty if the bytes are not text; `text` is then what shows through
    is_guess: bool = False  # words may have been misread
    mark: bytes = b""  # the byte-order mark, which is no part of `text`


def decode(data: bytes, charset: str | None = None) -> Decoded:
    """`charset` is the label that came with the bytes. Labels are often wrong, so valid UTF-8 overrules one."""
    mark = next(filter(data.startswith, _MARKS), b"")
    stated = _MARKS.get(mark) or codec_for(charset) or _declared_codec(data)
    # UTF-16 is often valid UTF-8 too, but full of control bytes. So are the encodings that switch by escapes.
    is_switched = stated.startswith(("iso2022", "utf-7", "hz")) and data.isascii()
    if not mark and not is_switched and not is_dense_with_controls(data):
        with suppress(UnicodeError):
            return Decoded(data.decode(), "utf-8")
    if stated not in ("", "utf-16", "utf-32"):  # those two do not state the order of their bytes
        with suppress(UnicodeError, RuntimeError):  # the ISO 2022 codecs raise the second on some escapes
            if _is_text(text := data[len(mark) :].decode(stated), data, stated):
                return Decoded(text, stated, mark=mark)
    from charset_normalizer import from_bytes

    if not (mark or stated.startswith(("utf-16", "utf-32")) or 0 in data or is_dense_with_controls(data)):
        best = from_bytes(data, threshold=1.0, cp_isolation=CODE_PAGES[:3]).best()
        codec = best.encoding if best else CODE_PAGES[0]
        return Decoded(data.decode(codec, "replace"), codec, is_guess=True)
    for match in () if mark else from_bytes(data, threshold=1.0, cp_isolation=list(_MARKS.values())):
        if _is_text(text := str(match), data, codec := codecs.lookup(match.encoding).name) and _is_words(text):
            return Decoded(text, codec)
    return Decoded(data.decode("cp1252", "replace"), "", is_guess=True)


def other_readings(data: bytes) -> list[str]:
    """Return what the bytes say if the guess is wrong. Each has a character for every byte, as the guess has."""
    # A soft hyphen is dropped before matching.
    padded = re.sub(
        "[^\0-\x7f\udc80-\udcff]",
        lambda char: char[0].ljust(len(char[0].encode()), "\xad"),
        data.decode(errors="surrogateescape"),
    )
    return [re.sub("[\udc80-\udcff]", "\ufffd", padded), *(data.decode(codec, "replace") for codec in CODE_PAGES)]


def decode_draft(data: bytes, name: str) -> Decoded:
    """Raise if the bytes are not text. The caller hands a guess to `Collector.doubt`."""
    decoded = decode(data)
    if not decoded.codec:
        raise InputError(f"{name}: holds binary data, or text that is damaged or mixes encodings. Save it as UTF-8")
    return decoded


def decode_text(data: bytes, name: str) -> Decoded:
    """For what defines protection: a guessed code page could turn a codename into one that never matches."""
    decoded = decode(data)
    if not decoded.codec.startswith("utf"):
        line = data.decode(errors="replace").partition("\ufffd")[0].count("\n") + 1
        raise InputError(f"{name}: line {line} is neither UTF-8 nor UTF-16. Save it as UTF-8")
    return decoded


def codec_for(charset: str | None) -> str:
    """Return Python's name for a label, or "" if it names no charset."""
    label = (charset or "").strip().lower().removeprefix("x-").removesuffix("-i").replace("windows-", "cp")
    if not label:
        return ""
    try:
        codec = codecs.lookup(label).name
        b"a".decode(codec, "replace")  # refuses `zlib`, `hex` and other codecs that are not for text
    except (LookupError, ValueError):
        return ""
    return "" if codec in _NOT_CHARSETS else _SUPERSETS.get(codec, codec)


def is_dense_with_controls(data: bytes) -> bool:
    sample = data[: 1 << 16]
    return len(sample.translate(None, _TEXT_BYTES)) * 8 > len(sample)


def _declared_codec(data: bytes) -> str:
    """ISO 2022 names its character sets in its escapes, and HTML and XML name theirs in a tag."""
    if b"\x1b$" in data and data.isascii():
        return "iso2022_kr" if b"\x1b$)C" in data else "iso2022_jp_2"
    declared = re.search(_DECLARATION, data[:4096]) if b"<" in data[:4096] and not data.isascii() else None
    return codec_for(declared[1].decode()) if declared else ""


def _is_text(text: str, data: bytes, codec: str) -> bool:
    """Nearly any bytes decode. Refuse binary data, and ideographs that are really pairs of ASCII letters."""
    if codec.startswith("utf-16"):  # as after `>>` onto a UTF-16 file
        narrow = sum(len(run) for run in re.findall(rb"[ -~\r\n]{8,}", data) if b" " in run or b"\n" in run)
        return not narrow or narrow <= 1.5 * len(re.findall("[\u3400-\ufaff]", text))
    return len(text) < 16 or not is_dense_with_controls(text[: 1 << 16].encode(errors="replace"))


def _is_words(text: str) -> bool:
    """Binary data read as UTF-16 has control or private characters, or is ideographs without any space."""
    sample = text[:4096]
    if re.search("[\0-\b\x0e-\x1a\x7f-\x9f\ue000-\uf8ff\ufffe\uffff]", sample):
        return False
    return (
        " " in sample
        or "\n" in sample
        or "\u3002" in sample
        or sum(char < "\u0800" for char in sample) * 2 > len(sample)
    )
