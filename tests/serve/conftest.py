import pytest

from tests.serve.http_server import serve  # noqa: F401

POLICY = """
version = 1

[[terms]]
match = "Blue Heron"
say = "the billing migration"

[audiences.team]
addresses = ["*@firm.example"]
handles = ["slack:C012", "pager:*"]
reads = ["shared/internal"]

[agent]
send_tools = ["mcp__pager__escalate"]
ignore_tools = ["mcp__scratch__*"]
"""


@pytest.fixture
def policy(write, home):
    return write(home / ".config/gate/gate.toml", POLICY)
