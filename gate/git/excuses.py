"""Find the findings that tell a remote nothing, since it has the same lines, path or person already."""

from collections.abc import Sequence

from gate.draft import Draft
from gate.git.content import Addition
from gate.git.people import ROLES
from gate.git.published import Published, unindented
from gate.report import Finding


def known_to(published: Published, url: str, findings: Sequence[Finding], draft: Draft, addition: Addition) -> set[int]:
    """Return their positions in `findings`."""
    path, known, runs = draft.path or "", set(), {}
    people = {part.name: part.text for part in draft.parts if part.name in ROLES and draft.channel == "commit"}
    for position, finding in enumerate(findings):
        if finding.start is None or finding.end is None:
            continue
        if finding.part in addition.in_text:
            runs[position] = unindented(_whole_lines(addition.text, finding.start, finding.end))
        elif finding.part in people:
            if published.has_person(url, people[finding.part]):
                known.add(position)
        elif finding.part == "path" and path and published.has_path(url, path[: (path + "/").find("/", finding.end)]):
            known.add(position)
    had = published.lines(url, path, set(runs.values()) - {"\n"}) if runs else set()
    return known | {position for position, run in runs.items() if run in had}


def overlaps(one: Finding, other: Finding) -> bool:
    if one.start is None or one.end is None or other.start is None or other.end is None:
        return one.part == other.part
    return one.part == other.part and one.start <= other.end and other.start <= one.end


def _whole_lines(text: str, start: int, end: int) -> str:
    return text[text.rfind("\n", 0, start) + 1 : text.find("\n", max(start, end - 1)) + 1 or len(text)]
