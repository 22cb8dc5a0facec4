import os
import subprocess
import sys
from pathlib import Path

from examples.chat.scripted_model import Turn, scripted_model

EXAMPLE = Path(__file__).parents[2] / "examples/chat/chat.py"


def run(stdin="", **variables):
    command, env = [sys.executable, EXAMPLE], os.environ | variables
    done = subprocess.run(command, input=stdin, env=env, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_the_scripted_chat_sends_and_shows_only_the_second_drafts():
    assert run()[1:] == [
        "[mail for ana@orla.example] The billing migration goes live on Friday.",
        "The mail is on its way. [withdrawn]",
        "The mail is on its way. It says that the billing migration goes live on Friday.",
    ]


def test_the_environment_names_another_model():
    with scripted_model([Turn("Blue Heron is next."), Turn("On Friday."), Turn("Goodbye.")]) as (url, requests):
        assert run("When?\nThanks.\n", MODEL="mine", OPENAI_BASE_URL=url) == ["[withdrawn]", "On Friday.", "Goodbye."]
    assert requests[1]["model"] == "mine"
    assert 'write "the billing migration" instead' in requests[1]["messages"][-1]["content"]
