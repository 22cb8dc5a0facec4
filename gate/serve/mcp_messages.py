"""Sort a line from an MCP client into what goes on to the server and what is answered here.

A line goes on only if every parser would read it as we do. What goes on is the client's own bytes, never a copy that
was parsed and written again.
"""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from gate.agents.hosts import MAX_EVENT_BYTES
from gate.errors import InputError
from gate.system.strict_json import without_repeats

Objector = Callable[[str, dict[str, Any]], str | None]

END_BYTES = 1024  # of each end of a line, in which its id is sought
_PARSE_ERROR, _INVALID_REQUEST, _INVALID_PARAMS = -32700, -32600, -32602
_VERSION_KEY = "io.modelcontextprotocol/protocolVersion"  # on every request since 2026-07-28
_SERVER_KEY = "io.modelcontextprotocol/serverInfo"
_MEMBER = r'\s*"\w+"\s*:\s*(?:"[^"\\]*"|-?\d+)\s*'


class Sorted(NamedTuple):
    to_server: bytes = b""
    to_client: bytes = b""
    problem: str = ""  # why something could not be read


class _Refused(Exception):
    def __init__(self, code: int, cause: str) -> None:
        self.code, self.cause = code, cause


def sort_line(line: bytes, objection: Objector) -> Sorted:
    """`objection` is given a tool's name and arguments, and returns the text of an error result or None."""
    if not line.strip():
        return Sorted(line)
    try:
        parsed = _parse(line)
    except _Refused as refusal:
        return _refuse_line(_salvage(line), refusal)
    if not isinstance(parsed, list):
        return _sort_message(parsed, line, objection)
    if not parsed:
        return Sorted(line)
    sources = list(_elements(line.decode()))
    parts = [_sort_message(message, source, objection) for message, source in zip(parsed, sources, strict=True)]
    return _batch(parts) if any(part.to_client for part in parts) else Sorted(line)


def refuse_oversize(start: bytes, end: bytes) -> Sorted:
    cause = f"it is larger than {MAX_EVENT_BYTES >> 20} MB; send less at a time"
    return _refuse(_envelope(start, end), _Refused(_INVALID_REQUEST, cause))


def announced_name(line: bytes) -> str:
    """Return the name that a server gives itself in this line: in the handshake or, since 2026-07-28, in any result."""
    if b'serverInfo"' in line:
        with suppress(ValueError, RecursionError, LookupError, TypeError, AttributeError):
            result = json.loads(line)["result"]
            return str((result.get("serverInfo") or result["_meta"][_SERVER_KEY])["name"])[:100]
    return ""


def _parse(line: bytes) -> object:
    if b"\r" in line.rstrip():
        raise _Refused(_PARSE_ERROR, "it holds a carriage return, where some servers would start a new message")
    try:
        return json.loads(line.decode(), object_pairs_hook=without_repeats)
    except InputError as error:
        raise _Refused(_INVALID_REQUEST, str(error)) from None
    except UnicodeDecodeError as error:
        cause = f"byte {error.start + 1} is not UTF-8"
    except json.JSONDecodeError as error:
        cause = f"it is not JSON at column {error.pos + 1}; write one message a line"
    except (ValueError, RecursionError):
        cause = "it nests too deeply, or holds too long a number"
    raise _Refused(_PARSE_ERROR, cause)


def _elements(batch: str) -> Iterator[bytes]:
    """Yield each element of a valid array as it was written."""
    decoder, gap, end = json.JSONDecoder(), re.compile(r"\s*[\[,]\s*"), 0
    while before := gap.match(batch, end):
        _, end = decoder.raw_decode(batch, before.end())
        yield batch[before.end() : end].encode()


