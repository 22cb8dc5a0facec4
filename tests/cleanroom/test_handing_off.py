import os
import shlex
from email.message import EmailMessage
from pathlib import Path

import pytest

import gate

DRAFT = "The cold store opens on 14 August.\r\n"


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_the_package_holds_the_draft_the_reader_and_the_style_and_nothing_else(policy, write):
    draft = write("ptarmigan-offer.MD", DRAFT.encode("utf-16"))
    made = gate.handoff(draft, "orchard", out="deep/package", notes="Too long.", known="An old letter.")
    assert contents(made.folder) == {
        "draft.md": DRAFT.encode("utf-16"),
        "reader.md": b"A fruit farmer who is no engineer.\n",
        "style.md": b"Plain and friendly.\n",
    }
    assert [os.stat(path).st_mode & 0o077 for path in (made.folder, *Path(made.folder).iterdir())] == [0] * 4


@pytest.mark.parametrize(("argument", "part"), [("draft", "body"), ("reader", "reader"), ("style", "style")])
def test_nothing_is_written_if_any_part_is_blocked(argument, part, policy):
    with pytest.raises(gate.Blocked) as raised:
        gate.handoff(**{"draft": DRAFT, argument: "All about Ptarmigan."}, to="orchard", out="package")
    assert [(f.rule, f.part) for f in raised.value.report.findings] == [("term.ptarmigan", part)]
    assert not os.path.exists("package")


def test_a_folder_that_holds_something_is_refused_and_left_alone(policy, write):
    write("package/notes.txt", "mine")
    with pytest.raises(gate.GateError, match="not empty"):
        gate.handoff(DRAFT, "orchard", out="package")
    assert contents("package") == {"notes.txt": b"mine"}


@pytest.mark.parametrize(("draft", "out"), [(Path("gone.txt"), "package"), (DRAFT, "seen.txt"), (DRAFT, "seen.txt/x")])
def test_a_missing_draft_or_an_impossible_folder_is_an_error(draft, out, policy):
    with pytest.raises(gate.GateError, match=r"cannot be read|could not be written"):
        gate.handoff(draft, "orchard", out=out)
    assert not os.path.exists("package")


def test_what_comes_back_is_checked_with_the_same_readers_and_notes(policy):
    made = gate.handoff(DRAFT, iter(["orchard"]), out="package", notes=iter(["Too long."]))
    assert made.check(DRAFT).verdict == "pass"
    assert [f.rule for f in made.check("I'll keep this brief. Ptarmigan is late.").findings] == [
        "echo.manner",
        "term.ptarmigan",
    ]


def test_a_mail_s_own_recipients_count_for_what_comes_back(policy):
    mail = EmailMessage()
    mail["To"] = "stranger@elsewhere.example"
    mail.set_content("Hello.")
    made = gate.handoff(mail, "orchard", out="package")
    assert made.files[0] == "draft.eml"
    assert not made.check(DRAFT).ok


def test_the_command_says_how_to_check_what_comes_back(policy, cli, write):
    done = cli("handoff", "-", "--to", "orchard", "--out", "package", "--strict", stdin="Hello.")
    assert (done.returncode, contents("package")["draft.txt"]) == (0, b"Hello.")
    write("FILE", "Ptarmigan is late.")
    again = shlex.split(done.stderr.rpartition("comes back: ")[2])
    assert again == ["gate", "check", "FILE", "--to", "orchard", "--strict"]
    assert cli(*again[1:]).returncode == 1


def test_that_check_keeps_the_readers_whom_only_a_header_named(policy, cli, write):
    write("mail.eml", "From: jo@fitters.example\nTo: ann@orchard.example\nSubject: Hello\n\nHello.\n")
    done = cli("handoff", "mail.eml", "--to", "dairy", "--out", "package")
    write("FILE", "Millbrook paid 31,000 for a cold store and two chillers.")
    assert cli(*shlex.split(done.stderr.rpartition("comes back: ")[2])[1:]).returncode == 1


def test_a_blocked_handoff_exits_1(policy, cli):
    done = cli("handoff", "-", "--to", "orchard", "--out", "package", stdin="Ptarmigan is late.")
    assert (done.returncode, os.path.exists("package")) == (1, False)
    assert "block[term.ptarmigan]" in done.stderr


@pytest.mark.parametrize(
    ("source", "code", "printed"),
    [
        ("print('All done.')", 0, "All done.\n"),
        ("import sys; print(sys.stdin.read()); print('All done.')", 0, "All done.\n"),
        ("print('Ptarmigan is done.')", 1, ""),
        ("pass", 2, ""),
        ("print('All done.'); raise SystemExit(3)", 2, ""),
    ],
)
def test_a_finisher_s_text_is_printed_only_if_it_passes(source, code, printed, policy, cli, script):
    done = cli("handoff", "-", "--to", "orchard", "--out", "package", "--", *script(source), stdin=DRAFT)
    assert (done.returncode, done.stdout) == (code, printed)
