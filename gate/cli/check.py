"""`gate check`, as typer declares it."""

from typing import Annotated

from typer import Argument, Option

from gate.cli.checking import run_check
from gate.cli.loading import Flags


def check(
    flags: Flags,
    files: Annotated[list[str] | None, Argument(help="Files or folders. Without any, standard input.")] = None,
    jsonl: Annotated[bool, Option("--jsonl", help="Answer each JSON request line with a report line.")] = False,
    staged: Annotated[bool, Option("--staged", help="Check what is staged in this repository.")] = False,
    range: Annotated[str | None, Option("--range", metavar="A..B", help="Check these commits.")] = None,
    jobs: Annotated[int, Option("--jobs", "-j", min=0, metavar="N", help="Processes; 0 is one a core.")] = 1,
) -> int:
    """Report on files, folders or standard input.

    Exit codes: 0 passed or only flagged, 1 blocked, 2 could not check.
    """
    return run_check(flags, files or [], jsonl=jsonl, staged=staged, range=range, jobs=jobs)
