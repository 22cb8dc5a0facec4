import re

import pytest

import gate


@pytest.mark.parametrize("flags", [[], ["--project"]])
def test_init_writes_a_policy_whose_commented_examples_work(cli, home, tmp_path, flags):
    path = tmp_path / "gate.toml" if flags else home / ".config/gate/gate.toml"
    assert cli("init", *flags).returncode == 0
    assert flags or path.stat().st_mode & 0o077 == 0
    assert cli("check", stdin="Hello").stderr == ""

    edited = re.sub(r'(?m)^# (?!include)(?=\[|"?\w+"? = )', "", path.read_text())
    path.write_text(edited)
    assert cli("test").returncode == 0
    assert cli("check", stdin="Blue Heron, OPS-1204").returncode == 1
    assert cli("init", *flags).returncode == 2
    assert path.read_text() == edited


def test_a_failing_example_is_named_but_not_quoted(cli, write):
    write("gate.toml", '[[terms]]\nmatch = "Zebu"\nmust_match = ["zebus", "Zebra"]\nmust_not_match = "a zebu"')
    done = cli("test")
    assert done.returncode == 1
    assert "terms[1]: must_match[2] was not found" in done.stdout
    assert "terms[1]: must_not_match[1] was found" in done.stdout
    assert done.stdout.endswith(" 2 failed\n")
    assert "Zeb" not in done.stdout


def test_version_and_help(cli):
    assert cli("--version").stdout == f"gate {gate.__version__}\n"
    assert "filter" in cli("--help").stdout
    assert cli().returncode == 2
    assert cli("chekc").returncode == 2
