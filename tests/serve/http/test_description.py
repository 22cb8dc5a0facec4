import subprocess
import sys

TOKEN = "0123456789abcdef-quince"


def test_schemathesis_finds_no_server_error_and_no_answer_that_the_description_lacks(policy, serve):
    server = serve(env={"GATE_SERVE_TOKEN": TOKEN})
    # A request can fit the description and still have no meaning, such as one with a file that is not Base64.
    options = "--checks all --exclude-checks positive_data_acceptance --max-examples 25 --seed 1 --no-color"
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"]
    command += ["--header", f"Authorization: Bearer {TOKEN}"]
    done = subprocess.run([*command, *options.split()], capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    metrics = server.client.get("/metrics", headers={"x-api-key": TOKEN}).text
    for route in ("/v1/check", "/beta/litellm_basic_guardrail_api"):
        assert f'gate_checks_total{{route="{route}",verdict="pass"}}' in metrics
