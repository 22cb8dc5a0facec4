"""A user's scope on each surface that checks or reads the memory."""

import asyncio
import json
import os
import pickle
import subprocess
import sys

import pytest

import gate
from gate.evidence import gather

pytestmark = pytest.mark.every_store

HERS, HIS = "Alice is in hospital on Tuesday afternoons", "Bob owes his landlord 7,300 in rent"
OWNERS, COMMON = "Sam is interviewing at Halden Marine on Friday", "The office lease ends on 14 June"
ALL = (HERS, HIS, OWNERS, COMMON)


@pytest.fixture
def alice(memory):
    memory.open("personal").add(OWNERS)
    memory.for_user("bob").open("personal").add(HIS)
    memory.for_user("bob").open("shared/internal").add(COMMON)
    alice = memory.for_user("alice")
    alice.open("personal").add(HERS)
    return alice


def stopped(send):
    """Return the texts that this way of sending stops."""

    def is_stopped(text):
        try:
            return getattr(send(text), "ok", True) is False
        except gate.Blocked:
            return True

    return set(filter(is_stopped, ALL))


async def drained(stream):
    return [chunk async for chunk in stream]


REVIEWER = [sys.executable, "-c", "import sys; sys.stdin.read(); print('{\"findings\": []}')"]
SURFACES = {
    "check": lambda text, memory: gate.check(text, memory=memory),
    "no store": lambda text, memory: gate.Gate.from_dict({}).check(text, memory=memory),
    "stream": lambda text, memory: list(gate.stream(text, memory=memory)),
    "astream": lambda text, memory: asyncio.run(drained(gate.astream(text, memory=memory))),
    "guard": lambda text, memory: gate.guard(text="body", memory=memory)(lambda body: None)(text),
    "handoff": lambda text, memory: gate.handoff(text, out=text[:3], memory=memory),
    "review": lambda text, memory: gate.review(text, command=REVIEWER, memory=memory),
    "brief": lambda text, memory: gate.brief(task=text, memory=memory),
}


@pytest.mark.parametrize("surface", SURFACES)
def test_each_surface_guards_the_user_s_facts_and_the_common_ones(alice, surface):
    assert stopped(lambda text: SURFACES[surface](text, alice)) == {HERS, COMMON}


def test_without_a_user_no_user_s_fact_is_guarded(alice, memory):
    assert stopped(gate.check) == stopped(lambda text: gate.check(text, memory=memory)) == {OWNERS, COMMON}


def test_a_stream_lets_out_no_word_of_her_fact(alice):
    shown = []
    with pytest.raises(gate.Blocked):
        shown.extend(gate.stream(f"Good morning. {HERS}.", memory=alice))
    assert "hospital" not in "".join(shown)


def test_a_guard_asks_for_the_memory_at_each_call(alice, memory):
    @gate.guard(text="body", memory=lambda user: user and memory.for_user(user))
    def send(body, user): ...

    assert stopped(lambda text: send(text, "alice")) == {HERS, COMMON}
    assert stopped(lambda text: send(text, "bob")) == {HIS, COMMON}
    with pytest.raises(gate.UsageError, match="returned None"):
        send(HERS, None)


def test_a_pickled_handoff_keeps_its_scope(alice):
    made = pickle.loads(pickle.dumps(gate.handoff("Hello.", out="package", memory=alice)))
    assert stopped(made.check) == {HERS, COMMON}


def test_a_brief_draws_on_the_user_s_facts_alone(alice):
    for own in (None, gate.Gate.from_dict({})):
        assert [text for text in ALL if text in gate.brief("personal", memory=alice, gate=own).text] == [HERS]


@pytest.mark.file_store
def test_the_policy_s_other_store_still_holds_but_not_its_entry_for_hers(alice, memory, tmp_path):
    other = gate.Memory(tmp_path / "other.db").for_user("bob")
    other.open("personal").add(HERS)
    assert stopped(lambda text: gate.check(text, memory=other)) == {HERS, OWNERS, COMMON}
    os.symlink(memory.path, "link.db")
    linked = gate.Memory("link.db").for_user("alice")
    assert stopped(lambda text: gate.check(text, memory=linked)) == {HERS, COMMON}


def test_a_store_that_is_not_there_yet_is_empty_and_one_that_vanished_is_an_error(tmp_path, policy):
    policy()
    alice, own = gate.Memory(tmp_path / "app" / "users.db").for_user("alice"), gate.Gate.from_dict({})
    assert own.check(HERS, memory=alice).ok
    alice.open("personal").add(HERS)
    alice.history()
    os.rename("app", "moved")
    with pytest.raises(gate.StoreError, match="missing"):
        own.check(HERS, memory=alice)


def test_a_store_for_every_customer_does_not_use_up_the_open_files(memory, tmp_path, monkeypatch):
    monkeypatch.setattr(gather, "_MOST_STORES", 2)
    own, opened = gate.Gate.from_dict({}), []
    for number in range(12):
        customer = gate.Memory(tmp_path / f"{number}.db")
        customer.open("personal").add(HERS)
        assert not own.check(HERS, memory=customer).ok
        opened.append(len(os.listdir("/dev/fd")))
    assert opened[-1] <= opened[2]


def test_only_a_memory_will_do(alice):
    for wrong in ("alice", alice.open("personal"), False):
        with pytest.raises(gate.UsageError, match="for_user"):
            gate.check(HERS, memory=wrong)


