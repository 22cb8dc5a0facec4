import tomllib

import pytest

import gate
from gate.__main__ import run

NOTES = """\
# Planning notes

Project Kestrel starts in March, and Velvet Anvil depends on it. We told Marta about the budget on Monday.
The team says that Velvet Anvil is late. After the Zorblat rollout we can rest. Dates follow ISO-8601.
Tickets OPS-1041 and OPS-977 are open, and Q1 and Q2 look thin. Ask Marta.
Kod adı Yakamoz olan iş sürüyor. پروژهٔ «شاهین سفید» را شروع کردیم.
"""


@pytest.fixture
def suggested(capsys):
    def suggest(*arguments):
        assert run(["suggest", *arguments]) == 0
        return tomllib.loads(capsys.readouterr().out)

    return suggest


def test_codenames_and_identifier_shapes_become_a_policy_that_catches_them(write, suggested):
    write("notes/plan.md", NOTES)
    entries = suggested("notes")
    assert {term["match"] for term in entries["terms"]} == {
        "Kestrel",
        "Velvet Anvil",
        "Zorblat",
        "Yakamoz",
        "شاهین سفید",
    }
    assert entries["patterns"] == [{"regex": r"\bOPS-\d{3,5}\b"}]
    report = gate.Gate.from_dict({"version": 1, **entries}).check("velvet-anvil waits for OPS-2000")
    assert [finding.text for finding in report.findings if finding.action == "block"] == ["velvet-anvil", "OPS-2000"]


def test_what_is_listed_or_public_is_left_out_and_contexts_are_kept(write, suggested):
    write("notes/plan.md", NOTES)
    write("site/news.md", "Zorblat is on sale.")
    write(
        "gate.toml",
        'version = 1\n[[terms]]\nmatch = ["Kestrel", "Yakamoz", "شاهین سفید"]\n[[patterns]]\nregex = "OPS-[0-9]+"\n'
        '[[documents]]\npaths = ["notes"]\ncontext = "case/acme"\n'
        '[[documents]]\npaths = ["site"]\ncontext = "public"\n',
    )
    assert suggested() == {"terms": [{"match": "Velvet Anvil", "context": "case/acme"}]}


def test_an_everyday_word_is_suggested_with_its_case(write, suggested):
    write("a.md", "Project Harvest is late.")
    assert suggested("a.md") == {"terms": [{"match": "Harvest", "case_sensitive": True}]}


def test_the_limit_says_what_it_left_out(write, cli):
    write("plan.md", NOTES)
    done = cli("suggest", "plan.md", "--limit", "1")
    assert (done.returncode, done.stdout.count("[[terms]]")) == (0, 1)
    assert "4 less likely entries were left out" in done.stderr


@pytest.mark.parametrize(("arguments", "problem"), [([], "has no [[documents]]"), (["nowhere"], "no such file")])
def test_nothing_to_read_is_an_error(capsys, arguments, problem):
    assert run(["suggest", *arguments]) == 2
    assert problem in capsys.readouterr().err


def test_files_that_cannot_be_read_are_listed(write, capsys):
    write("notes/scan.png", b"\x89PNG\r\n\x1a\n" + bytes(64))
    assert run(["suggest", "notes"]) == 0
    assert "notes/scan.png: holds pictures" in capsys.readouterr().err


AUDIENCES = """\
[audiences.acme]
addresses = ["*@acme.example"]
reads = ["case/acme", "project/docs"]
[audiences.team]
addresses = ["*@firm.example"]
reads = ["shared/internal", "case/*"]
"""


@pytest.mark.parametrize(
    ("policy", "path", "heading", "context"),
    [
        (AUDIENCES, "notes/Acme/2026/plan.md", "", "case/acme"),
        (AUDIENCES, "notes/drafts/plan.md", "Drafts", None),
        ("version = 1", "notes/borealis/plan.md", "We met Borealis.", "case/borealis"),
        ("version = 1", "notes/acme/plan.md", "Acme pays monthly.", "case/acme"),
        ("version = 1", "notes/Harbor/2026/plan.md", "We met Harbor.", "case/harbor"),
        ("version = 1", "notes/tern_shipping/plan.md", "Tern Shipping pays monthly.", "case/tern-shipping"),
        ("version = 1", "notes/clients/apple/plan.md", "", "case/apple"),
        ("version = 1", "notes/plans/plan.md", "# Plans\n\nPlans are due.", None),
        ("version = 1", "notes/roadmap/plan.md", "# Roadmap\n\nSee the Roadmap.", None),
        ("version = 1", "notes/meeting-notes/plan.md", "Meeting notes for March", None),
        ('[folders]\n"notes/x" = "project/x"', "notes/x/plan.md", "", "project/x"),
        (AUDIENCES, "notes/acme/plan.md", "---\ncontext: personal\n---", "personal"),
        (AUDIENCES, "notes/1.eml", "From: s@firm.example\nTo: a@acme.example\nCc: t@firm.example", "case/acme"),
        (AUDIENCES, "notes/1.eml", "From: s@firm.example\nTo: t@firm.example", None),
    ],
)
def test_a_context_comes_from_the_folder_or_the_recipients(write, suggested, policy, path, heading, context):
    write("gate.toml", policy)
    write(path, f"{heading}\n\nProject Kestrel starts in March.\n")
    terms = suggested("notes", "--policy", "gate.toml")["terms"]
    assert {term["match"]: term.get("context") for term in terms}["Kestrel"] == context
