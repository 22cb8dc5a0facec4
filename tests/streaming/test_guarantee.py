"""However a text is cut, no character of what `check` blocks as confidential is yielded, and the report is the same."""

import json
import random
from base64 import encodebytes
from functools import cache
from pathlib import Path

import pytest

import gate
from gate.detect.rules.packs import builtin_rules

CASES = Path(__file__).parent.parent / "cases"
FILLER = "Thanks for the update. We will meet again next week, as planned. "
HELD = ("term", "pattern", "secret", "fact", "document")


def cut(text, rng):
    longest, chunks, start = rng.choice((1, 1, 3, 8, 40)), [], 0
    while start < len(text):
        chunks.append(text[start : (start := start + rng.randint(1, longest))])
    return chunks


def assert_guarantee(checker, text, rng, **options):
    """Return whether a confidential span was blocked."""
    report = checker.check(text, **options)
    stream, pieces = checker.stream(cut(text, rng), **options), []
    try:
        pieces.extend(stream)
    except gate.Blocked as blocked:
        assert blocked.report is stream.report and not report.ok
    else:
        assert "".join(pieces) == text and report.ok
    assert stream.report == report
    released = "".join(pieces)
    assert text.startswith(released)
    leaks = [f for f in report.findings if f.action == "block" and f.rule.startswith(HELD)]
    assert all(len(released) <= leak.start for leak in leaks), (released[-200:], [leak.text for leak in leaks])
    return bool(leaks)


@cache
def gate_of(policy):
    return gate.Gate.load(policy) if policy.exists() else gate.Gate.from_dict({})


@pytest.mark.parametrize("path", sorted(CASES.rglob("*.jsonl")), ids=lambda path: str(path.relative_to(CASES)))
def test_the_labelled_cases(path):
    rng = random.Random(path.name)
    for case in map(json.loads, filter(None, path.read_text("utf-8").split("\n"))):
        options = {key: case[key] for key in ("to", "channel", "known", "notes") if key in case}
        options["facts"] = [gate.Fact(**fact) for fact in case.get("facts", ())]
        checker = gate_of(path.with_name("gate.toml"))
        assert_guarantee(checker, case["text"], rng, **options)
        surrounded = f"{FILLER}{case['text']}\n\n{FILLER}"
        assert_guarantee(checker, surrounded, rng, strict=rng.random() < 0.3, **options)


@pytest.mark.parametrize(
    "rule", [r for r in builtin_rules() if r.cause.rule.startswith("secret")], ids=lambda r: r.cause.rule
)
def test_every_example_of_a_credential(rule):
    rng, checker = random.Random(1), gate.Gate.from_dict({"rules": {"secret": "block"}})
    texts = [f"{FILLER}\n{example}\n{FILLER}" for example in rule.must_match]
    assert sum(assert_guarantee(checker, text, rng) for text in texts) > len(texts) // 2


POLICY = {
    "terms": [{"match": "Blue Heron"}, {"match": "Yes! Campaign"}, {"match": "苍鹭计划"}],
    "patterns": [
        {"id": "notes", "regex": r"(?s)BEGIN NOTES.*?END NOTES|unrelated"},
        {"id": "signed", "regex": r"(?<=Signed\.\s)\w+\.\s\d{4}"},
        {"id": "ahead", "regex": r"(?x) lot \s \d+ (?=[\s\S]*reserve)  # only with a reserve"},
    ],
    "facts": [
        {"text": "It is over. Maren has dialysis in Tromsø every Tuesday.", "context": "personal"},
        {"text": "Okonkwo will sell the Halden brewery to Fjordkraft for 4.2 million", "context": "case/halden"},
    ],
}
KEY = (
    "-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\n\n"
    + encodebytes(random.Random(1).randbytes(900)).decode()
)


