import pytest

from gate import Gate
from gate.judge.fix import fixed

GATE = Gate.from_dict(
    {
        "terms": [
            {"match": "Blue Heron", "say": "the billing migration"},
            {"match": "Zeplin", "say": "iş takibi"},
            {"match": "Orla", "type": 1, "say": "a client"},
        ]
    }
)


def fix(text):
    return fixed(text, GATE.check(text, channel="email").findings)[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("We finish Blue Heron soon.", "We finish the billing migration soon."),
        ("Done. Blue Heron is next.", "Done. The billing migration is next."),
        ("The Blue Heron rollout", "The billing migration rollout"),
        ("It is our **Blue Heron** plan", "It is our **billing migration** plan"),
        ("The last step of Blue Heron.", "The last step of the billing migration."),
        ("Zeplin hazır", "İş takibi hazır"),
        ("Sure! Here is the revised email:\n\nHi Ana,\n\nAll done.\n", "Hi Ana,\n\nAll done.\n"),
        (
            "Hi Ana,\r\n\r\nDone.\r\n\r\nBest,\r\nBo\r\n\r\nWould you like me to make it more formal?\r\n",
            "Hi Ana,\r\n\r\nDone.\r\n\r\nBest,\r\nBo\r\n",
        ),
        (
            "Here is the revised email:\n\n---\n\nHi Ana,\n\nDone.\n\n---\n\nWould you like me to make it more formal?",
            "Hi Ana,\n\nDone.\n",
        ),
        ("It is cheap :contentReference[oaicite:2]{index=2}. Buy it.", "It is cheap. Buy it."),
    ],
)
def test_edits_that_need_no_judgement_are_made(text, expected):
    assert fix(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "a Blue Heron task",
        "the new Blue Heron plan",
        "both Blue Herons",
        "Project Blue Heron ships",
        "We closed two Blue Heron tickets",
        "Blue Heron's queue",
        "Zeplin'de hata var",
        "https://files.example/blue-heron/plan",
        "call blue_heron now",
        "run `start Blue Heron now` first",
        "We met Orla today",
        "Best, [Your Name]",
        "<thinking>Orla must not know.</thinking>\nHello",
    ],
)
def test_everything_else_is_left_alone(text):
    assert GATE.check(text, channel="email").findings
    assert fix(text) == text
