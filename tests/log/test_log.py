"""The log, as commands and hooks write it and `gate log` reads it."""

import fcntl
import json
import os
import pickle
import subprocess
import sys
from datetime import date, datetime, timedelta
from pathlib import Path

import pytest

import gate
from gate.log import file
from gate.log.reading import start_of

LEAK = "We finish the Blue Heron rollout on Friday."
FACT = "The Orla contract renews at 48,000 euros in March"
TERMS = {"terms": [{"id": "codename", "match": "Blue Heron"}]}
POLICY = 'version = 1\n[[terms]]\nid = "codename"\nmatch = "Blue Heron"\n'


@pytest.fixture
def policy(home, write):
    def write_policy(more=""):
        return write(home / ".config/gate/gate.toml", POLICY + more)

    write_policy()
    return write_policy


@pytest.fixture
def path():
    return Path(file.log_path())


@pytest.fixture
def logged(cli):
    return lambda *arguments: json.loads(cli("log", "--format", "json", *arguments).stdout)


def stop(to="ana@orla.example"):
    assert not gate.Gate.from_dict(TERMS, log=True).check(LEAK, to).ok


def age(path, days):
    then = datetime.now().astimezone() - timedelta(days=days)
    line = json.loads(path.read_text()) | {"day": then.date().isoformat(), "time": then.isoformat()}
    path.write_text("\n" + json.dumps(line))


def allowance(to, days=None):
    until = "" if days is None else f"until = {date.today() + timedelta(days=days)}\n"
    return f'[[allow]]\nrule = "term.codename"\nto = "{to}@orla.example"\nreason = "told"\n{until}'


def test_it_says_what_was_stopped_for_whom_and_by_which_rule(cli, policy, write, logged):
    policy('[audiences.team]\naddresses = ["bo@own.example"]\n' + allowance("x").replace("x@orla.example", "team"))
    write("reply.txt", LEAK * 2)
    assert cli("check", "reply.txt", "--to", "ana@orla.example", "--to", "team").returncode == 1
    [entry] = logged()["entries"]
    assert (entry["event"], entry["draft"], entry["to"]) == ("stopped", "reply.txt", ["team", "ana@orla.example"])
    assert [(r["rule"], r["readers"], r["count"]) for r in entry["reasons"]] == [
        ("term.codename", ["ana@orla.example"], 2)
    ]
    assert "block  term.codename for ana@orla.example: 1 draft\n" in cli("log").stdout


@pytest.mark.parametrize(
    ("arguments", "stdin"),
    [
        (["filter"], LEAK),
        (["run", "--", "cat"], LEAK),
        (["check", "--jsonl"], json.dumps({"text": LEAK})),
        (["check", "--jobs", "2", "leak.txt", "clean.txt"], ""),
        (["hook", "pre-commit"], ""),
        (["hook", "commit-msg", "leak.txt"], ""),
        (
            ["hook", "claude"],
            json.dumps({"tool_name": "Bash", "tool_input": {"command": f"gh issue create -b '{LEAK}'"}}),
        ),
    ],
)
def test_commands_and_hooks_write_one_entry_without_the_draft(cli, policy, write, path, arguments, stdin):
    write("leak.txt", LEAK)
    write("clean.txt", "Hello.")
    subprocess.run("git init -q && git add .", shell=True, check=True)
    cli(*arguments, stdin=stdin)
    assert [entry.event for entry in file.entries()] == ["stopped"]
    assert [word for word in ("heron", "rollout") if word in path.read_text().lower()] == []


def test_it_holds_no_private_name_subject_or_password(cli, policy, write, path):
    policy(f'[[facts]]\npaths = ["{write("lawsuit.md", f"- {FACT}")}"]\ncontext = "personal"\n')
    write("blue-heron.txt", FACT)
    write("mail.eml", f"From: a@own.example\nTo: b@orla.example\nSubject: Quokka\nMessage-ID: <1@x>\n\n{LEAK}")
    cli("check", "blue-heron.txt", "mail.eml", "lawsuit.md", "--to", "https://me:hunter2@git.example/o/r.git")
    assert len(file.entries()) == 3
    assert [w for w in ("heron", "lawsuit", "quokka", "hunter2", "euros") if w in path.read_text().lower()] == []


