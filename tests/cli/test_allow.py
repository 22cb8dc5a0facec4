import json
import os
import pty
import random
import shlex
import subprocess
import tomllib
from pathlib import Path

import pytest

import gate
from gate.__main__ import run

POLICY = """\
# Ours. Keep it private.
[[terms]]
match = "Tamarind"   # the merger

[[patterns]]
regex = 'LRK-\\d+'

[[facts]]
text = "Acme renews for 41,500 a year if we drop the onboarding fee"
context = "case/acme"
"""
KEY = "ghp_" + "x7Kq2Lm9Zr4Tv8Bn3Wc6Yd1Hf5Js0Pa7Ue2G"
FACT = "Borealis pays 92 euros an hour"
OTHER_FACT = "Orla wants the warehouse sold before the winter audit"
NOTES = '[[facts]]\npaths = ["notes"]\ncontext = "case/acme"\n'
CHUTNEY = ("allow", "term.tamarind", "--phrase", "tamarind chutney", "--reason", "food")


@pytest.fixture
def private(write, home):
    return write(home / ".config/gate/gate.toml", POLICY)


@pytest.fixture
def do(capsys):
    def command(*arguments):
        code = run(list(map(str, arguments)))
        return code, "".join(capsys.readouterr())

    return command


def offered(output):
    """Split by the shell's rules, without the program's name."""
    lines = [line.partition("if this is wrong: gate ")[2] for line in output.splitlines()]
    return [shlex.split(line) for line in lines if line]


@pytest.mark.parametrize("seed", range(25))
def test_the_printed_command_releases_that_finding_and_no_other(seed, private, write, do):
    pick = random.Random(seed)
    word = pick.choice(["Tamarind", "tamarind", "TAMARIND", "Tamarind's", "use_tamarind", "LRK-100"])
    shape = pick.choice(["{} {} is here.", 'Try "{} {}" $(now)', "- {}, {}\r\nnext", "{1} {0}."])
    neighbour, other_neighbour = pick.sample(["chutney", "çorbası", "paste", "خورش", "Tree"], 2)
    name, other_name = pick.sample(["a.txt", "it's $x.txt", "b c/[d].txt", "é;.txt", "st*r.txt", "star2.txt"], 2)
    reader, other_reader = pick.sample(["ana@x.example", "o'b@x.example", "slack:C1", "git.example/a/b", "case/x"], 2)
    text = shape.format(word, neighbour)

    def check(name, text, reader):
        return do("check", write(name, text), "--to", reader)

    code, output = check(name, text, reader)
    [command] = offered(output)
    assert code == 1 and do(*command)[0] == 0
    assert check(name, text, reader)[0] == 0
    assert check(name, text, other_reader)[0] == 1
    assert check(other_name, text, reader)[0] == 1
    assert check(name, shape.format(word, other_neighbour), reader)[0] == 1


@pytest.mark.parametrize(
    ("draft", "passes"),
    [
        ("Buy Tamarind\n   Chutney.", True),
        ("tamarind chutneys", False),
        ("tamarind chutney, and Tamarind closes soon", False),
        ("tamarind. chutney", False),
    ],
)
def test_a_phrase_releases_the_match_only_inside_it(private, do, draft, passes):
    do(*CHUTNEY)
    assert gate.Gate.load().check(draft).ok == passes


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_the_file_keeps_its_bytes_line_endings_mode_and_link(write, do, encoding, newline):
    before = POLICY.rstrip().replace("\n", newline).encode(encoding)
    real = write("dotfiles/policy.toml", before)
    real.chmod(0o640)
    Path("gate.toml").symlink_to(real)
    assert do(*CHUTNEY)[0] == 0
    after = real.read_bytes()
    assert after.startswith(before) and Path("gate.toml").is_symlink() and real.stat().st_mode & 0o777 == 0o640
    assert not {"\r", "\n"} & set(after.decode(encoding).replace(newline, ""))
    assert gate.Gate.load().check("tamarind chutney").ok
    assert "already" in do(*CHUTNEY)[1] and real.read_bytes() == after


def test_a_hard_link_sees_the_exception(private, do):
    os.link(private, "twin.toml")
    do(*CHUTNEY)
    assert "chutney" in Path("twin.toml").read_text() and private.samefile("twin.toml")


