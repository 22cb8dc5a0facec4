"""msmtp as the client, and Postfix in front."""

import os
import shutil
import smtplib
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.serve.relay.parts import ANA, KIM, PASSWORD, SAM, free_port, mail, require, send, wait_until

POSTFIX = shutil.which("postfix", path="/usr/sbin:/usr/local/sbin")
# An instance of its own. It looks up no name, and every route leads to `relayhost`.
MAIN = """
compatibility_level = 3.6
queue_directory = {folder}/queue
data_directory = {folder}/data
maillog_file_prefixes = {folder}
maillog_file = {folder}/log
myhostname = mx.firm.example
inet_interfaces = 127.0.0.1
inet_protocols = ipv4
mynetworks = 127.0.0.0/8
mydestination =
alias_maps =
alias_database =
local_recipient_maps =
local_header_rewrite_clients =
smtpd_peername_lookup = no
smtp_dns_support_level = disabled
relayhost = [127.0.0.1]:{relayhost}
"""
MASTER = """
127.0.0.1:{front} inet n - n - 20 smtpd {options}
127.0.0.1:{back} inet n - n - - smtpd -o smtpd_authorized_xforward_hosts=127.0.0.0/8
cleanup unix n - n - 0 cleanup
qmgr unix n - n 300 1 qmgr
rewrite unix - - n - - trivial-rewrite
bounce unix - - n - 0 bounce
defer unix - - n - 0 bounce
trace unix - - n - 0 bounce
proxymap unix - - n - - proxymap
smtp unix - - n - - smtp
error unix - - n - - error
retry unix - - n - - error
anvil unix - - n - 1 anvil
scache unix - - n - 1 scache
postlog unix-dgram n - n - 1 postlogd
"""


def test_msmtp_with_starttls_and_a_login(start, start_hop, tls, write):
    require(shutil.which("msmtp"), "msmtp")
    hop = start_hop(tls_context=tls.context_for("127.0.0.1"), require_starttls=True)
    relay = start(hop.port, "--tls-cert", tls.cert, "--upstream-ca", tls.ca)

    def msmtp(content, *to, password=PASSWORD):
        settings = f"host 127.0.0.1\nport {relay.port}\nfrom {SAM}\ntls on\ntls_trust_file {tls.ca}\n"
        path = write("msmtprc", f"account default\n{settings}auth on\nuser sam\npassword {password}\n")
        path.chmod(0o600)
        return subprocess.run(["msmtp", "-C", path, *to], input=content, capture_output=True, timeout=120)

    clean = mail(".\r\n..Çağrı", headers="Date: Mon, 4 Jan 2027 09:00:00 +0000\r\nMessage-ID: <1@firm.example>\r\n")
    assert msmtp(clean, KIM).returncode == 0
    blocked = msmtp(mail("Blue Heron is late."), KIM, ANA)
    assert (blocked.returncode, b'write "the billing migration" instead' in blocked.stderr) == (69, True)
    assert b"No such user" in msmtp(clean, KIM, "gone@firm.example").stderr
    assert b"535" in msmtp(clean, KIM, password="wrong").stderr
    assert (hop.contents, set(hop.logins)) == ([clean], {("sam", True)})


@pytest.fixture
def postfix():
    require(POSTFIX and os.geteuid() == 0, "Postfix, and root to start it")
    folder = Path(tempfile.mkdtemp(prefix="gate-postfix-"))  # its own user cannot enter pytest's folders
    folder.chmod(0o755)
    for name in ("etc", "queue"):
        (folder / name).mkdir()

    def listens(port):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    def start_postfix(relayhost, back, options=""):
        front = free_port()
        (folder / "etc/main.cf").write_text(MAIN.format(folder=folder, relayhost=relayhost))
        (folder / "etc/master.cf").write_text(MASTER.format(front=front, back=back, options=options))
        for path in (folder / "etc").iterdir():
            os.utime(path, (0, 0))  # Postfix waits for a file that is new
        started = subprocess.run([POSTFIX, "-c", folder / "etc", "start"], capture_output=True, timeout=120)
        assert started.returncode == 0, (started.stderr, (folder / "log").read_text())
        wait_until(lambda: listens(front))
        return lambda: smtplib.SMTP("127.0.0.1", front, "desk.firm.example", timeout=120), folder / "log"

    yield start_postfix
    subprocess.run([POSTFIX, "-c", folder / "etc", "stop"], capture_output=True, timeout=120)
    shutil.rmtree(folder)


def test_as_the_before_queue_filter_of_postfix(postfix, start, hop):
    relay = start(back := free_port())
    connect, log = postfix(hop.port, back, f"-o smtpd_proxy_filter=127.0.0.1:{relay.port}")
    with connect() as client:
        client.ehlo()
        code, text = send(client, mail("Blue Heron is late."), [KIM, ANA])
        assert (code, "body, line 1, column 1" in text) == (554, True)
        clean = mail(".\r\nÇağrı, Blue Heron is late.")
        client.sendmail(SAM, [KIM], clean, ["BODY=8BITMIME", "ENVID=Mixed"], ["NOTIFY=NEVER"])
        wait_until(lambda: hop.messages)
        relay.stop()
        assert (client.mail(SAM)[0], client.rcpt(KIM)[0]) == (250, 451)
    [arrived] = hop.contents
    assert arrived.startswith(b"Received:") and arrived.endswith(clean)
    assert "ENVID=Mixed" in hop.commands[0] and "NOTIFY=NEVER" in hop.commands[1]
    assert "orig_client=" in log.read_text() and "heron" not in log.read_text().lower()


def test_as_the_outbound_gateway_of_postfix(postfix, start, hop):
    connect, log = postfix(start(hop.port).port, free_port())
    with connect() as client:
        client.sendmail(SAM, [ANA], mail("Blue Heron is late.", ANA))
        client.sendmail(SAM, [ANA], mail(to=ANA))
    wait_until(lambda: len(hop.messages) == 2)
    arrived = {message.rcpt_tos[0]: message.content for message in hop.messages}
    assert arrived[ANA].endswith(mail(to=ANA))
    assert b"gate blocked this message" in arrived[SAM]
    assert "heron" not in log.read_text().lower()
