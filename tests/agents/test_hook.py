"""The installed command, as each host would call it."""

import json
import os
import subprocess
import sys

import pytest

HOSTS = ["claude", "codex", "cursor", "gemini"]
LEAK, FLAG, UNKNOWN = ({"command": f'git commit -m "{text}"'} for text in ("Copper Finch", "Sandpiper", "$TEXT"))


def assert_stopped(done, reason):
    assert (done.returncode, done.stdout) == (2, "")
    assert reason in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("host", "name"), list(zip(HOSTS, ["Bash", "Bash", "Shell", "run_shell_command"], strict=True))
)
def test_a_block_is_exit_2_with_plain_words_and_a_pass_approves_nothing(cli, event, host, name):
    assert_stopped(cli("hook", host, stdin=event(name, LEAK)), '"Copper Finch"')
    done = cli("hook", host, stdin=event(name, {"command": "git commit -m Fix"}))
    assert (done.returncode, done.stdout, done.stderr) == (0, "{}\n" if host == "cursor" else "", "")


def test_a_flag_asks_the_user_in_claude_code(cli, event):
    done = cli("hook", "claude", stdin=event("Bash", FLAG))
    output = json.loads(done.stdout)["hookSpecificOutput"]
    assert (done.returncode, output["hookEventName"], output["permissionDecision"]) == (0, "PreToolUse", "ask")
    assert "Sandpiper" in output["permissionDecisionReason"]


@pytest.mark.parametrize("host", ["codex", "gemini"])
def test_a_host_that_cannot_ask_is_told_of_a_flag_and_stopped_for_a_question(cli, event, host):
    output = cli("hook", host, stdin=event("Bash", FLAG)).stdout
    assert "Sandpiper" in json.loads(output)["systemMessage"] and "ecision" not in output
    assert_stopped(cli("hook", host, stdin=event("Bash", UNKNOWN)), "cannot ask")


def test_cursor_has_events_of_its_own(cli, project):
    shell = {"hook_event_name": "beforeShellExecution", "cwd": "", "workspace_roots": [str(project)], **FLAG}
    assert json.loads(cli("hook", "cursor", stdin=json.dumps(shell), cwd="/").stdout)["permission"] == "ask"
    arguments = json.dumps({"channel": "C200", "text": "Copper Finch"})
    mcp = {"hook_event_name": "beforeMCPExecution", "tool_name": "post_message", "command": "npx slack-mcp"}
    assert_stopped(cli("hook", "cursor", stdin=json.dumps({**mcp, "tool_input": arguments})), "Copper Finch")


def test_cursor_is_never_left_to_ask_about_more_than_a_flag(cli, project):
    shell = {"hook_event_name": "beforeShellExecution", "cwd": str(project), **UNKNOWN}
    assert_stopped(cli("hook", "cursor", stdin=json.dumps(shell)), "cannot ask")
    arguments = json.dumps({"channel": "C999", "text": "Copper Finch"})
    mcp = {"hook_event_name": "beforeMCPExecution", "tool_name": "post_message", "command": "npx slack-mcp"}
    assert_stopped(cli("hook", "cursor", stdin=json.dumps({**mcp, "tool_input": arguments})), "No audience claims")


def test_a_flag_reaches_the_model_of_codex(cli, event):
    output = json.loads(cli("hook", "codex", stdin=event("Bash", FLAG)).stdout)
    assert "Sandpiper" in output["hookSpecificOutput"]["additionalContext"]


@pytest.mark.parametrize("host", HOSTS)
def test_a_send_without_a_policy_goes_ahead_and_says_so(cli, event, project, host):
    (project / "gate.toml").unlink()
    done = cli("hook", host, stdin=event("Bash", LEAK))
    assert done.returncode == 0 and "no gate policy was found" in done.stdout and "permission" not in done.stdout
    assert cli("hook", host, stdin=event("Bash", {"command": "ls"})).stdout in ("", "{}\n")


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize("term", ["Copper Finch", "Reed Bunting"])
def test_the_policies_of_the_project_and_of_the_current_folder_both_hold(cli, event, project, home, write, host, term):
    other = write(home / "open/gate.toml", '[[terms]]\nmatch = "Reed Bunting"\n').parent
    roots = {"workspace_roots": [str(project)]} if host == "cursor" else {}
    call = event("Bash", {"command": f"gh pr create -R tern/open -t T -b '{term}'"}, cwd=str(other), **roots)
    variables = {f"{host.upper()}_PROJECT_DIR": str(project)} if host in ("claude", "gemini") else {}
    assert_stopped(cli("hook", host, stdin=call, env=variables, cwd=project if host == "codex" else other), term)


