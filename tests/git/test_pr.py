import json

import pytest

from tests.git.scratch import TERM


@pytest.fixture
def findings(gate):
    def run(*arguments):
        outcome = gate("pr", *arguments, "--format", "json")
        reports = [json.loads(line) for line in outcome.out.splitlines()]
        assert reports and outcome.code == any(report["verdict"] == "block" for report in reports), outcome.err
        return [(f["part"], f["rule"], f["line"], f["column"]) for report in reports for f in report["findings"]]

    return run


@pytest.fixture
def event(write):
    return lambda **fields: write("event.json", json.dumps(fields))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_title_and_a_description_are_checked_outside_any_repository(policy, findings, write, encoding):
    body = write("body.md", "Café\r\nPart of Blue **Heron**.".encode(encoding))
    assert findings("--title", "For Acme", "--body-file", body) == [
        ("title", "term.client", 1, 5),
        ("body", "term.heron", 2, 9),
    ]


def test_a_description_in_a_code_page_is_scanned_and_named(policy, findings, write):
    body = write("body.md", "Café\r\nPart of Blue **Heron**.".encode("cp1252"))
    assert {rule for _, rule, _, _ in findings("--body-file", body)} == {"term.heron", "input.encoding"}


def test_a_description_may_be_piped_in(policy, cli):
    assert cli("pr", "--body-file", "-", stdin=TERM).returncode == 1


def test_an_agents_plan_labels_and_earlier_drafts_flag_and_an_issue_number_passes(policy, findings, write):
    found = findings("--body-file", write("a.md", "This is PR B of the plan. My earlier revision cached it."))
    assert {rule.partition(".")[0] for _, rule, _, _ in found} == {"reference", "residue"}
    assert findings("--title", "Fixes #41.") == []


def test_every_remote_reads_a_description_that_is_found_by_its_name(repo, findings):
    repo.write(".github/pull_request_template.md", "Author: [Your Name]\n")
    repo.write("PR_DESCRIPTION.md", f"Author: [Your Name]\n{TERM}\n")
    repo.git("remote", "add", "origin", "git@git.example:team/app.git")
    repo.git("config", "branch.main.remote", "origin")
    assert findings() == []
    repo.git("remote", "add", "upstream", "git@git.example:world/app.git")
    assert findings() == [("body", "term.heron", 2, 1)]
    assert findings("--to", "team") == []


def test_an_events_reader_is_its_base_repository_and_not_the_checkout(repo, findings, event, monkeypatch):
    repo.git("remote", "add", "origin", "git@git.example:team/app.git")
    request = {"title": TERM, "body": None, "head": {"ref": "acme-fix", "repo": None}}
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(event(pull_request=request)))
    assert findings() == [("title", "term.heron", 1, 1), ("branch", "term.client", 1, 1)]
    event(pull_request=request, repository={"html_url": "https://git.example/team/app"})
    assert findings() == [("branch", "term.client", 1, 1)]


@pytest.mark.parametrize("subject", ["comment", "review", "issue", "discussion", "release"])
def test_other_events_with_text_are_read(policy, findings, event, subject):
    assert findings("--event", event(**{subject: {"body": TERM}})) == [("body", "term.heron", 1, 1)]


def test_a_mended_description_passes_with_a_reminder_of_its_edit_history(policy, gate, event):
    edited = event(pull_request={"title": "Tidy", "body": "Clean"}, changes={"body": {"from": TERM}})
    outcome = gate("pr", "--event", edited, "--format", "github")
    assert outcome[:2] == (0, "") and "edit history" in outcome.err and TERM not in outcome.err


@pytest.mark.parametrize(
    "content",
    ["", "{", "[]", "null", '{"ref": "main"}', '{"pull_request": 3}', '{"pull_request": {"body": [1]}}', "[" * 9999],
    ids=lambda content: content[:30],
)
def test_a_malformed_event_is_an_error_that_names_the_file(policy, gate, write, content):
    outcome = gate("pr", "--event", write("event.json", content))
    assert outcome.code == 2 and "event.json: " in outcome.err


def test_missing_text_is_an_error_and_a_shared_log_does_not_get_its_name(policy, gate):
    assert gate("pr").code == 2
    outcome = gate("pr", "--body-file", "blue-heron.md", "--format", "github")
    assert outcome.code == 2 and "no such file" in outcome.err and "heron" not in outcome.err
