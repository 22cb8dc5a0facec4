"""Merge our hook into an agent's settings, and take it out again, leaving everything else as it was."""

import json
import os
import re
import shlex
import shutil
import stat
from collections.abc import Iterator
from typing import Any, Literal

from gate.errors import InputError
from gate.git.repository import find_repository
from gate.install.git import program_path
from gate.policy.load import load_policy
from gate.system.files import cause_of, read_file
from gate.system.paths import resolved, work_tree_of
from gate.system.shipped import shipped
from gate.system.userdirs import write_private

# Host -> its name, its folder, the variable that moves the user's folder, and its files for a project and a user.
_HOSTS = {
    "claude": ("Claude Code", ".claude", "CLAUDE_CONFIG_DIR", "settings.local.json", "settings.json"),
    "codex": ("Codex", ".codex", "CODEX_HOME", "hooks.json", "hooks.json"),
    "cursor": ("Cursor", ".cursor", "", "hooks.json", "hooks.json"),
    "gemini": ("Gemini CLI", ".gemini", "", "settings.json", "settings.json"),
}
_OURS = r"(?:^|[/\\\s])gate(?:\.exe)?['\"]? hook (?:claude|codex|cursor|gemini)\b"
_MAX_SETTINGS_BYTES = 64 << 20
_EVENTS = ("PreToolUse", "BeforeTool", "beforeShellExecution", "beforeMCPExecution", "preToolUse")
_EXCLUDE_NOTE = "# Holds the path of `gate` on this machine."

Settings = dict[str, Any]


def install_agent(host: str, *, user: bool, policy: str | None) -> str:
    command = f"{shlex.quote(program_path())} hook {host}"
    if policy is not None:
        load_policy(policy)  # a policy that does not load would stop every send
        command += f" --policy {shlex.quote(resolved('', policy))}"
    path = _settings_path(host, user=user)
    settings, text = _read(path)
    if policy is None:  # installing again must not drop the policy that was named before
        earlier = (re.search(r" --policy .*?(?= \|\| |$)", line) for line in _our_commands(settings))
        command += next((found[0] for found in earlier if found), "")
    with open(shipped("hooks", "agents", f"{host}.json"), encoding="utf-8") as file:
        ready = json.loads(file.read().replace(f"gate hook {host}", json.dumps(command)[1:-1]))

    present = settings.get("hooks", {})
    is_current = all(entry in present.get(event, ()) for event, entries in ready["hooks"].items() for entry in entries)
    if not is_current:
        merged = _without_ours(settings)
        merged |= {key: value for key, value in ready.items() if key not in merged and key != "hooks"}
        for event, entries in ready["hooks"].items():
            merged.setdefault("hooks", {}).setdefault(event, []).extend(entries)
        _write(path, merged, text)
    name = _HOSTS[host][0]
    lines = [f"{name}: the hook is {'already' if is_current else 'now'} in {path}"]
    if not user:
        lines += _keep_uncommitted(path)
    if settings.get("disableAllHooks"):
        lines.append(f"warning: disableAllHooks in {path} keeps it from running")
    if not is_current:
        lines.append(f"Restart {name} to load it. `gate install git` covers what is staged and pushed.")
    return "\n".join(lines)


def uninstall_agent(host: str, *, user: bool) -> str:
    name, path = _HOSTS[host][0], _settings_path(host, user=user)
    settings, text = _read(path)
    if not _our_commands(settings):
        return f"{name}: no gate hook in {path}; for the other settings file, {'drop' if user else 'add'} --user"
    remaining = _without_ours(settings)
    if set(remaining) <= {"version"} and not os.path.islink(path):
        os.unlink(path)
    else:
        _write(path, remaining, text)
    return f"{name}: removed the hook from {path}"


def agent_status() -> Iterator[tuple[Literal["ok", "warning", "problem"], str]]:
    """Yield a line for each settings file that holds our hook, or that cannot be read."""
    for host, (name, *_) in _HOSTS.items():
        paths = [_settings_path(host, user=False), _settings_path(host, user=True)]
        if host == "claude":
            paths.append(os.path.join(os.path.dirname(paths[0]), "settings.json"))
        for path in dict.fromkeys(paths):
            try:
                settings, _ = _read(path)
            except InputError as error:
                yield "warning", f"{name}: {error}"
                continue
            for command in _our_commands(settings)[:1]:
                trouble = _trouble_with(command, host, settings)
                yield "problem" if trouble else "ok", f"{name}: hook in {path}{trouble}"


