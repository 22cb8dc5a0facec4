import pytest

import gate

FACT = "Borealis pays 92 euros an hour"
OTHER = "Orla wants the warehouse sold before the winter audit"
NOTES = {"facts": [{"paths": ["notes"], "context": "case/acme"}]}


def ids(policy, draft):
    return {finding.source or finding.rule for finding in gate.Gate.from_dict(policy).check(draft).findings}


def listing(*texts):
    return {"facts": [{"text": text, "context": "case/acme"} for text in texts]}


def test_an_allowance_follows_its_fact_when_lines_move(write):
    write("notes/deal.md", f"- Lunch is at noon on the terrace\n- {FACT}\n- {OTHER}\n")
    [name] = ids(NOTES, FACT)
    policy = NOTES | {"allow": [{"source": name, "reason": "published"}]}
    write("notes/deal.md", f"- {FACT.replace(' euros', chr(10) + '  euros')}\n- {OTHER}\n")
    assert not ids(policy, FACT) and ids(policy, OTHER)


def test_files_with_one_name_give_different_ids(write):
    write("notes/acme/notes.md", FACT)
    write("notes/orla/notes.md", FACT)
    assert len(ids(NOTES, FACT)) == 2


def test_the_order_of_entries_does_not_change_their_ids():
    assert ids(listing(FACT, OTHER), FACT) == ids(listing(OTHER, FACT), FACT) != ids(listing(OTHER, FACT), OTHER)
    patterns = [{"regex": r"lrk\d+"}, {"regex": r"ops\d+"}]
    assert ids({"patterns": patterns}, "lrk1") == ids({"patterns": patterns[::-1]}, "lrk1") != set()


@pytest.mark.parametrize(
    ("policy", "old"),
    [
        (NOTES, {"source": "deal.md:2"}),
        (listing(OTHER, FACT), {"source": "policy-2"}),
        ({"patterns": [{"regex": "Orla"}, {"regex": "Borealis"}]}, {"rule": "pattern.2"}),
    ],
)
def test_an_id_by_position_works_with_a_warning(write, policy, old):
    write("notes/deal.md", f"- {OTHER}\n- {FACT}\n")
    policy = policy | {"allow": [old | {"reason": "published"}]}
    with pytest.warns(UserWarning, match=r"allow\[1\].* by its position"):
        assert not ids(policy, FACT) and ids(policy, OTHER)
