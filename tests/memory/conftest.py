import os
import pty
import subprocess
import time
from datetime import date, timedelta

import pytest

import gate

POLICY = """
version = 1
[memory]
{place}
{memory}
[audiences.team]
addresses = ["*@larch.example"]
reads = ["shared/internal", "case/*"]
[audiences.acme]
addresses = ["*@acme.example"]
reads = ["case/acme"]
[audiences.roadmap]
reads = ["project/roadmap"]
{more}
"""


def pytest_generate_tests(metafunc):
    marked = metafunc.definition.get_closest_marker
    if "place" in metafunc.fixturenames and marked("every_store") and not marked("file_store"):
        metafunc.parametrize("place", ["file", "postgresql"], indirect=True)


@pytest.fixture
def place(request):
    """The policy's line that says where the store is."""
    if getattr(request, "param", "file") == "file":
        return 'path = "store/memory.db"'
    return f'url = "{request.getfixturevalue("postgres_url")}"'


@pytest.fixture
def policy(write, monkeypatch, place):
    """Write the named policy, with more lines in its [memory] table and at its end."""

    def write_policy(memory="", more=""):
        path = write("policy.toml", POLICY.format(place=place, memory=memory, more=more))
        monkeypatch.setenv("GATE_POLICY", str(path))
        return gate.Memory()

    return write_policy


@pytest.fixture
def memory(policy):
    return policy()


@pytest.fixture
def on_day(monkeypatch):
    """Move the calendar to so many days from now, and return that day."""
    start, strftime = date.today(), time.strftime

    def move(days):
        day = start + timedelta(days)
        monkeypatch.setattr(time, "strftime", lambda form, when=None: strftime(form, when or day.timetuple()))
        return day

    return move


@pytest.fixture
def run(capfd):
    """Run `gate memory` in this process, with no terminal. Return the exit code, the output and the errors."""
    from gate.__main__ import run as run_gate

    def run_memory(*arguments):
        capfd.readouterr()
        return run_gate(["memory", *map(str, arguments)]), *capfd.readouterr()

    return run_memory


@pytest.fixture
def at_terminal():
    """Run the installed `gate memory` on a terminal of its own. Return the exit code and all that it showed."""

    def run_memory(*arguments, typed=""):
        master, slave = pty.openpty()
        command = ["gate", "memory", *map(str, arguments)]
        with subprocess.Popen(command, preexec_fn=lambda: os.login_tty(slave)) as process:
            os.close(slave)
            os.write(master, typed.encode())
            shown = b""
            try:
                while chunk := os.read(master, 4096):
                    shown += chunk
            except OSError:  # how Linux says that the other side has closed
                pass
        os.close(master)
        return process.returncode, shown.decode()

    return run_memory
