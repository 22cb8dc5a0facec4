"""What `gate serve` answers, and that it follows its policy and store."""

import base64
import io
import json
import subprocess
import sys

import docx
import pytest

import gate
from gate.serve.http.description import Check, Finding

LEAK = "Blue Heron is late."
HOSPITAL = "I am in hospital on Tuesday afternoons"
JSON = {"content-type": "application/json"}


def attached(name, data):
    return {"name": name, "base64": base64.b64encode(data).decode()}


def test_a_report_has_status_200_whatever_its_verdict_and_is_the_same_as_on_the_command_line(policy, serve, cli):
    server = serve()
    requests = [{"text": f"🙂 {LEAK}", "to": to, "id": 7} for to in ("ana@firm.example", "bo@acme.example")]
    answers = [server.check(**request) for request in requests]
    assert [(it.status_code, it.json()["verdict"]) for it in answers] == [(200, "pass"), (200, "block")]
    lines = cli("check", "--jsonl", stdin="\n".join(map(json.dumps, requests))).stdout.splitlines()
    assert [it.json() for it in answers] == list(map(json.loads, lines))
    assert answers[1].json()["findings"][0].keys() == Finding.model_fields.keys()
    assert answers[1].headers["cache-control"] == "no-store"


def test_the_description_has_every_key_that_a_request_takes(policy, serve):
    keys = serve().check("", unheard_of=1).json()["error"].partition("; use ")[2].split(", ")
    assert set(keys) == Check.model_fields.keys()


def test_files_are_read_and_no_request_names_a_path_or_a_policy(policy, serve, write):
    document, data = docx.Document(), io.BytesIO()
    document.add_paragraph(LEAK)
    document.save(data)
    server, secret = serve(), str(write("secret.txt", LEAK))
    [finding] = server.check("See this.", files=[attached("plan.docx", data.getvalue())]).json()["findings"]
    assert finding["part"].startswith("plan.docx")
    assert server.check(secret, files=[attached(secret, b"Hello.")], notes=[secret]).json()["verdict"] == "pass"
    assert server.check(LEAK, known=[secret]).json()["verdict"] == "block"
    for fields in ({"policy": str(write("lax.toml", "version = 1"))}, {"path": secret}, {"files": [{"path": secret}]}):
        assert server.check(LEAK, **fields).status_code == 422


def test_every_failure_is_json_and_no_draft_reaches_an_error_a_log_or_the_metrics(policy, serve, raw, home):
    server, draft = serve("--max-mb", 1), f"Zanzibar: {LEAK}"
    post = server.client.post
    answers = [
        (404, server.client.get("/Zanzibar?text=Zanzibar")),
        (404, server.client.get("/docs")),
        (405, server.client.get("/v1/check")),
        (413, server.check(draft * 50_000)),
        (415, post("/v1/check", data={"text": draft})),
        (415, post("/v1/check", content=json.dumps({"text": draft}))),
        (415, server.check(draft, headers={"content-encoding": "gzip"})),
        (422, server.check([draft])),
        (422, server.check(draft, channel=draft)),
        (422, server.check(draft, files=[{"name": "Zanzibar", "base64": draft}])),
        (422, server.check(draft, files=[attached("a.pdf", b"%PDF-1.7 Zanzibar")], to=3)),
    ]
    texts = [draft, f'["{draft}"]', "[" * 100_000, '{"text": "Zanzibar", "text": ""}', '{"text": "", "id": NaN}', ""]
    answers += [(422, post("/v1/check", content=body, headers=JSON)) for body in (*texts, b'{"text": "\xff"}')]
    for status, answer in answers:
        assert (answer.status_code, answer.json()["verdict"]) == (status, "error")
        assert "Zanzibar" not in answer.text
    status, answer = raw(server).send(draft.encode() + b"\r\n\r\n").answer()
    assert (status, answer["verdict"]) == (400, "error")
    assert server.check(draft, to="bo@acme.example", files=[attached("a.pdf", b"%PDF-1.7 Zanzibar")]).is_success
    metrics = server.client.get("/metrics").text
    assert 'gate_checks_total{route="/v1/check",verdict="block"} 1.0' in metrics
    assert 'gate_findings_total{action="block",type="2"} 1.0' in metrics
    assert 'gate_requests_total{route="other",status="404"} 2.0' in metrics
    assert not any(word in metrics.lower() for word in ("zanzibar", "heron", "acme", "internal", "team"))
    assert server.stop() == 0
    assert server.output == f"gate: listening on {server.url}\n"
    assert "Zanzibar" not in (home / ".local/share/gate/log.jsonl").read_text()


