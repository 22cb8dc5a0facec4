"""What everyday programs print and which files they change, as far as their arguments tell."""

import os
import re
from itertools import islice, pairwise

from gate.errors import InputError
from gate.shell.model import FILE_START, HOLE, MAX_TEXT, Call, decode_escapes, is_known, path_in, programs, within_limit
from gate.shell.options import parse_options
from gate.system.files import TooLarge, cause_of, read_file
from gate.system.paths import work_tree_of

_PATCHED = r"(?m)^(?:\*\*\* (?:(?:Add|Update|Delete) File|Move to): |(?:\+\+\+|---) (?:[ab]/)?+)([^\t\n]+)"
_GIT_CHANGES = ("checkout", "mv", "restore", "rm")
_DOWNLOADS = {"curl": ("-o", "--output"), "wget": ("-O", "--output-document")}
_GIT_KEEPS_HISTORY = ("add", "branch", "diff", "format-patch", "log", "push", "rev-parse", "show", "status")
_NAME_QUERIES = ("branch --show-current", "rev-parse --abbrev-ref HEAD", "rev-parse HEAD", "rev-parse --short HEAD")
_LOG_WORD = r"-n?\d*|-s|--(?:max-count=\d+|no-merges|oneline|reverse|(?:format|pretty)=(?!.*%G).*)|\w[\w./~^@-]*"
_LOG_LIMIT = r"^-n|^-\d|^--max-count|\w\.\."
_MOST_COPIED = 500
_IN_PLACE = r"-[Ealnprswz0-9]*i|--in-?place"


def output_of(call: Call) -> str:
    program, arguments = call.program, list(call.arguments[1:])
    if program == "cat":
        return within_limit([call.read(name) for name in operands_of(call) or ["-"]])
    if program == "tee":
        return call.stdin
    if program == "echo":
        return _echo(arguments)
    if program == "printf":
        return _printf(arguments)
    if program == "pwd":
        return call.folder
    if program == "git":
        return _git_output(arguments, call.folder)
    if program == "jq" and any(re.fullmatch(r"-[a-z]*n[a-z]*|--null-input", word) for word in arguments):
        return _jq_literal(call)
    if program in programs("plain_output"):
        return "0\n"
    if not program or program in programs("silent"):
        return ""
    return HOLE


def operands_of(call: Call) -> list[str]:
    return list(parse_options(call.arguments[1:], {}).operands)


def changed_files(call: Call) -> dict[str, str]:
    """Return the paths that the program is sure to change, each with its content afterwards."""
    program, operands = call.program, operands_of(call)
    if program == "tee":
        paths = [path_in(call.folder, name) for name in operands]
        appends = call.has("-a", "--append")
        return {path: within_limit([call.files.existing(path) if appends else "", call.stdin]) for path in paths}
    if program in (*programs("changes_last"), "mv") and len(operands) > 1:
        return _copies(call, operands[:-1], operands[-1])
    names = _overwritten(call, operands)
    if program in ("patch", "apply_patch") or (program == "git" and operands[:1] == ["apply"]):
        names = names + [name for patch in (call.stdin, *map(call.read, operands)) for name in patched_files(patch)]
    return {path_in(call.folder, name): HOLE for name in names if name}


def _overwritten(call: Call, operands: list[str]) -> list[str]:
    program = call.program
    in_place = program in programs("changes_in_place") and any(re.match(_IN_PLACE, word) for word in call.arguments[1:])
    if in_place or program in programs("changes_all"):
        return operands
    if program == "dd":
        return [operand[3:] for operand in operands if operand.startswith("of=")]
    if program == "git" and operands and operands[0] in _GIT_CHANGES and not call.has("--staged"):
        # `git checkout .` undoes the agent's own edits. Only a file that is named counts.
        return [name for name in operands[1:] if name.strip("./")]
    if program == "find" and call.has("-delete") and not call.has("-name", "-iname", "-path"):
        return operands[:1]
    return [name for flag, name in pairwise(call.arguments) if flag in _DOWNLOADS.get(program, ())]


def _copies(call: Call, sources: list[str], target: str) -> dict[str, str]:
    path = path_in(call.folder, target)
    is_folder = is_known(path) and os.path.isdir(path)
    changed = {path_in(call.folder, source): HOLE for source in sources if call.program == "mv"}
    for source in sources:
        # `dir/.`, and to rsync `dir/`, stand for the folder's entries.
        name = os.path.basename(source if call.program == "rsync" else source.rstrip("/"))
        copy = path_in(path, name) if is_folder else path
        if merged := _merged_files(call, source):
            changed |= {path_in(copy, file): call.read(os.path.join(source, file)) for file in merged}
        else:
            changed[copy] = call.read(source) if call.program in ("cp", "mv") else HOLE
    return changed


