import pytest

from tests.git.scratch import TERM, append


def lines(outcome, level):
    return [line.split(None, 1)[1] for line in outcome.out.splitlines() if line.startswith(f"  {level} ")]


def test_a_sound_set_up_is_described_without_its_terms(hooked, gate, policy):
    hooked.add_bare_remote("private")
    outcome = gate("doctor")
    assert outcome.code == 0 and TERM not in outcome.out
    assert f"{policy} (private): 2 terms, 0 patterns, 0 facts, 0 document sets" in lines(outcome, "ok")
    assert "team, reads shared/internal" in outcome.out


def test_outside_a_repository_and_without_a_policy_there_is_only_a_warning(gate):
    outcome = gate("doctor")
    assert outcome.code == 0 and "no gate policy" in lines(outcome, "warning")[0]


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (lambda repo: (repo.path / ".git/hooks/pre-push").chmod(0o644), "not executable"),
        (lambda repo: repo.write(".git/hooks/pre-push", "#!/bin/sh\n# gate hook pre-push\n"), "does not call"),
        (lambda repo: repo.git("config", "core.hooksPath", "elsewhere"), "not installed"),
        (lambda repo: repo.git("config", "gate.program", "/absent/gate"), "where the gate is"),
    ],
)
def test_it_fails_when_git_would_not_run_the_gate_and_installing_mends_that(hooked, gate, harm, cause):
    harm(hooked)
    outcome = gate("doctor")
    assert outcome.code == 1 and cause in lines(outcome, "problem")[0]
    assert gate("install", "git").code == gate("doctor").code == 0


def test_tracked_terms_are_a_problem_only_if_a_remote_may_not_have_them(hooked, gate):
    hooked.add_bare_remote("private")
    hooked.commit(files={"plan.md": TERM, "client.py": "# Acme", "clean.md": "[Your Name]"})
    outcome = gate("doctor")
    assert outcome.code == 1
    assert lines(outcome, "problem") == ["client.py holds what a remote may not have: term.client"]
    assert "plan.md is for private remotes only: term.heron" in lines(outcome, "note")


def test_settings_that_do_nothing_are_warned_of(hooked, gate, policy):
    append(policy, '[[allow]]\nmatch = "x"\nreason = "r"\nuntil = 2020-01-31\n')
    append(policy, '[audiences.list]\naddresses = ["*@list.example"]\nreads = ["personal"]\n')
    hooked.write("gate.toml", 'version = 1\n[audiences.ours]\nremotes = ["git.example/a/b"]\nreads = ["case/*"]\n')
    expired, personal, untrusted = lines(gate("doctor"), "warning")
    assert "allow[1] expired on 2020-01-31" in expired and "audience list" in personal and "`trust`" in untrusted


@pytest.mark.parametrize("addition", ["terms = [", '[memory]\npath = "damaged.db"\n'])
def test_a_broken_policy_or_store_is_an_error_that_hides_nothing_else(hooked, gate, policy, addition):
    append(policy, addition)
    (policy.parent / "damaged.db").write_text("not a database" * 20)
    outcome = gate("doctor")
    assert outcome.code == 2 and str(policy.parent) in lines(outcome, "error")[0] and "git runs" in outcome.out


def test_a_call_in_lefthooks_settings_counts_only_where_its_hook_is_in_place(repo, gate):
    repo.write("lefthook.yml", "a: gate hook pre-commit\nb: gate hook pre-push {1} {2}\n")
    for hook in ("pre-commit", "commit-msg"):
        repo.write(f".git/hooks/{hook}", f"#!/bin/sh\nlefthook run {hook}\n", executable=True)
    outcome = gate("doctor")
    assert [line.partition(":")[0] for line in lines(outcome, "problem")] == ["commit-msg", "pre-push"]
    assert "only through lefthook" in lines(outcome, "warning")[0]


def test_the_trial_runs_no_other_hook_and_leaves_no_trace(repo, gate, home):
    for hook in ("pre-commit", "commit-msg", "pre-push", "post-index-change"):
        repo.write(f".git/hooks/{hook}", "#!/bin/sh\ntouch ran\n", executable=True)
    assert gate("install", "git").out.endswith("proof: each hook stopped a made-up leak\n")
    before = sorted(repo.path.rglob("*"))
    assert gate("doctor").out.count("it stopped a made-up leak") == 3
    assert sorted(repo.path.rglob("*")) == before and not (repo.path / "ran").exists()
    assert not (home / ".local/share/gate").exists()


@pytest.mark.parametrize(
    ("script", "level", "outcome"),
    [
        ("gate hook pre-commit || true", "problem", "it let a made-up leak through"),
        ("/absent/gate hook pre-commit", "problem", "it failed before it saw a made-up leak"),
        ("make deploy\ngate hook pre-commit", "warning", "not tried"),
    ],
)
def test_a_call_that_only_looks_right_is_not_ok(hooked, gate, script, level, outcome):
    hooked.write(".git/hooks/pre-commit", f"#!/bin/sh\n{script}\n")
    assert outcome in lines(gate("doctor"), level)[0]


def test_the_made_up_leak_is_not_logged(repo, gate):
    assert gate("install", "git").code == gate("doctor").code == 0
    assert "0 stopped" in gate("log").out
    repo.attempt("commit", "--allow-empty", "-m", "Blue Heron")
    assert "1 stopped" in gate("log").out
