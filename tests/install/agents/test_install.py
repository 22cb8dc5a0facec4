"""Installing into an agent's settings."""

import json
import subprocess
from pathlib import Path

import pytest

from gate.errors import InputError, PolicyError
from gate.install.agent_line import hook_line
from gate.install.agents import install_agent, uninstall_agent
from gate.system.shipped import shipped

LOCAL = ".claude/settings.local.json"
FILES = {
    "claude": LOCAL,
    "codex": ".codex/hooks.json",
    "cursor": ".cursor/hooks.json",
    "gemini": ".gemini/settings.json",
}
THEIRS = {
    "permissions": {"allow": ["Bash(ls:*)"]},
    "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "./lint é"}]}], "Stop": []},
}


def install(host="claude", user=False, policy=None):
    return install_agent(host, user=user, policy=policy)


def installed_command(path):
    entry = next(iter(json.loads(path.read_text())["hooks"].values()))[-1]
    return entry.get("hooks", [entry])[0]["command"]


def call(command, event):
    return subprocess.run(command, shell=True, input=event, capture_output=True, text=True)


@pytest.mark.parametrize("host", FILES)
def test_the_installed_command_blocks_a_leak_and_still_blocks_once_gate_is_gone(project, event, git, host):
    install(host)
    command = installed_command(project / FILES[host])
    leak = event("Bash", {"command": "git commit -F leak.md"})
    assert "Copper Finch" in call(command, leak).stderr
    assert call(command, event("Bash", {"command": "ls"})).returncode == 0
    gone = call(command.replace("/gate hook", "/gone/gate hook"), leak)
    assert (gone.returncode, gone.stdout, bool(gone.stderr)) == (2, "", True)
    assert FILES[host] not in git("status", "--porcelain", "-uall")
    uninstall_agent(host, user=False)
    assert not (project / FILES[host]).exists()


def test_other_settings_survive_and_installing_twice_changes_nothing(project, write):
    before = json.dumps(THEIRS, indent=4, ensure_ascii=False) + "\n"
    path = write(LOCAL, before)
    path.chmod(0o640)
    install()
    once, exclude = path.read_bytes(), (project / ".git/info/exclude").read_bytes()
    assert json.loads(once)["hooks"]["PreToolUse"][0] == THEIRS["hooks"]["PreToolUse"][0]
    assert "already" in install()
    assert (path.read_bytes(), (project / ".git/info/exclude").read_bytes()) == (once, exclude)
    uninstall_agent("claude", user=False)
    assert (path.read_text(), path.stat().st_mode & 0o777) == (before, 0o640)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_settings_saved_on_windows_are_read(project, write, encoding):
    path = write(LOCAL, json.dumps(THEIRS, indent=2).replace("\n", "\r\n").encode(encoding))
    install()
    assert json.loads(path.read_bytes())["permissions"] == THEIRS["permissions"]


@pytest.mark.parametrize("text", ["{ // mine\n}", "[]", '{"hooks": []}', '{"hooks": {"PreToolUse": {}}}'])
def test_settings_that_do_not_parse_are_left_alone(project, write, text):
    path = write(LOCAL, text)
    with pytest.raises(InputError, match=r"settings\.local\.json"):
        install()
    assert path.read_text() == text


def test_the_users_settings_are_written_through_a_link(home, write):
    real = write("dotfiles/settings.json", "{}")
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").symlink_to(real)
    install(user=True)
    assert installed_command(real).endswith("gate hook claude || exit 2")


def test_a_named_policy_is_recorded_and_kept(project, write, event):
    with pytest.raises(PolicyError):
        install(policy="missing.toml")
    write("it's mine/own.toml", '[[terms]]\nmatch = "Reed Bunting"\n')
    install(policy="it's mine/own.toml")
    assert "already" in install()
    command = installed_command(project / LOCAL)
    assert "Reed Bunting" in call(command, event("Bash", {"command": "git commit -m 'Reed Bunting'"})).stderr


@pytest.mark.parametrize("host", ["codex", "gemini"])
def test_a_host_that_loses_project_settings_gets_the_users_by_default(project, home, cli, host):
    assert cli("install", host).returncode == 0
    assert (home / FILES[host]).exists() and not (project / FILES[host]).exists()
    assert "removed" in cli("uninstall", host).stdout
    assert cli("install", host, "--project").returncode == 0
    assert f"already in {project / FILES[host]}" in install(host, user=None)
    assert not (home / FILES[host]).exists()


def test_one_projects_policy_is_not_put_on_all_projects(project, home):
    install("gemini", user=None, policy="gate.toml")
    assert (project / FILES["gemini"]).exists() and not (home / FILES["gemini"]).exists()


def test_gemini_cli_home_moves_the_users_settings(project, home, monkeypatch):
    monkeypatch.setenv("GEMINI_CLI_HOME", str(home / "moved"))
    install("gemini", user=True)
    assert (home / "moved" / FILES["gemini"]).exists()


@pytest.mark.parametrize("host", FILES)
def test_the_shipped_settings_hold_the_line_that_is_installed(host):
    assert installed_command(Path(shipped("hooks", "agents", f"{host}.json"))) == hook_line(host, "gate", None)
