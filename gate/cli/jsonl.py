"""`gate check --jsonl`: one request a line in, one report a line out."""

import json
import sys
from collections.abc import Iterator, Sequence
from typing import BinaryIO

from gate.adapters.exchange import answer_to
from gate.cli import BLOCKED, COULD_NOT_CHECK, PASSED, console
from gate.cli.loading import Flags
from gate.errors import InputError, UsageError
from gate.following import PolicyFollower
from gate.formats.collector import MAX_INPUT_BYTES


def answer_requests(flags: Flags, files: Sequence[str]) -> int:
    if flags.format not in ("text", "json"):
        raise UsageError("--jsonl always answers in JSON; leave out --format")
    policy = PolicyFollower(flags.policy, console.notify, log=True)
    policy.current().for_user(flags.user)  # one that is broken from the start ends the run
    defaults = flags.request()
    verdicts = set()
    for place, line in _lines(files):
        answer = answer_to(line, lambda: policy.current().for_user(flags.user), defaults, place).body
        verdicts.add(answer["verdict"])
        console.write(json.dumps(answer) + "\n")
    return COULD_NOT_CHECK if "error" in verdicts else BLOCKED if "block" in verdicts else PASSED


def _lines(paths: Sequence[str]) -> Iterator[tuple[str, bytes]]:
    for path in paths or ["-"]:
        try:
            with sys.stdin.buffer if path == "-" else open(path, "rb") as stream:
                for number, line in enumerate(_bounded_lines(stream), 1):
                    if line.removeprefix(b"\xef\xbb\xbf").strip():
                        yield f"line {number}" if path == "-" else f"{path}: line {number}", line
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}; check the name") from None


def _bounded_lines(stream: BinaryIO) -> Iterator[bytes]:
    while line := stream.readline(MAX_INPUT_BYTES + 1):
        rest = line
        while len(rest) > MAX_INPUT_BYTES and not rest.endswith(b"\n"):
            rest = stream.readline(MAX_INPUT_BYTES + 1)
        yield line
