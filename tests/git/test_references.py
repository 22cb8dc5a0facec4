"""Plan steps, review labels and paths are flagged unless the reader's tree explains them."""

import json

import pytest

from gate.agents.verdict import judge_sends
from gate.git import tree
from gate.sends.model import Repositories
from gate.sends.programs import send_of
from gate.shell.walk import walk_command

STEP, LABEL, FILE = "reference.plan-step", "reference.label", "reference.working-material"
PLAN = "# Importer\n\n## Task 4: Write the loader\n\n- **C1** The name is not escaped\n"


@pytest.fixture
def last(repo, found):
    """Commit, and return the rules that the message breaks."""
    repo.commit("Start")

    def rules(message, files=None):
        repo.commit(message, files)
        return [rule for name, _, rule, _ in found("--range", "HEAD~1..HEAD") if name.startswith("commit")]

    return rules


def pr_rules(gate, *arguments):
    outcome = gate("pr", *arguments, "--format", "json")
    assert outcome.code == 0, outcome.err
    return [finding["rule"] for finding in json.loads(outcome.out)["findings"]]


def agent_verdict(repo, command):
    repositories, folder = Repositories(), str(repo.path)
    sends = [send for call in walk_command(command, folder).calls if (send := send_of(call, repositories))]
    return judge_sends(sends, [], [], [folder], None).kind


@pytest.mark.parametrize("path", ["PLAN.md", "docs/plans/importer.md", "specs/001-importer/tasks.md"])
@pytest.mark.parametrize(("message", "rule"), [("Add the loader (Task 4)", STEP), ("C1: escape the name", LABEL)])
def test_a_label_passes_once_its_plan_is_committed(repo, last, path, message, rule):
    repo.write(path, PLAN)
    assert last(message) == [rule]
    repo.commit("Plan", {path: PLAN})
    assert last(message) == []


@pytest.mark.parametrize("message", ["Paint the shed (Task 4)", "Add the loader (Task 40)"])
def test_another_plan_s_step_explains_nothing(repo, last, message):
    repo.commit("Plan", {"docs/plans/importer.md": PLAN})
    assert last(message) == [STEP]


def test_a_document_that_the_change_edits_or_names_explains_its_steps(last):
    assert last("Tick off Task 4", {"guide/work.md": PLAN}) == []
    assert last("Finish Task 4\n\nSee guide/work.md") == []
    assert last("Finish Task 4") == [STEP]


def test_a_label_in_a_comment_explains_nothing(last):
    assert last("Add the loader (Task 4)", {"load.py": "# Task 4: the loader\n"}) == [STEP]


def test_a_cited_document_must_be_in_the_tree(last):
    assert last("Sync\n\nSee docs/sync.md.") == [FILE]
    assert last("Sync\n\nSee docs/sync.md.", {"docs/sync.md": "Sync"}) == []
    assert last("Sync\n\nSee .claude/plans/sync.md", {".claude/plans/sync.md": "Sync"}) == []


def test_a_path_may_count_from_the_folder_of_the_change(repo, last):
    repo.commit("Guide", {"web/docs/sync.md": "Sync"})
    assert last("Sync, as described in docs/sync.md", {"web/src/sync.js": "sync()"}) == []


@pytest.mark.parametrize("ignored", ["", "ideas.md"])
def test_a_document_that_is_only_in_the_work_tree_is_flagged_once_named(repo, last, ignored):
    repo.commit("Ignore", {".gitignore": ignored})
    assert last("Sync the way ideas.md has it") == []
    repo.write("ideas.md", "Sync")
    assert last("Sync the way ideas.md has it") == [FILE]


def test_a_change_may_name_what_it_ignores_or_stops_tracking(repo, last):
    repo.write("ideas.md", "Sync")
    assert last("Ignore ideas.md", {".gitignore": "ideas.md"}) == []
    repo.commit("Add", {"old.md": "Old"})
    repo.git("rm", "--cached", "old.md")
    assert last("Stop tracking old.md") == []


@pytest.mark.parametrize(
    "message", ["See https://example.com/docs/a.md", "See example.com/docs/a.md", "See ../a.md", "See a/../../b.md"]
)
def test_a_path_outside_the_repository_is_not_called_missing(last, message):
    assert last(message) == []


def test_a_plan_that_only_the_remote_has_counts(repo, last):
    repo.add_bare_remote("origin")
    repo.commit("Plan", {"PLAN.md": PLAN})
    repo.git("push", "origin", "main")
    repo.git("reset", "--hard", "HEAD~1")
    assert last("Add the loader (Task 4)") == []


def test_the_hooks_count_what_is_staged_and_what_the_push_brings(hooked):
    hooked.add_bare_remote("origin")
    hooked.write("PLAN.md", PLAN)
    first = hooked.attempt("commit", "--allow-empty", "-m", "Add the loader (Task 4)")
    assert (first.returncode, STEP in first.stderr) == (0, True)
    hooked.git("add", "PLAN.md")
    assert hooked.attempt("commit", "-m", "Test the loader (Task 4)").stderr == ""
    pushed = hooked.attempt("push", "origin", "main")
    assert (pushed.returncode, STEP in pushed.stderr) == (0, False)


def test_a_pull_request_counts_its_whole_branch(repo, gate):
    repo.commit("Start")
    repo.git("switch", "--create", "loader")
    assert pr_rules(gate, "--title", "Finish Task 4") == [STEP]
    repo.commit("Plan", {"guide/work.md": PLAN})
    repo.commit("Work")
    assert pr_rules(gate, "--title", "Finish Task 4") == []


def test_no_file_is_called_missing_from_a_head_that_is_not_here(repo, gate):
    for head, rules in ((repo.commit("Start"), [FILE]), ("1" * 40, [])):
        event = {"pull_request": {"title": "Sync", "body": "See `docs/sync.md`.", "head": {"sha": head}}}
        assert pr_rules(gate, "--event", repo.write("event.json", json.dumps(event))) == rules


def test_an_agent_s_commit_counts_what_the_same_line_stages(repo):
    repo.commit("Start")
    repo.write("ideas.md", PLAN)
    repo.write("load.py", "")
    commit = "git commit -m 'Add the loader (Task 4), see ideas.md'"
    assert agent_verdict(repo, commit) == "flag"
    assert agent_verdict(repo, f"git add load.py && {commit}") == "flag"
    assert agent_verdict(repo, f"git add ideas.md && {commit}") == "pass"
    assert agent_verdict(repo, f"git add -A && {commit}") == "pass"


def test_this_tree_explains_nothing_to_another_repository(repo):
    repo.git("remote", "add", "origin", "https://github.com/firm/site.git")
    repo.commit("Plan", {"PLAN.md": PLAN})
    create = "gh pr create --title 'Add the loader (Task 4)' --body 'It loads.'"
    assert agent_verdict(repo, create) == "pass"
    assert agent_verdict(repo, f"{create} --repo firm/other") == "flag"
    cites = "gh pr create --title 'Add the loader' --body 'See docs/ideas.md'"
    assert agent_verdict(repo, cites) == "flag"
    assert agent_verdict(repo, f"{cites} --repo firm/other") == "pass"


def test_git_is_not_asked_without_a_candidate(last, monkeypatch):
    monkeypatch.setattr(tree, "find_repository", pytest.fail)
    assert last("Add the loader to src/load.py") == []
