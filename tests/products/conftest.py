"""The recipes exist only in docs/products.md. These fixtures write out its files and import them, as a reader would."""

import asyncio
import importlib
import json
import sys
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest

from examples.chat.scripted_model import chat_completions, scripted_model
from tests.products.wire_formats import messages, responses
from tests.test_docs import blocks, run_block

PAGE = Path(__file__).parents[2] / "docs/products.md"
WIRE_FORMATS = {
    "openai_agents": responses,
    "langchain": chat_completions,
    "pydantic_ai": responses,
    "responses": responses,
    "chat_completions": chat_completions,
    "anthropic": messages,
}
SETTINGS = {
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "LANGSMITH_TRACING": "false",
    "LANGSMITH_TRACING_V2": "false",
    "PYDANTIC_AI_NO_BANNER": "1",
    "PYDANTIC_AI_NO_VERSION_CHECK": "1",
    "OTEL_SDK_DISABLED": "true",
    "OPENAI_API_KEY": "unused",
    "ANTHROPIC_API_KEY": "unused",
    "no_proxy": "127.0.0.1",
}


@pytest.fixture(autouse=True)
def nothing_leaves_this_machine(monkeypatch):
    for name, value in SETTINGS.items():
        monkeypatch.setenv(name, value)
    for name in ("OPENAI_API_BASE", "OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "MODEL"):
        monkeypatch.delenv(name, raising=False)


class Product:
    def __init__(self, name, requests, outbox):
        self.recipe = importlib.import_module(f"with_{name}")
        self.requests, self.outbox, self.history, self.events = requests, outbox, [], []

    async def talk(self, user="ana@orla.example", on_event=lambda: None):
        reply = importlib.import_module("replying").reply
        async for event in reply(self.recipe.answer, "How is it going?", self.history, user):
            self.events.append(event)
            on_event()

    def ask(self, **arguments):
        asyncio.run(self.talk(**arguments))

    @property
    def drafts(self):
        """What the client was shown, cut at each restart."""
        return [draft.strip() for draft in "".join(event.get("text", "\0") for event in self.events).split("\0")]

    def told(self, turn):
        """The last message that the model got before this turn of its script."""
        request = self.requests[turn]
        return json.dumps((request.get("input") or request["messages"])[-1]).replace("\\", "")


@pytest.fixture
def product(tmp_path, monkeypatch):
    """Start a model with a script, and return the named recipe, wired to it and to an outbox."""
    outbox = []

    async def deliver(to, subject, body):
        outbox.append(body)

    def start(name, *script):
        url, requests = stack.enter_context(scripted_model(script, WIRE_FORMATS[name]))
        monkeypatch.setenv("OPENAI_BASE_URL", url)
        monkeypatch.setenv("ANTHROPIC_BASE_URL", url)
        return Product(name, requests, outbox)

    for block in blocks(PAGE.read_text("utf-8")):
        if "title" in block.options:
            run_block(block, {}, "")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, "my_app", SimpleNamespace(MODEL="scripted", deliver=deliver))
    with ExitStack() as stack:
        yield start
    for file in tmp_path.glob("*.py"):
        sys.modules.pop(file.stem, None)
