import random
from contextlib import suppress
from datetime import timedelta

import pytest

import gate
from gate.audience.readers import Reader, context_reader
from gate.errors import UsageError
from gate.memory import recall as recall_module
from gate.memory.recall import recall

pytestmark = pytest.mark.every_store

PRICE = "Acme pays 41,500 a year"
LEAVE = {"reason": "the owner said so", "until": "2999-01-01"}


def has(memory, context, record):
    """Recall and the scanner must give one answer."""
    recalled = record.id in [found.id for found in memory.open(context).recall()]
    assert recalled == (record.id in [found.id for found in memory.open(context).recall(record.text)])
    assert recalled == gate.check(record.text, to=context).ok
    return recalled


def test_a_grant_opens_one_fact_to_one_context_until_it_ends_or_is_revoked(memory, on_day):
    acme = memory.open("case/acme")
    record, other = acme.add(PRICE), acme.add("Their buyer caves under deadline pressure")
    grant = memory.carry(record.id, to="project/roadmap", reason="pricing", until=on_day(0) + timedelta(5))
    assert [has(memory, "project/roadmap", fact) for fact in (record, other)] == [True, False]
    assert not has(memory, "project/roadmap/sub", record)
    assert not gate.check(PRICE, to="roadmap").ok  # the audience that reads project/roadmap
    on_day(6)
    assert not has(memory, "project/roadmap", record)
    on_day(5)
    assert has(memory, "project/roadmap", record)
    memory.revoke(grant.id)
    assert not has(memory, "project/roadmap", record)


def test_grants_do_not_chain(memory):
    record = memory.open("project/a").add(PRICE)
    memory.carry(context="project/a", to="project/b", **LEAVE)
    memory.carry(context="project/b", to="project/c", **LEAVE)
    assert [has(memory, context, record) for context in ("project/b", "project/c")] == [True, False]


def test_a_sensitive_fact_moves_only_by_its_own_grant(policy):
    memory = policy("preferences_travel = true")
    record = memory.open("personal").add("Needs large print since the stroke", sensitive=True, preference="format")
    memory.carry(context="personal", to="project/x", **LEAVE)
    assert not has(memory, "project/x", record)
    memory.carry(record.id, to="project/x", **LEAVE)
    assert has(memory, "project/x", record)


def test_a_grant_follows_corrections_unless_they_are_sensitive(memory):
    handle = memory.open("project/a")
    first = handle.add(PRICE)
    memory.carry(first.id, to="project/b", **LEAVE)
    second = handle.correct(first.id, "Acme renews with a loyalty rebate")
    assert has(memory, "project/b", second)
    assert not has(memory, "project/b", handle.correct(second.id, "Their founder faces a fraud trial", sensitive=True))


def test_no_grant_opens_personal_memory_to_a_shared_context(memory):
    record = memory.open("personal/health").add("in hospital on Tuesday afternoons")
    for what in ({"id": record.id}, {"context": "personal"}):
        with pytest.raises(UsageError, match="never reads personal"):
            memory.carry(**what, to="shared/internal", **LEAVE)


@pytest.mark.parametrize("travel", [False, True])
def test_preferences_travel_only_by_the_setting_and_only_between_unshared_contexts(policy, travel):
    memory = policy(f"preferences_travel = {str(travel).lower()}")
    mine = memory.open("personal").add("Prefers terse replies without greetings", preference="tone")
    ours = memory.open("shared/design").add("Slides use bullet lists in landscape", preference="format")
    assert [has(memory, context, mine) for context in ("project/x", "case/acme", "shared/x")] == [travel, travel, False]
    assert not has(memory, "project/x", ours)


def test_closing_a_case_ends_what_was_carried_out_of_it(memory):
    record = memory.open("case/acme").add(PRICE)
    memory.carry(record.id, to="project/x", **LEAVE)
    memory.close_case("case/acme")
    assert not has(memory, "project/x", record)


def test_the_owner_is_told_of_a_fact_elsewhere_until_they_answer(memory):
    record = memory.open("personal").add("in hospital on Tuesday afternoons", source="calendar")
    memory.open("personal").add("Buys a coffee every day")

    def hints(context):
        return [
            (h.id, h.context, h.source) for h in memory.elsewhere("a free day or Tuesday afternoon", context=context)
        ]

    assert hints("project/a") == hints("project/b") == [(record.id, "personal", "calendar")]
    assert hints("personal") == hints("shared/internal") == []
    memory.carry(record.id, to="project/a", **LEAVE, granted=False)
    memory.carry(record.id, to="project/b", **LEAVE)
    assert hints("project/a") == hints("project/b") == []
    assert not has(memory, "project/a", record)


def test_several_readers_get_only_what_each_may_have(memory, on_day):
    acme = memory.open("case/acme")
    theirs, ours = acme.add(PRICE, client_has=True), acme.add("Their buyer caves under deadline pressure")
    memory.carry(ours.id, to="project/x", **LEAVE)
    team, client = Reader("team", ["case/*"], True), Reader("acme", ["case/acme"], True)

    def given(*readers):
        return recall(memory._store, readers, None, 10, str(on_day(0)))

    assert (given(team), given(team, client), given()) == ([ours, theirs], [theirs], [])
    assert (given(team, context_reader("project/x")), given(client, context_reader("project/x"))) == ([ours], [])


