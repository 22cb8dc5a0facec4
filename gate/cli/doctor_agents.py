"""The section of `gate doctor` on coding agents: would each one, started in this folder, stop a leak?"""

import os
import shutil
from collections.abc import Iterator

from gate.cli.doctor_lines import Line
from gate.errors import InputError
from gate.git.repository import find_repository
from gate.install.agent_conditions import files_read, folders_up, install_command, misses_mcp_tools, obstacle
from gate.install.agent_line import policy_in, shell_of
from gate.install.agent_proof import failure_of, is_safe_to_run
from gate.install.agent_settings import HOSTS, Installed, our_hooks, project_path, user_path
from gate.render.terminal import printable


def agent_lines() -> Iterator[Line]:
    lines = [line for host in HOSTS for line in host_lines(host)]
    yield from lines or [("note", "no coding agent has the hook; `gate install claude` adds it")]


def closing_words(host: str) -> str:
    """What `gate install` ends with: the proof, or the step that is left."""
    openings = {"ok": "Proved", "note": "Note", "warning": "Warning"}
    lines = sorted(host_lines(host), key=lambda line: line[0] != "note")
    return "\n".join(f"{openings.get(level, 'Not on yet')}. {printable(text)}" for level, text in lines)


def host_lines(host: str) -> list[Line]:
    """Return nothing for a host that has no hook in or near this folder."""
    folder = os.getcwd()
    main = _main_work_tree(folder)
    read = files_read(host, folder, main)
    nearby = [project_path(host, each) for each in [*folders_up(folder), main]]
    nearby += [os.path.join(os.path.dirname(path), HOSTS[host].user_file) for path in nearby]
    lines: list[Line] = []
    hooked = []
    for path in dict.fromkeys([*read, *nearby]):
        try:
            hooks = our_hooks(path)
        except InputError as error:
            lines.append(("warning", str(error)))
            continue
        if hooks:
            hooked.append(path)
            lines += _tried(host, hooks, folder, main) if path in read else []
    step, unread = f"`gate install {host} --user`", [path for path in hooked if path not in read]
    if not any(level == "ok" for level, _ in lines):
        lines += [("problem", f"started in this folder, it does not read {path}; run {step}") for path in unread]
    elif HOSTS[host].loses_project_file and user_path(host) not in hooked:
        lines.append(("note", f"it would not find that hook from {HOSTS[host].loses_project_file}; {step} holds there"))
    return [(level, f"{HOSTS[host].name}: {text}") for level, text in lines]


def _tried(host: str, hooks: list[Installed], folder: str, main: str) -> Iterator[Line]:
    found = next((each for each in hooks if each.event == HOSTS[host].events[0]), None)
    where = f"hook in {hooks[0].path}"
    if found is None:
        yield "problem", f"{where}, but not under {HOSTS[host].events[0]}; run `{install_command(host, hooks[0])}`"
        return
    is_safe = all(is_safe_to_run(host, found, top) for top in (folders_up(folder)[-1], main))
    try:
        trouble = (failure_of(host, found, folder) if is_safe else None) or obstacle(host, found, folder, main)
    except InputError as error:
        yield "error", f"{where}, but whether it would run is unknown: {error}"
        return
    if trouble:
        yield "problem", f"{where}, but {trouble}"
    elif not is_safe:
        step = f"`gate install {host}` writes one that can be"
        yield "warning", f"{where} has a line or a program of this project's own, so it was not tried; {step}"
    elif misses_mcp_tools(host, hooks):
        yield (
            "warning",
            f"{where} stops shell commands, but its matcher leaves out MCP tools; run `{install_command(host, found)}`",
        )
    else:
        yield "ok", f"{where} stopped a made-up leak under {shell_of(host).name}"
    if named := policy_in(found.command):
        yield (
            "note",
            f"that hook uses {named} alone; `gate install git --team FILE` would add it to your own policy",
        )


def _main_work_tree(folder: str) -> str:
    repository = find_repository() if shutil.which("git") else None
    if repository and os.path.basename(repository.common_folder) == ".git":
        return os.path.dirname(os.path.abspath(repository.common_folder))
    return folders_up(folder)[-1]