def _merged_files(call: Call, source: str) -> list[str]:
    """A copied folder replaces only the files that it has. Of a large one, return just the entries at its top."""
    root = path_in(call.folder, source)
    deletes = any(word.startswith("--del") for word in call.arguments)
    if call.program not in ("cp", "rsync") or deletes or not is_known(root):
        return []
    files = (os.path.join(folder, name) for folder, _, names in os.walk(root) for name in names)
    found = [os.path.relpath(file, root) for file in islice(files, _MOST_COPIED + 1)]
    return found if len(found) <= _MOST_COPIED else os.listdir(root)


def may_move_history(call: Call) -> bool:
    if call.program == "git":
        renames = call.subcommand == "branch" and call.has("-m", "-M", "--move")
        return renames or call.subcommand not in _GIT_KEEPS_HISTORY
    return call.program == "jj" or (call.program in ("gh", "glab") and call.has("checkout"))


def is_history_query(call: Call) -> bool:
    return call.subcommand in ("log", "show") or " ".join(call.arguments[1:]) in _NAME_QUERIES


def logged_messages(call: Call) -> str:
    """Run a `git log` that only prints messages, or a query for a name, as for a title. Any other gives a hole."""
    words = call.arguments[2:]
    is_plain = all(is_known(word) and re.fullmatch(_LOG_WORD, word) for word in words)
    is_short = call.has("-s") if call.subcommand == "show" else any(re.search(_LOG_LIMIT, word) for word in words)
    is_log = call.subcommand in ("log", "show")
    if is_log and not (is_plain and is_short):
        return HOLE
    if not is_known(call.folder) or call.files.history_moved or "GIT_DIR" in call.variables:
        return HOLE
    from gate.system.git import GitError, run_git

    try:
        return run_git(call.subcommand, *["--no-show-signature"] * is_log, *words, cwd=call.folder).decode(
            errors="replace"
        )
    except GitError:
        return HOLE


def patched_files(patch: str) -> list[str]:
    """Return the files that a unified diff, or a patch in Codex's format, would change."""
    if patch.startswith(FILE_START):
        try:
            patch = read_file(patch[1:-1], MAX_TEXT).decode(errors="replace").replace("\r", "\n")
        except TooLarge as error:
            raise InputError(f"could not check {patch[1:-1]}: {cause_of(error)}; apply the patch in pieces") from None
        except OSError:  # the program cannot read it either
            return []
    return [name.strip() for name in re.findall(_PATCHED, patch) if name != os.devnull]


def _echo(arguments: list[str]) -> str:
    flags = ""
    while arguments and re.fullmatch(r"-[neE]+", arguments[0]):
        flags += arguments.pop(0)
    text = " ".join(arguments)
    return (decode_escapes(text) if "e" in flags else text) + ("" if "n" in flags else "\n")


def _printf(arguments: list[str]) -> str:
    template, *values = (arguments[1:] if arguments[:1] == ["--"] else arguments) or [""]
    pieces = re.split(r"(%[-+ #\d.]*[a-zA-Z%])", template)
    values.reverse()
    output: list[str] = []
    while True:
        before = len(values)
        for index, piece in enumerate(pieces):
            if index % 2 == 0 or piece == "%%":
                output.append(decode_escapes(piece) if index % 2 == 0 else "%")
            elif values:
                output.append(decode_escapes(values.pop()) if piece.endswith("b") else values.pop())
        if len(values) in (0, before):
            return within_limit(output)
        output = [within_limit(output)]


def _git_output(arguments: list[str], folder: str) -> str:
    if arguments == ["rev-parse", "--show-toplevel"] and is_known(folder):
        return work_tree_of(folder) or HOLE
    is_commit_id = arguments[:1] == ["rev-parse"] and {*arguments[1:]} <= {"HEAD", "--short", "--verify"}
    return "0000000" if is_commit_id else HOLE


def _jq_literal(call: Call) -> str:
    """`jq -n --arg text "..." '{text: $text}'` is the usual way to build a request body: it holds these values."""
    values = list(call.arguments[1:])
    for index, flag in enumerate(call.arguments[1:-2]):
        if flag in ("--rawfile", "--slurpfile"):
            values[index + 2] = call.read(values[index + 2])
    texts = [f"{value}\n\n" for value in values if not re.fullmatch(r"--?\w+", value)]
    reads_more = re.search(r"\benv\b|\$ENV|\binputs?\b", values[-1])
    return within_limit([*texts, HOLE] if reads_more else texts)
