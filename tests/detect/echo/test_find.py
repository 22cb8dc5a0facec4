"""The cases in tests/cases/echo.jsonl are fictional, model-written and model-labelled."""

import json
import random
import tomllib
import unicodedata
from pathlib import Path

import pytest

from gate import Gate, GateError
from gate.detect.echo.language import Language
from gate.text.grammar import LANGUAGES

ROOT = Path(__file__).parents[3]
CASES = [json.loads(line) for line in (ROOT / "tests/cases/echo.jsonl").read_text(encoding="utf-8").splitlines()]


@pytest.fixture(scope="module")
def echoes():
    compiled = Gate.from_dict({"version": 1})

    def find(text, notes, **arguments):
        return [f for f in compiled.check(text, notes=notes, **arguments).findings if f.rule.startswith("echo.")]

    return find


@pytest.mark.parametrize(
    ("note", "sentence", "rule", "action"),
    [
        ("Tighten the opening and lead with the fee.", "Tighten the opening and lead with the fee.", "pasted", "block"),
        ("Mention the spare key.", "[Mention the spare key]", "pasted", "flag"),
        ("Don't bring up the strike.", "We won't bring up the strike.", "omission", "flag"),
        ("Cut the chart, investors will panic.", "No chart, because investors would panic.", "reason", "flag"),
        ("Too wordy.", "To keep this concise, one date will do.", "manner", "flag"),
    ],
)
def test_each_kind_of_echo_has_its_rule_and_marks_its_sentence(note, sentence, rule, action, echoes):
    found = echoes(f"İİ the van is booked.\r\n\r\n{sentence}\r\n\r\nSee you there.", note)
    assert [(f.rule, f.action, f.text, f.line) for f in found] == [(f"echo.{rule}", action, sentence, 3)]


def test_a_note_that_is_echoed_in_some_case_is_also_found_when_pasted_whole(echoes):
    notes = {case["notes"][0] for case in CASES if case["expect"] and "known_wrong" not in case}
    assert sorted(note for note in notes if not echoes(f"12 Quay Street\n\n{note}\n\n0113 496 0000", note)) == []


def test_without_notes_nothing_is_an_echo(echoes):
    assert [case["id"] for case in CASES if echoes(case["text"], [])] == []


def test_a_note_in_one_language_finds_its_echo_in_another(echoes):
    assert [f.rule for f in echoes("Daha kibar bir dille soruyorum: ödeme ne zaman?", "It is too rude.")] == [
        "echo.manner"
    ]


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_a_name_s_letters_do_not_change_the_language(form, echoes):
    for note, text in [
        ("Too wordy for Gülşah Öztürk.", "I'll be brief, Gülşah Öztürk."),
        ("Kısalt.", "Kısa tutuyorum."),
    ]:
        found = echoes(unicodedata.normalize(form, text), unicodedata.normalize(form, note))
        assert [finding.rule for finding in found] == ["echo.manner"]


def test_wording_that_one_note_dictates_is_no_echo_of_another(echoes):
    sentence = "We will keep it simple."
    assert echoes(sentence, ["Too complicated."])
    assert echoes(sentence, ["Too complicated.", f'Finish with "{sentence}"']) == []


def test_a_finding_never_repeats_the_note(echoes):
    (finding,) = echoes("I'll keep this brief.", "Too long, and Ottoline is a slow reader.")
    assert "Ottoline" not in json.dumps(finding.to_dict())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("bullet", ["", "- ", "1. "])
def test_a_notes_file_holds_a_note_a_line_however_it_was_saved(encoding, bullet, cli, write):
    lines = ["Add the new address", "Don't bring up the strike", "Say that the form is\r\n  now less formal"]
    notes = write("notes.txt", "".join(f"{bullet}{line}\r\n" for line in lines).encode(encoding))
    draft = "The form is now less formal. We won't bring up the strike."
    report = json.loads(cli("check", "--notes", notes, "--format", "json", stdin=draft).stdout)
    assert [(f["rule"], f["start"]) for f in report["findings"]] == [("echo.omission", 29)]


def test_the_policy_can_make_echoes_block_or_switch_them_off():
    def verdict(action):
        policy = Gate.from_dict({"version": 1, "rules": {"echo": action}})
        return policy.check("I'll keep this brief.", notes="Too long.").verdict

    assert (verdict("block"), verdict("off")) == ("block", "pass")


def test_an_echo_is_found_deep_in_text_that_has_no_full_stop(echoes):
    text = "pallet " * 700 + ", and I'll keep this brief, " + "crate " * 700
    assert any("keep this brief" in finding.text for finding in echoes(text, "Too long."))


def test_notes_past_the_limit_are_refused_and_not_cut(echoes):
    with pytest.raises(GateError, match="at most 200,000"):
        echoes("Hello.", ["Too long. " * 20_001])


def test_any_jumble_of_notes_and_drafts_gives_spans_inside_the_draft(echoes):
    chance = random.Random(6)
    words = [word for case in CASES for word in (*case["notes"][0].split(), *case["text"].split())]
    words += [*"():;\"'«»—\n\x01\u200c^$", "\n\n"] * 40
    for _ in range(300):
        note, text = (" ".join(chance.choices(words, k=chance.randrange(25))) for _ in range(2))
        text += note
        assert all(0 <= f.start < f.end <= len(text) for f in echoes(text, [note]))


@pytest.mark.parametrize("code", LANGUAGES)
def test_every_frame_compiles_and_every_language_has_the_same_families(code):
    tables = [tomllib.loads((ROOT / f"patterns/echo/{name}.toml").read_text(encoding="utf-8")) for name in (code, "en")]
    names = [f"{group}.{name}" for group in ("note", "draft", "signs") for name in tables[0][group]]
    names += [f"qualities.{axis}.telling" for axis in tables[0]["qualities"]]
    assert [name for name in names if Language(code).frame(name).search(" ^ $ ")] == []
    assert all(tables[0][group].keys() == tables[1][group].keys() for group in ("qualities", "draft", "signs"))
