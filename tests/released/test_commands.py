"""Released commands and flags stay. New ones are welcome, unless they are required."""

import pytest

from tests.released.surface import CLEAN, LEAK, command_help, recorded

COMMANDS = recorded("commands")


def accepts_as_much(today, released):
    return (
        today.get("takes_value") == released.get("takes_value")
        and today["required"] <= released["required"]
        and set(released["choices"]) <= set(today["choices"])
    )


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_takes_its_released_arguments_and_flags(command):
    released, today = COMMANDS[command], command_help(command)
    assert set(released["commands"]) <= set(today["commands"])
    assert set(released["flags"]) <= set(today["flags"])
    for flag, traits in today["flags"].items():
        assert accepts_as_much(traits, released["flags"].get(flag, traits | {"required": False})), flag
    count = len(released["arguments"])
    for traits, old in zip(today["arguments"][:count], released["arguments"], strict=True):
        assert accepts_as_much(traits, old)
    assert not any(traits["required"] for traits in today["arguments"][count:])


@pytest.mark.parametrize(("draft", "code"), [(CLEAN, 0), ("Atlas is late.", 0), (LEAK, 1), (None, 2)])
def test_the_exit_codes_keep_their_meaning(place, cli, write, draft, code):
    if draft:
        write("draft.txt", draft)
    assert cli("check", "draft.txt", "--policy", "gate.toml").returncode == code


@pytest.mark.parametrize(("text", "code"), [(CLEAN, 0), (LEAK, 2)])
def test_the_agent_hook_takes_the_flags_that_its_help_does_not_list(place, cli, text, code):
    event = f"""{{"tool_name": "Bash", "tool_input": {{"command": "gh gist create -d '{text}' terms.md"}}}}"""
    (place / "terms.md").write_text(CLEAN)
    done = cli("hook", "claude", "--policy", "gate.toml", "--deadline", "100", stdin=event)
    assert (done.returncode, "Kestrel" in done.stderr) == (code, text == LEAK)
