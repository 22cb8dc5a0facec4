"""The typer application. Only the command that runs is imported."""

import sys
from importlib import import_module
from typing import Annotated

import typer

from gate.cli import COULD_NOT_CHECK, PASSED, console
from gate.cli.options import with_flags_spelt_out
from gate.version import __version__

# Command -> the module in gate.cli that has a function, or a typer.Typer group, of the same name.
COMMANDS = {
    "check": "check",
    "filter": "filter",
    "run": "run",
    "mcp": "mcp",
    "relay": "relay",
    "serve": "serve",
    "pr": "pr",
    "init": "init",
    "rules": "rules",
    "explain": "rules",
    "allow": "allow",
    "test": "test",
    "doctor": "doctor",
    "log": "log",
    "suggest": "suggest",
    "install": "install",
    "uninstall": "install",
    "hook": "hook",
    "memory": "memory",
    "meaning": "meaning",
    "brief": "cleanroom",
    "handoff": "cleanroom",
    "review": "cleanroom",
}
# Everything from COMMAND on is COMMAND's own, with or without `--`.
_WRAPPERS = {name: {"allow_interspersed_args": False} for name in ("run", "mcp")}


def _top(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> int:
    """Stop codenames, private facts and drafting residue before a draft leaves."""
    if version:
        console.write(f"gate {__version__}\n")
        raise typer.Exit(PASSED)
    if context.invoked_subcommand is None:
        console.write(context.get_help() + "\n", sys.stderr)
    return COULD_NOT_CHECK


def build_app(names: list[str]) -> typer.Typer:
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback(invoke_without_command=True)(_top)
    for name in names:
        command = getattr(import_module(f"gate.cli.{COMMANDS[name]}"), name)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
            continue
        if flags := command.__annotations__.get("flags"):
            command = with_flags_spelt_out(command, flags)
        app.command(name, context_settings=_WRAPPERS.get(name))(command)
    return app


def run_app(arguments: list[str]) -> int:
    first = arguments[0] if arguments else ""
    app = build_app([first] if first in COMMANDS else [] if first == "--version" else list(COMMANDS))
    try:
        code = app(arguments, prog_name="gate", standalone_mode=False)
    except typer.Abort:
        raise KeyboardInterrupt from None
    except Exception as error:
        # typer has moved its usage errors between packages, but they can always show themselves.
        if not hasattr(error, "show"):
            raise
        error.show()
        return COULD_NOT_CHECK
    return PASSED if code is None else int(code)
