from datetime import date, timedelta

import pytest

from gate import Audience, Fact, Gate, GateError
from gate.draft import Draft, Part

POLICY = {
    "me": ["sam@home.example"],
    "audiences": {
        "team": {
            "addresses": ["*@firm.example"],
            "remotes": ["forge.example/firm/private-*", "/srv/git/inner"],
            "handles": ["slack:C012"],
            "reads": ["shared/internal", "case/*", "personal"],
        },
        "temps": {"addresses": ["temp-*@firm.example"], "reads": ["case/orla"]},
        "guest": {"addresses": ["guest@firm.example"]},
        "orla": {"addresses": ["*@orla.example"], "reads": ["case/orla"]},
        "doctor": {"addresses": ["gp@clinic.example"], "reads": ["personal"]},
    },
    "terms": [
        {"match": "Kestrel"},
        {"match": "Dunlin", "context": "case/orla", "type": 1},
        {"match": "Godwit", "context": "case/orla/internal", "type": 1},
        {"match": "Lapwing", "context": "personal", "type": 1},
    ],
    "patterns": [{"id": "doc", "regex": r"LRK-\d{3,5}"}],
}
ALL = {"Kestrel", "Dunlin", "Godwit", "Lapwing"}
TEXT = ", ".join(sorted(ALL))
TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


def gate_with(**changes):
    return Gate.from_dict(POLICY | changes)


def stopped(report):
    return [finding.text for finding in report.findings]


@pytest.mark.parametrize(
    ("to", "may_have"),
    [
        (None, ""),
        ([], ""),
        ("public", ""),
        ("team", "Kestrel Dunlin Godwit"),
        ("Ana <ANA@Firm.Example>", "Kestrel Dunlin Godwit"),
        ("ana@firm.example.net", ""),
        ("ana@notfirm.example", ""),
        ('"ana@firm.example" <x@else.example>', ""),
        ("ana@firm.example <x@else.example>", ""),
        ("x@else.example@firm.example", ""),
        ("guest@firm.example", ""),
        ("temp-1@firm.example", "Dunlin"),
        ("ana@firm.example; bo@orla.example", "Dunlin"),
        ("ana@firm.example, Bo J. Lee <bo@orla.example>,", "Dunlin"),
        ("ana@firm.example, nonsense", ""),
        (["team", "orla"], "Dunlin"),
        (["sam@home.example", "orla"], "Dunlin"),
        ("sam@home.example", ""),
        ("slack:C012", "Kestrel Dunlin Godwit"),
        ("slack:C0123", ""),
        ("git@forge.example:firm/private-app.git", "Kestrel Dunlin Godwit"),
        ("ssh://git@forge.example:2222/Firm/private-app/", "Kestrel Dunlin Godwit"),
        ("https://user:pass@forge.example/firm/private-app.git", "Kestrel Dunlin Godwit"),
        ("file:///srv/git/inner.git", "Kestrel Dunlin Godwit"),
        ("https://forge.example@else.example/firm/private-app", ""),
        ("https://else.example/forge.example/firm/private-app", ""),
        ("https://forge.example/firm/private-app/../open", ""),
        ("forge.example/firm/private-app,git@else.example:o/p", ""),
        ("https://forge.example/firm/private-app else.example/o/p", ""),
        ("case/orla", "Dunlin Godwit"),
        ("case/orla-2", ""),
        ("case/orla/internal", "Godwit"),
        ("doctor", "Lapwing"),
        ("personal", "Lapwing"),
        (Audience("room", reads=["personal", "case/orla"]), "Dunlin"),
        (Audience("friend", reads=["personal"], shared=False), "Lapwing"),
    ],
)
def test_a_recipient_may_have_only_what_it_reads(to, may_have):
    assert ALL - set(stopped(gate_with().check(TEXT, to=to))) == set(may_have.split())


@pytest.mark.parametrize("to", ["taem", "Team", "client/orla", "case/*", "", 7, [None]])
def test_an_unknown_recipient_is_an_error(to):
    with pytest.raises(GateError):
        gate_with().check("Hello", to=to)


@pytest.mark.parametrize("header", ["team", "case/orla", "personal", ""])
def test_a_header_cannot_name_an_audience_or_context(header):
    assert set(stopped(gate_with().check(Draft([Part("body", TEXT)], recipients=[header])))) == ALL


def test_a_readable_long_term_does_not_excuse_a_short_one_inside_it():
    gate = gate_with(terms=[{"match": "Heron"}, {"match": "Blue Heron", "context": "public"}])
    assert stopped(gate.check("Blue Heron")) == ["Heron"]


def test_an_allowance_clears_its_whole_match_for_its_reader_only():
    gate = gate_with(allow=[{"match": "LRK-100", "to": "orla", "reason": "on their contract"}])
    assert stopped(gate.check("LRK-100 and LRK-1004", to="bo@orla.example")) == ["LRK-1004"]
    assert stopped(gate.check("LRK-100", to=["orla", "x@else.example"])) == ["LRK-100"]


@pytest.mark.parametrize(("days", "verdict"), [(-1, "block"), (0, "pass")])
def test_an_allowance_holds_through_its_last_day(days, verdict):
    allowance = {"rule": "term.kestrel", "reason": "launch", "until": date.today() + timedelta(days)}
    assert gate_with(allow=[allowance]).check("Kestrel").verdict == verdict


