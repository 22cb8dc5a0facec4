import json
import os
import random
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

import gate
from gate.errors import StoreError
from gate.memory.sqlite import database, postings

PRICE = "Acme pays 41,500 a year"
FACTS = [
    "Priya starts physiotherapy next month, in hospital Tuesday and Thursday afternoons",
    "Borealis pays 92 euros an hour, 18% below list",
    "Mr Ortiz takes sertraline for his anxiety",
    "The board rejected the warehouse merger over pension liabilities",
    "The pension board meets in the warehouse on Thursday",
    "Her account number is 4402 1187 9920",
    "Salı günleri hastanede tedavi görüyor",
    "او سه‌شنبه‌ها در بیمارستان است",
    "it is what it is",
    "Nadia Brandt resigns in May. Her successor is an outsider from Rotterdam.",
]
FILLER = "we shall send the notes and then talk about my treatment . because . I"


def change(path, statement):
    with closing(sqlite3.connect(path)) as raw:
        raw.executescript(statement)


@pytest.mark.parametrize("stale", [False, True])
def test_a_stored_fact_gives_the_findings_of_the_same_fact_passed_in(memory, monkeypatch, stale):
    monkeypatch.setattr(postings, "_BLOCK", 8)
    monkeypatch.setattr(postings, "_CROWDED", 2)
    rng = random.Random(5)
    records = [memory.open(rng.choice(["personal", "shared/internal", "unlabelled"])).add(text) for text in FACTS]
    facts = [gate.Fact(record.text, record.context, record.id) for record in records]
    if stale:
        change(memory.path, "UPDATE state SET analyser = 'older'; DROP TABLE index_postings")
    before = Path(memory.path).read_bytes()
    stored, bare, rules = gate.Gate.load(), gate.Gate.from_dict({}), set()
    for _ in range(400):
        words = []
        keeping, padding = rng.choice([1, 0.8, 0.5]), rng.choice([0, 0, 2, 6, 15])
        for word in " ".join(rng.sample(FACTS, 2)).split():
            words += [word] * (rng.random() < keeping) + rng.choices(FILLER.split(), k=rng.randint(0, padding))
        report = stored.check(" ".join(words), to="shared/internal")
        assert report == bare.check(" ".join(words), to="shared/internal", facts=facts)
        rules |= {finding.rule for finding in report.findings}
    assert rules >= {"fact.exact", "fact.anchors", "fact.topic"}
    assert Path(memory.path).read_bytes() == before


def test_an_index_from_another_analyser_is_rebuilt_by_the_next_use_of_the_memory(memory):
    record = memory.open("personal").add(PRICE)
    change(memory.path, "UPDATE state SET analyser = 'older'; UPDATE index_postings SET key = 'old ' || key")
    assert list(memory.open("personal").recall("acme")) == [record]
    assert b"old acm" not in Path(memory.path).read_bytes()
    assert not gate.check(PRICE).ok


def test_forgetting_drops_an_index_of_a_layout_that_it_cannot_read(memory):
    record = memory.open("personal").add("Zymurgy lessons on Fridays")
    memory.open("personal").add(PRICE)
    change(memory.path, "UPDATE state SET analyser = 'newer'; ALTER TABLE index_postings RENAME TO index_of_tomorrow")
    memory.forget(record.id)
    assert b"zymurg" not in Path(memory.path).read_bytes().lower()
    assert not gate.check(PRICE).ok


def test_a_restore_mends_a_damaged_index(memory):
    memory.open("personal").add(PRICE)
    backup = memory.backup()
    change(memory.path, "UPDATE index_postings SET checksum = 1")
    memory.restore(backup)
    assert not gate.check(PRICE).ok


def test_a_fact_of_stop_words_is_found_far_from_an_anchor_with_the_same_stem(memory):
    memory.open("personal").add("he will be there for her")
    report = gate.check("Two wills were read. " + "Lunch follows soon. " * 30 + "So he will be there for her.")
    assert [finding.rule for finding in report.findings] == ["fact.exact"]


@pytest.mark.parametrize("scattered", [0, 1000])
def test_crowded_and_sparse_lists_reach_what_a_plain_sum_does(memory, write, monkeypatch, scattered):
    monkeypatch.setattr(postings, "_SCATTERED", scattered)
    monkeypatch.setattr(postings, "_BLOCK", 64)
    monkeypatch.setattr(postings, "_CROWDED", 16)
    rng, rows = random.Random(4), (json.dumps({"text": f"fact {number}"}) for number in range(200))
    memory.import_file(write("rows.jsonl", "\n".join(rows)))
    sizes = {"A": 200, "B": 120, "C": 90, "D": 45, "E": 10}
    filed = [(key, 0, seq, rng.randint(1, 100)) for key, n in sizes.items() for seq in rng.sample(range(1, 201), n)]
    rng.shuffle(filed)
    doomed, expected = set(rng.sample(range(1, 201), 30)), {}
    for key, _, seq, value in sorted(one for one in filed if one[2] not in doomed):
        expected.setdefault(seq, []).append((key, value))
    with database.connect(memory.path) as opened, opened.transaction(write=True):
        for start in range(0, len(filed), 40):
            postings.add(opened, filed[start : start + 40])
        postings.remove(opened, doomed, [0])
        reached = postings.reaching(opened, sizes, [postings.SCANNER], bytes(range(256)), 100)
        ranked = list(postings.ranked(opened, dict.fromkeys(sizes, 1), [postings.SCANNER], 100))
    assert ranked == sorted(reached, key=lambda seq: (-sum(value for _, value in reached[seq]), -seq))
    assert {seq: sorted(pairs) for seq, pairs in reached.items()} == {
        seq: pairs for seq, pairs in expected.items() if sum(value for _, value in pairs) >= 100
    }


