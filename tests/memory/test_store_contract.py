"""What every store must do. A new one joins by saying, in `LOCATIONS`, where a test may make an empty one."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from gate.audience.readers import Grant
from gate.detect.facts.window import marks_of
from gate.errors import StoreError, UsageError
from gate.memory.records import Carry, Keep, Record
from gate.memory.store import BACKENDS, backend_for
from gate.memory.values import Closure, Counts, Leave, Scope, Selector
from gate.policy.model import MemorySettings, StoreLocation

LOCATIONS = {
    "file": lambda request: str(request.getfixturevalue("tmp_path") / "memory.db"),
    "postgresql": lambda request: request.getfixturevalue("postgres_url"),
}
with_backups = pytest.mark.parametrize("location", ["file"], indirect=True)  # Postgres has its own
SETTINGS = MemorySettings({}, backup_days=7)
YESTERDAY, TODAY, LATER, LAST = "2030-01-09", "2030-01-10", "2030-06-30", "2031-01-01"
TIME = "2030-01-01T00:00:00Z"
PRICE = "Acme pays 41,500 a year"
CLOSURE = Closure("case/a", TODAY, LATER)


@pytest.fixture(params=BACKENDS)
def location(request):
    location = StoreLocation(LOCATIONS[request.param](request), required=False, foreign=False)
    assert backend_for(location) is BACKENDS[request.param]
    return location


@pytest.fixture
def store(location):
    return backend_for(location).open_store(location, SETTINGS)


@pytest.fixture
def guard(location):
    return backend_for(location).open_guard(location, SETTINGS)


def record(name, context="project/a", text="A walnut tree", **fields):
    return replace(Record(name, text, context, "chat", TIME, "intake", "sam", LAST), **fields)


def grant(name, context="project/a", fact=None, **fields):
    return replace(Carry(name, "project/b", context, fact, "a reason", TIME, LATER, "granted"), **fields)


def fill(store, *records, grants=()):
    with store.writing(create=True) as held:
        held.add(records)
        held.add_grants(grants)


def write(store, method, *arguments):
    with store.writing() as held:
        getattr(held, method)(*arguments)


def read(store, method, *arguments, **options):
    with store.reading() as held:
        return getattr(held, method)(*arguments, **options)


def ids(entries):
    return " ".join(entry.id for entry in entries)


def erase(store, chosen, grants=(), *, dry_run=False, ask_backups=True):
    return store.erase(lambda held: (held.records(chosen), list(grants)), dry_run=dry_run, ask_backups=ask_backups)


def backed_up(store, backup):
    return store.prepare_restore(backup, replace_damaged=False)


def test_a_new_store_reads_as_empty_and_only_a_write_that_says_so_creates_it(store):
    assert read(store, "records", Selector()) == []
    write(store, "revoke", [])
    assert not store.exists()
    fill(store, record("a"))
    assert store.exists()


def test_a_required_store_that_is_missing_is_an_error(location, guard):
    store = backend_for(location).open_store(location._replace(required=True), SETTINGS)
    for ask in (lambda: read(store, "grants"), lambda: guard.leave([], TODAY), lambda: store.backup(None, TODAY)):
        with pytest.raises(StoreError):
            ask()
    with store.reading(may_be_new=True) as held:
        assert held.grants() == []


def test_every_field_comes_back_as_written_also_through_a_pickled_store(store):
    kept = Keep("a name", "a reason", "ola", LAST)
    written = [record("a", text="Salı 'günü'; 100%\n雨", sensitive=True), record("b", preference="tone", keep=kept)]
    fill(store, *written, grants=[grant("g", fact="a")])
    copy = pickle.loads(pickle.dumps(store))
    assert (read(copy, "records", Selector()), read(copy, "grants")) == (written, [grant("g", fact="a")])


def test_a_failed_write_leaves_nothing(store):
    fill(store, record("a"))
    with pytest.raises(KeyError), store.writing() as held:
        held.add([record("b")])
        assert ids(held.records(Selector())) == "a b"
        raise KeyError
    assert ids(read(store, "records", Selector())) == "a"


@pytest.mark.parametrize("bad", [record("a"), record("c", ""), record("c", "work"), record("c", corrects="a")])
def test_a_repeated_id_a_missing_context_or_a_second_correction_is_refused_unquoted(store, bad):
    fill(store, record("a"), record("b", corrects="a"))
    with pytest.raises(StoreError) as caught:
        fill(store, record("good"), bad)
    assert "walnut" not in str(caught.value)
    assert ids(read(store, "records", Selector())) == "a b"


def test_writers_take_turns(store):
    def add_next(_):
        with store.writing(create=True) as held:
            held.add([record(str(len(held.records(Selector()))))])

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(add_next, range(8)))
    assert ids(read(store, "records", Selector())) == "0 1 2 3 4 5 6 7"


@pytest.mark.parametrize(
    ("chosen", "expected"),
    [
        (Selector(["a"]), "a b"),
        (Selector(["b", "typo"]), "a b"),
        (Selector([]), ""),
        (Selector(context="project/a"), "a b c"),
        (Selector(source="app"), "a b d"),
        (Selector(context="project/a", source="app"), "a b"),
        (Selector(["d"], "project/a"), ""),
    ],
)
def test_a_selector_gives_every_version_of_what_meets_all_its_conditions(store, chosen, expected):
    fill(store, record("a", source="app"), record("b", corrects="a"), record("c", "project/a/x"))
    fill(store, record("d", "project/ab", source="app"))
    assert ids(read(store, "records", chosen)) == expected


@pytest.mark.parametrize("query", [None, "walnut"])
@pytest.mark.parametrize(
    ("scope", "expected"),
    [
        (Scope(["project/a"]), "secret open"),
        (Scope([], ["project/a"]), "open"),
        (Scope([], facts={"secret": "project/a"}), "secret"),
        (Scope(["project/a"], without=["secret"]), "open"),
        (Scope([]), ""),
    ],
)
def test_a_search_stays_in_its_scope_however_many_records_lie_outside(store, query, scope, expected):
    outside = [record(f"other{number}", "project/a/x", "Walnut") for number in range(30)]
    fill(store, record("open"), record("secret", sensitive=True), *outside)
    assert ids(read(store, "search", scope, query, 2, TODAY)) == expected


@pytest.mark.parametrize("query", [None, "walnut"])
def test_a_search_gives_only_current_records(store, query):
    fill(store, record("today", until=TODAY), record("old"), record("new", corrects="old"))
    fill(store, record("ended", until=YESTERDAY), record("closed", "case/a"))
    write(store, "set_closure", "case/a", CLOSURE)
    for limit in (None, 2):
        assert ids(read(store, "search", Scope(["project/a", "case/a"]), query, limit, TODAY)) == "new today"


def test_a_search_ranks_by_shared_words_and_can_leave_out_the_distant(store):
    texts = {"best": "Walnut and quince orchards", "distant": "A good year", "none": "Parking permits"}
    fill(store, *(record(name, text=text) for name, text in texts.items()))
    question = Scope(["project/a"]), "a good walnut and quince orchard", None, TODAY
    assert ids(read(store, "search", *question)) == "best distant"
    assert ids(read(store, "search", *question, close_only=True)) == "best"
    assert read(store, "search", Scope(["project/a"]), "", None, TODAY) == []


def test_a_labelled_record_moves_to_its_context_once(store):
    fill(store, record("a", "unlabelled"))
    write(store, "label", [record("a", "unlabelled")], "personal", LATER)
    labelled = [record("a", "personal", until=LATER)]
    assert read(store, "search", Scope(["personal"]), "walnut", None, TODAY) == labelled
    with pytest.raises(StoreError):
        write(store, "label", labelled, "public", LATER)


def test_closing_a_case_hides_it_and_brings_its_end_forward_until_it_is_reopened(store):
    fill(store, record("a", "case/a/internal"), record("b", "case/ab"), record("c"))
    write(store, "set_closure", "case/a", CLOSURE)
    assert read(store, "cases") == {"case/a": CLOSURE, "case/ab": None}
    assert read(store, "cases", ["case/a", "case/typo"]) == {"case/a": CLOSURE}
    assert read(store, "open_contexts", ["case/a"]) == ["case/ab"]
    assert [one.until for one in read(store, "records", Selector())] == [LATER, LAST, LAST]
    write(store, "set_closure", "case/a", None)
    assert {"case/a/internal", "case/ab"} <= set(read(store, "open_contexts", ["case"]))
    assert read(store, "records", Selector(["a"]))[0].until == LAST


def test_an_export_has_one_contexts_entries_as_they_were_written(store):
    inner = record("a", "case/a/internal")
    fill(store, inner, record("b"), grants=[grant("g", "case/a/internal"), grant("h")])
    write(store, "set_closure", "case/a", CLOSURE)
    batch = read(store, "export", "case/a/internal")
    assert (batch.ids(), batch.records[0][1], list(batch.closures)) == (["a", "g"], inner, [CLOSURE])
    assert read(store, "export", None).ids() == ["a", "b", "g", "h"]
    assert list(read(store, "export", "project/a").closures) == []


def test_an_expired_correction_takes_the_earlier_versions_unless_the_fact_is_kept(store):
    fill(store, record("a"), record("b", corrects="a", until=YESTERDAY), record("c", until=TODAY))
    assert ids(read(store, "expired", TODAY)) == "a b"
    write(store, "keep", "a", Keep("a name", "a reason", "ola", LATER))
    assert read(store, "expired", TODAY) == []
    assert [one.until for one in read(store, "records", Selector(["a"]))] == [LATER, LATER]


def test_recall_and_a_check_are_given_the_same_leave_and_only_what_holds_today(store, guard):
    versions = record("a"), record("b", corrects="a"), record("c", corrects="b", sensitive=True)
    valid = [grant("fact", fact="a"), grant("whole", until=TODAY)]
    void = [grant("ended", until=YESTERDAY), grant("no", state="declined"), grant("revoked"), grant("shut", "case/a")]
    fill(store, *versions, record("d", "case/a"), grants=[*valid, *void, grant("theirs", to="project/c")])
    write(store, "revoke", ["revoked"])
    write(store, "set_closure", "case/a", CLOSURE)
    given = [("a", "fact"), ("b", "fact"), (None, "whole")]
    expected = [Leave(Grant("project/b", "project/a", fact), name) for fact, name in given]
    assert read(store, "leave", ["project/b"], TODAY) == guard.leave(["project/b"], TODAY) == expected
    assert ids(read(store, "grants", "project/c")) == "theirs"
    assert store.gone(["revoked", "fact"]) == {"revoked"}


def test_preferences_travel_only_by_the_setting_and_never_to_a_shared_context(location, store, guard):
    fill(store, record("a", "personal", preference="tone"), record("b", "personal", preference="tone", sensitive=True))
    travelling = backend_for(location).open_guard(location, SETTINGS._replace(preferences_travel=True))
    assert travelling.leave(["project/b", "shared/x"], TODAY) == [Leave(Grant("project/b", "personal", "a"), None)]
    assert guard.leave(["project/b"], TODAY) == []


def test_a_record_is_a_candidate_from_its_writing_to_its_erasure_current_or_not(store, guard):
    fill(store, record("other"))
    assert guard.candidates(set(marks_of(PRICE))) == []
    fill(store, record("a", "case/a", PRICE, until=YESTERDAY, sensitive=True), record("b", "case/a", corrects="a"))
    write(store, "set_closure", "case/a", CLOSURE)
    assert [one[:4] for one in guard.candidates(set(marks_of(PRICE)))] == [(PRICE, "case/a", "a", True)]
    erase(store, Selector(["a"]))
    assert guard.candidates(set(marks_of(PRICE))) == []


def test_counts(store):
    fill(store, record("a", "personal", "Owes 900"), record("b", "shared/x", "owes 900"), record("c", "personal"))
    fill(store, record("d", "unlabelled", until=YESTERDAY), record("e", until=YESTERDAY))
    assert read(store, "counts", TODAY) == Counts(records=5, unlabelled=1, expired=2, personal_in_shared=1)


def test_erasure_reaches_the_store_and_its_log_but_a_dry_run_does_not(store):
    doomed = record("a", "case/a")
    fill(store, doomed, record("b"), grants=[grant("g", "case/a", "a")])
    store.log(TODAY, "recall", records=["a", "b"], grants=["g"])
    assert erase(store, Selector(["a"]), ["g"], dry_run=True) == ([doomed], ["g"], [])
    assert (read(store, "export", None).ids(), store.gone("abg")) == (["a", "b", "g"], set())
    assert erase(store, Selector(["a"]), ["g"]) == ([doomed], ["g"], [])
    assert (read(store, "export", None).ids(), read(store, "cases"), store.gone("abg")) == (["b"], {}, {"a", "g"})
    assert [(event["records"], event["grants"]) for event in store.events()] == [(["b"], [])]


@with_backups
def test_erasure_reaches_the_backups_but_a_dry_run_does_not(store):
    doomed = record("a", "case/a")
    fill(store, doomed, record("b"), grants=[grant("g", "case/a", "a")])
    backup = store.backup(None, TODAY)
    assert erase(store, Selector(["a"]), ["g"], dry_run=True) == ([doomed], ["g"], [backup])
    assert (backed_up(store, backup).ids(), store.gone("abg")) == (["a", "b", "g"], set())
    assert erase(store, Selector(["a"]), ["g"]) == ([doomed], ["g"], [backup])
    assert read(store, "export", None).ids() == backed_up(store, backup).ids() == ["b"]


@pytest.mark.parametrize(("ask_backups", "left"), [(True, []), (False, ["a"])])
@with_backups
def test_a_backup_is_asked_for_its_own_choice_only_on_request(store, ask_backups, left):
    fill(store, record("a", "unlabelled"))
    backup = store.backup(None, TODAY)
    write(store, "label", [record("a", "unlabelled")], "personal", LATER)
    erase(store, Selector(context="unlabelled"), ask_backups=ask_backups)
    assert backed_up(store, backup).ids() == left


@with_backups
def test_a_restore_is_not_given_what_was_revoked_or_closed_since(store):
    fill(store, record("a", "case/a"), grants=[grant("g"), grant("h")])
    backup = store.backup(None, TODAY)
    write(store, "revoke", ["g"])
    write(store, "set_closure", "case/a", CLOSURE)
    batch = backed_up(store, backup)
    assert (batch.ids(), list(batch.closures)) == (["a", "h"], [CLOSURE])


@with_backups
def test_backups_expire_by_the_setting(store):
    fill(store, record("a"))
    backup = store.backup(None, TODAY)
    assert store.expire("2030-01-18", dry_run=True) == [backup]
    assert [store.expire(day, dry_run=False) for day in ("2030-01-17", "2030-01-18", LATER)] == [[], [backup], []]


def test_events_expire_after_a_year(store, guard):
    fill(store, record("a"))
    assert store.log("2029-01-01", "refused") and guard.log(TODAY, "stopped", findings=2)
    store.expire(TODAY, dry_run=True)
    assert len(store.events()) == 2
    store.expire(TODAY, dry_run=False)
    assert store.events() == [{"day": TODAY, "event": "stopped", "findings": 2}]


def test_vectors_are_kept_by_record_and_embedder(store, guard):
    fill(store, record("m1"), record("m2"))
    assert read(store, "vectors", "small", ["m1"]) == guard.vectors("small", ["m1"]) == {}
    write(store, "set_vectors", "small", {"m1": b"old", "m2": b"\0\xff"})
    write(store, "set_vectors", "small", {"m1": b"new"})
    write(store, "set_vectors", "large", {"m1": b"other"})
    assert read(store, "vectors", "small", ["m1", "m2", "m3"]) == {"m1": b"new", "m2": b"\0\xff"}
    assert guard.vectors("small", ["m2"]) == {"m2": b"\0\xff"}
    assert guard.vectors("large", ["m1", "m2"]) == {"m1": b"other"}
    write(store, "drop_vectors")
    assert guard.vectors("small", ["m1"]) == guard.vectors("large", ["m1"]) == {}


def test_a_vector_goes_with_its_record_and_cannot_be_written_after_it(store, guard):
    fill(store, record("m1"), record("m2"))
    for embedder in ("small", "large"):
        write(store, "set_vectors", embedder, {"m1": b"one", "m2": b"two"})
    erase(store, Selector(["m1"]))
    write(store, "set_vectors", "small", {"m1": b"late"})
    assert guard.vectors("small", ["m1", "m2"]) == guard.vectors("large", ["m1", "m2"]) == {"m2": b"two"}


def test_a_labelled_record_keeps_its_vector(store, guard):
    fill(store, unlabelled := record("m1", "unlabelled"))
    write(store, "set_vectors", "small", {"m1": b"one"})
    write(store, "label", [unlabelled], "personal", LAST)
    assert guard.vectors("small", ["m1"]) == {"m1": b"one"}


def test_the_guard_lists_every_fact_and_its_revision_follows_each_change(store, guard):
    fill(store, record("m1", until=YESTERDAY), unlabelled := record("m2", "unlabelled", PRICE, sensitive=True))
    assert [fact[:4] for fact in guard.facts()] == [
        ("A walnut tree", "project/a", "m1", False),
        (PRICE, "unlabelled", "m2", True),
    ]
    for change in (
        lambda: fill(store, record("m3", corrects="m1")),
        lambda: write(store, "label", [unlabelled], "personal", LAST),
        lambda: write(store, "set_vectors", "small", {"m1": b"one"}),
        lambda: erase(store, Selector(["m2"])),
    ):
        before = guard.revision()
        read(store, "grants")
        assert guard.revision() == before
        change()
        assert guard.revision() != before
    assert ids(guard.facts()) == "m1 m3"


@pytest.fixture
def peopled(store):
    """The same words from the store's owner, two users whose ids differ in case, and in a common context."""
    for name, user in (("owner", None), ("ada", "ada"), ("Ada", "Ada")):
        own = [
            record(f"{name}-1", "personal", PRICE, user=user),
            record(f"{name}-2", f"project/{name.lower()}", PRICE, user=user, until=YESTERDAY),
            record(f"{name}-3", "shared/x", PRICE, user=user, preference="tone"),
        ]
        fill(store.for_user(user) if user else store, *own, grants=[grant(f"{name}-g", "personal", user=user)])
    fill(store.for_user("Ada"), record("common", "shared/x", PRICE))
    return store


