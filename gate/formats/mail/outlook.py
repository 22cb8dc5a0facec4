"""Read an Outlook `.msg` file: numbered properties, with a folder for each recipient and attachment ([MS-OXMSG])."""

import re
import struct
from email.parser import HeaderParser
from email.utils import quote

import compressed_rtf

from gate.formats.bookkeeping import is_stamp, without_noise
from gate.formats.collector import BREAK, Collector
from gate.formats.compound import Storage, read_embedded
from gate.formats.decode import codec_for
from gate.formats.mail.headers import Headers
from gate.formats.opaque import strings_in
from gate.formats.rtf import read_rtf

_STREAM = re.compile(r"__substg1\.0_([0-9a-f]{4})[01]([0-9a-f]{3})(?:-[0-9a-f]{8})?")  # number, type, place in a list
_SUBJECT, _BODY, _RTF_BODY, _HTML_BODY, _TRANSPORT_HEADERS = 0x0037, 0x1000, 0x1009, 0x1013, 0x007D
_MESSAGE_CODE_PAGE, _INTERNET_CODE_PAGE = 0x3FFD, 0x3FDE
_RECIPIENT_TYPE, _ATTACHED_DATA, _ATTACHED_TYPE, _CONTENT_ID = 0x0C15, 0x3701, 0x370E, 0x3712
_FILE_NAMES = (0x3707, 0x3704, 0x3001)  # long, short and displayed
_FIRST_CUSTOM = 0x8000
# A display name, an internet address, and an address in the mail server's own form.
_RECIPIENT = (0x3001, 0x39FE, 0x3003)
_SENDERS = {"From": (0x0042, 0x5D02, 0x0065), "Sender": (0x0C1A, 0x5D01, 0x0C1F)}
_RECIPIENT_HEADERS = {1: "To", 2: "Cc", 3: "Bcc"}
_DISPLAYED_RECIPIENTS = (0x0E02, 0x0E03, 0x0E04)
_KEYWORDS = re.compile(r"IPM\.Note|SMTP|EX")
_CHARSETS = {20127: "ascii", 20866: "koi8-r", 21866: "koi8-u", 51932: "euc-jp", 51949: "euc-kr", 54936: "gb18030"}
_CHARSETS |= dict.fromkeys((50220, 50221, 50222), "iso2022-jp-ext")
_CHARSETS |= {28590 + number: f"iso8859-{number}" for number in range(1, 16)}


class _Properties:
    """Those of a message, a recipient or an attachment. What nobody takes is read by `read_rest`."""

    def __init__(self, collector: Collector, storage: Storage, charset: str = "") -> None:
        self._collector = collector
        fixed = storage.streams.get("__properties_version1.0", b"")
        # Entries of 16 bytes follow a header of 8, 24 or 32.
        entries = struct.iter_unpack("<HH4xI4x", fixed[len(fixed) % 16 :])
        self.numbers = {number: value for kind, number, value in entries if kind == 3}
        self.charset = self.code_page(_MESSAGE_CODE_PAGE) or self.code_page(_INTERNET_CODE_PAGE) or charset
        self.binary: dict[int, bytes] = {}
        self._texts: dict[int, list[str]] = {}
        for name, data in storage.streams.items():
            if found := _STREAM.fullmatch(name):
                self._keep(int(found[1], 16), found[2], data)

    def _keep(self, number: int, kind: str, data: bytes) -> None:
        if kind == "01f":
            text = data.decode("utf-16-le", "replace")
        elif kind == "01e":
            text = self._collector.decode(data.rstrip(b"\0"), self.charset)
        else:
            self.binary[number] = self.binary.get(number, b"") + data
            return
        self._texts.setdefault(number, []).append(text.rstrip("\0"))

    def code_page(self, number: int) -> str:
        page = self.numbers.get(number, 0)
        return codec_for(_CHARSETS.get(page, f"cp{page}"))

    def take(self, number: int) -> str:
        return BREAK.join(self._texts.pop(number, ()))

    def read_rest(self, known: set[str]) -> None:
        """Outlook repeats the subject, names and addresses in many properties; `known` has been read already."""
        texts = [text for values in self._texts.values() for text in values]
        texts += [run for number, data in self.binary.items() if number >= _FIRST_CUSTOM for run in strings_in(data)]
        fresh = (text for text in dict.fromkeys(texts) if text.strip("' ") not in known)
        worded = (without_noise(text) for text in fresh if not _KEYWORDS.fullmatch(text) and not is_stamp(text))
        self._collector.add("properties", BREAK.join(worded), channel="code")


