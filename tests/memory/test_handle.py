import pickle
import sqlite3
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest

import gate
from gate.errors import StoreError, UsageError

pytestmark = pytest.mark.every_store

HOSPITAL = "in hospital on Tuesday afternoons"
PRICE = "Acme pays 41,500 a year"


def texts(records):
    return [record.text for record in records]


def test_a_personal_fact_is_recalled_nowhere_else_and_blocks_a_draft_to_the_team(memory):
    record = memory.open("personal").add(HOSPITAL)
    assert texts(memory.open("personal").recall("hospital")) == [HOSPITAL]
    for context in ("project/roadmap", "shared/internal"):
        assert texts(memory.open(context).recall("hospital")) == texts(memory.open(context).recall()) == []
    report = gate.check(f"I can't join, I am {HOSPITAL}.", to="team")
    assert [(f.action, f.rule, f.source) for f in report.findings] == [("block", "fact.exact", record.id)]


def test_asking_creates_nothing(home):
    memory = gate.Memory()
    assert texts(memory.open("personal").recall("anything")) == memory.history() == memory.grants() == []
    assert memory.forget(context="personal").records == memory.purge().records == ()
    assert (memory.audit().records, memory.export()) == (0, "")
    with pytest.raises(UsageError):
        memory.open("personal").add("  ")
    assert list(home.iterdir()) == []


def test_a_named_store_must_exist_except_to_add_to_it(memory):
    with pytest.raises(StoreError, match="missing"):
        memory.open("personal").recall()
    memory.open("personal").add(HOSPITAL)
    assert texts(pickle.loads(pickle.dumps(memory)).open("personal").recall()) == [HOSPITAL]


def test_a_named_policy_without_a_store_says_how_to_name_one(write):
    with pytest.raises(UsageError, match=r"\[memory\] path.*GATE_MEMORY"):
        gate.Memory(policy=write("bare.toml", "version = 1"))


@pytest.mark.file_store
def test_every_file_is_private(memory):
    handle = memory.open("personal")
    handle.add(HOSPITAL)
    handle.recall()
    memory.backup()
    folder = Path(memory.path).parent
    assert [oct(path.stat().st_mode & 0o777) for path in (folder, *folder.iterdir())] == ["0o700"] + ["0o600"] * 4


def test_a_record_is_whole_and_its_retention_is_the_policys(policy, on_day):
    today = on_day(0)
    handle = policy("retention_days.project = 10").open("project/x", step="plan", owner="sam")
    record = handle.add("The launch moves to spring", source="calendar")
    assert (record.source, record.step, record.owner) == ("calendar", "plan", "sam")
    assert record.until == str(today + timedelta(10))
    assert "spring" not in repr(record)
    with pytest.raises(UsageError, match="keep"):
        handle.add("Another fact", until=today + timedelta(11))


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE records SET text = 'rewritten'",
        "UPDATE records SET context = 'shared/internal'",
        "UPDATE records SET keep_until = '2999-01-01'",
        "INSERT INTO grants VALUES ('g', 'shared/x', 'personal', NULL, 'why', '', '2999-01-01', 'granted')",
        *(
            "INSERT INTO records (id, text, context, source, time, step, owner, until, sensitive, line) "
            f"VALUES ('x', 'text', {context}, '', '', '', '', '', 0, 'x')"
            for context in ("NULL", "''", "'work/x'")
        ),
    ],
)
@pytest.mark.file_store
def test_the_database_itself_refuses(memory, statement):
    memory.open("personal").add(HOSPITAL)
    with closing(sqlite3.connect(memory.path)) as raw, pytest.raises(sqlite3.IntegrityError):
        raw.execute(statement)


def test_recall_gives_the_latest_version_and_the_scanner_guards_both(memory):
    handle = memory.open("case/acme", step="intake")
    first = handle.add(PRICE, sensitive=True)
    second = handle.correct(first.id, "Acme renews for 43,000 with a loyalty rebate", step="renewal")
    assert (second.corrects, second.context, second.sensitive) == (first.id, first.context, True)
    assert list(handle.recall("acme")) == list(handle.recall()) == [second]
    assert [gate.check(record.text).verdict for record in (first, second)] == ["block", "block"]
    assert memory.history(first.id) == memory.history(second.id) == [first, second]
    assert (memory.history(step="intake"), memory.history(step="renewal")) == ([first], [second])
    with pytest.raises(UsageError, match=second.id):
        handle.correct(first.id, "A rival version")


@pytest.mark.parametrize("other", ["case/acme-2", "case/acm", "case/acme.x", "case/acme0", "case/%", "project/acme"])
def test_a_handle_reaches_no_other_context(memory, other):
    record = memory.open("case/acme").add(PRICE)
    handle = memory.open(other)
    assert texts(handle.recall("acme")) == texts(handle.recall()) == handle.history() == []
    assert handle.forget(source=record.source).records == ()
    for attempt in (
        lambda: handle.add("A fact", context="case/acme"),
        lambda: handle.recall(context="case/acme"),
        lambda: handle.correct(record.id, "Acme pays nothing"),
        lambda: handle.history(record.id),
        lambda: handle.forget(record.id),
        lambda: handle.forget(context="case"),
        lambda: handle.forget(),
    ):
        with pytest.raises(UsageError):
            attempt()
    assert memory.history() == [record]


