"""A handle that is opened for a reader gives that reader no more than a check would let through."""

import pickle

import pytest

import gate

pytestmark = pytest.mark.every_store

FACTS = {
    "case/acme": "Acme renews the walnut contract in March",
    "case/acme/internal": "Acme's lowest acceptable fee is 41,500",
    "case/birch": "Birch is moving its depot to Tromsø",
    "project/roadmap": "The ledger rewrite slips to October",
    "shared/internal": "The office lease ends on 14 June",
    "personal": "Sam is in hospital on Tuesday afternoons",
    "public": "Larch was founded in Bergen in 1998",
    "unlabelled": "The spare key is under the heron statue",
}
READERS = ["team", "acme", "roadmap", "ann@acme.example", "eve@other.example", "public", "case/acme", "personal"]
READERS += [("team", "acme"), (), gate.Audience("room", reads=["personal", "case/birch"], shared=True)]


@pytest.fixture
def held(memory):
    return {context: memory.open(context).add(text, context=context) for context, text in FACTS.items()}


def contexts(records):
    return {record.context for record in records}


@pytest.mark.parametrize("reader", READERS, ids=str)
def test_a_reader_opens_and_recalls_exactly_what_the_judge_lets_it_have(memory, held, reader):
    allowed = {context for context, text in FACTS.items() if not gate.check(text, to=reader).findings}
    for context in allowed:
        handle = pickle.loads(pickle.dumps(memory.open(context, reader=reader)))
        assert contexts(handle.recall(limit=None)) == contexts(memory.open(context).recall(limit=None)) & allowed
        assert contexts(handle.history()) == contexts(memory.open(context).history()) & allowed
    for context in FACTS.keys() - allowed:
        with pytest.raises(gate.UsageError, match="does not read that context"):
            memory.open(context, reader=reader)
    assert memory.audit().recalls_outside_context == len(FACTS) - len(allowed)


def test_a_refusal_does_not_tell_whether_the_case_exists_and_creates_no_store(memory, tmp_path):
    def refusal(context):
        with pytest.raises(gate.UsageError) as caught:
            memory.open(context, reader="acme")
        return str(caught.value)

    before = refusal("case/birch")
    assert not list(tmp_path.rglob("memory.*"))
    memory.open("case/birch").add(FACTS["case/birch"])
    assert refusal("case/birch") == before
    assert "birch" not in before


def test_a_grant_to_the_context_does_not_reach_a_reader_who_may_not_have_the_fact(memory, held):
    memory.carry(held["project/roadmap"].id, to="case/acme", reason="planning", until="2099-01-01")
    assert "project/roadmap" in contexts(memory.open("case/acme", reader="case/acme").recall())
    assert "project/roadmap" not in contexts(memory.open("case/acme", reader="acme").recall())
    with pytest.raises(gate.UsageError, match="does not read"):
        memory.open("project/roadmap", reader="case/acme")


@pytest.mark.parametrize(
    "use", [lambda h, id: h.history(id), lambda h, id: h.correct(id, "It is 9"), lambda h, id: h.forget(id)]
)
def test_the_id_of_a_record_that_is_not_read_is_like_an_unknown_one(memory, held, use):
    handle, errors = memory.open("case/acme", reader="acme"), set()
    for id in (held["case/acme/internal"].id, "m000000000000"):
        with pytest.raises(gate.UsageError) as caught:
            use(handle, id)
        errors.add(repr(caught.value))
    assert len(errors) == 1
    assert len(memory.history()) == len(FACTS)


@pytest.mark.parametrize("method", ["recall", "history", "forget"])
def test_naming_a_lower_context_that_is_not_read_is_refused_and_counted(memory, held, method):
    with pytest.raises(gate.UsageError, match="does not read"):
        getattr(memory.open("case/acme", reader="acme"), method)(context="case/acme/internal")
    assert memory.audit().recalls_outside_context == 1


def test_a_reader_forgets_only_what_it_reads(memory, held):
    handle = memory.open("case/acme", reader="acme")
    with pytest.raises(gate.UsageError, match="say what to forget"):
        handle.forget()
    assert contexts(handle.forget(context="case/acme").records) == {"case/acme"}
    assert handle.forget(context="case/acme").records == ()
    assert contexts(memory.history(context="case/acme")) == {"case/acme/internal"}


@pytest.mark.parametrize("reader", ["nobody", "", 7, [None]])
def test_a_reader_that_means_nothing_is_an_error(memory, reader):
    with pytest.raises(gate.UsageError, match=r"unknown recipient|`reader` is"):
        memory.open("public", reader=reader)


def test_the_commands_take_a_reader(run, held):
    assert run("recall", "Acme", "--in", "case/acme", "--reader", "acme")[:2] == (0, f"- {FACTS['case/acme']}\n")
    code, shown, _ = run("history", "--context", "case/acme", "--reader", "acme")
    assert (code, "walnut" in shown, "41,500" in shown) == (0, True, False)
    for command in (["recall", "--in"], ["history", "--context"], ["forget", "--context"], ["add", "x y", "--context"]):
        code, shown, errors = run(*command, "case/birch", "--reader", "team", "--reader", "acme")
        assert (code, shown, "does not read" in errors) == (2, "", True)
    assert "name a context" in run("history", "--reader", "acme")[2]
    assert "for the owner" in run("recall", "fee", "--in", "case/acme", "--reader", "acme", "--elsewhere")[2]
    hidden = held["case/acme/internal"].id
    assert run("add", "It is 9", "--corrects", hidden, "--context", "case/acme", "--reader", "acme")[0] == 2
