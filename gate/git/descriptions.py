"""Pull-request descriptions that are kept in files, and the templates that they start from."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING

from gate.formats.decode import decode
from gate.git.changes import read_bounded
from gate.match import rule_selected
from gate.system.globs import Glob, path_matches

if TYPE_CHECKING:
    from gate.report import Finding, Report

_REQUEST = r"(?i)\.?(?:pr|mr|(?:pull|merge)[-_ ]?request)"
_DESCRIPTION = rf"{_REQUEST}(?P<plainly>[-_ ]?(?:desc|description|body|message|summary|text))?\.(?:md|markdown|txt)"
_TEMPLATE = r"(?i)(?:pull_request|merge_request|issue)_templates?(?:\.\w+)?"
# Where the hosts look for templates. Walking the whole tree would make every commit pay for its size.
_FOLDERS = ("", ".github/", ".gitlab/", "docs/")
_TEMPLATE_MAY_HOLD = ("residue", "reference.label", "reference.ticket", "reference.plan-step")


def is_description(path: str, globs: Sequence[str]) -> bool:
    if is_template(path):
        return False
    folder, _, name = path.rpartition("/")
    # Further down, a bare `pull-request.md` is more likely a page of the manual.
    by_name = (found := re.fullmatch(_DESCRIPTION, name)) and (found["plainly"] or folder in ("", ".github", ".gitlab"))
    return bool(by_name) or any(path_matches(glob, path) for glob in globs)


def is_template(path: str) -> bool:
    return "_template" in path.lower() and any(re.fullmatch(_TEMPLATE, name) for name in path.split("/"))


def descriptions_in(top: str, globs: Sequence[str]) -> list[str]:
    """Return their paths from `top`, whether git tracks them, ignores them or has never seen them."""
    paths = [path for path in _listed(top, _FOLDERS, _DESCRIPTION) if is_description(path, ())]
    for glob in globs:
        found = Glob(top, glob).walk()
        paths += found if os.path.isabs(glob) else (os.path.relpath(path, top).replace(os.sep, "/") for path in found)
    return sorted({path for path in paths if os.path.isfile(os.path.join(top, path)) and not is_template(path)})


def template_lines(top: str) -> set[str]:
    paths = [file for path in _listed(top, _FOLDERS, _TEMPLATE) for file in _files_at(top, path)]
    contents = (read_bounded(os.path.join(top, path)) or b"" for path in paths)
    return {line for content in contents for line in bare_lines(decode(content).text)}


def bare_lines(text: str) -> set[str]:
    """Leave out spacing, and the ticks that an author puts in a template's boxes."""
    return {" ".join(line.lower().replace("[x]", "[ ]").split()) for line in text.split("\n")}


def without_placeholders(report: Report, text: str, template: Collection[str]) -> Report:
    """Drop what only looks like residue because the template's own line says it. Terms and secrets stay."""
    from dataclasses import replace

    def is_placeholder(finding: Finding) -> bool:
        if finding.part != "body" or finding.start is None or finding.end is None:
            return False
        if not any(rule_selected(finding.rule, selector) for selector in _TEMPLATE_MAY_HOLD):
            return False
        start, end = text.rfind("\n", 0, finding.start) + 1, text.find("\n", finding.end - 1)
        return all(line in template for line in bare_lines(text[start : end if end >= 0 else None]))

    return replace(report, findings=tuple(finding for finding in report.findings if not is_placeholder(finding)))


def _listed(top: str, folders: Sequence[str], pattern: str) -> Iterator[str]:
    for folder in folders:
        if os.path.isdir(path := os.path.join(top, folder)):
            yield from (folder + name for name in filter(re.compile(pattern).fullmatch, os.listdir(path)))


def _files_at(top: str, path: str) -> list[str]:
    """Return the file, or the files directly in the folder."""
    whole = os.path.join(top, path)
    paths = [f"{path}/{name}" for name in os.listdir(whole)] if os.path.isdir(whole) else [path]
    return [path for path in paths if os.path.isfile(os.path.join(top, path))]
