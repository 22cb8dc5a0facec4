"""What a stranger is given: the draft, a description of its reader, and the style."""

import os
from collections.abc import Iterator
from dataclasses import replace
from hashlib import sha256
from typing import Any, NamedTuple

from gate.checker import Checker
from gate.cleanroom.addressee import Addressee, Portrait, document
from gate.detect.kinds import kind_of_rule
from gate.draft import Draft, Part, source_of
from gate.errors import GateError, InputError
from gate.failing import check_safely
from gate.formats import read_draft
from gate.formats.collector import MAX_INPUT_BYTES
from gate.judge.findings import MASK
from gate.match import Match
from gate.report import Report
from gate.system.files import cause_of, read_file

MOST_PROMPTED = 1 << 20  # characters of a draft


class Package(NamedTuple):
    addressee: Addressee
    source: Any  # a file is held as the very bytes that were checked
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


def pack(source: object, addressee: Addressee, *, reader: str | None, style: str | None) -> Package:
    path = os.fsdecode(source) if isinstance(source, os.PathLike) else None
    try:
        source = _bytes_of(path) if path else source
        draft = read_draft(source, kind=addressee.request.kind, name=path)._replace(path=path)
    except GateError as error:
        raise (addressee.checker.without_private_name(error, path) if path else error) from None
    addressee.found = draft.recipients
    portrait = addressee.portrait(reader, style)
    report = check_safely(addressee.checker, draft, addressee.request)
    rest = addressee.check_prompt(portrait._asdict())
    return Package(addressee, source, draft, portrait, replace(report, findings=report.findings + rest.findings))


def _bytes_of(path: str) -> bytes:
    try:
        return read_file(path, MAX_INPUT_BYTES, pipe_allowed=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({cause_of(error)}). Check the path and its permissions") from None


def secrets_in(text: str, checker: Checker) -> Iterator[Match]:
    return (match for match in checker.evidence.find(text, "code", ()) if kind_of_rule(match.cause.rule).masked)


def without_secrets(text: str, checker: Checker) -> str:
    """A credential that is allowed for the reader is still none of a model's business."""
    pieces, position = [], 0
    for start, end in sorted((match.start, match.end) for match in secrets_in(text, checker)):
        pieces += [text[position:start], MASK]
        position = max(position, end)
    return "".join(pieces) + text[position:]