def test_a_pass_writes_and_imports_nothing(cli, policy, path):
    done = cli("check", stdin="Hello.", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "gate.checker" in done.stderr
    assert ("gate.log" in done.stderr, "journal" in done.stderr, path.exists()) == (False, False, False)


def test_what_sends_nothing_or_was_not_asked_to_writes_nothing(cli, policy, write, path):
    write("leak.txt", LEAK)
    subprocess.run("git init -q && git add .", shell=True, check=True)
    cli("doctor")
    cli("test")
    assert cli("check", stdin=LEAK, env={"GATE_LOG": "off"}).returncode == 1
    assert not gate.check(LEAK).ok
    assert not gate.Gate.load().check(LEAK).ok
    assert not path.exists()
    pickle.loads(pickle.dumps(gate.Gate.load(log=True))).check(LEAK)
    assert len(file.entries()) == 1


def test_exceptions_keep_their_history_when_moved_or_extended(cli, policy, logged):
    policy(allowance("ana", 1))
    assert cli("check", "--to", "ana@orla.example", stdin=LEAK).returncode == 0
    policy(allowance("bo") + allowance("ana", 14) + allowance("cy", -1) + allowance("di", 15))
    answer = logged()
    assert answer["entries"] == []
    assert [(use["uses"], use["expiry"]) for use in answer["exceptions"]] == [
        (0, None), (1, "soon"), (0, "expired"), (0, None)
    ]  # fmt: skip
    assert "allow[1]: unused\n" in cli("log").stdout


def test_since_chooses_the_period(path, logged):
    stop()
    age(path, 10)
    assert [len(logged(*flags)["entries"]) for flags in ([], ["--since", "2w"], ["--since", "2020-01-01"])] == [0, 1, 1]


@pytest.mark.parametrize(("since", "hours"), [("24h", 24), ("7d", 168), ("2W", 336)])
def test_a_span_counts_back_from_the_present(since, hours):
    now = datetime.now().astimezone()
    assert now - start_of(since, now) == timedelta(hours=hours)


@pytest.mark.parametrize("since", ["", "7", "-1d", "0d", "1m", "2026-02-30", "9999-01-01", "9" * 30 + "w"])
def test_a_bad_period_is_exit_2(cli, since):
    done = cli("log", f"--since={since}")
    assert (done.returncode, "--since takes" in done.stderr) == (2, True)


def test_it_is_private_even_after_a_careless_copy(path):
    stop()
    assert (path.stat().st_mode & 0o777, path.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    path.chmod(0o644)
    stop()
    assert path.stat().st_mode & 0o777 == 0o600


def test_old_entries_are_not_shown_and_go_at_the_next_write(path):
    stop("old@orla.example")
    age(path, 91)
    assert file.entries() == []
    stop()
    assert ("old@" in path.read_text(), len(file.entries())) == (False, 1)


def test_a_full_log_loses_its_oldest_entries(path, monkeypatch):
    monkeypatch.setattr(file, "MOST_BYTES", 4000)
    for number in range(40):
        stop(f"{number}@orla.example")
        assert path.stat().st_size <= 4000
    kept = [entry.to[0] for entry in file.entries()]
    assert len(kept) > 4
    assert kept == [f"{number}@orla.example" for number in range(40 - len(kept), 40)]


def test_damaged_lines_are_passed_over(path):
    stop()
    with path.open("ab") as held:
        held.write(b'\n\xff\n[1]\n{"day":5}\n{"day":"2999-01-01","time":[]}\n{"day":"20')
    stop()
    assert len(file.entries()) == 2


@pytest.mark.parametrize("spoil", [Path.mkdir, os.mkfifo, lambda path: path.symlink_to("elsewhere")])
def test_a_log_that_cannot_be_written_changes_no_verdict(cli, policy, path, spoil):
    policy(allowance("ana"))
    path.parent.mkdir(parents=True)
    spoil(path)
    assert [cli("check", "--to", f"{to}@orla.example", stdin=LEAK).returncode for to in ("ana", "bo")] == [0, 1]
    done = cli("log")
    assert (done.returncode, str(path) in done.stderr) == (2, True)


def test_a_locked_log_holds_up_no_verdict(path):
    stop()
    with path.open() as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        stop()
    assert len(file.entries()) == 1


def test_threads_and_forks_lose_no_entry():
    script = f"""
import os, threading, gate
from gate.system import journal
journal.CHECKS_PATIENCE = 60
checker = gate.Gate.from_dict({TERMS}, log=True)
def work():
    for _ in range(25):
        checker.check({LEAK!r})
for _ in range(3):
    threading.Thread(target=work).start()
    if not os.fork():
        work()
        os._exit(0)
for _ in range(3):
    os.wait()
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=120)
    assert len(file.entries()) == 150


def test_forget_takes_the_entries_that_name_a_fact_or_context(policy, path):
    memory = gate.Memory()
    record = memory.open("case/orla/renewal").add(FACT)
    gate.Gate.load(log=True).check(FACT)
    stop("case/orla")
    stop("case/orlando")
    assert file.entries()[0].reasons[0].fact == record.id
    memory.forget(record.id, dry_run=True)
    assert len(file.entries()) == 3
    memory.forget(record.id)
    assert [entry.to for entry in file.entries()] == [("case/orla",), ("case/orlando",)]
    memory.forget(context="case/orla")
    assert [entry.to for entry in file.entries()] == [("case/orlando",)]
    assert memory.audit().drafts_stopped == 1


def test_forget_erases_nothing_while_the_log_cannot_be_changed(path):
    memory = gate.Memory()
    record = memory.open("personal").add(FACT)
    path.mkdir()
    with pytest.raises(gate.StoreError, match=r"log\.jsonl"):
        memory.forget(context="personal")
    assert memory.history() == [record]


def test_a_confined_program_cannot_read_it_under_any_policy(cli, policy, write, tmp_path):
    policy(f'[folders]\n"{tmp_path}" = "project/site"\n')
    other = write("other.toml", "version = 1\n")
    for done in (cli("log"), cli("log", "--policy", other), cli("log", env={"GATE_POLICY": str(other)})):
        assert (done.returncode, done.stdout, "[folders]" in done.stderr) == (2, "", True)


def test_a_name_cannot_act_on_the_terminal(cli, policy, write):
    cli("check", write("a\x1b[2J\udcff.txt", LEAK).name)
    assert "a\\x1b[2J?.txt" in cli("log").stdout
