"""Policy format 1 and store format 1, with its exports, backups and side files, open whole."""

import json

import pytest

import gate
from tests.released.surface import outcome, recorded, state, without_additions, without_made_up_ids


@pytest.fixture
def memory(place):
    return gate.Memory(policy="gate.toml")


def assert_holds_the_released_export(memory, place):
    released = list(map(json.loads, (place / "export.jsonl").read_text("utf-8").splitlines()))
    assert without_additions(list(map(json.loads, memory.export().splitlines())), released) == released


def test_a_policy_gives_the_released_findings_for_every_kind_of_entry(place):
    checker = gate.Gate.load("gate.toml")
    for check in recorded("checks"):
        found = outcome(checker.check(check["text"], check["to"]))
        assert without_made_up_ids(found) == without_made_up_ids(check["findings"]), check


def test_a_policy_may_name_every_released_rule():
    checker = gate.Gate.from_dict({"rules": dict.fromkeys(recorded("rules"), "off")})
    assert checker.check("Best, [Your Name]").verdict == "pass"
    with pytest.raises(gate.GateError):
        gate.Gate.from_dict({"rules": {"residue.never-released": "off"}})


def test_a_store_holds_what_the_release_exported(memory, place):
    assert_holds_the_released_export(memory, place)
    assert memory.open("project/roadmap").recall("hosting").text == "- Acme pays 43,000 a year for hosting\n"
    assert memory.open("case/borealis").recall().closed


@pytest.mark.parametrize("name", ["export.jsonl", "export.csv"])
def test_an_export_imports_whole(place, name):
    memory = gate.Memory("new.db", policy="gate.toml")
    assert memory.import_file(name).notices == ()
    assert_holds_the_released_export(memory, place)


def test_the_usage_log_feeds_the_audit(memory):
    released = recorded("audit")
    assert without_additions(state(memory.audit()), released) == released


def test_a_backup_restores_a_lost_store(memory, place):
    records = memory.history()
    (place / "memory.db").unlink()
    memory = gate.Memory(policy="gate.toml")
    memory.restore("backup.db")
    assert memory.history() == records


def test_the_ledger_keeps_a_restore_from_undoing_what_came_after_the_backup(place):
    (place / "memory.db").unlink()
    memory = gate.Memory(policy="gate.toml")
    memory.restore("moved-backup.db")
    assert b"Owes a cousin" in (place / "moved-backup.db").read_bytes()
    assert "Owes a cousin" not in memory.export()
    assert list(memory.open("project/site").recall("hosting")) == []
    assert memory.open("case/borealis").recall().closed


def test_forgetting_reaches_the_backup_that_the_ledger_names(memory, place):
    assert b"Tuesday afternoons" in (place / "backup.db").read_bytes()
    memory.forget(source="calendar")
    assert b"Tuesday afternoons" not in (place / "backup.db").read_bytes()


def test_a_store_and_its_side_files_stay_whole_when_it_gets_its_first_user(memory, place):
    audit = memory.audit()
    memory.for_user("ada").open("personal").add("Swims on Sunday mornings")
    with pytest.warns(UserWarning, match="moved-backup"):
        memory.forget(user="ada")
    assert (memory.restore("moved-backup.db").added, memory.audit()) == ({}, audit)
    test_a_policy_gives_the_released_findings_for_every_kind_of_entry(place)
    test_a_store_holds_what_the_release_exported(memory, place)
    test_forgetting_reaches_the_backup_that_the_ledger_names(memory, place)
