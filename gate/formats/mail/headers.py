"""Read a message's headers: what they say, and whom they send it to."""

import re
from binascii import a2b_qp
from collections.abc import Iterable
from urllib.parse import unquote_to_bytes

from gate.formats.bookkeeping import without_noise
from gate.formats.collector import Collector
from gate.formats.decode import decode_leniently
from gate.formats.escapes import decode_base64
from gate.formats.sections import Sections
from gate.text.addresses import addresses_in, split_mailboxes

_RECIPIENT_HEADERS = ("to", "cc", "bcc", "resent-to", "resent-cc", "resent-bcc", "apparently-to")
_SENDER_HEADERS = ("from", "sender", "reply-to", "resent-from", "resent-sender")
_PROSE_HEADERS = ("comments", "content-description", "thread-topic")
# Written by programs, so these names say nothing, and their values are read without dates and signatures.
_MECHANICAL = re.compile(
    r"(?:(?:resent-)?(?:date|message-id)|in-reply-to|references|mime-version|(?:x-)?received|received-spf|return-path"
    r"|content-(?:transfer-encoding|length|md5|language|id)|delivered-to|authentication-results|autocrypt|thread-index"
    r"|(?:x-google-)?dkim-signature|x-gm-(?:message-state|gg|features)|x-google-smtp-source|(?:x-)?face"
    r"|x-forefront-antispam-report)$|arc-(?:seal|message-signature|authentication-results)|x-microsoft-antispam"
    r"|x-ms-exchange-"
)
_MIME_WORDS = re.compile(
    r"(?i)(?<![\w-])(?:(?:text|multipart|message|image|audio|video|application)/(?:plain|html|calendar|csv|mixed|related"
    r"|alternative|signed|report|digest|octet-stream|vnd\.(?:openxmlformats-officedocument|oasis\.opendocument)"
    r"(?:\.[a-z]++){1,2})?|attachment|inline|boundary|charset|format|flowed|fixed|method|request|protocol|size|type"
    r"|(?:creation|modification)-date|windows-\d++|Apple-Mail|_?NextPart|_?Part(?=_))(?![a-z])"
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
        return self._parameters(self._first.get(header, ""))

    def _parameters(self, header: str) -> dict[str, str]:
        """Return a header's parameters, with RFC 2231 continuations joined and decoded."""
        pieces: dict[str, list[tuple[int, bool, str]]] = {}
        for key, quoted, bare in _PARAMETER.findall(header):
            name, _, suffix = key.lower().partition("*")
            number = int(suffix.rstrip("*")) if re.fullmatch(r"[0-9]{1,4}\*?", suffix) else -1
            value = re.sub(r'\\(["\\])', r"\1", quoted) or bare.strip()
            pieces.setdefault(name, []).append((number, key.endswith("*"), value))
        return {name: self._join(sorted(found)) for name, found in pieces.items()}

    def recipients(self) -> list[str]:
        return self._addresses(_RECIPIENT_HEADERS)

    def read(self, collector: Collector, *, is_outermost: bool) -> None:
        sections = Sections(collector)
        route = self._route(collector.envelope) if is_outermost else set()

        def add(text: str, place: str) -> None:
            if route and "." in text:
                text = _without(route, text)
            sections.add("headers", text, place=place, channel="code")

        for name, value in self.items:
            lower, place = name.lower(), f"{name} header"
            if lower == "subject":
                sections.add("subject", self.decode(value))
            elif lower in (*_RECIPIENT_HEADERS, *_SENDER_HEADERS) and is_outermost:
                for mailbox in split_mailboxes(self._unicode(value)):
                    if mailbox.name.strip("'") not in mailbox.addresses:  # clients often repeat it as the name
                        sections.add("names", self.decode(mailbox.name), place=place)
                    if collector.envelope or not lower.endswith("bcc"):
                        add(" , ".join(mailbox.addresses), place)
            elif lower in _PROSE_HEADERS:
                sections.add("names", self.decode(value), place=place)
            elif lower in ("content-type", "content-disposition"):
                add(self._beyond_mime(lower, value), place)
            elif known := _MECHANICAL.match(lower):
                add(f"{name[known.end() :]} {without_noise(self.decode(value))}".strip(), place)
            else:
                sections.add("headers", f"{name}: {self.decode(value)}", place=place, channel="code")
        sections.close()

    def _addresses(self, headers: Iterable[str]) -> list[str]:
        values = (self._unicode(value) for name, value in self.items if name.lower() in headers)
        return list(dict.fromkeys(address for value in values for address in addresses_in(value)))

    def _route(self, envelope: Iterable[str]) -> set[str]:
        """Return the addresses and domains that only say where the mail goes, and so tell no reader anything."""
        recipients = {address.lower() for address in (*self.recipients(), *envelope)}
        domains = {address.partition("@")[2] for address in recipients}
        # Two outside parties learn of each other.
        outside = domains - {address.lower().partition("@")[2] for address in self._addresses(_SENDER_HEADERS)}
        return (domains if len(outside) <= 1 else set()) | (recipients if len(recipients) == 1 else set())

    def _beyond_mime(self, header: str, value: str) -> str:
        """Return what a Content-Type or Content-Disposition says besides MIME's own words and the part's name."""
        parameters = self._parameters(value)
        if value == self._first[header]:
            parameters.pop("name" if header == "content-type" else "filename", None)
        pieces = [self.decode(_PARAMETER.sub(" ", value)), *(f"{key}={text}" for key, text in parameters.items())]
        return _MIME_WORDS.sub("", without_noise(" ; ".join(pieces)))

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


def _without(route: set[str], text: str) -> str:
    def rest(found: re.Match[str]) -> str:
        local, _, domain = found[0].rpartition("@")
        return "" if found[0].lower() in route else local if domain.lower() in route else found[0]

    return re.sub(r"""[^\s<>()\[\],;:="']++""", rest, text)


def to_bytes(text: str) -> bytes:
    """Return the bytes that the parser read, or UTF-8 for text that was never bytes."""
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        return text.encode("utf-8", "replace")
