"""Workflow commands for GitHub Actions, and SARIF 2.1.0 for code scanning.

These logs are shared, so reports are redacted first and no snippet is given.
"""

import json
import os
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from gate.render.terminal import printable
from gate.render.text import place_of
from gate.report import Report
from gate.version import __version__

_NO_FILE = "not-a-file"  # the place of a message, standard input or a withheld name


class Note(NamedTuple):
    level: str
    message: str
    rule: str
    file: str | None = None
    line: int | None = None
    column: int | None = None


def notes_of(report: Report, file: str | None) -> Iterator[Note]:
    """`file` is the draft's path in the repository, if it has one."""
    shown = report.redacted()
    file = file if shown.id == report.id else None
    for finding in shown.findings:
        level = "error" if finding.action == "block" else "warning"
        position = (finding.line, finding.column) if file is not None and finding.part == "body" else (None, None)
        yield Note(level, f"{finding.message} ({place_of(finding, shown.id)})", finding.rule, file, *position)


def annotation(note: Note) -> str:
    properties = {"file": note.file, "line": note.line, "col": note.column, "title": f"gate: {note.rule}"}
    listed = ",".join(
        f"{key}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for key, value in properties.items()
        if value is not None
    )
    return f"::{note.level} {listed}::{_escaped(note.message)}\n"


def _escaped(text: str) -> str:
    return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))


def _result(note: Note) -> dict[str, Any]:
    from urllib.parse import quote

    result: dict[str, Any] = {"ruleId": note.rule, "level": note.level, "message": {"text": _literal(note.message)}}
    # GitHub refuses a whole file if one result has no location.
    region = {"startLine": 1} if note.line is None else {"startLine": note.line, "startColumn": note.column}
    location = {"artifactLocation": {"uri": quote(os.fsencode(note.file or _NO_FILE))}, "region": region}
    result["locations"] = [{"physicalLocation": location}]
    return result


def _literal(message: str) -> str:
    """In a SARIF message, square brackets make a link and braces a placeholder."""
    return message.replace("[", r"\[").replace("]", r"\]").replace("{", "{{").replace("}", "}}")


def render_sarif(notes: Sequence[Note], errors: Sequence[str]) -> str:
    rules = [{"id": rule} for rule in sorted({note.rule for note in notes})]
    notifications = [{"level": "error", "message": {"text": _literal(error)}} for error in errors]
    run = {
        "tool": {"driver": {"name": "gate", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": not errors, "toolExecutionNotifications": notifications}],
        "columnKind": "unicodeCodePoints",
        "results": [_result(note) for note in notes],
    }
    return json.dumps({"version": "2.1.0", "runs": [run]}, indent=2) + "\n"