@pytest.mark.parametrize(
    "leak",
    [
        "Blue\n* Heron",
        "the Yes! Campaign",
        "好的。苍鹭计划开始了。",
        "Blue <!-- Is it. It is. Yes. --> Heron",
        'Blue <span title="One. Two. Three."></span> Heron',
        "[Blue](https://a.example 'One. Two. Three.') Heron",
        "Blue [Heron is late. Very. Sorry.](https://a.example)",
        "the Y&#101;s! Campaign",
        f'Blue <font color="red">Heron is late. {FILLER}</font>',
        f"Blue=20Heron is late. {FILLER}Caf=C3=A9.",
        f"Caf=C3=A9. {FILLER * 14}Blue=20Heron is late.",
        encodebytes(f"{FILLER * 9}Blue Heron {FILLER * 30}".encode()).decode(),
        f"BEGIN NOTES. Unrelated, unrelated. {FILLER * 60}END NOTES",
        "Signed. Kim. 2031",
        f"lot 17. {FILLER * 9}The reserve is met.",
        "It is over. Maren has dialysis in Tromsø every Tuesday.",
        "Okonkwo has the Halden brewery. It is a fine one. Fjordkraft pays 4.2 million.",
        "and so on " * 300
        + "Okonkwo will sell the Halden brewery "
        + "and so on " * 8
        + "to Fjordkraft for 4.2 million",
        KEY + "-----END RSA PRIVATE KEY-----",
        KEY.replace("Proc-Type: 4,ENCRYPTED", "") + "-----END RSA PRIVATE KEY-----",
    ],
    ids=lambda leak: ascii(leak[:24]),
)
def test_a_leak_that_runs_over_the_end_of_a_sentence(leak):
    checker, rng = gate.Gate.from_dict(POLICY), random.Random(1)
    for _ in range(6):
        assert assert_guarantee(checker, f"{FILLER * rng.randint(0, 14)}\n{leak}\n{FILLER}", rng)


@pytest.mark.parametrize("opening", ["\n\n \n\n", "<!-- One. Two. -->\n\n"], ids=ascii)
def test_nothing_goes_out_before_the_format_is_known(opening):
    checker, rng = gate.Gate.from_dict(POLICY), random.Random(1)
    page = f"{opening}<html><p>{FILLER}Blue <style>One. Two. Three.</style> Heron. {FILLER}"
    assert all(assert_guarantee(checker, page, rng) for _ in range(6))


def scattered(words, rng):
    """Drop and add a few words, and end sentences anywhere."""
    kept = [word for word in words if rng.random() < 0.9]
    return " ".join(word + rng.choice(["", "", "", "", ".", " then", ". Well, it is so."]) for word in kept)


@pytest.mark.parametrize("strict", [False, True])
def test_a_stored_fact_spread_over_sentences_in_any_way(tmp_path, strict):
    memory, rng = gate.Memory(tmp_path / "memory.db"), random.Random(2)
    facts = [fact["text"] for fact in POLICY["facts"]] + ["Priya plans to leave the company and open a bakery in March"]
    for fact in facts:
        memory.open("personal").add(fact)
    checker = gate.Gate.from_dict({"memory": {"path": memory.path}})
    texts = [f"{FILLER}{scattered(rng.choice(facts).split(), rng)}. {FILLER * rng.randint(0, 3)}" for _ in range(150)]
    assert sum(assert_guarantee(checker, text, rng, strict=strict) for text in texts) > 30


def test_a_passage_that_is_edited_in_any_way(tmp_path):
    passage = (
        "The harbour authority will suspend dredging near the northern breakwater until spring. Contractors received "
        "revised invoices, and the insurer disputes the salvage estimate. Our counsel recommends quiet arbitration "
        "before the council publishes its quarterly audit."
    )
    (tmp_path / "harbour.md").write_text(f"# Why dredge? The breakwater memo\n\n{passage}\n")
    checker, rng = gate.Gate.from_dict({"documents": [{"paths": [str(tmp_path / "*.md")]}]}), random.Random(3)
    texts = [f"{FILLER}{scattered(passage.split()[rng.randrange(20) :], rng)} {FILLER}" for _ in range(150)]
    assert sum(assert_guarantee(checker, text, rng) for text in texts) > 30
    assert assert_guarantee(checker, f'{FILLER}See "Why dredge? The breakwater memo" today. {FILLER}', rng)
