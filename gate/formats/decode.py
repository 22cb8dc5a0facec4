"""Decode bytes as text, whatever the locale. Where the encoding would be a guess, say so instead."""

import codecs
import re

from gate.errors import InputError

# UTF-32 comes first, since its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_TEXT_BYTES = bytes(range(0x20, 0x100)) + b"\t\n\v\f\r\x1b"
_SAMPLE = 1 << 16
_LATIN_PAGES = ("cp1252", "cp1250", "cp1254")
_LIKELY_PAGES = ("cp1252", "cp1254", "cp1256", "cp1250", "cp1251", "mac-roman", "cp932", "gb18030")
# Mail and web software writes these labels for the supersets that it really uses.
_SUPERSETS = {
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "euc_kr": "cp949",
    "shift_jis": "cp932",
}
_NOT_CHARSETS = ("idna", "punycode", "unicode-escape", "raw-unicode-escape", "undefined")


def decode_text(data: bytes, name: str) -> tuple[str, str]:
    """Return the text, without any byte-order mark, and the codec that writes it back. Raise if it is not text."""
    codec = next((codec for mark, codec in _MARKS if data.startswith(mark)), None) or _unmarked_codec(data, name)
    try:
        text = data.decode(codec)
    except UnicodeDecodeError as error:
        if codec == "utf-8" and (legacy := _legacy_codec(data)) and (legacy_text := _attempt(data, legacy)):
            return legacy_text, legacy
        line = data[: error.start].decode(codec, "replace").count("\n") + 1
        cause = "it is damaged, or in a legacy encoding that cannot be told from others"
        label = codec.removesuffix("-sig").upper()
        raise InputError(f"{name}: line {line} is not valid {label}: {cause}. Save it as UTF-8") from None
    if codec.startswith("utf-16") and _holds_narrow_text(data, text):
        raise InputError(f"{name}: mixes UTF-16 with another encoding. Save it as UTF-8")
    return text, codec


def decode_leniently(data: bytes, charset: str | None = None) -> tuple[list[str], bool]:
    """Return the plausible readings of a labelled text, the likeliest first, and whether one is sure to be right."""
    codec = _codec_for(charset)
    labelled = _attempt(data, codec) if codec else None
    try:
        found, found_codec = decode_text(data, "")
    except InputError:
        if labelled is not None:
            return [labelled], True
        guesses = (data.decode(guess, "replace") for guess in (codec or "cp1252", "utf-8", *_LIKELY_PAGES))
        return list(dict.fromkeys(guesses)), False
    if labelled is None or labelled.removeprefix("\ufeff") == found:
        return [found], True
    if not found_codec.startswith(("utf", "iso2022")):
        return [labelled], True
    # Labels are often wrong, and bytes are seldom valid UTF-8 by chance.
    return ([labelled, found] if data.isascii() else [found, labelled]), True


def likeliest_text(data: bytes, charset: str | None = None) -> str:
    return decode_leniently(data, charset)[0][0]


def is_dense_with_controls(sample: bytes) -> bool:
    return len(sample.translate(None, _TEXT_BYTES)) * 8 > len(sample)


def _unmarked_codec(data: bytes, name: str) -> str:
    sample = data[:_SAMPLE]
    # Arabic or Cyrillic in UTF-16 is often valid UTF-8 too, with a control byte in every pair.
    dense = is_dense_with_controls(sample)
    if (dense or (0 in sample and _attempt(data, "utf-8") is None)) and (wide := _wide_codec(data)):
        return wide
    if dense and len(sample.translate(None, _TEXT_BYTES)) > 2:
        raise InputError(f"{name}: holds binary data, not text. Save it as UTF-8 text")
    if b"\x1b" in data and data.isascii():
        for escape, codec in ((b"\x1b$)C", "iso2022_kr"), (b"\x1b$", "iso2022_jp_2")):
            if escape in data:
                return codec
    return "utf-8"


def _wide_codec(data: bytes) -> str | None:
    """Return the form of UTF-16 or UTF-32 under which the bytes read most like writing, if any does."""
    from unicodedata import category

    best, best_score = None, 0
    for codec in ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be"):
        sample = (_attempt(data, codec) or "")[:4096]
        if any(category(char) in ("Cc", "Co", "Cn") and char not in "\t\n\f\r\x1b" for char in set(sample)):
            continue
        alphabetic = sum(char < "\u0800" for char in sample)
        spaces = sum(map(sample.count, " \n"))
        plausible = spaces or alphabetic * 2 > len(sample) or codec.startswith("utf-32")
        # Combining marks and the like do not make a text: counting bytes (00 01 02 03) decode to those.
        letters = sum(char.isalnum() or char.isascii() for char in sample)
        if plausible and letters * 3 > len(sample) * 2 and (score := 1 + alphabetic + spaces) > best_score:
            best, best_score = codec, score
    return best


def _holds_narrow_text(data: bytes, text: str) -> bool:
    """Return whether the text's ideographs are really pairs of ASCII letters, as after `>>` onto a UTF-16 file."""
    narrow = sum(len(run) for run in re.findall(rb"[ -~\r\n]{8,}", data) if b" " in run or b"\n" in run)
    return bool(narrow) and narrow > 1.5 * len(re.findall("[\u3400-\ufaff]", text))


def _legacy_codec(data: bytes) -> str | None:
    declared = re.search(rb"""(?i)<(?:meta|\?xml)\b[^<>]{0,200}?(?:charset|encoding)=["']?([\w-]+)""", data[:4096])
    if declared and (codec := _codec_for(declared[1].decode())) and _attempt(b"<a>", codec) == "<a>":
        return codec
    return "cp1252" if _is_plainly_western(data) else None


def _is_plainly_western(data: bytes) -> bool:
    """Return whether the few non-ASCII bytes mean the same in every Latin code page, as `é` and curly quotes do."""
    high = bytes(set(data.translate(None, bytes(range(0x80)))))
    readings = {_attempt(high, page) for page in _LATIN_PAGES}
    if len(readings) > 1 or None in readings or len(data.translate(None, _TEXT_BYTES)):
        return False
    # Runs are another script, a sequence that is valid UTF-8 is a damaged file, and Mac Roman keeps
    # its accented letters where Windows has rare punctuation.
    other = rb"[\x80-\xff]{3}|[\xc2-\xdf][\x80-\xbf]|[\x82\x86-\x8f\x9a-\x9f]|[A-Za-z][\x80-\x91\x93-\x95][a-z]"
    return not re.search(other, data)


def _codec_for(charset: str | None) -> str | None:
    label = (charset or "").strip().lower().removeprefix("x-").removesuffix("-i").replace("windows-", "cp")
    try:
        codec = codecs.lookup(label).name
        b"a".decode(codec, "replace")  # refuses `zlib`, `hex` and other codecs that are not for text
    except (LookupError, ValueError):
        return None
    return None if codec in _NOT_CHARSETS else _SUPERSETS.get(codec, codec)


def _attempt(data: bytes, codec: str) -> str | None:
    try:
        return data.decode(codec)
    except (UnicodeError, RuntimeError):  # the ISO 2022 codecs raise the second on some escapes
        return None
