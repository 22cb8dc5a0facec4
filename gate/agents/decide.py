"""Sort a tool call: it sends something, it loosens the gate, or it is routine.

The hook runs before every call, so each step imports only what it needs, and routine work leaves early.
"""

import os
import re

from gate.agents.hosts import Decision, ToolCall
from gate.errors import InputError
from gate.sends.programs import repository_at, send_of
from gate.system.wordlists import shipped_table

_FOLDER_KEYS = ("workdir", "working_directory", "dir_path", "directory", "cwd")
# Where a command can start, for a script that the grammar did not read to its end.
_SENDER = (
    r"(?:^|[\n;&|(`{]|\b(?:then|do|else)\b)[ \t]*+(?:\w++=\S{0,200}+ +){0,5}(?:[\w./-]{0,100}/)?"
    r"(?:git\b[^\n|;&]{0,200}\b(?:commit|tag|push|config)|%s)\s"
)


def decide(call: ToolCall, policy: str | None) -> Decision:
    repository_at.cache_clear()
    if call.name in shipped_table("tools.toml")["builtin"]["shells"].split():
        return _decide_command(_command_of(call), call, policy)
    from gate.agents import tools
    from gate.agents.outline import outline_for

    outline = outline_for(call.folder, policy)
    kind = tools.kind_of(call, outline)
    if kind == "shell":
        return _decide_command(tools.command_in(call), call, policy)
    if kind == "edit":
        from gate.agents.protected import change_warnings

        return _warned(change_warnings(tools.paths_in(call), outline))
    if kind == "send":
        from gate.agents.verdict import judge_sends

        return judge_sends([tools.send_in(call)], [], [], call.folder, policy)
    return Decision()


def _command_of(call: ToolCall) -> str:
    command = call.input.get("command", call.input.get("cmd"))
    if isinstance(command, list) and all(isinstance(word, str) for word in command):
        import shlex

        return shlex.join(command)
    if not isinstance(command, str):
        raise InputError("could not check: the shell tool's input has no command; try the call again")
    return command


def _decide_command(command: str, call: ToolCall, policy: str | None) -> Decision:
    if not _may_matter(command):
        return Decision()
    from gate.agents.loosening import loosening
    from gate.shell.walk import walk_command

    below = next((value for key in _FOLDER_KEYS if isinstance(value := call.input.get(key), str)), "")
    outcome = walk_command(command, os.path.normpath(os.path.join(call.folder, below)))
    warnings = loosening(outcome, call.folder, policy)
    if any(re.search(_SENDER % "|".join(_senders()), script) for script in outcome.doubtful):
        warnings.append("part of this command could not be read, and it may send something; write it more simply")
    found = [(each, send) for each in outcome.calls if (send := send_of(each)) and not send.local]
    sends = [send for each, send in found if (send.pieces or send.commits) and not each.excused]
    excused = [send for each, send in found if each.excused]
    if not sends and not excused:
        return _warned(warnings)
    from gate.agents.verdict import judge_sends

    return judge_sends(sends, excused, warnings, call.folder, policy)


def _senders() -> list[str]:
    table = shipped_table("commands.toml")
    return ["gate", "gh", *table["http"], *(name for kind in table["mail"] for name in table["programs"][kind].split())]


def _may_matter(command: str) -> bool:
    """Return False only if the command names no program that sends or changes files, and redirects nothing."""
    bare = re.sub(r"\\\n|['\"\\]|\d?>>?\s*/dev/null\b|\d?>&\d", "", command)
    if ">" in bare or "$'" in command or re.search(r"(?:^|[\s;&|(])(?:[A-Z_\d]+=|eval\s)", bare):
        return True
    names = shipped_table("commands.toml")["programs"]
    kinds = ("changes_all", "changes_last", "changes_in_place", "interpreters", "installers", "hook_managers")
    notable = {"git", "dd", "find", "unset", *_senders(), *(name for kind in kinds for name in names[kind].split())}
    return not notable.isdisjoint(re.findall(r"[\w-]+", bare))


def _warned(warnings: list[str]) -> Decision:
    if not warnings:
        return Decision()
    from gate.render.agent import render_for_agent

    return Decision("ask", render_for_agent("ask", [], warnings))
