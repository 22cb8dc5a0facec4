"""What each coding agent hands its hook, and what it understands in return."""

import json
import os
from typing import Any, NamedTuple

from gate.errors import InputError

STOP = 2  # with empty output and a plain reason on standard error, the one signal that stops all four hosts
_MOST_CHARACTERS = 9_000  # Claude Code cuts a hook's text at 10,000
_ADVICE = "check the hook's entry in the agent's settings, or run `gate install {}` again"
_CURSOR_ASKS = ("beforeShellExecution", "beforeMCPExecution")  # its preToolUse takes `ask` but does not enforce it


class ToolCall(NamedTuple):
    name: str
    input: dict[str, Any]
    folder: str
    server: str | None  # for an MCP tool: words that tell its server, if the name does not
    can_ask: bool


class Decision(NamedTuple):
    """`flag` is advice: where nobody can be asked, the call goes ahead. `ask` needs a yes, or it is a block."""

    kind: str = "pass"  # pass, flag, ask or block
    reason: str = ""


class Answer(NamedTuple):
    code: int
    output: str = ""
    errors: str = ""


def read_event(host: str, data: bytes) -> ToolCall:
    try:
        event = json.loads(data)
    except (ValueError, RecursionError):
        raise _malformed(host, "is not JSON") from None
    if not isinstance(event, dict):
        raise _malformed(host, "is not a JSON object")
    kind, name, arguments = event.get("hook_event_name"), event.get("tool_name"), event.get("tool_input")
    if host == "cursor" and name is None and "command" in event:
        name, arguments = "Shell", {"command": event["command"]}
    if isinstance(arguments, str):
        try:
            arguments = {"command": arguments} if name == "apply_patch" else json.loads(arguments)
        except (ValueError, RecursionError):
            raise _malformed(host, "has a tool_input that is not JSON") from None
    if not isinstance(name, str) or not name or not isinstance(arguments, dict):
        raise _malformed(host, "lacks tool_name or tool_input")

    roots = event.get("workspace_roots")
    folder = event.get("cwd") or (roots[0] if isinstance(roots, list) and roots else os.getcwd())
    if not isinstance(folder, str) or not folder.isprintable():
        raise _malformed(host, "has a cwd that is not a path")
    server = "" if name.lower().startswith(("mcp_", "mcp:")) else None
    if kind == "beforeMCPExecution":
        server = " ".join(str(event.get(key) or "") for key in ("mcp_server_name", "url", "command"))
    # Cursor also loads Claude Code's settings, and then calls that hook.
    can_ask = kind in _CURSOR_ASKS if host == "cursor" else host == "claude" and "cursor_version" not in event
    return ToolCall(name, arguments, os.path.abspath(folder), server, can_ask)


def answer(host: str, decision: Decision, *, can_ask: bool) -> Answer:
    """No answer ever says `allow`: that would skip the user's own permission prompt."""
    kind, reason = decision.kind, decision.reason[:_MOST_CHARACTERS]
    if kind == "block":
        return Answer(STOP, errors=f"{reason}\n")
    if kind == "ask" and not can_ask:
        return Answer(STOP, errors=f"{reason}\nThis agent cannot ask the user, so the call was stopped. Tell them.\n")
    if kind == "pass":
        return Answer(0, "{}\n" if host == "cursor" else "")  # under failClosed, Cursor takes silence for a failure
    if host == "cursor":
        shown = {"user_message": reason, "agent_message": reason}
        return Answer(0, json.dumps({"permission": "ask", **shown} if can_ask else shown) + "\n")
    if not can_ask:
        return Answer(0, json.dumps({"systemMessage": reason}) + "\n")
    output = {"hookEventName": "PreToolUse", "permissionDecision": "ask", "permissionDecisionReason": reason}
    return Answer(0, json.dumps({"hookSpecificOutput": output}) + "\n")


def _malformed(host: str, problem: str) -> InputError:
    return InputError(f"could not check: the hook's input {problem}; {_ADVICE.format(host)}")
