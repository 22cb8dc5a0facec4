"""Every surface gives one answer to which policy governs, and to what its paths and stores mean."""

import json
import os
import warnings

import pytest

import gate as library
from tests.git.scratch import TERM, gate, policy, repo  # noqa: F401

TEAM = '[[terms]]\nid = "wren"\nmatch = "Marsh Wren"\n'
FIXTURES = '[[terms]]\nmatch = "Marsh Wren"\n[[allow]]\npaths = ["fixtures/**"]\nreason = "sample data"\n'


@pytest.fixture
def recorded(repo, gate, write):  # noqa: F811
    installed = gate("install", "git", "--policy", write("team.toml", TEAM))
    assert installed.code == 0
    assert "your private policy and memory are not used here" in installed.out
    repo.write("docs/draft.txt", "The Marsh Wren work is done.\n")
    return repo


@pytest.mark.parametrize("folder", [".", "docs"])
def test_a_recorded_policy_governs_every_command(recorded, cli, monkeypatch, folder):
    draft = recorded.path / "docs/draft.txt"
    monkeypatch.chdir(recorded.path / folder)
    recorded.git("add", "docs")
    assert recorded.attempt("commit", "-m", "Add a draft").returncode == 1
    for arguments in (["check", draft], ["check", "--staged"], ["pr", "--body-file", draft], ["filter"]):
        assert cli(*arguments, stdin=draft.read_text()).returncode == 1, arguments
    assert json.loads(cli("check", "--jsonl", stdin='{"text": "Marsh Wren"}').stdout)["verdict"] == "block"
    assert cli("explain", "wren").stdout.startswith("wren: block")
    assert "team.toml" in cli("rules").stdout


def test_the_library_follows_the_recorded_policy_and_says_what_it_displaces(repo, gate, write):  # noqa: F811
    assert library.check("Marsh Wren").ok
    gate("install", "git", "--policy", write("team.toml", TEAM))
    with pytest.warns(UserWarning, match="private policy and memory are not used"):
        assert not library.check("Marsh Wren").ok
    assert "private policy and memory are not used" in gate("check", write("a.txt", TERM)).err


def test_a_recorded_policy_that_includes_the_private_one_displaces_nothing(repo, gate, write, policy):  # noqa: F811
    gate("install", "git", "--policy", write("team.toml", f'include = ["{policy}"]\n{TEAM}'))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert len(library.check(f"Marsh Wren and {TERM}").findings) == 2


def test_a_named_policy_comes_before_the_recorded_one(recorded, gate, policy):  # noqa: F811
    assert gate("check", "docs/draft.txt", "--policy", policy).code == 0


def test_the_user_keeps_their_memory_under_a_recorded_policy(recorded, gate, home):  # noqa: F811
    assert gate("memory", "add", "Allergic to shellfish", "--context", "personal").code == 0
    assert (home / ".local/share/gate/memory.db").exists()


def test_a_copy_of_a_checkout_is_checked_without_git(write, cli):
    write("gate.toml", TEAM)
    write(".git", "gitdir: /absent\n")
    assert cli("check", stdin="Marsh Wren").returncode == 1
    only_gate = os.environ["PATH"].split(os.pathsep)[0]
    assert cli("check", stdin="Marsh Wren", env={"PATH": only_gate}).returncode == 1


@pytest.mark.parametrize(
    ("folder", "name", "code"),
    [
        (".", "fixtures/a.txt", 0),
        (".", "src/fixtures/a.txt", 1),
        ("src", "fixtures/a.txt", 1),
        ("src", "../fixtures/a.txt", 0),
        ("fixtures", "a.txt", 0),
    ],
)
@pytest.mark.parametrize("kept", ["beside the files", "in the private policy"])
def test_an_allowance_s_paths_do_not_follow_the_current_folder(write, home, cli, tmp_path, folder, name, code, kept):
    if kept == "beside the files":
        write("gate.toml", FIXTURES)
    else:
        write(home / ".config/gate/gate.toml", FIXTURES)
        (tmp_path / ".git").mkdir()
    write("fixtures/a.txt", "Marsh Wren")
    write("src/fixtures/a.txt", "Marsh Wren")
    assert cli("check", name, cwd=tmp_path / folder).returncode == code


