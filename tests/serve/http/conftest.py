import json
import socket
import time

import psutil
import pytest


class Raw:
    """A client that sends exactly these bytes, at its own pace."""

    def __init__(self, server):
        self.socket = socket.create_connection(("127.0.0.1", server.port), timeout=60)

    def send(self, data):
        self.socket.sendall(data)
        return self

    def begin(self, *headers):
        lines = ["POST /v1/check HTTP/1.1", "Host: localhost", "Content-Type: application/json", *headers, "", ""]
        return self.send("\r\n".join(lines).encode())

    def answer(self):
        with self.socket.makefile("rb") as stream:
            status = int(stream.readline().split()[1])
            headers = dict(line.lower().split(b":", 1) for line in iter(stream.readline, b"\r\n"))
            return status, json.loads(stream.read(int(headers[b"content-length"])))


@pytest.fixture
def raw():
    clients = []
    yield lambda server: clients.append(Raw(server)) or clients[-1]
    for client in clients:
        client.socket.close()


@pytest.fixture
def until():
    def wait(condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not (value := condition()):
            assert time.monotonic() < deadline
            time.sleep(0.02)
        return value

    return wait


@pytest.fixture
def workers():
    return lambda server: psutil.Process(server.process.pid).children()