def test_commands_that_run_together_lose_no_exception(private):
    started = [subprocess.Popen(["gate", *CHUTNEY, "--to", f"{name}@x.example"]) for name in "abc"]
    assert [process.wait() for process in started] == [0, 0, 0]
    assert len(tomllib.loads(private.read_text())["allow"]) == 3


@pytest.mark.parametrize("reason", ['x"\n[[allow]]\nrule = "term', "a\\", "\x7f\x1b[2J 😀", "''' # \r\u2028x"])
def test_a_reason_stays_text(private, do, reason):
    assert do("allow", "tamarind", "--to", "a@x.example", "--reason", reason)[0] == 0
    assert tomllib.loads(private.read_text())["allow"] == [
        {"rule": "tamarind", "to": ["a@x.example"], "reason": reason}
    ]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("tamarind", "say where"),
        ("tamarind --until 2999-01-01", "say where"),
        ("tamarind --phrase TAMARIND", "longer"),
        ("tamarind --phrase ''", "empty"),
        ("tamarind --path ''", "empty"),
        ("tamarind --to nobody", "unknown recipient"),
        ("tamarind --commit HEAD", "hash"),
        ("tamarind --everywhere --to public", "contradicts"),
        ("tamarind --everywhere --until 2001-01-01", "passed"),
        ("tamarind --everywhere --until soon", "2027-06-30"),
        ("tamarind --phrase 'tamarind \udcff'", "nicode"),
        ("term.tamarisk --everywhere", "has that id"),
        ("policy-1 --everywhere", "use policy-"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(private, do, arguments, cause):
    code, output = do("allow", *shlex.split(arguments), "--reason", "why")
    assert code == 2 and cause in output
    assert private.read_text() == POLICY and os.listdir(private.parent) == ["gate.toml"]


def test_an_inline_list_of_allowances_is_left_alone(write, do):
    policy = write("gate.toml", "allow = []\n" + POLICY)
    code, output = do(*CHUTNEY)
    assert code == 2 and "inline list" in output and policy.read_text() == "allow = []\n" + POLICY


def test_a_private_term_is_released_in_the_private_policy(private, write, do):
    found = write("gate.toml", "version = 1\n")
    do(*CHUTNEY)
    assert found.read_text() == "version = 1\n" and gate.Gate.load().check("tamarind chutney").ok


def test_writing_to_a_policy_in_a_repository_is_said(write, do):
    write("gate.toml", POLICY)
    subprocess.run(["git", "init", "-q"], check=True)
    assert "in a repository" in do(*CHUTNEY)[1]


def test_the_command_names_the_policy_that_the_check_named(write, do):
    check = ("check", write("a.txt", "tamarind chutney"), "--policy", write("other.toml", POLICY))
    do(*offered(do(*check)[1])[0])
    assert do(*check)[0] == 0


@pytest.mark.parametrize("entry", [NOTES, NOTES + 'id = "deals"\n', None])
def test_one_fact_is_released_and_its_words_stay_out_of_the_command(write, do, entry):
    write("notes/deal.md", f"- {FACT}\n- {OTHER_FACT}\n")
    write("gate.toml", entry or "version = 1\n")
    for fact in () if entry else (FACT, OTHER_FACT):
        assert do("memory", "add", fact, "--context", "case/acme")[0] == 0
    [command] = offered(do("check", write("a.txt", FACT))[1])
    assert "euros" not in str(command) and do(*command)[0] == 0
    assert do("check", "a.txt")[0] == 0
    assert do("check", write("a.txt", OTHER_FACT))[0] == 1


@pytest.mark.parametrize(
    ("draft", "other"),
    [("Tamarind is a fruit.", "Tamarind is a merger."), ("Peel the Tamarind.", "Sell the Tamarind.")],
)
def test_a_printed_phrase_reaches_past_the_small_words(private, write, do, draft, other):
    [command] = offered(do("check", write("a.txt", draft))[1])
    assert do(*command)[0] == do("check", "a.txt")[0] == 0
    assert do("check", write("a.txt", other))[0] == 1


def test_one_document_is_released(write, do):
    passage = f"{OTHER_FACT}, and {FACT} for the surveyors who measure the northern quarry every second spring."
    write("plans/sale.md", passage)
    write("gate.toml", '[[documents]]\nid = "plans"\npaths = ["plans"]\n')
    [command] = offered(do("check", write("a.txt", passage))[1])
    assert command[1] == "plans:plans/sale.md" and do(*command)[0] == 0
    assert do("check", "a.txt")[0] == 0


def test_no_command_holds_a_secret(private, write, do):
    output = do("check", write(f"{KEY}.txt", f"Tamarind {KEY}"))[1]
    assert len(offered(output)) == 2 and KEY[4:12] not in output
    assert [do(*command)[0] for command in offered(output)] == [0, 0]
    assert do("check", f"{KEY}.txt")[0] == 0


@pytest.mark.parametrize(
    "draft", ["Tamarind", "(TAMARIND)", "Acme renews for 41,500 a year if we drop the onboarding fee"]
)
def test_nothing_is_released_to_every_stranger_for_good(private, cli, do, draft):
    [command] = offered(cli("check", stdin=draft).stdout)
    assert "--until" in command and "--phrase" not in command
    assert "every reader" in do(*command)[1]
    assert gate.Gate.load().check(draft).ok


def test_a_secret_without_a_file_is_released_for_the_day_only(cli):
    assert "--until" in offered(cli("check", stdin=KEY).stdout)[0]


@pytest.mark.parametrize(
    ("arguments", "variable"),
    [
        (["check"], "CLAUDECODE"),
        (["check"], "GEMINI_CLI"),
        (["check"], "CI"),
        (["filter"], "UNRELATED"),
        (["check", "--format", "json"], "UNRELATED"),
        (["check", "--format", "github"], "UNRELATED"),
        (["check", "--format", "sarif"], "UNRELATED"),
    ],
)
def test_an_agent_or_a_log_is_not_shown_the_way_past(private, cli, arguments, variable):
    done = cli(*arguments, stdin="tamarind chutney", env={variable: "1"})
    assert done.returncode == 1 and "allow" not in done.stdout + done.stderr


def test_a_git_hook_shows_the_command_only_to_a_person_at_a_terminal(private, write, cli, do):
    def commit(stderr, **variables):
        identity = ["-c", "user.name=Sam", "-c", "user.email=sam@x.example"]
        return subprocess.run(["git", *identity, "commit", "-qm", "Add"], stderr=stderr, env=os.environ | variables)

    def on_terminal(**variables):
        ours, theirs = pty.openpty()
        with open(ours, "rb", buffering=0) as screen, open(theirs, "wb") as terminal:
            assert commit(terminal, NO_COLOR="1", **variables).returncode
            return screen.read(1 << 16).decode()

    subprocess.run(["git", "init", "-q"], check=True)
    cli("install", "git")
    write("menu.txt", "tamarind chutney\n")
    subprocess.run(["git", "add", "menu.txt"], check=True)
    for hidden in (commit(subprocess.PIPE).stderr.decode(), on_terminal(CLAUDECODE="1")):
        assert "term.tamarind" in hidden and "gate allow" not in hidden
    assert do(*offered(on_terminal())[0])[0] == 0
    assert commit(subprocess.PIPE).returncode == 0


def test_an_agent_that_runs_the_command_is_stopped_for_the_user(private, cli):
    call = {"command": shlex.join(["gate", *CHUTNEY])}
    event = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": call, "cwd": os.getcwd()}
    answer = json.loads(cli("hook", "claude", stdin=json.dumps(event)).stdout)["hookSpecificOutput"]
    assert answer["permissionDecision"] == "ask" and "exception" in answer["permissionDecisionReason"]


def test_a_commit_in_the_history_is_released_alone(private, write, do):
    def commit():
        identity = ["-c", "user.name=Sam", "-c", "user.email=sam@x.example"]
        subprocess.run(["git", *identity, "commit", "-q", "--allow-empty", "-m", "Add tamarind chutney"], check=True)

    subprocess.run(["git", "init", "-q"], check=True)
    commit()
    [command] = offered(do("check", "--range", "HEAD")[1])
    assert "--commit" in command and do(*command)[0] == 0
    assert do("check", "--range", "HEAD")[0] == 0
    commit()
    assert do("check", "--range", "HEAD")[0] == 1
