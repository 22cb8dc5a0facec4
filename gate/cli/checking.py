"""The work of `gate check`, apart from its typer declaration so that a plain run need not import typer."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain

from gate.checker import Checker
from gate.cli.inputs import Failure, File, drafts_in, walk
from gate.cli.loading import Flags, load_checker
from gate.cli.parallel import ordered_map
from gate.cli.quick import read_flags
from gate.cli.reporter import FORMATS, SHARED_FORMATS, Reporter
from gate.draft import CHANNELS, DRAFT_KINDS, Draft
from gate.errors import UsageError
from gate.report import Report
from gate.request import Request


def run_quickly(arguments: Sequence[str]) -> int | None:
    """None leaves the arguments to typer, with all help and errors."""
    if (
        read := read_flags(arguments, Flags._field_defaults | {"jsonl": False, "staged": False, "range": None})
    ) is None:
        return None
    files, values = read
    flags = Flags(*map(values.pop, Flags._fields))
    if flags.channel not in (None, *CHANNELS) or flags.kind not in DRAFT_KINDS or flags.format not in FORMATS:
        return None
    return run_check(flags, files, **values, jobs=1)


def run_check(flags: Flags, files: Sequence[str], *, jsonl: bool, staged: bool, range: str | None, jobs: int) -> int:
    if staged + (range is not None) + bool(files or jsonl) > 1:
        raise UsageError("--staged and --range each stand alone, without files or --jsonl")
    if jsonl:
        from gate.cli.jsonl import answer_requests

        return answer_requests(flags, files)
    if staged or range is not None:
        from gate.cli.audit import audit

        return audit(flags, range, jobs)

    checker = load_checker(flags.policy, user=flags.user)
    reporter = Reporter(flags.format, is_private=checker.is_private_name)
    checker.readers(flags.to)  # an unknown name is an error even if there is nothing to check
    with flags.errors_fit_for_format(checker):
        work = partial(_check_item, checker, flags.request())
        for outcome in chain.from_iterable(ordered_map(work, _items(files, flags.kind), jobs)):
            if isinstance(outcome, Report):
                reporter.add(outcome)
            elif flags.format in SHARED_FORMATS:
                reporter.add_error(checker.without_private_name(outcome.error, outcome.name), None)
            else:
                reporter.add_error(outcome.error, outcome.name)
    return reporter.finish()


def _items(files: Sequence[str], kind: str) -> Iterator[File | Draft | Failure]:
    """Workers read the files of a folder. One that is named may be a mailbox, whose messages are shared out."""
    for item in walk(files):
        if isinstance(item, File) and not item.in_folder:
            yield from drafts_in(item, kind)
        else:
            yield item


def _check_item(checker: Checker, request: Request, item: File | Draft | Failure) -> list[Report | Failure]:
    drafts = drafts_in(item, request.kind) if isinstance(item, File) else [item]
    return [draft if isinstance(draft, Failure) else checker.check(draft, request) for draft in drafts]
