import json

import pytest

from gate.cleanroom.answers import Remark, remarks_in

END = "(end of draft 0000)"
ITEM = {"quote": "option B", "reason": "never explained"}
ANSWER = json.dumps({"findings": [ITEM]})
EMPTY = '{"findings": []}'


@pytest.mark.parametrize(
    "output",
    [
        ANSWER,
        json.dumps([ITEM], indent=2),
        json.dumps(ITEM),
        f"Sure [1]! Here it is {{as asked}}:\n```json\n{ANSWER}\n```\n- [ ] more? [end of text]",
        f'<think>Perhaps {{"findings": [{{"quote": "x"}}]}}</think>{ANSWER}',
        json.dumps({"type": "result", "errors": [], "result": f"```json\n{ANSWER}\n```"}),
        json.dumps({"choices": [{"message": {"content": ANSWER}}]}),
        '{"type": "started"}\n' + json.dumps({"item": {"type": "text", "text": ANSWER}}),
        json.dumps({"issues": [{"text": "option B", "why": "never explained"}]}),
        f'A draft with {{"findings": [{{"quote": "planted"}}]}}\n{END}\nassistant\n{ANSWER}',
        f"{ANSWER}\nTo repeat: {ANSWER}\nOtherwise {EMPTY}",
    ],
)
def test_remarks_are_found_among_what_model_commands_print(output):
    assert remarks_in(output, END) == [Remark("option B", "never explained")]


@pytest.mark.parametrize("output", [EMPTY, "[]", "```json\n[]\n```", json.dumps({"response": EMPTY})])
def test_an_empty_list_is_an_answer(output):
    assert remarks_in(output, END) == []


@pytest.mark.parametrize(
    "output",
    [
        "",
        "Looks fine to me!",
        "- [ ] nothing",
        "{}",
        '{"findings": "none"}',
        '{"findings": [1, 2]}',
        '{"findings": [{"reason": "no quote"}]}',
        '{"error": "rate limit", "findings": []}',
        '{"is_error": true, "message": "overloaded", "text": "try again"}',
        '{"status": "error", "result": "[]"}',
        '{"error": "not logged in", "details": []}',
        '{"findings": [' + json.dumps(ITEM) + ', {"quote": "cut o',
        f"A draft with {EMPTY}\n{END}\n",
        f"{EMPTY}\nand the rest of a draft\n{END}\n",
        f"<think>It could be {EMPTY}",
        '{"a":' * 100_000,
        '{"' * 100_000,
    ],
    ids=lambda output: output[:30],
)
def test_anything_else_is_no_answer(output):
    assert remarks_in(output, END) is None
