"""What a `glab` command would post, and to which GitLab project."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from gate.sends.gh import field_pieces, filled_commits, only_queries
from gate.sends.model import Piece, Repositories, Send, attachment, common_pieces, name_piece
from gate.shell.model import HOLE, Call, command_table, is_known
from gate.shell.options import ParsedOptions, parse_options

_REPO_FLAGS = "-R --repo"
_ALIASES = {"new": "create", "comment": "note", "accept": "merge", "var": "variable", "project": "repo"}


def send_of(call: Call, _dialect: str, repositories: Repositories) -> Send | None:
    tables = command_table("glab")
    words = [_ALIASES.get(word, word) for word in parse_options(call.arguments[1:], {"repo": _REPO_FLAGS}).operands[:2]]
    words = words[:1] if words[:1] == ["api"] else words
    if (name := " ".join(words)) not in tables:
        return None
    options = parse_options(call.arguments[1:], {**tables[name], "repo": _REPO_FLAGS, "dry": "-h --help"})
    options = options._replace(operands=options.operands[len(words) :])
    if options.has("dry") or options.last("method").upper() in ("GET", "HEAD"):
        return None
    pieces = [*common_pieces(call, options, "markdown"), *field_pieces(call, options), *_operands(call, name, options)]
    if "-" in options.values("body"):
        pieces.append(Piece("editor", HOLE))
    if (not pieces and not options.has("fill")) or (options.first_operand == "graphql" and only_queries(pieces)):
        return None
    targets = _targets(call, name, options, repositories)
    repository = repositories.at(call.folder) if options.has("fill") else None
    commits = filled_commits(repository, options, targets) if repository else []
    if options.has("fill") and not commits:
        pieces.append(Piece("--fill", HOLE))
    return Send(f"glab {name}", call.folder, "pr", pieces, targets, commits=commits, repository=repository)


def _operands(call: Call, name: str, options: ParsedOptions) -> Iterator[Piece]:
    operands = options.operands
    yield from (name_piece("branch", branch) for branch in options.values("head"))
    if name == "snippet create":
        yield from (attachment(call, operand) for operand in operands or ["-"])
    elif name.startswith("release"):
        yield name_piece("tag", options.first_operand)
        for path, _, label in (operand.partition("#") for operand in operands[1:]):
            yield from (attachment(call, path), name_piece("label", label))
    elif name.startswith("variable") and len(operands) < 2 and not options.has("text"):
        yield Piece("standard input", call.stdin)
    elif name.startswith(("variable", "repo create")):
        yield from (Piece("arguments", word, "name") for word in operands)


def _targets(call: Call, name: str, options: ParsedOptions, repositories: Repositories) -> list[str]:
    """Without a named project every remote counts, since glab may pick any of them."""
    host = options.last("host") or call.variable("GITLAB_HOST")
    named = [options.last("repo") or call.variable("GITLAB_REPO")]
    if name == "api":
        found = re.match(r"/?projects/([^/?]+)", options.first_operand)
        if not found or ".." in options.first_operand:
            return []
        named = named if found[1] in (":id", ":fullpath") else [unquote(found[1])]
    elif name in ("repo create", "snippet create") or options.has("group"):
        return []
    elif name == "repo update" and options.operands:
        named = [options.first_operand]
    urls = [word.partition("/-/")[0] for word in options.operands if re.match(r"https?://.*/-/", word)]
    if written := [*filter(None, named), *urls]:
        return [_project_url(project, host or "gitlab.com") for project in written]
    repository = repositories.at(call.folder)
    return [repository.fetch_url(remote) for remote in repository.remotes] if repository else []


def _project_url(written: str, host: str) -> str:
    """Read `[HOST/]GROUP/.../PROJECT` or a URL. Anything else is "", an unknown reader."""
    if not is_known(written + host) or "/" not in written:
        return ""
    if "://" in written or "@" in written:
        return written
    has_host = written.count("/") > 1 and "." in written.partition("/")[0]
    return f"https://{written}" if has_host else f"https://{host.rpartition('://')[2].rstrip('/')}/{written}"
