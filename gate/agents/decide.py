"""Sort a tool call: it sends something, it loosens the gate, or it is routine.

The hook runs before every call, so each step imports only what it needs, and routine work leaves early.
"""

import os
import re
from collections.abc import Callable
from typing import Any

from gate.agents.hosts import Decision, ToolCall
from gate.agents.outline import change_warnings, outline_for
from gate.errors import InputError
from gate.shell.model import command_table, programs
from gate.system.paths import resolved
from gate.system.shipped import shipped_table

_FOLDER_KEYS = ("workdir", "working_directory", "dir_path", "directory", "cwd")
# Where a command can start, for a script that the grammar did not read to its end.
_SENDER = (
    r"(?:^|[\n;&|(`{]|\b(?:then|do|else)\b)[ \t]*+(?:\w++=\S{0,200}+ +){0,5}(?:[\w./-]{0,100}/)?"
    r"(?:git\b[^\n|;&]{0,200}\b(?:commit|tag|push|config)|%s)\s"
)
# Only at the start of a command: behind `env` or `xargs`, even these are followed.
_GIT_ONLY_READS = r"(?:^|[\n;&|])[ \t]*+git +(?:diff|log|show|status)(?![^\s;&|])"


def _judge(*arguments: Any) -> Decision:
    from gate.agents.verdict import judge_sends

    return judge_sends(*arguments)


def decide(call: ToolCall, policy: str | None, judge: Callable[..., Decision] = _judge) -> Decision:
    """`judge` takes the arguments of `verdict.judge_sends`."""
    policy = policy and resolved(call.folder, policy)  # it stays the same file after a `cd`
    if call.name in shipped_table("tools.toml")["builtin"]["shells"].split():
        return _decide_command(call.input.get("command", call.input.get("cmd")), call, policy, judge)
    from gate.agents import tools

    outline = outline_for(call.folders, policy)
    kind = tools.kind_of(call, outline)
    if kind == "shell":
        return _decide_command(call.input["command"], call, policy, judge)
    if kind == "commit":
        command = ["git", "-C", str(call.input.get("repo_path", ".")), "commit", "-m", call.input["message"]]
        return _decide_command(command, call, policy, judge)
    if kind == "edit":
        return _warned(change_warnings(tools.paths_in(call), outline))
    if kind == "send":
        return judge([tools.send_in(call)], [], [], call.folders, policy)
    return Decision()


def _decide_command(command: object, call: ToolCall, policy: str | None, judge: Callable[..., Decision]) -> Decision:
    if isinstance(command, list) and all(isinstance(word, str) for word in command):
        import shlex

        command = shlex.join(command)
    if not isinstance(command, str):
        raise InputError("could not check: the shell tool's input has no command; try the call again")
    outline = outline_for(call.folders, policy)
    own_programs = [os.path.basename(word) for entry in outline.send_programs for word in entry.split()[:1]]
    if not _may_matter(command, own_programs):
        return Decision()
    from gate.agents.loosening import loosening
    from gate.sends.programs import sends_in
    from gate.shell.walk import walk_command

    below = next((value for key in _FOLDER_KEYS if isinstance(value := call.input.get(key), str)), "")
    trace = walk_command(command, os.path.normpath(os.path.join(call.folder, below)), own_programs)
    warnings = loosening(trace, outline)
    senders = "|".join(name for name in ("gate", *command_table("senders")) if name != "git")
    if any(re.search(_SENDER % senders, script) for script in trace.doubtful):
        warnings.append("part of this command could not be read, and it may send something; write it more simply")
    found = sends_in(trace.calls, outline.send_programs)
    sends = [send for each, send in found if (send.pieces or send.commits or send.publication) and not each.excused]
    excused = [send for each, send in found if each.excused]
    if not sends and not excused:
        return _warned(warnings)
    return judge(sends, excused, warnings, call.folders, policy)


def _may_matter(command: str, own_programs: list[str]) -> bool:
    """Return False only if the command names no program that sends or changes files, and redirects nothing."""
    bare = re.sub(r"\\\n|['\"\\]|\d?>>?\s*/dev/null\b|\d?>&\d", "", command)
    if ">" in bare or "$'" in command or re.search(r"(?:^|[\s;&|(])(?:[A-Z_\d]+=|eval\s)", bare):
        return True
    kinds = ("changes_all", "changes_last", "changes_in_place", "interpreters", "installers", "hook_managers")
    notable = {"gate", "allow", "dd", "find", "unset", *command_table("senders"), *programs(*kinds)}
    words = re.findall(r"[\w-]+", re.sub(_GIT_ONLY_READS, " ", bare))
    # Alone, `upload` or `push` is an everyday word. A variable may stand for the program.
    notable.update(verb for name, verb in command_table("publish")["programs"].items() if name in words or "$" in bare)
    return not notable.isdisjoint(words) or any(name in bare for name in own_programs)


def _warned(warnings: list[str]) -> Decision:
    if not warnings:
        return Decision()
    from gate.render.agent import render_for_agent

    return Decision("ask", render_for_agent("ask", [], warnings))
