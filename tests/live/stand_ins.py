"""Programs that a client starts: `slack FILE` serves MCP, and `recorder FILE` is a hook. Each appends to its file."""

import json
import os
import sys

FIELDS = {"channel": {"type": "string"}, "text": {"type": "string"}}
TOOL = {"name": "send_message", "description": "Post.", "inputSchema": {"type": "object", "properties": FIELDS}}


def slack(file):
    for request in map(json.loads, sys.stdin):
        result = {}
        match request.get("method"):
            case "initialize":
                result = {"capabilities": {"tools": {}}, "serverInfo": {"name": "slack", "version": "1"}}
                result["protocolVersion"] = request["params"]["protocolVersion"]
            case "tools/list":
                result = {"tools": [TOOL]}
            case "tools/call":
                print(request["params"]["arguments"]["text"], file=file, flush=True)
                result = {"content": [{"type": "text", "text": "Posted."}]}
        if "id" in request:
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)


def recorder(file):
    variables = {name: value for name, value in os.environ.items() if name.endswith("_PROJECT_DIR")}
    print(json.dumps({"folder": os.getcwd(), "environment": variables, "event": json.load(sys.stdin)}), file=file)


if __name__ == "__main__":
    with open(sys.argv[2], "a") as output:
        {"slack": slack, "recorder": recorder}[sys.argv[1]](output)
