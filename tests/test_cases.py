"""Every labelled case gets its findings and no others. cases/README.md describes the format."""

import json
from functools import cache
from pathlib import Path

import pytest

import gate

FOLDER = Path(__file__).parent / "cases"


class KnownLimit(Exception):
    """A case is wrong in just the way that it declares. Any other failure of it is a real one."""


def cases():
    for path in sorted(FOLDER.rglob("*.jsonl")):
        name = path.stem if path.parent == FOLDER else path.parent.name
        for case in map(json.loads, filter(None, path.read_text("utf-8").split("\n"))):
            marks = []
            if "known_wrong" in case:
                marks.append(pytest.mark.xfail(strict=True, raises=KnownLimit, reason=case["known_wrong"]))
            yield pytest.param(path.with_name("gate.toml"), case, id=f"{name}:{case['id']}", marks=marks)


@cache
def gate_of(policy):
    return gate.Gate.load(policy) if policy.exists() else gate.Gate.from_dict({})


def touches(finding, leak, draft):
    reach = len(leak["text"]) - 1
    return finding.type == leak["type"] and leak["text"] in draft[max(0, finding.start - reach) : finding.end + reach]


def is_as_stated(finding, leak, draft):
    return (
        touches(finding, leak, draft)
        and (finding.rule, finding.action) == (leak["rule"], leak["action"])
        and draft[finding.start : finding.end] in (leak["text"], leak.get("quoted"))
    )


@pytest.mark.parametrize(("policy", "case"), list(cases()))
def test_a_case_gets_its_findings_and_no_others(policy, case):
    draft, known_wrong = case["text"], case.get("known_wrong")
    options = {key: case[key] for key in ("to", "channel", "known", "notes") if key in case}
    report = gate_of(policy).check(draft, facts=[gate.Fact(**fact) for fact in case.get("facts", ())], **options)
    got = [(f.type, f.rule, f.action, draft[f.start : f.end]) for f in report.findings]
    assert known_wrong in (None, "missed", "false alarm")
    assert all(leak["text"] in draft for leak in case["expect"])

    stated = [leak for leak in case["expect"] if known_wrong != "missed" or "action" in leak]
    for leak in stated:
        assert any(is_as_stated(finding, leak, draft) for finding in report.findings), f"{leak} is not among {got}"
    others = [f for f in report.findings if not any(is_as_stated(f, leak, draft) for leak in stated)]

    if known_wrong == "false alarm":
        assert all(finding.action == "flag" for finding in others), f"a false alarm blocks: {got}"
        if others:
            raise KnownLimit(got)
        return
    missed = [leak for leak in case["expect"] if leak not in stated]
    assert all(any(touches(f, leak, draft) for leak in missed) for f in others), f"not all of {got} are labelled"
    if not all(any(touches(finding, leak, draft) for finding in others) for leak in missed):
        raise KnownLimit(got)
