import json
import os
import random
import subprocess

import pytest

from gate.cli import check as check_command
from gate.cli import checking
from gate.cli.app import run_app

TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


@pytest.fixture(autouse=True)
def policy(write):
    text = '[audiences.orla]\naddresses = ["*@orla.example"]\n[[terms]]\nmatch = "Blue Heron"\nsay = "the migration"\n'
    return write("gate.toml", text)


def reports(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_a_diagnostic_says_where_why_and_what_to_do(cli, write):
    draft = write("draft.txt", "Hi,\r\n東京 blue-heron ships.\r\n")
    done = cli("check", "draft.txt", "--to", "bo@orla.example")
    assert done.returncode == 1
    assert done.stdout.splitlines() == [
        "block[term.blue-heron]: internal codename that orla has not been given",
        " --> draft.txt:2:4",
        "  |",
        "2 | 東京 blue-heron ships.",
        "  |      ^^^^^^^^^^",
        "  = why: the name belongs to shared/internal, which orla does not read",
        '  = help: write "the migration" instead',
        "  = if this is wrong: gate allow term.blue-heron --phrase 'blue-heron ships' --to bo@orla.example"
        f" --path {draft} --reason 'not a leak here'",
        "  = for one run: pass --allow term.blue-heron",
        "",
        "blocked for orla",
    ]


@pytest.mark.parametrize(
    ("arguments", "draft", "code"),
    [
        ([], "", 0),
        ([], "This closes F-12.", 0),
        (["--strict"], "This closes F-12.", 1),
        (["--allow=term.blue-heron"], "Blue Heron", 0),
        (["--to", "orka"], "Hello", 2),
        (["--channel", "fax"], "Hello", 2),
        (["--policy", "gone.toml"], "Hello", 2),
        (["--known", "gone.txt"], "Hello", 2),
        (["gone.txt"], "", 2),
    ],
)
def test_exit_codes(cli, arguments, draft, code):
    done = cli("check", *arguments, stdin=draft)
    assert done.returncode == code
    assert "Traceback" not in done.stderr
    assert "unexpected" not in done.stderr


def test_with_no_policy_there_is_a_notice(cli, policy):
    policy.unlink()
    done = cli("check", stdin="Hello")
    assert (done.returncode, done.stdout) == (0, "passed for public\n")
    assert "only the built-in rules" in done.stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "latin-1"])
def test_no_encoding_or_locale_lets_a_term_through(cli, encoding):
    draft = ("café Blue Heron" if encoding == "latin-1" else "東京 ” Blue Heron").encode(encoding)
    done = cli("check", stdin=draft, env={"LC_ALL": "C", "PYTHONIOENCODING": "cp1252", "PYTHONUTF8": "0"})
    assert done.returncode == 1 or (done.returncode == 2 and encoding == "latin-1" and b"UTF-8" in done.stderr)


@pytest.mark.parametrize("format", ["text", "json", "github"])
def test_control_characters_never_reach_the_terminal(cli, write, format):
    write("drafts/a\x1b[2J\n.txt", "\x1b]0;title\x07\u202e Blue Heron \x9b\rok")
    done = cli("check", "drafts", "--format", format, stdin=b"")
    assert done.returncode == 1
    assert all(char.isprintable() or char == "\n" for char in done.stdout.decode())


@pytest.mark.parametrize("format", ["text", "json", "github", "sarif"])
@pytest.mark.parametrize("allow", [[], ["--allow", "secret"]])
def test_a_secret_is_masked_in_its_neighbour_s_excerpt(cli, format, allow):
    done = cli("check", "--format", format, *allow, stdin=f"{TOKEN} {'.' * 40} Blue Heron {TOKEN}")
    assert done.returncode == 1
    assert "a1B2" not in done.stdout
    assert "e5F6" not in done.stdout


@pytest.mark.parametrize("format", ["github", "sarif"])
def test_shared_logs_confirm_nothing_on_the_list(cli, write, format):
    write("blue-heron.md", "Blue Heron")
    write("open, 1.md", "\nBlue Heron")
    done = cli("check", "blue-heron.md", "open, 1.md", "blue-heron.gone", "--to", "orla", "--format", format)
    assert done.returncode == 2
    assert not any(word in (done.stdout + done.stderr).lower() for word in ("heron", "migration", "orla", "shared/"))
    if format == "github":
        assert "::error file=open%2C 1.md,line=2,col=1,title=gate%3A term::" in done.stdout
    else:
        (run,) = json.loads(done.stdout)["runs"]
        assert not run["invocations"][0]["executionSuccessful"]
        assert run["results"][1]["locations"][0]["physicalLocation"] == {
            "artifactLocation": {"uri": "open%2C%201.md"},
            "region": {"startLine": 2, "startColumn": 1},
        }


