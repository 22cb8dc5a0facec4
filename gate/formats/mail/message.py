"""Read every part of a message, whether it comes as bytes or as a `Message` under either policy."""

import re
from binascii import a2b_qp, a2b_uu
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from email import errors
from email.message import Message
from email.parser import BytesParser
from email.policy import Compat32
from io import BytesIO
from typing import Any

from gate.formats.bookkeeping import without_noise
from gate.formats.collector import Collector
from gate.formats.escapes import decode_base64
from gate.formats.mail.headers import Headers, to_bytes
from gate.formats.opaque import read_strings
from gate.formats.recognise import MAILBOX_LINE, is_binary, is_mail, is_mailbox
from gate.formats.view import View

_PLAIN_ENCODINGS = ("", "7bit", "8bit", "binary")
_BODIES = {"text/html": ("html body", ".html"), "text/markdown": ("body", ".md"), "text/calendar": ("invite", "")}
# After these the parser's idea of the parts may not be a mail client's, or it has thrown a line away.
_DAMAGE = (
    errors.FirstHeaderLineIsContinuationDefect,
    errors.InvalidHeaderDefect,
    errors.MisplacedEnvelopeHeaderDefect,
    errors.MultipartInvariantViolationDefect,
    errors.NoBoundaryInMultipartDefect,
    errors.StartBoundaryNotFoundDefect,
)


def split_mailbox(collector: Collector, lines: Iterable[bytes]) -> Iterator[bytes]:
    """Yield the messages of an mbox one at a time, each with its `From ` line."""
    message = bytearray()
    for line in lines:
        if line.startswith(b"From ") and message and re.match(MAILBOX_LINE, line):
            yield bytes(message)
            message.clear()
        message += line
        collector.check_size(len(message))
    yield bytes(message)


def read_mail(collector: Collector, source: str | bytes | Message) -> list[str]:
    """Read a message, or all those of a mailbox, and return the recipients that their headers name."""
    if not isinstance(source, Message):
        source = (to_bytes(source.removeprefix("\ufeff")) if isinstance(source, str) else source).lstrip(b"\r\n")
    messages: Sequence[bytes | Message] = [source]
    if isinstance(source, bytes) and is_mailbox(source):
        messages = list(split_mailbox(collector, BytesIO(source)))
    recipients = []
    for number, message in enumerate(messages, 1):
        within = collector.inside(f"message {number}") if len(messages) > 1 else collector
        recipients += _Mail(within).read(_parse(within, message) if isinstance(message, bytes) else message)
    collector.recipients = list(dict.fromkeys(recipients))
    return collector.recipients


class _RawHeaders(Compat32):
    def header_fetch_parse(self, name: str, value: str) -> str:
        return value


