"""The real LiteLLM proxy, set up as docs/service.md says, between a client and a scripted model. See .ci/litellm."""

import json
import os
import shutil
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from examples.chat.scripted_model import Turn, scripted_model
from tests.test_docs import ROOT, blocks

TOKEN, KEY = "0123456789abcdef-quince", "sk-0123456789abcdef-medlar"
OPENING = "Thank you for asking about the work, which is going well. "
LEAK = OPENING + "Blue Heron is late."
OFFLINE = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_LOCAL_BLOG_POSTS": "True",
    "LITELLM_LOCAL_AUTOROUTER_PRESETS": "True",
    "LITELLM_LOCAL_POLICY_TEMPLATES": "True",
    "LITELLM_TELEMETRY": "False",
    "OTEL_SDK_DISABLED": "true",
    "HF_HUB_OFFLINE": "1",
    "no_proxy": "127.0.0.1",
}
pytestmark = pytest.mark.skipif(not shutil.which("litellm"), reason="needs LiteLLM's proxy")


class Proxy:
    def __init__(self, client, gate, script, requests):
        self.client, self.gate, self.script, self.requests = client, gate, script, requests

    def ask(self, turn, stream, prompt="How is it going?"):
        """Return the status, and the text and arguments that the client got, or else the error."""
        self.script[len(self.requests) :] = [turn]
        body = {"model": "scripted", "messages": [{"role": "user", "content": prompt}], "stream": stream}
        answer = self.client.post("/v1/chat/completions", json=body)
        if not answer.is_success:
            return answer.status_code, answer.text
        events = [json.loads(line[6:]) for line in answer.text.split("\n") if line.startswith("data: {")]
        choices = [choice for event in events or [answer.json()] for choice in event.get("choices", [])]
        messages = [choice["delta" if stream else "message"] for choice in choices]
        arguments = [call["function"]["arguments"] for it in messages for call in it.get("tool_calls") or []]
        return 200, "".join([*(it.get("content") or "" for it in messages), *arguments])


@pytest.fixture
def proxy(policy, serve, write, until):
    """Start it with further lines under the guardrail's `headers`."""
    gate, script, processes = serve(env={"GATE_SERVE_TOKEN": TOKEN}), [], []
    page = blocks((ROOT / "docs/service.md").read_text("utf-8"))
    [guardrails] = [block.text for block in page if block.options.get("title") == "litellm.yaml"]
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def start(*headers):
        model = {"model": "openai/scripted", "api_base": url, "api_key": "unused", "max_retries": 0}
        rest = f"model_list: {json.dumps([{'model_name': 'scripted', 'litellm_params': model}])}\n"
        rest += f"litellm_settings: {{telemetry: false}}\ngeneral_settings: {{master_key: {KEY}}}\n"
        config = write("litellm.yaml", guardrails + "".join(f"        {line}\n" for line in headers) + rest)
        command = ["litellm", "--config", config, "--host", "127.0.0.1", "--port", str(port)]
        env = os.environ | OFFLINE | {"GATE_URL": gate.url, "GATE_SERVE_TOKEN": TOKEN}
        with open("litellm.log", "wb") as log:
            processes.append(subprocess.Popen(command, env=env, stdout=log, stderr=log))
        until(is_up, 300)
        return Proxy(client, gate, script, requests)

    def is_up():
        assert processes[0].poll() is None, Path("litellm.log").read_text()
        with suppress(httpx.TransportError):
            return client.get("/health/liveliness").is_success

    login = {"authorization": f"Bearer {KEY}"}
    client = httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=login, trust_env=False, timeout=120)
    with client, scripted_model(script) as (url, requests):
        yield start
    for process in processes:
        process.kill()
        process.wait()


def assert_stopped(answer, status=400):
    assert answer[0] == status, answer
    assert not any(word in answer[1] for word in ("Thank", "Heron", "billing")), answer


def test_a_leak_does_not_reach_the_client_and_nothing_does_when_the_gate_fails(proxy, policy):
    litellm = proxy()
    for stream in (False, True):
        assert litellm.ask(Turn(OPENING), stream) == (200, OPENING)
        assert litellm.ask(Turn(OPENING), stream, prompt=LEAK) == (200, OPENING)  # the provider counts as the team
        assert_stopped(answer := litellm.ask(Turn(LEAK), stream))
        assert "gate blocked this response" in answer[1]
        assert_stopped(litellm.ask(Turn(OPENING, mail={"to": "ana@firm.example", "body": LEAK}), stream))

    def while_the_policy_breaks():
        policy.write_text("[")
        yield OPENING

    original = policy.read_text()
    for stream in (False, True):
        assert_stopped(litellm.ask(Turn(while_the_policy_breaks()), stream), 500)
        policy.write_text(original)
    litellm.gate.stop()
    assert_stopped(litellm.ask(Turn(OPENING), True), 500)


def test_a_call_is_checked_for_its_recipients_and_a_blocked_prompt_does_not_reach_the_model(proxy, policy):
    policy.write_text(policy.read_text() + '[[terms]]\nmatch = "Amber Kestrel"\ncontext = "case/acme"\n')
    litellm = proxy("Gate-Client: team")
    inside, outside = ({"to": to, "body": LEAK} for to in ("ana@firm.example", "bo@acme.example"))
    for stream in (False, True):
        assert litellm.ask(Turn(LEAK), stream) == (200, LEAK)
        assert litellm.ask(Turn(mail=inside), stream) == (200, json.dumps(inside))
        assert_stopped(litellm.ask(Turn(mail=outside), stream))
        assert_stopped(litellm.ask(Turn(OPENING), stream, prompt="Tell me about Amber Kestrel."))
    assert "Kestrel" not in json.dumps(litellm.requests)
