"""Turn what a caller hands in into a draft."""

import os
import sys
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping, Sequence
from io import BufferedIOBase, BytesIO
from itertools import chain
from typing import Any

from gate.draft import DRAFT_KINDS, Draft, Part
from gate.errors import InputError, UsageError
from gate.formats.collector import MAX_INPUT_BYTES, Collector
from gate.formats.decode import decode_draft
from gate.formats.plain import read_plain
from gate.formats.recognise import is_html, is_mail, is_mailbox, opens_as_prose
from gate.formats.table import new_collector
from gate.system.files import TooLarge, cause_of, read_file, read_stream

_HEAD = 1 << 16


def read_draft(
    source: object,
    *,
    kind: str = "auto",
    name: str | None = None,
    is_attachment: bool = False,
    envelope: Sequence[str] = (),
) -> Draft:
    """Read a str, bytes, Path or Message as one draft; `name` becomes its id."""
    if kind not in DRAFT_KINDS:
        raise UsageError(f"unknown kind {kind!r}; use one of {', '.join(DRAFT_KINDS)}")
    if isinstance(source, os.PathLike):
        name = name or os.fsdecode(source)
        try:
            source = read_file(os.fsdecode(source), MAX_INPUT_BYTES, pipe_allowed=True)
        except (OSError, ValueError) as error:
            raise _unreadable(name, error) from None
    collector = new_collector(name or "draft")
    collector.is_attachment, collector.envelope = is_attachment, envelope
    collector.check_size(len(source) if isinstance(source, str | bytes | bytearray | memoryview) else 0)
    try:
        _read(collector, source, kind, name or "")
    except RecursionError:  # multiparts and archives in turn, each within its own limit
        raise collector.past_limit("is nested too deeply") from None
    recipients = None if is_attachment else collector.recipients
    channel = None if recipients is None else "email"
    return Draft(collector.parts or [Part("body", "")], name, collector.unread, recipients or (), channel)


def with_texts(draft: Draft, texts: Mapping[str, str], channel: str | None = None) -> Draft:
    """Put texts that have no format, such as a title or a name, before a draft's parts. The keys name them."""
    collector = new_collector(draft.id or "draft")
    for label, text in texts.items():
        collector.add(label, text, channel=channel)
    return draft._replace(parts=[*collector.parts, *draft.parts], unread=[*collector.unread, *draft.unread])


def read_drafts(source: "os.PathLike[str] | bytes", *, kind: str = "auto", name: str | None = None) -> Iterator[Draft]:
    """Like `read_draft`, but a mailbox gives one draft a message, read as they are asked for."""
    if not isinstance(source, os.PathLike | bytes) or kind not in ("auto", "mail"):
        yield read_draft(source, kind=kind, name=name)
        return
    name = name if isinstance(source, bytes) else name or os.fsdecode(source)
    try:
        with BytesIO(source) if isinstance(source, bytes) else open(source, "rb") as file:
            head = file.read(_HEAD)
            if is_mailbox(head):
                yield from _read_mailbox(file, head, name or "mailbox")
                return
            data = source if isinstance(source, bytes) else head + read_stream(file, MAX_INPUT_BYTES)
    except (OSError, ValueError) as error:
        raise _unreadable(name, error) from None
    draft = read_draft(data, kind=kind, name=name)
    del data  # or the bytes would be held while the draft is checked
    yield draft


def _read_mailbox(file: BufferedIOBase, head: bytes, name: str) -> Iterator[Draft]:
    from gate.formats.mail.message import split_mailbox

    # No seeking back, since the file may be a pipe; no line is read whole that is past the limit by itself.
    rest = iter(lambda: file.readline(MAX_INPUT_BYTES + 1), b"")
    lines = chain(BytesIO(head + next(rest, b"")), rest)
    for number, message in enumerate(split_mailbox(new_collector(name), lines), 1):
        yield read_draft(message, kind="mail", name=f"{name}#{number}")


def _unreadable(name: str | None, error: OSError | ValueError) -> InputError:
    if isinstance(error, TooLarge):
        return new_collector(str(name)).past_limit(f"is {cause_of(error)}")
    return InputError(f"{name}: cannot be read ({cause_of(error)}). Check the path and its permissions")


def _read(collector: Collector, source: object, kind: str, filename: str = "") -> None:
    if isinstance(source, bytes | bytearray | memoryview):
        _read_bytes(collector, bytes(source), kind, filename)
    elif is_message(source) or (isinstance(source, str) and kind == "mail"):
        _read_mail(collector, source)
    elif not isinstance(source, str):
        raise UsageError(f"cannot check a {type(source).__name__}; pass a str, bytes, Path or email.message.Message")
    elif kind == "html":
        collector.read_text(source, "page.html")
    elif kind == "text" or opens_as_prose(source):
        read_plain(collector, source)
    elif is_html(source):  # it may be sent as text or as a page, so the page counts only for what is guarded
        read_plain(collector, source)
        first = len(collector.parts)
        collector.read_text(source)
        collector.as_code(first)
    else:
        collector.read_text(source)


def _read_bytes(collector: Collector, data: bytes, kind: str, filename: str) -> None:
    kinds = {"auto": ("container", "bytes"), "text": ()}.get(kind, ("container",))
    if parse := collector.parser_for(data, filename, *kinds):
        parse(collector, data)
    elif kind == "mail" and 0 not in data[:8]:
        _read_mail(collector, data.removeprefix(BOM_UTF8))
    else:
        text, codec, is_guess, mark = decode_draft(data, collector.draft_name)
        if kind != "auto":
            _read(collector, text, kind)
        elif (mark or codec != "utf-8") and is_mail(text[:_HEAD].encode(), filename):
            _read_mail(collector, text)
        else:
            collector.read_text(text, filename)
        if is_guess:
            collector.doubt(data, text)


def _read_mail(collector: Collector, source: Any) -> None:
    from gate.formats.mail.message import read_mail

    read_mail(collector, source)


def is_message(source: object) -> bool:
    module = sys.modules.get("email.message")  # whoever made a Message has imported it
    return module is not None and isinstance(source, module.Message)
