"""The git hooks and agent settings that the release installed work with today's gate."""

import json
import os
import shutil
import subprocess

import pytest

from tests.released.surface import CLEAN, LEAK

# Each host's settings file, and the event and tool with which it announces a shell command.
HOSTS = {
    "claude": (".claude/settings.local.json", "PreToolUse", "Bash"),
    "codex": (".codex/hooks.json", "PreToolUse", "Bash"),
    "cursor": (".cursor/hooks.json", "beforeShellExecution", None),
    "gemini": (".gemini/settings.json", "BeforeTool", "run_shell_command"),
}


def git(*arguments):
    identity = ["-c", "user.name=Sam", "-c", "user.email=me@firm.example"]
    return subprocess.run(["git", *identity, *arguments], capture_output=True, text=True)


@pytest.fixture
def repository(place, monkeypatch):
    (place / "bin").mkdir()
    (place / "bin/gate").symlink_to(shutil.which("gate"))
    monkeypatch.chdir(place / "repository")
    for hook in (place / "repository/.git/hooks").iterdir():
        hook.chmod(0o755)
    git("init", "--template=", "-b", "main").check_returncode()
    git("init", "--template=", "--bare", place / "remote.git").check_returncode()
    return place / "repository"


def commit(repository, text, message, *flags):
    (repository / "note.md").write_text(f"{text}\n")
    git("add", "note.md")
    return git("commit", "-m", message, *flags)


def assert_stopped(done):
    assert done.returncode != 0
    assert "block[term.kestrel]" in done.stdout + done.stderr


def test_the_commit_hooks_stop_a_leak_and_pass_a_clean_commit(repository):
    assert_stopped(commit(repository, LEAK, CLEAN))
    assert_stopped(commit(repository, CLEAN, LEAK))
    assert commit(repository, CLEAN, CLEAN).returncode == 0
    assert (repository / "earlier-hook-ran").exists()


def test_the_push_hook_stops_a_leak_and_passes_a_clean_push(repository):
    commit(repository, CLEAN, CLEAN, "--no-verify")
    assert git("push", "origin", "main").returncode == 0
    commit(repository, LEAK, CLEAN, "--no-verify")
    assert_stopped(git("push", "origin", "main"))


@pytest.mark.parametrize("host", HOSTS)
def test_an_agents_hook_stops_a_leak_and_passes_a_clean_call(repository, host):
    settings, event, tool = HOSTS[host]
    (entry,) = json.loads((repository / settings).read_text())["hooks"][event]
    (hook,) = entry.get("hooks", [entry])

    def call(text):
        shell = {"command": f"git commit -m '{text}'"}
        fields = {"tool_name": tool, "tool_input": shell} if tool else shell
        stdin = json.dumps({"hook_event_name": event, "cwd": os.getcwd(), **fields})
        return subprocess.run(hook["command"], shell=True, input=stdin, capture_output=True, text=True)

    stopped = call(LEAK)
    assert (stopped.returncode, '"Kestrel"' in stopped.stderr) == (2, True)
    assert call(CLEAN).returncode == 0


def test_the_doctor_knows_every_hook(repository, cli):
    lines = cli("doctor").stdout.splitlines()
    for name in (".git/hooks/pre-commit", ".git/hooks/commit-msg", ".git/hooks/pre-push", HOSTS["claude"][0]):
        assert any(name in line and line.split()[0] == "ok" for line in lines), name
    # Whether the other hosts would run theirs also depends on settings of their own.
    for settings, _, _ in HOSTS.values():
        assert any(settings in line for line in lines), settings


def test_uninstalling_removes_the_git_hooks_and_puts_back_the_earlier_one(repository, cli):
    hooks = repository / ".git/hooks"
    earlier = (hooks / "pre-commit.before-gate").read_text()
    assert cli("uninstall", "git").returncode == 0
    assert {hook.name: hook.read_text() for hook in hooks.iterdir()} == {"pre-commit": earlier}


@pytest.mark.parametrize("host", HOSTS)
def test_uninstalling_removes_an_agents_hook(repository, cli, host):
    settings = repository / HOSTS[host][0]
    assert cli("uninstall", host).returncode == 0
    assert not settings.exists() or f"hook {host}" not in settings.read_text()