def scoped(whole, user):
    return whole.for_user(user) if user else whole


SEEN = [
    (None, "owner-1 owner-2 owner-3 common"),
    ("ada", "ada-1 ada-2 ada-3 common"),
    ("Ada", "Ada-1 Ada-2 Ada-3 common"),
    ("a newcomer", "common"),
]
EVERYONE = "owner-1 owner-2 owner-3 ada-1 ada-2 ada-3 Ada-1 Ada-2 Ada-3 common"


@pytest.mark.parametrize(("user", "seen"), SEEN)
def test_a_scope_reads_and_guards_its_own_records_and_the_common_ones(peopled, guard, user, seen):
    store, guard = pickle.loads(pickle.dumps(scoped(peopled, user))), scoped(guard, user)
    assert store.user == user
    assert ids(read(store, "records", Selector())) == ids(read(store, "records", Selector(EVERYONE.split()))) == seen
    assert ids(read(store, "records", Selector(source="chat"))) == seen
    assert ids(guard.facts()) == ids(guard.candidates(set(marks_of(PRICE)))) == seen
    contexts = {one.context for one in read(store, "records", Selector())}
    assert sorted(read(store, "open_contexts", ["p", "shared", "shared/x"])) == sorted(contexts)


@pytest.mark.parametrize("query", [None, "Acme"])
@pytest.mark.parametrize(("user", "seen"), SEEN)
def test_a_search_finds_nothing_of_anothers_even_by_its_id(peopled, user, seen, query):
    current = [name for name in reversed(seen.split()) if not name.endswith("2")]
    by_id = {"owner-1": "personal", "ada-1": "personal", "Ada-1": "personal"}
    for scope in (Scope(["personal", "shared/x"]), Scope([], ["shared/x"], by_id)):
        for limit in (None, 2):
            found = read(scoped(peopled, user), "search", scope, query, limit, TODAY)
            assert ids(found).split() == current[:limit]


