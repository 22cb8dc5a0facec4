"""`gate run`, with stand-ins that record what they were given."""

import os
import pty
import re
import shutil
import subprocess

import pytest

from gate.system.shipped import shipped_table

POLICY = """
[audiences.staff]
addresses = ["*@tern.example"]
remotes = ["github.com/tern/private-*"]
reads = ["shared/internal"]

[[terms]]
match = "Copper Finch"

[[terms]]
match = "Sandpiper"
action = "flag"
"""
STAND_IN = '#!/bin/sh\nprintf "%s\\n" "$@" > arguments\n[ -t 0 ] || cat > input\nexit "${CODE:-0}"\n'


@pytest.fixture(autouse=True)
def stand_ins(write, tmp_path, monkeypatch):
    write("gate.toml", POLICY)
    write("leak.md", "The Copper Finch work.\n")
    for name in ("gh", "sendmail", "msmtp", "mail", "curl", "post"):
        write(f"bin/{name}", STAND_IN).chmod(0o755)
    monkeypatch.setenv("REAL_PATH", os.environ["PATH"])
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")


def started():
    return os.path.exists("arguments")


def mail(headers, body="The Copper Finch work."):
    return f"From: lee@tern.example\n{headers}\nSubject: Hi\n\n{body}\n"


def test_clean_input_and_arguments_arrive_unchanged_and_the_exit_code_is_the_commands(cli, tmp_path):
    data = "\ufeffCafé\r\nno final newline".encode()
    done = cli("run", "--", "post", "--to", "a b", "--", "-x", stdin=data, env={"CODE": "75"})
    assert (done.returncode, done.stdout, done.stderr) == (75, b"", b"")
    assert (tmp_path / "input").read_bytes() == data
    assert (tmp_path / "arguments").read_text() == "--to\na b\n--\n-x\n"


@pytest.mark.parametrize(
    ("command", "stdin"),
    [
        (["post"], "The Copper Finch work."),
        (["post", "--title", "copper-finch"], ""),
        (["sendmail", "-t"], mail("To: lee@tern.example\nBcc: pat@orchard.example")),
        (["sendmail", "-oi", "-f", "lee@tern.example", "--", "pat@orchard.example"], mail("To: lee@tern.example")),
        (["sendmail", "-t", "lee@tern.example"], mail("Resent-To: pat@orchard.example")),
        (["sendmail", "staff"], mail("To: lee@tern.example")),
        (["env", "A=1", "msmtp", "-a", "work", "pat@orchard.example"], mail("To: lee@tern.example")),
        (
            ["sendmail", "-t"],
            mail("To: pat@orchard.example\nContent-Transfer-Encoding: base64", "VGhlIENvcHBlciBGaW5jaCB3b3Jr"),
        ),
        (["mail", "-s", "Copper Finch", "pat@orchard.example"], "Hi"),
        (["mail", "-A", "leak.md", "-b", "pat@orchard.example", "lee@tern.example"], "Hi"),
        (["gh", "issue", "create", "-R", "other/open", "-t", "Hi", "-F", "leak.md"], ""),
        (["gh", "pr", "create", "-t", "Hi", "-b", "Done.", "--base=copper-finch"], ""),
        (["curl", "-d", "@-", "https://chat.example/"], "The Copper Finch work."),
        (["gh", "pr", "comment", "1", "-F", "-"], "The Copper Finch work."),
    ],
)
def test_a_blocked_command_never_starts(cli, command, stdin):
    done = cli("run", "--", *command, stdin=stdin)
    assert (done.returncode, done.stdout, started()) == (1, "", False)
    assert "block[term.copper-finch]" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "stdin"),
    [
        (["--to", "staff", "--", "post"], "The Copper Finch work."),
        (["--to", "staff", "curl", "-d", "@-", "https://chat.example/"], "The Copper Finch work."),
        (["--allow", "term.copper-finch", "post"], "The Copper Finch work."),
        (["msmtp", "-f", "pat@orchard.example", "--", "kim@tern.example"], mail("To: lee@tern.example")),
        (["gh", "issue", "create", "-R", "tern/private-app", "-t", "Hi", "-F", "-"], "The Copper Finch work."),
    ],
)
def test_a_reader_who_may_have_the_text_gets_it(cli, tmp_path, arguments, stdin):
    assert cli("run", *arguments, stdin=stdin).returncode == 0
    assert (tmp_path / "input").read_text() == stdin


