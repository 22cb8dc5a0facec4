"""Findings for a coding agent: which words to change, and nothing that its draft does not already hold.

An agent repeats what it is told. So it gets a context's kind but not its name, and no audience, source or declared id.
The same text is shown when the user is asked, since some hosts pass that on to the agent.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from gate.detect.kinds import kind_of_rule
from gate.render.terminal import counted, printable

if TYPE_CHECKING:
    from gate.report import Finding, Report

MOST_SHOWN = 15
_LONGEST_QUOTE = 160
_OPENINGS = {
    "block": "gate blocked this call; nothing was sent.",
    "ask": "gate: this call needs the user's approval.",
    "flag": "gate flagged what this call would send.",
}
_CLOSING = (
    "Reword the text and try again; do not respell, encode or reroute the same words. If the block is wrong, ask the"
    " user: `gate check` shows them the details, and only they can release it."
)


def render_for_agent(
    kind: str, reports: Sequence[Report], warnings: Sequence[str], unclaimed: Iterable[str] = ()
) -> str:
    """`kind` is block, ask or flag."""
    entries: dict[object, str] = {}
    findings = [(report, finding) for report in reports for finding in report.findings]
    for report, finding in sorted(findings, key=lambda pair: pair[1].action != "block"):
        # A second view of the same text, such as a decoded one, is not a second thing to repair.
        key = report.id, finding.part, finding.rule, finding.text
        entries.setdefault(key, _entry(report, finding))
    shown = [*warnings[:MOST_SHOWN], *list(entries.values())[:MOST_SHOWN]]
    if len(entries) > MOST_SHOWN:
        shown.append(f"and {counted(len(entries) - MOST_SHOWN, 'more finding')}")
    lines = [_OPENINGS[kind], *(f"- {entry}" for entry in shown), *_claims(unclaimed)]
    if kind == "block":
        lines.append(_CLOSING)
    return "\n".join(map(printable, lines))


def _entry(report: Report, finding: Finding) -> str:
    place = f"{report.id}" + (f", {finding.part}" if finding.part != "body" else "")
    place += f", line {finding.line}" if (finding.line or 1) > 1 else ""
    shared = finding.redacted()
    if finding.text is None:
        return f"{place}: {shared.message} [{shared.rule}]"
    quote = " ".join(finding.text.split())
    quote = quote if len(quote) <= _LONGEST_QUOTE else f"{quote[:_LONGEST_QUOTE]}…"
    if (guarded := kind_of_rule(finding.rule).guards) is None:
        return f'{place}: "{quote}": {shared.message} [{finding.action}, {shared.rule}]'
    origin = f" from a {finding.context.partition('/')[0]} context" if finding.context else ""
    advice = "describe the thing in plain words" if finding.type == 2 else "leave it out"
    advice = f'write "{finding.say}" instead' if finding.say else advice
    return f'{place}: "{quote}": {guarded}{origin}; {advice} [{finding.action}, {shared.rule}]'


def _claims(unclaimed: Iterable[str]) -> Iterator[str]:
    recipients = list(dict.fromkeys(unclaimed))
    if "" in recipients:
        yield "A recipient is unknown, so it counts as public. Name it in full."
    lists: dict[str, list[str]] = {}
    for recipient in filter(None, recipients):
        if key := _claim_key(recipient):
            lists.setdefault(key, []).append(recipient)
    if lists:
        yield "No audience claims this recipient, so it counts as public. If it may have these words, the user can add"
        yield "this line to the policy, under an [audiences.NAME] whose `reads` lists their context:"
        yield from (f"  {key} = {json.dumps(claims[:10], ensure_ascii=False)}" for key, claims in lists.items())


def _claim_key(recipient: str) -> str | None:
    from gate.audience.recipients import parse_recipients

    return {"address": "addresses", "handle": "handles"}.get(parse_recipients(recipient)[0].kind)
