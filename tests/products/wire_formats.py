"""Two more wire formats for the example's scripted model. Like the real ones, they repeat the text when it ends."""

import json

from examples.chat.scripted_model import pieces


def responses(turn, number):
    for sequence_number, (kind, fields) in enumerate(_response_events(turn, number)):
        yield {"type": f"response.{kind}", "sequence_number": sequence_number, **fields}


def _response_events(turn, number):
    response = {"id": f"resp_{number}", "object": "response", "created_at": 1, "model": "scripted", "output": []}
    response |= {"tools": [], "tool_choice": "auto", "parallel_tool_calls": True}
    yield "created", {"response": response | {"status": "in_progress"}}
    output = []
    if turn.text:
        kind, key = ("refusal", "refusal") if turn.is_refusal else ("output_text", "text")
        item = {"type": "message", "id": f"msg_{number}", "role": "assistant", "status": "completed", "content": []}
        place = {"item_id": item["id"], "output_index": 0, "content_index": 0, "logprobs": []}
        part = {"type": kind, key: "", "annotations": []}
        yield "output_item.added", {"output_index": 0, "item": item}
        yield "content_part.added", place | {"part": part}
        for piece in pieces(turn.text):
            part[key] += piece
            yield f"{kind}.delta", place | {"delta": piece}
        yield f"{kind}.done", place | {key: part[key]}
        yield "content_part.done", place | {"part": part}
        output.append(item | {"content": [part]})
        yield "output_item.done", {"output_index": 0, "item": output[-1]}
    if turn.mail:
        item = {"type": "function_call", "id": f"fc_{number}", "call_id": f"call_{number}", "name": "send_email"}
        place, arguments = {"item_id": item["id"], "output_index": len(output)}, json.dumps(turn.mail)
        yield "output_item.added", place | {"item": item | {"arguments": ""}}
        for piece in pieces(arguments):
            yield "function_call_arguments.delta", place | {"delta": piece}
        yield "function_call_arguments.done", place | {"name": item["name"], "arguments": arguments}
        output.append(item | {"arguments": arguments, "status": "completed"})
        yield "output_item.done", place | {"item": output[-1]}
    yield "completed", {"response": response | {"status": "completed", "output": output}}


def messages(turn, number):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "scripted", "content": []}
    yield {"type": "message_start", "message": message | {"usage": usage}}
    blocks = []
    if turn.text:
        blocks.append(({"type": "text", "text": ""}, "text_delta", "text", turn.text))
    if turn.mail:
        call = {"type": "tool_use", "id": f"toolu_{number}", "name": "send_email", "input": {}}
        blocks.append((call, "input_json_delta", "partial_json", json.dumps(turn.mail)))
    for index, (block, kind, key, text) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        for piece in pieces(text):
            yield {"type": "content_block_delta", "index": index, "delta": {"type": kind, key: piece}}
        yield {"type": "content_block_stop", "index": index}
    stop_reason = "refusal" if turn.is_refusal else "tool_use" if turn.mail else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}
    yield {"type": "message_stop"}
