"""Objects that the release pickled load with all their values, and still do their work."""

import json
import pickle

import pytest

import gate
from tests.released.surface import (
    CLEAN,
    LEAK,
    PLACE,
    RELEASE,
    moved_pickle,
    outcome,
    recorded,
    state,
    without_additions,
    without_made_up_ids,
)

STATES = recorded("pickles")


@pytest.fixture
def load(place):
    return lambda name: pickle.loads(moved_pickle((RELEASE / f"pickles/{name}.pickle").read_bytes(), place))


@pytest.mark.parametrize("name", STATES)
def test_a_pickle_loads_with_its_values_and_can_be_pickled_again(load, place, name):
    released = json.loads(json.dumps(STATES[name]).replace(PLACE, str(place)))
    value = load(name)
    assert type(value).__name__ == name
    assert without_additions(state(value), released) == released
    assert state(pickle.loads(pickle.dumps(value))) == state(value)


def test_a_gate_gives_the_released_findings_for_every_kind_of_entry(load):
    checker = load("Gate")
    for check in recorded("checks"):
        found = outcome(checker.check(check["text"], check["to"]))
        assert without_made_up_ids(found) == without_made_up_ids(check["findings"]), check


def test_a_fact_and_an_audience_can_be_passed_to_a_check(load):
    fact = load("Fact")
    report = load("Gate").check(f"{LEAK} {fact.text}", load("Audience"), facts=[fact])
    assert [(finding.source, finding.action) for finding in report.findings] == [("f1", "flag")]


def test_a_report_blocks_and_redacts(load):
    report, blocked = load("Report"), load("Blocked")
    assert report == blocked.report
    assert report.findings == (load("Finding"),)
    assert report.to_dict()["findings"][0]["text"] == "Kestrel"
    assert "kestrel" not in f"{report.to_dict(redact=True)} {report!r} {blocked}".lower()
    with pytest.raises(gate.Blocked):
        report.raise_if_blocked()


@pytest.mark.parametrize("name", [name for name in STATES if name.endswith("Error") or name == "Blocked"])
def test_an_error_is_caught_as_a_gate_error(load, name):
    assert isinstance(load(name), gate.GateError)


def test_a_memory_and_a_handle_read_and_write_their_store(load):
    memory, handle = load("Memory"), load("Handle")
    assert list(handle.recall("hosting")) == list(load("Recall")) == [load("Record")]
    added = handle.add("Their buyer caves under deadline pressure")
    assert (added.context, added.step, added.owner) == ("case/acme/internal", "renewal", "sam")
    assert memory.history(added.id) == [added]
    assert not load("Gate").check(added.text).ok
    with pytest.raises(gate.GateError):
        handle.recall(context="personal")
    assert [record.id for record in memory.forget(added.id).records] == [added.id]


def test_the_results_of_the_clean_room_work(load):
    assert "The office opens at nine" in load("Brief").to_dict()["text"]
    assert load("Review").to_dict(redact=True)["verdict"] == "flag"
    package = load("Handoff")
    assert package.check(CLEAN).verdict == "pass"
    assert package.check("Dunlin is on time.").verdict == "pass"  # its reader has this name
    assert package.check("See LRK-2345.").verdict == "block"
