"""Read a message's headers: what they say, and whom they send it to."""

import re
from binascii import a2b_qp
from collections.abc import Iterable
from urllib.parse import unquote_to_bytes

from gate.addresses import addresses_in, split_mailboxes
from gate.formats.decode import decode_leniently
from gate.formats.escapes import decode_base64
from gate.formats.reading import Reading
from gate.formats.sections import Sections

RECIPIENT_HEADERS = ("to", "cc", "bcc", "resent-to", "resent-cc", "resent-bcc", "apparently-to")
_ADDRESS_HEADERS = (*RECIPIENT_HEADERS, "from", "sender", "reply-to", "resent-from", "resent-sender")
_PROSE_HEADERS = ("comments", "content-description", "thread-topic")
_ID_HEADERS = ("message-id", "resent-message-id", "in-reply-to", "references", "content-id")
# Written by servers, or read elsewhere. Their signatures, dates and host names would match terms and facts by chance.
_MECHANICS = re.compile(
    r"(?:resent-)?date|mime-version|content-(?:transfer-encoding|length|md5|language)|(?:x-)?received"
    r"|received-spf|return-path|delivered-to|authentication-results|(?:x-google-)?dkim-signature|arc-[a-z-]+|autocrypt"
    r"|thread-index|x-gm-(?:message-state|gg|features)|x-google-smtp-source|x-microsoft-antispam[a-z-]*"
    r"|x-ms-exchange-[a-z0-9-]+|x-forefront-antispam-report|(?:x-)?face"
)
_MIME_PARAMETERS = re.compile(
    r"boundary|charset|(?:file)?name|format|delsp|method|micalg|protocol|size|[\w-]*(?:date|type)"
)
_WORD = r"=\?([^?\s]{1,60})\?([bBqQ])\?([^?]{0,2000})\?="
_ENCODED_WORDS = re.compile(rf"{_WORD}(?:\s*+{_WORD})*+")
_PARAMETER = re.compile(r';\s*+([^\s=;]++)\s*+=\s*+(?:"((?:[^"\\]|\\.)*+)"|([^;]*+))', re.DOTALL)


class Headers:
    """Raw headers, read without the `email` policies, which raise on malformed ones."""

    def __init__(self, items: Iterable[tuple[str, object]]) -> None:
        self.items = [(name.strip(), re.sub(r"\r?\n", "", str(value))) for name, value in items]
        self._first = {name.lower(): value for name, value in reversed(self.items)}
        self.is_garbled = False

    def keyword(self, name: str) -> str:
        """Return a header's value up to its parameters, in lower case."""
        found = re.match(r'[\s"]*+([^\s;("]*+)', self._first.get(name, ""))
        return found[1].lower() if found else ""

    def parameters(self, header: str) -> dict[str, str]:
        """Return a header's parameters, with RFC 2231 continuations joined and decoded."""
        pieces: dict[str, list[tuple[int, bool, str]]] = {}
        for key, quoted, bare in _PARAMETER.findall(self._first.get(header, "")):
            name, _, suffix = key.lower().partition("*")
            number = int(suffix.rstrip("*")) if re.fullmatch(r"[0-9]{1,4}\*?", suffix) else -1
            value = re.sub(r'\\(["\\])', r"\1", quoted) or bare.strip()
            pieces.setdefault(name, []).append((number, key.endswith("*"), value))
        return {name: self._join(sorted(found)) for name, found in pieces.items()}

    def recipients(self) -> list[str]:
        values = (self._unicode(value) for name, value in self.items if name.lower() in RECIPIENT_HEADERS)
        return list(dict.fromkeys(address for value in values for address in addresses_in(value)))

    def read(self, reading: Reading, *, is_outermost: bool) -> None:
        sections = Sections(reading)
        recipients = self.recipients() if is_outermost else []
        for name, value in self.items:
            lower, place = name.lower(), f"{name} header"
            if lower == "subject":
                sections.add("subject", self.decode(value))
            elif lower in _ADDRESS_HEADERS and is_outermost:
                for mailbox in split_mailboxes(self._unicode(value)):
                    # Clients often repeat the address as the name, and a domain is only where the mail goes.
                    if mailbox.name.strip("'") not in mailbox.addresses:
                        sections.add("names", self.decode(mailbox.name), place=place)
                    for address in mailbox.addresses:
                        if [address] != recipients and not lower.endswith("bcc"):
                            sections.add("headers", address.partition("@")[0], place=place, channel="code")
            elif lower in _PROSE_HEADERS:
                sections.add("names", self.decode(value), place=place)
            elif lower in _ID_HEADERS:
                ids = re.sub(r"@[^\s>]*+|[A-Za-z0-9+=]{20,}+", "", self.decode(value))
                sections.add("headers", ids, place=place, channel="code")
            elif lower in ("content-type", "content-disposition"):
                for key, text in self.parameters(lower).items():
                    if not _MIME_PARAMETERS.fullmatch(key):
                        sections.add("headers", text, place=place, channel="code")
            elif not _MECHANICS.fullmatch(lower):
                sections.add("headers", f"{name}: {self.decode(value)}", place=place, channel="code")
        sections.close()

    def decode(self, value: str) -> str:
        return _ENCODED_WORDS.sub(self._decode_words, self._unicode(value)).strip()

    def _unicode(self, value: str) -> str:
        """Decode the raw 8-bit bytes that the parser keeps as surrogates."""
        if value.isascii() or not re.search("[\udc80-\udcff]", value):
            return value
        return self._text(to_bytes(value), None)

    def _decode_words(self, run: re.Match[str]) -> str:
        # Neighbours are joined as bytes, since mailers cut a word, and even a character, between two.
        chunks: list[tuple[str, bytearray]] = []
        for charset, encoding, text in re.findall(_WORD, run[0]):
            data = decode_base64(to_bytes(text))[0] if encoding in "bB" else a2b_qp(to_bytes(text), header=True)
            if not chunks or chunks[-1][0] != charset.lower():
                chunks.append((charset.lower(), bytearray()))
            chunks[-1][1].extend(data)
        return "".join(self._text(bytes(data), charset.partition("*")[0]) for charset, data in chunks)

    def _join(self, pieces: list[tuple[int, bool, str]]) -> str:
        charset, data = None, bytearray()
        for number, is_encoded, value in pieces:
            if is_encoded and number <= 0 and value.count("'") >= 2:
                charset, _, value = value.split("'", 2)
            if number <= 0 and data:
                data += b" / "  # the name is given twice, and clients differ on which to show
            data += unquote_to_bytes(to_bytes(value)) if is_encoded else to_bytes(value)
        return self.decode(self._text(bytes(data), charset))

    def _text(self, data: bytes, charset: str | None) -> str:
        readings, is_sure = decode_leniently(data, charset)
        self.is_garbled |= not is_sure
        return " / ".join(readings)


def to_bytes(text: str) -> bytes:
    """Return the bytes that the parser read, or UTF-8 for text that was never bytes."""
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        return text.encode("utf-8", "replace")
