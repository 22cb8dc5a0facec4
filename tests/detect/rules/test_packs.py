import re
import subprocess
import sys

import pytest

from gate.detect.rules.schema import read_packs
from gate.detect.rules.syntax import automaton_keys, phrases, translate
from gate.errors import GateError
from scripts.build_rule_docs import PAGE, updated

RULE = """
[[rules]]
id = "residue.sample"
action = "flag"
channels = ["email"]
finds = "A sample"
harm = "None."
message = "is a sample; delete it"
"""


def form(*lines, rule="residue.sample"):
    return "\n".join(["[[forms]]", f'rule = "{rule}"', 'must_match = ["x"]', *lines])


@pytest.mark.parametrize(
    ("source", "keys", "text"),
    [
        ("<<as (?:you )?{wish}>>", ["asasked", "aswished", "asyouasked", "asyouwished"], "as you\n> asked"),
        ("<<notes?|step [1-2]>>", ["note", "step1", "step2"], "step  2"),
        ("  <<işte>>\n  {_}taslağı", ["iste"], "iste taslagi"),
        ("<<پیش‌نویس>>", ["پیشنویس"], "پیش نویس"),
    ],
)
def test_a_marked_trigger_is_spelt_out_and_the_regex_matches_folded_text(source, keys, text):
    pattern, spellings = translate(source, {"wish": "asked|wished", "_": " "})
    assert automaton_keys(spellings) == keys
    assert re.fullmatch(pattern, text)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("as you? {wish}", [" as asked ", " as wished ", " as you asked ", " as you wished "]),
        ("^ Sign-off :,\n cut/trim*", [" ^ sign off : ", " cut ", " trim"]),
        ("kısalt*, kısalttım", [" kisalt"]),
        ("پیش‌نویس، متن", [" متن ", " پیش نویس ", " پیشنویس "]),
    ],
)
def test_a_list_of_phrases_is_spelt_out_and_folded(source, expected):
    assert phrases(source, {"wish": "asked, wished"}) == expected


@pytest.mark.parametrize(
    ("pack", "cause"),
    [
        (form("regex = 'plain'"), "mark a <<trigger>>"),
        (form(r"regex = '<<a\w+>>'"), "only literals"),
        (form("regex = '<<open'"), "not closed"),
        (form("regex = '<<->>'"), "more than separators"),
        (form("regex = '<<[a-z][a-z][a-z]>>'"), "spellings"),
        (form("regex = '<<a>>{nothing}'"), "{nothing} is unknown"),
        (form("regex = '<<a>>'", 'checks = ["luck"]'), "unknown check or channel luck"),
        (form("regex = '<<a>>'", "tigger = 1"), "tigger"),
        (form("regex = '<<a>>'", rule="residue.other"), "no pack declares"),
        (form(), "give a regex or cues"),
        (form('cues = ["{nothing}"]'), "{nothing} is unknown"),
        (form('cues = ["re* it"]'), "a * before its end"),
        (
            RULE.replace("sample", "firm").replace("flag", "block") + form('cues = ["a"]', rule="residue.firm"),
            "too weak",
        ),
        (RULE, "defined twice"),
        ("[[forms", "Expected"),
    ],
)
def test_a_faulty_pack_is_refused_with_its_name_and_the_cause(write, pack, cause):
    with pytest.raises(GateError, match=r"rule pack new\.toml") as refusal:
        read_packs([write("catalogue.toml", RULE), write("new.toml", pack)])
    assert cause in str(refusal.value)


def test_a_warm_start_loads_the_rules_without_a_parser():
    program = (
        "import sys, gate.detect.rules.packs as r; r.builtin_rules(); print({'pydantic', 'tomllib'} & set(sys.modules))"
    )
    runs = [subprocess.run([sys.executable, "-c", program], capture_output=True, text=True) for _ in range(2)]
    assert runs[1].stdout == "set()\n"


def test_the_reference_in_the_docs_is_current():
    page = PAGE.read_text("utf-8")
    assert page == updated(page), "run scripts/build_rule_docs.py"
