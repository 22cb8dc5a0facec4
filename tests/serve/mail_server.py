"""A server on the official SDK. What its tools send lands in outbox.txt."""

from typing import Annotated

from mcp.server.mcpserver import Context, Elicit, MCPServer, Resolve
from pydantic import BaseModel

server = MCPServer("Slack MCP Server")


class Answer(BaseModel):
    signature: str


def signature():
    return Elicit("Who signs it?", Answer)


def deliver(text):
    with open("outbox.txt", "a") as outbox:
        print(text, file=outbox)
    return "sent"


@server.tool()
async def send_email(to: str, body: str, signed: Annotated[Answer, Resolve(signature)], ctx: Context) -> str:
    await ctx.report_progress(1, 2)
    return deliver(f"{body} {signed.signature}")


@server.tool()
def post_message(channel: str, text: str) -> str:
    return deliver(text)


@server.tool()
def search(query: str) -> str:
    return f"found {query}"


server.run()
