"""Read a call to any tool but the shell: whether it sends, what, and to whom, by patterns/tools.toml."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cache
from typing import TYPE_CHECKING

from gate.agents.hosts import ToolCall
from gate.agents.outline import Outline
from gate.errors import InputError, PolicyError
from gate.shell.model import file_reference, without_marks
from gate.system.shipped import shipped_table

if TYPE_CHECKING:  # most calls send nothing
    from gate.sends.model import Piece, Send

MAX_NESTING = 50
_LONGEST_PATH = 5000
_ADDRESS_ROLES = ("people", "copies", "places", "fallback", "repository", "owner")
_CODE_HOSTS = ("github", "gitlab", "gitea", "bitbucket")  # their `file_path` is a path in the repository
_FILE_NAME = r"(?!.*://)[^\[{\n][^\n]*(?:/[^/\n]+|\.\w{1,8})"  # and not a URL, an id or JSON


def kind_of(call: ToolCall, outline: Outline) -> str:
    """Return send, edit, shell, commit or routine."""
    ignored = any(fnmatchcase(call.name.lower(), glob.lower()) for glob in outline.ignore_tools)
    if any(fnmatchcase(call.name.lower(), glob.lower()) for glob in outline.send_tools):
        return "routine" if ignored else "send"
    if call.name in _listed("builtin", "editors"):
        return "edit"
    if call.server is None:
        return "routine"
    words, verb = _words(_split_name(call)[1]), _verb(call)
    if verb == "read":
        return "routine"
    if outline.problem:  # the policy might have named this tool
        raise PolicyError(outline.problem)
    if ignored:
        return "routine"
    is_shared = _service(call) or _listed("words", "shared") & {*words} or _names_repository(call)
    if verb in ("send", "weak") or (verb == "write" and is_shared):
        return "send"
    if _words(call.name)[-2:] == ["git", "commit"] and isinstance(call.input.get("message"), str):
        return "commit"
    if isinstance(call.input.get("command"), str) and _listed("words", "shell") & {*words}:
        return "shell"
    return "edit" if verb else "routine"


def _names_repository(call: ToolCall) -> bool:
    return all(any(_has_role(key, role) for key in call.input) for role in ("owner", "repository"))


def _is_code_host(call: ToolCall) -> bool:
    return _service(call) in _CODE_HOSTS or _names_repository(call)


def paths_in(call: ToolCall) -> list[str]:
    fields = list(_leaves(call.input))
    names = [value for keys, value in fields if _has_role(keys[-1], "paths")]
    if call.name == "apply_patch":
        from gate.shell.effects import patched_files

        names += [name for _, value in fields for name in patched_files(value)]
    return [_path(call, name) for name in names]


def send_in(call: ToolCall) -> Send:
    from gate.sends.model import Send

    addressed, pieces = _sorted_fields(call)
    service, prefix = _service(call), _handle_prefix(call)
    repositories = [_repository(service, "/".join([*addressed["owner"][:1], name])) for name in addressed["repository"]]
    has_mail = any(piece.form == "mail" for piece in pieces)
    named = [*addressed["people"], *addressed["places"]]
    if not named and not repositories and not has_mail:
        named = [value for value in addressed["fallback"] if value != "me"]
        pieces = [piece for piece in pieces if piece.content not in named]
    people = [value if "@" in value[1:] else _handle(prefix, value) for value in [*named, *addressed["copies"]]]
    # A reply by id names nobody. It is public unless the policy claims the whole service, as `linear:*` does.
    is_open = not (named or repositories or has_mail) or _replies_to_all(call)
    recipients = [*people, *repositories, *([f"{prefix}:*"] if is_open else [])]
    to_people = bool(people or has_mail) and not repositories and not _is_code_host(call)
    return Send(call.name, call.folder, _channel(call), pieces, recipients, to_people=to_people)


def named_recipients(send: Send) -> list[str]:
    """Leave out the whole service, which `send_in` puts in for readers that a call does not name."""
    return [recipient for recipient in send.recipients if not re.fullmatch(r"[a-z\d-]+:\*", recipient)]


def _replies_to_all(call: ToolCall) -> bool:
    names = [_split_name(call)[1], *(key for key, value in call.input.items() if value)]
    return any({"reply", "all"} <= {*_words(name)} for name in names)


def _sorted_fields(call: ToolCall) -> tuple[dict[str, list[str]], list[Piece]]:
    """Return the values that address the call, by role, and the pieces that it sends."""
    from gate.sends.model import Piece
    from gate.text.addresses import addresses_in

    addressed: dict[str, list[str]] = {role: [] for role in _ADDRESS_ROLES}
    pieces: list[Piece] = []
    for keys, value in _leaves(call.input):
        role = _address_role(keys, value)
        if role and value:
            addressed[role].append(value)
        if role and "<" in value:  # the display name travels with the address
            pieces.append(Piece(keys[-1], re.sub(r"\S*@\S*", " ", value), "name"))
        if role is None and _may_name_readers(keys):
            addressed["copies"] += (address for address in addresses_in(value) if "@" in address[1:])
        if role in (None, "fallback") and not (len(keys) == 1 and _has_role(keys[0], "unsent")):
            pieces.append(_piece(call, keys, value))
            if len(keys) > 1 and _listed("words", "secrets") & {*_words(keys[-1])}:
                pieces.append(Piece(".".join(keys), f"{keys[-1]}={value}", "name"))
    return addressed, pieces


def _address_role(keys: tuple[str, ...], value: str) -> str | None:
    for role in ("copies", "people"):
        if any(_has_role(key, role) for key in keys[:-1]) and not _has_role(keys[-1], "people"):
            is_address = "@" in value or _bare(keys[-1]) in ("id", "address", "email") or _has_role(keys[-1], "copies")
            return role if is_address else None  # else it is a person's display name, or a note
    return next((role for role in _ADDRESS_ROLES if _has_role(keys[-1], role)), None)


def _may_name_readers(keys: tuple[str, ...]) -> bool:
    """Servers coin names such as `cc_emails` freely. `reply_to` and `in_reply_to` name no reader."""
    return any(_listed("words", "copies") & words and "reply" not in words for words in map(set, map(_words, keys)))


def _channel(call: ToolCall) -> str:
    words = _words(" ".join(_split_name(call)))
    by_words = next((name for name in ("email", "pr") if _listed("channels", name) & {*words}), "chat")
    return shipped_table("tools.toml")["services"].get(_service(call)) or by_words


def _handle_prefix(call: ToolCall) -> str:
    prefix = _service(call) or "-".join(_words(_split_name(call)[0]))
    return prefix if re.fullmatch(r"[a-z][a-z\d-]*", prefix) else "tool"


def _piece(call: ToolCall, keys: tuple[str, ...], value: str) -> Piece:
    from gate.sends.model import Piece

    label, key = ".".join(keys), keys[-1]
    in_attachment = any(_has_role(each, "files") for each in keys)
    if (path := _attached_file(call, keys, value)) and not _is_code_host(call):
        name = os.path.basename(path)
        return Piece(name, file_reference(path), "attachment", name)
    if _bare(key) == "raw" and (message := _decoded_mail(value)):
        return Piece(label, message, "mail")
    if _has_role(key, "encoded") or (in_attachment and _bare(key) in ("content", "data")):
        return Piece(label, value, "base64")
    is_source_file = _bare(key) == "content" and ("path" in call.input or "files" in keys)
    if is_source_file or _has_role(key, "names") or _words(key)[-1:] in (["id"], ["ids"], ["key"], ["number"], ["ts"]):
        return Piece(label, value, "name")
    return Piece(label, value, "text" if value.lstrip().startswith(("<", "{", "[")) else "markdown")


def _attached_file(call: ToolCall, keys: tuple[str, ...], value: str) -> str | None:
    """Under a key that is surely for files, a missing one is an error. Under a likely key it must exist to count."""
    if len(value) > _LONGEST_PATH or not any(
        _listed("words", "files") & {*_words(key)} or _has_role(key, "files") for key in keys
    ):
        return None
    if local := re.match(r"file://(?:localhost)?(?=/)", value):
        from urllib.parse import unquote

        return _path(call, unquote(value[local.end() :]))
    key = _bare(keys[-1])
    is_sure = _has_role(key, "files") or (key == "path" and any(_has_role(each, "files") for each in keys))
    if is_sure and re.fullmatch(_FILE_NAME, value):
        return _path(call, value)
    is_label = key in ("name", "filename", "title") and "/" not in value  # for content that the call itself holds
    return path if not (is_label or call.is_remote) and os.path.isfile(path := _path(call, value)) else None


def _decoded_mail(value: str) -> str:
    from gate.sends.drafts import from_base64

    message = from_base64(value).decode("utf-8", "surrogateescape") or value
    return message if re.match(r"[\w-]+:", message) else ""


def _leaves(value: object, keys: tuple[str, ...] = (), depth: int = 0) -> Iterator[tuple[tuple[str, ...], str]]:
    """Yield every string and number with the keys that lead to it."""
    if depth > MAX_NESTING:
        raise InputError(f"the tool's input nests more than {MAX_NESTING} deep; send it in a simpler form")
    if isinstance(value, dict):
        for key, item in value.items():
            key = without_marks(key)
            if not re.fullmatch(r"[\w@$.-]*", key):  # a key with spaces is somebody's words, such as a column's name
                yield ("name",), key
            yield from _leaves(item, (*keys, key), depth + 1)
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item, keys, depth + 1)
    elif value is not None and not isinstance(value, bool):
        yield keys, without_marks(str(value))
        if isinstance(value, str) and keys and _has_role(keys[-1], "files") and value.startswith(("[", "{")):
            with suppress(ValueError, RecursionError):  # models write a list as JSON text, and servers accept that
                yield from _leaves(json.loads(value), keys, depth + 1)


def _split_name(call: ToolCall) -> tuple[str, str]:
    """Return the server's part and the tool's. Gemini CLI joins them with one underscore, and Cursor not at all."""
    name = re.sub(r"(?i)^mcp(?:__|_|:)", "", call.name)
    server, _, tool = name.rpartition("__") if "__" in name or call.name[:4] != "mcp_" else name.partition("_")
    return re.sub(r"^(?:claude_ai_|plugin_[^_]+_)", "", server), tool


def _verb(call: ToolCall) -> str | None:
    words = _words(_split_name(call)[1])
    if call.name.startswith("mcp_") and "__" not in call.name:  # mcp_team_search_send_message
        words = words[next((index for index, word in enumerate(words[:-1]) if word in _listed("verbs", "sure")), 0) :]
    if words[:1] == ["post"] and words[-1] not in ("list", "search", "get"):
        return "weak"
    if words[-1:] == ["send"] and words[0] not in _listed("verbs", "read"):  # mailing_list_send
        return "weak"
    verbs = [kind for word in words for kind in ("read", "send", "write", "remove") if word in _listed("verbs", kind)]
    if "and" in words or "or" in words:  # find_and_reply, get_or_create_issue
        verbs = [verb for verb in verbs if verb in ("send", "write")] or verbs
    return next(iter(verbs), "weak" if _listed("verbs", "weak") & {*words} else None)


def _service(call: ToolCall) -> str:
    """The tool's own words come first: one server may speak to several services."""
    server, tool = _split_name(call)
    words = re.findall(r"[a-z]+", f"{tool} {server} {call.server or ''}".lower()) + _words(tool)
    return next((word for word in words if word in shipped_table("tools.toml")["services"]), "")


def _repository(service: str, name: str) -> str:
    if "://" in name:
        return name
    host = {"gitlab": "gitlab.com", "bitbucket": "bitbucket.org", "github": "github.com", "": "github.com"}.get(service)
    return f"https://{host}/{name}" if host and "/" in name else ""


def _handle(prefix: str, value: str) -> str:
    name = re.sub(r"[\s<>,;/]+", "-", value.strip())
    return name if name.lower().startswith(f"{prefix}:") else f"{prefix}:{name}"


def _path(call: ToolCall, name: str) -> str:
    return os.path.join(call.folder, os.path.expanduser(name.replace("\0", "")))


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z\d]+|[A-Z]+(?![a-z])", name)]


def _bare(key: str) -> str:
    return key.lower().replace("_", "").replace("-", "")


def _has_role(key: str, role: str) -> bool:
    return _bare(key) in _listed("keys", role)


@cache
def _listed(table: str, name: str) -> frozenset[str]:
    return frozenset(shipped_table("tools.toml")[table][name].split())
