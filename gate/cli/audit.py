"""`gate check --staged` and `--range`: what the hooks do, on demand."""

import os
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from gate.cli import console
from gate.cli.loading import Flags, load_checker
from gate.cli.parallel import ordered_map
from gate.cli.reporter import SHARED_FORMATS, Reporter
from gate.errors import UsageError
from gate.git.changes import StoredFile, read_bounded
from gate.git.examine import Examiner, Item
from gate.git.outgoing import all_refs, pushed_items, range_items, staged_items
from gate.git.published import Published, held_bases, held_before_push
from gate.git.repository import Repository
from gate.judge.withholding import protected_names_withheld
from gate.policy.model import Policy
from gate.report import Report

EVERY_REF = "--all"


def audit(flags: Flags, commits: str | None, jobs: int) -> int:
    if flags.kind != "auto":
        raise UsageError("files in git are recognised by their content; leave out --kind")
    repository = Repository()
    checker = load_checker(flags.policy, repository.top, user=flags.user)
    checker.readers(flags.to)  # an unknown name is an error even if there is nothing to check
    items: Iterable[Item]
    if commits is None:
        if not repository.has_work_tree:
            raise UsageError("nothing is staged outside a work tree; run this in one, or use --range")
        items = staged_items(repository, checker.policy.pr_files)
    elif commits == EVERY_REF:
        items = pushed_items(repository, all_refs(repository), ())
    else:
        items = range_items(repository, [commits])
    if commits and os.path.exists(os.path.join(repository.common_folder, "shallow")):
        console.notify("this clone is shallow, so older commits are not seen; `git fetch --unshallow` gets them")
    recipients = () if flags.to else repository.readers_before_push()
    tips = [commits.rpartition("..")[2] or "HEAD"] if commits and commits != EVERY_REF else []
    published = None
    if commits is None:
        published = Published(repository, ["HEAD"], partial(held_before_push, repository))
    elif commits != EVERY_REF:
        published = Published(repository, (), partial(held_bases, repository, commits))
    examiner = Examiner(checker, repository.top, recipients, flags.request(), tips=tips, published=published)
    work = (
        partial(_for_shared_log, examiner, checker.policy, repository.top)
        if flags.format in SHARED_FORMATS
        else examiner
    )
    reporter = Reporter(flags.format, top=repository.top)
    for report in ordered_map(work, items, jobs):
        reporter.add(report)
    return reporter.finish()


def _for_shared_log(examiner: Examiner, policy: Policy, top: str, item: Item) -> Report:
    """An annotation needs a file of the checkout, and its line is right only if that is the version it was found in."""
    with protected_names_withheld(policy):
        report = examiner(item)
    if report.findings and isinstance(item, StoredFile) and os.path.isfile(path := os.path.join(top, item.path)):
        return replace(report, id=item.path) if read_bounded(path) == item.content else report
    return report
