"""Scratch repositories, driven with the real git."""

import os
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

from gate.__main__ import run

TERM = "Blue Heron"
POLICY = """version = 1
[audiences.team]
remotes = ["git.example/team/*", "{folder}/private.git"]
reads = ["shared/internal"]
[[terms]]
id = "heron"
match = "Blue Heron"
[[terms]]
id = "client"
match = "Acme"
type = 1
context = "case/acme"
"""


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


class Repo:
    def __init__(self, path: Path):
        self.path = path

    def attempt(self, *arguments, env=None, stdin=""):
        return subprocess.run(
            ["git", *map(str, arguments)],
            cwd=self.path,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env=os.environ | (env or {}),
            timeout=120,
        )

    def git(self, *arguments, **options):
        done = self.attempt(*arguments, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, name, content, *, executable=False):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        if executable:
            path.chmod(0o755)
        return path

    def stage(self, name, content):
        self.write(name, content)
        self.git("add", "--", name)

    def commit(self, message="Update", files=None):
        """Commit past the hooks, to set the scene, and return the id."""
        for name, content in (files or {}).items():
            self.stage(name, content)
        self.git("commit", "--quiet", "--no-verify", "--allow-empty", "--message", message)
        return self.git("rev-parse", "HEAD")

    def add_bare_remote(self, name):
        path = self.path.parent / f"{name}.git"
        self.git("init", "--quiet", "--bare", path)
        self.git("remote", "add", name, path)
        return Repo(path)


@pytest.fixture
def policy(home, tmp_path):
    path = home / ".config/gate/gate.toml"
    path.parent.mkdir(parents=True)
    path.write_text(POLICY.format(folder=tmp_path))
    return path


@pytest.fixture
def repo(home, policy, tmp_path, monkeypatch):
    identity = "[user]\nname = Sam\nemail = sam@team.example\n[init]\ndefaultBranch = main\n"
    (home / ".gitconfig").write_text(identity)
    Repo(tmp_path).git("init", "--quiet", "work")
    monkeypatch.chdir(tmp_path / "work")
    return Repo(tmp_path / "work")


@pytest.fixture
def gate(capsys):
    """Run the command in this process."""

    def run_here(*arguments):
        capsys.readouterr()
        return Outcome(run(list(map(str, arguments))), *capsys.readouterr())

    return run_here


def append(path, text):
    path.write_text(path.read_text() + text)
