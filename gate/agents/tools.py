"""Read a call to any tool but the shell: whether it sends, what, and to whom, by patterns/tools.toml."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cache

from gate.agents.hosts import ToolCall
from gate.agents.outline import Outline
from gate.errors import InputError, PolicyError
from gate.shell.model import Piece, Send, file_reference
from gate.system.wordlists import shipped_table

MAX_NESTING = 50
_FILE_NAME = r"(?!.*://)[^\[{\n][^\n]*(?:/[^/\n]+|\.\w{1,8})"  # and not a URL, an id or JSON


def kind_of(call: ToolCall, outline: Outline) -> str:
    """Return send, edit, shell or routine."""
    if any(fnmatchcase(call.name.lower(), glob.lower()) for glob in outline.send_tools):
        ignored = any(fnmatchcase(call.name.lower(), glob.lower()) for glob in outline.ignore_tools)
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
    if any(fnmatchcase(call.name.lower(), glob.lower()) for glob in outline.ignore_tools):
        return "routine"
    if verb in ("send", "weak") or (verb == "write" and (_service(call) or _listed("words", "shared") & {*words})):
        return "send"
    if (isinstance(call.input.get("command"), str) and _listed("words", "shell") & {*words}) or _is_commit(call):
        return "shell"
    return "edit" if verb else "routine"


def command_in(call: ToolCall) -> str:
    if not _is_commit(call):
        return str(call.input["command"])
    import shlex

    return shlex.join(["git", "-C", str(call.input.get("repo_path", ".")), "commit", "-m", call.input["message"]])


def paths_in(call: ToolCall) -> list[str]:
    fields = list(_leaves(call.input))
    names = [value for keys, value in fields if _bare(keys[-1]) in _listed("keys", "paths")]
    if call.name == "apply_patch":
        from gate.shell.effects import patched_files

        names += [name for _, value in fields for name in patched_files(value)]
    return [_path(call, name) for name in names]


def send_in(call: ToolCall) -> Send:
    server, tool = _split_name(call)
    service = _service(call)
    prefix = service or "-".join(_words(server)) or "tool"
    prefix = prefix if re.fullmatch(r"[a-z][a-z\d-]*", prefix) else "tool"
    found: dict[str, list[str]] = {role: [] for role in ("people", "places", "fallback", "repository", "owner")}
    pieces: list[Piece] = []
    for keys, value in _leaves(call.input):
        role = next((r for r in found for key in (keys if r == "people" else keys[-1:]) if _has_role(key, r)), None)
        if role == "people" and len(keys) > 1 and "@" not in value and not _has_role(keys[-1], "people"):
            role = None if _bare(keys[-1]) not in ("id", "address", "email") else role  # a display name or a note
        if role and value:
            found[role].append(value)
            pieces += [Piece(keys[-1], re.sub(r"\S*@\S*", " ", value), "name")] if "<" in value else []
        if role in (None, "fallback") and not (len(keys) == 1 and _has_role(keys[0], "unsent")):
            pieces += _pieces(call, keys, value)

    repositories = [_repository(service, "/".join([*found["owner"][:1], name])) for name in found["repository"]]
    named = [*found["people"], *found["places"]]
    if not named and not repositories and not any(piece.form == "mail" for piece in pieces):
        named = [value for value in found["fallback"] if value != "me"]
        pieces = [piece for piece in pieces if piece.content not in named]
    people = [value if "@" in value[1:] else _handle(prefix, value) for value in named]
    channel = shipped_table("tools.toml")["services"].get(service) or next(
        (name for name in ("email", "pr") if _listed("channels", name) & {*_words(f"{server} {tool}")}), "chat"
    )
    has_mail = any(piece.form == "mail" for piece in pieces)
    # A reply by id names nobody. It is public unless the policy claims the whole service, as `linear:*` does.
    recipients = [*people, *repositories] or ([] if has_mail else [f"{prefix}:*"])
    return Send(
        call.name, call.folder, channel, pieces, recipients, to_people=bool(people or has_mail) and not repositories
    )


def _pieces(call: ToolCall, keys: tuple[str, ...], value: str) -> Iterator[Piece]:
    label, key = ".".join(keys), keys[-1]
    in_attachment = any(_has_role(each, "files") for each in keys)
    if in_attachment and (_has_role(key, "files") or _bare(key) == "path") and re.fullmatch(_FILE_NAME, value[:5000]):
        name = os.path.basename(value)
        # On a code host, `file_path` is a path in the repository.
        if _service(call) not in ("github", "gitlab", "gitea", "bitbucket"):
            yield Piece(name, file_reference(_path(call, value)), "attachment", name)
            return
    if _bare(key) == "raw" and (message := _decoded_mail(value)):
        yield Piece(label, message, "mail")
    elif _has_role(key, "encoded") or (in_attachment and _bare(key) in ("content", "data")):
        yield Piece(label, value, "base64")
    elif _has_role(key, "names") or _words(key)[-1:] in (["id"], ["ids"], ["key"], ["number"], ["ts"]):
        yield Piece(label, value, "name")
    elif _bare(key) == "content" and ("path" in call.input or "files" in keys):
        yield Piece(label, value, "name")  # a source file
    else:
        yield Piece(label, value, "text" if value.lstrip().startswith(("<", "{", "[")) else "markdown")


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
            key = _without_marks(key)
            if not re.fullmatch(r"[\w@$.-]*", key):  # a key with spaces is somebody's words, such as a column's name
                yield ("name",), key
            yield from _leaves(item, (*keys, key), depth + 1)
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item, keys, depth + 1)
    elif value is not None and not isinstance(value, bool):
        yield keys, _without_marks(str(value))


def _without_marks(text: str) -> str:
    return text if text.isascii() else re.sub("[\ud800-\udfff]", " ", text)


def _split_name(call: ToolCall) -> tuple[str, str]:
    """Return the server's part and the tool's. Gemini CLI joins them with one underscore, and Cursor not at all."""
    name = re.sub(r"(?i)^mcp(?:__|_|:)", "", call.name)
    server, _, tool = name.rpartition("__") if "__" in name or call.name[:4] != "mcp_" else name.partition("_")
    return re.sub(r"^(?:claude_ai_|plugin_[^_]+_)", "", server), tool


def _verb(call: ToolCall) -> str | None:
    words = _words(_split_name(call)[1])
    verbs = [kind for word in words for kind in ("read", "send", "write", "remove") if word in _listed("verbs", kind)]
    if "and" in words or "or" in words:  # find_and_reply, get_or_create_issue
        verbs = [verb for verb in verbs if verb in ("send", "write")] or verbs
    posts = words[:1] == ["post"] and words[-1] not in ("list", "search", "get")
    posts |= words[-1:] == ["send"] and words[0] not in _listed("verbs", "read")  # mailing_list_send
    return "weak" if posts else verbs[0] if verbs else "weak" if _listed("verbs", "weak") & {*words} else None


def _service(call: ToolCall) -> str:
    """The tool's own words come first: one server may speak to several services."""
    server, tool = _split_name(call)
    words = re.findall(r"[a-z]+", f"{tool} {server} {call.server or ''}".lower()) + _words(tool)
    return next((word for word in words if word in shipped_table("tools.toml")["services"]), "")


def _is_commit(call: ToolCall) -> bool:
    return _words(call.name)[-2:] == ["git", "commit"] and isinstance(call.input.get("message"), str)


def _repository(service: str, name: str) -> str:
    if "://" in name or "/" not in name:
        return name if "://" in name else ""
    host = {"gitlab": "gitlab.com", "bitbucket": "bitbucket.org", "github": "github.com", "": "github.com"}.get(service)
    return f"https://{host}/{name}" if host else ""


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
