"""Hand a call to the module that knows its program, by the `senders` table of patterns/commands.toml."""

from importlib import import_module

from gate.sends.model import Repositories, Send
from gate.shell.model import Call, command_table


def send_of(call: Call, repositories: Repositories) -> Send | None:
    """Return None for a program that is not known, or a use of it that sends no text."""
    module, _, dialect = command_table("senders").get(call.program, "").partition(".")
    return import_module(f"gate.sends.{module}").send_of(call, dialect, repositories) if module else None
