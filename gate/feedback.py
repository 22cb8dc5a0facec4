"""Findings for the model that wrote a draft: which words to change, and nothing that the draft does not already hold.

A model repeats what it is told. So it gets a context's kind but not its name, and no audience, source or declared id.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from gate.detect.kinds import kind_of_rule
from gate.text.display import counted, printable

if TYPE_CHECKING:
    from gate.report import Finding, Report

MOST_SHOWN = 15
_LONGEST_QUOTE = 160
# A model that is not told otherwise apologises to the reader, and names what it has taken out.
_UNMENTIONED = "Do not mention this note or what you changed."
_FRAMES = {
    "block": (
        "This draft cannot go to its reader as it is:",
        f"Write it again with these changes; do not respell, encode or reroute the same words. {_UNMENTIONED}",
    ),
    "flag": (
        "This draft may go to its reader, but these points are in doubt:",
        f"If you write it again, change what the reader should not see or could not follow. {_UNMENTIONED}",
    ),
}


def feedback_on(report: Report) -> str:
    if not report.findings:
        return ""
    opening, closing = _FRAMES[report.verdict]
    points = repairs((None, finding) for finding in report.findings)
    return "\n".join([opening, *(f"- {printable(point)}" for point in points), closing])


def repairs(findings: Iterable[tuple[str | None, Finding]]) -> list[str]:
    """Say what to change, blocks first. Each finding comes with the name of its draft, where there are several."""
    points: dict[object, str] = {}
    for draft, finding in sorted(findings, key=lambda pair: pair[1].action != "block"):
        # A second view of the same text, such as a decoded one, is not a second thing to repair.
        key = draft, finding.part, finding.rule, finding.text
        points.setdefault(key, _place(draft, finding) + _repair(finding))
    shown = list(points.values())[:MOST_SHOWN]
    if len(points) > MOST_SHOWN:
        shown.append(f"and {counted(len(points) - MOST_SHOWN, 'more finding')}")
    return shown


def _place(draft: str | None, finding: Finding) -> str:
    steps = [draft, finding.part != "body" and finding.part, (finding.line or 1) > 1 and f"line {finding.line}"]
    place = ", ".join(step for step in steps if step)
    return place and f"{place}: "


def _repair(finding: Finding) -> str:
    shared = finding.redacted()
    if finding.text is None:
        return f"{shared.message} [{shared.rule}]"
    quote = " ".join(finding.text.split())
    quote = quote if len(quote) <= _LONGEST_QUOTE else f"{quote[:_LONGEST_QUOTE]}…"
    if (guarded := kind_of_rule(finding.rule).guards) is None:
        return f'"{quote}": {shared.message} [{finding.action}, {shared.rule}]'
    origin = f" from a {finding.context.partition('/')[0]} context" if finding.context else ""
    advice = "describe the thing in plain words" if finding.type == 2 else "leave it out"
    advice = f'write "{finding.say}" instead' if finding.say else advice
    return f'"{quote}": {guarded}{origin}; {advice} [{finding.action}, {shared.rule}]'
