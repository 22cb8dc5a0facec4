"""One user's memory, through the public API. The contract suite has what a store itself must do."""

import json
import pickle
from dataclasses import replace
from pathlib import Path

import pytest

import gate

ADA, BO = "ada@tenant-7", "Bo Ålander"
FACT, OTHER, COMMON = "Sees the cardiologist on Tuesdays", "Owes a cousin 9,000", "The office moves to Narvik"
FAR = "2099-01-01"
GRANT = {"entry": "grant", "to": "project/a", "reason": "asked", "until": FAR, "state": "granted"}


@pytest.fixture
def ada(memory):
    return memory.for_user(ADA)


@pytest.fixture
def bo(memory):
    return memory.for_user(BO)


@pytest.fixture
def jsonl(write):
    return lambda *rows: write("rows.jsonl", "".join(json.dumps(row) + "\n" for row in rows))


def texts(records):
    return [record.text for record in records]


def refusal(call, *arguments, **options):
    with pytest.raises(gate.GateError) as caught:
        call(*arguments, **options)
    return type(caught.value), str(caught.value)


@pytest.mark.parametrize(
    ("context", "preference", "user"),
    [
        ("personal", None, ADA),
        ("project/site", None, ADA),
        ("unlabelled", None, ADA),
        ("shared/internal", "tone", ADA),
        ("case/acme", "format", ADA),
        ("shared/internal", None, None),
        ("case/acme", None, None),
        ("public", None, None),
    ],
)
def test_a_record_is_its_writers_or_common(memory, ada, bo, context, preference, user):
    written = pickle.loads(pickle.dumps(ada)).open(context).add(FACT, preference=preference)
    assert (written.user, ada.history()) == (user, [written])
    assert bo.history() == memory.history() == ([] if user else [written])
    assert ADA not in repr(written)


@pytest.mark.parametrize("id", ["", None, 7, b"ada", " ada", "ada\n", "a\0b", "\ud800", "a" * 501])
def test_a_bad_id_is_refused_and_never_means_everyone(memory, id):
    memory.open("personal").add(FACT)
    assert "id" in refusal(memory.for_user, id)[1]
    refusal(memory.forget, user=id)
    assert texts(memory.history()) == [FACT]


def test_anothers_id_is_as_an_unknown_one(memory, ada, bo):
    ada.open("personal").add(COMMON)
    theirs = [one.open(context).add(FACT).id for one in (bo, memory) for context in ("personal", "unlabelled")]
    theirs.append(bo.carry(theirs[0], to="project/a", reason="asked", until=FAR).id)
    theirs.append(bo.forget(bo.open("personal").add(OTHER).id).records[0].id)
    before, handle = memory.export(), ada.open("personal")
    for call in (
        ada.history,
        ada.forget,
        ada.revoke,
        handle.history,
        handle.forget,
        lambda id: handle.correct(id, OTHER),
        lambda id: ada.label(id, context="personal"),
        lambda id: ada.keep(id, name="a", reason="b", owner="c", until=FAR),
        lambda id: ada.carry(id, to="project/a", reason="asked", until=FAR),
    ):
        assert {refusal(call, id) for id in theirs} == {refusal(call, "m000000000000")}
    assert memory.export() == before


def test_a_scope_is_no_way_to_the_whole_store(memory, ada, bo):
    bo.open("personal").add(FACT)
    backup = memory.backup()
    assert refusal(ada.for_user, BO) == refusal(ada.forget, user=BO) == refusal(ada.forget, user="nobody")
    assert refusal(ada.backup) == refusal(ada.restore, backup)
    assert ada.forget(context="personal").records == memory.forget(context="personal").records == ()
    assert texts(bo.history()) == [FACT]


def test_hints_grants_and_preferences_stay_with_their_user(policy):
    memory = policy("preferences_travel = true")
    ada, bo = memory.for_user(ADA), memory.for_user(BO)
    fact, common = ada.open("personal").add(FACT), ada.open("shared/internal").add(COMMON)
    ada.open("personal").add("Likes short answers", preference="tone")
    hinted = [[hint.id for hint in one.elsewhere("cardiologist", context="project/a")] for one in (ada, bo, memory)]
    assert hinted == [[fact.id], [], []]
    bo.carry(context="personal", to="project/a", reason="asked", until=FAR)
    given = ada.carry(common.id, to="project/a", reason="asked", until=FAR)
    bo.carry(common.id, to="project/a", reason="no", until=FAR, granted=False)
    recalled = [texts(one.open("project/a").recall()) for one in (ada, bo, memory)]
    assert recalled == [["Likes short answers", COMMON], [], []]
    assert (given.user, ada.grants(), memory.grants()) == (ADA, [given], [])


def test_a_correction_keeps_the_user_of_its_fact(ada, bo):
    own, common = ada.open("personal").add(FACT), ada.open("public").add(COMMON)
    assert ada.open("personal").correct(own.id, OTHER).user == ADA
    assert "common" in refusal(bo.open("public").correct, common.id, OTHER, preference="tone")[1]
    assert bo.open("public").correct(common.id, "The office stays").user is None
    assert texts(ada.open("personal").recall()) == ["The office stays", OTHER]


