"""What a user sees of a database that is down, slow, newer or restarted. The backend's own tests are in postgres/."""

import json
import os
import pickle
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

import gate
from tests.postgres_server import PASSWORD

FACT = "Ingrid Solvang was diagnosed with sarcoidosis in Tromsø"
CLEAN = "See you on Friday."

# It prints the id of each record that was acknowledged, and "refused" when the gate could not work. A leak ends it.
WORKER = """
import itertools, sys, time, gate
user, common = sys.argv[1:]
checker, memory = gate.Gate.load(), gate.Memory().for_user(user)
leaks = [common]
for number in itertools.count(1000):
    try:
        text = f"Halvard Brekke owes the Lindqvist foundry {number} kroner for casting {user}"
        print(memory.open("personal").add(text).id, flush=True)
        leaks[1:] = [text]
    except gate.StoreError:
        time.sleep(0.05)
    for leak in leaks:
        try:
            assert not checker.check(leak, "public", memory=memory).ok
        except gate.StoreError:
            print("refused", flush=True)
"""


@pytest.fixture
def url(postgres_url, write, home, monkeypatch):
    """The user's private policy names this database, which holds FACT."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / "cache"))
    write(home / ".config/gate/gate.toml", f"version = 1\n[memory]\nurl = '{postgres_url}'\n")
    gate.Memory().open("case/clinic").add(FACT)
    yield postgres_url
    files = [path for folder in (home, Path()) for path in folder.rglob("*") if path.is_file()]
    assert [path.name for path in files if PASSWORD.encode() in path.read_bytes()] == ["gate.toml"]


def refusal(done, url):
    assert done.returncode == 2
    assert url.partition("@")[2] in done.stderr
    assert PASSWORD not in done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done.stderr


def test_commands_work_through_a_url_and_never_show_its_password(url, cli):
    place = "postgresql://" + url.partition("@")[2]
    runs = [
        (cli("check", "--to", "public", stdin=FACT), 1, "block[fact."),
        (cli("check", "--to", "public", stdin=CLEAN), 0, ""),
        (cli("memory", "recall", "sarcoidosis", "--in", "case/clinic"), 0, FACT),
        (cli("brief", "--to", "case/clinic"), 0, FACT),
        (cli("doctor"), 0, f"memory store {place} opens"),
        (cli("memory", "audit"), 0, ""),
        (cli("memory", "forget", "--context", "case/clinic", "--yes"), 0, ""),
        (cli("check", "--to", "public", stdin=FACT), 0, ""),
    ]
    for done, code, expected in runs:
        assert done.returncode == code, done
        assert expected in done.stdout + done.stderr
        assert PASSWORD not in done.stdout + done.stderr
    assert gate.Memory().path == place
    assert os.listdir() == []


@pytest.mark.parametrize("is_the_policys", [True, False])
def test_a_memory_that_is_handed_to_a_check_is_guarded_in_its_scope_alone(url, is_the_policys):
    checker, memory = gate.Gate.load() if is_the_policys else gate.Gate.from_dict({}), gate.Memory(url)
    owners, hers = "Tobias Lindqvist pawned his cello in Uppsala", "Marit Ellingsen is divorcing Sverre in March"
    memory.open("personal").add(owners)
    (alice := memory.for_user("alice")).open("personal").add(hers)
    assert [checker.check(text, "public", memory=alice).ok for text in (FACT, hers, owners)] == [False, False, True]
    assert FACT in str(gate.brief("case/clinic", gate=checker, memory=alice))


def test_pickles_reach_the_same_database(url):
    checker, memory = gate.Gate.load(), gate.Memory(url)
    assert not checker.check(FACT, "public").ok  # so that there is a connection to leave behind
    checker, memory = pickle.loads(pickle.dumps((checker, memory)))
    assert not checker.check(FACT, "public").ok
    assert [record.text for record in memory.history()] == [FACT]


@pytest.mark.parametrize("form", ["postgres://gate_app:{}@{place}", "postgresql://{place}?user=gate_app&password={}"])
def test_a_password_may_be_written_in_any_form_and_a_wrong_one_is_not_repeated(url, cli, form):
    def check(password):
        return cli("check", stdin=CLEAN, env={"GATE_MEMORY": form.format(password, place=url.partition("@")[2])})

    assert check(PASSWORD.replace("-", "%2D")).returncode == 0
    assert "quince" not in refusal(check(PASSWORD.replace("-", "%40")), url)


def test_a_database_that_holds_no_store_is_an_error(postgres_url, cli):
    refusal(cli("check", stdin=CLEAN, env={"GATE_MEMORY": postgres_url}), postgres_url)


def test_a_store_of_a_later_release_stops_checks_and_writes(url, postgres, cli):
    checker = gate.Gate.load()
    assert checker.check(CLEAN, "public").ok
    postgres.admin("UPDATE gate.state SET format = format + 1", url)
    for command in (["check"], ["memory", "add", CLEAN, "--context", "personal"]):
        assert "upgrade gate" in refusal(cli(*command, stdin=CLEAN), url)
    with pytest.raises(gate.StoreError, match="newer"):
        checker.check(CLEAN, "public")
    postgres.admin("UPDATE gate.state SET format = format - 1", url)
    assert not checker.check(FACT, "public").ok


def test_a_database_that_is_down_stops_every_surface_until_it_returns(url, postgres, cli):
    checker = gate.Gate.load()
    assert checker.check(CLEAN, "public").ok
    postgres.stop()
    for draft in (CLEAN, ""):
        refusal(cli("check", stdin=draft), url)
    assert cli("doctor").returncode == 2
    with pytest.raises(gate.StoreError):
        checker.check(CLEAN, "public")
    postgres.start()
    assert not checker.check(FACT, "public").ok


def test_a_database_that_does_not_answer_is_given_up_on(url, postgres, cli):
    checker = gate.Gate.load()
    assert checker.check(CLEAN, "public").ok
    with postgres.frozen():  # without a deadline, neither of these would return
        refusal(cli("check", stdin=CLEAN), url)
        with pytest.raises(gate.StoreError):
            checker.check(CLEAN, "public")
    assert not checker.check(FACT, "public").ok


def test_eight_processes_lose_no_record_and_pass_no_leak_across_a_crash(url, postgres):
    acknowledged = {}

    def read(user, *, until_refused=False):
        """Read on to a refusal, or else to five more records."""
        wanted = len(acknowledged) + 5
        for line in map(str.strip, workers[user].stdout):
            if line != "refused":
                acknowledged[line] = user
            if line == "refused" if until_refused else len(acknowledged) == wanted:
                return
        pytest.fail(f"{user} passed a leak, or crashed")

    with ExitStack() as stack:
        workers = {}
        for user in (f"user-{number}" for number in range(8)):
            command = [sys.executable, "-c", WORKER, user, FACT]
            workers[user] = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
            stack.callback(workers[user].kill)
        for user in workers:
            read(user)
        postgres.stop("immediate")
        for user in workers:
            read(user, until_refused=True)
        postgres.start()
        for user in workers:
            read(user)
        assert [worker.poll() for worker in workers.values()] == [None] * 8
    stored = {row["id"]: row.get("user") for row in map(json.loads, gate.Memory().export().splitlines()) if "id" in row}
    assert acknowledged.items() <= stored.items()
