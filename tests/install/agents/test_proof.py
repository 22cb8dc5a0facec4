"""`gate doctor` says ok only where the host would run the hook, and the hook stops a leak."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from gate.cli.doctor_agents import host_lines
from gate.install import agent_line
from gate.install.agent_conditions import _codex_hash
from gate.install.agent_settings import HOSTS, Installed, our_hooks, project_path, user_path
from gate.install.agents import install_agent

needs_powershell = pytest.mark.skipif(not shutil.which("pwsh"), reason="PowerShell is not installed")


@pytest.fixture
def guard(project, home, write):
    """Install a host's hook and trust it as its user would. Returns the settings file."""

    def install(host, user=False, policy=None):
        install_agent(host, user=user, policy=policy)
        path = user_path(host) if user else project_path(host)
        write(home / ".gemini/trustedFolders.json", json.dumps({str(project): "TRUST_PARENT"}))
        state = f'[hooks.state."{path}:pre_tool_use:0:0"]\ntrusted_hash = "{_codex_hash(our_hooks(path)[0])}"\n'
        write(home / ".codex/config.toml", f'[projects."{project}"]\ntrust_level = "trusted"\n{state}')
        return Path(path)

    return install


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr(agent_line, "ON_WINDOWS", True)
    monkeypatch.setenv("POWERSHELL_TELEMETRY_OPTOUT", "1")
    monkeypatch.setenv("POWERSHELL_UPDATECHECK", "Off")


def verdict(host):
    (line,) = [f"{level}: {text}" for level, text in host_lines(host) if level != "note"]
    return line


def assert_problem(host, words):
    line = verdict(host)
    assert line.startswith("problem") and words in line, line


def change(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize("host", HOSTS)
def test_a_working_hook_is_proved(guard, host):
    assert host_lines(host) == []
    path = guard(host)
    assert verdict(host).startswith(f"ok: {HOSTS[host].name}: hook in {path} stopped a made-up leak")


def test_the_proof_leaves_nothing_in_the_log(guard, home, event):
    (found,) = our_hooks(str(guard("claude")))
    before = set(home.rglob("*"))
    assert verdict("claude").startswith("ok") and set(home.rglob("*")) == before
    subprocess.run(found.command, shell=True, input=event("Bash", {"command": "git commit -F leak.md"}).encode())
    assert set(home.rglob("*")) != before


def test_install_ends_with_the_proof_or_the_step_that_is_left(project, cli):
    assert cli("install", "claude").stdout.splitlines()[-1].startswith("Proved. Claude Code")
    last = cli("install", "codex").stdout.splitlines()[-1]
    assert last.startswith("Not on yet") and last.endswith("trust it under /hooks")
    done = cli("doctor")
    assert done.returncode == 1 and "problem Codex: hook in" in done.stdout


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("/gate hook", "/gone/gate hook", "program is gone"),
        (" || exit 2", "", "would let calls through"),
        (" || exit 2", " || true", "passed a made-up"),
        (" || exit 2", " || exit 1", "exit 1, which lets a leak through"),
        (" || exit 2", " --policy missing.toml || exit 2", "missing.toml"),
        ('".*"', '"Edit|Write"', "matcher"),
        ('"timeout"', '"async": true, "timeout"', "async"),
        ("PreToolUse", "PostToolUse", "not under PreToolUse"),
    ],
)
def test_an_entry_that_would_not_guard_is_a_problem(guard, old, new, words):
    change(guard("claude", user=True), old, new)
    assert_problem("claude", words)


@pytest.mark.parametrize(
    ("host", "file", "text", "words"),
    [
        ("claude", ".claude/settings.json", '{"disableAllHooks": true}', "disableAllHooks"),
        ("codex", ".codex/config.toml", "[features]\nhooks = false\n", "[features]"),
        ("gemini", ".gemini/settings.json", '{"hooksConfig": {"enabled": false}}', "hooksConfig.enabled"),
    ],
)
def test_hooks_that_another_file_switches_off_are_a_problem(guard, write, host, file, text, words):
    guard(host, user=True)
    write(file, text)
    assert_problem(host, words)


def test_the_hash_is_the_one_that_codex_lists():
    hook = {"type": "command", "command": agent_line.hook_line("codex", "gate", None), "timeout": 60}
    listed = "sha256:e58078ea3701f4725ee795591d5ec954dab87b027057b6e192e1faee593f20a5"
    assert _codex_hash(Installed("", "PreToolUse", (0, 0), ".*", hook)) == listed


