import json

import gate
from gate.detect.kinds import KINDS
from gate.detect.rules.packs import builtin_rules
from gate.match import detector_of
from gate.system.shipped import shipped_table


def test_the_table_lists_every_detector():
    rules = [*shipped_table("detectors.toml"), *(rule.cause.rule for rule in builtin_rules())]
    assert set(map(detector_of, rules)) == set(KINDS)


def test_a_finding_of_an_unlisted_kind_is_withheld_from_shared_logs():
    finding = gate.Finding(type=1, action="block", rule="wren.marsh-wren", message="names Marsh Wren", text="Wren")
    assert "wren" not in json.dumps(finding.to_dict(redact=True)).lower()
