"""The same entries give the same answers in Postgres as in a file."""

import random
import subprocess

import pytest

import gate
from gate.detect.facts.window import marks_of
from gate.errors import StoreError
from gate.memory.values import Scope
from tests.memory.test_store_contract import PRICE, TODAY, fill, ids, read, record
from tests.postgres_server import programs

NAMES = ["Okafor", "Lindqvist", "Demir", "Haddad", "Çağla"]
THINGS = ["invoice", "lease", "clinic", "mortgage", "merger", "pension", "warehouse", "ameliyat"]
CONTEXTS = ["personal", "project/a", "shared/internal", "case/acme"]
USERS = [None, "ada", "Ada"]


def sentence(dice):
    things = " and the ".join(dice.sample(THINGS, dice.randint(1, 4)))
    return f"{dice.choice(NAMES)} pays {dice.randrange(41, 47)},500 for the {things}."


def scoped(memory, user):
    return memory.for_user(user) if user else memory


@pytest.fixture
def pair(memory, tmp_path):
    """A file with every kind of entry, and a database that imported its export."""
    file, dice = gate.Memory(tmp_path / "first.db"), random.Random(16)
    for number in range(120):
        own = scoped(file, dice.choice(USERS))
        handle = own.open(context := dice.choice(CONTEXTS))
        fact = handle.add(sentence(dice), sensitive=number % 7 == 0)
        if number % 5 == 0:
            fact = handle.correct(fact.id, sentence(dice))
        if number % 11 == 0:
            own.keep(fact.id, name="a name", reason="a reason", owner="ola", until="2099-01-01")
        if number % 3 == 0 and context == "personal":
            given = own.carry(fact.id, to="project/a", reason="a reason", until="2099-01-01")
            if number % 2:
                own.revoke(given.id)
    file.for_user("ada").open("personal").add("Prefers short answers", preference="tone")
    file.open("case/old").add(PRICE)
    file.close_case("case/old")
    (tmp_path / "out.jsonl").write_text(file.export())
    memory.import_file(tmp_path / "out.jsonl")
    return file, memory


@pytest.mark.parametrize("form", ["jsonl", "csv"])
def test_export_and_import_move_a_store_there_and_back_whole(pair, write, tmp_path, form):
    file, database = pair
    back = gate.Memory(tmp_path / "back.db")
    back.import_file(write(f"back.{form}", database.export(format=form)))
    assert file.export() == database.export() == back.export()
    assert all(word in file.export() for word in ("revoked", "granted", '"Ada"', "tone", "closed", "a name"))


def test_recall_hints_and_findings_are_the_same(pair):
    dice, checker, blocked = random.Random(1), gate.Gate.from_dict({"version": 1}), 0
    for _ in range(40):
        user, context, query = dice.choice(USERS), dice.choice(CONTEXTS), sentence(dice)
        draft, limit = f"Hello. {query} {sentence(dice)}", dice.choice([3, None])
        first, second = (
            (
                own.open(context).recall(query, limit=limit),
                own.open(context).recall(limit=limit),
                own.elsewhere(query, context=context),
            )
            for own in (scoped(memory, user) for memory in pair)
        )
        assert first == second and first[0]
        first, second = (checker.check(draft, to="project/a", memory=scoped(memory, user)) for memory in pair)
        assert first.findings == second.findings
        blocked += not first.ok
    assert blocked > 10


def test_a_backup_is_left_to_the_database(memory, tmp_path):
    memory.open("personal").add(PRICE)
    for ask in (memory.backup, lambda: memory.restore(tmp_path / "backup.db")):
        with pytest.raises(StoreError, match="pg_dump"):
            ask()


def test_the_databases_own_dump_restores_the_store_whole(store, postgres, postgres_url, tmp_path):
    def run(program, url, *arguments):
        server = ["--host", postgres.folder, "--port", str(postgres.port), "--username", "admin"]
        subprocess.run([programs() / program, *server, "--dbname", url.rpartition("/")[2], *arguments], check=True)

    run("pg_dump", postgres_url, "--schema", "gate", "--format", "custom", "--file", tmp_path / "memory.dump")
    run("pg_restore", url := postgres.new_database(), tmp_path / "memory.dump")
    restored = gate.Memory(url)
    assert restored.export() == gate.Memory(postgres_url).export()
    restored.for_user("ada").open("personal").add("Acme is late")
    assert len(restored.for_user("ada").open("personal").recall("Acme")) == 2


@pytest.mark.parametrize("user", [None, "ada"])
def test_another_analysers_index_loses_no_fact_and_a_recall_rebuilds_it(store, guard, client, user):
    client.execute("SET gate.realm = '*'; UPDATE gate.realms SET analyser = 'other'; DELETE FROM gate.postings")
    client.execute("UPDATE gate.filings SET anchors = '{}', marks = '{}', words = '{}', packed = 'other'")
    keys, guard, own = set(marks_of(PRICE)), scoped(guard, user), user or "owner"
    assert ids(guard.candidates(keys)) == f"{own} common"
    assert client.execute("SELECT DISTINCT analyser FROM gate.realms").fetchall() == [("other",)]
    fill(store, record("later", "personal", PRICE, user="bo"))
    assert ids(read(scoped(store, user), "search", Scope(["personal"]), "Acme", None, TODAY)) == own
    assert [(fact.id, fact.packed not in (b"", b"other")) for fact in guard.candidates(keys)] == [
        (own, True),
        ("common", True),
    ]
    assert ids(read(store.for_user("bo"), "search", Scope(["personal"]), "Acme", None, TODAY)) == "later bo"