def test_a_store_that_has_never_had_a_user_gives_one_only_the_common_records(store, guard):
    fill(store, record("a", "personal", PRICE), record("b", "public", PRICE), grants=[grant("g")])
    ada = store.for_user("ada")
    assert ids(read(ada, "records", Selector())) == ids(guard.for_user("ada").candidates(set(marks_of(PRICE)))) == "b"
    assert read(ada, "grants") == read(ada, "export", None).ids() == read(store, "records", Selector(user="ada")) == []


def test_only_the_whole_store_reaches_other_users(peopled):
    ada = peopled.for_user("ada")
    assert ids(read(peopled, "records", Selector(everyone=True))) == EVERYONE
    assert ids(read(peopled, "records", Selector(context="personal", user="Ada"))) == "Ada-1"
    assert ids(read(ada, "records", Selector(everyone=True))) == "ada-1 ada-2 ada-3 common"
    assert ids(read(ada, "records", Selector(user="ada"))) == "ada-1 ada-2 ada-3"
    assert read(ada, "records", Selector(user="Ada")) == []
    assert ids(read(peopled, "grants")) == "owner-g"
    assert ids(read(peopled, "grants", everyone=True)) == "owner-g ada-g Ada-g"
    assert read(ada, "grants", everyone=True) == [grant("ada-g", "personal", user="ada")]
    assert ada.for_user("ada").user == "ada"
    with pytest.raises(UsageError):
        ada.for_user("Ada")


