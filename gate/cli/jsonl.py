"""`gate check --jsonl`: one request a line in, one report a line out."""

import json
import sys
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

from gate.cli import BLOCKED, COULD_NOT_CHECK, PASSED, console
from gate.cli.loading import Flags
from gate.cli.reporter import error_object
from gate.errors import GateError, InputError, UsageError
from gate.failing import check_safely, failing_closed
from gate.following import PolicyFollower
from gate.formats.collector import MAX_INPUT_BYTES
from gate.request import Request
from gate.system.strict_json import without_repeats
from gate.values import Audience, Fact

_ECHOED = ("id", "meta")


def answer_requests(flags: Flags, files: Sequence[str]) -> int:
    if flags.format not in ("text", "json"):
        raise UsageError("--jsonl always answers in JSON; leave out --format")
    policy = PolicyFollower(flags.policy, console.notify, log=True)
    policy.current().for_user(flags.user)  # one that is broken from the start ends the run
    defaults = flags.request()
    verdicts = set()
    for place, line in _lines(files):
        answer = _answer(policy, line, defaults, place, flags.user)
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


def _answer(policy: PolicyFollower, line: bytes, defaults: Request, place: str, user: str | None) -> dict[str, Any]:
    echoed = {}
    try:
        with failing_closed():
            fields = _fields(line)
            echoed = {key: fields[key] for key in _ECHOED if key in fields}
            checker = policy.current().for_user(user).for_user(fields.get("user"))
            return check_safely(checker, _text(fields), _request(fields, defaults)).to_dict() | echoed
    except GateError as error:
        return error_object(GateError(f"{place}: {error}"), None) | echoed


def _fields(line: bytes) -> dict[str, Any]:
    if len(line) > MAX_INPUT_BYTES:
        raise InputError(f"a request holds at most {MAX_INPUT_BYTES >> 20} MB")
    try:
        request = json.loads(line.decode("utf-8-sig"), object_pairs_hook=without_repeats)
    except (ValueError, RecursionError) as error:
        cause = f"not JSON at column {error.colno}" if isinstance(error, json.JSONDecodeError) else "not JSON in UTF-8"
        raise InputError(f"{cause}; write one object a line, in UTF-8") from None
    if not isinstance(request, dict):
        raise InputError('a request is an object, such as {"text": "..."}')
    return request


def _text(request: dict[str, Any]) -> str:
    keys = ("text", *_ECHOED, *Request._fields, "user")
    if unknown := [key for key in request if key not in keys]:
        raise UsageError(f"unknown key {unknown[0][:40]!r}; use {', '.join(keys)}")
    if not isinstance(text := request.get("text"), str):
        raise UsageError("a request needs `text`, as a string")
    return text


def _request(fields: dict[str, Any], defaults: Request) -> Request:
    """A request's own values replace the flags', except that it cannot undo `--strict`."""
    arguments: dict[str, Any] = defaults._asdict() | {"untrusted_to": defaults.untrusted_to or None}
    arguments |= {key: fields[key] for key in Request._fields if fields.get(key) is not None}
    arguments["strict"] = defaults.strict or arguments["strict"]
    for key, kind, keys in (("facts", Fact, "text, context, id, action"), ("to", Audience, "name, reads, shared")):
        if isinstance(entries := arguments.get(key), list):
            try:
                arguments[key] = [kind(**entry) if isinstance(entry, dict) else entry for entry in entries]
            except TypeError:
                raise UsageError(f"an object in `{key}` has a missing or unknown key; it takes {keys}") from None
    return Request.of(**arguments)
