"""A store as a source of nearest facts. A text that ends in a number has the vector at that angle, in degrees."""

import math
import sqlite3
from contextlib import closing

import pytest

import gate
from gate.errors import StoreError
from gate.evidence.meaning import stored
from gate.evidence.stored_facts import StoreGuard
from gate.memory import vectors
from gate.policy.model import MemorySettings, StoreLocation

numpy = pytest.importorskip("numpy")


class ByAngle:
    def __init__(self, identity="angles@1", sign=1):
        self.identity, self.sign, self.encoded = identity, sign, []

    def encode(self, texts):
        self.encoded += filter(None, texts)
        angles = [self.sign * math.radians(float(text.rpartition(" ")[2] or 0)) for text in texts]
        return numpy.array([(math.cos(angle), math.sin(angle)) for angle in angles], numpy.float32).reshape(-1, 2)


@pytest.fixture
def memory(tmp_path, write, monkeypatch):
    monkeypatch.setattr(stored, "Embedder", lambda name: ByAngle())
    return gate.Memory(tmp_path / "memory.db", policy=write("gate.toml", "[meaning]\nenabled = true"))


@pytest.fixture
def guard(memory):
    return StoreGuard(StoreLocation(memory.path, required=False, foreign=False), MemorySettings({}))


def add(memory, *texts, context="personal"):
    return [memory.open(context).add(text) for text in texts]


def near(guard, *sentences, embedder=None):
    embedder = embedder or ByAngle()
    return [found.fact.text for found in guard.nearest(embedder, ByAngle().encode(sentences), 0.5)]


def test_facts_above_the_floor_come_nearest_first_and_ties_oldest_first(memory, guard):
    add(memory, "at 59.99", "at 60.01", "first 10", "second 10", "at 175")
    embedder = ByAngle()
    assert near(guard, "0", "180", embedder=embedder) == ["at 175", "first 10", "second 10", "at 59.99"]
    assert embedder.encoded == []
    assert near(guard) == []


def test_a_fact_of_several_lines_is_as_near_as_its_nearest_and_comes_once(memory, guard):
    lines = "\n".join(f"This line lies at an angle of {angle}" for angle in (20, 5, 170))
    add(memory, "at 10", lines)
    assert near(guard, "0") == [lines, "at 10"]
    add(memory, "at 1")
    assert near(guard, "0") == ["at 1", lines, "at 10"]
    assert memory.open("personal").recall("towards 21.5").records[0].text == lines
    assert memory.reindex() == 0


def test_a_held_store_is_not_read_again_until_it_changes(memory, guard, monkeypatch):
    old, _ = add(memory, "at 10", "at 20")
    assert near(guard, "0") == ["at 10", "at 20"]
    asked, read = [], guard._guard.vectors
    monkeypatch.setattr(guard._guard, "vectors", lambda name, ids: asked.append(list(ids)) or read(name, ids))
    near(guard, "0")
    assert asked == []
    memory.forget(old.id)
    [new] = add(memory, "at 15")
    assert near(guard, "0") == ["at 15", "at 20"]
    assert asked == [[new.id]]
    memory.forget(context="personal")
    assert near(guard, "0") == []
    add(memory, "at 30")
    assert near(guard, "0") == ["at 30"]


def test_a_fact_has_the_context_that_it_was_last_given(memory, guard, write):
    memory.import_file(write("facts.csv", "text\nat 10\n"))
    assert near(guard, "0") == ["at 10"]
    memory.label(source="facts.csv", context="case/acme")
    [found] = guard.nearest(ByAngle(), ByAngle().encode(["70"]), 0.4)
    assert (found.fact.cause.context, found.cosine) == ("case/acme", pytest.approx(0.5))


def test_another_embedder_s_vectors_are_never_used(memory, guard):
    add(memory, "at 90", "at 270")
    assert near(guard, "90") == ["at 90"]
    assert near(guard, "90", embedder=ByAngle("angles@2", sign=-1)) == ["at 270"]


@pytest.mark.parametrize("values", [[0, 0], [math.nan, 1], [1, 0, 0], []])
def test_what_is_no_unit_vector_is_made_again(memory, guard, values):
    [fact] = add(memory, "at 10")
    with memory._store.writing() as held:
        held.set_vectors("angles@1", {fact.id: numpy.array(values, "<f4").tobytes()})
    assert near(guard, "0") == ["at 10"]
    assert memory.reindex() == 1


def test_too_many_lacking_vectors_are_an_error_until_they_are_made(memory, guard, monkeypatch):
    add(memory, "at 10", "at 20")
    with closing(sqlite3.connect(memory.path)) as database, database:
        database.execute("UPDATE index_vectors SET checksum = 0")
    monkeypatch.setattr(vectors, "MOST_MADE_ON_THE_FLY", 1)
    for _ in range(2):
        with pytest.raises(StoreError, match="gate memory reindex"):
            near(guard, "0")
    memory.reindex()
    assert near(guard, "0") == ["at 10", "at 20"]


def test_recall_ranks_by_the_cosine_with_the_query(memory):
    add(memory, "oak 40", "elm 10", "ash 90")
    assert [record.text for record in memory.open("personal").recall("towards 0.5")] == ["elm 10", "oak 40"]


def test_a_user_s_vectors_outlast_the_check_and_other_users_writes(memory, guard, monkeypatch):
    add(memory, "at 1")
    add(memory, "at 5", context="shared/internal")
    add(memory.for_user("alice"), "at 10")
    assert near(guard, "0") == ["at 1", "at 5"]
    assert near(guard.for_user("alice"), "0") == ["at 5", "at 10"]
    add(memory.for_user("bob"), "at 20")
    assert near(guard.for_user("bob"), "0") == ["at 5", "at 20"]
    with monkeypatch.context() as patch:
        patch.delattr(type(guard._guard), "facts")
        assert near(guard.for_user("alice"), "0") == ["at 5", "at 10"]
    memory.forget(user="alice")
    assert near(guard.for_user("alice"), "0") == ["at 5"]


@pytest.mark.parametrize("limit", [("_MOST_USERS", 3), ("_USERS_BUDGET", 3 * 8)])
def test_users_in_rotation_keep_a_bounded_number_of_vectors(memory, guard, monkeypatch, limit):
    monkeypatch.setattr(stored, *limit)
    for user in "abcdef":
        add(memory.for_user(user), f"{user} at 10")
    for user in "abcdefdb":
        assert near(guard.for_user(user), "0") == [f"{user} at 10"]
    assert list(guard._snapshots) == ["f", "d", "b"]


def test_a_user_who_was_forgotten_and_came_back_has_no_old_vectors(memory, guard):
    for text in ("at 10", "at 20", "at 30"):
        add(memory.for_user("alice"), text)
        assert near(guard.for_user("alice"), "0") == [text]
        memory.forget(user="alice")