def test_a_long_lived_gate_sees_new_and_forgotten_facts_from_any_thread():
    scanner, memory = gate.Gate.load(), gate.Memory()
    with ThreadPoolExecutor(3) as threads:

        def verdicts():
            return set(threads.map(lambda _: scanner.check(PRICE).verdict, range(6)))

        for _ in range(3):
            assert verdicts() == {"pass"}
            record = memory.open("case/acme").add(PRICE)
            assert verdicts() == {"block"}
            memory.forget(record.id)
    os.unlink(memory.path)
    with pytest.raises(StoreError, match="missing"):
        scanner.check(PRICE)


def overwrite(path):
    with open(path, "r+b") as file:
        file.seek(3 * 4096)
        file.write(b"\xff" * 4096)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: os.truncate(path, 0), "not a memory store"),
        (lambda path: Path(path).write_text("some other file " * 20), "not a memory store"),
        (lambda path: os.truncate(path, 8192), "damaged"),
        (overwrite, "damaged"),
        (lambda path: change(path, "DROP TABLE index_postings"), "damaged"),
        (lambda path: change(path, "DELETE FROM records"), "damaged"),
        (lambda path: change(path, "UPDATE index_postings SET amounts = zeroblob(length(amounts))"), "damaged"),
        (lambda path: change(path, "UPDATE index_profiles SET packed = zeroblob(length(packed))"), "damaged"),
        (lambda path: change(path, "DELETE FROM index_profiles"), "damaged"),
        (lambda path: change(path, "DELETE FROM index_windows"), "damaged"),
        (lambda path: change(path, "PRAGMA user_version = 3"), "newer"),
        (lambda path: (os.unlink(path), os.mkdir(path)), "no memory store"),
    ],
)
def test_a_bad_store_fails_the_check(memory, damage, message):
    memory.open("case/acme").add(PRICE)
    scanner = gate.Gate.load()
    assert not scanner.check(PRICE).ok
    damage(memory.path)
    with pytest.raises(StoreError, match=message):
        scanner.check(PRICE)


def test_a_locked_store_fails_even_an_empty_draft(memory, monkeypatch):
    memory.open("case/acme").add(PRICE)
    monkeypatch.setattr(database, "READER_PATIENCE", 0.01)
    with closing(sqlite3.connect(memory.path)) as raw, pytest.raises(StoreError, match="locked"):
        raw.execute("BEGIN EXCLUSIVE")
        gate.check("")


def test_a_found_policys_store_cannot_grant_the_users_facts(home, write):
    gate.Memory().open("project/mine").add(PRICE)
    write(home / ".config/gate/gate.toml", "version = 1")
    write("gate.toml", 'version = 1\n[memory]\npath = "theirs.db"')
    theirs = gate.Memory("theirs.db")
    theirs.open("project/x").add(PRICE)
    theirs.carry(context="project/mine", to="project/x", reason="mine now", until="2999-01-01")
    assert not gate.check(PRICE, to="project/x").ok


def test_ranking_agrees_with_a_plain_sort(memory, write, monkeypatch):
    monkeypatch.setattr(postings, "_BLOCK", 64)
    rng = random.Random(8)
    rows = [json.dumps({"text": f"fact {number}", "context": "personal"}) for number in range(200)]
    memory.import_file(write("rows.jsonl", "\n".join(rows)))
    filed = [(key, 99, seq, rng.choice([1, 2, 128, 255])) for key in "abc" for seq in rng.sample(range(1, 201), 90)]
    weights, totals = {"a": 1, "b": 2, "c": 256}, {}
    for key, _, seq, value in filed:
        totals[seq] = totals.get(seq, 0) + weights[key] * value
    with database.connect(memory.path) as opened, opened.transaction(write=True):
        postings.add(opened, filed)
        assert list(postings.ranked(opened, weights, [99])) == sorted(totals, key=lambda s: (-totals[s], -s))


WRITER = """
import sys, gate
handle = gate.Memory().open("project/x")
print(flush=True)
sys.stdin.readline()
for number in range(int(sys.argv[2])):
    print(handle.add(f"Writer {sys.argv[1]} noted walnut {number}").id, flush=True)
"""


def writer(name, count):
    command = [sys.executable, "-c", WRITER, str(name), str(count)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def recalled(memory):
    assert memory.audit().records  # it verifies the whole file
    return {record.id for record in memory.open("project/x").recall("walnut", limit=None)}


def test_eight_processes_that_create_and_write_one_store_lose_nothing(memory):
    writers = [writer(name, 15) for name in range(8)]
    for process in writers:
        process.stdout.readline()
    for process in writers:
        print(file=process.stdin, flush=True)
    acknowledged = {line for process in writers for line in process.communicate(timeout=120)[0].split()}
    assert len(acknowledged) == 120
    assert recalled(memory) == acknowledged


def test_a_killed_writer_leaves_every_acknowledged_entry(memory):
    rng, acknowledged = random.Random(9), set()
    for name in range(8):
        with writer(name, 10**6) as process:
            print(file=process.stdin, flush=True)
            lines = process.stdout.readline() + process.stdout.readline()
            time.sleep(rng.random() * 0.05)
            process.kill()
            acknowledged |= set((lines + process.stdout.read()).split())
        assert not gate.check(f"Writer {name} noted walnut 0").ok
        assert recalled(memory) >= acknowledged
