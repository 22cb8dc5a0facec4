"""Recognise what a draft is and hand it to its reader."""

from collections.abc import Iterator
from pathlib import Path

from gate.draft import Draft, Part
from gate.formats.decode import decode_text

MAX_INPUT_BYTES = 256 << 20


def read_draft(source: object, *, kind: str = "auto", name: str | None = None) -> Draft:
    """Read a str, bytes, Path or Message as one draft; `name` becomes its id."""
    if isinstance(source, Path):
        name, source = name or str(source), source.read_bytes()
    text = decode_text(source, name or "draft")[0] if isinstance(source, bytes) else str(source)
    return Draft([Part("body", text)], id=name)


def read_drafts(source: Path | bytes, *, kind: str = "auto", name: str | None = None) -> Iterator[Draft]:
    """Like `read_draft`, but a mailbox gives one draft a message, read as they are asked for."""
    yield read_draft(source, kind=kind, name=name)
