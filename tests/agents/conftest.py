"""A project with a policy and a private remote, and ways to put a tool call to the hook."""

import json
import subprocess

import pytest

from gate.agents.decide import decide
from gate.agents.hosts import read_event

POLICY = """
version = 1
include = ["lists/names.txt"]

[audiences.staff]
addresses = ["*@tern.example"]
remotes = ["github.com/tern/private-*", "hooks.tern.example/*"]
handles = ["slack:C100", "linear:*"]
reads = ["shared/internal", "case/*"]

[audiences.orchard]
addresses = ["*@orchard.example"]
handles = ["slack:C200"]
reads = ["case/orchard"]

[[terms]]
match = "Copper Finch"
say = "the search rewrite"

[[terms]]
match = "Sandpiper"
action = "flag"

[[facts]]
id = "quince-rate"
text = "Quince Logistics pays 87 euros an hour, well below our list price"
context = "case/quince-logistics"
"""


def run_git(*arguments):
    identity = ["-c", "user.name=T", "-c", "user.email=t@tern.example"]
    return subprocess.run(["git", *identity, *arguments], check=True, capture_output=True, text=True).stdout


@pytest.fixture
def git():
    return run_git


@pytest.fixture
def project(tmp_path, write):
    """A clone of a public repository."""
    write("gate.toml", POLICY)
    write("lists/names.txt", "Marsh Wren\n")
    write("leak.md", "Notes\n\nThe Copper Finch work is done.\n")
    write("clean.md", "The search work is done.\n")
    run_git("init", "-q", "-b", "main", "--template=")
    run_git("remote", "add", "origin", "git@github.com:tern/open.git")
    return tmp_path


@pytest.fixture
def private(project):
    run_git("remote", "set-url", "origin", "https://github.com/tern/private-app.git")
    return project


@pytest.fixture
def event(project):
    def make(name, arguments, **more):
        fields = {"hook_event_name": "PreToolUse", "tool_name": name, "tool_input": arguments, "cwd": str(project)}
        return json.dumps(fields | more)

    return make


@pytest.fixture
def tool(event):
    return lambda name, arguments: decide(read_event("claude", event(name, arguments).encode()), None)


@pytest.fixture
def bash(tool):
    return lambda command: tool("Bash", {"command": command})
