"""Find a reviewer's remarks in whatever a model's command line printed round them."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

_LISTS = ("findings", "remarks", "issues", "flags")
_QUOTES = ("quote", "excerpt", "passage", "phrase", "text")
_REASONS = ("reason", "why", "explanation", "problem", "message", "comment")
_FAILURES = ("error", "errors", "is_error")
_THINKING = re.compile(r"<(think|thinking)>.*?(?:</\1>|\Z)", re.DOTALL)
# An empty list counts only on a line of its own, since chatter holds check boxes.
_OPENING = re.compile(r'\{\s*+"|\[\s*+\{|^[ \t]*+\[\s*+\](?=[ \t\r]*+$)', re.MULTILINE)
_MOST_VALUES = 20_000
_MOST_BROKEN = 200
_DEEPEST = 8


class Remark(NamedTuple):
    quote: str
    reason: str


def after_prompt(output: str, prompt_end: str) -> str:
    """Some programs print the prompt first, and JSON in the draft must not pass for the answer."""
    return output.rpartition(f"\n{prompt_end}")[2]


def remarks_in(output: str, prompt_end: str) -> list[Remark] | None:
    """Return the remarks of every answer in the output, or None if it holds no answer."""
    answers = list(_answers_in_text(output, prompt_end, 0))
    return list(dict.fromkeys(remark for answer in answers for remark in answer)) if answers else None


def _answers_in_text(text: str, prompt_end: str, depth: int) -> Iterator[list[Remark]]:
    for value in islice(_json_values(_THINKING.sub("", after_prompt(text, prompt_end))), _MOST_VALUES):
        yield from _answers_in(value, prompt_end, depth)


def _json_values(text: str) -> Iterator[Any]:
    decoder, position, broken = json.JSONDecoder(strict=False), 0, 0
    while broken < _MOST_BROKEN and (opening := _OPENING.search(text, position)):
        start = opening.end() - len(opening[0].lstrip())
        try:
            value, position = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            # Past the fault, not inside it: the first half of an answer that was cut off is no answer.
            position, broken = max(error.pos, opening.end()), broken + 1
        except (ValueError, RecursionError):
            return
        else:
            # After a fault, an object may be a piece of the broken answer.
            if not broken or not _remark(value):
                yield value


def _answers_in(value: Any, prompt_end: str, depth: int) -> Iterator[list[Remark]]:
    if depth > _DEEPEST or _reports_failure(value):
        return
    if isinstance(value, str):
        yield from _answers_in_text(value, prompt_end, depth + 1)
    elif isinstance(value, dict) and (name := next((name for name in _LISTS if name in value), None)):
        if (answer := _answer(value[name])) is not None:
            yield answer
    elif (answer := _answer(value if isinstance(value, list) else [value])) is not None:
        yield answer
    elif isinstance(value, dict | list):  # an envelope, such as {"result": "..."}
        for inner in value.values() if isinstance(value, dict) else value:
            if inner:  # its own "errors": [] is no answer
                yield from _answers_in(inner, prompt_end, depth + 1)


def _reports_failure(value: Any) -> bool:
    """Some commands exit with 0 and put their failure in the JSON, beside an empty list or a message."""
    return isinstance(value, dict) and (any(map(value.get, _FAILURES)) or "error" in map(value.get, ("type", "status")))


def _answer(items: Any) -> list[Remark] | None:
    if not isinstance(items, list):
        return None
    remarks = [remark for remark in map(_remark, items) if remark]
    return remarks if remarks or not items else None


def _remark(item: Any) -> Remark | None:
    if not isinstance(item, dict):
        return None
    quote, reason = (
        next((item[k] for k in keys if isinstance(item.get(k), str)), None) for keys in (_QUOTES, _REASONS)
    )
    # {"type": "text", "text": ...} is an envelope, not a remark.
    if quote is None or (reason is None and "quote" not in item):
        return None
    return Remark(quote, reason or "")
