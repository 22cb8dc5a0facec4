"""Merge our hook into an agent's settings, and take it out again, leaving everything else as it was."""

import json
import os
import re

from gate.git.repository import find_repository
from gate.install.agent_line import hook_line, policy_in
from gate.install.agent_settings import (
    HOSTS,
    Settings,
    our_hooks,
    project_path,
    read_settings,
    user_path,
    without_ours,
    write_settings,
)
from gate.install.git import program_path
from gate.policy.load import load_policy
from gate.system.paths import resolved, work_tree_of
from gate.system.shipped import shipped

_EXCLUDE_NOTE = "# Holds the path of `gate` on this machine."


def install_agent(host: str, *, user: bool | None, policy: str | None) -> str:
    """With `user` None, the choice of file is ours. A named policy is one project's, so it stays in the project."""
    if user is None:
        user = policy is None and _is_user_by_default(host)
    path = user_path(host) if user else project_path(host)
    if policy is not None:
        load_policy(policy)  # a policy that does not load would stop every send
        policy = resolved("", policy)
    else:  # installing again must not drop the policy that was named before
        policy = next(filter(None, (policy_in(found.command) for found in our_hooks(path))), None)
    settings, ready = read_settings(path), _ready_settings(host, hook_line(host, program_path(), policy))

    present = settings.get("hooks", {})
    is_current = all(entry in present.get(event, ()) for event, entries in ready["hooks"].items() for entry in entries)
    if not is_current:
        merged = without_ours(settings)
        merged |= {key: value for key, value in ready.items() if key not in merged and key != "hooks"}
        for event, entries in ready["hooks"].items():
            merged.setdefault("hooks", {}).setdefault(event, []).extend(entries)
        write_settings(path, merged)
    name = HOSTS[host].name
    lines = [f"{name}: the hook is {'already' if is_current else 'now'} in {path}"]
    lines += ["It guards all your projects."] if user else _keep_uncommitted(path)
    if not is_current:
        lines.append(f"Restart {name} to load it. `gate install git` covers what is staged and pushed.")
    return "\n".join(lines)


def uninstall_agent(host: str, *, user: bool | None) -> str:
    if user is None:
        user = _is_user_by_default(host)
    name, path = HOSTS[host].name, user_path(host) if user else project_path(host)
    if not our_hooks(path):
        return f"{name}: no gate hook in {path}; for the other settings file, use {'--project' if user else '--user'}"
    remaining = without_ours(read_settings(path))
    if set(remaining) <= {"version"} and not os.path.islink(path):
        os.unlink(path)
    else:
        write_settings(path, remaining)
    return f"{name}: removed the hook from {path}"


def _is_user_by_default(host: str) -> bool:
    """A hook that is already in the project is kept there."""
    return bool(HOSTS[host].loses_project_file) and not our_hooks(project_path(host))


def _ready_settings(host: str, line: str) -> Settings:
    with open(shipped("hooks", "agents", f"{host}.json"), encoding="utf-8") as file:
        ready: Settings = json.load(
            file, object_hook=lambda each: each | {"command": line} if "command" in each else each
        )
    return ready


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
