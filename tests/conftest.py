"""Every test runs in a scratch home and folder, away from the developer's own policy, memory and git settings."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from gate.cli.onlooker import UNATTENDED
from tests.postgres_server import postgres, postgres_session, postgres_url  # noqa: F401

AGENTS = ("CLAUDE_", "CODEX_", "CURSOR_", "GEMINI_")


def pytest_configure():
    """A run in the background ignores these signals, and so would every command that a test sends them to."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("GATE_", "XDG_", "GITHUB_", "GH_", "GIT_", *AGENTS)) and name != "GIT_SSL_CAINFO":
            monkeypatch.delenv(name)
    for name in UNATTENDED:
        monkeypatch.delenv(name, raising=False)
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # or each command would compile the package anew
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    # One cache for the whole run, since validating the built-in rules anew would dominate each test.
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))
    monkeypatch.chdir(tmp_path)
    return folder


@pytest.fixture
def cli():
    """Run the installed command. Text in gives text out; bytes in gives bytes out."""

    def run(*arguments, stdin="", env=None, cwd=None):
        return subprocess.run(
            ["gate", *map(str, arguments)],
            input=stdin,
            capture_output=True,
            encoding=None if isinstance(stdin, bytes) else "utf-8",
            env=os.environ | (env or {}),
            cwd=cwd,
            timeout=120,
        )

    return run


@pytest.fixture
def write(tmp_path):
    """Write a file below the scratch folder, or at an absolute path, and return its path."""

    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file
