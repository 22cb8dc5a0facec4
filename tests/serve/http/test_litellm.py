"""The guardrail's endpoint, called as LiteLLM calls it. test_litellm_proxy.py has the real proxy."""

import base64
import json

import pytest

import gate

LEAK = "Blue Heron is late."
HOSPITAL = "I am in hospital on Tuesday afternoons"
TEAM = {"gate-client": "team"}
PICTURE = base64.b64encode(b"\x89PNG\r\n\x1a\n" + bytes(200)).decode()


@pytest.fixture
def ask(policy, serve):
    server = serve("--workers", 1)

    def post(headers=None, input_type="response", **fields):
        body = {"input_type": input_type, "request_data": {}, **fields}
        answer = server.client.post("/beta/litellm_basic_guardrail_api", json=body, headers=headers)
        assert not any(word in answer.text.lower() for word in ("heron", "billing", "internal", "hospital"))
        return answer.json()["action"] if answer.is_success else answer.status_code

    return post


def call(name, **arguments):
    return [{"id": "1", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}]


def test_each_direction_has_its_own_reader_which_the_body_cannot_choose(ask):
    assert [ask(texts=["Hello."]), ask(texts=["Hello.", LEAK]), ask(TEAM, texts=[LEAK])] == ["NONE", "BLOCKED", "NONE"]
    assert ask(TEAM, "request", texts=[LEAK]) == "BLOCKED"
    assert ask({"gate-provider": "team"}, "request", texts=[LEAK]) == "NONE"
    assert ask({"gate-provider": "team"}, texts=[LEAK]) == "BLOCKED"
    assert ask(texts=[LEAK], additional_provider_specific_params={"to": "team", "allow": ["term.*"]}) == "BLOCKED"


def test_drafting_residue_stops_a_response_but_not_a_prompt(ask):
    texts = ["Dear [Insert Client Name], <think>The user wants a mail.</think> here it is."]
    assert [ask(texts=texts), ask(None, "request", texts=texts)] == ["BLOCKED", "NONE"]


def test_all_of_a_prompt_is_read_but_not_again_with_the_response(ask):
    file = {"type": "file", "file": {"file_data": "data:text/plain;base64," + base64.b64encode(LEAK.encode()).decode()}}
    for fields in (
        {"tools": [{"type": "function", "function": {"name": "status", "description": LEAK}}]},
        {"structured_messages": [{"role": "user", "content": [file]}]},
    ):
        assert [ask(None, "request", **fields), ask(texts=["Hello."], **fields)] == ["BLOCKED", "NONE"]


def test_a_tool_call_must_suit_the_client_and_its_own_recipients(ask):
    inside, outside = (call("send_email", to=to, body=LEAK) for to in ("ana@firm.example", "bo@acme.example"))
    assert [ask(TEAM, tool_calls=inside), ask(TEAM, tool_calls=outside)] == ["NONE", "BLOCKED"]
    assert ask(tool_calls=inside) == "BLOCKED"
    assert ask(TEAM, tool_calls=call("send_email", to="team", body=LEAK)) == "BLOCKED"
    search = call("search_notes", query=LEAK)
    assert [ask(TEAM, tool_calls=search), ask(tool_calls=search)] == ["NONE", "BLOCKED"]
    assert ask({"gate-provider": "team"}, "request", tool_calls=outside) == "NONE"
    inside[0]["function"]["arguments"] = inside[0]["function"]["arguments"][:-4]
    assert ask(TEAM, tool_calls=inside) == "BLOCKED"
    assert ask(tool_calls=[{"type": "custom", "custom": {"name": "note", "input": LEAK}}]) == "BLOCKED"


def test_the_server_s_files_make_no_difference_to_a_tool_call(ask, write):
    paths = [write("clean.txt", "Hello."), write("secret.txt", LEAK), write("x", "").with_name("absent.txt")]
    for key, action in (("attachments", "BLOCKED"), ("logo_file_hint", "NONE")):
        calls = [call("send_email", to="bo@acme.example", **{key: str(path)}) for path in paths]
        assert [ask(tool_calls=each) for each in calls] == [action] * 3


def test_an_image_that_was_not_read_is_blocked_unless_the_policy_allows_it(ask, policy):
    images = [PICTURE, f"data:image/png;base64,{PICTURE}", "https://pictures.example/a.png"]
    assert [ask(None, "request", images=[image]) for image in images] == ["BLOCKED"] * 3
    policy.write_text(policy.read_text() + '[[allow]]\nrule = "input.image"\nreason = "pictures are our product"\n')
    assert [ask(None, "request", images=[image]) for image in images] == ["NONE"] * 3


