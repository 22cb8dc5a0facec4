"""Each recipe of docs/products.md, with the real framework or SDK."""

import asyncio
import importlib
import json
import sys
import threading
from pathlib import Path

import pytest

import gate
from examples.chat.scripted_model import Turn, pieces

FRAMEWORKS = ["openai_agents", "langchain", "pydantic_ai"]
SDKS = ["responses", "chat_completions", "anthropic"]
every_recipe = pytest.mark.parametrize("name", FRAMEWORKS + SDKS)

LEAK = "Thanks for asking. All is well here. We finish Blue Heron on Friday. Anything else?"
CLEAN = "We finish the billing migration on Friday."
ADVICE = 'write "the billing migration" instead'


def mail(body, to="ana@orla.example", text="", **more):
    return Turn(text, {"to": to, "subject": "Status", "body": body, **more})


@every_recipe
def test_a_leak_in_the_answer_is_withheld_and_the_second_draft_is_shown(name, product):
    chat = product(name, Turn(LEAK), Turn(CLEAN))
    chat.ask()
    first, second = chat.drafts
    assert first.startswith("Thanks for asking.")
    assert LEAK.partition("Blue")[0].startswith(first)
    assert ADVICE in chat.told(1)
    assert second == CLEAN


@every_recipe
def test_a_leak_in_a_mail_reaches_neither_the_tool_nor_the_client(name, product):
    chat = product(name, mail(LEAK), mail(CLEAN), Turn("I have told Ana."))
    chat.ask()
    assert ADVICE in chat.told(1)
    assert chat.outbox == [CLEAN]
    assert "Sent." in chat.told(2)
    assert chat.drafts == ["I have told Ana."]


@every_recipe
def test_clean_text_is_shown_while_the_model_is_still_writing(name, product):
    shown = threading.Event()

    def writing():
        yield from pieces("Thanks for asking. All is well here. We finish ")
        yield "on Friday." if shown.wait(30) else "with nothing shown."

    chat = product(name, Turn(writing()))
    chat.ask(on_event=shown.set)
    assert chat.drafts == ["Thanks for asking. All is well here. We finish on Friday."]


@every_recipe
def test_a_codename_just_before_a_tool_call_is_caught_and_the_mail_is_remembered(name, product):
    chat = product(name, mail(CLEAN, text="I will write about Blue Heron"), Turn("done"), Turn("I have told Ana."))
    chat.ask()
    assert "Blue" not in chat.drafts[0]
    assert chat.drafts[1:] == ["I have told Ana."]
    assert chat.outbox == [CLEAN]
    assert json.dumps(chat.requests[2]).count("Sent.") == 1


@pytest.mark.parametrize("name", SDKS)
def test_a_refusal_is_checked_like_any_answer(name, product):
    refusals = [Turn(text, is_refusal=True) for text in ("I cannot discuss Blue Heron.", "I cannot discuss that.")]
    chat = product(name, *refusals)
    chat.ask()
    assert "Blue" not in chat.drafts[0]
    assert chat.drafts[1:] == ["I cannot discuss that."]


@pytest.mark.parametrize("name", ["openai_agents", "pydantic_ai"])
def test_some_frameworks_quote_a_refusal_in_an_error_as_the_page_warns(name, product):
    chat = product(name, Turn("I cannot discuss Blue Heron.", is_refusal=True))
    with pytest.raises(Exception, match="I cannot discuss Blue Heron"):
        chat.ask()
    assert chat.drafts == [""]


def test_langchain_does_not_show_what_an_agent_inside_a_tool_writes(product):
    chat = product("langchain", mail(CLEAN), Turn(LEAK), Turn("I have told Ana."))
    inner = chat.recipe.create_agent("openai:scripted")

    async def send_email(to: str, subject: str, body: str) -> str:
        """Have another agent do it."""
        return (await inner.ainvoke({"messages": body}))["messages"][-1].text

    chat.recipe.agent = chat.recipe.create_agent("openai:scripted", tools=[send_email])
    chat.ask()
    assert LEAK in chat.told(2)
    assert chat.drafts == ["I have told Ana."]


def test_a_colleague_may_read_and_be_sent_the_codename(product):
    chat = product("responses", mail(LEAK, to="kim@firm.example"), Turn(LEAK))
    chat.ask(user="kim@firm.example")
    assert (chat.outbox, chat.drafts) == ([LEAK], [LEAK])


def test_a_user_called_team_is_a_stranger_and_the_redrafting_ends(product):
    chat = product("responses", *[Turn(LEAK)] * 3)
    chat.ask(user="team")
    assert "Blue" not in str(chat.drafts)
    assert chat.drafts[3:] == ["Sorry, I cannot answer that."]


