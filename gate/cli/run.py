"""`gate run`: start a command only if what it would send passes."""

import os
import re
import sys
from typing import Annotated

from typer import Argument

from gate.cli import BLOCKED, PASSED, console
from gate.cli.launch import drafts_and_input, start
from gate.cli.loading import Flags, load_checker
from gate.cli.reporter import Reporter
from gate.errors import InputError
from gate.sends.drafts import without_template
from gate.sends.model import UNKNOWN_TEXT


def run(
    flags: Flags,
    command: Annotated[list[str], Argument(metavar="COMMAND", help="After `--`: the command, with its arguments.")],
) -> int:
    """Start COMMAND only if what it would send passes.

    For sendmail, msmtp, mail, mutt, gh, glab, git, jj and curl, their files and recipients are read too. For any other
    command, standard input and the arguments are checked. Once COMMAND starts, the exit code is its own.
    """
    checker = load_checker(flags.policy, user=flags.user)
    files = [re.split("[=@]", word)[-1] for word in command]  # as in --body-file=FILE and -d @FILE
    with flags.errors_fit_for_format(checker, files):
        request = flags.request()
        drafts, data = drafts_and_input(command, flags.kind, readers_named=bool(flags.to))
        reports = [
            checker.count(without_template(checker.inspect(draft, request), draft, os.getcwd()), draft, request)
            for draft in drafts
        ]

    reporter = Reporter(flags.format, sys.stderr, quiet=True)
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
