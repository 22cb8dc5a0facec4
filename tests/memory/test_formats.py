"""A store stays in format 1 until its first user, and then moves to format 2 in one step."""

import os
import shutil
import signal
import sqlite3
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

import gate
from gate.memory.sqlite import database, sql

FIXTURES = Path(__file__).parents[1] / "fixtures"
FACT, COMMON = "Sees the cardiologist on Tuesdays", "The office moves to Narvik"


def raw(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


def format_of(path):
    return raw(path, "PRAGMA user_version")[0][0]


def verdict(memory, text=FACT):
    return gate.Gate.from_dict({}).check(text, memory=memory).verdict


def test_only_a_users_own_entry_changes_the_format(memory):
    ada = memory.for_user("ada")
    memory.open("personal").add(FACT)
    ada.open("shared/internal").add(COMMON)
    before = Path(memory.path).read_bytes()
    assert [verdict(ada), verdict(ada, COMMON), verdict(memory)] == ["pass", "block", "block"]
    assert Path(memory.path).read_bytes() == before
    memory.forget(user="ada")
    with pytest.raises(KeyError), ada._store.writing() as held:
        held.add_grants([gate.memory.records.Carry("g", "project/a", "personal", None, "r", "", "", "granted", "ada")])
        raise KeyError
    assert format_of(memory.path) == 1
    ada.carry(context="personal", to="project/a", reason="asked", until="2099-01-01")
    assert format_of(memory.path) == 2


def test_a_connection_from_before_the_move_follows_it_or_reads_nothing(memory):
    memory.open("personal").add(COMMON)
    with database.connect(memory.path) as ours, closing(sqlite3.connect(memory.path)) as released:
        assert released.execute("SELECT text FROM records").fetchall() == [(COMMON,)]
        memory.for_user("ada").open("personal").add(FACT)
        with ours.transaction():
            assert [row[0] for row in ours.rows(sql.ALL_GUARDED, user=None)] == [COMMON]
        with pytest.raises(sqlite3.OperationalError, match="no such table"):
            released.execute("SELECT text FROM records")


def add_until_killed(memory, statements):
    """In a child. With next to no cache, its changes reach the file before the commit."""
    rows, counter = database.Database.rows, count()

    def counted(self, statement, **values):
        if self.connection.in_transaction and next(counter) == statements:
            os.kill(os.getpid(), signal.SIGKILL)
        return rows(self, statement, **values)

    database.Database.rows, sql.SET_UP_WRITER = counted, "PRAGMA cache_size = 1; PRAGMA cache_spill = 1;"
    memory.for_user("ada").open("personal").add(FACT)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_kill_at_any_statement_of_the_move_loses_nothing(memory):
    memory.import_file(FIXTURES / "released-0.1/files/export.jsonl")
    memory.open("shared/internal").add(COMMON)
    path, before, half_written = Path(memory.path), memory.export(), 0
    content = path.read_bytes()
    for statements in count():
        if (child := os.fork()) == 0:
            try:
                add_until_killed(memory, statements)
            finally:
                os._exit(0)
        if os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) != -signal.SIGKILL:
            break
        half_written += path.read_bytes() != content
        assert verdict(memory, COMMON) == "block"
        assert (memory.export(), format_of(path)) == (before, 1)
        content = path.read_bytes()
    assert half_written > 10
    assert (format_of(path), verdict(memory.for_user("ada"))) == (2, "block")
    assert memory.export().replace(memory.for_user("ada").export(), "") == before


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE records_2 SET user = 'bo' WHERE context = 'personal'",
        "UPDATE records_2 SET user = NULL WHERE context = 'personal'",
        "UPDATE records_2 SET user = NULL WHERE context = 'unlabelled'",
        "UPDATE records_2 SET user = 'bo', context = 'public' WHERE context = 'unlabelled'",
        "UPDATE records_2 SET context = 'public' WHERE context = 'unlabelled'",
        "UPDATE records_2 SET user = 'ada' WHERE context = 'public'",
        "UPDATE records_2 SET text = 'edited'",
        "UPDATE grants SET user = NULL",
    ],
)
def test_the_database_itself_keeps_the_user(memory, statement):
    ada = memory.for_user("ada")
    for context in ("personal", "unlabelled", "public"):
        ada.open(context).add(FACT)
    ada.carry(context="personal", to="project/a", reason="asked", until="2099-01-01")
    with pytest.raises(sqlite3.IntegrityError):
        raw(memory.path, statement)


def test_a_user_lost_from_the_list_is_damage_and_not_a_pass(memory):
    memory.for_user("ada").open("personal").add(FACT)
    raw(memory.path, "DELETE FROM users")
    with pytest.raises(gate.GateError, match="damaged"):
        verdict(memory.for_user("ada"))


@pytest.mark.parametrize("analyser", ["analyser", "'another'"])
def test_the_fixture_of_format_2_opens_whole_with_any_index(memory, tmp_path, analyser):
    path = shutil.copy(FIXTURES / "store-v2/memory.db", tmp_path / "v2.db")
    raw(path, f"UPDATE state SET analyser = {analyser}")
    whole = gate.Memory(path)
    ada, bo = whole.for_user("ada"), whole.for_user("Bo")
    for _ in ("before the index is rebuilt", "after"):
        assert [verdict(ada), verdict(bo), verdict(whole), verdict(bo, COMMON)] == ["block", "pass", "pass", "block"]
        assert whole.export() == (FIXTURES / "store-v2/export.jsonl").read_text("utf-8")
    assert ada.open("project/site").recall("cardiologist").text == "- Sees the cardiologist on Fridays\n"
    assert len(whole.forget(user="ada").records) == 4
    memory.import_file(FIXTURES / "store-v2/export.jsonl")
    assert memory.for_user("Bo").history() == bo.history()
