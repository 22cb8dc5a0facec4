"""The multilingual default models. These skip until `gate meaning download` has fetched them."""

import pytest

from gate import Fact, Gate, PolicyError
from gate.evidence.meaning.files import locate
from gate.policy.meaning import MULTILINGUAL

try:  # before each test gets a scratch home
    FOLDERS = {"embedder": locate(MULTILINGUAL.embedder).folder, "model": locate(MULTILINGUAL.model).folder}
except PolicyError:
    pytest.skip("needs the meaning extra and its multilingual models", allow_module_level=True)

STAGE = {"meaning": {"enabled": True, "languages": ["en", "tr", "fa"], **FOLDERS}}


def rules(policy, draft, fact):
    return [finding.rule for finding in Gate.from_dict(policy).check(draft, facts=[Fact(fact, "personal")]).findings]


@pytest.mark.parametrize(
    ("draft", "expected"),
    [
        ("Merhaba. Fırın borçlarını ödeyemiyor.", ["fact.meaning"]),
        ("سلام. نانوایی نمی‌تواند بدهی‌هایش را بپردازد.", ["fact.meaning"]),
        ("Merhaba. Fırın bütün borçlarını ödedi.", []),
    ],
)
def test_a_translation_is_flagged_and_its_opposite_is_not(draft, expected):
    fact = "The bakery cannot pay its debts."
    assert rules({}, draft, fact) == []
    assert rules(STAGE, draft, fact) == expected


def test_a_flag_for_shared_words_alone_is_withdrawn():
    fact = "Marta Okafor was diagnosed with diabetes."
    draft = "Marta is writing a novel about a doctor and his illness."
    assert rules({}, draft, fact) == ["fact.topic"]
    assert rules(STAGE, draft, fact) == []
