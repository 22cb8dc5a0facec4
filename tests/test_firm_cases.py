"""Two fictional firms, each with a policy, internal documents and drafts of every kind.

The cases are model-written and model-labelled, without sight of the rules.
"""

import json
from functools import cache
from pathlib import Path

import pytest

import gate

FOLDER = Path(__file__).parent / "cases"
# Missed leaks and false alarms. They stay, as a record of the limits.
KNOWN_WRONG = {
    "a-reference-en-18", "a-fact-en-21",
    *(f"b-residue-{case}" for case in ("en-34", "en-36", "en-37", "en-38", "en-39", "tr-06")),
    *(f"b-reference-en-{number:02}" for number in (1, 6, 17, 18, 19, 20)),
    *(f"b-fact-{case}" for case in ("en-19", "en-20", "en-21", "en-22", "en-27", "en-30", "en-34", "tr-05", "fa-05")),
    "b-echo-en-09", "b-echo-en-10",
}  # fmt: skip


def parameters():
    for firm in ("surveyors", "caterers"):
        for case in map(json.loads, (FOLDER / firm / "cases.jsonl").read_text("utf-8").splitlines()):
            marks = [pytest.mark.xfail(strict=True, reason="a known limit")] if case["id"] in KNOWN_WRONG else []
            yield pytest.param(firm, case, id=case["id"], marks=marks)


@cache
def gate_of(firm):
    return gate.Gate.load(FOLDER / firm / "gate.toml")


@pytest.mark.parametrize(("firm", "case"), list(parameters()))
def test_the_whole_gate_finds_each_leak_and_passes_each_near_miss(firm, case):
    arguments = {key: case[key] for key in ("to", "channel", "known", "notes") if key in case}
    facts = [gate.Fact(**fact) for fact in case.get("facts", ())]
    findings = gate_of(firm).check(case["text"], facts=facts, **arguments).findings

    assert bool(findings) == bool(case["expect"])
    for leak in case["expect"]:
        reach = len(leak["text"]) - 1
        touched = [case["text"][max(0, f.start - reach) : f.end + reach] for f in findings if f.type == leak["type"]]
        assert any(leak["text"] in stretch for stretch in touched), leak
