"""The stage's logic, on tiny models: the embedder averages words, and the entailment model gives one answer."""

import json
import pickle
import shutil
import socket
from email.message import EmailMessage
from itertools import count

import pytest

import gate
import gate.smtp
from gate import Fact, Gate
from gate.__main__ import run

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
pytest.importorskip("sentence_transformers")

SYNONYMS = ["quits leaves", "firm company", "soon shortly", "boss chief", "quietly silently", "today", "lunch", "ready"]
FACT = Fact("Boss quits firm soon.", "personal", id="leaving")
RETOLD = "Chief leaves company shortly."
DRAFT = f"Lunch ready today. {RETOLD}"
DIAGNOSIS = Fact("Marta Okafor was diagnosed with diabetes.", "personal")
HINT = "Marta is seeing a doctor about her illness."


def tiny_model(folder, answer=None):
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *" ".join(SYNONYMS).split()]
    folder.mkdir()
    (folder / "vocab.txt").write_text("\n".join(words))
    transformers.BertTokenizerFast.from_pretrained(folder).save_pretrained(folder)
    labels = dict(enumerate(["contradiction", "entailment", "neutral"]))
    config = transformers.BertConfig(
        vocab_size=len(words), hidden_size=16, num_hidden_layers=1, num_attention_heads=1, id2label=labels
    )
    model = transformers.BertForSequenceClassification(config) if answer else transformers.BertModel(config)
    with torch.no_grad():
        for name, weights in model.named_parameters():
            weights.fill_(1 if name.endswith("LayerNorm.weight") else 0)
        for axis, group in enumerate(SYNONYMS):
            for word in group.split():
                model.get_input_embeddings().weight[words.index(word), 2 * axis : 2 * axis + 2] = torch.tensor([1, -1])
        if answer:
            model.classifier.bias[list(labels.values()).index(answer)] = 20
    model.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    top = tmp_path_factory.mktemp("models")
    return {answer: tiny_model(top / str(answer), answer) for answer in (None, "entailment", "neutral")}


@pytest.fixture
def gate_with(folders):
    def build(answer="entailment", *, meaning=(), **tables):
        settings = {"enabled": True, "embedder": folders[None], "model": folders[answer], **dict(meaning)}
        return Gate.from_dict({"meaning": settings, **tables})

    return build


def found(report):
    return [(finding.rule, finding.action, finding.text) for finding in report.findings]


def test_a_retold_fact_flags_its_sentence_without_any_network(gate_with, monkeypatch):
    reached = []
    monkeypatch.setattr(socket.socket, "connect", lambda *arguments: reached.append(arguments))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *arguments: reached.append(arguments))
    assert found(Gate.from_dict({}).check(DRAFT, facts=[FACT])) == []
    report = gate_with().check(DRAFT, facts=[FACT])
    assert found(report) == [("fact.meaning", "flag", RETOLD)]
    assert (report.findings[0].source, reached) == ("leaving", [])


def test_nearness_alone_is_no_finding(gate_with):
    assert found(gate_with("neutral").check(DRAFT, facts=[FACT])) == []


def test_strict_blocks_it_and_allow_releases_it(gate_with):
    assert found(gate_with().check(DRAFT, facts=[FACT], strict=True)) == [("fact.meaning", "block", RETOLD)]
    assert found(gate_with().check(DRAFT, facts=[FACT], allow=["leaving"])) == []


def test_facts_of_the_policy_and_of_files_are_candidates(gate_with, write):
    notes = write("notes.md", f"- {FACT.text}\n")
    for source in ({"text": FACT.text}, {"paths": [str(notes)]}):
        report = gate_with(facts=[{**source, "context": "personal"}]).check(DRAFT)
        assert found(report) == [("fact.meaning", "flag", RETOLD)]


def test_a_stored_fact_is_a_candidate_until_it_is_forgotten(gate_with, tmp_path):
    memory = gate.Memory(tmp_path / "memory.db")
    record = memory.open("personal").add(FACT.text)
    checker = gate_with(memory={"path": memory.path})
    assert found(checker.check(DRAFT)) == [("fact.meaning", "flag", RETOLD)]
    memory.forget(record.id)
    assert found(checker.check(DRAFT)) == []


