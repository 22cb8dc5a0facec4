"""`gate mcp` between the official SDK's client and a server built on it."""

import asyncio
import os
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult

SERVER = [sys.executable, str(Path(__file__).with_name("mail_server.py"))]


@pytest.mark.parametrize(("mode", "version"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
def test_a_leak_is_stopped_and_the_second_draft_goes_out(policy, mode, version):
    """The tool asks the client a question: by a request of its own in one era, and by a second round in the other."""
    questions, progress = [], []

    async def elicit(_, params):
        questions.append(params.message)
        return ElicitResult(action="accept", content={"signature": "Sam"})

    async def note(done, total, _):
        progress.append((done, total))

    async def talk():
        proxy = StdioServerParameters(command="gate", args=["mcp", "--", *SERVER], env=dict(os.environ))
        async with Client(proxy, mode=mode, elicitation_callback=elicit) as client:
            assert client.protocol_version == version
            assert [tool.name for tool in (await client.list_tools()).tools] == ["send_email", "post_message", "search"]
            assert (await client.call_tool("search", {"query": "Blue Heron"})).content[0].text == "found Blue Heron"

            first = await client.call_tool("send_email", {"to": "ana@orla.example", "body": "Blue Heron is done."})
            assert first.is_error
            assert 'write "the billing migration" instead' in first.content[0].text
            assert not Path("outbox.txt").exists() and not questions

            redraft = {"to": "ana@orla.example", "body": "The billing migration is done."}
            second = await client.call_tool("send_email", redraft, progress_callback=note)
            assert (second.is_error, second.structured_content) == (False, {"result": "sent"})

            # Only the name that the server announces makes these slack:C012 and slack:C999.
            assert not (await client.call_tool("post_message", {"channel": "C012", "text": "Blue Heron!"})).is_error
            assert (await client.call_tool("post_message", {"channel": "C999", "text": "Blue Heron?"})).is_error

    asyncio.run(asyncio.wait_for(talk(), 120))
    assert Path("outbox.txt").read_text() == "The billing migration is done. Sam\nBlue Heron!\n"
    assert (questions, progress) == (["Who signs it?"], [(1, 2)])
