"""Read a message's headers: what they say, and whom they send it to."""

import email.utils
import re
from collections import defaultdict
from collections.abc import Iterable
from email.errors import InvalidHeaderDefect
from typing import Any
from urllib.parse import quote

from gate.formats.bookkeeping import without_noise
from gate.formats.collector import BREAK, Collector
from gate.formats.decode import CODE_PAGES, codec_for, decode, other_readings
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
_WORD = re.compile(r"=\?[^?\s]{1,60}\?(?:[qQ]\?[^?]*+|[bB]\?([^?]*+))\?=")
_CHARSET = re.compile(r"""(?<==\?)[\w.:-]++(?=(?:\*[\w-]*+)?\?[bBqQ]\?)|(?<=\*=)[\w.:-]*+(?=')""")
_LONGEST_ENCODED = 20_000  # the library's time grows with the square of a header's length
_PARAMETER = re.compile(r';\s*+([^\s=;]++)\s*+=\s*+(?:"((?:[^"\\]|\\.)*+)"|([^;]*+))', re.DOTALL)


class Headers:
    """Raw headers. `email.policy.default` only decodes them: it drops addresses and parameters that are malformed."""

    def __init__(self, items: Iterable[tuple[str, object]]) -> None:
        self.items = [(name.strip(), re.sub(r"\r?\n", "", str(value))) for name, value in items]
        self._first = {name.lower(): value for name, value in reversed(self.items)}
        self.encoding = self.keyword("content-transfer-encoding")
        self.faults: dict[str, None] = {}  # the `input.*` rules of what could not be decoded

    def keyword(self, name: str) -> str:
        """Return a header's value up to its parameters, in lower case."""
        found = re.match(r'[\s"]*+([^\s;("]*+)', self._first.get(name, ""))
        return found[1].lower() if found else ""

    def parameters(self, name: str, header: str | None = None) -> dict[str, str]:
        """Return the parameters of this header, or of the first of its name, with RFC 2231 pieces joined."""
        values: dict[str, list[str]] = defaultdict(list)
        pieces: dict[str, list[str]] = defaultdict(list)
        for key, quoted, bare in _PARAMETER.findall(self._first.get(name, "") if header is None else header):
            parameter, star, _ = key.lower().partition("*")
            value = re.sub(r'\\(["\\])', r"\1", quoted) or bare.strip()
            if key.endswith("*"):  # mailers leave spaces and brackets bare, where the library would cut the value
                pieces[parameter].append(f"; {key}=" + quote(to_bytes(value), safe="%'"))
            elif star:
                pieces[parameter].append(f'; {key}="{email.utils.quote(self._unicode(value))}"')
            else:
                values[parameter].append(value)
        for parameter, written in pieces.items():
            values[parameter].append(self._decoded("".join(written), parameter))
        # Clients differ on which to show of a name that is given twice.
        return {key: " / ".join(map(self.decode, texts)) for key, texts in values.items()}

    def recipients(self) -> list[str]:
        return self._addresses(_RECIPIENT_HEADERS)

    def read(self, collector: Collector, *, is_outermost: bool) -> None:
        sections = Sections(collector)
        route = self._route(collector.envelope) if is_outermost else set()

        def add(text: str, place: str) -> None:
            sections.add("headers", _without(route, text), place=place, channel="code")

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
        parameters = self.parameters(header, value)
        if value == self._first[header]:
            parameters.pop("name" if header == "content-type" else "filename", None)
        pieces = [self.decode(_PARAMETER.sub(" ", value)), *(f"{key}={text}" for key, text in parameters.items())]
        return _MIME_WORDS.sub("", without_noise(" ; ".join(pieces)))

    def decode(self, value: str) -> str:
        """A header whose encoding is in doubt is given in each likely one."""
        raw, value = to_bytes(value), self._unicode(value)
        if not _WORD.search(value):
            readings = [value, *other_readings(raw)] if decode(raw).is_guess else [value]
            return BREAK.join(dict.fromkeys(readings)).strip()
        text = self._decoded(value)
        # The library hands back a word that it cannot decode, or its base64, without a defect.
        if _WORD.search(text) or any(len(word) > 4 and word in text for word in _WORD.findall(value)):
            self.faults["input.malformed"] = None
        return text.strip()

    def _unicode(self, value: str) -> str:
        """Decode the raw 8-bit bytes that the parser keeps as surrogates."""
        if value.isascii() or not re.search("[\udc80-\udcff]", value):
            return value
        text, _, is_guess, _ = decode(to_bytes(value))
        if is_guess:
            self.faults["input.encoding"] = None
        return text

    def _decoded(self, value: str, parameter: str = "") -> str:
        """Decode RFC 2047 words, or the RFC 2231 pieces of a parameter. Valid UTF-8 overrules a label here too."""
        try:
            text = _by_policy(_CHARSET.sub("utf-8", value), parameter)
            if text.isascii() or "\ufffd" in text or "\x1b" in text or not value.isascii():
                text = _by_policy(_CHARSET.sub(lambda label: codec_for(label[0]) or "utf-8", value), parameter)
            if "\ufffd" in text:
                self.faults["input.encoding"] = None
                readings = (_by_policy(_CHARSET.sub(codec, value), parameter) for codec in CODE_PAGES)
                text = " / ".join(dict.fromkeys([text, *readings]))
        except MemoryError:
            raise
        except Exception:  # which type the library raises on a malformed header varies with its version
            self.faults["input.malformed"] = None
            return value
        return text


def _by_policy(value: str, parameter: str) -> str:
    from email.policy import default

    if len(value) > _LONGEST_ENCODED:
        raise ValueError("too long to decode")
    if not parameter:
        return str(default.header_factory("subject", value))
    header: Any = default.header_factory("content-disposition", f"inline{value}")
    if any(isinstance(defect, InvalidHeaderDefect) for defect in header.defects):
        raise ValueError("some of the parameter may have been dropped")
    return str(header.params[parameter])


def _without(route: set[str], text: str) -> str:
    def rest(found: re.Match[str]) -> str:
        local, _, domain = found[0].rpartition("@")
        return "" if found[0].lower() in route else local if domain.lower() in route else found[0]

    return re.sub(r"""[^\s<>()\[\],;:="']++""", rest, text) if route and "." in text else text


def to_bytes(text: str) -> bytes:
    """Return the bytes that the parser read, or UTF-8 for text that was never bytes."""
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        return text.encode("utf-8", "replace")