def test_export_expiry_and_counts_are_everyones_or_one_users(peopled):
    ada = peopled.for_user("ada")
    fill(ada, record("case", "case/a"))
    write(ada, "set_closure", "case/a", CLOSURE)
    assert read(peopled, "export", None).ids() == [*EVERYONE.split(), "case", "owner-g", "ada-g", "Ada-g"]
    own = read(ada, "export", None)
    assert (own.ids(), list(own.closures)) == (["ada-1", "ada-2", "ada-3", "ada-g"], [])
    assert read(ada, "export", "personal").ids() == ["ada-1", "ada-g"]
    assert read(peopled.for_user("Ada"), "cases") == {"case/a": CLOSURE}
    assert ids(read(peopled, "expired", TODAY)) == "owner-2 ada-2 Ada-2"
    assert ids(read(ada, "expired", TODAY)) == "ada-2"
    assert (read(peopled, "counts", TODAY), read(ada, "counts", TODAY)) == (Counts(11, 0, 3, 3), Counts(5, 0, 1, 1))


@pytest.mark.parametrize(("user", "name"), [(None, "owner"), ("ada", "ada")])
def test_grants_and_preferences_give_leave_in_their_own_scope_alone(location, store, user, name):
    for one, whose in (("owner", None), ("ada", "ada"), ("bo", "bo")):
        liking = record(one, "personal", preference="tone", user=whose)
        fill(store, liking, grants=[grant(f"{one}-g", "personal", user=whose)])
    settings, backend = SETTINGS._replace(preferences_travel=True), backend_for(location)
    whole, liking = Grant("project/b", "personal", None), Grant("project/b", "personal", name)
    expected = [Leave(whole, f"{name}-g"), Leave(liking, None)]
    assert scoped(backend.open_guard(location, settings), user).leave(["project/b"], TODAY) == expected
    assert read(scoped(backend.open_store(location, settings), user), "leave", ["project/b"], TODAY) == expected


