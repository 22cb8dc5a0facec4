"""A stand-in for a model: a server on this machine that streams prepared turns, as Chat Completions does."""

import json
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any, NamedTuple

Event = dict[str, Any]


class Turn(NamedTuple):
    text: Iterable[str] = ""  # whole, or already in pieces
    mail: dict[str, Any] | None = None  # the arguments of a call to send_email
    is_refusal: bool = False


def pieces(text: Iterable[str]) -> Iterable[str]:
    return [text[start : start + 4] for start in range(0, len(text), 4)] if isinstance(text, str) else text


def chat_completions(turn: Turn, number: int) -> Iterator[Event]:
    def chunk(finish_reason: str | None = None, **delta: Any) -> Event:
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return head | {"choices": [choice]}

    head = {"id": f"chat_{number}", "object": "chat.completion.chunk", "created": 1, "model": "scripted"}
    yield chunk(role="assistant")
    for piece in pieces(turn.text):
        yield chunk(refusal=piece) if turn.is_refusal else chunk(content=piece)
    if turn.mail:
        call = {"id": f"call_{number}", "type": "function", "function": {"name": "send_email", "arguments": ""}}
        yield chunk(tool_calls=[{"index": 0, **call}])
        for piece in pieces(json.dumps(turn.mail)):
            yield chunk(tool_calls=[{"index": 0, "function": {"arguments": piece}}])
    yield chunk("tool_calls" if turn.mail else "stop")
    yield head | {"choices": [], "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}}


def whole_completion(turn: Turn, number: int) -> Event:
    """For a client that does not ask for a stream."""
    message: Event = {"role": "assistant", "content": "".join(turn.text)}
    if turn.mail:
        function = {"name": "send_email", "arguments": json.dumps(turn.mail)}
        message["tool_calls"] = [{"id": f"call_{number}", "type": "function", "function": function}]
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if turn.mail else "stop"}
    return {"id": f"chat_{number}", "object": "chat.completion", "created": 1, "model": "scripted", "choices": [choice]}


@contextmanager
def scripted_model(
    script: list[Turn], wire_format: Callable[[Turn, int], Iterator[Event]] = chat_completions
) -> Iterator[tuple[str, list[Event]]]:
    """Answer each request with the next turn. Gives the server's URL and the list of the requests so far."""
    requests: list[Event] = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            if len(requests) > len(script):
                self.send_error(400, "the script has ended")
                return
            self.send_response(200)
            is_streamed = requests[-1].get("stream")
            self.send_header("Content-Type", "text/event-stream" if is_streamed else "application/json")
            self.end_headers()
            if not is_streamed:
                self.wfile.write(json.dumps(whole_completion(script[len(requests) - 1], len(requests))).encode())
                return
            for event in wire_format(script[len(requests) - 1], len(requests)):
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

        def log_message(self, *_: object) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()
