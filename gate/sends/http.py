"""The body of a `curl` or `wget` request. Its headers and credentials are how it gets in, and are not checked."""

import re
from collections.abc import Iterator

from gate.sends.model import Piece, Repositories, Send, attachment, common_pieces, file_label
from gate.shell.model import FILE_START, HOLE, Call, command_table, is_known, within_limit
from gate.shell.options import ParsedOptions, parse_options

_URL = r"(?is)(?:([a-z][a-z0-9+.-]*)://)?(?:[^/?#\\]*@)?(\[[^\]/]*\]|[^/:?#\\]*)(?::[^/?#\\]*)?([^?#]*).*"
_LOOPBACK = (
    r"(?i)(?:[\w.-]+\.)?localhost\.?|host\.(?:docker|containers)\.internal|127(?:\.\d{1,3}){1,3}|0\.0\.0\.0|\[::1?\]"
)


def send_of(call: Call, dialect: str, _repositories: Repositories) -> Send | None:
    options = parse_options(_expanded(call), command_table("http")[dialect], abbreviated=True)
    pieces = list(_body(call, options))
    if not pieces:
        return None
    # A bare word with no dot is the value of an option that the table lacks, not a host.
    written = [word for word in options.operands if re.search(r"[.:/]|localhost", word) or not is_known(word)]
    urls = [url for word in [*(written or options.operands), *options.values("url")] if (url := re.match(_URL, word))]
    remote = [url for url in urls if not re.fullmatch(_LOOPBACK, url[2]) and url[1] != "file"]
    if options.has("to"):  # even a mail server on this machine passes the message on
        mails = [piece._replace(label="message", form="mail") for piece in pieces]
        recipients = [address if is_known(address) else "" for address in options.values("to")]
        return Send(call.program, call.folder, "email", mails, recipients, to_people=True)
    rerouted = options.has("reroute", "unseen_from") or not urls
    local = options.has("socket") or not (remote or rerouted)
    recipients = [_recipient(url[2], url[3]) for url in remote] + ([""] if rerouted else [])
    return Send(call.program, call.folder, "chat", pieces, recipients, local=local)


def _expanded(call: Call) -> list[str]:
    """Any option of curl can be written `--expand-NAME`, which fills in each `{{variable}}` of its value."""
    arguments = list(call.arguments[1:])
    variables: dict[str, str] = {}
    for index, word in enumerate(arguments[:-1]):
        if word.startswith("--expand-"):
            arguments[index] = word.replace("--expand-", "--", 1)
            pieces = re.split(r"\{\{(\w+)[\w:]*\}\}", arguments[index + 1])
            pieces[1::2] = [variables.get(name, HOLE) for name in pieces[1::2]]
            arguments[index + 1] = within_limit(pieces)
        if arguments[index] == "--variable" and (found := re.match(r"(?s)(\w+)([=@])(.*)", arguments[index + 1])):
            variables[found[1]] = call.read(found[3]) if found[2] == "@" else found[3]
    return arguments


def _body(call: Call, options: ParsedOptions) -> Iterator[Piece]:
    yield from common_pieces(call, options, unlisted=False)
    for role, flag, value in options.given:
        key, equals, rest = value.partition("=")
        if role == "body_file" or (role == "data" and value.startswith("@")):
            name = value.removeprefix("@")
            yield Piece(file_label(flag, name), call.read(name), "request")
        elif role in ("data", "raw"):
            yield Piece(flag, value, "request")
        elif role == "encoded" and not equals and "@" in value:
            yield Piece(flag, call.read(value.partition("@")[2]))
        elif role == "form" and rest.startswith(("@", "<")):
            name, _, attributes = rest[1:].partition(";")
            yield attachment(call, name.strip('"')) if rest[0] == "@" else Piece(flag, call.read(name))
            yield Piece(flag, f"{key} {attributes}", "name")
        elif role in ("encoded", "form", "form_string"):
            yield Piece(flag, key, "name" if equals else "text")
            yield Piece(flag, rest)


def _recipient(host: str, path: str) -> str:
    """An endpoint is claimed like a remote. GitHub's API stands for the repository that it writes to."""
    if not host or not is_known(host):
        return ""
    if host.lower() == "api.github.com" and ".." not in path and (found := re.match(r"/repos(/[^/]+/[^/]+)", path)):
        host, path = "github.com", found[1]
    path = path.replace(HOLE, "unknown").partition(FILE_START)[0]
    return f"https://{host}/{path.lstrip('/')}"
