"""A request in JSON and its answer, for every surface that other programs talk to.

A request brings all that it wants checked. Nothing in it is ever opened as a path, since its sender may be remote.
"""

import json
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from gate.checker import Checker
from gate.draft import Draft
from gate.errors import GateError, InputError, UsageError
from gate.failing import check_safely, failing_closed
from gate.formats import read_draft
from gate.formats.attachments import Attachment, joined, read_attachments
from gate.formats.collector import MAX_INPUT_BYTES
from gate.report import Report, error_object
from gate.request import Request
from gate.system.strict_json import without_repeats
from gate.values import Audience, Fact

_ECHOED = ("id", "meta")


class Answer(NamedTuple):
    body: dict[str, Any]
    error: GateError | None = None  # its class says whose fault it is


def answer_to(body: bytes, current: Callable[[], Checker], defaults: Request, place: str = "") -> Answer:
    """Check one request with the checker that is `current`. A failure is an answer too, and starts with `place`."""
    echoed = {}
    try:
        with failing_closed():
            fields = fields_of(body)
            echoed = {key: fields[key] for key in _ECHOED if key in fields}
            checker = current().for_user(fields.get("user"))
            return Answer(report_object(check_safely(checker, *read_request(fields, defaults))) | echoed)
    except GateError as error:
        return Answer(error_object(GateError(f"{place}: {error}") if place else error, None) | echoed, error)


def read_request(fields: dict[str, Any], defaults: Request) -> tuple[Draft, Request]:
    text, request = _text(fields), _request(fields, defaults)
    draft = read_draft(text, kind=request.kind)
    if (files := fields.get("files")) is not None:
        draft = joined([draft, read_attachments(_files(files), "files")])
    return draft, request


def report_object(report: Report) -> dict[str, Any]:
    return report.to_dict() | ({"feedback": report.feedback()} if report.findings else {})


def fields_of(body: bytes) -> dict[str, Any]:
    if len(body) > MAX_INPUT_BYTES:
        raise InputError(f"a request holds at most {MAX_INPUT_BYTES >> 20} MB")
    try:
        request = json.loads(body.decode("utf-8-sig"), object_pairs_hook=without_repeats)
    except (ValueError, RecursionError) as error:
        cause = f"not JSON at column {error.colno}" if isinstance(error, json.JSONDecodeError) else "not JSON in UTF-8"
        raise InputError(f"{cause}; write one object a line, in UTF-8") from None
    if not isinstance(request, dict):
        raise InputError('a request is an object, such as {"text": "..."}')
    return request


def _text(request: dict[str, Any]) -> str:
    keys = ("text", "files", *_ECHOED, *Request._fields, "user")
    if unknown := [key for key in request if key not in keys]:
        raise UsageError(f"unknown key {unknown[0][:40]!r}; use {', '.join(keys)}")
    if not isinstance(text := request.get("text"), str):
        raise UsageError("a request needs `text`, as a string")
    return text


def _files(entries: object) -> Iterator[Attachment]:
    expected = '{"name": "deck.pptx", "base64": "..."}'
    if not isinstance(entries, list):
        raise UsageError(f"`files` is a list of objects such as {expected}")
    for number, entry in enumerate(entries, 1):
        place = f"file {number}"
        is_whole = isinstance(entry, dict) and entry.keys() == {"name", "base64"}
        if not (is_whole and all(isinstance(value, str) for value in entry.values())):
            raise UsageError(f"{place}: a file has a name and its content, both as strings, and no more: {expected}")
        yield Attachment(place, entry["name"] or place, entry["name"], entry["base64"])


def _request(fields: dict[str, Any], defaults: Request) -> Request:
    """A request's own values replace the defaults, except that it cannot undo `strict`."""
    arguments: dict[str, Any] = defaults._asdict() | {"untrusted_to": defaults.untrusted_to or None}
    arguments |= {key: fields[key] for key in Request._fields if fields.get(key) is not None}
    arguments["strict"] = defaults.strict or arguments["strict"]
    if not isinstance(arguments["channel"], str | None):
        raise UsageError("`channel` is a string")
    for key, kind, keys in (("facts", Fact, "text, context, id, action"), ("to", Audience, "name, reads, shared")):
        if isinstance(entries := arguments.get(key), list):
            try:
                arguments[key] = [kind(**entry) if isinstance(entry, dict) else entry for entry in entries]
            except TypeError:
                raise UsageError(f"an object in `{key}` has a missing or unknown key; it takes {keys}") from None
    return Request.of(**arguments)
