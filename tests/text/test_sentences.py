import subprocess
import sys

import pytest

import gate
from gate.judge.fix import fixed
from gate.text.sentences import sentence_at


@pytest.mark.parametrize(
    "name",
    [
        "Dr Voss",
        "Dr. Voss",
        "Mrs. Voss",
        "Prof. J. Voss",
        "DR. VOSS",
        "some, e.g. Voss,",
        "Sgt. Voss",
        "Acme Inc. staff",
    ],
)
def test_an_abbreviation_does_not_part_the_cues_of_a_sentence(name):
    sentence = f"The jargon that {name} disliked is gone; I cut it."
    report = gate.check(f"It rained. {sentence} We open at six.", channel="email")
    assert [(f.rule, f.action, f.text) for f in report.findings] == [("residue.edit-narration", "flag", sentence)]


def test_an_abbreviation_does_not_cut_a_rule_s_span_short():
    note = "Note to self: ask Dr. Voss for more"
    assert [f.text.rstrip(".") for f in gate.check(f"The deposit is 800. {note}. Thanks.").findings] == [note]


@pytest.mark.parametrize(
    "parts",
    [
        ["I read the doc.", " ", "Then... nothing.", " ", "Take plan B.", " ", "I did."],
        ["A heading", "\n", "A line that\nwraps!", " ", "Bkz 4. madde"],
    ],
)
def test_every_place_in_a_sentence_leads_to_that_sentence(parts):
    text = "".join(parts)
    for sentence in parts[::2]:
        span = text.index(sentence), text.index(sentence) + len(sentence)
        assert {sentence_at(text, at) for at in range(*span) if text[at].isalpha()} == {span}


@pytest.mark.parametrize(("before", "say"), [("It is done. ", "Billing"), ("It is Acme vs. ", "billing")])
def test_a_replacement_gets_a_capital_only_where_a_sentence_starts(before, say):
    text = f"{before}Nightjar now."
    report = gate.Gate.from_dict({"terms": [{"match": "Nightjar", "say": "billing"}]}).check(text)
    assert fixed(text, report.findings) == (f"{before}{say} now.", 1)


def test_the_rules_load_no_word_list():
    """Only the wording of a remedy, which comes after the scan, needs the stop words."""
    program = """
import sys
from gate.api import Gate, checker_of
from gate.request import Request
checker = checker_of(Gate.from_dict({}))
assert checker.scan(checker.read("The jargon of Dr. Voss is gone; I cut it."), Request(channel="email")).matched
print({"gate.text.grammar", "gate.text.words", "Stemmer"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
