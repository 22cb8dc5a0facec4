"""The section of `gate doctor` on coding agents."""

from collections.abc import Iterator

from gate.cli.doctor_lines import Line
from gate.install.agents import agent_status


def agent_lines() -> Iterator[Line]:
    lines: list[Line] = [*agent_status()]
    yield from lines or [("note", "no coding agent has the hook; `gate install claude` adds it")]
