"""Size, time, concurrent work and signals. A suspended worker stands for a check that runs on."""

import base64
import json
import random
import signal
from contextlib import suppress
from email.message import EmailMessage

import psutil
import pytest

from gate.serve.http.settings import LARGE_BYTES, MAX_REQUESTS

LEAK = "Blue Heron is late."
BODY = json.dumps({"text": LEAK}).encode()


@pytest.fixture(autouse=True)
def _policy(policy):
    pass


def posted(client, body=BODY):
    return client.begin(f"Content-Length: {len(body)}").send(body)


def in_hand(server):
    return int(float(server.client.get("/metrics").text.rpartition("gate_requests_in_hand ")[2]))


def test_a_mail_of_50_mb_is_checked(serve):
    mail = EmailMessage()
    mail["To"] = "bo@acme.example"
    mail.set_content("The pictures are attached.")
    picture = b"\xff\xd8\xff\xe0" + random.Random(1).randbytes(38 << 20)
    mail.add_attachment(picture, maintype="image", subtype="jpeg", filename="site.jpg")
    mail.add_attachment(LEAK, filename="last.txt")
    data = mail.as_bytes()
    assert len(data) > 50 << 20
    answer = serve().check("", files=[{"name": "mail.eml", "base64": base64.b64encode(data).decode()}]).json()
    assert [it["text"] for it in answer["findings"] if it["action"] == "block"] == ["Blue Heron"]


def test_too_large_a_body_is_refused_before_it_ends(serve, raw):
    server = serve("--max-mb", 1)
    assert raw(server).begin(f"Content-Length: {2 << 20}").answer()[0] == 413
    chunked = raw(server).begin("Transfer-Encoding: chunked").send((b"10000\r\n" + b" " * 0x10000 + b"\r\n") * 17)
    assert chunked.answer()[0] == 413
    assert posted(raw(server), BODY.ljust(1 << 20)).answer()[1]["verdict"] == "block"


def test_slow_and_dropped_clients_are_let_go(serve, raw, until):
    server = serve("--timeout", 2)
    silent, in_headers = raw(server), raw(server).send(b"POST /v1/check HTTP/1.1\r\n")
    in_body = raw(server).begin("Content-Length: 1000").send(BODY)
    raw(server).begin("Content-Length: 1000").send(BODY).socket.close()
    status, answer = in_body.answer()
    assert (status, answer["verdict"]) == (408, "error")
    for client in (silent, in_headers):
        with suppress(ConnectionResetError):
            assert client.socket.recv(1) == b""
    until(lambda: in_hand(server) == 0)
    assert "gate_checks_total{" not in server.client.get("/metrics").text  # though what did arrive was whole JSON
    assert server.output.count("\n") == 1


def test_past_the_limits_on_work_in_hand_it_is_busy_at_once(serve, raw, until):
    server = serve("--max-mb", 1)
    for count, start in ((MAX_REQUESTS, b""), (4, b" " * ((1 << 20) - 1))):
        held = [raw(server).begin(f"Content-Length: {1 << 20}").send(start) for _ in range(count)]
        until(lambda: in_hand(server) == count)  # noqa: B023
        until(lambda: server.check(LEAK).status_code == 503)
        assert server.check(LEAK).headers["retry-after"] == "1"
        for client in held:
            client.socket.close()
        until(lambda: in_hand(server) == 0)
        assert server.check(LEAK).status_code == 200


def test_large_requests_leave_a_worker_for_the_others(serve, raw, workers, until):
    server = serve("--workers", 2)
    first_in_line = max(workers(server), key=lambda worker: (worker.create_time(), worker.pid))
    first_in_line.suspend()
    large = [posted(raw(server), BODY.ljust(LARGE_BYTES + 1)) for _ in range(3)]
    until(lambda: in_hand(server) == 3)
    for _ in range(20):  # they count from their first byte, and need some turns of the server's loop to reach a worker
        in_hand(server)
    assert server.check(LEAK).json()["verdict"] == "block"
    assert in_hand(server) == 3
    first_in_line.resume()
    assert [client.answer()[1]["verdict"] for client in large] == ["block"] * 3


def test_large_requests_that_were_given_up_do_not_keep_the_next_waiting(serve, raw, workers, until):
    server = serve("--workers", 1)
    [worker] = workers(server)
    worker.suspend()
    first = posted(raw(server))
    until(lambda: in_hand(server) == 1)
    for count, size in enumerate((LARGE_BYTES + 1, 2 * LARGE_BYTES, 3 << 20), 2):
        client = posted(raw(server), b'{"text": "Hello."}'.ljust(size))
        until(lambda: in_hand(server) == count)  # noqa: B023
        client.socket.close()
    last = posted(raw(server), BODY.ljust(4 << 20))
    until(lambda: in_hand(server) == 5)
    worker.resume()
    assert [client.answer()[1]["verdict"] for client in (first, last)] == ["block"] * 2
    assert server.client.get("/metrics").text.count('verdict="pass"') == 0


def test_a_check_that_runs_on_is_ended_and_the_next_gets_a_new_worker(serve, workers):
    server = serve("--workers", 1, "--timeout", 2)
    [worker] = workers(server)
    worker.suspend()
    answer = server.check(LEAK)
    assert (answer.status_code, answer.json()["verdict"], worker.is_running()) == (504, "error", False)
    assert server.check(LEAK).json()["verdict"] == "block"


def test_a_crash_fails_only_its_own_request(serve, raw, workers, until):
    server = serve("--workers", 1)
    [worker] = workers(server)
    worker.suspend()
    clients = [posted(raw(server)) for _ in range(2)]
    until(lambda: in_hand(server) == 2)
    worker.kill()
    answers = sorted((status, body["verdict"]) for status, body in (client.answer() for client in clients))
    assert answers == [(200, "block"), (500, "error")]


@pytest.mark.parametrize("name", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_finishes_the_work_in_hand(serve, raw, workers, until, name):
    server = serve("--workers", 1)
    [worker] = workers(server)
    worker.suspend()
    checking, waiting = posted(raw(server)), posted(raw(server))
    arriving = raw(server).begin(f"Content-Length: {len(BODY)}")
    until(lambda: in_hand(server) == 3)
    for process in (server.process, worker):  # as a terminal or systemd does
        process.send_signal(name)
    until(lambda: all(it.status != "LISTEN" for it in psutil.Process(server.process.pid).net_connections()))
    worker.resume()
    assert [client.answer()[1]["verdict"] for client in (checking, waiting, arriving.send(BODY))] == ["block"] * 3
    assert (server.process.wait(60), worker.is_running()) == (0, False)


def test_no_worker_outlives_a_server_that_is_killed(serve, workers, until):
    server = serve()
    left = workers(server)
    server.process.kill()
    until(lambda: all(has_ended(worker) for worker in left))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
