"""Answer LiteLLM's generic guardrail. It passes whatever is not BLOCKED, so a failure must be an HTTP error."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from gate.adapters.exchange import Answer, fields_of
from gate.agents.hosts import ToolCall
from gate.agents.outline import Outline
from gate.agents.tools import kind_of, send_in
from gate.checker import Checker
from gate.draft import Draft
from gate.errors import UsageError
from gate.failing import checking_safely
from gate.report import Report
from gate.request import Request
from gate.sends.drafts import drafts_of
from gate.sends.model import Piece
from gate.serve.http.litellm_body import calls_in, what_the_reader_gets
from gate.serve.mcp_calls import is_unscanned
from gate.shell.model import HOLE

USER_FIELDS = ("user_api_key_user_id", "user_api_key_user_email", "user_api_key_end_user_id")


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
        calls = calls_in(fields)
        to_reader = defaults._replace(to=(reader,) if reader else ())
        reports = [checker.check(what_the_reader_gets(fields, calls, is_response), to_reader)]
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


def _what_is_sent(call: ToolCall, checker: Checker) -> list[Draft]:
    """Read a call that sends as the agent hook does, with its own recipients, but open no file that it names."""
    if kind_of(call, Outline((), (), checker.policy.send_tools, checker.policy.ignore_tools)) != "send":
        return []
    send = send_in(call)
    pieces = [Piece("attachment", HOLE) if piece.form == "attachment" else piece for piece in send.pieces]
    return drafts_of(send._replace(label="LiteLLM tool call", pieces=pieces))
