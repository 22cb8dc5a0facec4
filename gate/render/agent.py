"""What the hook tells a coding agent: the repairs, and what only its user can do.

The same text is shown when the user is asked, since some hosts pass that on to the agent.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from gate.feedback import MOST_SHOWN, repairs
from gate.render.terminal import printable

if TYPE_CHECKING:
    from gate.report import Report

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
    findings = ((report.id, finding) for report in reports for finding in report.findings)
    shown = [*warnings[:MOST_SHOWN], *repairs(findings)]
    lines = [_OPENINGS[kind], *(f"- {entry}" for entry in shown), *_claims(unclaimed)]
    if kind == "block":
        lines.append(_CLOSING)
    return "\n".join(map(printable, lines))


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