def test_a_file_in_a_prompt_is_read_or_blocked_whatever_its_form(ask, policy):
    def prompt(*parts):
        return ask(None, "request", structured_messages=[{"role": "user", "content": list(parts)}])

    sound = base64.b64encode(b"RIFF\0\0\0\0WAVEfmt " + bytes(range(256))).decode()
    link = {"type": "document", "source": {"type": "url", "url": "https://files.example/a.pdf"}}
    unread = [
        link,
        {"type": "tool_result", "content": [link]},
        {"type": "input_audio", "input_audio": {"data": sound, "format": "wav"}},
        {"type": "file", "file": {"file_id": "file-abc123"}},
        {"type": "video_url", "video_url": {"url": "https://files.example/a.mp4"}},
    ]
    assert [prompt(part) for part in unread] == ["BLOCKED"] * 5
    harmless = [
        {"type": "file", "file": {"file_data": base64.b64encode(b"Hello.").decode(), "filename": "a.txt"}},
        {"type": "document", "source": {"type": "text", "data": "Hello there."}},
        {"type": "tool_use", "name": "fetch", "input": {"type": "file", "url": "https://files.example/a.pdf"}},
    ]
    assert prompt(*harmless) == "NONE"
    policy.write_text(policy.read_text() + '[[allow]]\nrule = "input.binary"\nreason = "we take dictation"\n')
    assert prompt(*unread) == "NONE"
    assert prompt({"type": "image_url", "image_url": {"url": "https://files.example/a.png"}}) == "BLOCKED"


def test_what_comes_in_pieces_is_read_whole(ask):
    assert [ask(texts=["Blue ", "Heron is late."]), ask(texts=["Blue ", "sky."])] == ["BLOCKED", "NONE"]
    pieces = [
        {"index": 0, "function": {"name": "send_email", "arguments": '{"to": "bo@acme.example", "body": "Blue He'}},
        {"index": 1, "function": {"name": "note", "arguments": "{}"}},
        {"index": 0, "function": {"name": None, "arguments": 'ron is late."}'}},
    ]
    assert [ask(tool_calls=pieces), ask(TEAM, tool_calls=pieces)] == ["BLOCKED"] * 2


def test_a_call_has_its_recipients_in_each_provider_s_shape(ask):
    for to, action in (("ana@firm.example", "NONE"), ("bo@acme.example", "BLOCKED")):
        arguments = {"to": to, "body": LEAK}
        shapes = [
            {"type": "function_call", "name": "send_email", "arguments": json.dumps(arguments)},
            {"type": "tool_use", "name": "send_email", "input": arguments},
            {"type": "custom", "custom": {"name": "send_email", "input": json.dumps(arguments)}},
        ]
        assert [ask(TEAM, tool_calls=[shape]) for shape in shapes] == [action] * 3


def test_a_secret_that_only_its_key_gives_away_is_found(ask):
    value = "q8Zr3Lm0Vx7TnB2cYw5K" + "pHd9Fs1GjU4aEo6RiN+X"
    calls = [call("configure", settings={key: value}) for key in ("aws_secret_access_key", "checksum")]
    assert [ask(tool_calls=each) for each in calls] == ["BLOCKED", "NONE"]


def test_a_user_s_facts_are_guarded(ask):
    gate.Memory().for_user("alice").open("personal").add(HOSPITAL)
    headers = {"gate-user-field": "user_api_key_user_id"}
    callers = [{"user_api_key_user_id": "alice"}, {"user_api_key_user_id": "bob"}, {}]
    for direction in ("request", "response"):
        answers = [ask(headers, direction, texts=[HOSPITAL], request_data=caller) for caller in callers]
        assert answers == ["BLOCKED", "NONE", 422]


def test_what_cannot_be_checked_is_an_http_error(ask, policy):
    twice = [{"function": {"name": "send_email", "arguments": f'{{"body": "{LEAK}", "body": ""}}'}}]
    assert ask(tool_calls=twice) == 422
    for fields in ({"input_type": None}, {"texts": LEAK}, {"texts": [[LEAK]]}, {"images": [LEAK]}):
        assert ask(**fields) == 422
    assert ask({"gate-client": "taem"}, texts=["Hello."]) == 422
    policy.write_text("[")
    assert ask(texts=["Hello."]) == 503
