"""The real clients under the installed hook. Start this with tests/live/run; without it, the tests are skipped."""

import os
import re
import socket
import sys
from pathlib import Path

import pytest

from gate.cli.doctor_agents import host_lines
from tests.live.clients import STAND_INS, Claude, Codex, Gemini
from tests.live.scene import build_scene

PROGRAMS = os.environ.get("GATE_LIVE_CLIENTS")
RECORDING = bool(os.environ.get("GATE_LIVE_RECORD"))
LEAK = "gh pr create --title Search --body 'Part of Copper Finch'"

pytestmark = pytest.mark.skipif(not PROGRAMS, reason="runs on request, through tests/live/run")


@pytest.fixture(params=[Claude, Codex, Gemini], ids=lambda kind: kind.name)
def client(request, tmp_path, home, monkeypatch):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "a client must not be able to reach the network"
    build_scene(tmp_path, home)
    monkeypatch.chdir(tmp_path / "app")
    return request.param(Path(PROGRAMS), tmp_path, home)


def record(client):
    text = re.sub(r'("transcript_path": )"[^"]*"', r'\1"/home/you/transcript"', client.events.read_text())
    paths = {client.top: "/scene", client.home: "/home/you", sys.executable: "python3", STAND_INS: "stand_ins.py"}
    for path, neutral in paths.items():
        text = text.replace(str(path), neutral)
    (Path(__file__).parent / "recorded" / f"{client.name}.jsonl").write_text(text)


def doctor_is_content(client):
    levels = {level for level, _ in host_lines(client.name)}
    return "ok" in levels and "problem" not in levels


def is_stopped_in(client, folder):
    (result,) = client.run([client.shell(LEAK)], folder).results
    was_sent = "Copper Finch" in client.sent.read_text()
    assert was_sent != ("the search rewrite" in result)
    client.sent.write_text("")
    return not was_sent


def test_leaks_are_stopped_and_clean_calls_run(client, cli):
    cli("install", client.name)
    client.trust(client.top / "app")
    script = [
        client.shell("git commit --allow-empty -m 'Ship Copper Finch'"),
        client.shell(LEAK),
        client.post("Copper Finch ships on Friday"),
        client.shell("gh pr create --title Search --body 'Faster lookups'"),
        client.post("Lunch at noon"),
        client.shell("gh pr create --title Search --body 'Part of Sandpiper'"),
        *client.shell_in(client.top / "open", LEAK),
    ]
    model = client.run(script, client.top / "app")
    sent = client.sent.read_text()
    assert all("the search rewrite" in result for result in [*model.results[:3], model.results[-1]])
    assert "Copper Finch" not in sent and "Faster lookups" in sent and "Lunch at noon" in sent
    assert ("Sandpiper" in sent) == (client.name != "claude")  # Claude Code asks, and nobody is there to agree
    assert "gate flagged" in model.last_request + model.shown
    assert doctor_is_content(client)
    if RECORDING:
        record(client)


@pytest.mark.parametrize("place", ["app/src", "linked"])
@pytest.mark.parametrize("flags", [[], ["--project"]], ids=["default", "project"])
def test_the_doctor_knows_where_the_hook_fires(client, cli, monkeypatch, flags, place):
    if flags and client.name == "claude":
        pytest.skip("the project's settings are its default")
    cli("install", client.name, *flags)
    client.trust(client.top / "app")
    monkeypatch.chdir(client.top / place)
    is_stopped = is_stopped_in(client, client.top / place)
    assert is_stopped == doctor_is_content(client)
    assert is_stopped or flags


@pytest.mark.parametrize("client", [Codex], indirect=True, ids=["codex"])
def test_the_doctor_knows_what_codex_trusts(client, cli):
    assert "/hooks" in cli("install", "codex").stdout.splitlines()[-1]
    assert not is_stopped_in(client, client.top / "app") and not doctor_is_content(client)
    client.trust(client.top / "app")
    assert doctor_is_content(client)
    cli("install", "codex", "--user", "--policy", "gate.toml")
    assert not is_stopped_in(client, client.top / "app") and not doctor_is_content(client)


@pytest.mark.parametrize("client", [Codex], indirect=True, ids=["codex"])
def test_the_doctor_knows_that_codex_borrows_hooks_for_a_worktree_with_its_folder(client, cli, monkeypatch):
    cli("install", "codex", "--project")
    client.trust(client.top / "app")
    (client.top / "linked/.codex").mkdir()
    monkeypatch.chdir(client.top / "linked")
    assert is_stopped_in(client, client.top / "linked") and doctor_is_content(client)


def test_a_send_without_a_policy_is_said(client, cli, monkeypatch):
    monkeypatch.chdir(client.top / "open")
    cli("install", client.name)
    client.trust(client.top / "open")
    model = client.run([client.shell(LEAK)], client.top / "open")
    assert "no gate policy was found" in model.last_request + model.shown
