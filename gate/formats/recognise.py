"""Tests that tell a format by its content. They import no parser."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE

from gate.formats.decode import decode, is_dense_with_controls

_HEADERS = rb"(?:[!-9;-~]++[ \t]*+:[^\n]*+\n?(?:[ \t][^\n]*+\n?)*+)++"
# Prose may start with "Note:" or "Subject:", so a mail needs a header that only mail has.
_MAIL_HEADER = (
    rb"(?im)^(?:(?:resent-)?(?:from|to|cc|bcc)[ \t]*+:(?:[^\n@]|\n[ \t])*+@|mime-version:|message-id:[ \t]*+<"
    rb"|received:[ \t]*+(?:from|by)\b|return-path:|content-type:[ \t]*+\w++/|content-transfer-encoding:"
    rb"|subject:[^\n]{0,200}?=\?[\w-]++\?[bq]\?)"
)
_HTML_START = (
    r"(?is)\s*+(?:<\?xml[^>]*+>\s*+|<!--.{0,4000}?-->\s*+)*+"
    r"<(?:!doctype\s+html|(?:html|head|body|meta)\b|(?:div|p|table|span|h[1-6]|ul|a|b|font|style|center)[\s>])"
)
MAILBOX_LINE = rb"From (?:\S++ ++[^\n]{0,100}?\b\d\d?:\d\d|\S++@\S++\s*+$|-\s|MAILER-DAEMON|nobody\b)"


def is_mail(data: bytes, filename: str = "") -> bool:
    start = data[: 1 << 16].lstrip(b"\r\n")
    if start.startswith(b"From "):
        start = start.partition(b"\n")[2]
    headers = b":" in start[:100] and re.match(_HEADERS, start)
    return bool(headers and (filename.lower().endswith(".eml") or re.search(_MAIL_HEADER, headers[0])))


def is_mailbox(data: bytes) -> bool:
    first_line = data.partition(b"\n")[0] if data.startswith(b"From ") else b""
    return bool(first_line and re.match(MAILBOX_LINE, first_line) and is_mail(data, ".eml"))


def is_pdf(data: bytes, filename: str = "") -> bool:
    """Viewers allow some bytes before the header, but a text that only speaks of PDF stays text."""
    header = data.find(b"%PDF-", 0, 1024)
    return header == 0 or (header > 0 and data[-64:].rstrip().endswith(b"%%EOF") and not is_mail(data))


def is_binary_rtf(data: bytes, filename: str = "") -> bool:
    """RTF is text, unless it holds raw data or letters in a font's own charset."""
    if not data[:64].lstrip().startswith(b"{\\rt"):
        return False
    return 0 in data or re.search(rb"\\bin\d", data) is not None or data.decode(errors="ignore").encode() != data


def is_compressed(data: bytes, filename: str = "") -> bool:
    """Return whether this is gzip, xz or bzip2. The last starts with letters, so its first block's mark counts too."""
    is_bzip2 = data.startswith(b"BZh") and data[4:10] in (b"1AY&SY", b"\x17rE8P\x90")
    return is_bzip2 or data.startswith((b"\x1f\x8b\x08", b"\xfd7zXZ\0"))


def is_ooxml(names: set[str], filename: str = "") -> bool:
    return "[Content_Types].xml" in names and any(name.startswith(("word/", "ppt/", "xl/", "visio/")) for name in names)


def is_binary(data: bytes, filename: str = "") -> bool:
    """Return whether this is no text in any encoding, as opposed to text in an unknown one."""
    if data.startswith((b"\xff\xd8\xff", b"\x89PNG")):
        return True
    if filename.endswith(".br"):  # Brotli has no signature, and a short file may look like text in a code page
        return decode(data).is_guess
    sample = data[:8192]
    if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) or (0 not in data and not is_dense_with_controls(data)):
        return False
    is_padded = bytes(8) in sample and is_dense_with_controls(data)  # as programs are; saves guessing an encoding
    return is_padded or data.startswith((b"GIF87a", b"GIF89a")) or decode(data).is_guess


def is_html(text: str, filename: str = "") -> bool:
    by_name = filename.endswith((".html", ".htm", ".xhtml"))
    return by_name or (opening(text).startswith("<") and re.match(_HTML_START, opening(text)) is not None)


def opens_as_prose(text: str) -> bool:
    """A short cut for most strings: of the text formats, only a calendar or a card starts with a letter."""
    return text[:1].isalnum() and text[:6].upper() != "BEGIN:"


def opening(text: str) -> str:
    return text[:4096].lstrip()
