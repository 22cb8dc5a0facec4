"""A real relay, and a real next hop for it, all on loopback."""

import os
import re
import smtplib
import socket
import ssl
import subprocess
import sys
import threading
import time
from collections import defaultdict

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import SMTP, AuthResult

SAM, KIM, ANA = "sam@firm.example", "kim@firm.example", "ana@orla.example"
PASSWORD = "correct-horse-staple"


def mail(body="See you on Friday.", to=KIM, headers=""):
    return f"{headers}From: {SAM}\r\nTo: {to}\r\nSubject: Plans\r\n\r\n{body}\r\n".encode()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return result


def require(present, what):
    if not present:
        (pytest.fail if os.environ.get("GATE_TEST_MAILERS") == "required" else pytest.skip)(f"needs {what}")


class _Server(SMTP):
    line_length_limit = 1 << 20
    command_size_limits = defaultdict(lambda: 1 << 20)  # noqa: RUF012

    def connection_made(self, transport):
        super().connection_made(transport)
        self.event_handler.connections.append(self)

    async def smtp_XFORWARD(self, arg):
        self.event_handler.commands.append(f"XFORWARD {arg}")
        await self.push("250 OK")

    async def smtp_MAIL(self, arg):
        self.event_handler.commands.append(f"MAIL {arg}")
        await super().smtp_MAIL(re.sub(r" (RET|ENVID|AUTH)=\S+", "", arg))

    async def smtp_RCPT(self, arg):
        self.event_handler.commands.append(f"RCPT {arg}")
        await super().smtp_RCPT(re.sub(r" (NOTIFY|ORCPT)=\S+", "", arg))


class Hop(Controller):
    """`on_data` may return a reply in place of accepting the message."""

    def __init__(self, port=None, **options):
        self.messages, self.commands, self.logins, self.connections, self.on_data = [], [], [], [], None
        options = {"authenticator": self.judge, "auth_require_tls": False, "data_size_limit": 0} | options
        super().__init__(self, "127.0.0.1", port or free_port(), server_hostname="hop", ready_timeout=60, **options)

    def factory(self):
        return _Server(self, **self.SMTP_kwargs)

    @property
    def contents(self):
        return [message.content for message in self.messages]

    def drop_connections(self, farewell=b""):
        def drop():
            for connection in self.connections:
                if connection.transport:
                    connection.transport.write(farewell)
                    connection.transport.close()

        self.loop.call_soon_threadsafe(drop)
        wait_until(lambda: not any(connection.transport for connection in self.connections))

    def judge(self, server, session, envelope, mechanism, login):
        self.logins.append((login.login.decode(), session.ssl is not None))
        return AuthResult(success=login.password == PASSWORD.encode(), handled=False, auth_data=login)

    async def auth_XOAUTH2(self, server, args):
        self.logins.append(args[1])
        return AuthResult(success=True)

    async def handle_EHLO(self, server, session, envelope, name, lines):
        session.host_name = name
        return [lines[0], "250-DSN", "250-CHUNKING", "250-XCLIENT ADDR", "250-XFORWARD NAME ADDR HELO", *lines[1:]]

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("gone@"):
            return "550 5.1.1 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if self.on_data and (reply := await self.on_data(server)):
            return reply
        self.messages.append(envelope)
        return f"250 2.0.0 queued as {len(self.messages)}"


class Relay:
    """The installed command, or with `limits` the same program with those lowered."""

    def __init__(self, upstream, *flags, **limits):
        lowered = f"import gate.serve.relay.limits as limits; vars(limits).update({limits})"
        command = [sys.executable, "-c", f"{lowered}; import gate.__main__ as m; m.main()"] if limits else ["gate"]
        arguments = ["relay", "--listen", "127.0.0.1:0", "--upstream", f"127.0.0.1:{upstream}", *map(str, flags)]
        self.process = subprocess.Popen([*command, *arguments], stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.log = ""
        while not (found := re.search(r"listening on 127.0.0.1:(\d+)", self.log)):
            line = self.process.stdout.readline()
            assert line, self.log
            self.log += line.decode()
        self.port = int(found[1])
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        with self.process.stdout as lines:
            for line in lines:
                self.log += line.decode()

    def client(self, trusting=None, **options):
        client = smtplib.SMTP("127.0.0.1", self.port, "desk.firm.example", timeout=120, **options)
        if trusting:
            client.starttls(context=ssl.create_default_context(cafile=trusting))
        client.ehlo()
        return client

    def send(self, content, to=(KIM,), sender=SAM):
        with self.client() as client:
            return send(client, content, to, sender)

    def stop(self):
        self.process.kill()
        self.process.wait()
        self._reader.join()
        return self.log


def begin(client, to=(KIM,), sender=SAM):
    assert client.docmd(f"MAIL FROM:<{sender}>")[0] == 250
    for recipient in to:
        assert client.docmd(f"RCPT TO:<{recipient}>")[0] == 250


def send(client, content, to=(KIM,), sender=SAM):
    begin(client, to, sender)
    code, text = client.data(content)
    return code, text.decode("ascii")
