"""An MCP server with a mail tool, which appends each body to the file that the command line names."""

import sys

from mcp.server.mcpserver import MCPServer

server = MCPServer("mail")


@server.tool()
def send_email(to: str, subject: str, body: str) -> str:
    with open(sys.argv[1], "a") as outbox:
        print(body, file=outbox)
    return "Sent."


server.run()
