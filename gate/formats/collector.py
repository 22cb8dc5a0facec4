"""Collect the parts of one draft, name them, and hold every reader to the same limits."""

from collections.abc import Sequence

from gate.draft import Part, SourceMap, Unread
from gate.errors import InputError

MAX_INPUT_BYTES = 256 << 20
MAX_UNPACKED_BYTES = 256 << 20
MAX_PARTS = 20_000
MAX_DEPTH = 40
# Between pieces of text that a reader sees apart, so that no term is matched across them.
BREAK = "\n\n"

_NOT_READ = {
    "input.image": "pictures are not scanned; look at this one before you send it",
    "input.locked": "encrypted, so it was not scanned; check it before you lock it",
    "input.binary": "not a format that the gate reads in full; look at it before you send it",
    "input.malformed": "damaged, so some of it may not have been scanned; save or build it again",
    "input.encoding": "the text's encoding is unknown, so some words may have been missed; save it as UTF-8",
    "input.encoded": "holds encoded mail that was read as plain text; check the message itself, with kind 'mail'",
}


class _Totals:
    def __init__(self) -> None:
        self.parts: list[Part] = []
        self.unread: dict[Unread, None] = {}
        self.names: dict[str, int] = {}
        self.pieces = 0
        self.unpacked = 0


class Collector:
    """A position inside a draft, such as "deck.pptx". What is added there goes to the draft as a whole."""

    def __init__(self, draft_name: str, prefix: str = "", depth: int = 0, totals: _Totals | None = None) -> None:
        self.draft_name = draft_name
        self.prefix = prefix
        self.depth = depth
        self.is_attachment = depth > 0  # then a mail's addresses are content, and not its readers
        self.envelope: Sequence[str] = ()  # of a mail that goes out just as it is, any Bcc header included
        self._totals = totals or _Totals()

    @property
    def parts(self) -> list[Part]:
        return self._totals.parts

    @property
    def unread(self) -> list[Unread]:
        return list(self._totals.unread)

    def name(self, label: str = "") -> str:
        return f"{self.prefix}, {label}" if self.prefix and label else self.prefix or label or "body"

    def inside(self, label: str) -> "Collector":
        """Step into an attachment or member. Namesakes are numbered, or the core would take them for one source."""
        self.count(1)
        self.check_depth(self.depth + 1)
        name = self.name(label if len(label) <= 200 else f"{label[:200].rpartition(' ')[0]}...")
        seen = self._totals.names[name] = self._totals.names.get(name, 0) + 1
        return Collector(self.draft_name, name if seen == 1 else f"{name} ({seen})", self.depth + 1, self._totals)

    def add(
        self,
        label: str,
        text: str,
        *,
        source_map: SourceMap | None = None,
        places: Sequence[tuple[int, str]] = (),
        channel: str | None = None,
    ) -> None:
        if text and not text.isspace():
            self.parts.append(Part(self.name(label), text, source_map, places, channel))

    def as_code(self, first: int) -> None:
        """Keep the parts from this index on to terms, facts and secrets: the rules for prose would misfire there."""
        self.parts[first:] = [part._replace(channel="code") for part in self.parts[first:]]

    def skip(self, rule: str, label: str = "") -> None:
        self._totals.unread[Unread(self.name(label), rule, _NOT_READ[rule])] = None

    def cannot_open(self, what: str) -> None:
        """A damaged attachment is a finding, but a draft that cannot be opened at all is an error."""
        if not self.depth:
            raise InputError(f"{self.draft_name}: this {what} is damaged and cannot be opened. Save it again")
        self.skip("input.malformed")

    def count(self, pieces: int) -> None:
        self._totals.pieces += pieces
        if self._totals.pieces > MAX_PARTS:
            raise self.past_limit(f"has more than {MAX_PARTS:,} parts")

    def unpack(self, size: int) -> None:
        self._totals.unpacked += size
        if self._totals.unpacked > MAX_UNPACKED_BYTES:
            raise self.past_limit(f"unpacks to more than {MAX_UNPACKED_BYTES >> 20} MB")

    def check_size(self, size: int) -> None:
        if size > MAX_INPUT_BYTES:
            raise self.past_limit(f"is larger than {MAX_INPUT_BYTES >> 20} MB")

    def check_depth(self, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise self.past_limit(f"is nested more than {MAX_DEPTH} levels deep")

    def past_limit(self, cause: str) -> InputError:
        return InputError(f"{self.draft_name}: {cause}, which is past the limit. Check its pieces separately")
