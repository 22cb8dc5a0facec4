"""The work of `gate check`, apart from its typer declaration so that a plain run need not import typer."""

from collections.abc import Iterator
from functools import partial

from gate.checker import Checker
from gate.cli.check_options import CheckOptions
from gate.cli.inputs import Failure, File, drafts_in, walk
from gate.cli.loading import load_checker
from gate.cli.parallel import ordered_map
from gate.cli.reporter import SHARED_FORMATS, Reporter
from gate.cli.shared_log import errors_fit_for
from gate.draft import Draft
from gate.errors import UsageError
from gate.report import Report
from gate.request import Request


def run_check(options: CheckOptions) -> int:
    in_git = options.staged or options.range is not None
    if options.staged + (options.range is not None) + bool(options.files or options.jsonl) > 1:
        raise UsageError("--staged and --range each stand alone, without files or --jsonl")
    if options.jsonl:
        from gate.cli.jsonl import answer_requests

        return answer_requests(options)
    if in_git:
        from gate.cli.audit import audit

        return audit(options)

    reporter = Reporter(options.format)
    checker = load_checker(options.policy)
    checker.readers(options.to)  # an unknown name is an error even if there is nothing to check
    with errors_fit_for(options.format, checker, (*options.known, *options.notes)):
        work = partial(_check_item, checker, options.request())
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


def _check_item(checker: Checker, request: Request, item: File | Draft | Failure) -> list[Report | Failure]:
    drafts = drafts_in(item, request.kind) if isinstance(item, File) else [item]
    return [draft if isinstance(draft, Failure) else checker.check(draft, request) for draft in drafts]