@pytest.mark.parametrize(
    ("user", "records", "grants"),
    [
        ("ada", [record("new", user="Ada")], []),
        ("ada", [record("new")], []),
        ("ada", [record("new", "public", preference="tone")], []),
        ("ada", [record("new", "public", user="ada")], []),
        (None, [record("new", "public", user="ada")], []),
        ("ada", [record("new", "personal", user="ada", corrects="Ada-1")], []),
        ("ada", [record("new", "personal", user="ada", corrects="owner-1")], []),
        (None, [record("new", "personal", corrects="ada-1")], []),
        ("ada", [], [grant("new")]),
        ("ada", [], [grant("new", user="Ada")]),
    ],
)
def test_an_entry_with_the_wrong_user_is_refused(peopled, user, records, grants):
    with pytest.raises(StoreError):
        fill(scoped(peopled, user), *records, grants=grants)
    assert "new" not in read(peopled, "export", None).ids()


def test_a_user_changes_nothing_of_anothers_by_its_id(peopled):
    fill(peopled, loose := record("loose", "unlabelled", user="Ada"))
    write(peopled, "set_vectors", "small", {"Ada-1": b"theirs", "ada-1": b"own", "common": b"all"})
    ada, before = peopled.for_user("ada"), read(peopled, "export", None)
    write(ada, "keep", "Ada-1", Keep("a name", "a reason", "ola", LATER))
    write(ada, "revoke", ["Ada-g", "owner-g"])
    write(ada, "label", [loose], "public", LATER)
    write(ada, "set_vectors", "small", {"Ada-1": b"forged"})
    assert read(ada, "vectors", "small", EVERYONE.split()) == {"ada-1": b"own", "common": b"all"}
    write(ada, "drop_vectors")
    assert (read(peopled, "export", None), peopled.gone(["Ada-g", "owner-g"])) == (before, set())
    assert read(peopled, "vectors", "small", EVERYONE.split()) == {"Ada-1": b"theirs", "common": b"all"}


