"""Recognise bytes by their content and hand them to a reader. Each reader is imported when it is first needed."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE

from gate.errors import InputError
from gate.formats.collector import Collector
from gate.formats.decode import decode_leniently, decode_text, is_dense_with_controls
from gate.formats.plain import read_text

_HEADERS = rb"(?:[!-9;-~]++[ \t]*+:[^\n]*+\n?(?:[ \t][^\n]*+\n?)*+)++"
# Prose may start with "Note:" or "Subject:", so a mail needs a header that only mail has.
_MAIL_HEADER = (
    rb"(?im)^(?:(?:resent-)?(?:from|to|cc|bcc)[ \t]*+:(?:[^\n@]|\n[ \t])*+@|mime-version:|message-id:[ \t]*+<"
    rb"|received:[ \t]*+(?:from|by)\b|return-path:|content-type:[ \t]*+\w++/|content-transfer-encoding:"
    rb"|subject:[^\n]{0,200}?=\?[\w-]++\?[bq]\?)"
)
_SOURCE_CODE = r"(?i)\.(?:c|cc|cpp|cs|css|diff|go|h|java|[jt]sx?|kt|patch|php|ps1|py|rb|rs|sh|sql|swift|toml|ya?ml)$"
MAILBOX_LINE = rb"From (?:\S++ ++[^\n]{0,100}?\b\d\d?:\d\d|\S++@\S++\s*+$|-\s|MAILER-DAEMON|nobody\b)"


def is_mail(data: bytes, filename: str = "") -> bool:
    start = data[: 1 << 16].lstrip(b"\r\n")
    if start.startswith(b"From "):
        start = start.partition(b"\n")[2]
    if b":" not in start[:100]:
        return False
    headers = re.match(_HEADERS, start)
    return bool(headers and (filename.lower().endswith(".eml") or re.search(_MAIL_HEADER, headers[0])))


def is_mailbox(data: bytes) -> bool:
    return (
        data.startswith(b"From ")
        and re.match(MAILBOX_LINE, data.partition(b"\n")[0]) is not None
        and is_mail(data, ".eml")
    )


def read_content(
    collector: Collector, data: bytes, filename: str = "", *, charset: str | None = None, inline: bool = False
) -> None:
    """Read a file or attachment. An `inline` one is shown as part of a page, so it may be a mere logo."""
    if _read_container(collector, data):
        return
    if is_mail(data, filename):
        from gate.formats.mail.message import read_mail

        read_mail(collector, data)
    elif not is_binary(data):
        first = len(collector.parts)
        read_encoded_text(collector, data, filename, charset=charset)
        if re.match(rb"#!|\s*+(?:<[?!][^<>]*+>\s*+)*+<svg\b", data) or re.search(_SOURCE_CODE, filename):
            collector.as_code(first)
    else:
        from gate.formats.opaque import read_opaque

        read_opaque(collector, data, inline=inline)


def read_encoded_text(
    collector: Collector, data: bytes, filename: str = "", *, charset: str | None = None, label: str = ""
) -> None:
    readings, is_sure = decode_leniently(data, charset)
    read_text(collector, readings[0], filename, label)
    for other in readings[1:]:
        collector.add(label, other, channel="code")
    if not is_sure:
        collector.skip("input.encoding", label)


def is_container(data: bytes) -> bool:
    return _container(data) is not None


def is_binary(data: bytes) -> bool:
    """Return whether this is no text in any encoding, as opposed to text in an unknown one."""
    if data.startswith((b"\xff\xd8\xff", b"\x89PNG")):
        return True
    sample = data[:8192]
    if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) or (0 not in sample and not is_dense_with_controls(sample)):
        return False
    try:
        decode_text(data, "")
    except InputError:
        return True
    return data.startswith((b"GIF87a", b"GIF89a"))


def _container(data: bytes) -> str | None:
    if data.startswith((b"PK\x03\x04", b"PK\x05\x06", b"PK\x07\x08")):
        return "zip"
    if data.startswith(b"\x1f\x8b\x08"):
        return "gzip"
    if data[257:263] in (b"ustar\0", b"ustar ") and 0 in data[:257]:
        return "tar"
    # Viewers allow some bytes before a PDF's header, but a text that only speaks of PDF stays text.
    header = data.find(b"%PDF-", 0, 1024)
    if header == 0 or (header > 0 and data[-64:].rstrip().endswith(b"%%EOF") and not is_mail(data)):
        return "pdf"
    return None


def _read_container(collector: Collector, data: bytes) -> bool:
    container = _container(data)
    if container == "pdf":
        from gate.formats.pdf.objects import read_pdf

        read_pdf(collector, data)
    elif container:
        from gate.formats.archive import READERS

        READERS[container](collector, data)
    return container is not None
