"""Answer LiteLLM's generic guardrail. It passes whatever is not BLOCKED, so a failure must be an HTTP error."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from gate.adapters.exchange import Answer, fields_of
from gate.agents.hosts import ToolCall
from gate.agents.outline import Outline
from gate.agents.tools import MAX_NESTING, kind_of, send_in
from gate.checker import Checker
from gate.draft import Draft, Unread
from gate.errors import InputError, UsageError
from gate.failing import checking_safely
from gate.formats.attachments import Attachment, joined, read_attachments
from gate.formats.drafts import read_draft
from gate.report import Report
from gate.request import Request
from gate.sends.drafts import drafts_of
from gate.sends.model import Piece
from gate.serve.mcp_calls import is_unscanned
from gate.shell.model import HOLE
from gate.system.strict_json import without_repeats

USER_FIELDS = ("user_api_key_user_id", "user_api_key_user_email", "user_api_key_end_user_id")
_LINKED_IMAGE = Unread("image", "input.image", "the image is given by a link, and was not fetched")


class Route(NamedTuple):
    """Who reads what passes through. Headers say it, since LiteLLM lets a client replace the body's parameters."""

    client: str | None  # reads responses
    provider: str | None  # reads requests
    user_field: str | None

    @classmethod
    def of(cls, headers: Mapping[str, str]) -> "Route":
        values = (headers.get(name) for name in ("gate-client", "gate-provider", "gate-user-field"))
        return cls(*(value.encode("latin-1").decode(errors="replace") if value else None for value in values))


def guard(route: Route, body: bytes, current: Callable[[], Checker], defaults: Request) -> Answer:
    fields = fields_of(body)
    if (direction := fields.get("input_type")) not in ("request", "response"):
        raise UsageError('`input_type` is "request" or "response"')
    is_response = direction == "response"
    reader = route.client if is_response else route.provider
    checker = current().for_user(_user(route, fields))
    with checking_safely(checker):
        calls = [_call(entry) for entry in _listed(fields, "tool_calls", dict)]
        to_reader = defaults._replace(to=(reader,) if reader else ())
        reports = [checker.check(_what_the_reader_gets(fields, calls, is_response), to_reader)]
        if is_response:  # the calls in a request are history
            reports += (checker.check(draft, defaults) for call in calls for draft in _what_is_sent(call, checker))
    whole = Report(findings=tuple(finding for report in reports for finding in report.findings)).redacted()
    # Nobody sees a flag in time, so what was not scanned must not go out on one.
    stops = dict.fromkeys(it.rule for it in whole.findings if it.action == "block" or is_unscanned(it.rule))
    findings = [{"type": it.type, "action": it.action, "rule": it.rule} for it in whole.findings]
    if not stops:
        return Answer({"action": "NONE", "verdict": whole.verdict, "findings": findings})
    reason = f"gate blocked this {direction}: {', '.join(stops)}"  # the client is shown it, so it quotes nothing
    return Answer({"action": "BLOCKED", "blocked_reason": reason, "verdict": "block", "findings": findings})


def _user(route: Route, fields: dict[str, Any]) -> object:
    if route.user_field is None:
        return None
    if route.user_field not in USER_FIELDS:
        raise UsageError(f"the header Gate-User-Field is one of {', '.join(USER_FIELDS)}")
    caller = fields.get("request_data")
    if not isinstance(caller, dict) or (user := caller.get(route.user_field)) is None:
        raise UsageError(f"`request_data` has no {route.user_field}, so the user's facts cannot be guarded")
    return user


def _listed(fields: dict[str, Any], key: str, kind: type) -> list[Any]:
    entries = [] if fields.get(key) is None else fields[key]
    if not (isinstance(entries, list) and all(isinstance(entry, kind) for entry in entries)):
        raise UsageError(f"`{key}` is a list of {'strings' if kind is str else 'objects'}")
    return entries


def _call(entry: dict[str, Any]) -> ToolCall:
    """Arguments that are cut short, or in a shape that is not known here, are all text and name no recipient."""
    function = entry["function"] if isinstance(entry.get("function"), dict) else {"arguments": entry}
    arguments = function.get("arguments")
    try:
        if isinstance(arguments, str):
            arguments = json.loads(arguments, object_pairs_hook=without_repeats)
    except (ValueError, RecursionError):
        pass
    arguments = arguments if isinstance(arguments, dict) else {"text": arguments}
    return ToolCall(str(function.get("name") or ""), arguments, "", "", False, "", is_remote=True)


def _what_the_reader_gets(fields: dict[str, Any], calls: Sequence[ToolCall], is_response: bool) -> Draft:
    """Only a response's texts are prose for a person. The rest is read as code is, where no remark is residue."""
    texts, images = _listed(fields, "texts", str), dict.fromkeys(_listed(fields, "images", str))
    prompt = [_listed(fields, key, dict) for key in ("structured_messages", "tools")]
    rest = [[call.name, call.input] for call in calls], [] if is_response else prompt
    channels = dict.fromkeys([*_strings(rest), *images], "code")
    channels |= dict.fromkeys(texts, "chat" if is_response else "code")
    drafts: list[Draft] = []
    files: list[Attachment] = []
    for text, channel in channels.items():
        is_link = text in images and re.match(r"(?i)[a-z][a-z\d]*://", text)
        if not is_link and (text in images or re.fullmatch(r"(?i)data:[^,\s]*;base64,[\w+/=\r\n-]+", text)):
            files.append(Attachment(place := f"file {len(files) + 1}", place, "", text))
        else:
            read = read_draft(text)  # a mail that is quoted here does not go to those in its headers
            parts = [part._replace(channel=part.channel or channel) for part in read.parts]
            drafts.append(Draft(parts, unread=[*read.unread, *([_LINKED_IMAGE] if is_link else [])]))
    whole = joined([*drafts, read_attachments(files, "files")])
    return whole._replace(id="LiteLLM response" if is_response else "LiteLLM request")


def _strings(value: object, depth: int = 0) -> Iterator[str]:
    if depth > MAX_NESTING:
        raise InputError(f"a message or a tool call nests more than {MAX_NESTING} deep; send it in a simpler form")
    if isinstance(value, dict | list | tuple):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _strings(item, depth + 1)
    elif value is not None:
        yield str(value)


def _what_is_sent(call: ToolCall, checker: Checker) -> list[Draft]:
    """Read a call that sends as the agent hook does, with its own recipients, but open no file that it names."""
    if kind_of(call, Outline((), (), checker.policy.send_tools, checker.policy.ignore_tools)) != "send":
        return []
    send = send_in(call)
    pieces = [Piece("attachment", HOLE) if piece.form == "attachment" else piece for piece in send.pieces]
    return drafts_of(send._replace(label="LiteLLM tool call", pieces=pieces))
