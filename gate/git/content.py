"""Read what a stored file adds: its new lines if it is text, and all of it otherwise."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from gate.draft import Part, Unread, source_of
from gate.errors import InputError
from gate.formats.collector import BREAK, Collector
from gate.formats.decode import decode
from gate.formats.layers import holds_encoded_mail
from gate.formats.recognise import is_binary, is_mail
from gate.formats.table import is_container, new_collector
from gate.formats.view import View
from gate.text.spans import Spans, joined

if TYPE_CHECKING:
    from gate.report import Finding

Span = tuple[int, int]
# Enough for a wrapped phrase, or a key's opening line, that begins in text which was already there.
CONTEXT_LINES = 3
_ONLY_READABLE_WHOLE = (".ipynb", ".rtf")


class Addition(NamedTuple):
    parts: Sequence[Part] = ()
    unread: Sequence[Unread] = ()
    text: str = ""
    # The parts whose offsets count in `text`, and the spans of it that are new.
    in_text: Collection[str] = ()
    added: Spans = Spans(())

    def holds(self, finding: "Finding") -> bool:
        """Lines round the new ones are read too, but a finding that lies wholly in them is not new."""
        if finding.part not in self.in_text or finding.start is None or finding.end is None:
            return True
        return any(self.added.overlapping(finding.start, finding.end))


def read_addition(path: str, content: bytes, earlier: Sequence[bytes], *, all_context: bool = False) -> Addition:
    # A file is one piece of a commit, so that one which is damaged is a finding, as an attachment would be.
    collector = new_collector(path, depth=1)
    if is_container(content) or is_binary(content):
        collector.read(content, path)
        return Addition(collector.parts, collector.unread)
    text, codec, is_guess, _ = decode(content)
    if is_mail(content, path) and holds_encoded_mail(text):
        _read_encoded_mail(collector, content, text)
        return Addition(collector.parts, collector.unread)
    added = added_spans(text, [decode(old, codec).text for old in earlier])
    if not added:
        return Addition()
    whole = [(0, len(text))]
    spans = whole if all_context or path.lower().endswith(_ONLY_READABLE_WHOLE) else with_context(text, added)
    if spans == whole:
        collector.read_text(text, path)
    else:
        view = View(text)
        for span in spans:
            view.end_line()
            view.copy(*span)
        view.read_as(collector, path)
    if is_guess and not all(text[start:end].isascii() for start, end in added):
        collector.doubt(content, text)
    in_text = {part.name for part in collector.parts if source_of(part) == text}
    return Addition(collector.parts, collector.unread, text, in_text, Spans(added))


def opens(path: str, content: bytes) -> bool:
    """Return False for a file that `gate check` would refuse, as opposed to one with a damaged part."""
    try:
        new_collector(path).read(content, path)
    except InputError:
        return False
    return True


def _read_encoded_mail(collector: Collector, content: bytes, text: str) -> None:
    from gate.formats.mail.message import read_mail

    # The mail parser takes addresses for recipients. In a repository they are content.
    collector.add("headers", text.replace("\r\n", "\n").partition(BREAK)[0], channel="code")
    read_mail(collector.inside("mail"), content)


def added_spans(text: str, earlier: Sequence[str]) -> list[Span]:
    """Return the runs of added lines, in linear time.

    A line is added when the earlier versions do not have it that often. One that only moves is not: its reader has it.
    """
    if not earlier:
        return [(0, len(text))]
    first = earlier[0]
    start = text.rfind("\n", 0, _shared_start(text, first)) + 1
    shared_end = _shared_start(text[start:][::-1], first[start:][::-1])
    end = text.find("\n", len(text) - shared_end) + 1 or len(text)
    had = Counter(
        line.rstrip("\r")
        for version in (first[start : len(first) - (len(text) - end)], *earlier[1:])
        for line in version.split("\n")
    )
    spans = []
    for line in text[start:end].split("\n"):
        bare, after = line.rstrip("\r"), min(end, start + len(line) + 1)
        had[bare] -= 1
        if had[bare] < 0 and bare:
            spans.append((start, after))
        start = after
    return joined(spans)


def with_context(text: str, spans: Iterable[Span]) -> list[Span]:
    """Widen each run by a few lines. The first line is always kept, since it tells what format the text is in."""
    widened = [(0, text.find("\n") + 1 or len(text))]
    for start, end in spans:
        for _ in range(CONTEXT_LINES):
            start = text.rfind("\n", 0, max(0, start - 1)) + 1
            end = text.find("\n", end) + 1 or len(text)
        widened.append((start, end))
    return joined(widened)


def _shared_start(one: str, other: str) -> int:
    """Return the length of the common prefix. Halving lets C compare the characters."""
    low, high = 0, min(len(one), len(other))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if one.startswith(other[low:middle], low) else (low, middle - 1)
    return low
