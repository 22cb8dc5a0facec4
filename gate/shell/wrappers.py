"""See through the programs that only start another: `env`, `sudo`, `xargs`, `bash -c` and their kin."""

import os
import re
from collections.abc import Sequence

from gate.shell.model import FILE_START, HOLE, Call, command_table, path_in, programs
from gate.shell.options import parse_options

_MOST_GUESSES = 20
_TAKE_A_SCRIPT = ("-c", "--command", "--run")
_START_NOTHING = ("start_nothing", "read_only", "silent", "changes_all", "changes_last", "changes_in_place")


def inner_calls(call: Call) -> list[Call]:
    arguments = list(call.arguments)
    if call.program == "find":
        return _found_commands(call)
    if call.program.startswith("python"):
        options = parse_options(arguments[1:], {"module": "-m", "script": "-c", "value": "-W -X"}, stop_at_operand=True)
        if call.subcommand == "-m":
            return [call._replace(arguments=arguments[2:])]
        if options.has("module"):
            return [call._replace(arguments=[options.last("module"), *options.operands])]
    wrappers = command_table("wrappers")
    name = next((name for name in (f"{call.program} {call.subcommand}", call.program) if name in wrappers), None)
    if name is None:
        return []
    options = parse_options(arguments[len(name.split()) :], wrappers[name], stop_at_operand=True)
    inner, variables = list(options.operands[int(wrappers[name].get("skip", 0)) :]), dict(call.variables)
    while inner and re.match(r"\w+=", inner[0]):
        key, _, variables[key] = inner.pop(0).partition("=")
    if options.has("script"):
        inner = ["sh", "-c", " ".join([options.last("script"), *inner])]
    if name == "xargs" and inner:
        mark = options.last("replace")
        inner = [word.replace(mark, HOLE) for word in inner] if mark else [*inner, HOLE]
    if not inner or options.has("dry"):
        return []
    folder = path_in(call.folder, options.last("folder")) if options.has("folder") else call.folder
    excused = call.excused or options.has("excuse")
    return [call._replace(arguments=inner, folder=folder, variables=variables, excused=excused)]


def guessed_calls(call: Call, own_programs: Sequence[str] = ()) -> list[Call]:
    """Return the senders that an unknown program may start: any word that names one, with the words after it."""
    senders = command_table("senders")
    known = {"gate", "find", *senders, *own_programs, *programs(*_START_NOTHING, "shells")} - {"ruby", "perl"}
    if call.program in known:
        return []
    words, variables = call.arguments, dict(call.variables)
    calls: list[Call] = []
    for index in range(1, len(words)):
        word, name = words[index], os.path.basename(words[index])
        if re.match(r"[A-Z_]+=", word):
            key, _, variables[key] = word.partition("=")
        elif words[index - 1] in _TAKE_A_SCRIPT and " " in word and word.partition(" ")[0] in ("gate", *senders):
            calls.append(call._replace(arguments=["sh", "-c", word], variables=dict(variables)))
        elif name in own_programs or (name in known and _starts_a_command(words[index:])):
            calls.append(call._replace(arguments=words[index:], variables=dict(variables)))
        if len(calls) == _MOST_GUESSES or (calls and calls[-1].program in programs("shells")):
            break
    return calls


def _starts_a_command(words: Sequence[str]) -> bool:
    """`mail` and `gate` are also the names of services, folders and packages, so what follows must fit."""
    folder, name = os.path.split(words[0])
    if len(words) < 2 or (folder and not folder.endswith("bin")):
        return False
    if name == "gate":
        return words[1] in "{harmless} {others}".format_map(command_table("gate")).split()
    if name in programs("shells"):
        return re.fullmatch(r"-[a-z]*c", words[1]) is not None
    table = command_table("senders").get(name, "")
    if table.startswith("mail."):
        return any("@" in word[1:] or word in ("-s", "-t", "-H") for word in words[1:])
    return bool(table)


def script_of(call: Call) -> tuple[str, Sequence[str]] | None:
    """Return the shell text that the call would run, with its arguments. A script that is on disk is not followed."""
    arguments = call.arguments[1:]
    text, rest = HOLE, arguments
    if call.program == "eval":
        text = " ".join(arguments)
    elif call.program in (*programs("shells"), "source", "."):
        options = parse_options(arguments, {"switch": "-c", "value": "-o -O --rcfile"}, stop_at_operand=True)
        first, *rest = options.operands or ["-"]
        text, rest = (first, rest[1:]) if options.has("switch") else (call.read(first), rest)
    elif "/" in "".join(call.arguments[:1]):
        text = call.read(call.arguments[0])
        text = text if re.match(r"#!.*sh\b", text) else HOLE
    return None if text == HOLE or text.startswith(FILE_START) else (text, rest)


def _found_commands(call: Call) -> list[Call]:
    commands: list[list[str]] = []
    inside = False
    for word in call.arguments:
        if inside and word not in (";", "+"):
            commands[-1].append(word.replace("{}", HOLE))
        elif inside := word in ("-exec", "-execdir", "-ok"):
            commands.append([])
    return [call._replace(arguments=command) for command in commands]
