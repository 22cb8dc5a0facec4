"""A hook that finds nothing starts quickly only as long as it leaves these modules alone."""

import json
import os
import re
import subprocess
import sys

import pytest

from tests.git.scratch import policy, repo  # noqa: F401

HEAVY = {
    "dataclasses", "email", "hashlib", "inspect", "logging", "pathlib", "pydantic", "regex", "sqlite3", "tempfile",
    "tomllib", "typer", "gate.judge.rulings", "gate.render.text", "gate.report",
}  # fmt: skip
MESSAGE = "Retry the upload once"
URL = "https://git.example/world/app.git"
COMMIT = json.dumps({"tool_name": "Bash", "tool_input": {"command": f"git commit -m '{MESSAGE}'"}})
MAIL = json.dumps({"tool_name": "mcp__gmail__send_email", "tool_input": {"to": "pat@client.example", "body": MESSAGE}})


def imported_by(*arguments, stdin=""):
    done = subprocess.run([sys.executable, "-X", "importtime", *arguments], input=stdin, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return set(re.findall(r"(?m)\| +(\S+)$", done.stderr))


@pytest.mark.parametrize(
    ("hook", "stdin"),
    [
        (["pre-commit"], ""),
        (["commit-msg", ".git/COMMIT_EDITMSG"], ""),
        (["pre-push", "origin", URL], f"main HEAD_ID refs/heads/main {'0' * 40}\n"),
        (["claude"], COMMIT),
        (["claude"], MAIL),
    ],
    ids=["pre-commit", "commit-msg", "pre-push", "an agent's commit", "an agent's mail"],
)
def test_a_clean_hook_imports_nothing_heavy(repo, hook, stdin):  # noqa: F811
    repo.git("remote", "add", "origin", URL)
    stdin = stdin.replace("HEAD_ID", repo.commit(MESSAGE, {"app.py": "retries = 1\n"}))
    repo.stage("app.py", "retries = 2\n")
    for _ in range(2):  # the first run fills the caches
        imported = imported_by("-m", "gate", "hook", *hook, stdin=stdin)
    assert "gate.checker" in imported
    assert not HEAVY & (imported - imported_by("-c", "pass"))


@pytest.mark.parametrize("command", ["git commit -m", "gh pr create --title Retry --body"])
@pytest.mark.parametrize(("text", "is_blocked"), [(MESSAGE, False), ("Finish Blue Heron", True)])
def test_an_agents_call_asks_for_the_remotes_only_after_a_match(repo, tmp_path, command, text, is_blocked):  # noqa: F811
    repo.git("remote", "add", "origin", URL)
    event = json.dumps({"tool_name": "Bash", "tool_input": {"command": f"{command} '{text}'"}})
    hook, trace = [sys.executable, "-m", "gate", "hook", "claude"], tmp_path / "trace"
    done = subprocess.run(hook, input=event.encode(), capture_output=True, env=os.environ | {"GIT_TRACE": str(trace)})
    assert done.returncode == (2 if is_blocked else 0)
    assert ("git remote -v" in trace.read_text()) == is_blocked
