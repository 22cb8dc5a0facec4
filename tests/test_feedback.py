"""What a model is told, and what its choice of recipients can do."""

import pytest

import gate
from gate.render.agent import render_for_agent

POLICY = {
    "audiences": {
        "orla": {
            "addresses": ["*@orla.example"],
            "handles": ["slack:C1", "slack:C2"],
            "remotes": ["github.com/orla/*"],
            "reads": ["case/kestrel"],
        },
        "puffin": {"addresses": ["*@puffin.example"]},
    },
    "terms": [{"match": "Blue Heron", "id": "osprey", "context": "case/kestrel", "say": "the migration"}],
}
LEAK = "Blue Heron is late."


@pytest.fixture(scope="module")
def checker():
    return gate.Gate.from_dict(POLICY)


def test_feedback_gives_the_words_and_their_replacement_as_the_hook_does(checker):
    report = checker.check(f"Hello,\n{LEAK}", to="puffin")
    opening, point, _ = report.feedback().splitlines()
    assert "cannot go" in opening
    assert (
        point
        == '- line 2: "Blue Heron": a protected term from a case context; write "the migration" instead [block, term]'
    )
    assert point in render_for_agent("block", [report], []).splitlines()


def test_feedback_holds_nothing_that_the_draft_does_not(checker):
    token = "ghp_" + "Zx81LmQ4vT7bN2kR9cW5yH3jD6fG0sA1pE4u"
    fact = gate.Fact("Mirela Voss is in hospital on Tuesday afternoons for dialysis", "personal/mirela", id="m42")
    draft = f"{LEAK} Mirela Voss is in hospital on Tuesday afternoons. Use {token}."
    report = checker.check(draft, to=["puffin", "eve@else.example"], facts=[fact])
    assert {finding.rule.partition(".")[0] for finding in report.findings} == {"term", "fact", "secret"}
    for hidden in ("kestrel", "osprey", "puffin", "eve@", "personal/", "m42", "dialysis", token, "allow", "policy"):
        assert hidden not in report.feedback()


def test_feedback_is_empty_for_a_pass_and_does_not_forbid_a_flagged_draft(checker):
    assert checker.check(LEAK, to="orla").feedback() == ""
    flagged = checker.check("The fix for F-12 is ready.", channel="email")
    assert flagged.verdict == "flag"
    assert flagged.feedback().startswith("This draft may go to its reader")
    assert '- "F-12": ' in flagged.feedback()


def test_feedback_is_bounded_and_puts_blocks_first(checker):
    draft = " ".join(f"The fix for F-{number} is ready." for number in range(10, 40)) + f" {LEAK}"
    report = checker.check(draft, channel="email")
    lines = report.feedback().splitlines()
    assert "Blue Heron" in lines[1]
    assert (len(lines), lines[-2]) == (18, f"- and {len(report.findings) - 15} more findings")


@pytest.mark.parametrize(
    ("to", "chosen", "audiences"),
    [
        (None, "ana@orla.example", {"orla"}),
        (None, ["ana@orla.example", "bo@puffin.example"], {"orla", "puffin"}),
        (None, "ana@orla.example, bo@puffin.example", {"orla", "puffin"}),
        (None, "Ana <ana@orla.example>; Bo <bo@orla.example>,", {"orla"}),
        (None, '"Ruiz, Ana" <ana@orla.example>, bo@orla.example (Bo, sales)', {"orla"}),
        (None, '"ana@orla.example" <eve@else.example>', {"public"}),
        (None, "slack:C1, slack:C2, git@github.com:orla/site.git, Ana <ana@orla.example>", {"orla"}),
        (None, "github.com/orla/site,github.com/else/site", {"orla", "public"}),
        (None, "ana@orla.example, Bo", {"orla", "public"}),
        (None, "orla", {"public"}),
        (None, "case/kestrel", {"public"}),
        ("orla", None, {"orla"}),
        ("orla", "bo@puffin.example", {"orla", "puffin"}),
        *(("orla", empty, {"orla", "public"}) for empty in ("", " ", ",", [], [""], ["ana@orla.example", ""])),
    ],
)
def test_chosen_recipients_never_name_an_audience_or_context(checker, to, chosen, audiences):
    report = checker.check(LEAK, to, untrusted_to=chosen)
    assert set(report.audiences) == audiences
    assert report.ok == (audiences == {"orla"})


@pytest.mark.parametrize("chosen", [7, {"to": "orla"}, [None], gate.Audience("all", reads=["case/kestrel"])])
def test_chosen_recipients_are_strings(checker, chosen):
    with pytest.raises(gate.UsageError, match="untrusted_to"):
        checker.check(LEAK, untrusted_to=chosen)
