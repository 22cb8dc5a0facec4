"""`gate pr`: check a pull request's title and description."""

import os
from typing import Annotated

from typer import Option

from gate.cli import console
from gate.cli.loading import Flags, load_checker
from gate.cli.options import Allow, Format, Known, Notes, PolicyPath, Strict, To, User
from gate.cli.reporter import Reporter
from gate.draft import Draft
from gate.errors import InputError, UsageError
from gate.formats.collector import MAX_INPUT_BYTES
from gate.formats.decode import decode_draft
from gate.formats.table import new_collector
from gate.git.changes import read_bounded
from gate.git.descriptions import descriptions_in
from gate.git.event import Posting, read_event
from gate.git.examine import Examiner
from gate.git.repository import find_repository
from gate.report import Report

_STILL_IN_HISTORY = "the text before this edit would be blocked, and anyone can open it; delete it in the edit history"


def pr(
    title: Annotated[str | None, Option("--title", metavar="TEXT", help="The title.")] = None,
    body_file: Annotated[
        str | None, Option("--body-file", metavar="FILE", help="The description; - is standard input.")
    ] = None,
    event: Annotated[str | None, Option("--event", metavar="FILE", help="A GitHub event, as JSON.")] = None,
    to: To = None,
    known: Known = None,
    notes: Notes = None,
    allow: Allow = None,
    policy: PolicyPath = None,
    format: Format = "text",
    strict: Strict = False,
    user: User = None,
) -> int:
    """Check a pull request's text, from files or a GitHub event.

    With no text named: the event in GITHUB_EVENT_PATH, or else a file such as PR_DESCRIPTION.md.
    The reader is --to, or else the event's repository, or else every remote.
    """
    if event is None and title is None and body_file is None:
        event = os.environ.get("GITHUB_EVENT_PATH") or None
    repository = find_repository()
    top = repository.top if repository else os.getcwd()
    checker = load_checker(policy, user=user)
    flags = Flags(to or (), known or (), notes or (), allow or (), format=format, strict=strict)
    with flags.errors_fit_for_format(checker, [event, body_file]):
        # A pull request may be opened on any of the remotes, and from a fork it is seldom the one that is pushed to.
        recipients = repository.all_push_urls() if repository else []
        postings, replaced = [], None
        if event is not None:
            posting, replaced, url = read_event(_read(event), event)
            postings, recipients = [posting], [url]
        if title is not None or body_file is not None:
            postings.append(_written(title or "", body_file))
        if not postings:
            paths = [os.path.relpath(os.path.join(top, path)) for path in descriptions_in(top, checker.policy.pr_files)]
            postings = [_written("", path) for path in paths]
        if not postings:
            raise UsageError("no pull-request text was found; pass --title, --body-file or --event")
        heads = [posting.head for posting in postings if posting.head]
        examiner = Examiner(checker, top, () if to else recipients, flags.request(), tips=heads)
        reports = [_check(examiner, posting) for posting in postings]
        # Not a finding: the author has mended the text, and no further edit would clear it.
        was_blocked = replaced and (replaced.title or replaced.body) and not _check(examiner, replaced).ok
    reporter = Reporter(format, is_private=checker.is_private_name)
    for report in reports:
        reporter.add(report)
    if was_blocked:
        console.notify(_STILL_IN_HISTORY)
    return reporter.finish()


def _read(path: str) -> bytes:
    content = console.read_standard_input() if path == "-" else read_bounded(path)
    if content is None:
        raise InputError(f"{path}: larger than {MAX_INPUT_BYTES >> 20} MB; name the right file")
    return content


def _written(title: str, body_file: str | None) -> Posting:
    data = b"" if body_file is None else _read(body_file)
    body, name = decode_draft(data, body_file or ""), body_file if body_file and body_file != "-" else "pull request"
    return Posting(name, title, body.text, guessed_from=data if body.is_guess else b"")


def _check(examiner: Examiner, posting: Posting) -> Report:
    collector = new_collector(posting.name)
    collector.add("title", posting.title)
    if posting.guessed_from:
        collector.doubt(posting.guessed_from, posting.body)
    collector.read_text(posting.body, "description.md")
    collector.add("branch", posting.branch, channel="code")
    path = posting.name if os.path.isfile(posting.name) else None
    return examiner.check_description(Draft(collector.parts, posting.name, collector.unread, path=path), posting.body)
