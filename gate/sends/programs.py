"""Hand a call to the module that knows its program, by the `senders` table of patterns/commands.toml."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING

from gate.shell.model import Call, command_table

if TYPE_CHECKING:
    from gate.sends.model import Repositories, Send


def send_of(call: Call, repositories: Repositories) -> Send | None:
    """Return None for a program that is not known, or a use of it that sends no text."""
    module, _, dialect = command_table("senders").get(call.program, "").partition(".")
    return import_module(f"gate.sends.{module}").send_of(call, dialect, repositories) if module else None


def sends_in(calls: Sequence[Call], own_programs: Sequence[str]) -> list[tuple[Call, Send]]:
    """Return the sends of a command line. Most lines run no sender, and import nothing about sending."""
    known = {*command_table("senders"), *command_table("publish")["programs"]}
    if not own_programs and not any(call.program in known for call in calls):
        return []
    from gate.sends.model import Repositories

    repositories = Repositories()
    return [(call, send) for call in calls for send in _sends_of(call, repositories, own_programs)]


def _sends_of(call: Call, repositories: Repositories, own_programs: Sequence[str]) -> list[Send]:
    """Return all that leaves this machine by an agent's call: its text, and any tree that it makes public."""
    sends = [send_of(call, repositories)]
    if own_programs and not sends[0]:
        from gate.sends.own import own_send

        sends.append(own_send(call, own_programs))
    if call.program == "gh" or call.program in command_table("publish")["programs"]:
        from gate.sends.publish import publication_of

        sends.append(publication_of(call, repositories))
    return [send for send in sends if send and not send.local]