@pytest.mark.parametrize(("context", "user"), [("personal", "ada"), ("shared/x", None)])
def test_a_labelled_record_stays_its_users_unless_it_becomes_common(store, guard, context, user):
    ada = store.for_user("ada")
    fill(ada, loose := record("a", "unlabelled", PRICE, user="ada"))
    write(ada, "label", [loose], context, LATER)
    labelled = record("a", context, PRICE, until=LATER, user=user)
    assert read(ada, "search", Scope([context]), "Acme", None, TODAY) == [labelled]
    assert ids(guard.for_user("ada").candidates(set(marks_of(PRICE)))) == "a"
    assert ids(guard.for_user("bo").candidates(set(marks_of(PRICE)))) == ("" if user else "a")


def test_a_users_revision_follows_their_own_and_the_common_records_alone(peopled, guard):
    ada, bo, guard = peopled.for_user("ada"), peopled.for_user("bo"), guard.for_user("ada")
    for follows, change in (
        (False, lambda: fill(bo, record("b", user="bo"))),
        (False, lambda: write(bo, "set_vectors", "small", {"b": b"one"})),
        (False, lambda: erase(peopled, Selector(user="bo"))),
        (True, lambda: fill(ada, record("a", user="ada"))),
        (True, lambda: write(peopled, "set_vectors", "small", {"a": b"one"})),
        (True, lambda: write(ada, "drop_vectors")),
        (True, lambda: fill(bo, record("c", "public"))),
        (True, lambda: erase(ada, Selector(["a"]))),
        (True, lambda: erase(peopled, Selector(user="ada"))),
    ):
        before = guard.revision()
        change()
        assert (guard.revision() != before) == follows


