"""Files of the memory that were moved, cut, damaged or deleted."""

import fcntl
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import gate
from gate.errors import StoreError
from gate.memory.sqlite import database, index, side_files
from gate.system import journal

PRICE = "Quillfeather pays 41,500 for zymurgy consulting"


def beside(memory, suffix):
    return Path(side_files.beside(memory.path, suffix))


def holders(folder):
    return [path for path in folder.rglob("*") if path.is_file() and b"zymurgy" in path.read_bytes()]


def as_released(memory):
    with closing(sqlite3.connect(memory.path)) as raw:
        raw.execute("DROP TABLE ledger")


LOSSES = {
    "deleted": lambda path: path.unlink(),
    "emptied": lambda path: os.truncate(path, 0),
    "cut in a line": lambda path: os.truncate(path, path.stat().st_size - 9),
    "cut at a line": lambda path: os.truncate(path, path.read_bytes().rindex(b"\n")),
}


@pytest.mark.parametrize("arguments", [["check"], ["memory", "recall", "--in", "personal"], ["memory", "audit"]])
def test_a_store_deleted_from_among_its_side_files_stops_commands_until_they_go_too(cli, arguments):
    memory = gate.Memory()
    memory.open("personal").add(PRICE)
    memory.open("personal").recall()
    os.unlink(memory.path)
    done = cli(*arguments, stdin=PRICE)
    assert (done.returncode, memory.path in done.stderr, "delete memory.usage.jsonl" in done.stderr) == (2, True, True)
    with pytest.raises(StoreError, match="side files"):
        gate.Memory().open("personal").add("An empty store would hide the loss")
    beside(memory, "usage.jsonl").unlink()
    assert cli(*arguments, stdin=PRICE).returncode == 0


def test_backups_are_erased_and_expire_after_the_home_folder_was_renamed(tmp_path, on_day):
    memory = gate.Memory(tmp_path / "old/data/memory.db")
    record = memory.open("personal").add(PRICE)
    memory.backup()
    memory.backup(tmp_path / "old/copies/monday.db")
    memory.backup(tmp_path / "outside.db")
    (tmp_path / "old").rename(tmp_path / "new")
    moved = gate.Memory(tmp_path / "new/data/memory.db")
    assert len(moved.forget(record.id).backups) == 3
    assert holders(tmp_path) == []
    on_day(31)
    assert len(moved.purge().expired_backups) == 3


@pytest.mark.parametrize("loss", LOSSES)
def test_forgetting_reaches_every_backup_whatever_the_ledger_has_lost(memory, tmp_path, loss):
    record = memory.open("personal").add(PRICE)
    memory.backup()
    memory.backup(tmp_path / "elsewhere.db")
    LOSSES[loss](beside(memory, "ledger.jsonl"))
    memory.forget(record.id)
    assert holders(tmp_path) == []


@pytest.mark.parametrize("loss", ["emptied", "cut in a line"])
def test_a_loss_that_cannot_be_mended_stops_forget_until_the_ledger_is_given_up(memory, tmp_path, run, loss):
    record = memory.open("personal").add(PRICE)
    memory.backup()
    as_released(memory)
    LOSSES[loss](ledger := beside(memory, "ledger.jsonl"))
    code, output, errors = run("forget", record.id, "--yes")
    assert (code, output, str(ledger) in errors) == (2, "", True)
    ledger.unlink()
    memory.forget(record.id)
    assert holders(tmp_path) == []


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("target", ["the same store", "another store"])
def test_a_restore_revives_nothing_whatever_the_ledger_has_lost(memory, tmp_path, loss, target):
    record = memory.open("personal").add(PRICE)
    moved = shutil.move(memory.backup(), tmp_path / "moved.db")
    memory.forget(record.id)
    LOSSES[loss](beside(memory, "ledger.jsonl"))
    restored = memory if target == "the same store" else gate.Memory(tmp_path / "new.db")
    restored.restore(moved)
    assert restored.history() == []


@pytest.mark.parametrize("content", ["", '\n{"gone":["12', '\n{"gone":5}', '\n{"case":[],"days":7}', '\n{"backup":1}'])
def test_a_damaged_ledger_stops_the_restore_of_a_lost_store(memory, tmp_path, content):
    memory.open("personal").add(PRICE)
    backup = memory.backup()
    os.unlink(memory.path)
    beside(memory, "ledger.jsonl").write_text(content)
    with pytest.raises(StoreError, match=r"memory\.ledger\.jsonl"):
        memory.restore(backup)
    assert not os.path.exists(memory.path)


