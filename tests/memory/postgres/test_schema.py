"""What the database itself keeps to, whichever program asks."""

import subprocess
import sys

import pytest

import gate
from gate.__main__ import run as run_gate
from gate.errors import StoreError
from tests.memory.test_store_contract import TODAY, fill, record

psycopg = pytest.importorskip("psycopg")

from gate.memory.postgres import schema  # noqa: E402

FIRST_WRITE = """
import sys, gate
handle = gate.Memory(sys.argv[1]).open("personal")
print(flush=True)
handle.add("A fact of process " + input())
"""
NEW_RECORD = """INSERT INTO gate.records (seq, line, realm, id, text, context, source, time, step, owner, until,
    sensitive, "user") VALUES (99, 99, %s, 'new', 'A fact', %s, '', '', '', '', '', false, %s)"""


def enter(client, realm):
    client.execute("SELECT set_config('gate.realm', %s, false)", [realm])


def test_eight_processes_may_make_the_first_write_at_once(postgres_url):
    command, pipes = [sys.executable, "-c", FIRST_WRITE, postgres_url], subprocess.PIPE
    writers = [subprocess.Popen(command, stdin=pipes, stdout=pipes, stderr=pipes, text=True) for _ in range(8)]
    for writer in writers:
        writer.stdout.readline()
    for number, writer in enumerate(writers):
        print(number, file=writer.stdin, flush=True)
    assert [(writer.communicate(timeout=120)[1], writer.returncode) for writer in writers] == [("", 0)] * 8
    assert len(gate.Memory(postgres_url).history()) == 8


@pytest.mark.parametrize("context", [None, "", "work", "personal/", "public/x"])
def test_a_record_without_a_context_is_refused(store, client, context):
    enter(client, schema.EVERY)
    with pytest.raises(psycopg.IntegrityError):
        client.execute(NEW_RECORD, [schema.OWNER, context, None])
    client.execute(NEW_RECORD, [schema.OWNER, "personal", None])


@pytest.mark.parametrize(
    "change", ["text = 'x'", "context = 'project/x'", "until = '2099-01-01'", "sensitive = true", "\"user\" = 'bo'"]
)
def test_an_edit_to_a_record_is_refused_even_to_a_superuser(store, postgres, postgres_url, change):
    with pytest.raises(psycopg.IntegrityError, match="append-only"):
        postgres.admin(f"UPDATE gate.records SET {change} WHERE id = 'ada'", postgres_url)


def test_the_records_cannot_be_truncated(store, client):
    with pytest.raises(psycopg.IntegrityError):
        client.execute("TRUNCATE gate.records CASCADE")


def test_a_query_that_forgets_the_filter_sees_one_scope_alone(store, client):
    assert client.execute("SELECT id FROM gate.records").fetchall() == [("common",)]
    enter(client, ada := schema.realm_of("ada"))
    for table in schema.POLICIES.keys() - {"vectors"}:
        realms = {realm for (realm,) in client.execute(f"SELECT realm FROM gate.{table}")}
        assert set() < realms <= {ada, schema.COMMON}, table
    assert client.execute("SELECT count(*) FROM gate.vectors").fetchall() == [(1,)]
    assert client.execute("DELETE FROM gate.records WHERE id = 'bo'").rowcount == 0
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        client.execute(NEW_RECORD, [schema.realm_of("bo"), "personal", "bo"])
    with pytest.raises(psycopg.IntegrityError):
        client.execute(NEW_RECORD, [schema.COMMON, "personal", "ada"])


@pytest.mark.parametrize(
    "loss",
    [
        "DROP SCHEMA gate CASCADE",
        "DROP TABLE gate.postings",
        "DROP POLICY in_scope ON gate.filings",
        "DELETE FROM gate.state",
    ],
)
def test_a_store_that_lost_a_part_is_neither_empty_nor_made_anew(store, guard, client, loss):
    assert guard.leave([], TODAY) == []
    client.execute(loss)
    for ask in (lambda: guard.leave([], TODAY), lambda: guard.candidates(["acme"]), lambda: fill(store, record("a"))):
        with pytest.raises(StoreError, match="restore"):
            ask()


def test_a_newer_format_is_named_though_its_tables_differ(store, guard, client):
    client.execute("UPDATE gate.state SET format = format + 1; DROP TABLE gate.realms")
    with pytest.raises(StoreError, match="newer than this gate"):
        guard.leave([], TODAY)


def test_a_schema_that_was_made_for_the_role_is_enough(postgres, postgres_url, client):
    name, role = client.info.dbname, client.info.user
    postgres.admin(f"ALTER DATABASE {name} OWNER TO admin")
    personal = gate.Memory(postgres_url).open("personal")
    with pytest.raises(StoreError, match="refused this role"):
        personal.add("A walnut tree")
    postgres.admin(f"CREATE SCHEMA gate AUTHORIZATION {role}", postgres_url)
    added = personal.add("A walnut tree")
    assert len(personal.forget(added.id).lingers) == 1


def test_a_database_in_another_encoding_is_refused(postgres):
    with pytest.raises(StoreError, match="UTF-8"):
        gate.Memory(postgres.new_database("ENCODING 'LATIN1' TEMPLATE template0")).open("personal").add("A walnut")


def test_doctor_warns_of_a_role_that_row_security_does_not_hold_for(memory, postgres, postgres_url, monkeypatch, capfd):
    memory.open("personal").add("A walnut tree stays")
    run_gate(["doctor"])
    assert "row-level security" not in (said := capfd.readouterr().out) and "opens" in said
    name = postgres_url.rpartition("/")[2]
    monkeypatch.setenv("GATE_MEMORY", f"postgresql://admin@/{name}?host={postgres.folder}&port={postgres.port}")
    run_gate(["doctor"])
    assert "row-level security does not hold" in capfd.readouterr().out
