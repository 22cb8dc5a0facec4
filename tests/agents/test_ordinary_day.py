"""Harmless calls, written down before any was run: hardly any may be stopped or asked about."""

import tomllib
from pathlib import Path

from gate.errors import GateError

DAY = tomllib.loads(Path(__file__).with_name("ordinary_day.toml").read_text())
CALLS = [
    *(("Bash", {"command": command}) for command in DAY["shell"]),
    *(("Write", {"file_path": path, "content": "x = 1\n"}) for path in DAY["edits"]),
    *DAY["mcp"].items(),
]


def test_at_most_one_harmless_call_in_fifty_is_held_up(tool, git, write):
    for name in ("README.md", "src/app.py", "template/Makefile", "scripts/build.sh", ".env.example"):
        write(name, "Hello\n")
    git("add", "README.md")
    git("commit", "-m", "Start the site")
    held = []
    for name, arguments in CALLS:
        try:
            if tool(name, arguments).kind != "pass":
                held.append(arguments)
        except GateError:
            held.append(arguments)
    print(f"{len(held)} of {len(CALLS)} held up", *held, sep="\n")
    assert len(CALLS) >= 150
    assert len(held) <= 0.02 * len(CALLS)
