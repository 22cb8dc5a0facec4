"""The pre-commit framework, run for real."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.git.scratch import TERM, Repo

yaml = pytest.importorskip("yaml")
pytestmark = pytest.mark.skipif(not shutil.which("pre-commit"), reason="pre-commit is not installed")

PROJECT = Path(__file__).parents[2]
REAL_HOME = Path.home()


def framework(*arguments, env=None):
    return subprocess.run(
        ["pre-commit", *map(str, arguments)], capture_output=True, text=True, env=os.environ | (env or {})
    )


def configure(repo, hooks):
    repo.commit(files={".pre-commit-config.yaml": yaml.dump({"repos": [{"repo": "local", "hooks": hooks}]})})
    assert framework("install", "-t", "pre-commit", "-t", "commit-msg", "-t", "pre-push").returncode == 0


def test_try_repo_installs_the_project_and_stops_a_leak(repo, tmp_path):
    copy = Repo(tmp_path / "project")
    for name in ("gate", "patterns", "hooks"):
        shutil.copytree(PROJECT / name, copy.path / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml"):
        shutil.copy(PROJECT / name, copy.path)
    copy.git("init", "--quiet")
    copy.git("add", ".")
    copy.commit()
    repo.stage("a.txt", TERM)
    settings = [path for name in (".config/pip", ".pip") if (path := REAL_HOME / name / "pip.conf").exists()]
    env = {"PIP_CONFIG_FILE": str(settings[0])} if settings and "PIP_CONFIG_FILE" not in os.environ else {}
    done = framework("try-repo", copy.path, "gate-pre-commit", env=env | {"PIP_COMPILE": "0"})
    if "Could not find a version" in done.stdout:
        pytest.skip("no package index can be reached")
    assert done.returncode == 1 and "block[term.heron]" in done.stdout, done.stdout


def test_the_published_hooks_stop_a_message_and_a_push(repo, gate):
    hooks = yaml.safe_load((PROJECT / ".pre-commit-hooks.yaml").read_text())
    configure(repo, [hook | {"language": "system"} for hook in hooks])
    assert gate("doctor").out.count("only through the pre-commit framework") == 3
    repo.add_bare_remote("public")
    assert "term.heron" in repo.attempt("commit", "--allow-empty", "-m", TERM).stderr
    repo.commit(TERM)
    for _ in ("with the root commit", "on top of what the remote has"):
        done = repo.attempt("push", "public", "main")
        assert done.returncode and done.stdout.count("block[term.heron]") == 1
        repo.git("push", "--no-verify", "public", "main")
        repo.commit(f"More {TERM}")


def test_our_own_hooks_live_beside_the_framework(repo, gate):
    configure(repo, [{"id": "theirs", "name": "theirs", "entry": "true", "language": "system", "always_run": True}])
    assert gate("install", "git").code == 0
    assert framework("install").returncode == 0
    assert gate("doctor").code == 0
    repo.stage("a.txt", TERM)
    stopped = repo.attempt("commit", "-m", "Tidy")
    assert stopped.returncode and "term.heron" in stopped.stderr and "theirs..." in stopped.stderr


def test_an_earlier_hook_survives_the_framework_arriving_after_ours(repo, gate):
    repo.write(".git/hooks/commit-msg", "#!/bin/sh\necho earlier\n", executable=True)
    gate("install", "git")
    configure(repo, [])
    stopped = repo.attempt("commit", "--allow-empty", "-m", TERM)
    assert "earlier" in stopped.stderr and "term.heron" in stopped.stderr
    gate("uninstall", "git")
    assert "earlier" in repo.attempt("commit", "--allow-empty", "-m", TERM).stderr
