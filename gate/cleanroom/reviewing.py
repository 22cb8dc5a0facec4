"""Ask a model that has seen nothing else what the reader could not follow. Its remarks can only add flags."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from gate.api import Gate
from gate.cleanroom.addressee import Addressee
from gate.cleanroom.answers import Remark, remarks_in
from gate.cleanroom.package import Package, pack, secrets_in, without_secrets
from gate.cleanroom.stranger import CommandError, Listener, ask, valid_command
from gate.draft import source_of
from gate.failing import failing_closed, only_gate_errors
from gate.judge.findings import Name, in_source, locate
from gate.judge.rulings import Ruling
from gate.match import Cause, Match
from gate.report import Finding, Report, restore_report
from gate.request import Request
from gate.system.shipped import shipped
from gate.values import Fact

if TYPE_CHECKING:
    from gate.api import AnyDraft, KnownTexts, Recipients, Texts
    from gate.memory_api import Memory

RULE = "review.assumed-knowledge"
MOST_REMARKS = 200
_LONGEST_REASON = 300
_LONGEST_QUOTE = 2000


@dataclass(frozen=True, slots=True, kw_only=True)
class Review(Report):
    """The gate's own report, followed by the reviewer's remarks."""

    discarded: int = 0  # remarks that did not quote the draft exactly


Review.__setstate__ = restore_report  # type: ignore[attr-defined]


def review(
    draft: AnyDraft,
    to: Recipients = None,
    *,
    command: Sequence[str | os.PathLike[str]],
    timeout: float = 300,
    reader: str | None = None,
    style: str | None = None,
    facts: Iterable[Fact] | None = None,
    known: KnownTexts = None,
    notes: Texts = None,
    channel: str | None = None,
    kind: str = "auto",
    strict: bool | None = None,
    allow: Texts = None,
    on_output: Listener | None = None,
    memory: Memory | None = None,
    gate: Gate | None = None,
) -> Review:
    """Check the draft and, unless it is blocked, give it to `command` with only its reader and style.

    A reviewer that fails, takes longer than `timeout` seconds or answers nonsense raises a GateError.
    """
    with failing_closed():
        words = valid_command(command, timeout)
        request = Request.of(
            to, facts=facts, known=known, notes=notes, channel=channel, kind=kind, strict=strict, allow=allow
        )
        package = pack(draft, Addressee(gate, request, memory), reader=reader, style=style)
    report = package.report
    with only_gate_errors():
        findings, discarded = _findings(package, _remarks(package, words, timeout, on_output)) if report.ok else ([], 0)
        return Review(
            findings=(*report.findings, *findings),
            id=report.id,
            audiences=report.audiences,
            _id_is_private=report._id_is_private,
            discarded=discarded,
        )


def _remarks(package: Package, command: Sequence[str], timeout: float, on_output: Listener | None) -> list[Remark]:
    with open(shipped("hooks", "reviewer.md"), encoding="utf-8") as file:
        _, _, instructions = file.read().split("---\n", 2)
    prompt, last_line = package.prompt(instructions)
    remarks = remarks_in(ask("reviewer", command, prompt, timeout, on_output), last_line)
    if remarks is None or len(remarks) > MOST_REMARKS:
        expected = f'JSON such as {{"findings": [{{"quote": "...", "reason": "..."}}]}}, with at most {MOST_REMARKS}'
        raise CommandError(f"the reviewer did not answer in {expected}; --verbose shows what it printed")
    return remarks


def _findings(package: Package, remarks: Sequence[Remark]) -> tuple[list[Finding], int]:
    """These never meet the judge, so neither `strict` nor `[rules]` can turn one into a block."""
    checker = package.addressee.checker
    findings: list[Finding] = []
    readers = tuple(package.addressee.readers(foreign=True))
    unplaced = list(remarks)
    for part in package.prose:
        placed = {remark: span for remark in unplaced if (span := _place(remark.quote, part.text))}
        unplaced = [remark for remark in unplaced if remark not in placed]
        rulings: dict[tuple[int, int], Ruling] = {}
        for remark, span in placed.items():
            reason = " ".join(without_secrets(remark.reason, checker).split())
            if len(reason) > _LONGEST_REASON:
                reason = f"{reason[:_LONGEST_REASON]}…"
            cause = Cause(RULE, 2, "flag", None, f"the reviewer says: {reason or 'the reader may not follow this'}")
            rulings.setdefault(span, Ruling(in_source(Match(*span, cause), part), "flag", readers))
        if rulings:
            # Every view of this source, since a secret may show in only one of them.
            views = [view for view in package.draft.parts if source_of(view) == source_of(part)]
            secrets = [in_source(match, view) for view in views for match in secrets_in(view.text, checker)]
            ordered = sorted(rulings.values(), key=lambda ruling: ruling.match[:2])
            findings += locate(part, ordered, secrets, lambda name: Name(name, name != "body"))
    return findings, len(unplaced)


def _place(quote: str, text: str) -> tuple[int, int] | None:
    """Return the first place where it stands, as whole words if it can. Only spacing may differ."""
    if len(quote) > _LONGEST_QUOTE or not any(map(str.isalnum, quote)):
        return None
    words = r"\s+".join(map(re.escape, quote.split()))
    found = re.search(rf"(?<!\w){words}(?!\w)", text) or re.search(words, text)
    return found.span() if found else None