def test_a_fact_that_is_partly_a_preference_is_not_labelled_as_common(ada):
    first = ada.open("unlabelled").add(FACT)
    ada.open("unlabelled").correct(first.id, OTHER, preference="tone")
    refusal(ada.label, first.id, context="public")
    assert [record.user for record in ada.label(first.id, context="personal")] == [ADA, ADA]


def test_a_closed_case_hides_each_users_preferences_in_it(ada, bo):
    ada.open("case/acme").add("Likes short answers", preference="tone")
    bo.open("case/acme").add(COMMON)
    bo.close_case("case/acme")
    assert ada.open("case/acme").recall().closed
    refusal(ada.open("case/acme").add, "Likes tables", preference="format")


def test_a_user_purges_their_own_and_the_whole_store_everyones(memory, ada, bo, on_day):
    for one, text in ((ada, FACT), (bo, OTHER)):
        one.open("personal").add(text)
        one.carry(context="personal", to="project/a", reason="asked", until=on_day(1))
    ada.open("public").add(COMMON)
    kept = bo.keep(bo.open("personal").add("Has a dog").id, name="dog", reason="asked", owner="bo", until=FAR)
    backup = memory.backup()
    on_day(800)
    own, rest = ada.purge(), memory.purge()
    assert (texts(own.records), len(own.grants), own.expired_backups) == ([FACT], 1, ())
    assert (texts(rest.records), len(rest.grants), rest.expired_backups) == ([OTHER, COMMON], 1, (backup,))
    assert bo.history() == [kept]


def test_an_audit_counts_one_user_or_everyone(memory, ada, bo):
    grants = []
    for one in (ada, bo):
        one.open("personal").add(FACT)
        grants.append(one.carry(context="personal", to="project/a", reason="asked", until=FAR).id)
        one.open("project/a").recall()
    refusal(bo.open("personal").recall, context="project/a")
    figures = [(a.records, a.recalls, a.recalls_outside_context, a.grant_uses) for a in (ada.audit(), memory.audit())]
    assert figures == [(1, 1, 0, {grants[0]: 1}), (2, 2, 1, dict.fromkeys(grants, 1))]


def populate(memory):
    """Give two users and the store's owner the same entries, and return the common record."""
    common = memory.for_user(ADA).open("shared/internal").add(COMMON)
    for one, place in ((memory.for_user(ADA), "Zanzibar"), (memory.for_user(BO), "Oslo"), (memory, "Oslo")):
        first = one.open("personal").add(FACT)
        one.open("personal").correct(first.id, f"Sees the cardiologist in {place}")
        one.open(f"project/{place.lower()}").add(OTHER)
        one.open("shared/internal").add("Likes short answers", preference="tone")
        for fact in (first, common):
            one.carry(fact.id, to="project/a", reason=f"asked in {place}", until=FAR)
        one.carry(context="personal", to="project/b", reason=f"asked in {place}", until=FAR)
        one.open("project/a").recall()
    return common


@pytest.mark.parametrize("by_herself", [False, True])
def test_a_forgotten_user_is_in_no_file_and_no_restore_brings_her_back(memory, ada, bo, tmp_path, by_herself):
    common = populate(memory)
    with memory._store.writing() as held:
        held.set_vectors("small", {record.id: b"vector of " + record.text.encode() for record in ada.history()})
    memory.backup()
    moved = Path(memory.backup(tmp_path / "one.db")).rename(tmp_path / "moved.db")
    theirs, hers = bo.export(), [json.loads(line)["id"] for line in ada.export().splitlines()]

    def traces():
        stored = b"".join(path.read_bytes() for path in Path(memory.path).parent.iterdir()).lower()
        marks = (ADA, str(gate.memory.users.tag_of(ADA)), "zanzibar", *hers)
        return [mark for mark in marks if mark.encode() in stored]

    eraser = ada if by_herself else memory
    planned = eraser.forget(user=ADA, dry_run=True)
    assert len(traces()) == 3 + 7
    assert eraser.forget(user=ADA) == planned
    assert ([record.id for record in planned.records] + list(planned.grants), traces()) == (hers, [])
    assert memory.restore(moved).added == {}
    assert (ada.export(), ada.history(), bo.export()) == ("", [common], theirs)
    assert memory.forget(user=ADA).records == ()


def test_the_whole_store_forgets_any_id_and_part_of_a_user(memory, ada, bo):
    populate(memory)
    theirs = bo.export()
    by_context = memory.forget(user=ADA, context="personal")
    assert (len(by_context.records), len(by_context.grants)) == (2, 2)
    assert texts(memory.forget(ada.history(context="project")[0].id).records) == [OTHER]
    assert (texts(ada.history()), bo.export()) == ([COMMON, "Likes short answers"], theirs)


@pytest.mark.parametrize("form", ["jsonl", "csv"])
def test_an_export_moves_the_store_whole(memory, write, tmp_path, form):
    populate(memory)
    for id in ("=1+1", "'quoted'", 'a,"b";c', "007", "ADA@tenant-7"):
        memory.for_user(id).open("personal").add(FACT)
    path, other = write(f"all.{form}", memory.export(format=form)), gate.Memory(tmp_path / "other.db")
    assert other.import_file(path).notices == ()
    assert other.import_file(path).added == {}
    assert other.export() == memory.export()