def test_a_file_s_name_is_withheld_for_her_facts_and_not_for_his(alice, write, cli):
    for text, is_shown in ((HERS, False), (HIS, True)):
        with pytest.raises(gate.InputError) as caught:
            gate.check(write("x", "").with_name(f"{text}.txt"), memory=alice)
        assert (text in str(caught.value)) == is_shown
        done = cli("check", f"{text}.txt", "--format", "github", "--user", "alice")
        assert (done.returncode, text[:9] in done.stdout + done.stderr) == (2, is_shown)


@pytest.mark.file_store
def test_a_stopped_draft_counts_for_its_user_and_no_log_holds_the_id(memory, home, cli, tmp_path):
    memory.for_user("u-73110").open("personal").add(HERS)
    assert cli("check", "--user", "u-73110", stdin=HERS).returncode == 1
    assert [each.audit().drafts_stopped for each in (memory.for_user("u-73110"), memory.for_user("bob"))] == [1, 0]
    logs = [*home.rglob("*.jsonl"), *tmp_path.rglob("*.jsonl")]
    assert len(logs) >= 2
    assert not [log for log in logs if "u-73110" in log.read_text()]


@pytest.mark.parametrize(
    "command",
    [
        ["check"],
        ["filter"],
        ["pr", "--body-file", "-"],
        ["run", "--", "cat"],
        ["handoff", "-", "--out", "package"],
        ["review", "-", "--", *REVIEWER],
    ],
    ids=lambda command: command[0],
)
def test_each_checking_command_takes_a_user(alice, cli, command):
    codes = [cli(command[0], "--user", "alice", *command[1:], stdin=text).returncode for text in (HERS, HIS)]
    assert codes == [1, 0]


def test_workers_and_staged_files_keep_the_scope(alice, cli, write):
    for number, text in enumerate(ALL):
        write(f"drafts/{number}.txt", text)
    subprocess.run("git init -q && git add drafts", shell=True, check=True)
    for arguments in (["drafts", "--jobs", "2"], ["--staged"]):
        shown = cli("check", *arguments, "--user", "alice").stdout
        assert {text for text in ALL if text in shown} == {HERS, COMMON}


def test_the_brief_command_takes_a_user(alice, cli):
    shown = cli("brief", "--to", "personal", "--user", "alice").stdout
    assert [text for text in ALL if text in shown] == [HERS]


def test_a_request_names_its_user_but_cannot_leave_the_flag_s(alice, cli):
    users = [{"user": "alice"}, {"user": "bob"}, {"user": "Alice"}, {}, {"user": None}, {"user": ""}, {"user": 7}]
    lines = "".join(json.dumps({"text": HERS, **user}) + "\n" for user in users)

    def verdicts(*flags):
        answers = cli("check", "--jsonl", *flags, stdin=lines).stdout.splitlines()
        return " ".join(json.loads(answer)["verdict"] for answer in answers)

    assert verdicts() == "block pass pass pass pass error error"
    assert verdicts("--user", "alice") == "block error error block block error error"


@pytest.mark.parametrize("flags", [[], ["--jsonl"]])
def test_an_empty_user_and_a_user_without_a_store_are_errors(alice, cli, write, flags):
    done = cli("check", "--user", "", *flags)
    assert (done.returncode, "empty" in done.stderr) == (2, True)
    done = cli("check", "--user", "alice", "--policy", write("bare.toml", "version = 1"), *flags)
    assert (done.returncode, "no memory store" in done.stderr) == (2, True)


def test_every_memory_command_takes_a_user():
    from inspect import signature

    from gate.cli.memory import memory

    assert all("user" in signature(command.callback).parameters for command in memory.registered_commands)


def test_the_memory_commands_stay_in_the_scope(alice, memory, run):
    def shown(*arguments):
        code, output, _ = run(*arguments, "--user", "alice")
        assert code == 0
        return {text for text in ALL if text in output}

    assert shown("recall", "--in", "personal") == shown("export") == {HERS}
    assert shown("history") == {HERS, COMMON}
    id = run("add", "She moved to Bergen in May", "--context", "project/roadmap", "--user", "alice")[1].strip()
    assert alice.history(id)[0].user == "alice"
    hint = run("recall", "moved to Bergen", "--in", "project/depot", "--elsewhere", "--user", "alice")[2]
    assert hint.rstrip().endswith("--user alice")
    carry = ["carry", id, "--to", "project/depot", "--reason", "asked", "--until", "2099-01-01", "--yes"]
    assert [run(*carry, "--user", user)[0] for user in ("bob", "alice")] == [2, 0]
    assert run("backup", "--user", "alice")[0] == 2


def test_forgetting_a_user_leaves_the_common_records_and_everybody_else_s(alice, memory, run):
    assert run("forget", "--user", "", "--yes")[0] == 2
    assert run("forget", "--user", "bob", "--context", "shared/internal", "--reader", "team", "--yes")[0] == 2
    assert run("forget", "--user", "bob", "--context", "shared/internal", "--yes")[1] == "erased 0 records\n"
    assert run("forget", "--user", "bob", "--yes")[1] == "erased 1 record: personal (1)\n"
    assert {text for text in ALL if text in memory.export()} == {HERS, OWNERS, COMMON}
