"""How `gate memory` shows what it did. Results go to standard output, remarks for the owner to standard error."""

import json
import shlex
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from gate.audience.contexts import UNLABELLED
from gate.cli import PASSED, console
from gate.memory.audit import Audit
from gate.memory.erase import Erasure
from gate.memory.recall import Hint
from gate.memory.records import Carry, Record
from gate.memory.transfer.merge import Imported
from gate.render.terminal import counted, printable

_MOST_LISTED = 20


def result(form: str, fields: Mapping[str, object], lines: Iterable[str]) -> int:
    if form == "json":
        console.write(json.dumps({"version": 1, **fields}) + "\n")
    else:
        console.write("".join(f"{printable(line)}\n" for line in lines))
    return PASSED


def by_context(counts: Mapping[str, int]) -> str:
    total = counted(sum(counts.values()), "record")
    return f"{total}: " + ", ".join(f"{name} ({n:,})" for name, n in sorted(counts.items())) if counts else total


def _some(lines: Sequence[str]) -> list[str]:
    more = len(lines) - _MOST_LISTED
    return [*lines[:_MOST_LISTED], *([f"  and {more:,} more"] if more > 0 else [])]


def history_lines(records: Sequence[Record], today: str) -> Iterable[str]:
    corrected = {record.corrects for record in records}
    for r in records:
        marks = [
            f"{'expired' if r.until < today else 'until'} {r.until}",
            r.corrects and f"corrects {r.corrects}",
            r.id in corrected and "corrected since",
            r.sensitive and "sensitive",
            r.preference and f"{r.preference} preference",
            r.keep and f"kept as {r.keep.name} by {r.keep.owner}: {r.keep.reason}",
        ]
        yield f"{r.id}  {r.context}  {r.text}"
        yield f"  {r.time}, step {r.step}, from {r.source}, " + ", ".join(str(mark) for mark in marks if mark)


def hint_lines(hints: Sequence[Hint], context: str, user: str | None = None) -> str:
    lines = []
    for hint in hints:
        mark = ", sensitive" if hint.sensitive else ""
        lines.append(f"  {hint.id} in {hint.context}, from {hint.source}, {hint.time[:10]}{mark}")
    command = f"gate memory carry {hints[0].id} --to {shlex.quote(context)} --reason WHY --until DATE"
    command += "" if user is None else f" --user {shlex.quote(user)}"
    return "\n".join(["for you, not the model: relevant facts exist elsewhere", *lines, f"to carry one: {command}"])


def grant_line(grant: Carry, today: str) -> str:
    what = f"{grant.fact} in {grant.context}" if grant.fact else f"all of {grant.context}"
    state = grant.state
    if state == "granted":
        state = f"ended {grant.until}" if grant.until < today else f"until {grant.until}"
    return f"{grant.id}  {what} to {grant.to}, {state}: {grant.reason}"


def erasure_summary(erasure: Erasure) -> str:
    others = {"grant": len(erasure.grants), "expired backup": len(erasure.expired_backups)}
    records = by_context(Counter(record.context for record in erasure.records))
    return "; ".join([records, *(counted(count, name) for name, count in others.items() if count)])


def erasure_preview(erasure: Erasure, *, with_text: bool) -> str:
    lines = [f"  {r.id}  {r.context}" + (f"  {printable(r.text[:80])}" if with_text else "") for r in erasure.records]
    backups = [f"also from {counted(len(erasure.backups), 'backup')}"] if erasure.backups and erasure.records else []
    return "\n".join([f"this erases {erasure_summary(erasure)}", *_some(lines), *backups])


def import_lines(imported: Imported, *, dry_run: bool = False) -> Iterable[str]:
    yield f"{'would add' if dry_run else 'added'} {by_context(imported.added)}"
    if imported.labelled:
        yield f"{'would label' if dry_run else 'labelled'} {counted(imported.labelled, 'record')}"
    if imported.grants:
        yield f"{'would add' if dry_run else 'added'} {counted(imported.grants, 'grant')}"
    if imported.present:
        yield f"already there: {counted(imported.present, 'record')}"
    if UNLABELLED in imported.added:
        yield "unlabelled records are guarded but never recalled; import again with --map or --context, or use `label`"
    if imported.scopes:
        yield "scopes without a context, for --map SCOPE=CONTEXT:"
        lines = [f"  {scope} ({count:,})" for scope, count in imported.scopes.items()]
        yield from lines if dry_run else _some(lines)


def audit_lines(audit: Audit, grants: Sequence[Carry], today: str) -> Iterable[str]:
    figures = {
        "recalls outside their context without a grant": audit.recalls_outside_context,
        "unlabelled records": audit.unlabelled_records,
        "personal records that reached a shared space": audit.personal_in_shared,
        "drafts stopped before sharing": audit.drafts_stopped,
        "uses of grants": sum(audit.grant_uses.values()),
    }
    yield from (f"{name:<46}{figure:>7,}" for name, figure in figures.items())
    for grant in grants:
        if grant.id in audit.grant_uses:
            yield f"  {grant_line(grant, today)} ({counted(audit.grant_uses[grant.id], 'use')})"
    expired = f", {audit.expired_records:,} expired (`gate memory purge` erases them)" if audit.expired_records else ""
    yield f"{counted(audit.records, 'record')}{expired}; {counted(audit.recalls, 'recall')} logged"
