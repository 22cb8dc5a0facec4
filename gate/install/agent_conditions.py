"""What each host requires before it runs a hook. None of them says so when it skips one.

The rules are those of the versions that docs/agents.md names, and tests/live holds them against the real clients.
"""

import hashlib
import json
import os
import re
import tomllib
from pathlib import Path

from gate.errors import InputError
from gate.install.agent_settings import (
    HOSTS,
    Installed,
    Settings,
    project_path,
    read_settings,
    read_text,
    setting,
    user_folder,
    user_path,
)
from gate.system.paths import is_inside, work_tree_of


def folders_up(folder: str) -> list[str]:
    """Return the folder and those above it, to the top of its work tree."""
    top = work_tree_of(folder) or folder
    return [str(each) for each in (Path(folder), *Path(folder).parents) if each.is_relative_to(top)]


def files_read(host: str, folder: str, main: str) -> list[str]:
    """Return the settings that a host started in `folder` reads, the strongest first. `main` is the main work tree."""
    if host == "claude":
        shared = os.path.join(folder, ".claude", "settings.json")
        paths = [project_path(host, main), project_path(host, folder), shared]
    elif host == "codex":
        paths = _codex_files(folder, main)
    else:
        paths = [project_path(host, folder if host == "gemini" else folders_up(folder)[-1])]
    return list(dict.fromkeys([*paths, user_path(host)]))


def _codex_files(folder: str, main: str) -> list[str]:
    """Where a linked worktree has a `.codex` folder, Codex takes the hooks from its twin in the main work tree."""
    folders = folders_up(folder)
    present = [each for each in folders if os.path.isdir(os.path.join(each, ".codex"))]
    return [project_path("codex", str(main / Path(each).relative_to(folders[-1]))) for each in present]


def obstacle(host: str, found: Installed, folder: str, main: str) -> str | None:
    """Say what keeps the host from running this hook, and the step that removes it."""
    again = f"run `{install_command(host, found)}`"
    if found.hook.get("async"):
        return f"it is `async`, so it cannot stop a call; {again}"
    if not _matches(found.matcher, HOSTS[host].shell_tool):
        return f"its matcher leaves out shell commands; {again}"
    files = files_read(host, folder, main)
    if host == "codex":
        return _codex_obstacle(found, folder, main)
    if host == "gemini":
        return _gemini_obstacle(found, folder, files)
    if host == "claude":
        path, disabled = _strongest(files, "disableAllHooks")
        return f"disableAllHooks in {path} keeps it from running; remove that setting" if disabled else None
    return None


def install_command(host: str, found: Installed) -> str:
    return f"gate install {host}" + (" --user" if found.path == user_path(host) else "")


def misses_mcp_tools(host: str, hooks: list[Installed]) -> bool:
    tool = "mcp_chat_send_message" if host == "gemini" else "mcp__chat__send_message"
    return host != "cursor" and not any(_matches(each.matcher, tool) for each in hooks)


def _matches(matcher: object, tool: str) -> bool:
    try:
        return matcher in (None, "*") or tool in str(matcher).split(",") or re.search(str(matcher), tool) is not None
    except re.error:
        return False


def _strongest(files: list[str], *keys: str) -> tuple[str, object]:
    values = ((path, setting(read_settings(path), *keys)) for path in files)
    return next(((path, value) for path, value in values if value is not None), ("", None))


def _codex_obstacle(found: Installed, folder: str, main: str) -> str | None:
    path = os.path.join(user_folder("codex"), "config.toml")
    config = _read_toml(path)
    levels = (setting(config, "projects", each, "trust_level") for each in [*folders_up(folder), main])
    is_trusted = next(filter(None, levels), None) == "trusted"
    layers = [os.path.join(each, ".codex", "config.toml") for each in folders_up(folder) if is_trusted]
    for layer in [*layers, path]:
        features = setting(_read_toml(layer), "features")
        if setting(features, "hooks") is False or setting(features, "codex_hooks") is False:
            return f"hooks are switched off under [features] in {layer}; remove that setting"
    if found.path != user_path("codex") and not is_trusted:
        return "Codex does not trust this project; start `codex` here, trust the folder, and then the hook under /hooks"
    ending = ":pre_tool_use:{}:{}".format(*found.place)
    keys = (found.path + ending, os.path.realpath(found.path) + ending)
    state = next(filter(None, (setting(config, "hooks", "state", key) for key in keys)), None)
    if setting(state, "enabled") is False:
        return "it is switched off; start `codex`, and switch it on under /hooks"
    if (trusted := setting(state, "trusted_hash")) == _codex_hash(found):
        return None
    cause = "it has changed since it was trusted" if trusted else "it is not trusted yet"
    return f"{cause}, so Codex skips it; start `codex`, and trust it under /hooks"


def _codex_hash(found: Installed) -> str:
    """Codex trusts the hash of a hook's entry as compact, sorted JSON, with its defaults filled in."""
    hook = {"async": False, "timeout": 600, **found.hook}
    entry = {"event_name": "pre_tool_use", "hooks": [hook]}
    if found.matcher is not None:
        entry["matcher"] = str(found.matcher)
    text = json.dumps(entry, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(text.encode(errors='replace')).hexdigest()}"


def _read_toml(path: str) -> Settings:
    try:
        return tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not TOML ({error}); repair it") from None


def _gemini_obstacle(found: Installed, folder: str, files: list[str]) -> str | None:
    path, enabled = _strongest(files, "hooksConfig", "enabled")
    if enabled is False:
        return f"hooksConfig.enabled in {path} keeps it from running; remove that setting"
    for path in files:
        disabled = setting(read_settings(path), "hooksConfig", "disabled")
        if isinstance(disabled, list) and found.hook.get("name", found.command) in disabled:
            return f"hooksConfig.disabled in {path} lists it; remove it there"
    if not _gemini_trusts(folder):
        return "Gemini CLI runs no hook in a folder that it does not trust; start `gemini` here, and trust the folder"
    return None


def _gemini_trusts(folder: str) -> bool:
    if (forced := os.environ.get("GEMINI_CLI_TRUST_WORKSPACE")) in ("true", "false"):
        return forced == "true"
    if setting(read_settings(user_path("gemini")), "security", "folderTrust", "enabled") is False:
        return True
    usual = os.path.join(user_folder("gemini"), "trustedFolders.json")
    rules = read_settings(os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or usual)
    for path in sorted(rules, key=len, reverse=True):
        if is_inside(folder, os.path.dirname(path) if rules[path] == "TRUST_PARENT" else path):
            return rules[path] in ("TRUST_FOLDER", "TRUST_PARENT")
    return False
