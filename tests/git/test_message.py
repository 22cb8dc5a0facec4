import shlex

import pytest

from gate.git.message import Cleanup, stored_message
from tests.git.scratch import TERM

SCISSORS = "------------------------ >8 ------------------------"


def editor(repo, text):
    """Return settings under which the editor puts this text above git's own."""
    repo.write(".git/typed", text)
    script = repo.write(".git/editor", '#!/bin/sh\ncat .git/typed "$1" > "$1.new"; mv "$1.new" "$1"\n', executable=True)
    return {"GIT_EDITOR": str(script)}


@pytest.mark.parametrize("verbose", [[], ["-v"]])
@pytest.mark.parametrize("comment", ["#", ";", "auto"])
@pytest.mark.parametrize("mode", ["default", "strip", "whitespace", "verbatim", "scissors"])
@pytest.mark.parametrize("typed", ["Subject\n\n#12 one\n; two\n", f"Subject\n# {SCISSORS}\nbelow\n"])
def test_what_is_checked_is_what_git_stores(repo, typed, mode, comment, verbose):
    repo.write(".git/hooks/commit-msg", '#!/bin/sh\ncp "$1" .git/seen\n', executable=True)
    repo.stage("a.txt", "content\n")
    settings = ["-c", f"commit.cleanup={mode}", "-c", f"core.commentChar={comment}"]
    repo.git(*settings, "commit", *verbose, env=editor(repo, typed) | {"LC_ALL": "C"})
    checked = stored_message((repo.path / ".git/seen").read_text(), Cleanup(True, mode, comment)).split()
    stored = repo.git("log", "--format=%B").split()
    if verbose and SCISSORS in typed:  # a hook cannot tell that the typed line cuts too, and errs towards checking
        checked = checked[: len(stored)]
    assert checked == stored


@pytest.mark.parametrize("comment", ["#", ";", "auto"])
def test_a_verbose_commit_that_deletes_the_term_passes(hooked, comment):
    hooked.git("checkout", "--quiet", "-b", "blue-heron")
    hooked.commit(files={"a.txt": TERM})
    hooked.stage("a.txt", "clean")
    hooked.git("-c", f"core.commentChar={comment}", "commit", "-v", "-e", "-m", "#12 Tidy", env=editor(hooked, "Up\n"))


@pytest.mark.parametrize("message", [f"#12 {TERM}", f"Tidy\n# {SCISSORS}\n# {TERM}", "Finish the Blue\r\nHeron work"])
def test_without_an_editor_every_line_is_stored_and_checked(hooked, message):
    stopped = hooked.attempt("commit", "--allow-empty", "-m", message)
    assert stopped.returncode and "term.heron" in stopped.stderr


def test_a_blocked_message_can_be_taken_up_again_with_the_printed_command(hooked):
    hooked.stage("a.txt", "content\n")
    stopped = hooked.attempt("commit", "-v", env=editor(hooked, f"Add a file\n# note\nFor {TERM}.\n"))
    assert "COMMIT_EDITMSG:3:5" in stopped.stderr
    command = shlex.split(stopped.stderr.rpartition(": git ")[2])
    hooked.git(*command, env={"GIT_EDITOR": f"sed -i.old 's/{TERM}/billing/'"})
    assert hooked.git("log", "--format=%B") == "Add a file\nFor billing."


def test_a_broken_policy_stops_the_message_and_says_where_it_is(repo, gate, policy):
    policy.write_text("terms = [")
    path = repo.write(".git/COMMIT_EDITMSG", "Tidy\n")
    outcome = gate("hook", "commit-msg", path)
    assert outcome.code == 2 and f"kept in {path}" in outcome.err


def test_a_merge_message_is_checked(hooked):
    hooked.commit()
    hooked.git("checkout", "--quiet", "-b", "fix/acme-timeouts")
    hooked.commit()
    hooked.git("checkout", "--quiet", "main")
    assert "MERGE_MSG:1:19" in hooked.attempt("merge", "--no-ff", "--no-edit", "fix/acme-timeouts").stderr


@pytest.mark.parametrize(
    ("trailer", "code"),
    [("Session: https://claude.ai/code/session_01FakeFakeFakeFakeFake00", 1), ("Co-Authored-By: A <a@b.example>", 0)],
)
def test_a_link_to_a_private_session_blocks_and_a_co_author_does_not(repo, gate, trailer, code):
    assert gate("hook", "commit-msg", repo.write("message", f"Tidy\n\n{trailer}\n")).code == code


@pytest.mark.parametrize("arguments", [[], ["absent"], ["a", "b"]])
def test_a_missing_message_is_an_error(repo, gate, arguments):
    assert gate("hook", "commit-msg", *arguments).code == 2


def test_without_a_policy_one_commit_gives_one_notice(hooked, policy):
    policy.unlink()
    assert hooked.attempt("commit", "--allow-empty", "-m", "Tidy").stderr.count("no gate policy") == 1
