"""Requests in JSON, through the command."""

import base64
import gzip
import json

import pytest

POLICY = """version = 1
[audiences.team]
addresses = ["*@mill.example"]
reads = ["shared/internal"]
[[terms]]
match = "Amber Kestrel"
say = "the move"
"""
LEAK = "The Amber Kestrel plan"


def file(name, data):
    return {"name": name, "base64": base64.b64encode(data).decode()}


@pytest.fixture
def ask(cli, write):
    def answers(*requests, flags=()):
        lines = "\n".join(map(json.dumps, requests))
        done = cli("check", "--jsonl", "--policy", str(write("policy.toml", POLICY)), *flags, stdin=lines)
        return done.returncode, [json.loads(line) for line in done.stdout.splitlines()]

    return answers


def test_files_and_their_names_are_parts_of_the_draft(ask):
    files = [
        file("a.txt", b"Hi"),
        file("a.txt", LEAK.encode("utf-16")),
        file("amber-kestrel.txt", b""),
        file("", gzip.compress(LEAK.encode())),
    ]
    code, (blocked, clean) = ask({"text": LEAK, "files": files}, {"text": "Hi", "files": files, "to": "team"})
    assert code == 1
    parts = [finding["part"].partition(",")[0] for finding in blocked["findings"]]
    assert parts == ["body", "a.txt (2)", "amber-kestrel.txt", "file 4"]
    assert '- a.txt (2): "Amber Kestrel"' in blocked["feedback"]
    assert (clean["verdict"], "feedback" in clean) == ("pass", False)


def test_chosen_recipients_add_to_the_default_and_name_no_audience(ask):
    chosen = [None, "cy@mill.example", "team", [], ""]
    _, answers = ask(*({"text": LEAK, "untrusted_to": each} for each in chosen), flags=["--to", "team"])
    assert [answer["verdict"] for answer in answers] == ["pass", "pass", "block", "block", "block"]


def test_an_attached_mail_does_not_choose_the_readers(ask):
    mail = file("a.eml", b"From: cy@mill.example\nTo: cy@mill.example\nSubject: Hi\n\nHello")
    _, [answer] = ask({"text": LEAK, "files": [mail]})
    assert (answer["verdict"], answer["audiences"]) == ("block", ["public"])


def test_a_request_never_opens_a_path(ask, write):
    path = str(write("plan.txt", LEAK))
    _, answers = ask(
        {"text": path, "files": [file(path, b"Hi")]},
        {"text": LEAK, "known": [path]},
        {"text": path, "kind": "path"},
        *({"text": "Hi", "files": files} for files in (path, [path], [{"path": path}], [{"name": path}])),
    )
    assert not any(finding["rule"].startswith("term") for finding in answers[0]["findings"])
    assert [answer["verdict"] for answer in answers[1:]] == ["block", *["error"] * 5]


def test_a_bad_file_is_an_error_that_gives_its_place(ask):
    good = file("a.txt", b"Hi")
    bad = [{"name": "Amber Kestrel", "base64": "a b"}, {"name": "b", "base64": None}, good | {"text": LEAK}]
    code, answers = ask(*({"id": 7, "text": "Hi", "files": [good, each]} for each in bad))
    assert code == 2
    for number, answer in enumerate(answers, 1):
        assert (answer["id"], answer["verdict"]) == (7, "error")
        assert answer["error"].startswith(f"line {number}: file 2: ")
        assert "Kestrel" not in answer["error"]
    assert len(answers) == 3
