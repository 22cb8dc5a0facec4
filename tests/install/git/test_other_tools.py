"""The hooks beside the real Git LFS, husky and lefthook."""

import re
import shutil
import subprocess

import pytest

from gate.install.git_lines import LEFTHOOK
from tests.git.scratch import TERM, Repo


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def run(*command):
    subprocess.run(command, check=True, capture_output=True)


def commit(repo, message="Tidy"):
    return repo.attempt("commit", "--allow-empty", "-m", message)


def uploaded(remote):
    return [path.read_text() for path in (remote.path / "lfs/objects").rglob("*") if path.is_file()]


@pytest.fixture
def remote(repo):
    remote = repo.add_bare_remote("public")
    repo.git("remote", "set-url", "public", remote.path.as_uri())
    return remote


def track(repo, content):
    repo.git("lfs", "install", "--skip-repo")
    repo.git("lfs", "track", "*.dat")
    repo.commit(files={"big.dat": content})


@needs("git-lfs")
@pytest.mark.parametrize("lfs_first", [False, True])
def test_lfs_files_are_uploaded_once_they_pass(repo, remote, gate, lfs_first):
    if lfs_first:
        repo.git("lfs", "install")
    gate("install", "git")
    track(repo, "clean\n")
    assert "Git LFS files are uploaded" in gate("doctor").out and uploaded(remote) == []
    repo.git("push", "public", "main")
    assert uploaded(remote) == ["clean\n"]
    track(repo, TERM)
    assert "term.heron" in repo.attempt("push", "public", "main").stderr
    assert uploaded(remote) == ["clean\n"]


@needs("git-lfs")
def test_a_failed_upload_stops_the_push_and_a_replaced_hook_is_noticed(repo, remote, gate):
    gate("install", "git")
    track(repo, "clean\n")
    remote.write("lfs", "a file where the folder belongs")
    assert "Git LFS could not upload" in repo.attempt("push", "public", "main").stderr
    assert remote.git("for-each-ref") == ""
    repo.git("lfs", "update", "--force")
    assert "`git lfs update --force` replaces the hook" in gate("doctor").out
    assert gate("install", "git").code == gate("doctor").code == 0


def add_printed_lines(repo, said):
    for path, lines in re.findall(r"(?ms)^at the top of (\S+), .*?\n(.*?fi\n)", said):
        file = repo.path / path
        repo.write(path, lines + (file.read_text() if file.exists() else ""))


@pytest.fixture
def husky(repo, tmp_path):
    repo.commit(
        files={".husky/pre-commit": f"touch {tmp_path}/linted\n", ".husky/pre-push": f"cat > {tmp_path}/refs\n"}
    )
    return repo


@needs("husky")
def test_huskys_files_are_left_alone_and_the_printed_lines_work_for_everyone(husky, remote, gate, tmp_path):
    run("husky")
    said = gate("install", "git").out
    assert "one step is left" in said and husky.git("status", "--porcelain") == ""
    assert gate("doctor").code == 1
    add_printed_lines(husky, said)
    assert gate("install", "git").out.endswith("proof: each hook stopped a made-up leak\n")
    assert not (tmp_path / "linted").exists()
    husky.git("stash", "-u")
    assert "git stash -u" in gate("doctor").out
    husky.git("stash", "pop")
    run("husky")
    assert gate("doctor").code == 0
    assert "term.heron" in commit(husky, TERM).stderr and (tmp_path / "linted").exists()
    husky.git("push", "public", "main")
    assert "refs/heads/main" in (tmp_path / "refs").read_text()
    husky.commit(TERM)
    assert "term.heron" in husky.attempt("push", "public", "main").stderr
    husky.git("config", "--unset", "gate.program")  # as in a teammate's clone
    assert commit(husky, TERM).returncode == 0 and "not switched on" in gate("doctor").out


@needs("husky")
@needs("git-lfs")
def test_lfs_that_is_added_below_the_printed_line_later_still_uploads(repo, remote, gate):
    run("husky")
    add_printed_lines(repo, gate("install", "git").out)
    track(repo, "clean\n")
    assert 'add `git lfs pre-push "$@"`' in gate("doctor").out
    repo.write(".husky/pre-push", (repo.path / ".husky/pre-push").read_text() + 'git lfs pre-push "$@"\n')
    repo.git("push", "public", "main")
    assert uploaded(remote) == ["clean\n"]


@needs("husky")
def test_doctor_sees_every_way_in_which_husky_skips_the_gate(husky, gate, home, tmp_path, monkeypatch):
    assert "next `npm install`" in gate("install", "git").out
    run("husky")
    assert "husky sets it at `npm install`" in gate("doctor").out
    add_printed_lines(husky, gate("install", "git").out)
    husky.git("add", ".husky")
    husky.commit()
    husky.git("worktree", "add", "--quiet", tmp_path / "linked")
    assert "has its own hooks, without the gate" in gate("doctor").out
    Repo(home).write(".config/husky/init.sh", "export HUSKY=0\n")
    assert gate("doctor").out.count("it let a made-up leak through") == 3
    monkeypatch.chdir(tmp_path / "linked")
    assert "husky has not been set up in this worktree" in gate("doctor").out


@needs("lefthook")
def test_doctor_tells_when_lefthook_took_the_hooks_and_the_printed_lines_hold(repo, remote, gate):
    repo.commit(files={"lefthook.yml": "pre-commit:\n  commands:\n    lint:\n      run: 'true'\n"})
    run("lefthook", "install")
    assert "\n".join(LEFTHOOK) in gate("install", "git").out and repo.git("status", "--porcelain") == ""
    assert "lefthook removes it as soon as its settings change" in gate("doctor").out
    assert "\n".join(LEFTHOOK) in gate("install", "git").out
    run("lefthook", "install", "--force")
    outcome = gate("doctor")
    assert outcome.code == 1 and "lefthook replaces the hook" in outcome.out
    repo.write("lefthook-local.yml", "\n".join(LEFTHOOK))
    run("lefthook", "install", "--force")
    assert gate("doctor").code == 0
    assert "term.heron" in commit(repo, TERM).stderr
    repo.stage("a.txt", TERM)
    assert "term.heron" in commit(repo).stderr
    repo.commit()
    stopped = repo.attempt("push", "public", "main")
    assert stopped.returncode and "term.heron" in stopped.stdout + stopped.stderr


def test_a_tracked_hook_is_never_rewritten(repo, gate):
    repo.write(".githooks/pre-commit", "#!/bin/sh\necho lint\n", executable=True)
    repo.git("add", ".githooks")
    repo.commit()
    repo.git("config", "core.hooksPath", ".githooks")
    assert '"$gate" hook pre-commit' in gate("install", "git").out and repo.git("diff") == ""


def test_a_teammate_who_installs_without_the_required_policy_cannot_commit(repo, gate, policy):
    policy.unlink()
    repo.write("gate.toml", "required = true\n")
    assert gate("install", "git").code == 2
    assert "required" in commit(repo).stderr


def test_doctor_names_a_submodule_without_the_hooks(repo, remote, gate, monkeypatch):
    repo.commit()
    repo.git("push", "public", "main")
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-b", "main", remote.path, "inner")
    gate("install", "git")
    assert "the submodule inner has no gate" in gate("doctor").out
    monkeypatch.chdir("inner")
    gate("install", "git")
    monkeypatch.chdir("..")
    assert "submodule" not in gate("doctor").out.replace(str(repo.path.parent), "")