class _Parsed(Message):
    """Applies the limits while it is being parsed, since the parser's time grows with depth times length."""

    collector: Collector
    depth = 0

    def attach(self, payload: Any) -> None:
        payload.collector, payload.depth = self.collector, self.depth + 1
        self.collector.count(1)
        self.collector.check_depth(self.collector.depth + payload.depth // 2)  # a forward takes two levels
        super().attach(payload)

    def get_content_type(self) -> str:
        # The parser would take an encoded message's base64 for its headers and body.
        media_type = super().get_content_type()
        if media_type.startswith("message/") and Headers(self.raw_items()).encoding not in _PLAIN_ENCODINGS:
            return "application/octet-stream"
        return "text/plain" if media_type == "message/delivery-status" else media_type

    def get_boundary(self, failobj: Any = None) -> Any:
        headers = Headers(item for item in self.raw_items() if item[0].lower() == "content-type")
        return headers.parameters("content-type").get("boundary", "").rstrip() or failobj


def _parse(collector: Collector, data: bytes) -> Message:
    def new_part(policy: Any = None) -> _Parsed:
        part = _Parsed(policy=_RawHeaders())
        part.collector = collector
        return part

    # The parser throws away a header that has no name.
    end = found.start() if (found := re.search(rb"\n\r?\n", data)) else len(data)
    if data.startswith(b":") or data.find(b"\n:", 0, end) >= 0:
        data = re.sub(rb"(?m)^:", b"Unnamed:", data[:end]) + data[end:]
    return BytesParser(new_part).parsebytes(data)


class _Mail:
    """One message. An attached message is another, and its recipients are only content."""

    def __init__(self, collector: Collector) -> None:
        self._collector = collector
        self._labels: Counter[str] = Counter()

    def read(self, message: Message) -> list[str]:
        headers = Headers(message.raw_items())
        recipients = headers.recipients()
        if stranded := _stranded_headers(message):
            # A line without a colon ended the headers early. Some servers read on, so what follows counts too.
            self._collector.skip("input.malformed", "headers")
            recipients += read_mail(self._collector.inside("rest of the message"), stranded)
        # The mbox separator may really be the first line of a letter: "From what I hear, ...".
        self._collector.add("From line", without_noise(headers.decode(message.get_unixfrom() or "")), channel="code")
        self._part(message, headers, 0)
        return recipients

    def _part(self, message: Message, headers: Headers, depth: int) -> None:
        self._collector.check_depth(self._collector.depth + depth // 2)
        media_type = headers.keyword("content-type")
        parameters, disposition = headers.parameters("content-type"), headers.parameters("content-disposition")
        names = list(dict.fromkeys(filter(None, (disposition.get("filename"), parameters.get("name")))))
        is_attached = bool(names) or headers.keyword("content-disposition") == "attachment"
        payload = getattr(message, "_payload", None)  # `get_payload` replaces bytes that do not fit the charset
        is_message = media_type.startswith("message/") or (isinstance(payload, list) and "multipart" not in media_type)
        is_text = media_type.startswith(("text/", "multipart/")) or "/" not in media_type
        is_body = is_text and not is_attached and not is_message

        kind = "image" if media_type.startswith("image/") else "attachment"
        kind = "attached message" if is_message else kind
        collector = self._collector if is_body else self._collector.inside(names[0] if names else kind)
        collector.add("file name", "\n\n".join(names), channel="code")
        is_outermost = depth == 0 and not self._collector.is_attachment
        headers.read(self._collector if depth == 0 else collector, is_outermost=is_outermost)
        for defect in message.defects:
            if isinstance(defect, _DAMAGE):
                collector.skip("input.malformed")
                collector.add("stray line", headers.decode(getattr(defect, "line", None) or ""))
        for rule in headers.faults:
            collector.skip(rule, "headers")

        if is_message and isinstance(payload, list):
            payload = _still_encoded(payload, headers.encoding) or payload
        if isinstance(payload, list):
            self._children(collector, message, payload, depth, is_message)
        elif payload:
            data, charset = _undo_transfer_encoding(collector, payload, headers.encoding), parameters.get("charset")
            if parameters.get("delsp", "").lower() == "yes":
                data = re.sub(rb" \r?\n>*+ ?", b"", data)  # format=flowed may wrap inside a word
            if is_body and not collector.parser_for(data, "", "container") and (charset or not is_binary(data)):
                self._body(data, media_type, charset, is_patch="[PATCH" in headers.keyword("subject").upper())
            else:
                collector = collector.inside("attachment") if is_body else collector
                filename = "page.html" if media_type == "text/html" else "".join(names[:1])
                _read_attachment(collector, data, headers, filename, charset)

    def _children(self, collector: Collector, parent: Message, parts: list[Any], depth: int, is_message: bool) -> None:
        for label, text in (("preamble", parent.preamble), ("epilogue", parent.epilogue)):
            if text and not text.isspace():
                self._text(collector, to_bytes(text), label)
        for child in parts:
            if not isinstance(child, Message):
                self._text(collector, to_bytes(str(child)), "body")
                continue
            collector.count(0 if isinstance(child, _Parsed) else 1)
            if is_message:
                _Mail(collector).read(child)
            else:
                self._part(child, Headers(child.raw_items()), depth + 1)

    def _body(self, data: bytes, media_type: str, charset: str | None, *, is_patch: bool) -> None:
        label, suffix = _BODIES.get(media_type, ("body", ""))
        first = len(self._collector.parts)
        self._text(self._collector, data, label, suffix, charset)
        if is_patch and b"\ndiff --git " in data:
            _as_patch(self._collector, first)

    def _text(self, collector: Collector, data: bytes, label: str, name: str = "", charset: str | None = None) -> None:
        self._labels[label] += 1
        label = label if self._labels[label] == 1 else f"{label} {self._labels[label]}"
        collector.read_text(collector.decode(data, charset, label), name, label)


def _still_encoded(children: list[Any], encoding: str) -> bytes:
    """Return an attached message's source, if the caller's parser took it apart without decoding it first."""
    body = getattr(children[0], "_payload", None) if len(children) == 1 else None
    if not isinstance(body, str) or encoding in _PLAIN_ENCODINGS or (encoding == "base64" and len(children[0])):
        return b""
    head = "".join(f"{name}: {value}\n" for name, value in children[0].raw_items())
    return to_bytes(f"{head}\n{body}")


def _as_patch(collector: Collector, first: int) -> None:
    """What `git send-email` sends is a commit message above code, and the rules for letters fit neither."""
    body = collector.parts[first]
    collector.as_code(first)
    message = View(body.source_map.source if body.source_map else body.text)
    message.copy(0, len(re.split(r"\n(?:---\r?\n|diff --git )", message.source, maxsplit=1)[0]))
    collector.parts.append(body._replace(text=message.text, source_map=message, channel="commit"))


def _read_attachment(collector: Collector, data: bytes, headers: Headers, filename: str, charset: str | None) -> None:
    media_type = headers.keyword("content-type")
    if media_type.endswith("pkcs7-signature") and data.startswith(b"\x30") and len(data) < 1 << 16:
        read_strings(collector, data)  # certificates, which every signed mail would otherwise flag
    elif media_type.endswith("pkcs7-mime") and b"\x2a\x86\x48\x86\xf7\x0d\x01\x07\x03" in data[:32]:
        collector.skip("input.locked")
    elif media_type.startswith("message/") and is_mail(data, ".eml"):
        read_mail(collector, data)
    else:
        collector.is_inline = headers.keyword("content-disposition") == "inline" or bool(headers.keyword("content-id"))
        collector.read(data, filename, charset)


def _undo_transfer_encoding(collector: Collector, payload: str | bytes, encoding: str) -> bytes:
    data = payload if isinstance(payload, bytes) else to_bytes(str(payload))
    collector.check_size(len(data))
    if encoding == "quoted-printable":
        return a2b_qp(re.sub(rb"=[ \t]++(?=\r?\n)", b"=", data))
    if encoding == "base64":
        decoded, is_whole = decode_base64(data)
        # A list's footer after the data, or text that was never encoded, is read as it stands.
        if not is_whole or re.search(rb"\w \w", data[:4096] + data[-4096:]):
            collector.skip("input.malformed")
            lines = (line for line in data.splitlines() if not re.fullmatch(rb"[A-Za-z0-9+/=]{40,}", line))
            collector.add("stray text", b"\n".join(lines).decode("utf-8", "replace"))
        return decoded
    if encoding.removeprefix("x-") in ("uuencode", "uue"):
        try:
            head, _, rest = data.partition(b"\n")
            collector.add("file name", head.decode("utf-8", "replace"), channel="code")
            return b"".join(a2b_uu(line) for line in rest.splitlines() if line.strip() not in (b"", b"end"))
        except ValueError:
            collector.skip("input.malformed")
    elif encoding.replace("-", "") not in _PLAIN_ENCODINGS:
        collector.skip("input.encoding")
    return data


def _stranded_headers(message: Message) -> bytes:
    if not any(isinstance(defect, errors.MissingHeaderBodySeparatorDefect) for defect in message.defects):
        return b""
    payload = getattr(message, "_payload", None)
    data = to_bytes(payload if isinstance(payload, str) else message.preamble or "")
    block = re.split(rb"\n\r?\n", data, maxsplit=1)[0]
    found = re.search(rb"(?im)^(?:(?:resent-)?(?:to|cc|bcc)|subject|content-[a-z-]++)[ \t]*+:", block)
    # "To : x" is an obsolete spelling that servers accept and the parser does not.
    return re.sub(rb"^([\w-]++)[ \t]++:", rb"\1:", data[found.start() :], count=1) if found else b""