def _sort_message(message: Any, source: bytes, objection: Objector) -> Sorted:
    try:
        call = _call_in(message)
    except _Refused as refusal:
        return _refuse(message, refusal)
    if call is None or (text := objection(*call)) is None:
        return Sorted(source)
    result: dict[str, object] = {"content": [{"type": "text", "text": text}], "isError": True}
    if isinstance(meta := message["params"].get("_meta"), dict) and _VERSION_KEY in meta:
        result["resultType"] = "complete"
    return Sorted(to_client=_response(message["id"], result=result))


def _call_in(message: object) -> tuple[str, dict[str, Any]] | None:
    if not isinstance(message, dict) or not isinstance(message.get("method", ""), str):
        raise _Refused(_INVALID_REQUEST, "a message is an object, and its `method` is a string")
    _require_spelling(message, "method", "params")
    if message.get("method") != "tools/call":
        return None
    if _id_of(message) is None:
        raise _Refused(_INVALID_REQUEST, "a tools/call needs a string or an integer as its `id`")
    params = message.get("params")
    if not isinstance(params, dict) or not isinstance(params.get("name"), str):
        raise _Refused(_INVALID_PARAMS, "a tools/call needs the tool's name in `params.name`")
    _require_spelling(params, "name", "arguments")
    if not isinstance(params.get("arguments"), dict | None):
        raise _Refused(_INVALID_PARAMS, "`params.arguments` must be an object")
    return params["name"], params.get("arguments") or {}


def _require_spelling(table: dict[str, Any], *keys: str) -> None:
    """A server written in Go may read `Arguments` as `arguments`."""
    for key in table:
        if key not in keys and key.casefold() in keys:
            raise _Refused(_INVALID_REQUEST, f"the key `{key.casefold()}` must be in lower case")


def _id_of(message: object) -> str | int | None:
    found = message.get("id") if isinstance(message, dict) else None
    return found if type(found) in (str, int) else None


def _salvage(line: bytes) -> object:
    """Read a refused line as well as we can, only to learn who waits for an answer."""
    try:
        return json.loads(line.decode("utf-8-sig", "replace"), strict=False)
    except (ValueError, RecursionError):
        return _envelope(line[:END_BYTES], line[-END_BYTES:])


def _envelope(start: bytes, end: bytes) -> object:
    """Clients write the id before the parameters, or last of all, after `jsonrpc`."""
    first = re.match(rf'\s*\{{((?:{_MEMBER},)*\s*"\w+"\s*:)', start.decode(errors="replace"))
    last = re.search(rf',\s*"jsonrpc"\s*:\s*"2.0"\s*,{_MEMBER}\}}\s*$', end.decode(errors="replace"))
    with suppress(ValueError):
        return first and json.loads(f'{{{first[1]}""{last[0] if last else "}"}')
    return None


def _refuse_line(salvaged: object, refusal: _Refused) -> Sorted:
    if isinstance(salvaged, list) and salvaged:
        return _batch([_refuse(message, refusal) for message in salvaged])
    return _refuse(salvaged, refusal)


def _refuse(message: Any, refusal: _Refused) -> Sorted:
    problem = f"could not check a message, so it was not passed on: {refusal.cause}"
    error = {"code": refusal.code, "message": f"gate: {problem}"}
    waiting = _id_of(message)
    if waiting is not None and "method" not in message and ("result" in message or "error" in message):
        # The client was answering, so the id is the server's, and it is the server that waits.
        return Sorted(_response(waiting, error=error), _response(None, error=error), problem)
    return Sorted(b"", _response(waiting, error=error), problem)


def _response(to: str | int | None, **outcome: object) -> bytes:
    return json.dumps({"jsonrpc": "2.0", "id": to, **outcome}).encode() + b"\n"


def _batch(parts: list[Sorted]) -> Sorted:
    def joined(messages: list[bytes]) -> bytes:
        return b"[%s]\n" % b",".join(message.rstrip() for message in messages if message) if any(messages) else b""

    problem = next((part.problem for part in parts if part.problem), "")
    return Sorted(joined([part.to_server for part in parts]), joined([part.to_client for part in parts]), problem)
