"""Replay what the real clients gave their hooks in test_clients.py, in the same folders and environment."""

import json
from pathlib import Path

import pytest

from tests.live.scene import build_scene

# Claude Code can ask about a channel that no audience claims, and changes folder in a call of its own.
ANSWERS = {
    "claude": "block block ask pass pass flag pass block",
    "codex": "block block block pass pass flag block",
    "gemini": "block block block pass pass flag block",
}


def kind_of(done):
    if done.returncode:
        assert done.returncode == 2 and "the search rewrite" in done.stderr
        return "block"
    if not done.stdout:
        return "pass"
    if "gate flagged" in done.stdout:
        return "flag"
    return json.loads(done.stdout)["hookSpecificOutput"]["permissionDecision"]


@pytest.mark.parametrize("host", ANSWERS)
def test_recorded_events_get_the_right_answers(cli, tmp_path, home, host):
    build_scene(tmp_path, home)
    text = (Path(__file__).parent / "recorded" / f"{host}.jsonl").read_text().replace("/scene", str(tmp_path))
    answers = [
        kind_of(cli("hook", host, stdin=json.dumps(call["event"]), env=call["environment"], cwd=call["folder"]))
        for call in map(json.loads, text.splitlines())
    ]
    assert answers == ANSWERS[host].split()
