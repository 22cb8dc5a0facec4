"""Deadlines, recovery, forks, exits and logs."""

import logging
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from gate.errors import StoreError
from gate.memory.values import Selector
from tests.memory.test_store_contract import SETTINGS, TODAY, fill, ids, read, record
from tests.postgres_server import PASSWORD

pytest.importorskip("psycopg")

from gate.memory.postgres import open_guard, pools, session

LAST_CHECK = """
import sys, gate
gate.Memory(sys.argv[1]).history()
print(flush=True)
input()
"""


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(pools, "PATIENCE", 1.0)
    monkeypatch.setattr(session, "WORK_PATIENCE", 1.0)


def backends(client):
    asked = "SELECT pid FROM pg_stat_activity WHERE application_name = 'gate' AND datname = current_database()"
    return {pid for (pid,) in client.execute(asked)}


def test_a_locked_table_stops_a_check_until_it_is_free(store, guard, client, impatient):
    with client.transaction():
        client.execute("LOCK gate.records")
        with pytest.raises(StoreError, match="in time"):
            guard.facts()
    assert ids(guard.facts()) == "owner common"


def test_a_writer_that_keeps_its_turn_stops_other_writers_but_no_check(store, guard, monkeypatch):
    with store.writing():
        monkeypatch.setattr(session, "WORK_PATIENCE", 0.5)
        with pytest.raises(StoreError, match="in time"):
            fill(store, record("a"))
        assert ids(guard.facts()) == "owner common"


def test_a_server_that_freezes_in_the_middle_of_a_transaction_is_given_up_on(store, postgres, impatient):
    with pytest.raises(StoreError, match="in time"), store.writing() as held, postgres.frozen():
        held.add([record("a")])
    fill(store, record("b"))
    assert ids(read(store, "records", Selector(["a", "b"]))) == "b"


def test_a_pool_with_no_free_connection_is_an_error(store, guard, location, impatient):
    with ExitStack() as stack, pytest.raises(StoreError, match="in time"):
        for _ in range(100):
            stack.enter_context(session.begun(location.path, None, "check"))
    assert ids(guard.facts()) == "owner common"


def test_the_first_checks_after_a_restart_succeed_in_every_thread(store, guard, postgres):
    with ThreadPoolExecutor(6) as threads:
        for _ in range(2):
            assert set(threads.map(lambda _: ids(guard.facts()), range(30))) == {"owner common"}
            postgres.restart()


def test_guards_and_their_views_share_connections(store, location, client):
    open_guard(location, SETTINGS).facts()
    open_guard(location, SETTINGS).facts()
    before = backends(client)
    for user in ["ada", "bo"] * 10:
        assert ids(open_guard(location, SETTINGS).for_user(user).facts()) == f"{user} common"
    assert len(backends(client) - before) <= 1


def test_a_forked_child_has_its_own_connections_and_leaves_its_parents_alone(store, guard):
    guard.facts()
    with store.reading() as held:
        if not (child := os.fork()):
            try:
                os._exit({ids(guard.for_user("ada").facts()) for _ in range(20)} != {"ada common"})
            finally:
                os._exit(2)
        assert {ids(guard.for_user("bo").facts()) for _ in range(20)} == {"bo common"}
        assert os.waitpid(child, 0)[1] == 0
        assert ids(held.grants()) == "owner-g"


def test_a_process_exits_quietly_while_the_server_is_frozen(store, postgres, postgres_url):
    command, pipes = [sys.executable, "-c", LAST_CHECK, postgres_url], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipes, stdout=pipes, stderr=pipes, text=True) as process:
        process.stdout.readline()
        with postgres.frozen():
            assert (process.communicate("\n", timeout=60), process.returncode) == (("", ""), 0)


def test_no_log_and_no_error_has_a_password_or_a_fact(store, guard, location, postgres, caplog):
    for name in ("psycopg", "psycopg.pool"):
        caplog.set_level(logging.DEBUG, name)
    errors, start = [], postgres.log.stat().st_size

    def fails(ask):
        with pytest.raises(StoreError) as caught:
            ask()
        errors.append(str(caught.value))

    for bad in (record("ada"), record("a", "work"), record("a", text="A walnut\0"), record("a", text="walnut\ud800")):
        fails(lambda bad=bad: fill(store, bad))
    for url in (location.path.replace(PASSWORD, PASSWORD + "x"), f"{location.path}?{PASSWORD}=1"):
        fails(open_guard(location._replace(path=url), SETTINGS).facts)
    fill(store, record("escaped", text=r"\u0000 is no NUL"))
    guard.facts()
    postgres.stop()
    fails(guard.facts)
    assert not guard.log(TODAY, "stopped")
    written = "\n".join([*errors, caplog.text, postgres.log.read_bytes()[start:].decode()])
    assert "connection" in caplog.text and "ERROR" in written
    assert PASSWORD not in written and "walnut" not in written


def test_a_psycopg_that_goes_round_the_deadline_is_refused(store, location, monkeypatch):
    monkeypatch.delattr(pools.Connection, "wait")
    with pytest.raises(StoreError, match="takes no deadline"):
        open_guard(location._replace(path=f"{location.path}?application_name=new"), SETTINGS).facts()


def test_a_server_without_tls_is_not_said_to_be_down(location):
    with pytest.raises(StoreError, match="offers no TLS"):
        open_guard(location._replace(path=f"{location.path}?sslmode=require"), SETTINGS).facts()


@pytest.mark.parametrize(
    ("said", "named"),
    [
        ('root certificate file "/home/app/.postgresql/root.crt" does not exist', "sslrootcert"),
        ('FATAL:  no pg_hba.conf entry for host "10.0.0.7", user "app", database "memory"', "does not admit"),
    ],
)
def test_a_refused_connection_names_its_cause(location, monkeypatch, said, named):
    def refuse(*_, **__):
        raise pools.psycopg.OperationalError(said)

    monkeypatch.setattr(pools.psycopg.Connection, "connect", refuse)
    with pytest.raises(pools.Unreachable, match=named):
        pools.Connection.connect(location.path)
    monkeypatch.undo()
