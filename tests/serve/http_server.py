"""The installed `gate serve`, on a free port of loopback."""

import os
import re
import subprocess
import time

import httpx
import pytest


class Server:
    def __init__(self, arguments, env, errors):
        self._errors = errors
        with errors.open("wb") as file:
            command = ["gate", "serve", "--port", "0", *map(str, arguments)]
            self.process = subprocess.Popen(command, env=os.environ | env, stdout=file, stderr=file)

    def wait_until_ready(self):
        deadline = time.monotonic() + 120
        while not (found := re.search(r"listening on (http://\S+:(\d+))\n", self.output)):
            assert self.process.poll() is None and time.monotonic() < deadline, self.output
            time.sleep(0.05)
        self.url, self.port = found[1], int(found[2])
        self.client = httpx.Client(base_url=self.url, trust_env=False, timeout=120)

    @property
    def output(self):
        return self._errors.read_text("utf-8")

    def check(self, text, headers=None, **fields):
        return self.client.post("/v1/check", json={"text": text, **fields}, headers=headers)

    def stop(self):
        if hasattr(self, "client"):
            self.client.close()
        self.process.terminate()
        try:
            return self.process.wait(60)
        finally:
            self.process.kill()


@pytest.fixture
def serve(tmp_path_factory):
    """`serve(*flags, env={})` starts a server, which has a `url`, an httpx `client` and its `output` so far."""
    servers = []

    def start(*arguments, env=None):
        servers.append(server := Server(arguments, env or {}, tmp_path_factory.mktemp("serve") / "output"))
        server.wait_until_ready()
        return server

    yield start
    for server in servers:
        server.stop()
