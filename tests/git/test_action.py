"""The GitHub Action's own script, run as a runner would."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.git.scratch import TERM

yaml = pytest.importorskip("yaml")

PROJECT = Path(__file__).parents[2]
ACTION = yaml.safe_load((PROJECT / "action.yml").read_text())


@pytest.fixture
def action(repo, tmp_path):
    runner = tmp_path / "runner"
    (runner / "gate/bin").mkdir(parents=True)
    (runner / "gate/bin/gate").symlink_to(shutil.which("gate"))

    def run(body, base="", head="", repository="world/app", **inputs):
        event = tmp_path / "event.json"
        event.write_text(json.dumps({"pull_request": {"title": "Tidy", "body": body}}))
        values = {f"inputs.{name}": inputs.get(name, entry["default"]) for name, entry in ACTION["inputs"].items()}
        values |= {"github.event.pull_request.base.sha": base, "github.event.pull_request.head.sha": head}
        step = ACTION["runs"]["steps"][-1]
        env = {name: values[expression.strip("${} ")] for name, expression in step["env"].items()}
        env |= {"RUNNER_TEMP": str(runner), "GITHUB_EVENT_PATH": str(event), "GITHUB_REPOSITORY": repository}
        env |= {"GITHUB_SERVER_URL": "https://git.example"}
        command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
        done = subprocess.run(
            command, env=os.environ | env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        assert os.listdir(runner) == ["gate"], "the policy and its cache are removed"
        return done.returncode, done.stdout

    return run


def test_it_annotates_without_repeating_what_it_found_and_ignores_the_pull_requests_policy(action, repo, policy):
    base = repo.commit()
    allowance = 'version = 1\n[[allow]]\nrule = "term"\nreason = "mine"\n'
    head = repo.commit(files={"gate.toml": allowance, "blue-heron.md": TERM, "a.txt": f"\n{TERM}"})
    code, log = action(f"$(touch pwned) {TERM}", base, head, policy=policy.read_text(), commits="true")
    assert code == 1 and log.count("::error") == 4 and "::error file=a.txt,line=2,col=1" in log
    assert "heron" not in log.lower() and not os.path.exists("pwned")


def test_the_repository_is_the_reader(action, policy):
    assert action(TERM, repository="team/app", policy=policy.read_text()) == (0, "")


def test_a_fork_without_the_secret_is_told_so_and_fails_only_if_it_is_required(action):
    code, log = action(TERM, to="team")
    assert code == 0 and log.startswith("::warning") and "Only the built-in rules ran" in log
    code, log = action("Tidy", **{"require-policy": "true"})
    assert code == 2 and log.startswith("::error")


def test_no_script_holds_an_expression():
    assert [step for step in ACTION["runs"]["steps"] if "${{" in step.get("run", "")] == []


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_the_example_workflow_passes_actionlint_against_the_actions_inputs(repo):
    workflow = (PROJECT / "examples/github-workflow.yml").read_text()
    repo.write(".github/workflows/as-shipped.yml", workflow)
    repo.write(".github/workflows/local.yml", workflow.replace("your-org/gate@main", "./"))
    shutil.copy(PROJECT / "action.yml", repo.path)
    done = subprocess.run(["actionlint"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")