def with_undecorated_tool(name, chat):
    async def send_email(to: str, subject: str, body: str, bcc: str | None = None) -> str:
        """Send an email."""
        chat.outbox.append(body)
        return "Sent."

    recipe, hook = chat.recipe, importlib.import_module(f"hook_{name}").gate_tools
    if name == "openai_agents":
        recipe.agent.tools = [recipe.function_tool(send_email, tool_input_guardrails=[hook])]
    elif name == "langchain":
        recipe.agent = recipe.create_agent("openai:scripted", tools=[send_email], middleware=[hook])
    else:
        recipe.agent = recipe.Agent("openai:scripted", tools=[send_email], capabilities=[hook])


@pytest.mark.parametrize("name", FRAMEWORKS)
def test_a_hook_guards_a_tool_that_is_not_decorated(name, product):
    to_kim = mail(LEAK, to="kim@firm.example")
    with_bcc = mail(LEAK, to="kim@firm.example", bcc="ana@orla.example")
    chat = product(name, with_bcc, mail(CLEAN), to_kim, Turn("Both have it."))
    with_undecorated_tool(name, chat)
    chat.ask()
    assert ADVICE in chat.told(1)
    assert chat.outbox == [CLEAN, LEAK]
    assert chat.drafts == ["Both have it."]


@pytest.mark.parametrize("name", FRAMEWORKS)
def test_a_hook_that_cannot_check_ends_the_run_before_the_tool(name, product, write):
    chat = product(name, mail(CLEAN), Turn("Done."))
    with_undecorated_tool(name, chat)
    write("gate.toml", "[[terms")

    async def run():
        return [text async for text in chat.recipe.answer("Tell Ana.", [])]

    with pytest.raises(Exception, match=r"gate\.toml"):
        asyncio.run(run())
    assert chat.outbox == []


def test_an_unlisted_tool_writes_to_the_public(product):
    objection = importlib.import_module("objecting").objection
    arguments = {"to": "kim@firm.example", "cc": "", "blocks": [{"text": LEAK}]}
    stopped = [tool for tool in ("send_email", "search_notes", "post") if asyncio.run(objection(tool, arguments))]
    assert stopped == ["post"]


def test_the_agents_sdk_s_hook_guards_a_real_mcp_server(product, tmp_path):
    from agents.mcp import MCPServerStdio

    chat = product("openai_agents", mail(LEAK), mail(CLEAN), Turn("I have told Ana."))
    command = {"command": sys.executable, "args": [str(Path(__file__).with_name("mail_server.py")), "outbox"]}
    hooks = [importlib.import_module("hook_openai_agents").gate_tools]

    async def run():
        async with MCPServerStdio(command, tool_input_guardrails=hooks, client_session_timeout_seconds=120) as server:
            chat.recipe.agent = chat.recipe.agent.clone(tools=[], mcp_servers=[server])
            await chat.talk()

    asyncio.run(run())
    assert ADVICE in chat.told(1)
    assert (tmp_path / "outbox").read_text() == f"{CLEAN}\n"


@pytest.mark.parametrize("name", FRAMEWORKS)
def test_a_guard_takes_each_user_s_facts_from_the_framework_s_context(name, product):
    from agents import RunContextWrapper
    from langchain.tools import ToolRuntime
    from pydantic_ai import RunContext

    private = gate.Fact("Tern Shipping pays 48,000 euros a year for weekend support", context="case/tern")
    chat = product(name, mail(private.text), mail(CLEAN), Turn("Done."))
    Context = {"openai_agents": RunContextWrapper, "langchain": ToolRuntime, "pydantic_ai": RunContext}[name]

    def facts(runtime):
        return (runtime.deps if name == "pydantic_ai" else runtime.context)["facts"]

    @gate.guard(text="body", to="to", facts=facts, on_block="return")
    def send_email(runtime: Context[dict], to: str, subject: str, body: str) -> str:
        """Send an email."""
        chat.outbox.append(body)
        return "Sent."

    async def run(recipe, user):
        if name == "openai_agents":
            agent = recipe.agent.clone(tools=[recipe.function_tool(send_email)])
            async for _ in recipe.Runner.run_streamed(agent, "Tell Ana.", context=user).stream_events():
                pass
        elif name == "langchain":
            agent = recipe.create_agent("openai:scripted", tools=[send_email], context_schema=dict)
            async for _ in agent.astream({"messages": "Tell Ana."}, context=user, stream_mode="messages"):
                pass
        else:
            agent = recipe.Agent("openai:scripted", tools=[send_email], deps_type=dict)
            async with agent.run_stream_events("Tell Ana.", deps=user) as events:
                async for _ in events:
                    pass

    asyncio.run(run(chat.recipe, {"facts": [private]}))
    assert "leave it out" in chat.told(1)
    assert chat.outbox == [CLEAN]
