"""`gate check`, as typer declares it."""

from typing import Annotated

from typer import Argument, Option

from gate.cli.check_options import CheckOptions
from gate.cli.checking import run_check
from gate.cli.options import Allow, Channel, Format, Kind, Known, Notes, PolicyPath, Strict, To


def check(
    files: Annotated[list[str] | None, Argument(help="Files or folders. Without any, standard input.")] = None,
    to: To = None,
    known: Known = None,
    notes: Notes = None,
    allow: Allow = None,
    channel: Channel = None,
    kind: Kind = "auto",
    policy: PolicyPath = None,
    format: Format = "text",
    strict: Strict = False,
    jsonl: Annotated[bool, Option("--jsonl", help="Answer each JSON request line with a report line.")] = False,
    staged: Annotated[bool, Option("--staged", help="Check what is staged in this repository.")] = False,
    range: Annotated[str | None, Option("--range", metavar="A..B", help="Check these commits.")] = None,
    jobs: Annotated[int, Option("--jobs", "-j", min=0, metavar="N", help="Processes; 0 is one a core.")] = 1,
) -> int:
    """Report on files, folders or standard input.

    Exit codes: 0 passed or only flagged, 1 blocked, 2 could not check.
    """
    lists = (files or [], to or [], known or [], notes or [], allow or [])
    return run_check(CheckOptions(*lists, channel, kind, policy, format, strict, jsonl, staged, range, jobs))