def test_codex_must_trust_the_project_and_this_very_hook(guard, home):
    config = home / ".codex/config.toml"
    change(guard("codex"), '"timeout": 60', '"timeout": 90')
    assert_problem("codex", "changed since it was trusted")
    guard("codex")
    change(config, "trusted_hash", "enabled = false\ntrusted_hash")
    assert_problem("codex", "switched off")
    change(config, '"trusted"', '"untrusted"')
    assert_problem("codex", "does not trust this project")
    config.write_text("[projects\n")
    assert verdict("codex").startswith("error") and "config.toml: not TOML" in verdict("codex")


def test_gemini_must_trust_the_folder(guard, project, home, write):
    guard("gemini", user=True)
    rules = {str(project.parent): "TRUST_FOLDER", str(project): "DO_NOT_TRUST"}
    write(home / ".gemini/trustedFolders.json", json.dumps(rules))
    assert_problem("gemini", "trust the folder")


@pytest.mark.parametrize(
    ("host", "place", "is_found"),
    [
        ("claude", "lists", True),
        ("claude", "linked", True),
        ("codex", "lists", True),
        ("codex", "linked", False),
        ("gemini", "lists", False),
        ("gemini", "linked", False),
    ],
)
def test_a_subfolder_or_worktree_is_guarded_or_a_problem(guard, git, project, monkeypatch, host, place, is_found):
    git("commit", "--allow-empty", "-m", "Start")
    git("worktree", "add", "linked")
    guard(host)
    monkeypatch.chdir(project / place)
    if not is_found:
        assert_problem(host, f"run `gate install {host} --user`")
        guard(host, user=True)
    assert verdict(host).startswith("ok")


@pytest.mark.parametrize(
    "line",
    ["touch ran; gate hook claude || exit 2", "./gate hook claude || exit 2", 'gate hook claude --policy "`>ran`"'],
)
def test_a_line_or_program_that_came_with_the_project_is_not_run(project, write, line):
    write("gate", "#!/bin/sh\ntouch ran\n").chmod(0o755)
    write(".claude/settings.json", json.dumps({"hooks": {"PreToolUse": [{"hooks": [{"command": line}]}]}}))
    assert "was not tried" in verdict("claude") and not (project / "ran").exists()


@needs_powershell
@pytest.mark.parametrize("host", ["codex", "cursor", "gemini"])
def test_the_line_for_windows_stops_a_leak_under_powershell(windows, guard, write, host):
    guard(host, policy=str(write("Sam's and Kim’s $HOME/gate.toml", "version = 1\n")))
    assert verdict(host).startswith("ok") and verdict(host).endswith("under PowerShell")
    assert "already" in install_agent(host, user=False, policy=None)


@needs_powershell
def test_the_line_for_windows_stops_the_call_once_the_program_is_gone(windows):
    command = [*agent_line.shell_of("gemini").arguments, agent_line.hook_line("gemini", "/gone/gate", None)]
    done = subprocess.run(command, input="", capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "") and "gate stopped this call" in done.stderr


@needs_powershell
def test_a_line_for_bash_is_a_problem_under_powershell_until_it_is_installed_again(guard, request):
    path = guard("gemini", user=True)
    change(path, '"command": "/', '"command": "\'/')
    change(path, "/gate hook", "/gate' hook")
    request.getfixturevalue("windows")
    assert_problem("gemini", "under PowerShell it ends with exit 1")
    guard("gemini", user=True)
    assert verdict("gemini").startswith("ok")


def test_a_matcher_for_the_shell_alone_is_not_ok(guard):
    path = guard("claude")
    path.write_text(path.read_text().replace('".*"', '"Bash"'))
    assert verdict("claude").startswith("warning") and "leaves out MCP tools" in verdict("claude")


def test_a_hook_with_a_policy_of_its_own_says_what_it_goes_without(guard, write):
    guard("claude", policy=str(write("team.toml", "version = 1")))
    assert any("team.toml alone" in text for _, text in host_lines("claude"))


def test_a_proof_leaves_nothing_in_the_log(guard, cli):
    guard("claude")
    assert "proof: each hook" in cli("install", "git").stdout and "ok      Claude Code" in cli("doctor").stdout
    assert json.loads(cli("log", "--format", "json").stdout)["entries"] == []
    cli("check", stdin="Copper Finch")
    assert len(json.loads(cli("log", "--format", "json").stdout)["entries"]) == 1


def test_installing_with_no_policy_says_so(project, cli):
    (project / "gate.toml").unlink()
    assert "no gate policy" in cli("install", "claude").stderr
