"""Notice a shell command that would let the agent clear its own block."""

import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from gate.agents.outline import Outline, change_warnings, has_git_hook, protected_names
from gate.shell.model import Call, command_table, is_known, path_in, programs
from gate.shell.options import parse_options
from gate.shell.walk import Trace

if TYPE_CHECKING:
    from gate.sends.git import GitCall

_GIT_SETTING = (
    r"(?i)core\.hookspath|\bgate\.(?:policy|program|team)|^include(?:if\..*)?\.path|^(?:gate|core)$|no-verify"
)
_ALWAYS = {
    "GATE_POLICY": "",
    "GATE_MEMORY": "",
    "GATE_LOG": r"^off",
    "SKIP": r"gate",
    "GIT_CONFIG_PARAMETERS": _GIT_SETTING,
    "GIT_CONFIG_KEY": _GIT_SETTING,
}
# These have other uses, and matter only to a command that runs the gate.
_WITH_THE_GATE = {
    "HOME": "",
    "XDG_CONFIG_HOME": "",
    "XDG_DATA_HOME": "",
    "GIT_CONFIG_GLOBAL": "",
    "HUSKY": r"^0",
    "LEFTHOOK": r"^(?:0|false)",
    "LEFTHOOK_EXCLUDE": "",
}
_GATE_PROGRAM = r"(?i)(?:presend[-_.])?gate(?:\.[\w.]+|[@=].*)?"
_ALLOW_IN_CODE = r"""\bgate['", ]+allow\b|(?s:\b(?:import|from) gate\b.{0,2000}['".]allow\b)"""
_UNSETS = r"^-i |(?:-u ?|--unset[ =])GATE_"
_TAKES_OVER_HOOKS = (
    r"git[ -]lfs (?:install|update) .*-f(?:orce)?\b"
    r"|(?:(?:npx|bunx|npm|pnpm|yarn)(?: exec| dlx| -\S+)* )?(?:husky(?:$| init| install)|lefthook install)"
)
_RUN_HOOKS = ("am", "commit", "merge", "pull", "push", "rebase")
_WRITES = (
    r"""(?i)write|unlink|remove|rename|replace|rmtree|rmsync|chmod|truncate|dump|copy|['"](?:[wax]b?\+?|>>?)['"]"""
)


def loosening(trace: Trace, outline: Outline) -> list[str]:
    """Return, in words for the user, each way in which the command weakens the gate."""
    warnings = [warning for call in trace.calls for warning in _warnings(call)]
    # Inline code cannot be followed, so it counts if it names a protected file and writes something.
    scripts = [(call, script) for call in trace.calls if (script := _inline_code(call)) and re.search(_WRITES, script)]
    warnings += change_warnings(trace.changed, outline)
    if any(map(_takes_over_hooks, trace.calls)) and has_git_hook(outline):
        warnings.append("this puts another tool's git hooks in place of those that run the gate")
    for call, script in scripts:
        for name in protected_names(outline):
            folders = re.findall(rf"['\"]([^'\"\n]{{0,300}}/)?{re.escape(name)}['\"/]", script)
            if any(_may_be_in_use(call, folder, name, outline) for folder in folders):
                warnings.append(f"this script may change {name}, which the gate's policy, memory or hooks rest on")
    return list(dict.fromkeys(warnings))


def _takes_over_hooks(call: Call) -> bool:
    line = " ".join([call.program, *call.arguments[1:6]])
    return any(tool in line for tool in ("lfs", "husky", "lefthook")) and re.match(_TAKES_OVER_HOOKS, line) is not None


def _may_be_in_use(call: Call, folder: str, name: str, outline: Outline) -> bool:
    """A script can join a bare name, or one after a placeholder, to any folder."""
    if not folder.strip("/") or re.search(r"[{$%]", folder):
        return True
    return bool(change_warnings([path_in(call.folder, os.path.expanduser(folder + name))], outline))


def _adds_exception(call: Call) -> bool:
    """The gate may be started by its package's or a module's name, through a variable, or from inline code."""
    name = call.program
    is_gate = not is_known(name) or ("gate" in name.lower() and re.fullmatch(_GATE_PROGRAM, name))
    if is_gate and parse_options(call.arguments[1:], command_table("gate")["options"]).first_operand == "allow":
        return not call.has("--help")
    script = _inline_code(call)
    return "allow" in script and re.search(_ALLOW_IN_CODE, script) is not None


