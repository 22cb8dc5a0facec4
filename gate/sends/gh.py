"""What a `gh` command would post. Its reader is the repository that it targets, which need not be `origin`."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from gate.draft import Tree
from gate.sends.model import AskedLater, Piece, Repositories, Send, attachment, common_pieces, name_piece
from gate.shell.model import HOLE, Call, command_table, is_known
from gate.shell.options import ParsedOptions, parse_options

if TYPE_CHECKING:
    from gate.git.repository import Repository

_REPO_FLAGS = "-R --repo"
_ALIASES = {"new": "create", "agent": "agent-task", "agents": "agent-task", "agent-tasks": "agent-task"}
_PREFERRED_REMOTES = ("upstream", "github", "origin")  # gh's own order, when no default is set


def send_of(call: Call, _dialect: str, repositories: Repositories) -> Send | None:
    tables = command_table("gh")
    words = list(parse_options(call.arguments[1:], {"repo": _REPO_FLAGS}).operands[:2])
    words = words[:1] if words[:1] == ["api"] else [_ALIASES.get(word, word) for word in words]
    if (name := " ".join(words)) not in tables:
        return None
    table = {**tables[name], "repo": f"{_REPO_FLAGS} {tables[name].get('repo', '')}", "switch": "--help"}
    options = parse_options(call.arguments[1:], table)
    if options.has("switch", "dry"):
        return None
    options = options._replace(operands=options.operands[len(words) :])
    if name == "api":
        return _read_api(call, options, repositories)

    pieces = [*common_pieces(call, options, "markdown"), *field_pieces(call, options), *_operands(call, name, options)]
    pieces += [name_piece("--head", head) for head in options.values("head")]
    repository = repositories.at(call.folder) if options.has("tag_notes", "fill") else None
    if options.has("tag_notes"):
        pieces.append(Piece("--notes-from-tag", _tag_message(repository, options.first_operand)))
    prompts = _prompts(words[0], words[1], options)
    if not pieces and not prompts and not options.has("fill"):
        return None
    targets = _targets(call, name, options, repositories)
    commits = filled_commits(repository, options, targets) if repository and options.has("fill") else []
    if options.has("fill") and not commits:
        pieces.append(Piece("--fill", HOLE))
    send = Send(f"gh {name}", call.folder, "pr", pieces, targets, prompts=prompts, commits=commits)
    return send._replace(repository=repository, tree=_tree(call, options, targets, repositories))


def _tree(call: Call, options: ParsedOptions, targets: Sequence[str], repositories: Repositories) -> Tree | None:
    from gate.git.tree import ReadersTree, Sent

    if not (repository := repositories.at(call.folder)):
        return None
    head = options.last("head").rpartition(":")[2] or "HEAD"
    sent = Sent(head, "branch", added=tuple(repositories.added))
    return ReadersTree(repository.top, targets, sent, may_be_elsewhere=True)


def _prompts(subject: str, action: str, options: ParsedOptions) -> bool:
    """Without a body, gh opens prompts or an editor if it has a terminal."""
    if action in ("create", "comment") and subject in ("pr", "issue", "release", "discussion"):
        return not options.has("body", "file", "fill", "tag_notes")
    return action in ("edit", "review", "merge") and not options.given


def _operands(call: Call, name: str, options: ParsedOptions) -> Iterator[Piece]:
    operands = list(options.operands)
    if name == "gist create":
        yield from (attachment(call, operand) for operand in operands or ["-"])
    elif name == "gist edit":
        yield from (attachment(call, operand) for operand in operands[1:])
        if len(operands) < 2 and not options.has("attach", "removes", "text"):
            yield Piece("editor", HOLE)
    elif name in ("release create", "release upload"):
        yield from (name_piece("tag", tag) for tag in operands[:1] if name == "release create")
        for operand in operands[1:]:
            path, _, label = operand.partition("#")
            yield attachment(call, path)
            yield name_piece("label", label)
    elif name == "agent-task create":
        yield from (Piece("task", operand, "markdown") for operand in operands)
    elif name == "variable set":
        yield name_piece("name", options.first_operand)
        if not options.has("text", "file"):
            yield Piece("standard input", call.stdin)
    elif name in ("label create", "repo create", "repo rename", "gist rename"):
        yield from (name_piece("name", operand) for operand in operands[-1:])
    else:
        # One operand may name the issue. An unknown word anywhere else could be any option.
        spare = operands if name.endswith(" create") and not name.startswith("project") else operands[1:]
        yield from (Piece("arguments", word, "name") for word in spare if not re.fullmatch(r"#?\d+|https?:.*", word))


def field_pieces(call: Call, options: ParsedOptions) -> Iterator[Piece]:
    for role, flag, field in options.given:
        if role in ("field", "raw_field"):
            key, equals, value = field.partition("=")
            if role == "field" and value.startswith("@"):
                value = call.read(value[1:])
            yield name_piece(flag, key)
            label = key if equals and is_known(key) else flag
            yield Piece(label, value if equals else key, "base64" if key == "content" else "markdown")
        elif role == "input":
            yield Piece(flag, call.read(field), "request")


def _read_api(call: Call, options: ParsedOptions, repositories: Repositories) -> Send | None:
    endpoint = options.first_operand
    pieces = list(field_pieces(call, options))
    if options.last("method").upper() in ("GET", "HEAD"):
        return None
    if options.has("method") and "?" in endpoint:
        pieces.append(Piece("query", endpoint.partition("?")[2], "request"))
    pieces += [Piece("arguments", word, "name") for word in options.operands[1:]]
    if not pieces or (endpoint.strip("/") == "graphql" and only_queries(pieces)):
        return None
    host = options.last("host") or _host(call)
    found = re.match(r"(?:https?://(?:api\.)?([^/]+)(?:/api/v3)?)?/?repos/([^/?]+)/([^/?]+)", endpoint)
    if not found or re.search(r"(?:^|/)\.\.(?:/|$)", endpoint):
        targets: Sequence[str] = []
    elif (found[2], found[3]) in (("{owner}", "{repo}"), (":owner", ":repo")):
        targets = _targets(call, "api", options._replace(operands=()), repositories)
    else:
        targets = [_repository_url(f"{found[1] or host}/{found[2]}/{found[3]}", host)]
    return Send("gh api", call.folder, "pr", pieces, targets)


def only_queries(pieces: Sequence[Piece]) -> bool:
    from gate.sends.drafts import text_of

    queries = [text_of(piece.content) for piece in pieces if piece.label in ("query", "--input")]
    # A variable inside a query is routine. One that stands for the query itself could be anything.
    return bool(queries) and all("{" in query and not re.search(r"\bmutation\b", query) for query in queries)


def _host(call: Call) -> str:
    return call.variable("GH_HOST") or "github.com"


def _repository_url(written: str, host: str) -> str:
    """Read `[HOST/]OWNER/REPO` or a URL. Anything else is "", an unknown reader."""
    if not is_known(written + host):
        return ""
    if "://" in written or "@" in written:
        return re.sub(r"(://[^/]+/[^/]+/[^/#?]+).*", r"\1", written)
    return {1: f"https://{host}/{written}", 2: f"https://{written}"}.get(written.strip("/").count("/"), "")


def _targets(call: Call, name: str, options: ParsedOptions, repositories: Repositories) -> Sequence[str]:
    host, operands = _host(call), options.operands
    if name.startswith(("gist", "project")) or options.has("group"):
        return []
    if name == "repo create" or (name == "repo edit" and operands):
        return [_repository_url(options.first_operand, host)]
    selectors = [] if name.startswith(("release", "label", "workflow", "agent-task", "variable")) else operands
    named = options.last("repo") or call.variable("GH_REPO")
    default = _repository_url(named, host)
    urls = [_repository_url(word, host) for word in selectors if re.match(r"https?://", word)]
    if urls and len(urls) == len(selectors):
        return [*urls, default] if options.has("repo") else urls
    repository = None if named else repositories.at(call.folder)
    return AskedLater(lambda: urls + _local_targets(repository, host)) if repository else [*urls, default]


def _local_targets(repository: "Repository", host: str) -> list[str]:
    urls = {remote: repository.fetch_url(remote) for remote in repository.remotes}
    for remote, url in urls.items():
        if resolved := repository.setting(f"remote.{remote}.gh-resolved"):
            return [url if resolved == "base" else _repository_url(resolved, host)]
    urls = {remote: url for remote, url in urls.items() if f"//{host}/" in url} or urls
    return next(([urls[remote]] for remote in _PREFERRED_REMOTES if remote in urls), list(urls.values()) or [""])


def _tag_message(repository: "Repository | None", tag: str) -> str:
    if not repository or not tag or not is_known(tag):
        return HOLE
    message = repository.git("for-each-ref", "--format=%(contents)", f"refs/tags/{tag}")
    return message.decode(errors="replace") or HOLE  # the tag may be made earlier on the same line


def filled_commits(repository: "Repository", options: ParsedOptions, targets: Sequence[str]) -> list[str]:
    """Return the commits that the branch has and its base lacks, or nothing if that cannot be told."""
    from gate.audience.recipients import remote_form

    base, head = options.last("base"), options.last("head").rpartition(":")[2]
    listed = repository.lines("for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes")
    tips = [f"refs/heads/{head}", *(f"refs/remotes/{remote}/{head}" for remote in repository.remotes)]
    tip = next((ref for ref in tips if ref in listed), None) if head and is_known(head) else "HEAD"
    if tip is None or not listed:
        return []
    # Only the target's own copy of the base counts: what a private remote has may be new to a public one.
    forms = [remote_form(url) for url in targets]
    remotes = [remote for remote in repository.remotes if remote_form(repository.fetch_url(remote)) in forms]
    branch = head or repository.branch()
    base = base or repository.setting(f"branch.{branch}.gh-merge-base") or ""
    names = [base] if base else ["HEAD", "main", "master"]
    bases = [f"refs/remotes/{remote}/{name}" for remote in remotes for name in names]
    bases += [f"refs/heads/{name}" for name in names if name != branch]
    return [tip, *[f"^{ref}" for ref in bases if ref in listed][:1]]