def _trouble_with(command: str, host: str, settings: Settings) -> str:
    if settings.get("disableAllHooks"):
        return ", but disableAllHooks keeps it from running; remove that setting"
    program = re.match(r"'([^']*)'|\"([^\"]*)\"|(\S*)", command)
    if program and not shutil.which(os.path.expandvars(program[program.lastindex or 0])):
        return f", but its program is gone, so every call stops; run `gate install {host}`"
    return "" if "exit 2" in command else f", but a failure would let calls through; run `gate install {host}`"


def _settings_path(host: str, *, user: bool) -> str:
    _, folder, variable, project_file, user_file = _HOSTS[host]
    if user:
        return os.path.join(os.environ.get(variable) or os.path.join(os.path.expanduser("~"), folder), user_file)
    here = os.getcwd()
    return os.path.join(here if os.path.isdir(folder) else work_tree_of(here) or here, folder, project_file)


def _read(path: str) -> tuple[Settings, str]:
    try:
        data = read_file(path, _MAX_SETTINGS_BYTES)
        text = data.decode(json.detect_encoding(data))
        settings = json.loads(text) if text.strip() else {}
    except (FileNotFoundError, NotADirectoryError):
        return {}, ""
    except OSError as error:
        raise InputError(f"{path}: {cause_of(error)}; make it readable, and try again") from None
    except (ValueError, RecursionError) as error:
        place = f"line {error.lineno}: {error.msg.lower()}" if isinstance(error, json.JSONDecodeError) else "not text"
        raise InputError(
            f"{path}: not plain JSON ({place}), so it was left as it is; repair it, or add the hook by hand"
        ) from None
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict) or not all(isinstance(hooks.get(event, []), list) for event in _EVENTS):
        raise InputError(f"{path}: `hooks` is not an object of lists, so the file was left as it is; repair it")
    return settings, text


def _write(path: str, settings: Settings, earlier: str) -> None:
    """Keep the file's indentation, line ends and permissions, and write through a link."""
    indent = re.search(r"\n([ \t]+)\S", earlier)
    text = json.dumps(settings, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
    target, line_end = os.path.realpath(path), "\r\n" if "\r\n" in earlier else "\n"
    try:
        mode = stat.S_IMODE(os.stat(target).st_mode) if os.path.exists(target) else 0o600
        write_private(target, text.replace("\n", line_end).encode(errors="backslashreplace"))
        os.chmod(target, mode)
    except OSError as error:
        raise InputError(f"{path}: {cause_of(error)}; make its folder writable, and try again") from None


def _is_ours(entry: object) -> bool:
    return isinstance(entry, dict) and re.search(_OURS, str(entry.get("command", ""))) is not None


def _inner(entry: object) -> list[Any]:
    """Cursor lists commands; the other hosts list groups of them."""
    return entry["hooks"] if isinstance(entry, dict) and isinstance(entry.get("hooks"), list) else [entry]


def _our_commands(settings: Settings) -> list[str]:
    entries = [entry for value in settings.get("hooks", {}).values() if isinstance(value, list) for entry in value]
    return [hook["command"] for entry in entries for hook in _inner(entry) if _is_ours(hook)]


def _without_ours(settings: Settings) -> Settings:
    """Return a copy. A group, an event or `hooks` itself goes only if our hook was all that it held."""
    hooks: Settings = {}
    for event, entries in settings.get("hooks", {}).items():
        if not isinstance(entries, list) or not entries:
            hooks[event] = entries
            continue
        for entry in entries:
            others = [hook for hook in _inner(entry) if not _is_ours(hook)]
            if len(others) == len(_inner(entry)):
                hooks.setdefault(event, []).append(entry)
            elif others:
                hooks.setdefault(event, []).append({**entry, "hooks": others})
    return {key: hooks if key == "hooks" else value for key, value in settings.items() if key != "hooks" or hooks}


def _keep_uncommitted(path: str) -> list[str]:
    repository = find_repository() if work_tree_of(os.getcwd()) else None
    if not repository:
        return []
    folder, name = os.path.split(path)
    project, host_folder = os.path.split(folder)
    relative = os.path.relpath(os.path.join(os.path.realpath(project), host_folder, name), repository.top)
    if repository.lines("ls-files", "--", relative):
        return ["warning: git tracks that file, and the hook names a path on this machine; --user avoids that"]
    if os.path.islink(folder) or repository.lines("check-ignore", "--", relative, ok=(0, 1)):
        return []
    exclude = os.path.join(repository.common_folder, "info", "exclude")
    os.makedirs(os.path.dirname(exclude), exist_ok=True)
    with open(exclude, "ab") as file:
        pattern = re.sub(r"([*?\[\\])", r"\\\1", relative.replace(os.sep, "/"))
        file.write(os.fsencode(f"\n{_EXCLUDE_NOTE}\n/{pattern}\n"))
    return [f"It is listed in {exclude}, so that it stays uncommitted."]
