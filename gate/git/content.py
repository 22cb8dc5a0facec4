"""Read what a stored file adds: its new lines if it is text, and all of it otherwise."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from gate.draft import Part, Unread
from gate.errors import InputError
from gate.formats.collector import BREAK, Collector
from gate.formats.decode import decode
from gate.formats.plain import holds_encoded_mail
from gate.formats.recognise import is_binary, is_mail
from gate.formats.table import is_container, new_collector
from gate.formats.view import View
from gate.git.lines import Span, added_spans, with_context
from gate.judge.findings import source_of
from gate.report import Finding
from gate.text.spans import Spans

_ONLY_READABLE_WHOLE = (".ipynb", ".rtf")


class Addition(NamedTuple):
    parts: Sequence[Part] = ()
    unread: Sequence[Unread] = ()
    text: str = ""
    # The parts whose offsets count in `text`, and the spans of it that are new.
    in_text: Collection[str] = ()
    added: Spans = Spans(())

    def holds(self, finding: Finding) -> bool:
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
        _read_excerpt(collector, text, spans, path)
    in_text = {part.name for part in collector.parts if source_of(part) == text}
    if is_guess and not all(text[start:end].isascii() for start, end in added):
        collector.skip("input.encoding")
    return Addition(collector.parts, collector.unread, text, in_text, Spans(added))


def opens(path: str, content: bytes) -> bool:
    """Return False for a file that `gate check` would refuse, as opposed to one with a damaged part."""
    try:
        new_collector(path).read(content, path)
    except InputError:
        return False
    return True


def _read_excerpt(collector: Collector, text: str, spans: Sequence[Span], path: str) -> None:
    view = View(text)
    for span in spans:
        view.end_line()
        view.copy(*span)
    view.read_as(collector, path)


def _read_encoded_mail(collector: Collector, content: bytes, text: str) -> None:
    from gate.formats.mail.message import read_mail

    # The mail parser takes addresses for recipients. In a repository they are content.
    collector.add("headers", text.replace("\r\n", "\n").partition(BREAK)[0], channel="code")
    read_mail(collector.inside("mail"), content)
