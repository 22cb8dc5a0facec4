"""Who may ask. Every request here goes to a server of the test's own, on loopback."""

import pytest

TOKEN = "0123456789abcdef-quince"
SITES = [
    ({}, 200),
    ({"host": "localhost:9"}, 200),
    ({"host": "[::1]:9"}, 200),
    ({"host": "192.0.2.7"}, 200),
    ({"host": "GATE.firm.example.:443"}, 200),
    ({"host": "localhost:9", "origin": "http://localhost:9"}, 200),
    ({"origin": "https://gate.firm.example"}, 200),  # behind a proxy that replaces the Host
    ({"host": "rebound.example", "origin": "http://rebound.example"}, 403),
    ({"host": "localhost.rebound.example"}, 403),
    ({"host": "127.0.0.1.rebound.example"}, 403),
    ({"host": "rebound.example@localhost"}, 403),
    ({"host": ""}, 403),
    ({"host": "localhost:9", "origin": "http://localhost:10"}, 403),
    ({"origin": "https://other.example"}, 403),
    ({"origin": "http://192.0.2.7"}, 403),
    ({"origin": "null"}, 403),
]


def test_only_its_own_names_and_pages_are_answered(policy, serve):
    server = serve("--allow-host", "gate.firm.example")
    assert [(headers, server.check("Hello.", headers).status_code) for headers, _ in SITES] == SITES
    for path in ("/", "/healthz", "/metrics", "/openapi.json"):
        assert server.client.get(path, headers={"host": "rebound.example"}).json()["verdict"] == "error"


@pytest.mark.parametrize("source", ["variable", "file"])
def test_with_a_token_all_data_needs_it(policy, serve, write, raw, source):
    file = write("token", TOKEN + "\n")
    server = serve("--token-file", file) if source == "file" else serve(env={"GATE_SERVE_TOKEN": TOKEN})
    for headers in ({"authorization": f"Bearer {TOKEN}"}, {"authorization": f"bearer {TOKEN}"}, {"x-api-key": TOKEN}):
        assert server.check("Hello.", headers).status_code == 200
    wrong = [{}, {"authorization": TOKEN}, {"authorization": f"Bearer {TOKEN[:-1]}"}, {"x-api-key": b"\xe9"}]
    assert [server.check("Hello.", headers).status_code for headers in wrong] == [401] * len(wrong)
    assert server.client.post("/beta/litellm_basic_guardrail_api", json={}).status_code == 401
    statuses = [server.client.get(path).status_code for path in ("/metrics", "/healthz", "/openapi.json")]
    assert statuses == [401, 200, 200]
    assert raw(server).begin("Content-Length: 1000").answer()[0] == 401  # before any of the body is read
    assert TOKEN not in server.output


@pytest.mark.parametrize(
    ("arguments", "env", "cause"),
    [
        (["--host", "0.0.0.0"], {}, "set GATE_SERVE_TOKEN"),
        (["--host", "::"], {}, "set GATE_SERVE_TOKEN"),
        ([], {"GATE_SERVE_TOKEN": ""}, "16 to 1,000"),
        ([], {"GATE_SERVE_TOKEN": "quince"}, "16 to 1,000"),
        (["--token-file", "absent"], {}, "absent: "),
        (["--allow-host", "*"], {}, "wildcard"),
        (["--allow-host", "https://gate.firm.example"], {}, "scheme"),
    ],
)
def test_it_refuses_to_start(policy, cli, arguments, env, cause):
    done = cli("serve", "--port", 0, *arguments, env=env)
    assert (done.returncode, cause in done.stderr, "quince" in done.stderr) == (2, True, False)


def test_a_port_that_is_taken_is_an_error(policy, serve, cli):
    done = cli("serve", "--port", serve().port)
    assert (done.returncode, "cannot listen" in done.stderr) == (2, True)
