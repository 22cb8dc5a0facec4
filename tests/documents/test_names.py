from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("name", "draft", "expected"),
    [
        ("salary-bands.md", "See Salary-Bands.MD.", ("block", "Salary-Bands.MD")),
        ("Salary Bands 2031.txt", "At x.example/Salary%20Bands%202031.txt now", ("block", "Salary%20Bands%202031.txt")),
        ("salary-bands.md", "I exported salary-bands.pdf", ("flag", "salary-bands")),
        ("LayoffMemo.txt", "It is in the layoff memo, page two.", ("flag", "layoff memo")),
        ("layoff-memo.txt", "On branch layoff_memo", ("block", "layoff_memo")),
        ("budget.txt", "Open budget.txt", ("flag", "budget.txt")),
        ("takeover/notes.md", "Open takeover/notes.md", ("block", "takeover/notes.md")),
        ("salary-bands.md", "Our salary bands are published.", None),
        ("salary-bands.md", "Open old-salary-bandstand.md", None),
        ("dana-whitlock.md", "Dear Dana Whitlock,", None),
        ("README.md", "Read the README.md", None),
        ("notes.txt", "Keep notes.txt", None),
        ("meeting-notes.md", "The meeting notes are in meeting-notes.md", None),
    ],
)
def test_a_file_name_counts_when_it_is_particular(protect, found, name, draft, expected):
    rows = found(protect({name: "Some words."}), draft)
    assert [(action, text) for action, rule, text in rows if rule == "name"] == [expected] * bool(expected)


@pytest.mark.parametrize(
    ("opening", "draft", "expected"),
    [
        ("# Closing the Leeds depot", 'As "Closing the Leeds depot" says', ("block", "Closing the Leeds depot")),
        ("# Closing the Leeds depot", "We are closing the Leeds\ndepot.", ("flag", "closing the Leeds\ndepot")),
        ("CONFIDENTIAL\n\nDepot closure plan\n===", "Per the depot closure plan", ("block", "depot closure plan")),
        ("# Q3: depot closure plan (draft)", "Per the depot closure plan", ("block", "depot closure plan")),
        ("# Project Heron", "On Project Heron we are late.", ("flag", "Project Heron")),
        ("# Project Heron", "We project heron numbers to rise.", None),
        ("# Notes", "Notes follow.", None),
        ("# Weekly status report, 3 March", "Weekly status report, 3 March", None),
        ("Wrenfold Veterinary Clinic", "Greetings from Wrenfold Veterinary Clinic", None),
        ("Dear Ottoline and Marta Brask,", "Dear Ottoline and Marta Brask,", None),
    ],
)
def test_a_title_counts_when_it_is_particular(protect, found, opening, draft, expected):
    rows = found(protect({"1.md": f"{opening}\n\nSome words.\n"}), draft)
    assert [(action, text) for action, rule, text in rows if rule == "name"] == [expected] * bool(expected)


@pytest.mark.parametrize(
    "definition",
    ["- G-17: late", "G-17. Late", "| G-17 | late |", "**G-17** late", "## G-17 Late", "The oven (G-17) is late.",
     "3. G-17 – late", "Finding G-17: late", "G-17\tlate", "id,what\nG-17,late"],
)  # fmt: skip
def test_a_label_is_guarded_however_it_is_defined(protect, found, definition):
    loaded = protect({"1.txt": definition})
    assert found(loaded, "We fixed g‑۱۷ and G-17b, but not G-170 or XG-17.") == [
        ("block", "label", "g‑۱۷"),
        ("block", "label", "G-17"),
    ]


@pytest.mark.parametrize("label", ["ISO-8601", "Q1", "COVID-19", "SHA-256", "FY27", "A4", "UTF-8", "RFC-5322", "V2"])
def test_a_public_label_stays_public(protect, found, label):
    assert found(protect({"1.md": f"- {label}: agreed"}), f"We use {label} now.") == []


def test_a_label_that_is_only_mentioned_is_not_the_document_s_own(protect, found):
    assert found(protect({"1.md": "We drove up the M-62 in the rain."}), "Take the M-62") == []


def test_a_label_is_type_2_and_passes_once_the_reader_has_seen_it(protect, found):
    loaded = protect({"1.md": "- G-17: late\n- R7: early"})
    assert [f.type for f in loaded.check("G-17").findings if f.rule == "document.label"] == [2]
    assert found(loaded, "G-17 and R7 are done", known=["What about G-17?"]) == [("flag", "label", "R7")]


def test_a_draft_named_after_a_document_is_not_named_in_shared_logs(protect, write):
    loaded = protect({"layoff-memo.md": "Some words."})
    write("layoff-memo.md", "Dear [Your Name]")
    assert "layoff" not in str(loaded.check(Path("layoff-memo.md")).to_dict(redact=True))
