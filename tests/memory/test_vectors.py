"""The memory's side of the meaning stage, with an embedder that needs no model."""

import hashlib
import pickle
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import gate
from gate.errors import PolicyError, StoreError, UsageError
from gate.evidence.meaning import stored
from gate.memory import vectors

pytestmark = pytest.mark.every_store

ON = "[meaning]\nenabled = true"
PAY, TREE = "Dana earns 90,000 a year", "The walnut tree was felled"
TOPICS = ({"earns", "salary"}, {"walnut", "timber"})


def vector_of(text):
    """Its topic, and then bytes that can be looked for in a file."""
    words = set(text.lower().split())
    topic = next((number for number, topic in enumerate(TOPICS, 1) if topic & words), 0)
    return bytes([topic]) + hashlib.sha512(text.encode()).digest()


@pytest.fixture
def embedder(monkeypatch):
    class ByTopic:
        identity, works = "topics@1", True
        embedded, compared = [], []

        def vectors(self, texts):
            if not self.works:
                raise PolicyError("the model is not on this machine")
            self.embedded += texts
            return list(map(vector_of, texts))

        def is_sound(self, vector):
            return len(vector) == len(vector_of(""))

        def similarities(self, query, vectors):
            self.compared += vectors
            return [float(vector[0] == vector_of(query)[0] != 0) for vector in vectors]

    embedder = ByTopic()
    monkeypatch.setattr(stored, "PackingEmbedder", lambda model: embedder)
    return embedder


@pytest.fixture
def memory(policy, embedder):
    return policy(more=ON)


def in_files(memory, text):
    return [path.name for path in Path(memory.path).parent.iterdir() if vector_of(text) in path.read_bytes()]


def recalled(memory, query, context="personal", **options):
    return [record.text for record in memory.open(context).recall(query, **options)]


@pytest.mark.file_store
def test_adding_correcting_and_importing_store_vectors(memory, write):
    memory.open("personal").correct(memory.open("personal").add(PAY).id, "Dana earns more")
    memory.import_file(write("facts.csv", f"text,context\n{TREE},personal\n"))
    assert [in_files(memory, text) for text in (PAY, "Dana earns more", TREE)] == [["memory.db"]] * 3
    assert memory.reindex() == 0


@pytest.mark.file_store
def test_a_backup_holds_no_vector_and_a_restore_makes_them(memory):
    memory.open("personal").add(PAY)
    backup = memory.backup()
    assert in_files(memory, PAY) == ["memory.db"]
    Path(memory.path).unlink()
    memory.restore(backup)
    assert in_files(memory, PAY) == ["memory.db"]


@pytest.mark.file_store
def test_without_the_model_a_write_is_refused_whole_and_a_restore_warns(memory, embedder, write):
    memory.open("personal").add(PAY)
    backup, embedder.works = memory.backup(), False
    with pytest.raises(PolicyError):
        memory.open("personal").add(TREE)
    with pytest.raises(PolicyError):
        memory.import_file(write("facts.csv", f"text,context\n{TREE},personal\n"))
    assert [record.text for record in memory.history()] == [PAY]
    Path(memory.path).unlink()
    with pytest.warns(UserWarning, match="gate memory reindex"):
        memory.restore(backup)
    assert [record.text for record in memory.history()] == [PAY]


@pytest.mark.parametrize("more", [ON, ""], ids=["stage on", "stage off"])
@pytest.mark.parametrize("command", ["forget", "purge"])
@pytest.mark.file_store
def test_erasing_leaves_the_vector_in_no_file(memory, policy, embedder, on_day, command, more):
    fact = memory.open("personal").add(PAY, until=on_day(1))
    memory.open("personal").add(TREE)
    backup = memory.backup()
    gate.Memory(backup).reindex()  # a backup that someone has used as a store
    assert len(in_files(memory, PAY)) == 2
    on_day(2)
    embedder.works, memory = False, policy(more=more)
    memory.forget(fact.id) if command == "forget" else memory.purge()
    assert in_files(memory, PAY) == []
    assert len(in_files(memory, TREE)) == 2


def test_recall_finds_by_meaning_and_puts_first_what_the_words_find_too(memory):
    for text in (PAY, TREE, "Her salary is paid monthly", "The boiler is new"):
        memory.open("personal").add(text)
    assert recalled(memory, "salary") == ["Her salary is paid monthly", PAY]
    assert recalled(memory, "salary", limit=1) == ["Her salary is paid monthly"]
    assert recalled(memory, "boiler") == ["The boiler is new"]


def test_recall_compares_only_what_the_context_may_have(memory, embedder):
    memory.open("personal").add(PAY)
    memory.open("case/acme").add("Acme's buyer earns a bonus")
    memory.close_case("case/acme")
    old = memory.open("project/a").add("Lee earns 10")
    memory.open("project/a").correct(old.id, "Lee earns 20")
    assert recalled(memory, "salary", "project/a") == ["Lee earns 20"]
    assert recalled(memory, "salary", "case/acme") == []
    assert embedder.compared == [vector_of("Lee earns 20")]


def test_without_the_stage_nothing_is_embedded(policy, embedder):
    memory = policy()
    memory.open("personal").add(PAY)
    assert (recalled(memory, "salary"), recalled(memory, "Dana"), embedder.embedded) == ([], [PAY], [])
    with pytest.raises(UsageError, match=r"\[meaning\]"):
        memory.reindex()


@pytest.mark.parametrize(
    "damage",
    [
        "DROP TABLE index_vectors",
        "UPDATE index_vectors SET embedder = 'topics@0'",
        "UPDATE index_vectors SET vector = zeroblob(65)",
        "UPDATE index_vectors SET vector = 7",
    ],
)
@pytest.mark.file_store
def test_lacking_vectors_are_made_on_the_fly_up_to_a_limit(memory, monkeypatch, run, damage):
    for text in (PAY, TREE):
        memory.open("personal").add(text)
    with closing(sqlite3.connect(memory.path)) as database, database:
        database.execute(damage)
    assert recalled(memory, "salary") == [PAY]
    monkeypatch.setattr(vectors, "MOST_MADE_ON_THE_FLY", 1)
    with pytest.raises(StoreError, match="gate memory reindex"):
        recalled(memory, "salary")
    assert run("reindex")[:2] == (0, "made 2 vectors\n")
    assert recalled(memory, "salary") == [PAY]


@pytest.mark.file_store
def test_a_fresh_reindex_drops_the_vectors_even_with_the_stage_off(memory, policy):
    memory.open("personal").add(PAY)
    assert memory.reindex(fresh=True) == 1
    assert policy().reindex(fresh=True) == 0
    assert in_files(memory, PAY) == []


@pytest.mark.file_store
def test_vectors_outlast_a_rebuild_of_the_word_index(memory):
    memory.open("personal").add(PAY)
    with closing(sqlite3.connect(memory.path)) as database, database:
        database.execute("UPDATE state SET analyser = 'another'")
    assert memory.reindex() == 0


def test_the_released_store_gains_vectors_and_loses_nothing(memory, tmp_path):
    released = gate.Memory(shutil.copy(Path(__file__).parents[1] / "fixtures/store-v1/memory.db", tmp_path))
    before = released.export()
    assert released.reindex() == len(released.history()) > 0
    assert released.export() == before


def test_a_memory_with_the_stage_on_can_be_pickled_and_read_without_the_model(policy):
    policy().open("personal").add(PAY)
    memory = pickle.loads(pickle.dumps(policy(more=f'{ON}\nembedder = "./absent"')))
    assert recalled(memory, None) == [PAY]
    with pytest.raises(PolicyError):
        memory.open("personal").add(TREE)