@pytest.mark.parametrize("file", ["app/src/main.py", "app/gate.toml"])
def test_the_projects_policy_holds_in_a_subfolder_with_or_without_its_own(cli, event, project, write, file):
    write(file, "version = 1\n")
    (project / "app/src").mkdir(exist_ok=True)
    assert_stopped(cli("hook", "codex", stdin=event("Bash", LEAK, cwd=str(project / "app/src"))), "Copper Finch")


def test_the_projects_own_tools_and_files_are_known_in_another_folder(cli, event, project, home, write):
    write("gate.toml", 'include = ["lists/names.txt"]\n[agent]\nsend_tools = ["mcp__pager__escalate"]\n')
    page = event("mcp__pager__escalate", {"text": "Marsh Wren"}, cwd=str(home))
    assert_stopped(cli("hook", "codex", stdin=page), "Marsh Wren")
    removal = event("Bash", {"command": f"rm {project}/lists/names.txt"}, cwd=str(home))
    assert_stopped(cli("hook", "codex", stdin=removal), "names.txt")


def test_the_policy_is_found_from_the_events_folder(cli, event):
    assert_stopped(cli("hook", "claude", stdin=event("Bash", LEAK), cwd="/"), "Copper Finch")


@pytest.mark.parametrize(
    "data",
    [
        "",
        '{"tool_name": "Bash", "tool_input": {"command": "Copper Finch',
        "[]",
        "[" * 100_000,
        '{"tool_name": "Bash"}',
        '{"tool_name": "Bash", "tool_input": {"command": 3}}',
        '{"tool_name": "Bash", "tool_input": {"command": "ls"}, "cwd": 3}',
    ],
    ids=lambda data: data[:60],
)
def test_malformed_input_blocks(cli, data):
    done = cli("hook", "claude", stdin=data)
    assert_stopped(done, "could not check")
    assert "Finch" not in done.stderr


def test_a_high_code_point_after_a_brace_does_not_crash_the_parser(cli, event):
    command = "echo {1\U0010fff0}; git commit -m Copper\\ Finch🐦"
    assert_stopped(cli("hook", "claude", stdin=event("Bash", {"command": command})), "Copper Finch")


def test_a_broken_policy_blocks(cli, event, write):
    write("gate.toml", "[[terms]\n")
    assert_stopped(cli("hook", "claude", stdin=event("Bash", FLAG)), "gate.toml")


def test_a_failing_git_blocks(cli, event, write):
    git = write("bin/git", "#!/bin/sh\nexit 128\n")
    git.chmod(0o755)
    done = cli("hook", "claude", stdin=event("Bash", FLAG), env={"PATH": f"{git.parent}:{sys.prefix}/bin"})
    assert_stopped(done, "could not check")


def test_our_own_deadline_blocks():
    """The event never arrives, so only the deadline can end the hook."""
    reading, writing = os.pipe()
    with open(reading) as stdin, open(writing, "w"):
        done = subprocess.run(
            ["gate", "hook", "claude", "--deadline", "0.1"], stdin=stdin, capture_output=True, text=True
        )
    assert_stopped(done, "no verdict within 0.1 seconds")


def test_an_endless_match_blocks_at_whichever_deadline_comes_first(cli, event, write):
    write("gate.toml", "[[patterns]]\nregex = '(?:a|aa)+\\d{4}\\b'\n")
    slow = event("Bash", {"command": f"git commit -m {'a' * 80}"})
    assert_stopped(cli("hook", "claude", "--deadline", "0.5", stdin=slow), "could not check")


