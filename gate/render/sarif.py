"""SARIF 2.1.0 for code scanning. The log is shared, so reports are redacted first and no snippet is given."""

import json
import os
from collections.abc import Iterable, Sequence
from typing import Any
from urllib.parse import quote

from gate.render.text import place_of
from gate.report import Report
from gate.version import __version__


def sarif_results(report: Report, file: str | None) -> Iterable[dict[str, Any]]:
    """`file` is the draft's path in the repository, if it has one."""
    shown = report.redacted()
    for finding in shown.findings:
        result: dict[str, Any] = {
            "ruleId": finding.rule,
            "level": "error" if finding.action == "block" else "warning",
            "message": {"text": _literal(f"{finding.message} ({place_of(finding, shown.id)})")},
        }
        if file is not None and shown.id == report.id:
            location: dict[str, Any] = {"artifactLocation": {"uri": quote(os.fsencode(file))}}
            if finding.part == "body" and finding.line is not None:
                location["region"] = {"startLine": finding.line, "startColumn": finding.column}
            result["locations"] = [{"physicalLocation": location}]
        yield result


def _literal(message: str) -> str:
    """In a SARIF message, square brackets make a link and braces a placeholder."""
    return message.replace("[", r"\[").replace("]", r"\]").replace("{", "{{").replace("}", "}}")


def render_sarif(results: Sequence[dict[str, Any]], errors: Sequence[str]) -> str:
    rules = [{"id": rule} for rule in sorted({result["ruleId"] for result in results})]
    notifications = [{"level": "error", "message": {"text": _literal(error)}} for error in errors]
    run = {
        "tool": {"driver": {"name": "gate", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": not errors, "toolExecutionNotifications": notifications}],
        "columnKind": "unicodeCodePoints",
        "results": results,
    }
    return json.dumps({"version": "2.1.0", "runs": [run]}, indent=2) + "\n"
