"""Rewrite the reference at the end of docs/reference/rules.md from the rule packs."""

from pathlib import Path

from gate.detect.rules.model import Rule
from gate.detect.rules.packs import builtin_rules
from gate.draft import CHANNELS

PAGE = Path(__file__).parent.parent / "docs" / "reference" / "rules.md"
MARKER = "<!-- The rest is written by scripts/build_rule_docs.py. -->\n"


def updated(page: str) -> str:
    return page.partition(MARKER)[0] + MARKER + "".join(map(_entry, builtin_rules()))


def _entry(rule: Rule) -> str:
    channels = ", ".join(channel for channel in CHANNELS if channel in rule.channels)
    lines = [
        f"\n### `{rule.cause.rule}`\n",
        f"{rule.finds}. {rule.harm}\n",
        f"- {rule.cause.action.capitalize()}s in: {channels}",
    ]
    # A page with credentials on it, even made-up ones, would trip every scanner that reads the repository.
    if not rule.cause.rule.startswith("secret."):
        lines += [f"- Finds: {_code(rule.must_match[0])}"]
        lines += [f"- Passes: {_code(example)}" for example in rule.must_not_match[:1]]
    return "\n".join(lines) + "\n"


def _code(example: str) -> str:
    line = example.replace("\n", "\\n")
    return f"`` {line} ``" if "`" in line else f"`{line}`"


if __name__ == "__main__":
    PAGE.write_text(updated(PAGE.read_text("utf-8")), "utf-8")