def test_a_backup_restores_every_user(memory, tmp_path):
    populate(memory)
    other = gate.Memory(tmp_path / "other.db")
    other.restore(memory.backup())
    assert other.export() == memory.export()


def test_an_export_without_users_has_no_such_column(memory, ada):
    ada.open("public").add(COMMON)
    memory.carry(context="personal", to="project/a", reason="asked", until=FAR)
    assert '"user"' not in memory.export() + memory.export(format="csv")


@pytest.mark.parametrize("scoped", [False, True])
def test_a_users_export_is_hers_alone_and_imports_once(memory, ada, write, tmp_path, scoped):
    populate(memory)
    rows, path = list(map(json.loads, ada.export().splitlines())), write("ada.jsonl", ada.export())
    assert [row["user"] for row in rows] == [ADA] * 7
    assert (ada.import_file(path).present, len(ada.grants())) == (4, 3)
    other = gate.Memory(tmp_path / "other.db")
    importer = other.for_user(ADA) if scoped else other
    first, second = importer.import_file(path), importer.import_file(path)
    assert (sum(first.added.values()), first.grants, second.added, second.grants) == (4, 2, {}, 0)
    assert texts(other.for_user(ADA).open("project/a").recall()) == ["Sees the cardiologist in Zanzibar"]


def test_an_import_in_a_scope_neither_touches_nor_detects_another(memory, ada, bo, jsonl, tmp_path):
    fact, other = bo.open("personal").add(FACT), bo.open("unlabelled").add(OTHER)
    given = bo.carry(fact.id, to="project/a", reason="asked", until=FAR)
    gone = bo.forget(bo.open("personal").add(COMMON).id).records[0]
    row = {"context": "personal", "time": "2026-01-01"}
    path = jsonl(
        row | {"id": "new", "text": "Is in good health", "corrects": fact.id},
        row | {"id": other.id, "text": OTHER},
        row | {"id": gone.id, "text": FACT},
        row | GRANT | {"id": given.id},
    )
    theirs, alone = bo.export(), gate.Memory(tmp_path / "alone.db").for_user(ADA)
    assert ada.import_file(path) == alone.import_file(path)
    assert (ada.export(), bo.export()) == (alone.export(), theirs)
    assert texts(bo.open("personal").recall()) == [FACT]


@pytest.mark.parametrize("user", [BO, "nobody", " ", ["ada"], False])
def test_an_import_in_a_scope_refuses_a_row_of_anyone_else(ada, bo, jsonl, user):
    bo.open("personal").add(FACT)
    assert "line 2" in refusal(ada.import_file, jsonl({"text": OTHER}, {"text": FACT, "user": user}))[1]
    assert ada.history() == []


def test_an_import_finds_duplicates_and_labels_within_each_user(memory, ada, bo, jsonl):
    rows = [{"text": FACT, "user": user} for user in (ADA, BO, None, 7, ADA)]
    assert memory.import_file(jsonl(*rows)).added == {"unlabelled": 4}
    assert memory.import_file(jsonl(rows[0]), context="personal").labelled == 1
    assert bo.import_file(jsonl(rows[1]), context="public").labelled == 1
    assert ada.import_file(jsonl(rows[0]), context="public").present == 1
    held = [(row.get("user"), row["context"]) for row in map(json.loads, memory.export().splitlines())]
    assert held == [(ADA, "personal"), (None, "public"), (None, "unlabelled"), ("7", "unlabelled")]


def test_an_import_cannot_join_two_users_entries(memory, bo, jsonl):
    fact = bo.open("personal").add(FACT)
    theirs, row = json.loads(bo.export()), {"context": "personal", "user": ADA}
    given = row | GRANT | {"id": "g1", "fact": fact.id}
    for bad in (row | {"text": OTHER, "corrects": fact.id}, given):
        assert "line 2" in refusal(memory.import_file, jsonl(theirs, bad))[1]
    assert memory.export() == bo.export()


def test_a_record_keeps_its_user_through_a_pickle(ada):
    record = ada.open("personal").add(FACT)
    assert pickle.loads(pickle.dumps(record)) == record != replace(record, user=None)


@pytest.mark.every_store
def test_a_scope_erases_a_common_record_only_by_naming_it_or_its_context(memory, ada, bo):
    ada.open("personal").add(FACT, source="chat")
    common = [bo.open("shared/internal").add(text, source="chat") for text in (COMMON, OTHER)]
    with pytest.raises(gate.UsageError, match="common to all users"):
        ada.forget([record.id for record in ada.history()])
    assert texts(ada.forget(source="chat").records) == [FACT]
    assert ada.forget(context="shared", user=ADA).records == ()
    assert memory.history() == common
    assert texts(ada.forget(common[0].id).records) == [COMMON]
    ada.open("shared/internal").forget(common[1].id)
    assert memory.history() == []
