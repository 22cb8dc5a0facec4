"""What `forget` leaves in the server's files, and whether it says so."""

import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

pytest.importorskip("psycopg")

from gate.memory.postgres import erasing, index, schema

# Too long for a row and too random to compress, so it lies in the TOAST table.
LONG = random.Random(0).randbytes(9000).hex(" ", 8)


@pytest.fixture
def holding(postgres, client):
    """Return the files of this database that hold these bytes. The write-ahead log is not among them."""
    [(oid,)] = client.execute("SELECT oid FROM pg_database WHERE datname = current_database()")

    def files(trace):
        postgres.admin("CHECKPOINT")
        trace = trace if isinstance(trace, bytes) else trace.encode()
        return [path.name for path in (postgres.data / "base" / str(oid)).iterdir() if trace in path.read_bytes()]

    return files


def test_nothing_of_a_forgotten_user_or_case_stays_in_the_tables_files(memory, postgres, postgres_url, holding):
    memory.open("personal").add("A walnut tree stays")
    user = memory.for_user("ottoline")
    for _ in range(3):  # what repeats is what ANALYZE keeps
        fact = user.open("project/zanzibar").add("Sees a nephrologist", source="clinic-portal")
        memory.open("case/quillfeather").add("Settled for marzipan")
    user.open("personal").add(LONG)
    with memory._store.writing() as held:
        held.set_vectors("small", {fact.id: b"her vector"})
    user.carry(fact.id, to="project/b", reason="dialysis rota", until="2099-01-01")
    user.open("project/zanzibar").recall("nephrologist")
    postgres.admin("ANALYZE", postgres_url)
    traces = ["ottoline", "zanzibar", "nephrologist", "clinic-portal", "quillfeather", "marzipan", "dialysis", fact.id]
    traces += [
        LONG[5000:5030],
        schema.realm_of("ottoline"),
        index.digest("marzipan").to_bytes(8, "little", signed=True),
    ]
    traces += ["her vector"]
    assert all(map(holding, traces))
    memory.forget(user="ottoline")
    [note] = memory.forget(context="case/quillfeather").lingers
    assert [trace for trace in traces if holding(trace)] == []
    assert holding("walnut")
    assert all(place in note for place in ("write-ahead log", "replicas", "backups"))
    assert any(b"nephrologist" in path.read_bytes() for path in (postgres.data / "pg_wal").glob("0*"))


@pytest.mark.parametrize("obstacle", ["an older snapshot", "a lock", "size"])
def test_a_table_that_could_not_be_rewritten_is_named_with_the_repair(memory, client, holding, monkeypatch, obstacle):
    fact = memory.open("personal").add("Sees a nephrologist")
    with client.transaction():
        if obstacle == "size":
            monkeypatch.setattr(erasing, "MOST_REWRITTEN", 1000)
        elif obstacle == "a lock":
            client.execute("LOCK gate.records IN ACCESS SHARE MODE")
        else:
            client.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        left, _ = memory.forget(fact.id).lingers
    assert memory.history() == [] and holding("nephrologist")
    client.execute(left.split("`")[1])
    assert not holding("nephrologist")


def test_checks_go_on_while_a_rewrite_waits_for_its_lock(store, guard, client):
    with ThreadPoolExecutor(1) as threads, client.transaction():
        client.execute("LOCK gate.records IN ACCESS SHARE MODE")
        scrubbed = threads.submit(store.scrub)
        while not scrubbed.done():
            assert len(guard.facts()) == 2
    assert "`VACUUM FULL gate.records`" in scrubbed.result()[0]


def test_the_command_says_what_lingers_but_a_dry_run_does_not(memory, run):
    fact = memory.open("personal").add("Sees a nephrologist")
    assert memory.forget(fact.id, dry_run=True).lingers == ()
    code, out, errors = run("forget", fact.id, "--yes", "--format", "json")
    [note] = json.loads(out)["lingers"]
    assert code == 0 and f"note: {note}" in errors and "own schedule" in note


def test_a_table_too_large_to_rewrite_still_has_its_pages_packed(memory, holding, monkeypatch):
    monkeypatch.setattr(erasing, "MOST_REWRITTEN", 1000)
    fact = memory.open("personal").add("Sees a nephrologist")
    for tree in ("walnut", "rowan", "alder"):
        memory.open("personal").add(f"A {tree} tree stays")
    assert holding("nephrologist")
    assert "gate.records" in memory.forget(fact.id).lingers[0]
    assert not holding("nephrologist")
