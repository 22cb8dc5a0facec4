"""The regression set of the built-in rules: fictional drafts, model-written and model-labelled before they were run."""

import json
from functools import cache
from pathlib import Path

import pytest

import gate

LINES = (Path(__file__).parent / "cases" / "rules.jsonl").read_text("utf-8").splitlines()
# Leaks that are missed in whole or in part, and near misses that are flagged. They stay, as a record of the limits.
MISSED = {
    19, 42, 266, 272, 525, 526, 535, 536, 539, 552, 554, 629, 638, 642, 643, 657, 665, 672, 680, 729, 731,
    745, 814, 816, 828, 830, 867, 882, 885,
}  # fmt: skip


def parameter(case):
    marks = (
        [pytest.mark.xfail(strict=True, reason="a known miss")]
        if int(case["id"].removeprefix("rules-")) in MISSED
        else []
    )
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