def test_a_user_erases_in_their_own_scope(peopled):
    assert ids(erase(peopled.for_user("ada"), Selector(context="personal"))[0]) == "ada-1"
    assert ids(read(peopled, "records", Selector(context="personal", everyone=True))) == "owner-1 Ada-1"


@with_backups
def test_a_user_erases_in_their_own_scope_also_in_backups(peopled):
    backup = peopled.backup(None, TODAY)
    assert ids(erase(peopled.for_user("ada"), Selector(context="personal"))[0]) == "ada-1"
    assert {"owner-1", "ada-1", "Ada-1"} - set(backed_up(peopled, backup).ids()) == {"ada-1"}


def test_a_common_record_takes_everyones_grants_along_without_naming_them(peopled):
    fill(peopled, grants=[grant("theirs", "shared/x", "common", user="Ada")])
    assert erase(peopled.for_user("ada"), Selector(["common"]))[1] == []
    assert (ids(read(peopled.for_user("Ada"), "grants")), peopled.gone(["theirs"])) == ("Ada-g", {"theirs"})


def test_a_users_events_are_theirs_until_they_are_erased(peopled, guard):
    ada = peopled.for_user("ada")
    assert peopled.log(TODAY, "refused") and peopled.for_user("Ada").log(TODAY, "refused")
    assert guard.for_user("ada").log(TODAY, "stopped") and ada.log(TODAY, "refused")
    assert ada.events() == [{"day": TODAY, "event": "stopped"}, {"day": TODAY, "event": "refused"}]
    everyones = peopled.events()
    peopled.erase(lambda held: ([], []), dry_run=False, ask_backups=True, user="ada")
    assert (ada.events(), len(peopled.for_user("Ada").events())) == ([], 1)
    assert peopled.events() == everyones and len(everyones) == 4
