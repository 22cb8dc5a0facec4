"""What each coding agent hands its hook, and what it understands in return."""

import json
import os
from typing import Any, NamedTuple

from gate.errors import InputError

STOP = 2  # with empty output and a plain reason on standard error, the one signal that stops all four hosts
MAX_EVENT_BYTES = 64 << 20
_MOST_CHARACTERS = 9_000  # Claude Code cuts a hook's text at 10,000
_ADVICE = "check the hook's entry in the agent's settings, or run `gate install {}` again"
_TELL_THE_USER = "The call was stopped. If you cannot put this right, tell the user; do not work round the check."
_CURSOR_ASKS = ("beforeShellExecution", "beforeMCPExecution")  # its preToolUse takes `ask` but does not enforce it


class ToolCall(NamedTuple):
    name: str
    input: dict[str, Any]
    folder: str
    server: str | None  # for an MCP tool: words that tell its server, if the name does not
    can_ask: bool
    project: str  # where the agent was started; `folder` moves with each `cd`
    is_remote: bool = False  # it runs on another machine, so the files here say nothing about it

    @property
    def folders(self) -> list[str]:
        """The folders whose policies hold for this call."""
        return [self.folder] if _shares_policy(self.folder, self.project) else [self.project, self.folder]


class Decision(NamedTuple):
    """`flag` is advice: where nobody can be asked, the call goes ahead. `ask` needs a yes, or it is a block."""

    kind: str = "pass"  # pass, flag, ask or block
    reason: str = ""  # for a pass: protection that is not in force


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

    project = _project_of(host, event)
    folder = event.get("cwd") or project or os.getcwd()
    project = project or folder
    if not (isinstance(folder, str) and folder.isprintable() and isinstance(project, str)):
        raise _malformed(host, "has a cwd that is not a path")
    server = "" if name.lower().startswith(("mcp_", "mcp:")) else None
    if kind == "beforeMCPExecution":
        server = " ".join(str(event.get(key) or "") for key in ("mcp_server_name", "url", "command"))
    # Cursor also loads Claude Code's settings, and then calls that hook.
    can_ask = kind in _CURSOR_ASKS if host == "cursor" else host == "claude" and "cursor_version" not in event
    return ToolCall(name, arguments, os.path.abspath(folder), server, can_ask, os.path.abspath(project))


def _shares_policy(folder: str, project: str) -> bool:
    """A plain subfolder has the project's policy, and loading that twice would slow every call made there."""
    while folder != project:
        has_own = any(os.path.lexists(os.path.join(folder, name)) for name in ("gate.toml", ".git", "HEAD"))
        if has_own or os.path.islink(folder) or folder == os.path.dirname(folder):
            return False
        folder = os.path.dirname(folder)
    return True


def _project_of(host: str, event: dict[str, Any]) -> object:
    roots = event.get("workspace_roots")
    if isinstance(roots, list) and roots:
        return roots[0]
    if host == "codex":  # it names no project, but starts the hook there
        return os.getcwd()
    return os.environ.get(f"{host.upper()}_PROJECT_DIR")


def answer(host: str, decision: Decision, *, can_ask: bool) -> Answer:
    """No answer ever says `allow`: that would skip the user's own permission prompt."""
    kind, reason = decision.kind, decision.reason[:_MOST_CHARACTERS]
    if kind == "block":
        return Answer(STOP, errors=f"{reason}\n")
    # Cursor may run a call without showing its `ask`, so only a flag is left to that.
    if kind == "ask" and (host == "cursor" or not can_ask):
        return Answer(STOP, errors=f"{reason}\nThis agent cannot ask the user, so the call was stopped. Tell them.\n")
    if kind == "pass" and not reason:
        return Answer(0, "{}\n" if host == "cursor" else "")  # under failClosed, Cursor takes silence for a failure
    asks = can_ask and kind != "pass"
    if host == "cursor":
        shown = {"user_message": reason, "agent_message": reason}
        return Answer(0, json.dumps({"permission": "ask", **shown} if asks else shown) + "\n")
    if host == "gemini":
        return Answer(0, json.dumps({"systemMessage": reason}) + "\n")
    if asks:
        output = {"hookEventName": "PreToolUse", "permissionDecision": "ask", "permissionDecisionReason": reason}
        return Answer(0, json.dumps({"hookSpecificOutput": output}) + "\n")
    # A run without a screen, such as `codex exec`, shows `systemMessage` to nobody, so the model is told as well.
    output = {"hookEventName": "PreToolUse", "additionalContext": f"{reason}\nThe call was not stopped. Tell the user."}
    return Answer(0, json.dumps({"systemMessage": reason, "hookSpecificOutput": output}) + "\n")


def failure(cause: str) -> Answer:
    from gate.render.terminal import printable

    cause = cause if cause.startswith("could not check") else f"could not check: {cause}"
    lines = [printable(line) for line in f"gate: {cause}".split("\n")]
    return answer("", Decision("block", "\n".join([*lines, _TELL_THE_USER])), can_ask=False)


def _malformed(host: str, problem: str) -> InputError:
    return InputError(f"could not check: the hook's input {problem}; {_ADVICE.format(host)}")
