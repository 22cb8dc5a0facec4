"""Where the stage runs, and what happens where it cannot. These need no extra."""

import subprocess
import sys

import pytest

from gate import PolicyError
from gate.policy.load import load_policy, policy_from_dict
from gate.policy.meaning import ENGLISH, MULTILINGUAL
from gate.system.userdirs import private_policy_path

ON = "[meaning]\nenabled = true\n"
ABSENT = ON + 'embedder = "nobody/absent"\n'


@pytest.mark.parametrize(("languages", "expected"), [([], ENGLISH), ("en-GB", ENGLISH), (["en", "TR"], MULTILINGUAL)])
def test_languages_pick_the_models(languages, expected):
    assert policy_from_dict({"meaning": {"enabled": True, "languages": languages}}).meaning == expected


def test_a_folder_counts_from_the_policy(write, tmp_path):
    policy = load_policy(str(write("team/gate.toml", ON + 'model = "./nli"')))
    assert policy.meaning.model == str(tmp_path / "team" / "nli")


def test_a_found_policy_names_no_model_and_withdraws_none_of_the_users_flags(write):
    write("gate.toml", ABSENT)
    with pytest.raises(PolicyError, match=r"meaning\.embedder: .* `trust`"):
        load_policy()
    write("gate.toml", ON)
    write(private_policy_path(), "version = 1")
    assert load_policy().meaning == ENGLISH._replace(withdraws=False)


def test_settings_without_the_switch_are_an_error(write):
    with pytest.raises(PolicyError, match=r"meaning\.enabled: it is missing"):
        load_policy(str(write("forgot.toml", "[meaning]\nhooks = true")))
    assert load_policy(str(write("off.toml", "[meaning]\nenabled = false\nhooks = true"))).meaning is None
    assert load_policy(str(write("on.toml", 'include = "forgot.toml"\n' + ON))).meaning.hooks


def test_a_stage_that_cannot_run_is_exit_2_with_the_remedy(cli, write):
    policy = write("policy.toml", ABSENT)
    for command in ("check", "doctor"):
        done = cli(command, "--policy", policy, stdin="Hello.")
        said = done.stdout + done.stderr
        assert done.returncode == 2
        assert "gate meaning download" in said or "presend-gate[meaning]" in said


@pytest.mark.parametrize(("setting", "code"), [("", 0), ("hooks = true", 2)])
def test_hooks_leave_the_stage_out_unless_asked(cli, write, setting, code):
    policy = write("policy.toml", ABSENT + setting)
    subprocess.run(["git", "init", "-q"], check=True)
    write("notes.txt", "Hello.")
    subprocess.run(["git", "add", "notes.txt"], check=True)
    event = '{"tool_name": "Bash", "tool_input": {"command": "gh issue comment 1 --body Hello"}}'
    assert cli("hook", "pre-commit", "--policy", policy).returncode == code
    assert cli("hook", "commit-msg", "--policy", policy, "notes.txt").returncode == code
    assert cli("hook", "claude", "--policy", policy, stdin=event).returncode == code


def test_a_gate_without_the_stage_imports_none_of_it():
    program = "import gate, sys; gate.check('Hi.', facts=[gate.Fact('Ann is ill.', 'personal')]); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert "gate.checker" in loaded
    assert not [name for name in loaded if name.startswith(("gate.evidence.meaning", "torch", "numpy"))]