def test_an_allowance_can_be_held_to_paths_and_commits(write):
    gate = gate_with(allow=[{"paths": "fixtures/**", "reason": "test data"}, {"commits": "abc1234", "reason": "old"}])
    assert gate.check(write("fixtures/a/b.txt", "Kestrel")).ok
    assert not gate.check(write("src/fixtures/b.txt", "Kestrel")).ok
    assert not gate.check("Kestrel").ok
    assert gate.check(Draft([Part("body", "Kestrel")], commit="abc1234ff")).ok
    assert not gate.check(Draft([Part("body", "Kestrel")], commit="abc1235ff")).ok


def test_no_allowance_opens_personal_to_a_shared_space():
    gate = gate_with(allow=[{"match": "Lapwing", "reason": "trying"}])
    assert gate.check("Lapwing", to="orla", allow=["term.lapwing"]).verdict == "block"
    assert gate.check("Lapwing", to="https://else.example/a/b").verdict == "block"
    assert gate.check("Lapwing", to="guest").verdict == "pass"


def test_a_call_can_release_a_rule_or_a_source():
    facts = [Fact("Owes the bank 18,500 euros on a boat loan", "case/orla", "m1")]
    assert gate_with().check("He owes the bank 18,500 euros on a boat loan", facts=facts, allow=["m1"]).ok
    assert stopped(gate_with().check("Kestrel, LRK-100", allow="pattern.doc")) == ["Kestrel"]


def test_known_text_clears_type_2_for_those_who_have_it():
    gate, mail = gate_with(), "Is kestrel ready, and LRK-100? What about Godwit?"
    assert stopped(gate.check("Kestrel, LRK-100, LRK-1004, Godwit", known=[mail])) == ["LRK-1004", "Godwit"]
    assert gate.check("Kestrel", to="bo@orla.example", known={"orla": [mail]}).ok
    assert not gate.check("Kestrel", to=["bo@orla.example", "cy@orla.example"], known={"bo@orla.example": mail}).ok


def test_type_1_only_flags_in_a_line_quoted_from_known_text():
    known = ["Someone mentioned\nGodwit to me."]
    assert gate_with().check("> Someone mentioned Godwit to me.\nNo comment.", known=known).verdict == "flag"
    assert gate_with().check("> Godwit is late.", known=known).verdict == "block"
    assert gate_with().check("Someone mentioned Godwit to me.", known=known).verdict == "block"


def test_a_readable_fact_clears_the_same_words_but_not_more():
    rate = "Pays a day rate of 940 euros for senior engineers"
    facts = [Fact(rate, "case/other"), Fact(rate, "case/orla"), Fact(f"{rate} grudgingly", "case/orla/internal")]
    assert gate_with().check(f"{rate}.", to="orla", facts=facts[:2]).verdict == "pass"
    assert gate_with().check(f"{rate} grudgingly.", to="orla", facts=facts).verdict == "block"


def test_unlabelled_facts_only_flag_for_everyone():
    facts = [Fact("Owes the bank 18,500 euros on a boat loan", "unlabelled")]
    assert gate_with().check(facts[0].text, to="personal", facts=facts).verdict == "flag"


def test_strict_blocks_every_flag_but_unread_parts():
    gate = gate_with(terms=[{"match": "Kestrel", "action": "flag"}])
    assert gate.check("Kestrel").verdict == "flag"
    assert gate.check("Kestrel", strict=True).verdict == "block"
    image = b"\x89PNG\r\n\x1a\n" + bytes(200_000)
    assert gate.check(image, strict=True).verdict == "flag"
    assert gate_with(rules={"input": "block"}).check(image).verdict == "block"


def test_the_longest_rule_selector_wins():
    (finding,) = gate_with().check(TOKEN).findings
    assert gate_with(rules={"secret": "off"}).check(TOKEN).verdict == "pass"
    assert gate_with(rules={"secret": "off", finding.rule: "flag"}).check(TOKEN).verdict == "flag"


def test_colleagues_may_use_labels_but_not_send_secrets():
    assert gate_with().check("This closes F-12.", to="team").verdict == "pass"
    assert gate_with().check("This closes F-12.", to="orla").verdict == "flag"
    assert gate_with().check(TOKEN, to="team").verdict == "block"


def test_a_declared_identifier_is_not_second_guessed_as_a_label():
    gate = gate_with(patterns=[{"id": "finding", "regex": r"F-\d+", "context": "case/orla"}])
    assert gate.check("This closes F-12.", to="orla").verdict == "pass"
    assert [finding.rule for finding in gate.check("This closes F-12.").findings] == ["pattern.finding"]


def test_overlapping_findings_of_different_types_are_all_reported():
    gate = gate_with(terms=[{"match": "Blue Heron"}, {"match": "Heron", "type": 1}])
    assert [(f.type, f.text) for f in gate.check("Blue Heron").findings] == [(2, "Blue Heron"), (1, "Heron")]


def test_in_an_allowed_identifier_the_separators_count():
    gate = gate_with(patterns=[{"regex": r"K\d+-\d+"}], allow=[{"match": "K12-3", "reason": "published"}])
    assert stopped(gate.check("K12-3 and K1-23")) == ["K1-23"]


def test_in_a_large_mailing_one_reader_without_the_allowance_is_enough():
    gate = gate_with(allow=[{"match": "Kestrel", "to": "*@list.example", "reason": "announced there"}])
    many = [f"reader{number}@list.example" for number in range(50)]
    assert gate.check("Kestrel", to=many).ok
    assert not gate.check("Kestrel", to=[*many, "x@else.example"]).ok


def test_a_secret_in_a_name_is_masked():
    report = gate_with().check(Draft([Part(f"{TOKEN}.txt, page 1", "Kestrel")], id=f"{TOKEN}.eml"))
    assert (report.id, report.findings[0].part) == ("********.eml", "********.txt, page 1")
