"""The command under faults of its surroundings: output is whole or an error, and the cause is said plainly."""

import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import gate

LONG = b"The meeting is at noon, in the small room.\n" * 20_000


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_output_past_a_size_limit_is_an_error(tmp_path, unbuffered):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))

    with open(tmp_path / "out", "wb") as out:
        env = os.environ | {"PYTHONUNBUFFERED": unbuffered}
        done = subprocess.run(["gate", "filter"], input=LONG, stdout=out, stderr=-1, env=env, preexec_fn=limit)
    assert (done.returncode, b"could not be written: file too large" in done.stderr) == (2, True)


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_non_blocking_pipe_gets_all_the_output(write, unbuffered):
    ours, theirs = os.pipe()
    os.set_blocking(theirs, False)
    env = os.environ | {"PYTHONUNBUFFERED": unbuffered}
    with open(write("long.txt", LONG)) as draft, open(ours, "rb") as pipe:
        process = subprocess.Popen(["gate", "filter"], stdin=draft, stdout=theirs, env=env)
        os.close(theirs)
        assert (pipe.read(), process.wait()) == (LONG, 0)


def test_a_pause_on_a_non_blocking_pipe_is_not_the_draft_s_end():
    theirs, ours = os.pipe()
    os.set_blocking(theirs, False)
    process = subprocess.Popen(["gate", "check"], stdin=theirs, stderr=subprocess.PIPE)
    os.write(ours, b"Thanks.\n")
    assert b"no gate policy" in process.stderr.readline()  # said just before the draft is read
    time.sleep(0.3)
    os.write(ours, b"Best, [Your Name]\n")
    os.close(ours)
    assert process.wait() == 1


@pytest.mark.parametrize(
    ("command", "code", "output", "cause"),
    [
        ("echo Hello | gate filter 2>&-", 0, "Hello\n", ""),
        ("echo 'Best, [Your Name]' | gate filter 2>&-", 1, "", ""),
        ("echo Hello | gate filter >&-", 2, "", "the output could not be written"),
        ("mkdir gone; cd gone; rmdir ../gone; echo Hello | gate check", 2, "", "the current folder has been deleted"),
    ],
)
def test_a_closed_stream_or_a_deleted_folder_has_a_plain_outcome(command, code, output, cause):
    done = subprocess.run(["bash", "-c", command], capture_output=True, text=True)
    assert (done.returncode, done.stdout, cause in done.stderr) == (code, output, True)
    assert "unexpected" not in done.stderr


def test_ctrl_c_during_start_up_gives_no_traceback():
    program = """
import os, signal, sys
from gate.__main__ import main
sys.addaudithook(lambda event, args: args[:1] == ("gate.errors",) and os.kill(os.getpid(), signal.SIGINT))
main()
"""
    done = subprocess.run([sys.executable, "-c", program, "check"], input="", capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (2, "gate: error: interrupted; nothing was passed\n")


def test_workers_end_when_their_parent_is_killed(write):
    write("a.txt", "Hello")
    write("b.txt", "Hello")
    command = ["gate", "check", "--jobs", "2", "a.txt", "b.txt", "-"]  # it then waits for standard input
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        deadline = time.monotonic() + 60
        while len(psutil.Process(process.pid).children()) < 2:
            assert time.monotonic() < deadline
            time.sleep(0.05)
        process.send_signal(signal.SIGKILL)
        assert process.communicate(timeout=60)[0] == b""  # the pipe has closed, so no worker holds it


def test_a_user_without_a_home_has_no_cache(write, tmp_path, monkeypatch):
    write("gate.toml", '[[terms]]\nmatch = "Marsh Wren"')
    monkeypatch.delenv("HOME")
    monkeypatch.delenv("XDG_CACHE_HOME")
    monkeypatch.setattr(os, "getuid", lambda: 987_654)
    assert not gate.Gate.load().check("Marsh Wren").ok
    assert os.listdir(tmp_path) == ["gate.toml"]


@pytest.mark.parametrize("draft", [Path("Marsh Wren x.txt"), Path("Marsh Wren.zip"), b"\xff\xfeM\0Marsh Wren\0\xd8"])
def test_no_exception_in_a_failure_s_chain_holds_a_name_or_the_draft(write, draft):
    write("Marsh Wren.zip", b"PK\3\4Marsh Wren")
    with pytest.raises(gate.InputError) as failure:
        gate.Gate.from_dict({"terms": [{"match": "Marsh Wren"}]}).check(draft)
    assert (failure.value.__context__, failure.value.__cause__, "Wren" in str(failure.value)) == (None, None, False)
