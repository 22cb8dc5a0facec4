"""The descriptions and names in a `jj` command. Jujutsu runs no git hooks, so nothing is left to them."""

from gate.sends.model import Piece, Repositories, Send, common_pieces, name_piece
from gate.shell.model import HOLE, Call, command_table, path_in
from gate.shell.options import parse_options

_NEED_A_MESSAGE = ("describe", "desc", "commit", "ci")


def send_of(call: Call, _dialect: str, repositories: Repositories) -> Send | None:
    table = command_table("jj")
    options = parse_options(call.arguments[1:], table["options"])
    subcommand = options.first_operand
    if options.has("dry"):
        return None
    pieces: list[Piece] = []
    if subcommand in table["describing"].split():
        pieces += common_pieces(call, options, unlisted=False)
        if options.has("switch"):
            pieces.append(Piece("standard input", call.stdin))
        if not pieces and subcommand in _NEED_A_MESSAGE and not options.has("reuse_last"):
            pieces.append(Piece("message", HOLE))
    elif subcommand in ("bookmark", "b", "tag") and "".join(options.operands[1:2]) in table["naming"].split():
        pieces += [name_piece("name", name) for name in options.operands[2:]]
    elif list(options.operands[:2]) == ["git", "push"]:
        pieces += [name_piece("name", named.partition("=")[0]) for named in options.values("name")]
    if not pieces:
        return None
    folder = path_in(call.folder, options.last("folder")) if options.has("folder") else call.folder
    repository = repositories.at(folder)
    return Send(f"jj {subcommand}", folder, "commit", pieces, repository.all_push_urls() if repository else [])
