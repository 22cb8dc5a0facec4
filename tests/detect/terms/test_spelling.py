import random

import pytest

from gate import Gate, GateError

PIECES = [*"#+/.&()[]{}<>*_-~`,:;!?@%$'|=\\", *"      ", "%20", "Studio", "kiln", "X", "5", "Çağ", "سیمرغ", "東京"]
PIECES += ["🐦", "❤️", "👩‍🔬", "🇹🇷", "#️⃣", "–", "…", "™"]


def blocked(gate, text):
    return [finding.text for finding in gate.check(text).findings if finding.rule.startswith("term.")]


@pytest.mark.parametrize("term", ["Studio #5", "Kiln > Oven", "Kiln * 2", "Kiln . Oven", "Kiln ++", "+ Kiln"])
def test_a_term_with_marks_between_spaces_is_found_whole(term):
    assert blocked(Gate.from_dict({"terms": [{"match": term}]}), f"See {term} today") == [term]


def test_a_new_bullet_does_not_stand_for_the_dash_of_a_term():
    assert blocked(Gate.from_dict({"terms": [{"match": "Kiln - Oven"}]}), "- Kiln\n- Oven") == []


@pytest.mark.filterwarnings("ignore:.*line 2")
@pytest.mark.parametrize("case_sensitive", [False, True])
def test_a_term_matches_its_own_spelling_or_is_refused_by_its_line(write, case_sensitive):
    draw, loaded = random.Random(case_sensitive), 0
    for _ in range(60):
        term = "".join(draw.choices(PIECES, k=draw.randint(1, 7))).strip() or "#"
        write("terms.csv", f'match,case_sensitive\n"{term}",{case_sensitive}\n')
        policies = {"terms[1]": {"terms": [{"match": term, "case_sensitive": case_sensitive}]}}
        if "|" not in term:  # it parts the spellings of a cell
            policies["line 2"] = {"include": ["terms.csv"]}
        for place, policy in policies.items():
            try:
                gate, refusal = Gate.from_dict(policy), ""
            except GateError as error:
                refusal = str(error)
            if refusal:
                assert place in refusal, term
            else:
                loaded += 1
                assert blocked(gate, term), term
                assert blocked(gate, f"See {term} today"), term
    assert loaded > 80
