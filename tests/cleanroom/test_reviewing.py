import json
import os
import sys
import time
from pathlib import Path

import pytest

import gate

DRAFT = "Hello,\n\nWe went with option\nB, as agreed at the sync.\n"


@pytest.fixture
def reviewer(script, tmp_path):
    """Return a command that gives these quotes, and records what it could see."""

    def command(*quotes, reason="never explained"):
        answer = json.dumps({"findings": [{"quote": quote, "reason": reason} for quote in quotes]})
        return script(
            "import json, os, sys\n"
            "seen = dict(prompt=sys.stdin.read(), files=os.listdir(), folder=os.getcwd(), env=dict(os.environ))\n"
            f"json.dump(seen, open({str(tmp_path / 'seen.json')!r}, 'w'))\nprint({answer!r})"
        )

    return command


def seen():
    return json.loads(Path("seen.json").read_text())


def test_only_exact_quotes_come_back_and_they_are_placed_in_the_draft(policy, reviewer):
    quotes = ("the sync", "option B", "Option B", "the weekly sync", "", ".")
    report = gate.review(DRAFT, "orchard", command=reviewer(*quotes))
    assert [(f.rule, f.type, f.action, f.text, f.line, DRAFT[f.start : f.end]) for f in report.findings] == [
        ("review.assumed-knowledge", 2, "flag", "option\nB", 3, "option\nB"),
        ("review.assumed-knowledge", 2, "flag", "the sync", 4, "the sync"),
    ]
    assert (report.verdict, report.discarded) == ("flag", 4)


def test_the_reviewer_sees_the_package_alone_from_an_empty_folder(policy, reviewer, write, tmp_path):
    draft = write("harvest-plan.txt", DRAFT)
    assert gate.review(draft, "orchard", command=reviewer(), notes="Too gloomy.").verdict == "pass"
    given = seen()
    assert all(text in given["prompt"] for text in (DRAFT, "A fruit farmer", "Plain and friendly."))
    assert not any(word in given["prompt"] for word in ("gloomy", "plums", "August", "Snowgoose", "harvest", "case/"))
    assert given["files"] == []
    assert not os.path.exists(given["folder"])
    assert [name for name, value in given["env"].items() if str(tmp_path) in value] == []


def test_a_mail_s_blind_copy_is_not_named_to_the_reviewer(policy, reviewer):
    mail = b"From: a@us.example\nTo: bo@orchard.example\nBcc: quiet@else.example\nSubject: The sync\n\nHello.\n"
    report = gate.review(mail, command=reviewer("The sync"))
    assert [(f.part, f.text) for f in report.findings] == [("subject", "The sync")]
    assert "quiet@" not in seen()["prompt"]


def test_a_remark_on_html_points_into_the_source(policy, reviewer):
    page = "<p>We chose <b>option</b> B.</p>"
    (finding,) = gate.review(page, kind="html", command=reviewer("chose option B")).findings
    assert page[finding.start : finding.end] == "chose <b>option</b> B"


@pytest.mark.parametrize("arguments", [{"draft": "Ptarmigan is late."}, {"draft": DRAFT, "style": "No Ptarmigan."}])
def test_a_blocked_package_is_not_sent(arguments, policy, reviewer):
    assert gate.review(**arguments, to="orchard", command=reviewer()).verdict == "block"
    assert not os.path.exists("seen.json")


def test_a_remark_only_flags_even_under_strict(reviewer):
    strict = gate.Gate.from_dict({"version": 1, "strict": True})
    assert gate.review("We chose it.", command=reviewer("chose"), strict=True, gate=strict).verdict == "flag"


def test_a_reviewer_that_finds_nothing_clears_nothing(policy, reviewer):
    report = gate.review("I'll keep this brief.", notes="Too long.", command=reviewer())
    assert [finding.rule for finding in report.findings] == ["echo.manner"]


def test_an_allowed_secret_reaches_neither_the_reviewer_nor_the_report(policy, reviewer, token):
    command = reviewer("Log in", token[4:20], reason=f"what is {token}?")
    report = gate.review(f"Log in with {token} today.", command=command, allow="secret")
    assert len(report.findings) == 2
    assert token[4:20] not in seen()["prompt"] + json.dumps(report.to_dict()) + repr(report.findings[0]._detail)


@pytest.mark.parametrize(
    ("source", "problem"),
    [
        ("print('{\"findings\": []}'); raise SystemExit(3)", "exit code 3"),
        ("print('Looks good: option B is fine.')", "did not answer in JSON"),
        ("import sys; print(sys.stdin.read())", "did not answer in JSON"),
        ("import sys; sys.stdout.buffer.write(bytes(range(256)))", "did not answer in JSON"),
        ("import time; print('x' * 9_000_000, flush=True); time.sleep(60)", "more than 8 MB"),
    ],
)
def test_a_reviewer_that_fails_is_an_error_that_quotes_nothing(source, problem, policy, script):
    with pytest.raises(gate.GateError, match=problem) as raised:
        gate.review(DRAFT + '{"findings": []}', command=script(source))
    assert "option" not in str(raised.value)


@pytest.mark.parametrize(
    "arguments",
    [{"command": ["no-such-model"]}, {"command": "cat"}, {"command": []}, {"command": ["cat"], "timeout": 0}],
)
def test_a_command_that_cannot_run_is_an_error(arguments, policy):
    with pytest.raises(gate.GateError, match=r"not found|is a list|above 0"):
        gate.review(DRAFT, **arguments)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the child's state from /proc")
def test_a_time_out_ends_the_reviewer_s_children_too(policy, tmp_path):
    with pytest.raises(gate.GateError, match="did not answer in 2 s"):
        gate.review(DRAFT, command=["sh", "-c", 'sleep 60 & echo $! >"$0"; wait', tmp_path / "pid"], timeout=2)

    def is_running():
        try:
            return Path(f"/proc/{int(Path('pid').read_text())}/stat").read_text().split()[2] != "Z"
        except (FileNotFoundError, ProcessLookupError):
            return False

    deadline = time.monotonic() + 10
    while is_running() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not is_running()


def test_the_command_takes_a_script_by_its_relative_name_and_prints_remarks_safely(policy, reviewer, cli):
    reviewer("the sync", "invented", reason="which \x07sync?\n::error::")
    done = cli("review", "-", "--to", "orchard", "--", sys.executable, "model.py", stdin=DRAFT)
    assert done.returncode == 0
    assert "flag[review.assumed-knowledge]: the reviewer says: which \\x07sync? ::error::\n" in done.stdout
    assert done.stderr == "gate: left out 1 remark that did not quote the draft exactly\n"


def test_a_shared_log_gets_neither_quote_nor_reason(policy, reviewer, cli):
    done = cli("review", "-", "--format", "github", "--", *reviewer("the sync", reason="which sync?"), stdin=DRAFT)
    assert "a reviewer's remark" in done.stdout
    assert "sync" not in done.stdout + done.stderr


@pytest.mark.parametrize(("draft", "code"), [("Ptarmigan is late.", 1), (DRAFT, 2)])
def test_the_command_exits_1_for_a_block_and_2_for_no_review(draft, code, policy, script, cli):
    done = cli("review", "-", "--verbose", "--", *script("print('no idea')"), stdin=draft)
    assert (done.returncode, "no idea" in done.stderr, "passed" in done.stdout) == (code, code == 2, False)
