"""`gate brief`, `gate handoff` and `gate review`."""

import json
import os
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TextIO

from typer import Argument, Option

from gate.api import Gate
from gate.cli import PASSED, console
from gate.cli.inputs import texts_of
from gate.cli.loading import Flags, load_checker
from gate.cli.options import Allow, Known, PolicyPath, Strict, To, User
from gate.cli.reporter import Reporter
from gate.errors import Blocked
from gate.policy.model import Policy
from gate.render.terminal import counted
from gate.report import Report

if TYPE_CHECKING:
    from gate.cleanroom import Brief

DraftFile = Annotated[str, Argument(metavar="DRAFT", help="A file, or - for standard input.")]
Reader = Annotated[str | None, Option("--reader", metavar="TEXT", help="Who reads it, in place of `description`.")]
Style = Annotated[str | None, Option("--style", metavar="TEXT", help="Tone and form, in place of `style`.")]
Timeout = Annotated[float, Option("--timeout", metavar="SECONDS", help="How long COMMAND may take.")]
Verbose = Annotated[bool, Option("--verbose", help="Show all that COMMAND printed, on standard error.")]


def brief(
    query: Annotated[str | None, Argument(help="The task. Its words choose the facts.")] = None,
    to: To = None,
    task: Annotated[str | None, Option("--task", metavar="TEXT", help="The task, if QUERY only searches.")] = None,
    reader: Reader = None,
    style: Style = None,
    known: Known = None,
    limit: Annotated[int, Option("--limit", min=0, metavar="N", help="The most facts to give.")] = 50,
    allow: Allow = None,
    policy: PolicyPath = None,
    format: Annotated[Literal["text", "json"], Option("--format", help="json adds the counts.")] = "text",
    strict: Strict = False,
    user: User = None,
) -> int:
    """Print what a writer for this reader should be given, and nothing that the reader may not have.

    The brief goes to standard output. Where its records came from goes to standard error.
    """
    from gate import cleanroom

    checker = load_checker(policy, user=user)
    try:
        made = cleanroom.brief(
            to,
            query,
            task=task,
            reader=reader,
            style=style,
            known=texts_of(known or ()),
            limit=limit,
            within=_boundary(checker.policy),
            allow=allow,
            strict=strict,
            gate=Gate(checker),
        )
    except Blocked as blocked:
        return _refuse(blocked, format, "no brief was made; say what to write, and name nothing to avoid")
    _show(made.report, "text", sys.stderr)
    console.notify(_account(made))
    console.write(json.dumps(made.to_dict()) + "\n" if format == "json" else made.text.encode("utf-8", "replace"))
    return PASSED


def handoff(
    flags: Flags,
    draft: DraftFile,
    out: Annotated[str, Option("--out", metavar="DIR", help="A new or empty folder for the package.")],
    command: Annotated[list[str] | None, Argument(metavar="[-- COMMAND...]", help="A model that finishes it.")] = None,
    reader: Reader = None,
    style: Style = None,
    timeout: Timeout = 300,
    verbose: Verbose = False,
) -> int:
    """Write the draft, the description of its reader and the style to a folder, or nothing if any is blocked.

    With COMMAND, that finishes the draft, and what it prints goes to standard output only if it passes too.
    """
    from gate import cleanroom

    try:
        made = cleanroom.handoff(_source(draft), out=out, reader=reader, style=style, **_arguments(flags))
    except Blocked as blocked:
        return _refuse(blocked, flags.format, "nothing was written")
    if not command:
        _show(made.report, flags.format, sys.stderr)
        # A mail may come back without the headers that named some of its readers.
        again = _check_command(flags._replace(to=list(dict.fromkeys([*flags.to, *made._header_recipients]))))
        console.notify(f"wrote {', '.join(made.files)} to {out}\ncheck what comes back: {again}")
        return PASSED
    try:
        text, report = made.finish(command, timeout=timeout, on_output=console.notify if verbose else None)
    except Blocked as blocked:
        return _refuse(blocked, flags.format, "the text that came back is blocked")
    _show(report, flags.format, sys.stderr)
    console.write(text.encode())
    return PASSED


def review(
    flags: Flags,
    draft: DraftFile,
    command: Annotated[list[str], Argument(metavar="-- COMMAND...", help="Reads a prompt on standard input.")],
    reader: Reader = None,
    style: Style = None,
    timeout: Timeout = 300,
    verbose: Verbose = False,
) -> int:
    """Check a draft, then ask a model that has no other context what its reader could not follow.

    The model's remarks only flag. Exit codes: 0 passed or only flagged, 1 blocked, 2 no check or no review.
    """
    from gate import cleanroom

    arguments = _arguments(flags)
    arguments |= {"timeout": timeout, "on_output": console.notify if verbose else None}
    report = cleanroom.review(_source(draft), command=command, reader=reader, style=style, **arguments)
    reporter = Reporter(flags.format)
    reporter.add(report)
    code = reporter.finish()
    if not report.ok:
        console.notify("the reviewer was not started")
    elif report.discarded:
        console.notify(f"left out {counted(report.discarded, 'remark')} that did not quote the draft exactly")
    return code


def _check_command(flags: Flags) -> str:
    words = ["gate", "check", "FILE"]
    for name in ("to", "known", "notes", "allow", "channel", "policy", "user"):
        values = getattr(flags, name) or ()
        words += [word for value in ([values] if isinstance(values, str) else values) for word in (f"--{name}", value)]
    return shlex.join([*words, "--strict"] if flags.strict else words)


def _boundary(policy: Policy) -> str | None:
    """A program that `[folders]` keeps within a context must not get round that by naming another reader."""
    if not policy.folders:
        return None
    from gate.cli.memory_access import on_terminal
    from gate.memory_api import folder_context

    return None if on_terminal() else folder_context(policy, os.getcwd())


def _source(draft: str) -> Path | bytes:
    return console.read_standard_input() if draft == "-" else Path(draft)


def _arguments(flags: Flags) -> dict[str, Any]:
    arguments = flags.request()._asdict()
    del arguments["untrusted_to"]  # no flag gives it
    return {**arguments, "gate": Gate(load_checker(flags.policy, user=flags.user))}


def _show(report: Report, format: str, stream: TextIO) -> int:
    reporter = Reporter(format, stream, quiet=True)
    reporter.add(report)
    return reporter.finish()


def _refuse(blocked: Blocked, format: str, outcome: str) -> int:
    code = _show(blocked.report, format, sys.stderr)
    if format == "text":
        console.notify(outcome)
    return code


def _account(made: "Brief") -> str:
    sources = ", ".join(f"{count:,} from {context}" for context, count in made.counts.items())
    held = f"the brief holds {counted(sum(made.counts.values()), 'record')}"
    return "\n".join([f"{held}: {sources}" if sources else held, *made.notices])