def test_a_store_in_the_environment_is_guarded_beside_the_policy_s(monkeypatch):
    facts = {"a.db": "The vault code is 48213377", "b.db": "The escrow account is 99104512"}
    for path, text in facts.items():
        library.Memory(path).open("personal").add(text)
    monkeypatch.setenv("GATE_MEMORY", "a.db")
    checker = library.Gate.from_dict({"memory": {"path": "b.db"}})
    assert [checker.check(text).verdict for text in facts.values()] == ["block", "block"]
    assert library.Gate.from_dict({"memory": {"path": "never-made.db"}}).check("Hello").ok


def test_only_a_send_counts_as_a_stopped_draft(repo, gate, monkeypatch, tmp_path):  # noqa: F811
    memory = library.Memory(tmp_path / "memory.db")
    memory.open("personal").add("The vault code is 48213377")
    monkeypatch.setenv("GATE_MEMORY", memory.path)
    repo.commit(files={"notes.md": "Intro\n"})
    repo.stage("notes.md", f"Intro\n{TERM}, by [Your Name]\n")
    assert gate("test").code == 0
    assert gate("doctor").code == 1
    assert memory.audit().drafts_stopped == 0
    assert gate("check", "--staged").code == 1
    assert memory.audit().drafts_stopped == 1


def test_a_check_in_git_leaves_the_current_folder_alone(repo, gate, monkeypatch):  # noqa: F811
    repo.stage("docs/notes.md", TERM)
    monkeypatch.chdir("docs")
    assert "file=docs/notes.md" in gate("check", "--staged", "--format", "github").out
    assert os.getcwd() == str(repo.path / "docs")


@pytest.mark.parametrize("has_private", [True, False])
def test_a_teams_policy_holds_beside_the_users_policy_and_memory(repo, gate, write, policy, has_private):  # noqa: F811
    team = write("team.toml", TEAM + '[memory]\npath = "team.db"\n')
    fact = "Sam is allergic to shellfish and carries an injector"
    assert (
        gate("memory", "add", "The office moves to Leeds in May", "--context", "personal", "--policy", team).code == 0
    )
    assert gate("memory", "add", fact, "--context", "personal").code == 0
    if not has_private:
        policy.unlink()
    gate("install", "git", "--policy", team)
    assert "not used here" not in gate("install", "git", "--team", team).out
    assert not library.check("Marsh Wren").ok and not library.check(fact).ok
    assert library.check(TERM).ok != has_private
    assert "term.wren" in repo.attempt("commit", "--allow-empty", "-m", "Marsh Wren").stderr
    team.unlink()
    assert "--team FILE" in gate("check", write("a.txt", "Hello")).err
    gate("uninstall", "git")
    assert library.check("Marsh Wren").ok


def test_a_required_policy_stops_every_surface_until_there_is_one(repo, gate, cli, write, policy):  # noqa: F811
    gate("install", "git")
    repo.write("gate.toml", "required = true\n")
    assert cli("check", stdin="Hello").returncode == 0
    policy.unlink()
    call = {"hook_event_name": "PreToolUse", "cwd": str(repo.path), "tool_name": "Bash"}
    event = json.dumps(call | {"tool_input": {"command": "gh pr create --title Hello --body Hello"}})
    for arguments in (["check"], ["filter"], ["pr", "--title", "Hello"], ["doctor"], ["hook", "claude"]):
        done = cli(*arguments, stdin=event)
        assert done.returncode == 2 and "--team FILE" in done.stdout + done.stderr, arguments
    assert "--team FILE" in repo.attempt("commit", "--allow-empty", "-m", "Hello").stderr
    with pytest.raises(library.PolicyError, match="required"):
        library.check("Hello")
    assert gate("install", "git", "--team", write("team.toml", TEAM)).code == 0
    assert library.check("Hello").ok
