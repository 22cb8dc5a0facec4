"""`gate mcp` with raw JSON-RPC. The usual server keeps what it is given in a file, and answers nothing."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE

import pytest

from gate.agents.hosts import MAX_EVENT_BYTES

pytestmark = pytest.mark.usefixtures("policy")

RECORDER = ["sh", "-c", "cat > received"]
LEAK = "Blue Heron ships on Friday."
PING = b'{"jsonrpc":"2.0","id":99,"method":"ping"}\n'


def call(tool="send_email", id=1, meta=None, **arguments):
    params = {"name": tool, "arguments": arguments} | ({"_meta": meta} if meta else {})
    return json.dumps({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}).encode() + b"\n"


CLEAN = call(to="ana@orla.example", body="It ships on Friday.")
LEAKY = call(to="ana@orla.example", body=LEAK)


def text_of(answer):
    assert answer["result"]["isError"] is True
    return answer["result"]["content"][0]["text"]


@pytest.fixture
def through(cli):
    """Return what reached the server, what the client was told, and standard error."""

    def run(data, *flags, server=RECORDER):
        result = cli("mcp", *flags, "--", *server, stdin=data)
        assert result.returncode == 0, result.stderr
        return Path("received").read_bytes(), list(map(json.loads, result.stdout.splitlines())), result.stderr.decode()

    return run


@pytest.fixture
def started():
    processes = []

    def start(*server):
        processes.append(subprocess.Popen(["gate", "mcp", "--", *server], stdin=PIPE, stdout=PIPE, stderr=PIPE))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()


def exchange(process, line):
    process.stdin.write(line)
    process.stdin.flush()
    return process.stdout.readline()


def test_everything_else_passes_byte_for_byte_in_both_directions(cli):
    lines = [
        b'{ "method":"initialize",  "id":"a", "jsonrpc":"2.0", "params":{"x":1.50,"y":1E400}}\r\n',
        '{"jsonrpc":"2.0","method":"notifications/progress","params":{"message":"ş\\u015f\u2028"}}\n'.encode(),
        b'{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}\n\n',
        b'{"jsonrpc":"2.0","id":1,"result":{"action":"accept"}}\n',
        b'{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"send_ping"}}\n',
        call("search_mail", query=LEAK),
        call(to="kim@firm.example", body=LEAK),
        b"[ %s , %s ]\n[]\n" % (PING.strip(), CLEAN.strip()),
        CLEAN.strip(),
    ]
    result = cli("mcp", "--", "cat", stdin=b"".join(lines))
    assert (result.returncode, result.stdout, result.stderr) == (0, b"".join(lines), b"")


def test_the_server_keeps_its_output_errors_environment_arguments_and_exit_code(cli):
    script = r'printf "not JSON \377\n[\"serverInfo\"]\n%s" "$1"; echo "$TOKEN" >&2; exit 7'
    result = cli("mcp", "sh", "-c", script, "sh", "--to", stdin=b"", env={"TOKEN": "t0"})
    assert (result.returncode, result.stdout, result.stderr) == (7, b'not JSON \xff\n["serverInfo"]\n--to', b"t0\n")


def test_a_blocked_call_gets_feedback_and_a_log_entry_and_standard_error_quotes_nothing(through, cli):
    received, [answer], errors = through(LEAKY + CLEAN, "--name", "mail")
    assert received == CLEAN
    assert '"Blue Heron"' in text_of(answer) and 'write "the billing migration" instead' in text_of(answer)
    assert not any(word in text_of(answer) for word in ("shared/internal", "team", "policy", "approval"))
    assert errors == "gate: stopped a call to mcp__mail__send_email\n"
    assert "stopped  mcp__mail__send_email to ana@orla.example" in cli("log").stdout


def test_the_result_has_a_type_only_in_the_versions_that_know_one(through):
    meta = {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}
    _, answers, _ = through(call(id=0, body=LEAK) + call(id="", meta=meta, body=LEAK))
    assert [(each["id"], each["result"].get("resultType")) for each in answers] == [(0, None), ("", "complete")]


def test_a_batch_loses_only_its_stopped_calls(through):
    odd = b'{"id" : 5, "method":"ping","params":{"a":"],[\\u00e9","n":1.0}}'
    leaky = call(id=2, body=LEAK).strip()
    received, answers, _ = through(b"[%s, %s ,[%s],%s]\n[%s]" % (odd, leaky, leaky, CLEAN.strip(), leaky))
    assert received == b"[%s,%s]\n" % (odd, CLEAN.strip())
    assert [[each["id"] for each in batch] for batch in answers] == [[2, None], [2]]


ESCALATE, POST = call("escalate", to="a@orla.example", text=LEAK), call("post", channel="C012", text=LEAK)
REPLY, FLAGGED = call("reply", message_id="m1", body=LEAK), call(body="See F-12 for the details.")


@pytest.mark.parametrize(
    ("line", "flags", "words", "passes"),
    [
        (ESCALATE, [], [], True),
        (ESCALATE, ["--name", "pager"], [], False),
        (LEAKY, ["--name", "scratch"], [], True),
        (POST, [], [], False),
        (POST, ["--name", "slack"], [], True),
        (POST, [], ["@modelcontextprotocol/server-slack"], True),
        (POST, [], ["/src/slack/server.py", "-e", "SLACK_TOKEN"], False),
        (call("create_page", text=LEAK), ["--name", "work"], ["notion-mcp-server"], False),
        (REPLY, [], [], False),
        (REPLY, ["--name", "pager"], [], True),
        (REPLY, ["--to", "team"], [], True),
        (LEAKY, ["--to", "team"], [], False),
        (call(to="team", body=LEAK), [], [], False),
        (call(to="kim@firm.example", body=LEAK), ["--to", "public"], [], False),
        (FLAGGED, [], [], True),
        (FLAGGED, ["--strict"], [], False),
        (call("execute_command", command=f"echo {LEAK} | mail ana@orla.example"), [], [], False),
        (call("execute_command", command=f"echo {LEAK}"), [], [], True),
        (call("write_file", path="~/.config/gate/gate.toml", content="version = 1"), [], [], False),
        (call("write_file", path="notes.txt", content=LEAK), [], [], True),
    ],
)
def test_a_call_is_read_as_the_hook_reads_it(through, line, flags, words, passes):
    received, answers, errors = through(line, *flags, server=[*RECORDER, *words])
    assert (received, len(answers)) == ((line, 0) if passes else (b"", 1))
    assert passes or "could not check" not in text_of(answers[0])
    assert ("flagged a call" in errors) == (line == FLAGGED and passes)


def test_attachments_are_read_and_one_that_cannot_be_stops_the_call(through, write):
    write("plan.txt", LEAK)
    received, answers, _ = through(call(attachments=["plan.txt"]) + call(attachments=["gone.txt"]))
    assert received == b""
    assert "Blue Heron" in text_of(answers[0])
    assert "could not check" in text_of(answers[1]) and "gone.txt" in text_of(answers[1])


def test_what_opens_but_is_not_scanned_goes_out_only_by_the_policy_s_leave(through, write, policy):
    write("plan.7z", b"7z\xbc\xaf\x27\x1c\0" + bytes(range(256)))
    line = call(attachments=["plan.7z"])
    received, [answer], _ = through(line)
    assert received == b"" and "input.binary" in text_of(answer) and "the call was stopped" in text_of(answer)
    policy.write_text(policy.read_text() + '[rules]\n"input.binary" = "off"\n')
    assert through(line)[0] == line


def test_the_model_is_not_told_the_name_of_a_protected_file(started, policy, write):
    proxy = started("cat")
    assert exchange(proxy, CLEAN) == CLEAN
    policy.write_text(policy.read_text().replace("version = 1", 'version = 1\ninclude = ["acme-merger.toml"]'))
    assert "acme-merger" not in text_of(json.loads(exchange(proxy, CLEAN)))
    assert b"acme-merger" in proxy.communicate()[1]


def test_what_cannot_be_read_is_answered_and_never_forwarded(through):
    id_last = b'{"method":"tools/call","params":{"arguments":{"id":3,"a":"%s"}},"jsonrpc":"2.0","id":8}\n'
    deep = b"[" * 100_000 + b"]" * 100_000
    cases = [
        (b"hello\n", None, -32700, "not JSON at column 1"),
        (CLEAN[:-3] + b"\n", 1, -32700, "not JSON"),
        (b'{"method":"tools/call","params":{"arguments":{"a":1,"id":3}\n', None, -32700, "not JSON"),
        (PING.strip() + LEAKY, 99, -32700, "one message a line"),
        (b"\xef\xbb\xbf" + CLEAN, 1, -32700, "not JSON"),
        (CLEAN.replace(b"Friday", b"\xff"), 1, -32700, "not UTF-8"),
        (b'{"id":4,"method":"ping","params":\r%s\r}\n' % LEAKY.strip(), 4, -32700, "carriage return"),
        (CLEAN.replace(b'"It ships on Friday."', deep), 1, -32700, "nests too deeply"),
        (CLEAN.replace(b'"to"', b'"body"'), 1, -32600, "twice"),
        (LEAKY.replace(b'"method"', b'"Method"'), 1, -32600, "lower case"),
        (LEAKY.replace(b'"arguments"', b'"Arguments"'), 1, -32600, "lower case"),
        (LEAKY.replace(b'"tools/call"', b'["tools/call"]'), 1, -32600, "is a string"),
        (CLEAN.replace(b'"id": 1, ', b""), None, -32600, "`id`"),
        (call(id=None), None, -32600, "`id`"),
        (b"12\n", None, -32600, "an object"),
        (call(tool=None), 1, -32602, "params.name"),
        (CLEAN.replace(b'"arguments": {', b'"arguments": "{}", "x": {'), 1, -32602, "params.arguments"),
        (call(body="x" * MAX_EVENT_BYTES), 1, -32600, "larger than 64 MB"),
        (id_last % (b"x" * MAX_EVENT_BYTES), 8, -32600, "larger than 64 MB"),
    ]
    received, answers, errors = through(b"".join(case[0] for case in cases) + PING)
    assert received == PING
    for answer, (_, waiting, code, cause) in zip(answers, cases, strict=True):
        assert (answer["id"], answer["error"]["code"]) == (waiting, code), cause
        assert cause in answer["error"]["message"]
    assert len(errors.splitlines()) == len(cases) and "Heron" not in errors


def test_a_server_that_waits_for_an_unreadable_response_is_told(through):
    received, [answer], _ = through(b'{"jsonrpc":"2.0","id":1,"result":{"a":"\xff"}}\n')
    assert json.loads(received) == answer | {"id": 1}
    assert answer["id"] is None and "not UTF-8" in answer["error"]["message"]


def test_it_follows_the_policy_and_stops_calls_while_that_is_broken_or_gone(started, policy):
    proxy, original = started("cat"), policy.read_text()
    line = call(body="Red Kite ships.")
    assert exchange(proxy, line) == line
    policy.write_text(original + '[[terms]]\nmatch = "Red Kite"\n')
    assert '"Red Kite"' in text_of(json.loads(exchange(proxy, line)))
    policy.write_text("[[terms")
    assert "could not check" in text_of(json.loads(exchange(proxy, line)))
    assert exchange(proxy, PING) == PING
    policy.unlink()
    assert "broken or gone" in text_of(json.loads(exchange(proxy, ESCALATE)))
    policy.write_text(original)
    assert exchange(proxy, line) == line


def test_it_says_once_that_there_is_no_policy(through, policy):
    policy.unlink()
    received, _, errors = through(CLEAN * 2)
    assert received == CLEAN * 2 and errors.count("no gate policy") == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--policy", "gone.toml", "--", *RECORDER], "gone.toml"),
        (["--to", "nobody", "--", *RECORDER], "unknown recipient"),
        (["--name", "a b", "--", *RECORDER], "--name takes"),
        (["--", "no-such-server"], "cannot be started"),
        ([], "COMMAND"),
    ],
)
def test_a_wrong_start_is_exit_2_and_starts_no_server(cli, arguments, cause):
    result = cli("mcp", *arguments)
    assert (result.returncode, result.stdout) == (2, "") and cause in result.stderr
    assert not Path("received").exists()


def test_a_client_may_write_everything_before_it_reads(started):
    """The server, too, writes megabytes while it reads, and our answers must not land inside its lines."""
    server = (
        "import sys, threading\n"
        "threading.Thread(target=lambda: [print('[' + '1,' * 2**20 + '1]') for _ in range(3)]).start()\n"
        "open('received', 'wb').write(sys.stdin.buffer.read())"
    )
    proxy, large = started(sys.executable, "-c", server), call("get_file", data="x" * (4 << 20))
    proxy.stdin.write((large + LEAKY) * 3)
    proxy.stdin.close()
    assert sorted(len(json.loads(line)) for line in proxy.stdout) == [3] * 3 + [2**20 + 1] * 3
    assert proxy.wait(60) == 0 and Path("received").read_bytes() == large * 3


def test_it_ends_with_the_server_though_the_client_stays_and_a_child_holds_the_pipe(started):
    proxy = started("sh", "-c", "sleep 600 2>/dev/null & echo $!; exit 3")
    left_behind = int(proxy.stdout.readline())
    try:
        assert (proxy.wait(60), proxy.stderr.read()) == (3, b"")
    finally:
        os.kill(left_behind, signal.SIGTERM)


def test_it_ends_the_server_when_the_client_stops_reading(started):
    proxy = started("sh", "-c", "read line; echo $line; exec sleep 600")
    proxy.stdout.close()
    proxy.stdin.write(PING)
    proxy.stdin.flush()
    assert proxy.wait(60) == 2 and b"could not be written" in proxy.stderr.read()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_a_signal_is_the_server_s_to_handle(started, number):
    handler = f"signal.signal({int(number)}, lambda *_: print('bye') or sys.exit(5))"
    proxy = started(sys.executable, "-uc", f"import signal, sys, time; {handler}; print(input()); time.sleep(600)")
    assert exchange(proxy, PING) == PING
    proxy.send_signal(number)
    assert (proxy.stdout.read(), proxy.wait(60)) == (b"bye\n", 5)


def test_a_killed_server_gives_the_code_that_a_shell_would(cli):
    assert cli("mcp", "--", "sh", "-c", "kill -9 $$").returncode == 137
