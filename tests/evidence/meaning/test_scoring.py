import pytest

from gate.evidence.meaning.scoring import scoring_for
from gate.policy.meaning import ENGLISH, MULTILINGUAL


@pytest.mark.parametrize(
    ("fact", "draft", "expected"),
    [
        ("Ann Lee is ill.", "Ann is unwell.", ["Someone is ill."]),
        ("Dr. Lee's son is ill.", "Lee's boy is unwell.", ["Someone's son is ill."]),
        ("Ann Lee is ill.", "Anna is unwell.", ["Ann Lee is ill."]),
        ("The plant closes.", "The end.", ["The plant closes."]),
        (
            "We lost the bid and Ann is leaving us.",
            "",
            ["We lost the bid and Ann is leaving us.", "We lost the bid", "Ann is leaving us."],
        ),
    ],
)
def test_an_english_fact_is_asked_without_a_name_that_the_draft_has_and_by_clause(fact, draft, expected):
    assert scoring_for(ENGLISH).statements(fact, draft) == expected
    assert scoring_for(MULTILINGUAL).statements(fact, draft) == [fact]


def test_the_floor_rises_with_the_number_of_facts_up_to_a_limit():
    floors = [scoring_for(MULTILINGUAL).floor_among(facts) for facts in (0, 1, 1000, 100_000)]
    assert floors == pytest.approx([0.3, 0.3, 0.6, 0.7])
