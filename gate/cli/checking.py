"""The work of `gate check`, apart from its typer declaration so that a plain run need not import typer."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from gate.checker import Checker
from gate.cli.inputs import Failure, File, drafts_in, texts_of, walk
from gate.cli.loading import load_checker
from gate.cli.parallel import ordered_map
from gate.cli.reporter import FORMATS, SHARED_FORMATS, Reporter
from gate.cli.shared_log import errors_fit_for
from gate.draft import CHANNELS, KINDS, Draft
from gate.errors import UsageError
from gate.report import Report


class CheckOptions(NamedTuple):
    files: Sequence[str] = ()
    to: Sequence[str] = ()
    known: Sequence[str] = ()
    notes: Sequence[str] = ()
    allow: Sequence[str] = ()
    channel: str | None = None
    kind: str = "auto"
    policy: str | None = None
    format: str = "text"
    strict: bool = False
    jsonl: bool = False
    staged: bool = False
    range: str | None = None
    jobs: int = 1

    def arguments(self) -> dict[str, Any]:
        """Return the keyword arguments of `Checker.check` that the flags stand for."""
        texts = {"known": texts_of(self.known), "notes": texts_of(self.notes)}
        return {"to": self.to, "channel": self.channel, "strict": self.strict, "allow": self.allow, **texts}


_CHOICES = {"channel": CHANNELS, "kind": KINDS, "format": FORMATS}


def plain_check_options(arguments: Sequence[str]) -> CheckOptions | None:
    """Read the everyday spellings of the flags. None leaves the rest, with all help and errors, to typer."""
    values: dict[str, Any] = {"files": [], "to": [], "known": [], "notes": [], "allow": []}
    remaining = iter(arguments)
    for argument in remaining:
        name = argument.removeprefix("--")
        if argument == "-" or not argument.startswith("-"):
            values["files"].append(argument)
        elif name in ("strict", "jsonl", "staged"):
            values[name] = True
        elif (value := next(remaining, "-")).startswith("-"):
            return None
        elif name in ("to", "known", "notes", "allow"):
            values[name].append(value)
        elif name in ("policy", "range") or value in _CHOICES.get(name, ()):
            values[name] = value
        else:
            return None
    return CheckOptions(**values)


def run_check(options: CheckOptions) -> int:
    in_git = options.staged or options.range is not None
    if options.staged + (options.range is not None) + bool(options.files or options.jsonl) > 1:
        raise UsageError("--staged and --range each stand alone, without files or --jsonl")
    if options.jsonl:
        from gate.cli.jsonl import answer_requests

        return answer_requests(options)
    reporter = Reporter(options.format)
    if in_git:
        from gate.cli.audit import audit

        audit(options, reporter)
        return reporter.finish()

    checker = load_checker(options.policy)
    checker.readers(options.to)  # an unknown name is an error even if there is nothing to check
    with errors_fit_for(options.format, checker, (*options.known, *options.notes)):
        work = partial(_check_item, checker, options.kind, options.arguments())
        for outcomes in ordered_map(work, _items(options), options.jobs):
            for outcome in outcomes:
                if isinstance(outcome, Report):
                    reporter.add(outcome)
                elif options.format in SHARED_FORMATS:
                    reporter.add_error(checker.without_private_name(outcome.error, outcome.name), None)
                else:
                    reporter.add_error(outcome.error, outcome.name)
    return reporter.finish()


def _items(options: CheckOptions) -> Iterator[File | Draft | Failure]:
    """Workers read the files of a folder. One that is named may be a mailbox, whose messages are shared out."""
    for item in walk(options.files):
        if isinstance(item, File) and not item.in_folder:
            yield from drafts_in(item, options.kind)
        else:
            yield item


def _check_item(
    checker: Checker, kind: str, arguments: dict[str, Any], item: File | Draft | Failure
) -> list[Report | Failure]:
    drafts = drafts_in(item, kind) if isinstance(item, File) else [item]
    return [draft if isinstance(draft, Failure) else checker.check(draft, **arguments) for draft in drafts]