def read_msg(collector: Collector, storage: Storage) -> None:
    message = _Properties(collector, storage)
    subject = message.take(_SUBJECT)
    known = {subject}
    items = [("Subject", subject)]
    for header, numbers in _SENDERS.items():
        if sender := _mailbox(message, numbers, known):
            items.append((header, sender))
    for folder in _folders(storage, "__recip_"):
        collector.count(1)
        recipient = _Properties(collector, folder, message.charset)
        header = _RECIPIENT_HEADERS.get(recipient.numbers.get(_RECIPIENT_TYPE, 0) & 0xF, "To")
        items.append((header, _mailbox(recipient, _RECIPIENT, known) or "<>"))
        recipient.read_rest(known)
    for number in _DISPLAYED_RECIPIENTS:
        strangers = (name for name in message.take(number).split(";") if name.strip("' ") not in known)
        collector.add("names", BREAK.join(strangers))
    _read_headers(collector, items, message.take(_TRANSPORT_HEADERS))
    _read_bodies(collector, message)
    message.read_rest(known)
    for folder in _folders(storage, "__attach_"):
        _read_attachment(collector, folder, message.charset)


def _folders(storage: Storage, prefix: str) -> list[Storage]:
    return [folder for name, folder in storage.folders.items() if name.startswith(prefix)]


def _mailbox(properties: _Properties, numbers: tuple[int, ...], known: set[str]) -> str:
    """Write a person as in a header. An address that only Exchange knows does not parse, so it is the public."""
    name, internet, native = (properties.take(number) for number in numbers)
    address = internet or native
    known.update((name.strip("' "), address))
    return f'"{quote(name)}" <{address}>' if name or address else ""


def _read_headers(collector: Collector, items: list[tuple[str, str]], transport: str) -> None:
    """A message that has been received also keeps the headers with which it came."""
    received = HeaderParser().parsestr(re.sub(r"\AMicrosoft Mail Internet Headers Version 2\.0\s+", "", transport))
    headers = Headers(dict.fromkeys([*items, *received.raw_items()]))
    headers.read(collector, is_outermost=not collector.is_attachment)
    collector.add("stray headers", without_noise(str(getattr(received, "_payload", ""))), channel="code")
    collector.recipients = headers.recipients()
    for rule in headers.faults:
        collector.skip(rule, "headers")


def _read_bodies(collector: Collector, message: _Properties) -> None:
    collector.read_text(message.take(_BODY), "", "body")
    page = message.binary.get(_HTML_BODY, b"").rstrip(b"\0")
    html = collector.decode(page, message.code_page(_INTERNET_CODE_PAGE), "html body") + message.take(_HTML_BODY)
    collector.read_text(html, ".html", "html body")
    if packed := message.binary.get(_RTF_BODY):
        try:
            rtf = compressed_rtf.decompress(packed)  # to at most eight times its size
        except MemoryError:
            raise
        except Exception:  # the library raises this very class
            collector.skip("input.malformed", "rtf body")
            return
        collector.unpack(len(rtf))
        if len(rtf) < int.from_bytes(packed[4:8], "little") and not rtf.rstrip(b"\0\r\n").endswith(b"}"):
            collector.skip("input.malformed", "rtf body")
        read_rtf(collector, rtf.rstrip(b"\0").decode("latin-1"), "rtf body", is_bytes=True)


def _read_attachment(collector: Collector, folder: Storage, charset: str) -> None:
    properties = _Properties(collector, folder, charset)
    names = list(dict.fromkeys(filter(None, map(properties.take, _FILE_NAMES))))
    label = names[0] if names else "attachment"
    attachment = collector.inside(label, inline=bool(properties.take(_CONTENT_ID)))
    attachment.add("file name", BREAK.join(names), channel="code")
    Headers([("Content-Type", properties.take(_ATTACHED_TYPE))]).read(attachment, is_outermost=False)
    properties.read_rest(set(names))
    if data := properties.binary.get(_ATTACHED_DATA):
        attachment.read(data, label)
    for embedded in folder.folders.values():
        read_embedded(attachment, embedded)
