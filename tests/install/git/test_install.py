import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.git.scratch import TERM, Repo, append

HOOKS = ("pre-commit", "commit-msg", "pre-push")


def commit(repo, message="Tidy", **options):
    return repo.attempt("commit", "--allow-empty", "-m", message, **options)


def snapshot(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mode) for path in files}


@pytest.fixture
def bare_path(tmp_path):
    """A GUI client's PATH, with nothing but git on it."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    return {"PATH": str(tmp_path / "bin")}


def test_installing_twice_changes_nothing_and_uninstalling_restores_all(repo, gate, policy):
    repo.add_bare_remote("private")
    repo.git("remote", "add", "open", "https://sam:fake-password@git.example/world/app.git")
    repo.write(".git/hooks/pre-push", "#!/bin/sh\n", executable=True)
    before = snapshot(repo.path)
    said = gate("install", "git", "--policy", policy).out
    assert "team, reads shared/internal" in said and "remote open (git.example/world/app): public" in said
    installed = snapshot(repo.path)
    assert gate("install", "git").out.count("already in") == 3
    assert snapshot(repo.path) == installed != before
    assert gate("uninstall", "git").code == 0
    assert snapshot(repo.path) == before
    assert gate("uninstall", "git").out.count("not installed") == 3


def test_earlier_hooks_keep_their_arguments_input_name_and_veto(repo, gate, tmp_path):
    remote, log = repo.add_bare_remote("public"), tmp_path / "log"
    dispatcher = repo.write("all-hooks", f'#!/bin/sh\necho "$(basename "$0") $#" >> {log}\n', executable=True)
    for hook in HOOKS[:2]:
        (repo.path / ".git/hooks" / hook).symlink_to(dispatcher)
    script = f"#!{sys.executable}\nimport sys\nprint(sys.argv[1], sys.stdin.read(), file=open('{log}', 'a'))\n"
    repo.write(".git/hooks/pre-push", script, executable=True)
    gate("install", "git")
    assert commit(repo).returncode == 0
    repo.git("push", "public", "main", "main:other")
    words = log.read_text().split()
    assert (
        words[:5] == ["pre-commit", "0", "commit-msg", "1", "public"]
        and words.count(remote.git("rev-parse", "main")) == 2
    )
    append(dispatcher, "exit 3\n")
    assert commit(repo).returncode and repo.git("rev-list", "--count", "HEAD") == "1"


def test_what_an_earlier_hook_adds_is_checked_and_a_disabled_one_stays_off(repo, gate):
    repo.write(".git/hooks/pre-commit", '#!/bin/sh\nbasename "$0"; exit 1\n')
    repo.write(".git/hooks/commit-msg", f'#!/bin/sh\necho "Project: {TERM}" >> "$1"\n', executable=True)
    gate("install", "git")
    assert "term.heron" in commit(repo).stderr


def test_the_hooks_work_without_gate_on_the_path_and_stop_everything_once_it_is_gone(repo, tmp_path, bare_path):
    repo.add_bare_remote("public")
    program = tmp_path / "it's here/gate"
    program.parent.mkdir()
    shutil.copy(shutil.which("gate"), program)
    subprocess.run([program, "install", "git"], check=True, capture_output=True)
    assert "term.heron" in commit(repo, TERM, env=bare_path).stderr
    repo.commit(TERM)
    assert "term.heron" in repo.attempt("push", "public", "main", env=bare_path).stderr
    program.unlink()
    for done in (commit(repo, env=bare_path), repo.attempt("push", "public", "main", env=bare_path)):
        assert done.returncode and "program is gone" in done.stderr


def test_a_linked_worktree_with_its_own_hooks_folder_is_followed(repo, gate, tmp_path, monkeypatch):
    repo.commit()
    gate("install", "git")
    repo.git("worktree", "add", "--quiet", tmp_path / "linked")
    linked = Repo(tmp_path / "linked")
    assert "term.heron" in commit(linked, TERM).stderr
    linked.git("config", "extensions.worktreeConfig", "true")
    linked.git("config", "--worktree", "core.hooksPath", "my hooks")
    linked.write("my hooks/pre-commit", "#!/bin/sh\necho earlier\n", executable=True)
    monkeypatch.chdir(linked.path / "my hooks")
    assert gate("doctor").code == 1
    assert "in the work tree" in gate("install", "git").out
    assert gate("doctor").code == 0
    stopped = commit(linked, TERM)
    assert "earlier" in stopped.stderr and "term.heron" in stopped.stderr
    gate("uninstall", "git")
    assert repo.git("config", "gate.program")


def test_a_global_hooks_folder_guards_only_the_repositories_that_asked(repo, gate, tmp_path, monkeypatch):
    repo.git("config", "--global", "core.hooksPath", tmp_path / "shared")
    repo.git("init", "--quiet", tmp_path / "other")
    other = Repo(tmp_path / "other")
    assert "global" in gate("install", "git").out
    assert commit(other, TERM).returncode == 0
    monkeypatch.chdir(other.path)
    assert "not switched on" in gate("doctor").out
    gate("install", "git")
    gate("uninstall", "git")
    assert commit(repo, TERM).returncode and commit(other, TERM).returncode == 0
    monkeypatch.chdir(repo.path)
    gate("uninstall", "git")
    assert os.listdir(tmp_path / "shared") == []


def test_a_hook_that_replaced_ours_never_costs_the_earlier_one(repo, gate):
    repo.write(".git/hooks/pre-push", "#!/bin/sh\necho first\n", executable=True)
    gate("install", "git")
    repo.write(".git/hooks/pre-push", "#!/bin/sh\necho second\n", executable=True)
    before = snapshot(repo.path)
    assert gate("install", "git").code == 2 and snapshot(repo.path) == before


def test_a_second_person_uses_the_teams_list_and_is_stopped_without_it(repo, gate, policy, tmp_path, monkeypatch):
    public = repo.add_bare_remote("public")
    repo.commit(files={"a.txt": "open source\n"})
    repo.git("push", "public", "main")
    listing = Repo(tmp_path).write("team-private/gate.toml", policy.read_text())
    repo.git("clone", "--quiet", public.path, tmp_path / "clone")
    clone = Repo(tmp_path / "clone")
    second_home = Repo(tmp_path).write("second/.gitconfig", (Path.home() / ".gitconfig").read_text()).parent
    monkeypatch.setenv("HOME", str(second_home))
    monkeypatch.chdir(clone.path)
    assert gate("install", "git", "--policy", "../team-private/gate.toml").code == 0
    assert clone.git("status", "--porcelain", "--ignored") == ""
    empty = Repo(tmp_path).write("empty.toml", "version = 1\n")
    swapped = ["-c", f"gate.policy={empty}", "commit", "--allow-empty", "-m", TERM]
    assert "term.heron" in clone.attempt(*swapped, env={"GATE_POLICY": str(empty)}).stderr
    listing.unlink()
    stopped = commit(clone)
    assert stopped.returncode and "policy is missing" in stopped.stderr


@pytest.mark.parametrize("arguments", [["--policy", "absent.toml"], ["--policy", ""], ["--user"]])
def test_a_refused_installation_changes_nothing(repo, gate, arguments):
    before = snapshot(repo.path)
    assert gate("install", "git", *arguments).code == 2 and snapshot(repo.path) == before


def test_a_hooks_path_that_is_no_folder_is_explained(repo, gate):
    repo.git("config", "core.hooksPath", os.devnull)
    outcome = gate("install", "git")
    assert outcome.code == 2 and "core.hooksPath" in outcome.err