@pytest.mark.parametrize("is_stored", [False, True])
def test_one_sentence_of_a_long_fact_is_found(gate_with, tmp_path, is_stored):
    texts = ["Quietly.", "Lunch ready today. " * 40 + "Boss quits firm soon quietly.", "Today."]
    memory = gate.Memory(tmp_path / "memory.db")
    records = [memory.open("personal").add(text) for text in texts]
    checker = gate_with(memory={"path": memory.path}) if is_stored else gate_with()
    facts = [] if is_stored else [Fact(record.text, "personal", id=record.id) for record in records]
    [finding] = checker.check(RETOLD, facts=facts).findings
    assert (finding.rule, finding.source) == ("fact.meaning", records[1].id)


def test_a_sentence_of_html_is_marked_once_in_its_source(gate_with):
    report = gate_with().check(f"<p>Lunch ready today.</p><p>{RETOLD}</p>", facts=[FACT], kind="html")
    assert found(report) == [("fact.meaning", "flag", RETOLD)]


@pytest.mark.parametrize(("joint", "kind"), [("\n", "text"), ("<br>", "html"), ("</li><li>", "html")])
def test_a_line_without_a_full_stop_is_read_alone(gate_with, joint, kind):
    draft = joint.join(["lunch ready today"] * 60 + ["chief leaves company shortly", "lunch ready"])
    report = gate_with().check(draft, facts=[FACT], kind=kind)
    assert found(report) == [("fact.meaning", "flag", "chief leaves company shortly")]


def test_long_neighbours_do_not_push_the_nearest_sentence_out_of_the_passage(gate_with, monkeypatch):
    from gate.evidence.meaning.models import Entailer

    passages, weigh = [], Entailer.weigh
    monkeypatch.setattr(Entailer, "weigh", lambda self, *pair: passages.append(pair[0]) or weigh(self, *pair))
    retold = "chief leaves company shortly " * 9 + "today."
    gate_with().check(("lunch ready " * 24 + "today. ") * 2 + retold, facts=[FACT])
    assert [(passage.count("."), passage.endswith(retold)) for passage in passages] == [(2, True)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("notes.json", json.dumps({"ids": list(range(500)), "note": RETOLD}, indent=1)),
        ("call.vtt", f"WEBVTT\n\n00:01.000 --> 00:02.000\n{RETOLD}\n"),
        ("run.log", "12:00:01 GET /a/b?c=1 200\n" * 500 + RETOLD),
    ],
)
def test_a_sentence_in_attached_data_is_read_and_the_rest_costs_nothing(gate_with, name, content):
    message = EmailMessage()
    message.set_content("Lunch ready.")
    message.add_attachment(content, filename=name)
    [(rule, _, text)] = found(gate_with().check(message, facts=[FACT]))
    assert (rule, RETOLD in text) == ("fact.meaning", True)
    assert found(gate_with().check(content, facts=[FACT], channel="code")) == []


def test_a_flag_in_attached_data_is_never_withdrawn(gate_with):
    message = EmailMessage()
    message.add_attachment(HINT, filename="run.log")
    plain = found(Gate.from_dict({}).check(message, facts=[DIAGNOSIS]))
    assert plain
    assert found(gate_with("neutral", meaning={"languages": "tr"}).check(message, facts=[DIAGNOSIS])) == plain


def test_a_fact_that_the_reader_may_have_is_not_weighed(gate_with, monkeypatch):
    monkeypatch.delattr("gate.evidence.meaning.models.Entailer.weigh")
    assert found(gate_with().check(DRAFT, to="case/acme", facts=[Fact(FACT.text, "case/acme")])) == []


@pytest.mark.parametrize(
    ("readable", "to", "flagged"),
    [
        ("Boss leaves firm shortly.", ["case/acme"], False),
        ("Boss leaves firm shortly.", ["case/acme", "public"], True),
        ("Boss firm.", ["case/acme"], True),
    ],
)
def test_a_readable_fact_clears_a_sentence_only_if_it_explains_it_as_well(gate_with, readable, to, flagged):
    report = gate_with().check(DRAFT, to=to, facts=[FACT, Fact(readable, "case/acme")])
    assert ("leaving" in [finding.source for finding in report.findings]) == flagged


@pytest.mark.parametrize("answer", ["entailment", "neutral"])
def test_a_block_stands_alone_whatever_the_model_says(gate_with, answer):
    plain = Gate.from_dict({}).check(DIAGNOSIS.text, facts=[DIAGNOSIS])
    assert not plain.ok
    assert found(gate_with(answer, meaning={"languages": "tr"}).check(DIAGNOSIS.text, facts=[DIAGNOSIS])) == found(
        plain
    )


