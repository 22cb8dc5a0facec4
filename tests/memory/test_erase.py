import json
import os
import shutil
from pathlib import Path

import pytest

import gate
from gate.errors import StoreError, UsageError

pytestmark = pytest.mark.every_store

PRICE = "Quillfeather pays 41,500 for zymurgy consulting"
LEAVE = {"reason": "for the quokka pitch", "until": "2999-01-01"}


def texts(records):
    return [record.text for record in records]


@pytest.mark.parametrize("others", [0, 7, 400])
@pytest.mark.file_store
def test_no_word_of_a_forgotten_case_is_left_in_any_file(policy, write, home, tmp_path, monkeypatch, others):
    monkeypatch.delenv("XDG_CACHE_HOME")
    memory = policy()
    rows = [{"text": f"Meeting {n} is about topic {n * 7}", "context": "project/x"} for n in range(others)]
    rows[::2] = [{"text": f"Xylophones {n} for Quillfeather", "context": "case/vexillum"} for n in range(0, others, 2)]
    source = write("rows.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    memory.import_file(source)
    source.unlink()
    handle = memory.open("case/vexillum", step="jabberwock")
    record = handle.add(PRICE, source="wombat-crm")
    long = handle.correct(record.id, "Quillfeather hires ocelots. " * 600)
    memory.keep(long.id, name="narwhal", reason="axolotl", owner="pangolin", until="2999-01-01")
    memory.open("project/x").add("An innocent fact that stays")
    grant = memory.carry(record.id, to="project/x", **LEAVE)
    memory.carry(context="project/x", to="case/vexillum", **LEAVE)
    assert memory.open("project/x").recall("ocelots").used == {"case/vexillum/internal": 1}
    assert not gate.check(PRICE).ok
    memory.backup()
    memory.backup(tmp_path / "elsewhere" / "copy.db")
    memory.close_case("case/vexillum")
    words = [
        "quillf",
        "zymurg",
        "xylophon",
        "vexill",
        "jabberw",
        "wombat",
        "ocelot",
        "narwhal",
        "axolotl",
        "pangolin",
        "quokka",
        "41,500",
        "#41500",
    ]

    def found():
        contents = [path.read_bytes().lower() for top in (home, tmp_path) for path in top.rglob("*") if path.is_file()]
        return {word for word in (*words, record.id, long.id, grant.id) for data in contents if word.encode() in data}

    assert len(found()) >= len(words) + 2
    memory.forget(context="case/vexillum")
    assert found() == set()
    assert len(memory.open("project/x").recall("innocent meeting", limit=None)) == others // 2 + 1


def test_forgetting_takes_every_version_and_only_what_meets_each_condition(memory):
    handle = memory.open("project/x")
    first = handle.add("First", source="app")
    handle.correct(first.id, "Second", source="chat")
    last = handle.correct(handle.add("Third", source="chat").id, "Fourth")
    memory.open("project/xy").add("Fifth", source="app")
    assert texts(memory.forget(context="project/x", source="app", dry_run=True).records) == ["First", "Second"]
    assert texts(memory.forget(last.id).records) == ["Third", "Fourth"]
    assert texts(memory.forget(source="app").records) == ["First", "Second", "Fifth"]
    assert memory.history() == []


@pytest.mark.parametrize(
    "selector", [{}, {"id": ""}, {"id": []}, {"id": "typo"}, {"context": ""}, {"context": "personal", "source": " "}]
)
def test_an_empty_or_mistyped_selector_is_an_error(memory, selector):
    record = memory.open("personal").add(PRICE)
    with pytest.raises(UsageError):
        memory.forget(**selector)
    assert memory.history() == [record]


@pytest.mark.parametrize("target", ["the same store", "a lost store", "another store"])
@pytest.mark.file_store
def test_a_restore_brings_back_nothing_forgotten_or_revoked_even_from_a_moved_backup(memory, tmp_path, target):
    forgotten, kept = memory.open("case/acme").add(PRICE), memory.open("personal").add("Cycles to work")
    grant = memory.carry(kept.id, to="project/x", **LEAVE)
    moved = shutil.move(memory.backup(), tmp_path / "moved.db")
    memory.forget(forgotten.id)
    memory.revoke(grant.id)
    if target == "a lost store":
        os.unlink(memory.path)
    restored = gate.Memory(tmp_path / "new.db") if target == "another store" else gate.Memory()
    restored.restore(moved)
    assert restored.history() == list(restored.open("personal").recall("cycling")) == [kept]
    assert list(restored.open("project/x").recall()) == []


@pytest.mark.file_store
def test_a_damaged_store_is_replaced_only_on_request(memory, run):
    record = memory.open("personal").add(PRICE)
    backup = memory.backup()
    os.truncate(memory.path, 5000)
    assert run("restore", backup)[0] == 2
    assert os.path.getsize(memory.path) == 5000
    assert run("restore", backup, "--yes")[:2] == (0, "added 1 record: personal (1)\n")
    assert memory.history() == [record]


@pytest.mark.file_store
def test_a_damaged_backup_never_leads_to_replacing_the_store(memory, run):
    record = memory.open("personal").add(PRICE)
    backup = memory.backup()
    os.truncate(backup, 5000)
    code, _, errors = run("restore", backup, "--yes")
    assert (code, backup in errors, "replacing" in errors) == (2, True, False)
    assert memory.history() == [record]


@pytest.mark.file_store
def test_backups_expire_but_a_file_that_took_their_name_is_left_alone(policy, on_day, tmp_path):
    memory = policy("backup_days = 7")
    memory.open("personal").add(PRICE)
    backup, reused = Path(memory.backup()), Path(memory.backup(tmp_path / "notes"))
    reused.write_text("my own notes")
    on_day(7)
    assert memory.purge().expired_backups == ()
    on_day(8)
    assert memory.purge().expired_backups == (str(backup),)
    memory.forget(context="personal")
    assert (backup.exists(), reused.read_text()) == (False, "my own notes")
    with pytest.raises(UsageError, match="not a backup"):
        memory.backup(reused)


@pytest.mark.file_store
def test_a_backup_that_cannot_be_erased_from_is_an_error_and_a_second_run_finishes(memory):
    record = memory.open("personal").add(PRICE)
    backup = Path(memory.backup())
    whole = backup.read_bytes()
    backup.write_bytes(whole[:5000])
    with pytest.raises(StoreError, match="this backup could not be changed"):
        memory.forget(record.id)
    backup.write_bytes(whole)
    memory.forget(record.id)
    assert b"zymurgy" not in backup.read_bytes()


@pytest.mark.parametrize("reopened", [False, True])
@pytest.mark.file_store
def test_restoring_a_lost_store_keeps_a_case_as_it_was_last_left(memory, reopened):
    memory.open("case/quill").add(PRICE)
    backup = memory.backup()
    until = memory.close_case("case/quill")
    if reopened:
        memory.reopen_case("case/quill")
    os.unlink(memory.path)
    memory.restore(backup)
    assert memory.open("case/quill").recall().closed is not reopened
    assert (memory.history()[0].until == until) is not reopened


def test_a_handle_neither_reads_through_forget_nor_erases_a_closed_case(memory):
    handle = memory.open("case/quill")
    record = handle.add(PRICE)
    assert [(one.id, one.text) for one in handle.forget(record.id, dry_run=True).records] == [(record.id, "")]
    memory.close_case("case/quill")
    with pytest.raises(UsageError, match="closed"):
        handle.forget(context="case/quill")
    assert len(memory.history()) == 1


@pytest.mark.file_store
def test_forgetting_reaches_a_backup_that_was_killed_before_it_got_its_name(memory, monkeypatch):
    record = memory.open("case/quill").add(PRICE)
    with monkeypatch.context() as killed:
        killed.setattr(os, "replace", lambda *_: None)
        killed.setattr(os, "unlink", lambda *_: None)
        memory.backup()

    def holders():
        return [path for path in Path(memory.path).parent.iterdir() if b"zymurgy" in path.read_bytes()]

    assert len(holders()) == 2
    memory.forget(record.id)
    assert holders() == []
