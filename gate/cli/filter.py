"""`gate filter`: let a draft through a pipe, or nothing."""

import sys
from typing import Annotated

from typer import Option

from gate.cli import PASSED, console
from gate.cli.inputs import STANDARD_INPUT
from gate.cli.loading import Flags, load_checker
from gate.cli.reporter import Reporter
from gate.cli.streamed import pass_on_what_clears
from gate.draft import Draft
from gate.errors import InputError, UsageError
from gate.formats import read_drafts
from gate.formats.decode import decode_draft
from gate.judge.fix import fixed_body
from gate.render.terminal import counted
from gate.report import Report


def filter(
    flags: Flags,
    fix: Annotated[bool, Option("--fix", help="Apply `say` and remove residue, then check again.")] = False,
    stream: Annotated[bool, Option("--stream", help="Pass text on as it clears, while it is still arriving.")] = False,
) -> int:
    """Copy standard input to standard output, or write nothing if it is blocked.

    The next command in a pipe still starts, on empty input. `gate run` keeps it from starting.
    """
    if fix and stream:
        raise UsageError("--fix needs the whole draft before any of it goes out; leave out --stream")
    checker, request = load_checker(flags.policy, user=flags.user), flags.request()

    def check(data: bytes) -> list[tuple[Draft, Report]]:
        return [
            (draft, checker.inspect(draft, request))
            for draft in read_drafts(data, kind=flags.kind, name=STANDARD_INPUT)
        ]

    data, passed_on = pass_on_what_clears(checker, request) if stream else (console.read_standard_input(), 0)
    checked = check(data)
    if fix and len(checked) == 1 and (repaired := _repaired(data, *checked[0])) != data:
        data, checked = repaired, check(repaired)
    reporter = Reporter(flags.format, sys.stderr, quiet=True)
    for draft, report in checked:
        reporter.add(checker.count(report, draft, request))
    if (code := reporter.finish()) == PASSED:
        console.write(data[passed_on:])
    return code


def _repaired(data: bytes, draft: Draft, report: Report) -> bytes:
    """Only a text file can be edited in place; in a mail or an archive the offsets are not the file's."""
    try:
        text, codec, _, mark = decode_draft(data, STANDARD_INPUT)
    except InputError:
        return data
    edited, count = fixed_body(text, draft, report.findings)
    if not count:
        return data
    try:
        repaired = mark + edited.encode(codec)
    except UnicodeEncodeError:
        console.notify("--fix made no edit, since this file's encoding cannot hold the new words; save it as UTF-8")
        return data
    console.notify(f"--fix made {counted(count, 'edit')}")
    return repaired
