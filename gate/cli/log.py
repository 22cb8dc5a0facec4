"""`gate log`: what was stopped, for whom and by which rule."""

import json
from collections.abc import Iterator
from typing import Annotated, Literal

from typer import Option

from gate.cli import PASSED, console
from gate.cli.memory_access import refuse_confined_program
from gate.cli.options import PolicyPath
from gate.log.entry import Entry
from gate.log.reading import ExceptionUse, Summary, read_log
from gate.policy.load import load_policy
from gate.render.terminal import counted, printable

_LATEST = 20


def log(
    since: Annotated[str, Option("--since", metavar="WHEN", help="Such as 24h, 7d, 2w or a date.")] = "7d",
    form: Annotated[Literal["text", "json"], Option("--format", help="json has every entry.")] = "text",
    policy: PolicyPath = None,
) -> int:
    """Show what was stopped or flagged, and which exceptions are unused or about to expire."""
    governing = load_policy(policy)
    refuse_confined_program(governing)
    summary = read_log(governing, since)
    lines = [json.dumps(summary.to_dict())] if form == "json" else map(printable, _lines(summary))
    console.write("".join(f"{line}\n" for line in lines))
    return PASSED


def _lines(summary: Summary) -> Iterator[str]:
    entries = summary.entries
    stopped = sum(entry.event == "stopped" for entry in entries)
    yield f"Since {summary.since:%Y-%m-%d %H:%M}: {stopped:,} stopped, {len(entries) - stopped:,} flagged"
    for row in summary.tally():
        yield f"  {row['action']:5}  {row['rule']} for {row['reader']}: {counted(row['drafts'], 'draft')}"
    if entries:
        yield ""
        yield "Drafts:" if len(entries) <= _LATEST else f"The latest {_LATEST} drafts (--format json has all):"
        yield from map(_entry_line, entries[-_LATEST:])
    if doubtful := [use for use in summary.exceptions if use.expiry or not use.uses]:
        yield ""
        reach = f"the log starts on {summary.log_starts}" if summary.log_starts else "the log is empty"
        yield f"Exceptions to look at ({reach}):"
        yield from map(_exception_line, doubtful)


def _entry_line(entry: Entry) -> str:
    rules = dict.fromkeys(f"{reason.rule} {reason.fact}" if reason.fact else reason.rule for reason in entry.reasons)
    sent = f"{entry.draft or 'a draft'} to {', '.join(entry.to)}"
    return f"  {entry.time:%Y-%m-%d %H:%M}  {entry.event}  {sent}: {', '.join(rules)}"


def _exception_line(use: ExceptionUse) -> str:
    notes = [f"used {counted(use.uses, 'time')}, last on {use.last_used}" if use.uses else "unused"]
    if use.expiry:
        notes.append(f"ended on {use.until}" if use.expiry == "expired" else f"ends on {use.until}")
    return f"  {use.place}: {'; '.join(notes)}"
