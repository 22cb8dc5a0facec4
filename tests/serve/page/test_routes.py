"""The page's routes, without a browser."""

TOKEN = "a-token-for-this-test"


def test_the_files_need_no_token_and_all_data_does(policy, serve):
    client = serve(env={"GATE_SERVE_TOKEN": TOKEN}).client
    for path in ("/", "/page/static/main.js", "/page/static/page.css"):
        answer = client.get(path)
        assert answer.status_code == 200
        assert answer.headers["content-security-policy"].startswith("default-src 'none';")
    for method, path in (("GET", "readers"), ("GET", "log"), ("POST", "check"), ("POST", "send")):
        body = {"text": "Hello."} if method == "POST" else None
        assert client.request(method, f"/page/{path}", json=body).status_code == 401
        answer = client.request(method, f"/page/{path}", json=body, headers={"Authorization": f"Bearer {TOKEN}"})
        assert (answer.status_code, answer.headers["cache-control"]) == (200, "no-store")


def test_bad_requests_are_refused(policy, serve):
    client = serve().client
    assert client.get("/page/static/routes.py").status_code == 404
    assert client.get("/page/log?since=ever").status_code == 422
    for body in ({}, {"text": 1}, {"text": "", "to": ["nobody"]}, {"text": "", "policy": "gate.toml"}):
        answer = client.post("/page/check", json=body)
        assert (answer.status_code, answer.json()["verdict"], answer.json()["for_writer"]) == (422, "error", None)
    answer = client.post("/page/check", json={"text": "", "files": [{"name": "a.txt", "base64": "not it"}]}).json()
    assert answer["for_writer"].startswith("It could not be read: ")


def test_the_page_follows_strict(policy, serve):
    answer = serve("--strict").client.post("/page/check", json={"text": "See /Users/sam/notes/plan.md"}).json()
    assert (answer["verdict"], answer["blocks"], answer["flags"]) == ("block", 1, 0)


def test_only_a_send_adds_to_the_count_of_findings(policy, serve):
    client = serve().client
    for path in ("check", "check", "send"):
        assert client.post(f"/page/{path}", json={"text": "Blue Heron"}).json()["verdict"] == "block"
    assert 'gate_findings_total{action="block",type="2"} 1.0' in client.get("/metrics").text
