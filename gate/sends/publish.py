"""Notice a command that opens a whole tree to the public: a package is published, or a repository is made public."""

import os

from gate.sends.model import Publication, Repositories, Send
from gate.shell.model import HOLE, Call, command_table, is_known, path_in
from gate.shell.options import parse_options


def publication_of(call: Call, repositories: Repositories) -> Send | None:
    if call.has("--help", "--dry-run"):
        return None
    if call.program == "gh":
        return _repository(call, repositories)
    table = command_table("publish")
    if call.program not in table["programs"]:
        return None
    options = parse_options(call.arguments[1:], table["options"])
    verb = table["programs"][call.program]
    if verb not in options.operands[:2]:
        return None
    folder = path_in(call.folder, options.last("folder")) if options.has("folder") else call.folder
    folder = os.path.dirname(folder) if folder.endswith(".toml") else folder
    paths = [path_in(folder, word) for word in options.operands[options.operands.index(verb) + 1 :]]
    named = [path for path in paths if not is_known(path) or os.path.exists(path)]
    # An archive that the same line builds is not there yet, and is made from the folder.
    if not named or call.files.others_possible:
        named.append(folder)
    return Send(f"{call.program} {verb}", folder, "code", [], publication=Publication(named))


def _repository(call: Call, repositories: Repositories) -> Send | None:
    if not call.has("repo", "api"):
        return None
    table = command_table("publish")["gh"]
    options = parse_options(call.arguments[1:], table)
    action, named = list(options.operands[:2]), "".join(options.operands[2:3])
    folder = call.folder
    if action in (["repo", "create"], ["repo", "new"]) and options.has("switch") and options.has("folder"):
        folder, named = os.path.normpath(path_in(folder, options.last("folder"))), ""
    elif options.first_operand == "api" and {"private=false", "visibility=public"} & {*options.values("field")}:
        named = action[-1].strip("/").removeprefix("repos/").replace("{owner}/{repo}", "")
    elif action == ["repo", "edit"] and options.last("visibility").lower() not in ("", "private", "internal"):
        named = named or call.variable("GH_REPO")
    else:
        return None
    repository = repositories.at(folder)
    urls = [repository.fetch_url(remote) for remote in repository.remotes] if repository else []
    ending = "/" + named.rpartition("://")[2].removesuffix(".git").lower()
    is_here = not named or any(url.removesuffix(".git").lower().endswith(ending) for url in urls)
    publication = Publication([folder], repository) if is_here else Publication([HOLE])
    return Send("gh repo", folder, "code", [], publication=publication)
