"""Measure `gate serve`: its rate beside an empty endpoint, its memory, and small checks beside a large attachment.

uv run python bench/service.py [REQUESTS]
"""

import base64
import io
import json
import os
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path

import openpyxl
import psutil
from workload import drafts, made_up_terms, prose

CLIENTS = 8
# The installed command, with one more route that takes the same body and does nothing.
SERVER = """
from fastapi import Request, Response
from gate.__main__ import main
from gate.serve.http.routes import router

@router.post("/empty")
async def empty(request: Request):
    await request.body()
    return Response(b"{}", media_type="application/json")

main()
"""


def message(path, **fields):
    body = json.dumps(fields).encode()
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    return head.encode() + b"\r\n\r\n" + body


class Client:
    """It does as little as a client can, since it shares the machine with the server."""

    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port))

    def answer(self):
        head, _, body = self.socket.recv(65536).partition(b"\r\n\r\n")
        size = int(re.search(rb"content-length: (\d+)", head)[1])
        while len(body) < size:
            body += self.socket.recv(65536)
        assert head.startswith(b"HTTP/1.1 200"), body
        return body

    def seconds_for(self, request):
        began = time.perf_counter()
        self.socket.sendall(request)
        self.answer()
        return time.perf_counter() - began


class Server:
    def __init__(self, process):
        self.port = int(re.search(r"listening on .*:(\d+)", process.stderr.readline())[1])
        self.process = psutil.Process(process.pid)

    def cpu(self):
        return sum(sum(each.cpu_times()[:2]) for each in [self.process, *self.process.children()])

    def megabytes(self):
        return [each.memory_info().rss >> 20 for each in [self.process, *self.process.children()]]

    def load(self, requests, count):
        """Keep every client busy. Return the rate, and the CPU time of the server and its workers for each request."""
        clients = [Client(self.port) for _ in range(CLIENTS)]
        began, cpu = time.perf_counter(), self.cpu()
        for number, (client, request) in enumerate(islice(zip(cycle(clients), cycle(requests)), count)):
            if number >= CLIENTS:
                client.answer()
            client.socket.sendall(request)
        for client in clients:
            client.answer()
            client.socket.close()
        return count / (time.perf_counter() - began), (self.cpu() - cpu) / count


def rates(server, loads):
    """The loads take turns, so that other work on the machine falls on all alike."""
    rounds = [[server.load(requests, 1000) for requests in loads.values()] for _ in range(6)][1:]
    medians = [list(map(statistics.median, zip(*results, strict=True))) for results in zip(*rounds, strict=True)]
    empty_rate, empty_cpu = medians[0]
    for name, (rate, cpu) in zip(loads, medians, strict=True):
        print(f"{name}: {rate:,.0f} a second, {rate / empty_rate:.2f} of the empty rate;", end=" ")
        print(f"{cpu * 1e6:.0f} µs of CPU, {cpu / empty_cpu:.1f} times as much")


def beside_an_attachment(server, small):
    book, file = openpyxl.Workbook(write_only=True), io.BytesIO()
    sheet, words = book.create_sheet(), cycle(re.findall(r"[a-z]+", prose()))
    for row in range(30_000):
        sheet.append([row, *(" ".join(islice(words, 4)) for _ in range(5))])
    book.save(file)
    files = {"book.xlsx": file.getvalue(), "photo.jpg": b"\xff\xd8\xff\xe0" + os.urandom(50 << 20)}
    encoded = [{"name": name, "base64": base64.b64encode(data).decode()} for name, data in files.items()]
    large, client = message("/v1/check", text="", files=encoded), Client(server.port)
    alone, beside = [client.seconds_for(small) for _ in range(500)], []
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(Client(server.port).seconds_for, large)
        while not slow.done():
            beside.append(client.seconds_for(small))
    for name, times in (("alone", alone), (f"beside {len(large) >> 20} MB that took {slow.result():.1f} s", beside)):
        median, high = statistics.median(times), statistics.quantiles(times, n=100)[-1]
        print(f"{name}: median {median * 1e3:.1f} ms, 99% {high * 1e3:.1f} ms, longest {max(times) * 1e3:.0f} ms")


def main(count):
    terms = made_up_terms(1000)
    clean, leaking = (drafts(prose(), word) for word in ("and", terms[0]))
    loads = {
        "empty": [message("/empty", text=text) for text in clean],
        "no term": [message("/v1/check", text=text) for text in clean],
        "a term in each": [message("/v1/check", text=text) for text in leaking],
    }
    with tempfile.TemporaryDirectory() as home:
        policy = Path(home, "gate.toml")
        policy.write_text("version = 1\n" + "".join(f'[[terms]]\nmatch = "{term}"\n' for term in terms))
        env = {name: value for name, value in os.environ.items() if not name.startswith(("GATE_", "XDG_"))}
        command = [sys.executable, "-c", SERVER, "serve", "--port", "0", "--policy", policy]
        with subprocess.Popen(command, env=env | {"HOME": home}, stderr=subprocess.PIPE, text=True) as process:
            try:
                rates(server := Server(process), loads)
                mixed = [*loads["no term"], *loads["a term in each"][::10]]
                for done in range(5):
                    if done:
                        server.load(mixed, count // 4)
                    print(f"after {done * count // 4:,} more: MB of the server and each worker {server.megabytes()}")
                beside_an_attachment(server, loads["no term"][0])
            finally:
                process.terminate()


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
