"""See through the programs that only start another: `env`, `sudo`, `xargs`, `bash -c` and their kin."""

import re
from collections.abc import Sequence

from gate.shell.model import FILE_START, HOLE, Call, command_table, path_in, programs
from gate.shell.options import parse_options


def inner_calls(call: Call) -> list[Call]:
    arguments = list(call.arguments)
    if call.program == "find":
        return _found_commands(call)
    if call.program.startswith("python") and call.subcommand == "-m":
        return [call._replace(arguments=arguments[2:])]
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
