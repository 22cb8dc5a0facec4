"""The regression set of the built-in rules: fictional drafts, model-written and model-labelled before they were run."""

import json
from functools import cache
from pathlib import Path

import pytest

import gate

LINES = (Path(__file__).parent / "cases" / "rules.jsonl").read_text("utf-8").splitlines()
# Labelled as leaks and not caught, or caught beside the labelled words. They stay, as a record of the limits.
MISSED = {"rules-019", "rules-042", "rules-266", "rules-272"}


def parameter(case):
    marks = [pytest.mark.xfail(strict=True, reason="a known miss")] if case["id"] in MISSED else []
    return pytest.param(case, id=case["id"], marks=marks)


@cache
def bare_gate():
    return gate.Gate.from_dict({})


@pytest.mark.parametrize("case", [parameter(json.loads(line)) for line in LINES])
def test_each_labelled_leak_is_found_and_each_near_miss_passes(case):
    findings = bare_gate().check(case["text"], channel=case["channel"]).findings

    if not case["expect"]:
        assert [(finding.rule, finding.text) for finding in findings] == []
    for leak in case["expect"]:
        start = case["text"].index(leak["text"])
        end = start + len(leak["text"])
        assert any(f.type == leak["type"] and f.start < end and start < f.end for f in findings), leak
