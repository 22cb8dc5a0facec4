"""Open the files of a send, and turn it into drafts for the checker."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

from gate.draft import Draft, Part, Unread, source_of
from gate.errors import InputError
from gate.formats.collector import MAX_INPUT_BYTES, Collector
from gate.formats.decode import decode_draft
from gate.formats.drafts import read_draft
from gate.formats.plain import read_request
from gate.formats.table import is_container, new_collector
from gate.sends.model import UNKNOWN_TEXT, Piece, Send
from gate.shell.model import FILE_END, FILE_START, HOLE, is_known
from gate.system.files import TooLarge, cause_of, read_file
from gate.system.paths import work_tree_of

if TYPE_CHECKING:
    from gate.report import Report

_UNKNOWN_MESSAGE = "this text is not known until the command runs; write it out, or put it in a file first"
_REFERENCE = f"{FILE_START}([^{FILE_START}{FILE_END}]*){FILE_END}"
_MARKS = f"[{HOLE}{FILE_START}{FILE_END}]"


def drafts_of(send: Send) -> list[Draft]:
    if send.publication:
        from gate.sends.published import published_drafts

        return published_drafts(send.label, send.publication)
    collector = new_collector(send.label)
    parts: list[Part] = []
    unread: list[Unread] = []
    recipients = send.recipients
    descriptions = []
    for piece in send.pieces:
        if re.search(_MARKS, re.sub(_REFERENCE, "", piece.content)) and not send.backstop:
            unread.append(Unread(piece.label, UNKNOWN_TEXT, _UNKNOWN_MESSAGE))
        if piece.form == "mail":
            mail = read_draft(_bytes_of(piece.content), kind="mail", name=send.label)
            parts += mail.parts
            unread += mail.unread
            recipients = [*recipients, *mail.recipients]
        elif piece.form == "description":
            own = new_collector(f"{send.label}, {piece.label}")
            own.read_text(text_of(piece.content, own), "text.md")
            descriptions.append(Draft(own.parts, own.draft_name, own.unread, channel=send.channel))
        elif piece.content or piece.filename:
            _read_piece(collector, piece)
    drafts = [Draft([*parts, *collector.parts], send.label, [*unread, *collector.unread], channel=send.channel)]
    drafts = [draft._replace(recipients=recipients, tree=send.tree) for draft in [*drafts, *descriptions]]
    if send.commits and send.repository:
        from gate.git.history import message_drafts

        drafts += message_drafts(send.repository, send.commits, recipients)
    return drafts


def without_template(report: Report, draft: Draft, folder: str) -> Report:
    """The placeholders of the repository's own issue and PR templates are not leaks."""
    if not report.findings or draft.channel != "pr" or not is_known(folder) or not (top := work_tree_of(folder)):
        return report
    from gate.git.descriptions import template_lines, without_placeholders

    text = next((source_of(part) for part in draft.parts if part.name == "body"), "")
    return without_placeholders(report, text, template_lines(top))


def text_of(content: str, collector: Collector | None = None, label: str = "") -> str:
    """Return the text with its files read in. A hole becomes a space. The collector is told of a guessed encoding."""

    def decoded(data: bytes, name: str) -> str:
        text, _, is_guess, _ = decode_draft(data, name)
        if is_guess and collector:
            collector.doubt(data, text, label)
        return text

    pieces = re.split(_REFERENCE, content)
    pieces[1::2] = [decoded(_read_file(path), path) for path in pieces[1::2]]
    text = re.sub(_MARKS, " ", "".join(pieces))
    if re.search("[\udc80-\udcff]", text):  # bytes from standard input or an argument, which were not UTF-8
        return decoded(_encoded(text), "the command's text")
    return text.removeprefix("\ufeff")


def _read_piece(collector: Collector, piece: Piece) -> None:
    if piece.form == "name":
        collector.add(piece.label, text_of(piece.content, collector, piece.label), channel="code")
    elif piece.form == "base64" and (data := from_base64(text_of(piece.content))):
        _read_attachment(collector, piece, data)
    elif piece.form == "attachment":
        _read_attachment(collector, piece, _bytes_of(piece.content))
    elif piece.form != "markdown" and _is_file_rather_than_text(data := _bytes_of(piece.content)):
        collector.inside(piece.label).read(data)
    elif piece.form == "request":
        read_request(collector, text_of(piece.content, collector, piece.label), piece.label)
    else:
        filename = "text.md" if piece.form == "markdown" else ""
        collector.read_text(text_of(piece.content, collector, piece.label), filename, piece.label)


def _is_file_rather_than_text(data: bytes) -> bool:
    return is_container(data) or b"\0" in data[:8192]


def _read_attachment(collector: Collector, piece: Piece, data: bytes) -> None:
    collector.add("file name", piece.filename, channel="code")
    collector.inside(piece.label).read(data, piece.filename)


def from_base64(text: str) -> bytes:
    from base64 import urlsafe_b64decode

    packed = text.replace("\n", "").replace("\r", "").rstrip("=")
    if len(packed) < 12 or len(packed) % 4 == 1 or not re.fullmatch(r"[A-Za-z0-9+/]+|[A-Za-z0-9_-]+", packed):
        return b""
    data = urlsafe_b64decode(packed + "==")
    # A single long word is valid base64 too, but does not decode to text or to a known kind of file.
    return data if len(packed) > 200 or is_container(data) or "\ufffd" not in data.decode(errors="replace") else b""


def _bytes_of(content: str) -> bytes:
    pieces = re.split(_REFERENCE, content)
    if len(pieces) == 3 and not pieces[0] and not pieces[2]:
        return _read_file(pieces[1])
    return _encoded(text_of(content) if len(pieces) > 1 else re.sub(_MARKS, " ", content))


def _encoded(text: str) -> bytes:
    if not text.isascii():
        text = re.sub("[\ud800-\udc7f\udd00-\udfff]", " ", text)
    return text.encode("utf-8", "surrogateescape")


def _read_file(path: str) -> bytes:
    """Never a pipe: reading it would take the text away from the command, or wait for ever."""
    try:
        return read_file(path, MAX_INPUT_BYTES)
    except OSError as error:
        repair = "send it in pieces" if isinstance(error, TooLarge) else "write the file first, or correct its path"
        if os.path.exists(path) and not os.path.isfile(path):
            repair = "save the text to a file, or pipe it in"
        raise InputError(f"could not check {path}: {cause_of(error)}; {repair}") from None
