"""A model that makes the tool calls of a script, in the wire formats of Anthropic, OpenAI and Google."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Anthropic:
    @staticmethod
    def results(request):
        blocks = [block for turn in request["messages"] for block in turn["content"] if isinstance(block, dict)]
        return [block["content"] for block in blocks if block["type"] == "tool_result"]

    @staticmethod
    def events(call, number):
        if call:
            block = {"type": "tool_use", "id": f"toolu_{number}", "name": call["name"], "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(call["arguments"])}
        else:
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Finished."}
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{number}", "role": "assistant", "model": "scripted", "content": [], "usage": usage}
        yield {"type": "message_start", "message": {"type": "message", **message}}
        yield {"type": "content_block_start", "index": 0, "content_block": block}
        yield {"type": "content_block_delta", "index": 0, "delta": delta}
        yield {"type": "content_block_stop", "index": 0}
        yield {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage}
        yield {"type": "message_stop"}


class OpenAI:
    @staticmethod
    def results(request):
        return [item["output"] for item in request["input"] if item.get("type") == "function_call_output"]

    @staticmethod
    def events(call, number):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Finished."}]}
        if call:
            item = {"type": "function_call", "call_id": f"call_{number}", **call}
            item["arguments"] = json.dumps(call["arguments"])
        yield {"type": "response.output_item.done", "item": item}
        yield {"type": "response.completed", "response": {"id": f"response_{number}"}}


class Google:
    @staticmethod
    def results(request):
        parts = [part for turn in request["contents"] for part in turn["parts"]]
        return [part["functionResponse"]["response"] for part in parts if "functionResponse" in part]

    @staticmethod
    def events(call, number):
        part = {"functionCall": {"name": call["name"], "args": call["arguments"]}} if call else {"text": "Finished."}
        yield {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        model, call = self.server, None
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if request.get("tools"):  # a request without tools asks for something else, such as a title
            model.last_request = json.dumps(request)
            model.results = [json.dumps(result) for result in model.dialect.results(request)]
            call = next(iter(model.script[len(model.results) :]), None)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in model.dialect.events(call, len(model.results)):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


@contextmanager
def scripted_model(dialect, script):
    """Afterwards, `results` holds what the client gave back for each call."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as model:
        model.dialect, model.script, model.results, model.last_request = dialect, script, [], ""
        model.url = f"http://127.0.0.1:{model.server_port}"
        threading.Thread(target=model.serve_forever, daemon=True).start()
        try:
            yield model
        finally:
            model.shutdown()
