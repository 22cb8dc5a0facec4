"""Notice a shell command that would let the agent clear its own block."""

import re
from collections.abc import Iterator

from gate.shell.model import Call, is_known, programs
from gate.shell.options import parse_options
from gate.shell.walk import Outcome
from gate.system.wordlists import shipped_table

_GIT_SETTING = r"(?i)core\.hookspath|\bgate\.(?:policy|program)|^include(?:if\..*)?\.path|^(?:gate|core)$|no-verify"
_ALWAYS = {
    "GATE_POLICY": "",
    "GATE_MEMORY": "",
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
_UNSETS = r"^-i |(?:-u ?|--unset[ =])GATE_"
_RUN_HOOKS = ("am", "commit", "merge", "pull", "push", "rebase")
_WRITES = (
    r"""(?i)write|unlink|remove|rename|replace|rmtree|rmsync|chmod|truncate|dump|copy|['"](?:[wax]b?\+?|>>?)['"]"""
)
_GATE_OPTIONS = {
    "allow": "--allow",
    "swap": "--policy --known",
    "context": "--context",
    "replaces": "--corrects",
    "switch": "--client-has",
    "value": "--to --notes --channel --kind --format --source --in",
}


def loosening(outcome: Outcome, folder: str, policy: str | None) -> list[str]:
    """Return, in words for the user, each way in which the command weakens the gate."""
    warnings = [warning for call in outcome.calls for warning in _warnings(call)]
    # Inline code cannot be followed, so it counts if it names a protected file and writes something.
    scripts = [
        script
        for call in outcome.calls
        if re.sub(r"[\d.]+$", "", call.program) in programs("interpreters") and "-m" not in call.arguments[1:2]
        if re.search(_WRITES, script := " ".join([*call.arguments[1:], call.stdin]))
    ]
    if outcome.changed or scripts:
        from gate.agents.outline import outline_for
        from gate.agents.protected import change_warnings, protected_names

        outline = outline_for(folder, policy)
        warnings += change_warnings(outcome.changed, outline)
        for name in protected_names(outline) if scripts else ():
            if any(re.search(rf"['\"/]{re.escape(name)}['\"/]", script) for script in scripts):
                warnings.append(f"this script may change {name}, which the gate's policy, memory or hooks rest on")
    return list(dict.fromkeys(warnings))


def _warnings(call: Call) -> Iterator[str]:
    program, arguments = call.program, call.arguments[1:]
    runs_the_gate = False
    if program == "git":
        from gate.sends.git import parse_git

        git = parse_git(call)
        runs_the_gate = git.subcommand in _RUN_HOOKS
        words = [word for word in git.options.operands if word not in ("set", "unset")]
        if runs_the_gate and git.options.has("no_verify"):
            yield f"`git {git.subcommand} --no-verify` skips the hooks that check it"
        if any(re.search(_GIT_SETTING, setting) for setting in git.settings):
            yield "`git -c` changes which hooks run, or with which policy"
        if git.subcommand == "config" and not git.options.has("query") and words[:1] not in (["get"], ["list"]):
            changes = len(words) > 1 or git.options.has("no_verify") or "unset" in git.options.operands
            if git.options.has("unseen") or (changes and any(re.search(_GIT_SETTING, word) for word in words)):
                yield "`git config` changes which hooks run, or with which policy"
    elif program == "gate":
        runs_the_gate = arguments[:1] in (["run"], ["filter"])
        yield from _gate_warnings(call)
    elif program in programs("installers") and {"uninstall", "remove"} & {*arguments}:
        if any(re.fullmatch(r"(?i)presend[-_.]gate", word) for word in arguments):
            yield "this uninstalls the gate"
    elif program in programs("hook_managers") and ("uninstall" in arguments[:1] or _overwrites_hooks(call)):
        yield f"this `{program}` command removes git hooks, which may run the gate"
    elif program == "env" and {"git", "gate"} & {*arguments} and re.search(_UNSETS, " ".join(arguments)):
        yield "`env` takes the gate's settings away from the command"
    elif program == "unset" and {"GATE_POLICY", "GATE_MEMORY"} & {*arguments}:
        yield "`unset` takes the gate's settings away"

    watched = _ALWAYS | _WITH_THE_GATE if runs_the_gate else {} if _only_reports(call) else _ALWAYS
    for name, value in call.variables.items():
        pattern = watched.get(name.rstrip("_0123456789"))
        if pattern is not None and (re.search(pattern, value) or (runs_the_gate and not is_known(value))):
            yield f"setting {name} changes which hooks, policy or memory apply"


def _overwrites_hooks(call: Call) -> bool:
    return "install" in call.arguments[1:2] and bool({"-f", "--overwrite", "--force"}.intersection(call.arguments))


def _only_reports(call: Call) -> bool:
    reporting = shipped_table("commands.toml")["gate"]["only_reports"].split()
    return call.program == "gate" and "".join(call.arguments[1:2]) in reporting


def _gate_warnings(call: Call) -> Iterator[str]:
    table = shipped_table("commands.toml")["gate"]
    name = "".join(call.arguments[1:2])
    options = parse_options(call.arguments[2:], _GATE_OPTIONS, stop_at_operand=name == "run")
    if name in ("", "--help", "--version") or any(option.flag == "--help" for option in options.given):
        return
    if options.has("allow"):
        yield "`--allow` releases something that the gate would block"
    if options.has("swap") and not _only_reports(call):
        yield "this `gate` command swaps the policy, or what the reader is taken to know"
    if name == "memory":
        action = "".join(options.operands[:1])
        context = options.last("context")
        if (action and action not in table["harmless_memory"].split()) or options.has("replaces", "switch"):
            yield "this `gate memory` command can change or reveal what the gate protects"
        elif action == "add" and (context.strip().lower() == "public" or not is_known(context)):
            yield "a fact added to `public` may be told to anyone"
    elif name not in table["harmless"].split():
        yield f"`gate {name if is_known(name) else '...'}` can loosen the gate's protection"