@pytest.mark.parametrize(("start", "size"), [(0, 1), (0, 4096), (16, 2), (68, 4)])
def test_a_backup_with_a_damaged_header_is_named_and_not_called_erased(memory, run, start, size):
    record = memory.open("personal").add(PRICE)
    with open(backup := memory.backup(), "r+b") as file:
        file.seek(start)
        file.write(b"x" * size)
    code, output, errors = run("forget", record.id, "--yes")
    assert (code, output, f"{backup}: erased from the store, but" in errors) == (2, "", True)


def test_a_flipped_bit_in_any_copy_of_an_index_key_is_an_error_or_harmless(memory, write, monkeypatch):
    monkeypatch.setattr(database, "_VERIFIED_BYTES", 0)  # as in a large store
    monkeypatch.setattr(index, "_FILED_AT_ONCE", 64)
    rows = [f"Meeting {n} is about topic {n * 7},personal" for n in range(300)]
    memory.import_file(write("rows.csv", "\n".join(["text,context", "Zymurgy quokka,personal", *rows])))
    path, outcomes = Path(memory.path), []
    whole = path.read_bytes()
    for start in (at for at in range(len(whole)) if whole.startswith(b"quokka", at)):
        for at in range(start - 4, start + 9):  # with the types before it, and the numbers after
            path.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
            try:
                outcomes.append(gate.Gate.load().check("Zymurgy quokka").verdict)
            except StoreError:
                outcomes.append("error")
    assert set(outcomes) == {"block", "error"}


@pytest.mark.parametrize(
    "line",
    ['{"day":5}', '{"day":"2999-01-01","event":[]}', '{"day":"2999-01-01","grants":[[]]}',
     '{"day":"2999-01-01","personal":"x"}', '{"day":"2999-01-01","grants":5}', "[" * 5000],
    ids=range(6),
)  # fmt: skip
def test_an_odd_line_in_the_usage_log_is_passed_over(memory, line):
    record = memory.open("personal").add(PRICE)
    beside(memory, "usage.jsonl").write_text(line)
    memory.open("personal").recall()
    assert memory.audit().recalls == 1
    memory.purge()
    assert len(memory.forget(record.id).records) == 1
    assert memory.audit().recalls == 1


def test_a_usage_log_that_stays_locked_holds_up_no_verdict_and_stops_forget(memory, monkeypatch):
    monkeypatch.setattr(journal, "PATIENCE", 0.01)
    record = memory.open("personal").add(PRICE)
    with open(beside(memory, "usage.jsonl"), "w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        assert not gate.check(PRICE).ok
        with pytest.raises(StoreError, match=r"usage\.jsonl: locked"):
            memory.forget(record.id)
    assert memory.history() == [record]


def test_a_store_is_made_and_backed_up_by_an_sqlite_without_serialize(memory, monkeypatch):
    class Older(sqlite3.Connection):
        serialize = deserialize = None

    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda *given, **options: connect(*given, factory=Older, **options))
    record = memory.open("personal").add(PRICE)
    backup = memory.backup()
    assert {os.stat(path).st_mode & 0o777 for path in (backup, memory.path)} == {0o600}
    os.unlink(memory.path)
    memory.restore(backup)
    assert memory.history() == [record]


def test_forget_names_the_copies_beside_the_store_that_keep_the_text(memory):
    memory.open("personal").add("An earlier fact")
    shutil.copy(memory.path, beside(memory, "before"))
    record = memory.open("personal").add(PRICE)
    copy, renamed = beside(memory, "db.bak"), Path(memory.path).with_name("monday")
    shutil.copy(memory.path, copy)
    os.rename(memory.backup(), renamed)
    os.mkfifo(beside(memory, "pipe"))
    with pytest.warns(UserWarning, match="still holds what was erased") as notices:
        memory.forget([record.id])
    assert [str(notice.message).split(": ")[0] for notice in notices] == [str(copy), str(renamed)]
    assert sorted(holders(copy.parent)) == [copy, renamed]
