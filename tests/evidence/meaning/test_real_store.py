"""The memory with the default English models. It skips unless `HF_HOME` holds them, as it does in `.ci/meaning`."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import gate
from gate.evidence.meaning.files import locate
from gate.memory import vectors
from gate.policy.meaning import ENGLISH

FACT, REWORDED = "Dana was fired from her job last week", "Last week the company dismissed Dana."


@pytest.fixture
def policy(write):
    try:
        locate(ENGLISH.embedder), locate(ENGLISH.model)
    except gate.GateError:
        pytest.skip("needs the meaning extra and its models")
    return write("policy.toml", '[memory]\npath = "store/memory.db"\n[meaning]\nenabled = true')


def test_a_stored_fact_is_found_by_its_meaning_until_it_is_forgotten(policy):
    memory = gate.Memory(policy=policy)
    memory.open("personal").add("The walnut tree needs pruning")
    checker = gate.Gate.load(policy)
    assert not checker.check(REWORDED).findings
    fact = memory.open("personal").add(FACT)
    assert [(found.rule, found.source) for found in checker.check(REWORDED).findings] == [("fact.meaning", fact.id)]

    with closing(sqlite3.connect(memory.path)) as database:
        [(vector,)] = database.execute("SELECT vector FROM index_vectors WHERE id = ?", [fact.id])
    assert vector[:64] in Path(memory.path).read_bytes()
    memory.backup()
    memory.forget(fact.id)
    assert not checker.check(REWORDED).findings
    left = b"".join(path.read_bytes() for path in Path(memory.path).parent.iterdir())
    assert not any(vector[at : at + 64] in left for at in range(0, len(vector), 64))


def test_a_check_exits_2_until_the_lacking_vectors_are_made(policy, write, monkeypatch, capfd):
    from gate.__main__ import run

    gate.Memory(policy=write("plain.toml", '[memory]\npath = "store/memory.db"')).open("personal").add(FACT)
    monkeypatch.setattr(vectors, "MOST_MADE_ON_THE_FLY", 0)
    check = ["check", str(write("draft.txt", REWORDED)), "--policy", str(policy)]
    assert run(check) == 2
    assert "gate memory reindex" in capfd.readouterr().err
    assert run(["memory", "reindex", "--policy", str(policy)]) == 0
    assert run(check) == 0
    assert "fact.meaning" in "".join(capfd.readouterr())


def test_recall_knows_synonyms_within_its_own_context(policy):
    memory = gate.Memory(policy=policy)
    memory.open("personal").add("My salary is 70,000")
    project = memory.open("project/hiring")
    project.add("The walnut tree needs pruning")
    project.add("Dana earns 90,000 a year")
    assert [record.text for record in project.recall("salary")] == ["Dana earns 90,000 a year"]