def test_the_audit_counts_each_figure(memory, monkeypatch):
    personal = memory.open("personal")
    personal.add("Starts chemotherapy in March")
    personal.add("Owes the bank 9,000")
    memory.open("shared/internal").add("owes the bank 9,000")
    memory.open("unlabelled").add("Likes green tea")
    used = memory.carry(memory.open("case/acme").add(PRICE).id, to="project/x", **LEAVE)
    unused = memory.carry(context="project/y", to="project/x", **LEAVE)
    for _ in range(3):
        memory.open("project/x").recall()
    assert gate.check(PRICE).verdict == "block"
    assert gate.check("I am away for my chemotherapy.", to="team").verdict == "flag"
    with pytest.raises(UsageError):
        memory.open("project/x").recall(context="personal")
    # A faulty filter gives nothing away, and shows in the audit.
    scope = recall_module._scope
    monkeypatch.setattr(recall_module, "_scope", lambda store, *_: scope(store, [context_reader("personal")], []))
    assert list(memory.open("project/z").recall()) == []
    audit = memory.audit()
    figures = audit.recalls_outside_context, audit.unlabelled_records, audit.personal_in_shared, audit.drafts_stopped
    assert (figures, audit.grant_uses) == ((2, 1, 2, 1), {used.id: 3, unused.id: 0})


CONTEXTS = ["personal", "personal/health", "project/a", "project/a/b", "project/ab", "shared/x", "shared/x/y"]
CONTEXTS += ["case/a", "case/a/internal", "case/b"]
WORDS = [
    "walnut",
    "harbour",
    "violin",
    "glacier",
    "mortgage",
    "lantern",
    "surgery",
    "falcon",
    "quarry",
    "saffron",
    "tribunal",
    "meadow",
]


@pytest.mark.parametrize("seed", range(6))
def test_whatever_is_recalled_passes_the_scanner_and_nothing_personal_reaches_a_shared_space(policy, on_day, seed):
    rng, today = random.Random(seed), on_day(0)
    memory = policy(f"preferences_travel = {str(bool(seed % 2)).lower()}")
    records = []
    for number in range(30):
        text = f"{' '.join(rng.sample(WORDS, 4))} {1000 + number}"
        extras = {"until": today + timedelta(rng.randrange(40)), "sensitive": rng.random() < 0.25}
        extras["preference"] = rng.choice([None, None, "tone"])
        if records and rng.random() < 0.2:
            records.append(memory.open(records[-1].context).correct(records[-1].id, text, **extras))
        else:
            context = rng.choice([*CONTEXTS, "unlabelled", "public"])
            records.append(memory.open(context).add(text, context=context, **extras))
        what = rng.choice([{"id": rng.choice(records).id}, {"context": rng.choice(CONTEXTS)}])
        with suppress(UsageError):
            grant = memory.carry(
                **what, to=rng.choice(CONTEXTS), reason="r", until=today + timedelta(rng.randrange(40))
            )
            if rng.random() < 0.2:
                memory.revoke(grant.id)
    with suppress(UsageError):
        memory.close_case(rng.choice(["case/a", "case/b"]))
    scanner, carried = gate.Gate.load(), 0
    for days in (0, rng.randrange(1, 40)):
        day = on_day(days)
        for context in CONTEXTS:
            found = list(memory.open(context).recall(limit=None))
            assert {r.id for r in memory.open(context).recall(" ".join(WORDS), limit=None)} == {r.id for r in found}
            assert all(scanner.check(r.text, to=context).verdict == "pass" and r.until >= str(day) for r in found)
            carried += sum(not r.context.startswith((context, "public")) for r in found)
            if context.startswith("shared"):
                assert not any(record.context.startswith("personal") for record in found)
                assert not any(
                    scanner.check(r.text, to=context).ok for r in records if r.context.startswith("personal")
                )
    assert carried
    assert memory.audit().recalls_outside_context == 0


def test_a_no_ends_an_earlier_yes_for_the_same_fact_only(memory):
    case, leave = memory.open("case/acme"), {"to": "project/x", "reason": "a lesson", "until": "2999-01-01"}
    first, other = case.add("The fee is 41,500 a year"), case.add("Their buyer is called Ines")
    memory.carry(first.id, **leave)
    memory.carry(other.id, **leave)
    latest = case.correct(first.id, "The fee is 43,000 a year")
    memory.carry(latest.id, granted=False, **leave)
    assert list(memory.open("project/x").recall()) == [other]
    assert not gate.check(latest.text, to="project/x").ok


@pytest.mark.parametrize(
    "call",
    [
        lambda memory: memory.carry(context="case/a", to="project/x", reason="r", until="2999-01-01", granted="no"),
        lambda memory: memory.open("case/a").add("Their buyer caves", client_has="no"),
        lambda memory: memory.forget(5),
        lambda memory: memory.import_file(5),
        lambda memory: memory.backup("a\0b"),
        lambda memory: gate.Memory(""),
    ],
)
def test_an_argument_of_the_wrong_type_is_refused(memory, call):
    memory.open("case/a").add("The fee is 41,500 a year")
    with pytest.raises(UsageError):
        call(memory)
