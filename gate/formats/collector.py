"""Collect the parts of one draft, name them, and hold every parser to the same limits."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from itertools import islice
from typing import Any, Literal, NamedTuple, cast

from gate.draft import Part, SourceMap, Unread
from gate.errors import InputError
from gate.formats.channels import channel_of
from gate.formats.decode import decode, other_readings
from gate.formats.layers import Layer, layers_under

MAX_INPUT_BYTES = 256 << 20
MAX_UNPACKED_BYTES = 256 << 20
MAX_PARTS = 20_000
MAX_DEPTH = 40
# Between pieces of text that a reader sees apart, so that no term is matched across them.
BREAK = "\n\n"
INLINE_DATA = "inline data"  # in the name of every part of a file that a text holds in Base64
_SMALLEST_FILE = 20  # an empty gzip file
# Text that takes a parser. It is decoded in place too, so that a secret in it is masked in the text around it.
_DOCUMENTS = (b"{", b"BEGIN:", b"-----BEGIN")
_PICTURES = (b"\xff\xd8\xff", b"\x89PNG")

_NOT_READ = {
    "input.image": "pictures are not scanned; look at this one before you send it",
    "input.locked": "encrypted, so it was not scanned; check it before you lock it",
    "input.binary": "not a format that the gate reads in full; look at it before you send it",
    "input.malformed": "damaged, so some of it may not have been scanned; save or build it again",
    "input.encoding": "the text's encoding is unknown, so some words may have been missed; save it as UTF-8",
    "input.encoded": "holds encoded mail, or too many layers of encoding; decode it, or check a mail with kind 'mail'",
}
# What a parser takes, its test (of the content and the file's name, in lower case), and its place in this package.
Format = tuple[Literal["container", "package", "storage", "bytes", "text"], Callable[[Any, str], object], str]
Parser = Callable[..., None]


class _Aligned(NamedTuple):
    source: str

    def span(self, start: int, end: int) -> tuple[int, int]:
        return start, end


class Collector:
    """A position inside a draft, such as "deck.pptx". What is added there goes to the draft as a whole."""

    def __init__(self, draft_name: str, formats: Sequence[Format], depth: int = 0) -> None:
        self.draft_name, self.prefix, self.depth, self._formats = draft_name, "", depth, formats
        self.is_attachment = depth > 0  # then a mail's addresses are content, and not its readers
        self.is_inline = False  # shown as part of a page, so a picture may be a mere logo
        self.envelope: Sequence[str] = ()  # of a mail that goes out just as it is, any Bcc header included
        self.recipients: list[str] | None = None  # set when what is read here is a mail
        # Every position in the draft shares these.
        self.parts: list[Part] = []
        self._unread: dict[Unread, None] = {}
        self._names: dict[str, int] = {}
        self._inline_files: set[bytes] = set()
        self._totals = {"pieces": 0, "unpacked": 0}

    @property
    def unread(self) -> list[Unread]:
        return list(self._unread)

    def read(self, data: bytes, filename: str = "", charset: str | None = None) -> None:
        """Read a file, attachment or member in whatever format it has."""
        if parse := self.parser_for(data, filename, "container", "bytes"):
            parse(self, data)
            return
        first, text = len(self.parts), self.decode(data, charset)
        self.read_text(text, filename)
        if channel_of(filename, text, is_enclosed=True) == "code":
            self.as_code(first)

    def read_text(self, text: str, filename: str = "", label: str = "") -> None:
        parse = self.parser_for(text, filename, "text")
        assert parse, "the last format takes any text"
        parse(self, text, label)

    def read_inline(self, data: bytes) -> None:
        """Read a file that a text holds in Base64: once, however many views of the text show it."""
        if data not in self._inline_files:
            self._inline_files.add(data)
            self.unpack(len(data))
            self.inside(INLINE_DATA, inline=True).read(data)

    def is_plain_text(self, data: bytes) -> bool:
        """Return whether this is UTF-8 that no parser would read further than `add` does."""
        text = data.decode(errors="replace")
        if "\ufffd" in text or "\0" in text or self.parser_for(data, "", "container", "bytes"):
            return False
        place = next(place for kind, test, place in self._formats if kind == "text" and test(text, ""))
        return place in ("plain.read_plain", "plain.read_json")

    def _read_if_file(self, data: bytes) -> bool:
        if len(data) < _SMALLEST_FILE:
            return False
        is_file = data.startswith(_PICTURES) or self.parser_for(data, "", "container") is not None
        if is_file or (data.startswith(_DOCUMENTS) and data.isascii() and not self.is_plain_text(data)):
            self.read_inline(data)
        return is_file

    def parser_for(self, content: object, filename: str, *kinds: str) -> Parser | None:
        for kind, test, place in self._formats:
            if kind in kinds and test(content, filename.lower()):
                module, _, function = place.rpartition(".")
                return cast(Parser, getattr(import_module(f"gate.formats.{module}"), function))
        return None

    def decode(self, data: bytes, charset: str | None = None, label: str = "") -> str:
        decoded = decode(data, charset)
        if decoded.is_guess:
            self.doubt(data, decoded.text, label)
        return decoded.text

    def doubt(self, data: bytes, guess: str, label: str = "", trim: Callable[[str], str] = str) -> None:
        """Say that an encoding was guessed, and scan what the bytes would mean in the other likely ones.

        `trim` leaves out of each reading what the caller has left out of `guess`.
        """
        self.skip("input.encoding", label)
        for reading in dict.fromkeys(map(trim, other_readings(data))):
            if reading != guess:
                self.add(label, reading, source_map=_Aligned(guess), channel="code")

    def name(self, label: str = "") -> str:
        return f"{self.prefix}, {label}" if self.prefix and label else self.prefix or label or "body"

    def inside(self, label: str, *, inline: bool = False) -> "Collector":
        """Step into an attachment or member. Namesakes are numbered, or the core would take them for one source."""
        self.count(1)
        self.check_depth(self.depth + 1)
        name = self.name(label if len(label) <= 200 else f"{label[:200].rpartition(' ')[0]}...")
        seen = self._names[name] = self._names.get(name, 0) + 1
        inner = Collector(self.draft_name, self._formats, self.depth + 1)
        inner.prefix, inner.is_inline = name if seen == 1 else f"{name} ({seen})", inline
        inner.parts, inner._unread, inner._names, inner._totals = self.parts, self._unread, self._names, self._totals
        inner._inline_files = self._inline_files
        return inner

    def add(
        self,
        label: str,
        text: str,
        *,
        source_map: SourceMap | None = None,
        places: Sequence[tuple[int, str]] = (),
        channel: str | None = None,
    ) -> None:
        """Add a text, and what lies under its escapes and encodings. That is no prose: only what is guarded counts."""
        if not text or text.isspace():
            return
        name = self.name(label)
        self.parts.append(Part(name, text, source_map, places, channel))
        layers = layers_under(Layer(text, source_map), self._read_if_file, lambda: self.skip("input.encoded", label))
        for layer in layers:
            self.parts.append(Part(name, layer.text, layer.source_map, channel="code"))

    def add_picture(self, load: Callable[[], bytes], label: str = "") -> None:
        self.parts.append(Part(self.name(label), "", channel="code", picture=load))

    def as_code(self, first: int) -> None:
        """Keep the parts from this index on to terms, facts and secrets: the rules for prose would misfire there."""
        self.parts[first:] = [part._replace(channel="code") for part in self.parts[first:]]

    def skip(self, rule: str, label: str = "") -> None:
        self._unread[Unread(self.name(label), rule, _NOT_READ[rule])] = None

    @contextmanager
    def as_one_file(self) -> Iterator[None]:
        """Name this file once, in place of all its pieces that are locked or in an unknown format."""
        before = len(self._unread)
        yield
        added = list(islice(reversed(self._unread), len(self._unread) - before))
        for rule in ("input.binary", "input.locked"):
            pieces = [piece for piece in added if piece.rule == rule]
            if len(pieces) > 1:
                for piece in pieces:
                    del self._unread[piece]
                self._unread[Unread(self.name(), rule, f"several pieces of this file: {_NOT_READ[rule]}")] = None

    def count(self, pieces: int) -> None:
        self._totals["pieces"] += pieces
        if self._totals["pieces"] > MAX_PARTS:
            raise self.past_limit(f"has more than {MAX_PARTS:,} parts")

    def unpack(self, size: int) -> None:
        self._totals["unpacked"] += size
        if self._totals["unpacked"] > MAX_UNPACKED_BYTES:
            raise self.past_limit(f"unpacks to more than {MAX_UNPACKED_BYTES >> 20} MB")

    def check_size(self, size: int) -> None:
        if size > MAX_INPUT_BYTES:
            raise self.past_limit(f"is larger than {MAX_INPUT_BYTES >> 20} MB")

    def check_depth(self, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise self.past_limit(f"is nested more than {MAX_DEPTH} levels deep")

    def past_limit(self, cause: str) -> InputError:
        return InputError(f"{self.draft_name}: {cause}, which is past the limit. Check its pieces separately")