def test_a_request_cannot_undo_strict(policy, serve):
    policy.write_text('version = 1\n[[terms]]\nmatch = "Blue Heron"\naction = "flag"')
    assert serve().check(LEAK).json()["verdict"] == "flag"
    assert serve("--strict").check(LEAK, strict=False).json()["verdict"] == "block"


def test_it_follows_edits_and_checks_nothing_while_the_policy_is_broken(policy, serve):
    server, original = serve(), policy.read_text()
    policy.write_text(original.replace("Blue Heron", "Amber Kestrel"))
    assert [server.check(text).json()["verdict"] for text in (LEAK, "Amber Kestrel")] == ["pass", "block"]
    policy.write_text("strikt = true\n" + original)
    for answer in (server.check("Hello."), server.client.get("/healthz")):
        assert (answer.status_code, answer.json()["verdict"]) == (503, "error")
        assert str(policy) not in answer.text
    assert server.output.count(f"error: {policy}") == 1
    policy.write_text(original)
    assert server.client.get("/healthz").json() == {"status": "ok"}
    assert server.check(LEAK).json()["verdict"] == "block"


@pytest.mark.parametrize("lost", ["policy", "store"])
def test_a_new_worker_does_not_go_on_without_what_has_vanished(policy, serve, workers, until, lost):
    gate.Memory().open("personal").add(HOSPITAL)
    server = serve()
    path = policy if lost == "policy" else next(policy.parents[2].glob(".local/share/gate/*.db"))
    path.rename("kept")
    for worker in workers(server):
        worker.kill()
    until(lambda: not workers(server))
    assert server.check(f"{LEAK} {HOSPITAL}").status_code == 503


def test_replicas_share_a_store_keep_users_apart_and_recover_with_it(write, serve, postgres, postgres_url, monkeypatch):
    monkeypatch.setenv("GATE_MEMORY", postgres_url)
    monkeypatch.setenv("GATE_POLICY", str(write("gate.toml", "version = 1")))
    add = f"import gate; gate.Memory().for_user('alice').open('personal').add({HOSPITAL!r})"
    subprocess.run([sys.executable, "-c", add], check=True)
    one, other = serve("--workers", 1), serve("--workers", 1)
    for server in (one, other):
        assert [server.check(HOSPITAL, user=user).json()["verdict"] for user in ("alice", "bob")] == ["block", "pass"]
    postgres.stop()
    assert [one.check(HOSPITAL, user="alice").status_code, other.client.get("/healthz").status_code] == [503, 503]
    assert "quince" not in one.output
    postgres.start()
    assert other.client.get("/healthz").status_code == 200
    assert one.check(HOSPITAL, user="alice").json()["verdict"] == "block"


def test_a_policy_that_is_broken_from_the_start_ends_the_run(write, cli):
    done = cli("serve", "--port", 0, "--policy", write("gate.toml", "version = 1\nstrikt = true"))
    assert (done.returncode, "strikt" in done.stderr, "listening" in done.stderr) == (2, True, False)


def test_without_the_extra_it_says_what_to_install():
    script = "import sys; sys.modules['fastapi'] = None; from gate.__main__ import main; main()"
    done = subprocess.run([sys.executable, "-c", script, "serve"], capture_output=True, text=True)
    assert (done.returncode, 'pip install "presend-gate[serve]"' in done.stderr) == (2, True)
