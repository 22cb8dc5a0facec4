"""`gate mcp`: stand in front of a stdio MCP server."""

import re
import sys
from subprocess import PIPE
from typing import Annotated

from typer import Argument, Option

from gate.cli import console
from gate.cli.launch import exit_code, signals_passed_to, spawn
from gate.cli.options import PolicyPath, Strict, To
from gate.errors import InputError, UsageError
from gate.request import Request
from gate.serve.mcp import Proxy
from gate.serve.mcp_calls import CallJudge


def mcp(
    command: Annotated[list[str], Argument(metavar="COMMAND", help="After `--`: the server, with its arguments.")],
    to: To = None,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="What the policy calls the server, as in mcp__NAME__TOOL.")
    ] = None,
    policy: PolicyPath = None,
    strict: Strict = False,
) -> int:
    """Stand in front of the stdio MCP server COMMAND, and stop the tool calls that would leak.

    A blocked call comes back to the model as an error result that says what to change. All else passes unchanged.
    Once COMMAND starts, the exit code is its own.
    """
    if name is not None and not re.fullmatch(r"[\w.-]+", name):
        raise UsageError("--name takes letters, digits, dots, hyphens and underscores, such as --name slack")
    if sys.stdin is None:
        raise InputError("standard input is closed; `gate mcp` is for an MCP client to start")
    judge = CallJudge(command, name, policy, Request.of(to, strict=strict), console.notify_if_open)
    server = spawn(command, stdin=PIPE, stdout=PIPE)
    proxy = Proxy(server, judge, console.write, console.notify_if_open)
    with signals_passed_to(server):
        # Not sys.stdin itself: Python aborts at exit if a thread is still reading that.
        proxy.start(open(sys.stdin.fileno(), "rb", closefd=False))  # noqa: SIM115
        server.wait()
    proxy.finish()
    return exit_code(server)
