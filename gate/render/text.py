"""Diagnostics for a person: what, where, why, and what to do."""

import shlex
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from gate.audience.contexts import UNLABELLED
from gate.detect.kinds import kind_of_rule
from gate.match import detector_of
from gate.render.terminal import counted, printable, width
from gate.report import Finding, Remedy, Report

MOST_SHOWN = 20
_COLOURS = {"block": "1;31", "flag": "1;33", "frame": "34"}
_IF_WRONG = "if this is wrong"


class Viewer(NamedTuple):
    is_person: bool  # an agent or a log is never told how to release a block
    has_allow_flag: bool  # false in hooks, where the only way past a wrong block is the policy


def render_text(report: Report, viewer: Viewer, *, colour: bool = False) -> str:
    entries = _merge_alternatives(report)
    # In a flood, the blocks are what the person must see.
    chosen = sorted(range(len(entries)), key=lambda index: entries[index][0].action != "block")[:MOST_SHOWN]
    shown = [_diagnostic(*entries[index], report.id, colour, viewer) for index in sorted(chosen)]
    if len(entries) > MOST_SHOWN:
        left_out = set(range(len(entries))).difference(chosen)
        counts = Counter(entries[index][0].rule for index in sorted(left_out)).most_common()
        listed = ", ".join(f"{printable(rule)} ({count:,})" for rule, count in counts[:8])
        if len(counts) > 8:
            listed += ", …"
        shown.append(f"{counted(len(left_out), 'more finding')}: {listed}. `--format json` lists all.\n")
    return "".join(f"{entry}\n" for entry in shown)


def _merge_alternatives(report: Report) -> list[tuple[Finding, list[str]]]:
    """The same words in another part, such as a mail's HTML alternative, are one thing to repair."""
    entries: list[tuple[Finding, list[str]]] = []
    first: dict[tuple[object, ...], tuple[Finding, list[str]]] = {}
    for finding in report.findings:
        key = finding.rule, finding.action, finding.source, _bare(finding.text)
        earlier = first.get(key)
        if earlier and finding.text and earlier[0].part != finding.part:
            earlier[1].append(finding.part)
        else:
            entries.append((finding, []))
            first.setdefault(key, entries[-1])
    return entries


def _bare(text: str | None) -> str:
    """Leave out tags and spacing, in which the alternatives of a mail differ."""
    pieces = (text or "").replace("&nbsp;", "").split("<")
    return "".join("".join([pieces[0], *(piece.partition(">")[2] for piece in pieces[1:])]).split()) or text or ""


def _diagnostic(finding: Finding, also_in: list[str], name: str | None, colour: bool, viewer: Viewer) -> str:
    def paint(text: str, role: str) -> str:
        return f"\x1b[{_COLOURS[role]}m{text}\x1b[0m" if colour else text

    detail = finding._detail
    margin = " " * len(str(finding.line or 1))
    bar = paint(f"{margin} |", "frame")
    lines = [
        f"{paint(f'{finding.action}[{printable(finding.rule)}]', finding.action)}: {printable(finding.message)}",
        f"{margin}{paint('-->', 'frame')} {printable(place_of(finding, name))}",
    ]
    if finding.line is not None:
        before, marked = printable(detail.before), printable(detail.marked or finding.text or "")
        lines += [
            bar,
            f"{paint(f'{finding.line} |', 'frame')} {before}{marked}{printable(detail.after)}".rstrip(),
            f"{bar} {' ' * width(before)}{paint('^' * max(1, width(marked)), finding.action)}",
        ]
    for label, note in _notes(finding, also_in, viewer):
        lines.append(f"{margin} {paint('=', 'frame')} {label}: {printable(note)}")
    return "\n".join(lines) + "\n"


def place_of(finding: Finding, name: str | None) -> str:
    where = ", ".join(filter(None, (name, None if name and finding.part == "body" else finding.part)))
    return where if finding.line is None else f"{where}:{finding.line}:{finding.column}"


def _notes(finding: Finding, also_in: list[str], viewer: Viewer) -> Iterator[tuple[str, str]]:
    detail, detector = finding._detail, detector_of(finding.rule)
    if also_in:
        parts = list(dict.fromkeys(also_in))
        yield "also in", "; ".join(parts[:5]) + (f" and {len(parts) - 5:,} more" if len(parts) > 5 else "")
    subject = kind_of_rule(finding.rule).noun
    subject += f" {finding.source}" if finding.source else ""
    if finding.context == UNLABELLED:
        yield "why", f"{subject} has no context yet, so nobody reads it"
    elif finding.context:
        verb = "does" if len(detail.readers) == 1 else "do"
        yield "why", f"{subject} belongs to {finding.context}, which {' and '.join(detail.readers)} {verb} not read"
    if finding.context and (unclaimed := [recipient for recipient in detail.unclaimed if recipient]):
        yield "note", f"no audience claims {', '.join(unclaimed[:3])}, so it counts as public"
    if finding.say:
        yield "help", f'write "{finding.say}" instead'
    elif kind_of_rule(finding.rule).declares_labels:
        yield "help", "remove it" if finding.type != 2 else "describe the thing in words that this reader knows"
    elif detector == "fact" and finding.line is not None:
        yield "help", "leave it out of this draft"
    if finding.action == "block":
        yield from _ways_past(finding, viewer)


def _ways_past(finding: Finding, viewer: Viewer) -> Iterator[tuple[str, str]]:
    detail = finding._detail
    if detail.barred:
        yield _IF_WRONG, "nothing opens personal matters to a shared space; reword it, or correct or forget that entry"
    elif not viewer.is_person:
        yield _IF_WRONG, "a person who runs this in a terminal is shown how to release it"
    else:
        if detail.remedy:
            yield _IF_WRONG, _allow_command(detail.remedy)
        if viewer.has_allow_flag:
            name = detail.remedy.id if detail.remedy else finding.source or finding.rule
            yield "for one run", f"pass --allow {shlex.quote(name)}"


def _allow_command(remedy: Remedy) -> str:
    options = [
        ("--phrase", remedy.phrase),
        *(("--to", name) for name in remedy.to),
        ("--path", remedy.path),
        ("--commit", remedy.commit),
        ("--until", remedy.until),
        ("--policy", remedy.policy),
        ("--reason", "not a leak here"),
    ]
    words = [word for flag, value in options if value for word in (flag, value)]
    arguments = [*words, "--", remedy.id] if remedy.id.startswith("-") else [remedy.id, *words]
    return shlex.join(["gate", "allow", *arguments])