@pytest.mark.parametrize("entry", ["[[documents]]", '[[facts]]\ncontext = "personal"'])
def test_a_protected_file_that_cannot_be_read_is_not_named(cli, event, project, write, entry):
    write("gate.toml", f'{entry}\npaths = ["notes/*"]\n')
    write("notes/osprey.md", "").write_bytes(b"PK\x03\x04" + bytes(100))
    done = cli("hook", "claude", stdin=event("Bash", {"command": "git commit -m Fix"}))
    assert_stopped(done, "gate doctor")
    assert "osprey" not in done.stderr


def test_installing_builds_the_index_that_the_deadline_would_cut_short(cli, project, home, write, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / "cache"))
    write("gate.toml", '[[documents]]\npaths = ["leak.md"]\n')
    assert cli("install", "claude").returncode == 0
    assert list(home.rglob("*.index"))


def test_installing_warns_of_a_policy_that_would_stop_every_send(cli, project, write):
    write("gate.toml", '[[documents]]\npaths = ["absent/*"]\n')
    done = cli("install", "claude")
    assert done.returncode == 0 and "matches no file" in done.stderr


def test_a_flood_of_findings_is_summarised_and_keeps_its_advice(bash, write):
    write("gate.toml", "[[patterns]]\nregex = 'TRN-\\d+'\n")
    reason = bash("git commit -m '" + " ".join(f"TRN-{number}" for number in range(3000)) + "'").reason
    assert len(reason) < 9000
    assert "and 2,985 more findings" in reason
    assert reason.endswith("release it.")


def test_control_characters_and_secrets_do_not_come_back(bash):
    token = "ghp_" + "Fak3T0ken" * 4
    reason = bash(f"git commit -m 'Copper\u202eFinch {token}'").reason
    assert "secret." in reason
    assert token not in reason
    assert "\u202e" not in reason


@pytest.mark.parametrize(
    ("name", "arguments", "absent"),
    [
        ("Bash", {"command": "grep -rn finch ."}, "tree_sitter"),
        ("Bash", {"command": "git status --short && git log -5"}, "tree_sitter"),
        ("Bash", {"command": "git add app.py"}, "subprocess"),
        ("Bash", {"command": "python -m pytest > test.log"}, "gate.sends.model"),
        ("mcp__slack__search_messages", {"query": "finch"}, "tree_sitter"),
    ],
)
def test_routine_calls_import_neither_the_scanner_nor_what_they_do_not_need(event, name, arguments, absent):
    command = [sys.executable, "-X", "importtime", "-m", "gate", "hook", "claude"]
    for _ in range(3):  # a policy that has only just been written is not cached by the first run
        imported = subprocess.run(command, input=event(name, arguments), capture_output=True, text=True).stderr
    assert "gate.agents.decide" in imported
    assert not [module for module in ("gate.checker", "typer", "hashlib", absent) if f" {module}\n" in imported]


@pytest.mark.parametrize("before", ["git status && ", "git log -1;", "git diff | cat\n"])
def test_a_commit_after_a_git_command_that_only_reads_is_still_checked(bash, before):
    assert bash(f"{before}git commit -m 'Copper Finch'").kind == "block"


def test_a_patch_too_large_to_read_is_stopped(cli, event, write):
    write("large.diff", "+filler\n" * (3 << 20) + "+++ b/gate.toml\n")
    done = cli("hook", "claude", stdin=event("Bash", {"command": "git apply large.diff"}))
    assert_stopped(done, "large.diff: larger than 16 MB")


def test_a_hook_manager_file_too_large_to_read_counts_as_calling_the_gate(bash, write):
    write("lefthook.yml", "# filler\n" * (1 << 18) + "run: gate hook pre-commit\n")
    assert bash("rm lefthook.yml").kind == "ask"


def test_a_relative_policy_is_found_from_the_folder_of_the_call(cli, event, project, write):
    write("app/team.toml", '[[terms]]\nmatch = "Reed Bunting"\n')
    call = event("Bash", {"command": "git commit -m 'Reed Bunting'"}, cwd=str(project / "app"))
    assert_stopped(cli("hook", "claude", "--policy", "team.toml", stdin=call), '"Reed Bunting": a protected term')
