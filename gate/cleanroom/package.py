"""What a stranger is given: the draft, a description of its reader, and the style."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace
from hashlib import sha256
from typing import TYPE_CHECKING, NamedTuple

from gate.checker import Checker
from gate.cleanroom.addressee import Addressee, Portrait, document
from gate.draft import Draft, Part
from gate.errors import GateError, InputError
from gate.formats import read_draft
from gate.formats.drafts import MAX_INPUT_BYTES
from gate.judge.findings import MASK, source_of
from gate.match import Match, detector_of
from gate.report import Report
from gate.text.spans import Spans

if TYPE_CHECKING:
    from gate.api import Texts

MOST_PROMPTED = 1 << 20  # characters of a draft


class Package(NamedTuple):
    addressee: Addressee
    source: object  # a file is held as the very bytes that were checked
    draft: Draft
    portrait: Portrait
    report: Report  # on the draft and the portrait

    @property
    def prose(self) -> list[Part]:
        """One view of each part, without the scripts and attributes that nobody reads."""
        views: dict[tuple[str, int, str], Part] = {}
        for part in [part for part in self.draft.parts if part.channel != "code"] or self.draft.parts:
            if part.text.strip():
                views.setdefault((part.name, part.first_line, source_of(part)), part)
        return list(views.values())

    def prompt(self, instructions: str) -> tuple[str, str]:
        """Return a prompt for a model, and its last line, which no draft can hold."""
        prose, checker = self.prose, self.addressee.checker
        if not prose:
            raise InputError("the draft holds no text to give to a model; check the file")
        if sum(len(part.text) for part in prose) > MOST_PROMPTED:
            raise InputError(f"a model is given at most {MOST_PROMPTED:,} characters of a draft; split it")
        texts = (part.text if part.name == "body" else f"({part.name}) {part.text}" for part in prose)
        sections = {"Reader": self.portrait.reader, "Style": self.portrait.style, "Draft": "\n\n".join(texts)}
        body = without_secrets(document(sections), checker)
        last_line = f"(end of draft {sha256(body.encode(errors='replace')).hexdigest()[:8]})"
        return f"{instructions.strip()}\n\n{body}\n{last_line}\n", last_line


def pack(
    source: object,
    addressee: Addressee,
    *,
    reader: str | None,
    style: str | None,
    notes: Texts,
    channel: str | None,
    kind: str,
) -> Package:
    path = os.fsdecode(source) if isinstance(source, os.PathLike) else None
    try:
        source = _bytes_of(path) if path else source
        draft = read_draft(source, kind=kind, name=path)._replace(path=path)
    except GateError as error:
        raise (addressee.checker.without_private_name(error, path) if path else error) from None
    addressee.found = draft.recipients
    portrait = addressee.portrait(reader, style)
    report = addressee.check(draft, notes=notes, channel=channel)
    rest = addressee.check_prompt(portrait._asdict())
    return Package(addressee, source, draft, portrait, replace(report, findings=report.findings + rest.findings))


def _bytes_of(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(MAX_INPUT_BYTES + 1)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or "not a valid path"
        raise InputError(f"{path}: cannot be read ({cause.lower()}). Check the path and its permissions") from None


def secrets_in(text: str, checker: Checker) -> Iterator[Match]:
    return (match for match in checker.evidence.find(text, "code", ()) if detector_of(match.cause.rule) == "secret")


def without_secrets(text: str, checker: Checker) -> str:
    """A credential that is allowed for the reader is still none of a model's business."""
    pieces, position = [], 0
    for start, end in Spans((match.start, match.end) for match in secrets_in(text, checker)).overlapping(0, len(text)):
        pieces += [text[position:start], MASK]
        position = max(position, end)
    return "".join(pieces) + text[position:]