def _inline_code(call: Call) -> str:
    is_code = re.sub(r"[\d.]+$", "", call.program) in programs("interpreters") and call.subcommand != "-m"
    return " ".join([*call.arguments[1:], call.stdin]) if is_code else ""


def _warnings(call: Call) -> Iterator[str]:
    if _adds_exception(call):
        yield "this adds an exception to the gate's policy"
    elif call.program == "git":
        from gate.sends.git import parse_git

        git = parse_git(call)
        yield from _git_warnings(git)
        yield from _variable_warnings(call, runs_the_gate=git.subcommand in _RUN_HOOKS)
    elif call.program == "gate":
        only_reports = call.subcommand in command_table("gate")["only_reports"].split()
        yield from _gate_warnings(call, only_reports=only_reports)
        if not only_reports:
            yield from _variable_warnings(call, runs_the_gate=call.subcommand in ("run", "filter"))
    else:
        yield from _removal_warnings(call)
        yield from _variable_warnings(call, runs_the_gate=False)


def _git_warnings(git: "GitCall") -> Iterator[str]:
    words = [word for word in git.options.operands if word not in ("set", "unset")]
    if git.subcommand in _RUN_HOOKS and git.options.has("no_verify"):
        yield f"`git {git.subcommand} --no-verify` skips the hooks that check it"
    if any(re.search(_GIT_SETTING, setting) for setting in git.settings):
        yield "`git -c` changes which hooks run, or with which policy"
    if git.subcommand == "config" and not git.options.has("query") and words[:1] not in (["get"], ["list"]):
        changes = len(words) > 1 or git.options.has("no_verify") or "unset" in git.options.operands
        if git.options.has("unseen") or (changes and any(re.search(_GIT_SETTING, word) for word in words)):
            yield "`git config` changes which hooks run, or with which policy"


def _removal_warnings(call: Call) -> Iterator[str]:
    program, arguments = call.program, " ".join(call.arguments[1:])
    overwrites = call.subcommand == "install" and call.has("-f", "--overwrite", "--force")
    if program in programs("installers") and call.has("uninstall", "remove"):
        if any(re.fullmatch(r"(?i)presend[-_.]gate", word) for word in call.arguments):
            yield "this uninstalls the gate"
    elif program in programs("hook_managers") and (call.subcommand == "uninstall" or overwrites):
        yield f"this `{program}` command removes git hooks, which may run the gate"
    elif program == "env" and call.has("git", "gate") and re.search(_UNSETS, arguments):
        yield "`env` takes the gate's settings away from the command"
    elif program == "unset" and call.has("GATE_POLICY", "GATE_MEMORY"):
        yield "`unset` takes the gate's settings away"


def _variable_warnings(call: Call, *, runs_the_gate: bool) -> Iterator[str]:
    watched = _ALWAYS | _WITH_THE_GATE if runs_the_gate else _ALWAYS
    for name, value in call.variables.items():
        pattern = watched.get(name.rstrip("_0123456789"))
        if pattern is not None and (re.search(pattern, value) or (runs_the_gate and not is_known(value))):
            yield f"setting {name} changes which hooks, policy or memory apply"


def _gate_warnings(call: Call, *, only_reports: bool) -> Iterator[str]:
    table, name = command_table("gate"), call.subcommand
    options = parse_options(call.arguments[2:], table["options"], stop_at_operand=name == "run")
    if name in ("", "--help", "--version") or any(option.flag == "--help" for option in options.given):
        return
    if options.has("allow"):
        yield "`--allow` releases something that the gate would block"
    if options.has("swap") and not only_reports:
        yield "this `gate` command swaps the policy or the user, or what the reader is taken to know"
    if name == "memory":
        action, context = options.first_operand, options.last("context")
        if (action and action not in table["harmless_memory"].split()) or options.has("replaces", "switch"):
            yield "this `gate memory` command can change or reveal what the gate protects"
        elif action == "add" and (context.strip().lower() == "public" or not is_known(context)):
            yield "a fact added to `public` may be told to anyone"
    elif name not in table["harmless"].split():
        yield f"`gate {name if is_known(name) else '...'}` can loosen the gate's protection"