def test_input_that_a_known_command_does_not_use_never_reaches_it(cli, tmp_path):
    assert cli("run", "gh", "pr", "comment", "1", "-b", "Done.", stdin="Copper Finch").returncode == 0
    assert (tmp_path / "input").read_text() == ""


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (["gh", "pr", "create", "-F", "missing.md"], "missing.md"),
        (["gh", "pr", "create", "--editor"], "--allow input.unknown-text"),
        (["no-such-program"], "cannot be started"),
        ([], "COMMAND"),
    ],
)
def test_what_cannot_be_checked_or_started_exits_2(cli, command, cause):
    done = cli("run", "--", *command)
    assert (done.returncode, started()) == (2, False)
    assert cause in done.stderr


def test_without_a_terminal_a_flag_is_shown_and_sent_unless_strict(cli):
    assert (cli("run", "--strict", "post", stdin="Sandpiper").returncode, started()) == (1, False)
    done = cli("run", "post", stdin="Sandpiper")
    assert (done.returncode, started(), "flag[term.sandpiper]" in done.stderr) == (0, True, True)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize(("answer", "code"), [(b"y\n", 0), (b"\n", 1)])
def test_on_a_terminal_a_flag_asks_first(answer, code):
    child, terminal = pty.fork()
    if not child:
        os.execvp("sh", ["sh", "-c", "echo Sandpiper | gate run -- post"])
    shown = b""
    while b"[y/N]" not in shown:
        shown += os.read(terminal, 4096)
    assert not started()
    os.write(terminal, answer)
    assert (os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), started()) == (code, code == 0)
    os.close(terminal)


def test_git_send_email_goes_through_the_gate(write):
    def git(*arguments):
        settings = ["-c", "user.name=Lee", "-c", "user.email=lee@tern.example"]
        return subprocess.run(["git", *settings, *arguments], capture_output=True, text=True)

    git("init", "-q")
    has_perl_module = subprocess.run(["sh", "-c", "perl -MMail::Address -e1"], capture_output=True).returncode == 0
    if "--sendmail-cmd" not in git("send-email", "-h").stdout or not has_perl_module:
        pytest.skip("git send-email is not installed")
    git("add", "leak.md")
    git("commit", "-m", "Add notes")
    send = ("send-email", "-1", "--confirm=never", "--sendmail-cmd=gate run -- sendmail")
    assert (bool(git(*send, "--to=pat@orchard.example").returncode), started()) == (True, False)
    assert (git(*send, "--to=kim@tern.example").returncode, started()) == (0, True)


def test_the_table_of_gh_options_agrees_with_the_real_help():
    if not (gh := shutil.which("gh", path=os.environ["REAL_PATH"])):
        pytest.skip("gh is not installed")
    tables = shipped_table("commands.toml")
    for name, roles in tables["gh"].items():
        text = subprocess.run([gh, *name.split(), "--help"], capture_output=True, text=True).stdout
        if f"gh {name}" not in text:
            continue  # this gh is older than the command
        listed = {flag: role not in tables["switches"].split() for role in roles for flag in roles[role].split()}
        for short, long, value in re.findall(r"(?m)^ +(?:(-\w), )?(--[\w-]+)( \S+)?  ", text):
            for flag in {short, long} - {"", "-R", "--repo"}:
                assert listed.get(flag, False) == bool(value), f"gh {name} {flag}"
