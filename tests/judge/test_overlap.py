import random
from functools import cache

import pytest

from gate import Fact, Gate
from gate.detect.rules.packs import builtin_rules

SEVERITY = {"flag": 1, "block": 2}
WORDING = [rule for rule in builtin_rules() if rule.cause.type != 1 and "email" in rule.channels]


@cache
def gate_with(*actions):
    return Gate.from_dict({"rules": dict(actions)})


def without(rule, text, *actions):
    """The findings with the rule switched off, and with it allowed."""
    yield gate_with(*actions, (rule, "off")).check(text, channel="email").findings
    yield gate_with(*actions).check(text, channel="email", allow=[rule]).findings


def is_covered(leak, findings):
    return any(
        f.type == leak.type
        and f.start < leak.end
        and leak.start < f.end
        and SEVERITY[f.action] >= SEVERITY[leak.action]
        for f in findings
    )


@pytest.mark.parametrize("client", ["Acme", "[Client Name]"])
@pytest.mark.parametrize("placeholder", ["off", "flag"])
def test_a_loosened_rule_does_not_hide_a_tightened_one(client, placeholder):
    gate = gate_with(("residue", "block"), ("residue.placeholder", placeholder))
    report = gate.check(f"As you asked, I cut the jargon from the intro for {client}.", channel="email")
    assert [f.rule for f in report.findings if f.action == "block"] == ["residue.edit-narration"]


def test_a_leak_stays_covered_when_an_excused_one_is_put_inside_it():
    chance, tried = random.Random(1), 0
    guests = [
        ("residue.placeholder", "[Client Name]", "[Cheese Dome]"),
        ("residue.citation-markup", "[cite: 3]", "[cake: 3]"),
    ]
    hosts = [text for rule in WORDING if rule.cause.action == "flag" for text in rule.must_match if " " in text]
    for host in chance.choices(hosts, k=300):
        rule, guest, harmless = chance.choice(guests)
        at = chance.choice([at for at, char in enumerate(host) if char == " "])
        actions = chance.choice([(), (("residue", "block"),)])
        control = gate_with(*actions).check(f"{host[:at]} {harmless}{host[at:]}", channel="email").findings
        around = [f for f in control if f.rule != rule and f.start < at and f.end > at + len(guest) + 1]
        for findings in without(rule, f"{host[:at]} {guest}{host[at:]}", *actions):
            assert all(is_covered(leak, findings) for leak in around), (host, at, guest)
        tried += len(around)
    assert tried > 50


def test_excusing_one_rule_never_removes_the_cover_of_another_s_leak():
    chance, tried = random.Random(2), 0
    for _ in range(150):
        rules = chance.sample(WORDING, 3)
        text = ", ".join(chance.choice(rule.must_match).rstrip(".") for rule in rules)
        actions = chance.choice([(), (("residue", "block"),), (("residue", "flag"), ("reference", "block"))])
        excused = rules[0].cause.rule
        leaks = [f for f in gate_with(*actions).check(text, channel="email").findings if f.rule != excused]
        for findings in without(excused, text, *actions):
            assert all(is_covered(leak, findings) for leak in leaks), (text, excused)
        tried += len(leaks)
    assert tried > 150


def test_a_known_reference_does_not_hide_the_one_that_overlaps_it():
    reference = "صفحهٔ ۲ یادداشت\u200cهای جلسهٔ داخلی"
    text = f"مقدار سفارش را طبق {reference} کم کردیم."

    def rules(known):
        return [f.rule for f in gate_with().check(text, channel="email", known=known).findings]

    assert rules([]) == ["reference.internal-section"]
    assert rules([reference]) == ["reference.conversation"]


def test_an_echo_that_is_switched_off_leaves_the_sentence_s_other_echo():
    text, notes = (
        "I left out the discount to keep it short and less formal.",
        ["Leave out the discount. Make it less formal."],
    )

    def echoes(*actions):
        return [f.rule for f in gate_with(("residue", "off"), *actions).check(text, notes=notes).findings]

    assert echoes() == ["echo.reason"]
    assert echoes(("echo.reason", "off")) == ["echo.omission"]


def test_the_same_words_of_one_fact_are_one_leak():
    facts = [Fact("Owes the bank 18,500 euros on a boat loan", "case/orla")]
    assert [f.rule for f in gate_with().check(facts[0].text, facts=facts).findings] == ["fact.exact"]
    assert gate_with().check(facts[0].text, facts=facts, allow=["fact.exact"]).verdict == "pass"


FEES = [
    f"Client{chr(97 + n % 26)}{chr(97 + n // 26)} Ltd pays {4110 + n} euros a year for weekend support"
    for n in range(60)
]
SIMILAR = [Fact(text, f"case/c{n}", id=f"f{n}") for n, text in enumerate(FEES)]


def test_a_place_is_reported_for_the_few_facts_that_explain_it_best():
    findings = gate_with().check(".\n".join(FEES[40:45]), facts=SIMILAR).findings
    for line in range(1, 6):
        here = [f for f in findings if f.line == line]
        assert len(here) == 3
        assert [f.source for f in here if f.rule == "fact.exact"] == [f"f{39 + line}"]


def test_readable_facts_do_not_hide_one_that_explains_the_place_better():
    facts = [*(Fact(text, "case/ours") for text in FEES[1:]), SIMILAR[0]]
    findings = gate_with().check(FEES[0].replace("pays", "is paying"), to="case/ours", facts=facts).findings
    assert [(f.source, f.action) for f in findings] == [("f0", "block")]


def test_allowing_the_reported_facts_brings_up_the_next():
    first = {f.source for f in gate_with().check(FEES[0], facts=SIMILAR).findings}
    second = {f.source for f in gate_with().check(FEES[0], facts=SIMILAR, allow=sorted(first)).findings}
    assert len(first) == len(second) == 3
    assert first.isdisjoint(second)


def test_facts_that_only_flag_do_not_hide_one_that_blocks():
    flags = [{"id": f"n{n}", "text": FEES[0], "context": f"case/c{n}", "action": "flag"} for n in range(5)]
    weaker = Fact(f"{FEES[0]} in Ghent", "case/other")
    assert Gate.from_dict({"facts": flags}).check(FEES[0], facts=[weaker]).verdict == "block"
