import pickle
import random
import string

import pytest

from gate import Gate
from gate.detect.terms.slips import Vocabulary


def gate_with(*terms, **policy):
    return Gate.from_dict({"terms": [{"match": term} if isinstance(term, str) else term for term in terms], **policy})


def found(gate, text, **options):
    findings = [finding for finding in gate.check(text, **options).findings if finding.rule.startswith("term.")]
    assert all(text[finding.start : finding.end] == finding.text for finding in findings)
    return [(finding.action, finding.text) for finding in findings]


@pytest.mark.parametrize(
    ("term", "template", "written"),
    [
        *[("Kestrel", "We ship {} today", slip) for slip in ("Kestral", "kestrl", "KESRTEL", "Kesttrel", "Kestrals")],
        *[("Blue Heron", "Ask {}.", slip) for slip in ("Blue Herron", "blue_heorn", "Bluue\n> Heron", "blueherron")],
        ("Blue Heron", "get{}Config()", "BlueHerron"),
        ("BlueHeron", "the {} plan", "Blue Herron"),
        ("Falcon", "the {} plan", "Falocn"),
        ("Kestrel", "ﬁ… “{}’s” plan", "Kestral"),
        ("Kırlangıç", "{} hazır", "Kırlagıç"),
        ("پاسارگاد", "طرح {} آماده است", "پاسارکاد"),
        ("سیمرغ", "The {} launch", "Simorgh"),
        ("سیمرغ", "The {} launch", "Seemurgh"),
        ("Simorgh", "طرح {} آماده است", "سیمرغ"),
        ("Kestrel", "طرح {} آماده است", "کسترل"),
        ("Blue Heron", "طرح {} آماده است", "بلو هرون"),
    ],
)
def test_a_near_spelling_flags(term, template, written):
    assert found(gate_with(term), template.format(written)) == [("flag", written)]


@pytest.mark.parametrize(
    ("term", "text"),
    [
        ("Kestrel", "Kastral"),  # two slips
        ("Blue Heron", "a blue hero"),  # a common word
        ("Blue Heron", "Mr Herron"),
        ("Blue Heron", "It is blue. Herron agrees."),
        ("Otter", "Ottre"),  # too short
        ("Alpine", "Calpine"),
        ("Hooper", "Mr Hooser"),
        ("Pipeline", "two pieplines"),
        ("سیمرغ", "Samargh"),  # a written vowel differs
        ("Simorgh", "طرح سمرقند"),
    ],
)
def test_a_word_that_is_probably_something_else_passes(term, text):
    assert found(gate_with(term), text) == []


def test_a_near_spelling_has_the_terms_rule_and_a_message_without_the_term():
    (finding,) = gate_with("Kestrel").check("Ask Kestral").findings
    assert finding.rule == "term.kestrel"
    assert "misspelling" in finding.message
    assert "kestrel" not in finding.message.lower()


def test_typos_false_turns_it_off_for_that_term_only():
    gate = gate_with({"match": ["Kestrel", "Simorgh"], "typos": False}, "Blue Heron")
    assert found(gate, "Kestral, سیمرغ, Blue Herron, Kestrel") == [("flag", "Blue Herron"), ("block", "Kestrel")]
    assert found(pickle.loads(pickle.dumps(gate)), "Kestral, Blue Herron") == [("flag", "Blue Herron")]


def test_typos_is_a_column_of_a_term_list(tmp_path):
    (tmp_path / "terms.csv").write_text("match,typos\nKestrel,FALSE\nBlue Heron,\n")
    (tmp_path / "gate.toml").write_text('include = ["terms.csv"]\n')
    assert found(Gate.load(tmp_path / "gate.toml"), "Kestral, Blue Herron") == [("flag", "Blue Herron")]


def test_unless_excuses_a_slip_in_its_phrase_and_may_name_the_near_spelling():
    gate = gate_with({"match": "Kestrel", "unless": ["Kestrel server", "Kestral Systems"]})
    assert found(gate, "The Kestral server of Kestral Systems") == []
    assert found(gate, "The Kestral launch") == [("flag", "Kestral")]


def test_a_case_sensitive_term_needs_its_case_in_a_slip_too():
    assert found(gate_with({"match": "Kestrel", "case_sensitive": True}), "kestral Kestral") == [("flag", "Kestral")]


def test_another_term_is_not_a_near_spelling():
    gate = gate_with("Kestrel", {"match": "Kestral Bay", "context": "public"}, "Blue Heron", "Herron")
    assert found(gate, "Kestral Bay and Blue Herron") == [("block", "Herron")]


def test_a_reader_who_knows_the_term_may_have_a_slip_but_a_slip_does_not_introduce_the_term():
    gate = gate_with("Kestrel")
    assert found(gate, "Kestral", known=["About Kestrel"]) == []
    assert found(gate, "Kestrel", known=["About Kestral"]) == [("block", "Kestrel")]


@pytest.mark.parametrize(("allowed", "left"), [("Kestrel", []), ("Kestral", [("block", "Kestrel")])])
def test_an_allowance_names_the_term_or_just_the_slip(allowed, left):
    gate = gate_with("Kestrel", allow=[{"match": allowed, "reason": "a supplier"}])
    assert found(gate, "Kestral and Kestrel") == left


def test_a_slip_is_never_rewritten():
    (finding,) = gate_with({"match": "Kestrel", "say": "the plan"}).check("Ask Kestral now").findings
    assert finding._detail.replacement is None


def test_a_file_name_with_a_slip_is_private(tmp_path):
    (path := tmp_path / "Kestral.txt").write_text("Hello")
    assert gate_with("Kestrel").check(path)._id_is_private


def test_code_may_run_words_together():
    gate = gate_with("gestate", "Kestrel")
    assert found(gate, "getstate(kestral)", channel="code") == [("flag", "kestral")]


def test_every_slip_in_a_long_text_is_found_once():
    assert found(gate_with("Blue Heron"), "so Blue Herron " * 2500) == [("flag", "Blue Herron")] * 2500


@pytest.mark.parametrize(
    ("term", "text", "written"),
    [
        ("Kırlangıç", "kirlangicin sunumu yarina kaldi", ["kirlangicin"]),
        ("Kestrel", "kestrelin sunumu haftaya ertelendi", ["kestrelin"]),
        ("Barış", "ask the barista", []),
        ("Kestrel", "we sell kestrelin tablets", []),
    ],
)
def test_turkish_without_diacritics_matches_with_its_endings(term, text, written):
    assert found(gate_with(term), text) == [("block", word) for word in written]


def test_the_sorted_vocabulary_finds_what_trying_every_slip_finds():
    rng = random.Random(1)
    words = ["".join(rng.choices(string.ascii_lowercase[:4], k=rng.randint(4, 8))) for _ in range(700)]
    prepared = Vocabulary(set(words[:400]))
    prepared.prepare()
    answers = [prepared.one_slip_from(word) for word in words[400:]]
    assert answers == [Vocabulary(set(words[:400])).one_slip_from(word) for word in words[400:]]
    assert sum(map(bool, answers)) > 50


def test_a_reader_who_has_seen_a_near_spelling_may_have_that_one_only():
    left = found(gate_with("Kestrel"), "Kestral, Kestrl and Kestrel", known=["About Kestral"])
    assert left == [("flag", "Kestrl"), ("block", "Kestrel")]
