"""Where each coding agent keeps its hooks, and how ours is found among them."""

import json
import os
import re
import stat
from typing import Any, NamedTuple

from gate.errors import InputError
from gate.system.files import cause_of, read_file
from gate.system.paths import work_tree_of
from gate.system.userdirs import write_private

Settings = dict[str, Any]


class Host(NamedTuple):
    name: str
    project_file: str
    user_file: str
    events: tuple[str, ...]  # the first announces a shell command
    shell_tool: str
    loses_project_file: str = ""  # where it would not find a project's settings, so that the user's are the default


HOSTS = {
    "claude": Host("Claude Code", "settings.local.json", "settings.json", ("PreToolUse",), "Bash"),
    "codex": Host("Codex", "hooks.json", "hooks.json", ("PreToolUse",), "Bash", "a linked worktree"),
    "cursor": Host(
        "Cursor", "hooks.json", "hooks.json", ("beforeShellExecution", "beforeMCPExecution", "preToolUse"), "Shell"
    ),
    "gemini": Host(
        "Gemini CLI",
        "settings.json",
        "settings.json",
        ("BeforeTool",),
        "run_shell_command",
        "a subfolder or a linked worktree",
    ),
}
_OURS = r"(?:^|[/\\\s])gate(?:\.exe)?['\"]? hook (?:claude|codex|cursor|gemini)\b"
_MAX_SETTINGS_BYTES = 64 << 20


class Installed(NamedTuple):
    path: str
    event: str
    place: tuple[int, int]  # of its group in the event, and of the hook in its group
    matcher: object
    hook: Settings

    @property
    def command(self) -> str:
        return str(self.hook["command"])


def user_folder(host: str) -> str:
    variable = {"claude": "CLAUDE_CONFIG_DIR", "codex": "CODEX_HOME"}.get(host, "")
    home = os.environ.get("GEMINI_CLI_HOME") if host == "gemini" else None
    return os.path.abspath(os.environ.get(variable) or os.path.join(home or os.path.expanduser("~"), f".{host}"))


def user_path(host: str) -> str:
    return os.path.join(user_folder(host), HOSTS[host].user_file)


def project_path(host: str, folder: str | None = None) -> str:
    """Without `folder`, the project is this folder if the host has settings here, or else its work tree."""
    here = os.getcwd()
    folder = folder or (here if os.path.isdir(f".{host}") else work_tree_of(here) or here)
    return os.path.join(folder, f".{host}", HOSTS[host].project_file)


def read_text(path: str) -> str:
    """A file that is not there is empty."""
    try:
        data = read_file(path, _MAX_SETTINGS_BYTES)
        return data.decode(json.detect_encoding(data))
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except OSError as error:
        raise InputError(f"{path}: {cause_of(error)}; make it readable, and try again") from None
    except ValueError:
        raise InputError(f"{path}: not text, so it was left as it is; save it as UTF-8") from None


def read_settings(path: str) -> Settings:
    text = read_text(path)
    try:
        settings: Settings = json.loads(text) if text.strip() else {}
    except (ValueError, RecursionError) as error:
        place = f"line {error.lineno}: {error.msg.lower()}" if isinstance(error, json.JSONDecodeError) else "too deep"
        raise InputError(
            f"{path}: not plain JSON ({place}), so it was left as it is; repair it, or add the hook by hand"
        ) from None
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    events = [event for host in HOSTS.values() for event in host.events]
    if not isinstance(hooks, dict) or not all(isinstance(hooks.get(event, []), list) for event in events):
        raise InputError(f"{path}: `hooks` is not an object of lists, so the file was left as it is; repair it")
    return settings


def write_settings(path: str, settings: Settings) -> None:
    """Keep the file's indentation, line ends and permissions, and write through a link."""
    earlier = read_text(path)
    indent = re.search(r"\n([ \t]+)\S", earlier)
    text = json.dumps(settings, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
    target, line_end = os.path.realpath(path), "\r\n" if "\r\n" in earlier else "\n"
    try:
        mode = stat.S_IMODE(os.stat(target).st_mode) if os.path.exists(target) else 0o600
        write_private(target, text.replace("\n", line_end).encode(errors="backslashreplace"))
        os.chmod(target, mode)
    except OSError as error:
        raise InputError(f"{path}: {cause_of(error)}; make its folder writable, and try again") from None


def setting(settings: object, *keys: str) -> Any:
    """Return a nested value, or None. These files are another program's, and may have any shape."""
    for key in keys:
        settings = settings.get(key) if isinstance(settings, dict) else None
    return settings


def our_hooks(path: str) -> list[Installed]:
    return [
        Installed(path, event, (group_number, number), group.get("matcher"), hook)
        for event, groups in read_settings(path).get("hooks", {}).items()
        if isinstance(groups, list)
        for group_number, group in enumerate(groups)
        for number, hook in enumerate(_inner(group))
        if _is_ours(hook)
    ]


def without_ours(settings: Settings) -> Settings:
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


def _is_ours(entry: object) -> bool:
    return isinstance(entry, dict) and re.search(_OURS, str(entry.get("command", ""))) is not None


def _inner(entry: object) -> list[Any]:
    """Cursor lists commands; the other hosts list groups of them."""
    return entry["hooks"] if isinstance(entry, dict) and isinstance(entry.get("hooks"), list) else [entry]