def test_a_weak_flag_is_withdrawn_only_if_refuted_and_never_under_strict(gate_with):
    plain = found(Gate.from_dict({}).check(HINT, facts=[DIAGNOSIS]))
    assert [action for _, action, _ in plain] == ["flag"]
    many = {"languages": ["en", "tr"]}
    assert found(gate_with(meaning=many).check(HINT, facts=[DIAGNOSIS])) == plain
    assert found(gate_with("neutral").check(HINT, facts=[DIAGNOSIS])) == plain
    assert found(gate_with("neutral", meaning=many).check(HINT, facts=[DIAGNOSIS])) == []
    assert not gate_with("neutral", meaning=many).check(HINT, facts=[DIAGNOSIS], strict=True).ok


def test_what_the_limits_leave_is_named(gate_with):
    many = [Fact(FACT.text + "!" * number, "personal") for number in range(61)]
    assert found(gate_with("neutral").check(DRAFT, facts=many[:60])) == []
    assert found(gate_with("neutral").check(DRAFT, facts=many))[0][0] == "input.meaning-limit"
    assert found(gate_with().check("Lunch ready. " * 401, facts=[FACT]))[0][0] == "input.meaning-limit"
    assert not gate_with(rules={"input.meaning-limit": "block"}).check("Lunch ready. " * 401, facts=[FACT]).ok


def test_a_missed_deadline_is_an_error(gate_with, monkeypatch):
    clock = type("Clock", (), {"monotonic": count(step=10).__next__})
    monkeypatch.setattr("gate.evidence.meaning.stage.time", clock)
    with pytest.raises(gate.GateError, match="no verdict within 5 seconds"):
        gate_with(meaning={"seconds": 5}).check(DRAFT, facts=[FACT])


def test_vectors_of_a_calls_facts_are_reused(gate_with, monkeypatch):
    from gate.evidence.meaning.models import Embedder

    checker, encoded, encode = gate_with(), [], Embedder.encode
    monkeypatch.setattr(Embedder, "encode", lambda self, texts: encoded.extend(texts) or encode(self, texts))
    checker.check("Lunch ready.", facts=[FACT])
    checker.check("Lunch ready.", facts=[Fact("Quietly.", "personal"), FACT])
    assert encoded == [FACT.text, "Quietly."]


def test_a_gate_that_has_used_the_stage_can_be_pickled(gate_with):
    checker = gate_with()
    report = checker.check(DRAFT, facts=[FACT])
    assert pickle.loads(pickle.dumps(checker)).check(DRAFT, facts=[FACT]) == report


@pytest.mark.parametrize(("key", "answer"), [("embedder", None), ("model", "entailment")])
def test_a_model_without_its_tokenizer_is_an_error(gate_with, folders, tmp_path, key, answer):
    half = shutil.copytree(folders[answer], tmp_path / "half", ignore=shutil.ignore_patterns("tokenizer*", "vocab*"))
    with pytest.raises(gate.PolicyError, match=r"half: the model does not load .*; copy it again"):
        gate_with(meaning={key: str(half)}).check(DRAFT, facts=[FACT])


def test_doctor_names_a_store_that_would_stop_every_check(folders, write, tmp_path, monkeypatch, capfd):
    gate.Memory(tmp_path / "memory.db").open("personal").add(FACT.text)
    models = f"embedder = '{folders[None]}'\nmodel = '{folders['neutral']}'"
    policy = write("policy.toml", f"memory.path = 'memory.db'\n[meaning]\nenabled = true\n{models}")
    monkeypatch.setattr("gate.memory.vectors.MOST_MADE_ON_THE_FLY", 0)
    assert run(["doctor", "--policy", str(policy)]) == 2
    assert "gate memory reindex" in capfd.readouterr().out


def test_smtp_checks_by_meaning_before_it_connects(gate_with):
    checker = gate_with(facts=[{"text": FACT.text, "context": "personal"}])
    with pytest.raises(gate.Blocked) as stopped:
        gate.smtp.SMTP(gate=checker, strict=True).sendmail("a@x.example", "b@y.example", f"Subject: Hi\n\n{RETOLD}")
    assert found(stopped.value.report) == [("fact.meaning", "block", RETOLD)]


def test_a_damaged_model_is_an_error_that_names_its_folder(gate_with, write):
    folder = write("broken/model.safetensors", "not weights").parent
    with pytest.raises(gate.PolicyError, match="broken: the model does not load"):
        gate_with(meaning={"embedder": str(folder)}).check(DRAFT, facts=[FACT])