def test_a_folder_is_read_in_order_and_nothing_is_skipped_in_silence(cli, write, tmp_path):
    write("out/b/deep.txt", "Blue Heron")
    write("out/a.py", 'TEMPLATE = "Dear [Your Name]"')
    write("out/.git/config", "Blue Heron")
    (tmp_path / "out/loop").symlink_to(".")
    os.mkfifo(tmp_path / "out/pipe")
    verdicts = [(report["id"], report["verdict"]) for report in reports(cli("check", "out", "--format", "json"))]
    assert verdicts == [("out/a.py", "pass"), ("out/b/deep.txt", "block"), ("out/pipe", "flag")]


def test_output_is_the_same_for_any_jobs_hash_seed_and_locale(cli, write):
    write("gate.toml", '[[terms]]\nmatch = "Blue Heron"\n[[facts]]\ntext = "Owes 18,500 euros"\ncontext = "personal"')
    for number in range(40):
        write(f"out/{number}.txt", f"Blue Heron closes F-{number}. She owes 18500 euros.\n[Your Name]" * (number % 3))
    outputs = {
        cli("check", "out", "--format", "json", "--jobs", jobs, env={"PYTHONHASHSEED": jobs, "LC_ALL": locale}).stdout
        for jobs, locale in (("1", "C"), ("2", "tr_TR.UTF-8"), ("3", "C.UTF-8"))
    }
    assert [len(output.splitlines()) for output in outputs] == [40]


def test_a_flood_is_summarised(cli):
    done = cli("check", stdin="Blue Heron " * 5000)
    assert done.stdout.count("block[") == 20
    assert "4,980 more findings: term.blue-heron (4,980)" in done.stdout


def test_a_closed_pipe_is_not_a_pass():
    read, closed = os.pipe()
    os.close(read)
    done = subprocess.run(["gate", "check"], input=b"Blue Heron", stdout=closed, stderr=subprocess.PIPE)
    os.close(closed)
    assert done.returncode == 2
    assert b"Traceback" not in done.stderr


def test_requests_are_answered_one_by_one_and_a_bad_one_does_not_stop_the_run(cli):
    fact = {"text": "Owes the bank 18,500 euros", "context": "personal", "id": "m1"}
    lines = [
        json.dumps({"id": 1, "meta": {"a": 1}, "text": "ok\u2028fine"}, ensure_ascii=False),
        "{broken",
        json.dumps({"id": "x", "text": "ok", "too": "orla"}),
        '{"text": "Blue Heron", "text": "ok"}',
        "",
        json.dumps({"text": "He owes the bank 18,500 euros", "facts": [fact]}),
    ]
    done = cli("check", "--jsonl", stdin="\ufeff" + "\r\n".join(lines))
    answers = reports(done)
    assert done.returncode == 2
    assert [(a["id"], a["verdict"]) for a in answers] == [
        (1, "pass"), (None, "error"), ("x", "error"), (None, "error"), (None, "block"),
    ]  # fmt: skip
    assert answers[0]["meta"] == {"a": 1}
    assert answers[2]["error"].startswith("line 3: unknown key 'too'")
    assert answers[4]["findings"][0]["source"] == "m1"


def test_each_answer_is_flushed_before_the_next_request():
    with subprocess.Popen(["gate", "check", "--jsonl"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(b'{"text": "Blue Heron"}\n')
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["verdict"] == "block"
    assert process.returncode == 1


def test_the_quick_reading_of_flags_agrees_with_typer(monkeypatch):
    seen = []

    def record(flags, files, **others):
        seen.append(([list(value) if isinstance(value, tuple) else value for value in flags], files, others))
        return 0

    monkeypatch.setattr(check_command, "run_check", record)
    monkeypatch.setattr(checking, "run_check", record)
    pieces = [
        ["a.txt"], ["-"], ["--strict"], ["--staged"], ["--jsonl"], ["--to", "x"], ["--to", "y"], ["--known", "k"],
        ["--notes", "n"], ["--allow", "r"], ["--format", "json"], ["--kind", "mail"], ["--channel", "pr"],
        ["--policy", "p"], ["--range", "a..b"], ["--channel", "fax"], ["--to"], ["-to", "x"], ["--"],
        ["--channel=email"], ["--to=a=b"], ["--strict=1"], ["--to", "--strict"], ["--policy="], ["--user", "Al"],
    ]  # fmt: skip
    rng = random.Random(5)
    for _ in range(120):
        arguments = [word for piece in rng.choices(pieces, k=4) for word in piece]
        if checking.run_quickly(arguments) is not None:
            assert run_app(["check", *arguments]) == 0
            assert seen[-1] == seen[-2]
    assert len(seen) > 20
