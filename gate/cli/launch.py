"""Check what a command would send, and start it only if that passes."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from gate.cli import console
from gate.draft import Draft
from gate.errors import UsageError
from gate.formats import read_drafts
from gate.formats.drafts import with_texts
from gate.sends.drafts import drafts_of
from gate.sends.model import Piece, Repositories, Send
from gate.sends.programs import send_of
from gate.shell.model import HOLE, Call, Files, command_table, file_reference
from gate.shell.wrappers import guessed_calls, inner_calls
from gate.system.files import cause_of

# Stands for standard input until it is clear that the command uses it: reading it in vain could wait for ever.
_STDIN = file_reference("/dev/stdin")
_FORWARDED = ("SIGINT", "SIGTERM", "SIGHUP")


def drafts_and_input(command: Sequence[str], kind: str, *, readers_named: bool) -> tuple[list[Draft], bytes | None]:
    """Return the drafts to check, and the bytes to give the command. None leaves it the terminal."""
    call = Call(command, os.getcwd(), {}, _STDIN, Files())
    while len(inner := inner_calls(call)) == 1 and call.program not in ("xargs", "find"):
        call = inner[0]
    on_terminal = sys.stdin is not None and sys.stdin.isatty()
    repositories = Repositories()
    call = next((guessed for guessed in guessed_calls(call) if send_of(guessed, repositories)), call)
    if send := send_of(call, repositories):
        if readers_named and call.program in command_table("http") and not send.to_people:
            send = send._replace(recipients=())  # `--to` says who is behind the URL
        return _known_command(send._replace(pieces=[*send.pieces, *_other_arguments(call, send)]), on_terminal)

    words = {f"argument {number}": word for number, word in enumerate(command[1:], 1)}
    arguments = with_texts(Draft([], call.program), words, "code")
    if sys.stdin is None or on_terminal:
        if on_terminal:
            console.notify("standard input is the terminal; what you type there is not checked")
        return [arguments], None
    data = console.read_standard_input()
    drafts = list(read_drafts(data, kind=kind, name="<stdin>")) if data else []
    # The arguments go wherever the message does.
    return [arguments._replace(recipients=[r for draft in drafts for r in draft.recipients]), *drafts], data


def _other_arguments(call: Call, send: Send) -> Iterator[Piece]:
    """Yield the arguments that `send_of` passed over, apart from recipients, files and credentials."""
    for number, argument in enumerate(call.arguments[1:], 1):
        value = argument.partition("=")[2] if argument.startswith("--") else argument
        if call.program in command_table("http"):
            value = argument.partition("?")[2] if argument.startswith(("http://", "https://")) else ""
        covered = any(piece.content.strip() and piece.content in argument for piece in send.pieces)
        is_recipient = "@" in value or any(value in each or each in value for each in send.recipients if each)
        if value and not (covered or is_recipient or os.path.lexists(value.partition("#")[0])):
            yield Piece(f"argument {number}", value, "name")


def _known_command(send: Send, on_terminal: bool) -> tuple[list[Draft], bytes | None]:
    pieces = [*send.pieces, *([Piece("prompts", HOLE)] if send.prompts and on_terminal else [])]
    data = None if on_terminal else b""
    if any(piece.content == _STDIN for piece in pieces):
        data = console.read_standard_input()
        text = data.decode("utf-8", "surrogateescape")
        pieces = [piece._replace(content=text) if piece.content == _STDIN else piece for piece in pieces]
    return drafts_of(send._replace(pieces=pieces)), data


def start(command: Sequence[str], data: bytes | None) -> int:
    """Run the command to its end, and return its exit code."""
    process = spawn(command, stdin=None if data is None else subprocess.PIPE)
    # The terminal sends Ctrl-C to the command too, and it is the command's to handle.
    with signals_passed_to(process, ignored=["SIGINT"]):
        process.communicate(data)
    return exit_code(process)


def spawn(command: Sequence[str], *, stdin: int | None, stdout: int | None = None) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(command, stdin=stdin, stdout=stdout, close_fds=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"{command[0]}: cannot be started ({cause_of(error)}); check its name and PATH") from None


@contextmanager
def signals_passed_to(process: subprocess.Popen[bytes], ignored: Sequence[str] = ()) -> Iterator[None]:
    earlier = {}
    for number in (getattr(signal, name) for name in _FORWARDED if hasattr(signal, name)):
        handler = signal.SIG_IGN if number.name in ignored else lambda received, _: process.send_signal(received)
        earlier[number] = signal.signal(number, handler)
    try:
        yield
    finally:
        for number, restored in earlier.items():
            signal.signal(number, restored)


def exit_code(process: subprocess.Popen[bytes]) -> int:
    """As a shell would give it."""
    return process.returncode if process.returncode >= 0 else 128 - process.returncode
