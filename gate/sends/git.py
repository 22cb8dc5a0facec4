"""The messages and names in a `git` command. What is staged or pushed is left to the git hooks."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from gate.sends.model import AskedLater, Piece, Repositories, Send, common_pieces, name_piece
from gate.shell.model import HOLE, Call, command_table, is_known, path_in
from gate.shell.options import ParsedOptions, parse_options

_SENDING = ("commit", "tag", "merge", "notes", "send-email")
_NO_EDITOR = ("true", ":")


class GitCall(NamedTuple):
    call: Call  # in the folder that `-C` names
    settings: Sequence[str]  # from `-c`
    subcommand: str
    options: ParsedOptions


def parse_git(call: Call) -> GitCall:
    tables = command_table("git")
    leading = parse_options(call.arguments[1:], tables[""], stop_at_operand=True)
    folder = call.folder
    for name in [*leading.values("folder"), *filter(None, [leading.last("git_dir") or call.variables.get("GIT_DIR")])]:
        folder = path_in(folder, name)
    subcommand, *rest = leading.operands or [""]
    options = parse_options(rest, tables.get(subcommand, {}), abbreviated=True)
    return GitCall(call._replace(folder=folder), leading.values("config"), subcommand, options)


def send_of(call: Call, _dialect: str, repositories: Repositories) -> Send | None:
    call, _, subcommand, options = parse_git(call)
    if subcommand in ("add", "stage"):
        repositories.added += _added(call, options)
    if subcommand == "worktree" and options.first_operand == "add" and len(options.operands) > 1:
        made = os.path.normpath(path_in(call.folder, options.operands[1]))
        if is_known(made):
            repositories.worktrees[made] = call.folder
    if subcommand not in _SENDING or options.has("dry") or "--help" in call.arguments[:3]:
        return None
    if subcommand == "send-email":
        from gate.sends.patches import mailed_patches

        return mailed_patches(call, options, repositories.at(call.folder))
    pieces = list(common_pieces(call, options))
    if subcommand == "tag" and options.operands:
        pieces.append(name_piece("tag name", options.first_operand))
    needs_message = subcommand == "commit" or (subcommand == "tag" and options.has("signed"))
    has_message = options.has("text", "file", "reuse", "reuse_last") or call.variables.get("GIT_EDITOR") in _NO_EDITOR
    if needs_message and not has_message:
        pieces.append(Piece("message", HOLE))
    if not pieces:
        return None
    repository = repositories.at(call.folder)
    backstop = False
    if repository and not all(is_known(piece.content) for piece in pieces):
        from gate.git.slots import hooks_would_run

        backstop = hooks_would_run(repository)
    readers: Sequence[str] = AskedLater(repository.readers_before_push) if repository else []
    if repository and repositories.source_of(call.folder):
        # The new worktree is on another branch, and lacks a hooks folder that is not tracked.
        readers = repository.all_push_urls()
        backstop = backstop and repository.hooks_folder.startswith(repository.common_folder)
    tree = None
    if repository:
        from gate.git.tree import ReadersTree, Sent

        tree = ReadersTree(repository.top, readers, Sent("HEAD", "staged", added=tuple(repositories.added)))
    return Send(f"git {subcommand}", call.folder, "commit", pieces, readers, backstop=backstop, tree=tree)


def _added(call: Call, options: ParsedOptions) -> list[str]:
    """Return the paths that a `git add` names. `--all`, or a name that is not known yet, may be any."""
    if not options.operands or not all(map(is_known, [call.folder, *options.operands])):
        return [os.sep]
    return [os.path.realpath(path_in(call.folder, name)) for name in options.operands]
