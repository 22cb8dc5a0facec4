"""Messages, titles, names and arguments are read under their escapes and Base64, as any draft is."""

import sys
from base64 import b64encode

import pytest

pytestmark = pytest.mark.parametrize("hidden", ["Blue%20H%65ron", b64encode(b"The Blue Heron plan").decode()])


def test_a_commit_message(repo, found, hidden):
    repo.commit("Start")
    repo.commit(f"Mend it\n\nSee {hidden}")
    assert [finding[1:] for finding in found("--range", "HEAD~..HEAD")] == [("body", "term.heron", 3)]


def test_a_message_being_written_but_not_its_comments(repo, gate, hidden, monkeypatch):
    monkeypatch.setenv("GIT_EDITOR", "vi")
    assert gate("hook", "commit-msg", repo.write("message", f"See {hidden}\n")).code == 1
    assert gate("hook", "commit-msg", repo.write("message", f"Mend it\n# See {hidden}\n")).code == 0


def test_a_tag_message_and_a_branch_name(hooked, hidden):
    hooked.add_bare_remote("origin")
    hooked.commit("Start")
    hooked.git("tag", "v1", "--message", f"See {hidden}")
    for ref in ("v1", f"main:refs/heads/{hidden}"):
        assert "term.heron" in hooked.attempt("push", "origin", ref).stderr


def test_the_path_of_a_new_file(repo, found, hidden):
    repo.stage(f"{hidden}.txt", "Hello")
    assert [finding[1:3] for finding in found()] == [("path", "term.heron")]


def test_the_title_of_a_pull_request(repo, gate, hidden):
    assert "term.heron" in gate("pr", "--title", f"See {hidden}").out


def test_an_argument_of_a_command(repo, cli, hidden):
    done = cli("run", "--", sys.executable, "-c", "pass", hidden)
    assert (done.returncode, "term.heron" in done.stderr) == (1, True)
