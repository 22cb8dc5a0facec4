"""The table of programs that send, and the repositories that a command line is given."""

import subprocess

import pytest

from gate.sends.model import Repositories
from gate.sends.programs import send_of
from gate.shell.model import Call, Files, command_table

SENDING_ARGUMENTS = {
    "gh": ["issue", "comment", "1", "-R", "tern/open", "-b", "Hello"],
    "git": ["commit", "-m", "Hello"],
    "glab": ["issue", "note", "1", "-m", "Hello"],
    "jj": ["describe", "-m", "Hello"],
    "mail.s-nail": ["pat@orchard.example"],
    "http.curl": ["-d", "Hello", "https://hooks.tern.example"],
    "http.wget": ["--post-data", "Hello", "https://hooks.tern.example"],
    "mail.mail": ["pat@orchard.example"],
    "mail.mutt": ["pat@orchard.example"],
    "mail.sendmail": ["pat@orchard.example"],
}


def call_in(folder, *arguments):
    return Call(arguments, str(folder), {}, "Hello", Files())


@pytest.mark.parametrize(("program", "table"), command_table("senders").items())
def test_every_listed_program_gives_up_its_text(tmp_path, program, table):
    send = send_of(call_in(tmp_path, f"/usr/bin/{program}", *SENDING_ARGUMENTS[table]), Repositories())
    assert [piece.content for piece in send.pieces] == ["Hello"]


def test_a_program_that_is_not_listed_sends_nothing(tmp_path):
    assert send_of(call_in(tmp_path, "drafts", "Hello"), Repositories()) is None


def test_each_command_line_sees_the_remotes_of_its_own_time(tmp_path):
    commit, first = call_in(tmp_path, "git", "commit", "-m", "Hello"), Repositories()
    subprocess.run(["git", "init", "-q", "--template=", tmp_path], check=True)
    subprocess.run(["git", "-C", tmp_path, "remote", "add", "origin", "https://host.example/a/private"], check=True)
    assert list(send_of(commit, first).recipients) == ["https://host.example/a/private"]
    subprocess.run(["git", "-C", tmp_path, "remote", "set-url", "origin", "https://host.example/a/open"], check=True)
    assert list(send_of(commit, Repositories()).recipients) == ["https://host.example/a/open"]
    assert list(send_of(commit, first).recipients) == ["https://host.example/a/private"]
