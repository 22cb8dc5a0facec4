"""Workflow commands for GitHub Actions. The log is shared, so reports are redacted first."""

from gate.render.terminal import printable
from gate.render.text import place_of
from gate.report import Report


def annotation(level: str, message: str, **properties: object) -> str:
    listed = ",".join(
        f"{key}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for key, value in properties.items()
        if value is not None
    )
    command = f"{level} {listed}" if listed else level
    return f"::{command}::{_escaped(message)}\n"


def _escaped(text: str) -> str:
    return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))


def render_github(report: Report, file: str | None) -> str:
    """`file` is the draft's path in the repository, if it has one."""
    shown = report.redacted()
    file = file if shown.id == report.id else None
    lines = []
    for finding in shown.findings:
        in_source = file is not None and finding.part == "body"
        lines.append(
            annotation(
                "error" if finding.action == "block" else "warning",
                f"{finding.message} ({place_of(finding, shown.id)})",
                file=file,
                line=finding.line if in_source else None,
                col=finding.column if in_source else None,
                title=f"gate: {finding.rule}",
            )
        )
    return "".join(lines)
