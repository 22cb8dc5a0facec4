import re
from pathlib import Path
from typing import get_args

import pytest

import gate
from gate.detect.facts.routes import Sighting
from gate.detect.rules.packs import builtin_rules
from gate.system.shipped import shipped_table

POLICY = """
version = 1
[[terms]]
match = "Grey Plover"
say = "the archive move"
[[patterns]]
id = "job-number"
regex = 'JOB-\\d+'
context = "case/mill"
action = "flag"
[rules]
"reference" = "off"
"reference.label" = "block"
"""


def actions(listing):
    return dict(line.split()[:2] for line in listing.partition("\n\n")[0].splitlines())


def test_rules_lists_every_rule_with_its_own_action_when_there_is_no_policy(cli):
    done = cli("rules")
    assert actions(done.stdout) == {rule.cause.rule: rule.cause.action for rule in builtin_rules()}
    assert "No policy" in done.stdout


def test_rules_applies_the_policy_and_counts_its_entries_without_showing_them(cli, write):
    listing = cli("rules", "--policy", write("p.toml", POLICY), "--channel", "commit").stdout
    assert (actions(listing)["reference.label"], actions(listing)["reference.local-path"]) == ("block", "off")
    assert "reference.ticket" not in listing
    assert "(named): 1 term, 1 pattern" in listing
    assert "plover" not in listing.lower()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("residue.placeholder", ["block, type 3", "Harm", "[Your Name]", "Passes", "Fill it in"]),
        ("secret", ["secret.token", "secret.card-number"]),
        ("input.image", ["A picture", "not scanned", "ocr = true"]),
        ("input.locked", ["encrypted", "leaves unchecked", "before you encrypt"]),
        ("fact", ["fact.exact, fact.anchors"]),
        ("term.grey-plover", ["block, type 2", "shared/internal", 'Write "the archive move"']),
        ("job-number", ["flag, type 2", "case/mill"]),
    ],
)
def test_explain_covers_rules_prefixes_detectors_and_policy_entries(cli, write, name, expected):
    done = cli("explain", name, "--policy", write("p.toml", POLICY))
    assert done.returncode == 0
    assert [words for words in expected if words not in done.stdout] == []


@pytest.mark.parametrize(
    ("name", "hint"),
    [("residue.preambel", "residue.preamble?"), ("term.nope", "gate rules"), ("input.imgae", "input.image?")],
)
def test_explain_refuses_an_unknown_id(cli, name, hint):
    done = cli("explain", name)
    assert (done.returncode, done.stdout) == (2, "")
    assert hint in done.stderr


def test_every_id_that_the_code_can_report_has_an_explanation_of_its_own():
    source = "".join(path.read_text("utf-8") for path in Path(gate.__file__).parent.rglob("*.py"))
    ids = {
        *re.findall(r'"((?:input|document|fact|echo|review)\.(?!xml|toml)[a-z-]+)"', source),
        *(f"fact.{route}" for route in get_args(Sighting.__annotations__["route"])),
        *(f"echo.{name}" for name in shipped_table("echo/messages.toml")),
    }
    assert {"input.image", "fact.topic", "echo.pasted"} <= ids
    assert ids - shipped_table("detectors.toml").keys() == set()
