"""Time what `gate relay` adds to a 50 KB mail, and what a mail with a 50 MB attachment does to the others.

uv run python bench/relay.py [CASES]
"""

import itertools
import os
import random
import re
import smtplib
import socket
import statistics
import subprocess
import sys
import tempfile
import textwrap
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from email.message import EmailMessage
from email.policy import SMTP
from pathlib import Path

import psutil
from workload import made_up_terms, prose

ROUNDS = 200
# A next hop that costs next to nothing, so that neither figure is mostly its own time.
SINK = r"""
import socketserver
class Sink(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 sink\r\n")
        for line in self.rfile:
            if line.upper() == b"QUIT\r\n":
                return self.wfile.write(b"221 Bye\r\n")
            if line.upper() == b"DATA\r\n":
                self.wfile.write(b"354 Go on\r\n")
                tail = b""
                while tail != b"\r\n.\r\n":
                    tail = (tail + self.rfile.read1(1 << 20))[-5:]
            self.wfile.write(b"250 OK\r\n")
server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Sink)
server.handle_error = lambda *_: None
print(server.server_address[1], flush=True)
server.serve_forever()
"""


def mail(text, attachment=None):
    message = EmailMessage(SMTP)
    message["From"], message["To"], message["Subject"] = "sam@firm.example", "ana@orla.example", "Report"
    message.set_content(text)
    if attachment:
        message.add_attachment(attachment, "application", "octet-stream", filename="scan.bin")
    return message.as_bytes()


def send(port, content):
    """Return the milliseconds from connecting to QUIT. Anything but a 250 raises."""
    start = time.perf_counter()
    with smtplib.SMTP("127.0.0.1", port, "bench") as client:
        client.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        client.sendmail("sam@firm.example", ["ana@orla.example"], content)
    return (time.perf_counter() - start) * 1000


def send_large(port):
    content = mail("The scan.", random.Random(17).randbytes(50 << 20))
    return len(content), send(port, content) / 1000


def spread(times):
    return f"median {statistics.median(times):.1f} ms, 95th percentile {statistics.quantiles(times, n=20)[-1]:.1f} ms"


def cpu_of(relay):
    return sum(relay.cpu_times()[:2]), sum(sum(worker.cpu_times()[:2]) for worker in relay.children())


def measure(direct, relayed, relay, text):
    starts = random.Random(17).choices(range(len(text) - 50_000), k=ROUNDS)
    mails = [mail(textwrap.fill(text[start : start + 50_000], 76)) for start in starts]
    send(relayed, mail(text[:2000]))
    before, added = cpu_of(relay), {}
    for content in mails:
        with suppress(smtplib.SMTPDataError):  # a made-up term can be a real word
            added[content] = send(relayed, content) - send(direct, content)
    own, checks = ((after - earlier) / ROUNDS * 1000 for earlier, after in zip(before, cpu_of(relay), strict=True))
    mails = list(added)
    print(f"added to {len(mails)} mails of {len(mails[0]):,} bytes: {spread(added.values())}")
    print(f"CPU for each: {own:.1f} ms to relay it, and {checks:.1f} ms to check it")

    with ProcessPoolExecutor(1) as pool:  # in a thread, smtplib's own work on it would hold up the small ones
        large = pool.submit(send_large, relayed)
        beside = [send(relayed, one) for one in itertools.takewhile(lambda _: not large.done(), itertools.cycle(mails))]
    print("a mail of {:,} bytes: {:.1f} s".format(*large.result()))
    print(f"{len(beside)} small mails meanwhile took {spread(beside)}, longest {max(beside):.0f} ms")


def main():
    text = prose(*sys.argv[1:])
    with tempfile.TemporaryDirectory() as folder:
        policy = Path(folder, "gate.toml")
        policy.write_text("version = 1\n" + "".join(f'[[terms]]\nmatch = "{term}"\n' for term in made_up_terms(10_000)))
        home = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")} | {"HOME": folder}
        sink = subprocess.Popen([sys.executable, "-c", SINK], stdout=subprocess.PIPE)
        direct = int(sink.stdout.readline())
        flags = ["--listen", "127.0.0.1:0", "--upstream", f"127.0.0.1:{direct}", "--policy", policy]
        relay = psutil.Popen([sys.executable, "-m", "gate", "relay", *flags], stderr=subprocess.PIPE, env=home)
        try:
            relayed = int(re.search(rb":(\d+),", relay.stderr.readline())[1])
            threading.Thread(target=relay.stderr.read, daemon=True).start()
            measure(direct, relayed, relay, text)
        finally:
            for process in (relay, sink):
                process.terminate()
                process.wait()


if __name__ == "__main__":
    main()
