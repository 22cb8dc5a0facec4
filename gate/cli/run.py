"""`gate run`: start a command only if what it would send passes."""

import os
import re
import sys
from typing import Annotated

from typer import Argument

from gate.cli import BLOCKED, PASSED, console
from gate.cli.launch import drafts_and_input, start
from gate.cli.loading import load_checker, request_from
from gate.cli.options import Allow, Channel, Format, Kind, Known, Notes, PolicyPath, Strict, To
from gate.cli.reporter import Reporter
from gate.cli.shared_log import errors_fit_for
from gate.errors import InputError
from gate.sends.drafts import UNKNOWN_TEXT, without_template


def run(
    command: Annotated[list[str], Argument(metavar="COMMAND", help="After `--`: the command, with its arguments.")],
    to: To = None,
    known: Known = None,
    notes: Notes = None,
    allow: Allow = None,
    channel: Channel = None,
    kind: Kind = "auto",
    policy: PolicyPath = None,
    format: Format = "text",
    strict: Strict = False,
) -> int:
    """Start COMMAND only if what it would send passes.

    For sendmail, msmtp, mail, mutt, gh, git and curl, their files and recipients are read too. For any other
    command, standard input and the arguments are checked. Once COMMAND starts, the exit code is its own.
    """
    checker = load_checker(policy)
    files = [re.split("[=@]", word)[-1] for word in command]  # as in --body-file=FILE and -d @FILE
    with errors_fit_for(format, checker, [*files, *(known or ()), *(notes or ())]):
        request = request_from(to, known, notes, allow, channel, kind, strict)
        drafts, data = drafts_and_input(command, kind, readers_named=bool(to))
        reports = [without_template(checker.check(draft, request), draft, os.getcwd()) for draft in drafts]

    reporter = Reporter(format, sys.stderr, quiet=True)
    for report in [report for report in reports if report.findings] or reports[-1:]:
        reporter.add(report)
    if (code := reporter.finish()) != PASSED:
        return code
    if findings := [finding for report in reports for finding in report.findings]:
        answer = console.ask("Send it anyway?")
        if answer is False:
            console.notify("nothing was sent")
            return BLOCKED
        if answer is None and any(finding.rule == UNKNOWN_TEXT for finding in findings):
            raise InputError(
                "could not check: some text is not known yet, and there is no terminal to ask on;"
                f" give it in a file, or pass --allow {UNKNOWN_TEXT}"
            )
    return start(command, data)
