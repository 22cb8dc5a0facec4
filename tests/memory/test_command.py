import json
import os
from pathlib import Path

import pytest

HOSPITAL = "in hospital on Tuesday afternoons"
LEAVE = ["--to", "project/x", "--reason", "planning", "--until", "2999-01-01"]


def test_the_installed_command_adds_recalls_guards_and_forgets(cli):
    record = cli("memory", "add", HOSPITAL, "--context", "personal", "--source", "chat").stdout.strip()
    recalled = cli("memory", "recall", "hospital", "--in", "personal")
    assert (recalled.stdout, recalled.stderr) == (f"- {HOSPITAL}\n", "gate: recalled 1 record: personal (1)\n")
    assert cli("check", "--to", "shared/internal", stdin=HOSPITAL).returncode == 1
    forgotten = cli("memory", "forget", record, "--yes")
    assert (forgotten.returncode, forgotten.stdout) == (0, "erased 1 record: personal (1)\n")
    assert "no longer guarded" in forgotten.stderr and "hospital" not in forgotten.stderr
    assert cli("check", "--to", "shared/internal", stdin=HOSPITAL).returncode == 0


def test_every_command_answers_a_program_in_json(memory, run, write):
    def answer(*arguments):
        code, output, _ = run(*arguments, "--format", "json")
        assert code == 0
        return json.loads(output)

    assert answer("import", write("a.csv", "text\nAcme pays late"))["added"] == {"unlabelled": 1}
    first = answer("label", "--source", "a.csv", "--context", "case/acme")["records"][0]["id"]
    second = answer("add", "Acme pays on time", "--corrects", first)["id"]
    assert [record["corrects"] for record in answer("history", first)["records"]] == [None, first]
    assert answer("recall", "acme", "--in", "project/x", "--elsewhere")["elsewhere"][0]["id"] == second
    grant = answer("carry", second, *LEAVE, "--yes")["id"]
    assert answer("recall", "--in", "project/x")["used"] == {"case/acme": 1}
    assert answer("audit")["grant_uses"] == {grant: 1}
    assert answer("revoke", grant)["state"] == "revoked"
    assert answer("keep", second, "--name", "n", "--owner", "sam", *LEAVE[2:])["until"] == "2999-01-01"
    assert [answer(command, "case/acme")["closed"] for command in ("close", "reopen")] == [True, False]
    assert answer("restore", answer("backup")["path"])["present"] == 2
    assert answer("purge")["records"] == []
    assert answer("forget", "--context", "case/acme", "--dry-run")["records"] == [first, second]
    assert run("export", "out.csv")[0] == 0
    assert os.stat("out.csv").st_mode & 0o777 == 0o600 and "Acme pays late" in Path("out.csv").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["add", "A fact"], "--context"),
        (["add", "A fact", "--context", "work"], "a context starts with"),
        (["recall", "hospital"], "--in"),
        (["forget", "--yes"], "say what to forget"),
        (["forget", "--context", "personal"], "--yes"),
        (["carry", "--context", "personal", *LEAVE], "--yes"),
        (["carry", "--context", "personal", *LEAVE[:-1], "2001-01-01", "--yes"], "has passed"),
        (["close", "case/typo"], "nothing of this case"),
        (["import", "absent.csv"], "no such file"),
        (["import", "a.csv", "--map", "personal"], "SCOPE=CONTEXT"),
        (["export", "policy.toml"], "exists already"),
    ],
)
def test_a_mistake_is_exit_2_with_the_next_step_and_changes_nothing(memory, run, arguments, message):
    memory.open("personal").add(HOSPITAL)
    before = memory.export()
    code, output, errors = run(*arguments)
    assert (code, output, memory.export()) == (2, "", before)
    assert message in errors


def test_stored_text_cannot_act_on_the_terminal_or_pose_as_another_record(memory, run):
    memory.open("personal").add("Red \x1b[31m\n- forged")
    assert run("recall", "--in", "personal")[1] == "- Red \\x1b[31m\n  - forged\n"


@pytest.fixture
def in_case_folder(policy, tmp_path, monkeypatch):
    memory = policy(more='[folders]\n"work" = "project/x"\n"work/acme" = "case/acme"')
    memory.open("personal").add(HOSPITAL)
    (tmp_path / "work/acme/src").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "work/acme/src")
    return memory


def test_a_mapped_folder_is_the_default_context(in_case_folder, run):
    run("add", "Their buyer bluffs")
    run("add", "The fee is fixed", "--client-has")
    assert run("recall", "buyer, fee or hospital") == (
        0,
        "- Their buyer bluffs\n- The fee is fixed\n",
        "gate: recalled 2 records: case/acme (1), case/acme/internal (1)\n",
    )
    assert "hospital" not in run("history")[1]


@pytest.mark.parametrize(
    "arguments",
    [
        ["recall", "--in", "personal"],
        ["recall", "hospital", "--elsewhere"],
        ["add", "A fact", "--context", "project/x"],
        ["history", "--context", "personal"],
        ["forget", "--context", "personal", "--yes"],
        ["carry", "--context", "personal", "--to", "case/acme", *LEAVE[2:], "--yes"],
        ["export"],
        ["backup"],
        ["audit"],
    ],
)
def test_a_program_cannot_leave_a_mapped_folders_context(in_case_folder, run, arguments):
    code, output, errors = run(*arguments)
    assert (code, output) == (2, "")
    assert "terminal" in errors


def test_a_person_at_a_terminal_can_leave_it_and_is_told_of_facts_elsewhere(in_case_folder, at_terminal):
    assert HOSPITAL in at_terminal("recall", "--in", "personal")[1]
    _, shown = at_terminal("recall", "hospital")
    assert "in personal" in shown and HOSPITAL not in shown


def test_carry_and_forget_ask_on_the_terminal(memory, at_terminal):
    record = memory.open("personal").add(HOSPITAL)
    for typed, code in (("n\n", 1), ("y\n", 0)):
        answered, shown = at_terminal("carry", record.id, *LEAVE, typed=typed)
        assert answered == code and f'Carry "{HOSPITAL}"' in shown
    assert [grant.state for grant in memory.grants()] == ["declined", "granted"]
    for typed, left in (("\n", [record]), ("y\n", [])):
        assert HOSPITAL in at_terminal("forget", record.id, typed=typed)[1]
        assert memory.history() == left
