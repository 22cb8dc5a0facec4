"""Run a user's command on a prompt, in an empty folder, and leave nothing of it running."""

import os
import re
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO

from gate.errors import GateError, UsageError

MOST_OUTPUT = 8 << 20  # bytes on each stream
_POLL_SECONDS = 0.1
# They lead back to the project, the policy or the memory. A model's own keys and settings stay.
_WAYS_BACK = ("GATE_", "GIT_", "OLDPWD", "INIT_CWD", "CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR", "GITHUB_WORKSPACE")
_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")

Listener = Callable[[str], None]


class CommandError(GateError):
    """The reviewer or finisher could not start, failed, took too long or gave no usable answer."""


def valid_command(command: Sequence[str | os.PathLike[str]], timeout: float) -> list[str]:
    if isinstance(command, str | bytes) or not command or not all(isinstance(w, str | os.PathLike) for w in command):
        raise UsageError("`command` is a list of a program and its arguments, such as ['llm', '-m', 'small']")
    if not isinstance(timeout, int | float) or not 0 < timeout < float("inf"):
        raise UsageError("the time-out is a number of seconds above 0")
    return [os.fspath(word) for word in command]


def ask(role: str, command: Sequence[str], prompt: str, timeout: float, on_output: Listener | None) -> str:
    """Return what the command printed. No error repeats that, since it may quote the draft."""
    program = shutil.which(command[0])
    if program is None:
        raise CommandError(f"the {role} command was not found or may not be run; check the first word after --")
    arguments = [os.path.abspath(program), *map(_anchored, command[1:])]
    # Files, not pipes: a command that never reads, or a child that outlives it, cannot hold us up.
    with (
        TemporaryDirectory(prefix="gate-", ignore_cleanup_errors=True) as folder,
        TemporaryFile() as stdin,
        TemporaryFile() as stdout,
        TemporaryFile() as stderr,
    ):
        stdin.write(prompt.encode(errors="replace"))
        stdin.seek(0)
        environment = {name: value for name, value in os.environ.items() if not name.startswith(_WAYS_BACK)}
        try:
            process = subprocess.Popen(
                arguments,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                cwd=folder,
                env=environment | {"PWD": folder},
                start_new_session=True,
            )
        except OSError as error:
            raise CommandError(f"the {role} command could not start: {error.strerror}; check the program") from None
        try:
            problem = _wait(process, timeout, (stdout, stderr))
        finally:
            _end_group(process)
        answer = _text_of(stdout)
        if on_output:
            on_output(f"the {role} printed:\n{(_text_of(stderr) + answer).strip()}")
    if problem:
        raise CommandError(f"the {role} {problem}")
    return answer


def _anchored(argument: str) -> str:
    """`python review.py` and `-m models/small.gguf` must work from the empty folder too."""
    is_file_name = ("." in argument or os.sep in argument) and os.path.isfile(argument)
    return os.path.abspath(argument) if is_file_name else argument


def _wait(process: "subprocess.Popen[bytes]", timeout: float, streams: Sequence[IO[bytes]]) -> str | None:
    deadline = time.monotonic() + timeout
    while True:
        with suppress(subprocess.TimeoutExpired):
            process.wait(_POLL_SECONDS)
        if any(os.fstat(stream.fileno()).st_size > MOST_OUTPUT for stream in streams):
            return f"printed more than {MOST_OUTPUT >> 20} MB and was stopped; limit the length of its answer"
        if process.returncode == 0:
            return None
        if process.returncode is not None:
            return f"failed with exit code {process.returncode}; --verbose shows what it printed"
        if time.monotonic() > deadline:
            return f"did not answer in {timeout:g} s and was stopped; raise --timeout, or use a faster model"


def _end_group(process: "subprocess.Popen[bytes]") -> None:
    with suppress(ProcessLookupError, PermissionError):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGKILL)
        elif process.returncode is None:
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True, check=False)
    process.wait()


def _text_of(stream: IO[bytes]) -> str:
    stream.seek(0)
    return _TERMINAL_CODE.sub("", stream.read(MOST_OUTPUT).decode("utf-8-sig", "replace"))