def test_a_case_writes_to_internal_unless_the_client_has_the_fact(memory):
    handle = memory.open("case/acme")
    ours, theirs = handle.add("Their buyer caves under deadline pressure"), handle.add(PRICE, client_has=True)
    assert [gate.check(record.text, to="acme").verdict for record in (ours, theirs)] == ["block", "pass"]
    assert handle.recall().used == {"case/acme": 1, "case/acme/internal": 1}
    assert list(handle.recall(context="case/acme/internal")) == [ours]


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("renewing contracts", "The contract renews in May"),
        ("contract penalty", "The contract has a penalty for late delivery"),
        ("TOPLANTILARI", "Toplantı salı günü hastanede yapılacak"),
        ("قراردادها", "قرارداد در ماه بعد تمدید می‌شود"),
        ("病院", "火曜日は病院に行く"),
        ('F-12 "it\'s" OR (', "Ticket F-12 is done"),
    ],
)
def test_ranking_is_full_text_in_each_language(memory, query, best):
    handle = memory.open("project/x")
    for text in (best, "The contract is signed", "Lunch is at noon", "Yarın ofis kapalı", "هوا امروز سرد است"):
        handle.add(text)
    assert texts(handle.recall(query))[0] == best
    assert "Lunch is at noon" not in texts(handle.recall(query))


def test_better_matches_that_are_unreadable_or_expired_do_not_use_up_the_limit(memory, on_day):
    wanted = memory.open("project/x").add("The hospital tender is long, dull, late and still unsigned")
    for number in range(6):
        memory.open("personal").add(f"hospital visit {number}")
        memory.open("project/x").add(f"hospital visit {number}", until=on_day(0))
    on_day(1)
    assert list(memory.open("project/x").recall("hospital visit", limit=1)) == [wanted]
    assert list(memory.open("project/x").recall(limit=1)) == [wanted]


def test_a_closed_case_is_silent_then_expires_and_is_guarded_until_purged(policy, on_day):
    memory = policy("retention_days.case = 30")
    handle = memory.open("case/acme")
    record, lesson = handle.add(PRICE), handle.add("Fixed prices need a capped scope")
    closing_day = on_day(100)
    assert len(handle.recall()) == 2
    assert memory.close_case("case/acme") == str(closing_day + timedelta(30))
    assert (handle.recall().closed, list(handle.recall("acme")), handle.history()) == (True, [], [])
    for attempt in (lambda: handle.add("More", context="case/acme/new"), lambda: handle.correct(record.id, "More")):
        with pytest.raises(UsageError, match="closed"):
            attempt()
    with pytest.raises(UsageError, match="reason"):
        memory.keep(lesson.id, name="scope", reason=" ", owner="sam", until="2999-01-01")
    memory.keep(lesson.id, name="scope", reason="for training", owner="sam", until="2999-01-01")
    on_day(130)
    assert memory.purge().records == ()
    on_day(131)
    assert memory.close_case("case/acme") == str(closing_day + timedelta(30))
    assert gate.check(PRICE).verdict == "block"
    assert texts(memory.purge().records) == [PRICE]
    assert gate.check(PRICE).verdict == "pass"
    memory.reopen_case("case/acme")
    assert texts(handle.recall()) == [lesson.text]


def test_purging_a_correction_does_not_bring_back_what_it_corrected(memory, on_day):
    handle = memory.open("personal")
    handle.correct(handle.add("Lives in Leeds").id, "Lives in York", until=on_day(0))
    kept = handle.correct(handle.add("Drives a van", until=on_day(0)).id, "Rides a bike")
    on_day(1)
    assert texts(memory.purge().records) == ["Lives in Leeds", "Lives in York", "Drives a van"]
    assert list(handle.recall()) == [kept]


def test_an_unlabelled_fact_flags_and_is_recalled_only_once_labelled(memory):
    record = memory.open("unlabelled").add(HOSPITAL)
    assert gate.check(HOSPITAL).verdict == "flag"
    assert list(memory.open("unlabelled").recall()) == memory.open("unlabelled").history() == []
    memory.label(record.id, context="personal")
    assert texts(memory.open("personal").recall("hospital")) == [HOSPITAL]
    assert gate.check(HOSPITAL).verdict == "block"
    with pytest.raises(UsageError, match="only unlabelled"):
        memory.label(record.id, context="shared/internal")


@pytest.mark.parametrize("text", ["", "a\0b", "\udc80", "word " * 5000, None], ids=range(5))
def test_a_text_that_cannot_be_stored_is_refused(memory, text):
    with pytest.raises(UsageError):
        memory.open("personal").add(text)
