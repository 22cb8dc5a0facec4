"""TLS on both sides, logins, who may send, and the flags."""

import base64
import smtplib
import socket
import ssl
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.serve.relay.parts import ANA, KIM, PASSWORD, SAM, mail, send, wait_until

ELSEWHERE = ("--trust", "127.0.0.2")  # so that a client at 127.0.0.1 is a stranger


@pytest.mark.parametrize("mechanism", ["PLAIN", "LOGIN"])
def test_smtplib_with_starttls_and_a_login_on_both_sides(start, start_hop, tls, mechanism):
    hop = start_hop(tls_context=tls.context_for("127.0.0.1"), require_starttls=True)
    relay = start(hop.port, "--tls-cert", tls.cert, "--upstream-ca", tls.ca, *ELSEWHERE)
    with relay.client(tls.ca) as client:
        client.esmtp_features["auth"] = mechanism
        with pytest.raises(smtplib.SMTPAuthenticationError, match="535"):
            client.login("sam", "wrong horse")
        assert client.mail(SAM)[0] == 530
        client.login("sam", PASSWORD)
        assert client.sendmail(SAM, [KIM], mail()) == {}
        assert send(client, mail("Blue Heron"), [ANA])[0] == 554
    assert (hop.contents, hop.logins) == ([mail()], [("sam", True)] * 2)
    assert base64.b64encode(f"\0sam\0{PASSWORD}".encode()).decode() not in relay.stop()


def test_an_oauth_token_is_passed_on(relay, hop):
    token = base64.b64encode(b"user=sam\1auth=Bearer " + b"t" * 3000 + b"\1\1").decode()
    with relay.client() as client:
        assert client.docmd("AUTH", f"XOAUTH2 {token}")[0] == 235
    assert hop.logins == [token]


def test_implicit_tls(start, start_hop, tls):
    hop = start_hop(ssl_context=tls.context_for("127.0.0.1"))
    assert start(hop.port, "--upstream-tls", "implicit", "--upstream-ca", tls.ca).send(mail())[0] == 250
    assert hop.contents == [mail()]


@pytest.mark.parametrize("fault", ["no STARTTLS", "unknown authority", "wrong name"])
def test_a_next_hop_that_cannot_be_verified_gets_nothing(start, start_hop, tls, fault):
    name = "other.example" if fault == "wrong name" else "127.0.0.1"
    hop = start_hop(tls_context=None if fault == "no STARTTLS" else tls.context_for(name))
    flags = ["--upstream-tls", "starttls"] if fault == "unknown authority" else ["--upstream-ca", tls.ca]
    with pytest.raises(smtplib.SMTPConnectError, match=r"421.*(not offer STARTTLS|cannot be trusted)"):
        start(hop.port, *flags).client()
    assert (hop.commands, hop.logins) == ([], [])


def test_tls_is_required_of_a_next_hop_off_loopback(start):
    """Nothing connects to the relay, so it connects to nothing."""
    for upstream, how in [("smtp.firm.example:25", "over"), ("192.0.2.7:25", "over"), ("localhost:25", "with")]:
        assert f"for {upstream} {how} TLS" in start(1, "--upstream", upstream).log


def test_a_next_hop_on_loopback_gets_the_tls_that_it_offers(start, start_hop, tls, monkeypatch):
    hop = start_hop(tls_context=tls.context_for("127.0.0.1"), require_starttls=True)
    monkeypatch.setenv("SSL_CERT_FILE", str(tls.ca))
    with start(hop.port).client() as client:
        client.login("sam", PASSWORD)
        assert send(client, mail())[0] == 250
    assert (hop.contents, hop.logins) == ([mail()], [("sam", True)])


@pytest.mark.parametrize(("insists", "code"), [(False, 250), (True, 421)])
def test_a_next_hop_on_loopback_whose_certificate_is_unknown(start, start_hop, tls, insists, code):
    relay = start(start_hop(tls_context=tls.context_for("127.0.0.1"), require_starttls=insists).port)
    for _ in range(2):
        with relay.client() as client:
            assert client.mail(SAM)[0] == code
    assert relay.stop().count("give --upstream-ca") == 1


def test_a_stranger_can_neither_send_nor_log_in_in_clear(start, hop, tls):
    relay = start(hop.port, "--tls-cert", tls.cert, *ELSEWHERE)
    with relay.client() as client:
        assert set(client.esmtp_features) == {"size", "starttls"}
        commands = [f"MAIL FROM:<{SAM}>", f"RCPT TO:<{ANA}>", "DATA", "AUTH LOGIN", "XFORWARD ADDR=127.0.0.2"]
        assert [client.docmd(command)[0] for command in commands] == [530, 503, 503, 538, 550]
    with relay.client(tls.ca) as client:
        assert [client.docmd(command)[0] for command in commands[:3] + commands[4:]] == [530, 503, 503, 550]
        wrong = base64.b64encode(b"\0sam\0guess").decode()
        assert [client.docmd("AUTH PLAIN", wrong)[0] for _ in range(3)] == [535] * 3
        assert client.getreply()[0] == 421
    assert hop.commands == []
    with relay.client(source_address=("127.0.0.2", 0)) as client:
        assert send(client, mail())[0] == 250


def test_strangers_cannot_hold_the_connections(start, hop):
    relay = start(hop.port, *ELSEWHERE, STRANGERS_PER_ADDRESS=1)
    with relay.client(), pytest.raises(smtplib.SMTPConnectError, match="too many"):
        relay.client()
    with socket.create_connection(("127.0.0.1", start(hop.port, *ELSEWHERE, LOGIN_SECONDS=0.2).port)) as client:
        assert client.makefile().readlines()[-1].startswith("421")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--listen 0.0.0.0:0", "anyone could send through the relay"),
        ("--trust 0.0.0.0/0", "open relay"),
        ("--trust ::/1", "open relay"),
        ("--trust office", "not an address or a network"),
        ("--listen 2525", "--listen takes HOST:PORT"),
        ("--upstream a..b:25", "--upstream takes HOST:PORT"),
        ("--upstream 127.0.0.1:70000", "--upstream takes HOST:PORT"),
        ("--listen 127.0.0.1:1", "the relay's own"),
        ("--listen localhost:1", "the relay's own"),
        ("--tls-cert missing.pem", "missing.pem: no such file"),
        ("--tls-cert bad", "bad: not a PEM certificate"),
        ("--tls-key bad", "needs --tls-cert"),
        ("--upstream-ca bad", "bad: it holds no PEM certificate"),
        ("--policy bad", "bad"),
    ],
)
def test_a_bad_start_is_exit_2(cli, write, flags, cause):
    write("bad", "[[")
    result = cli("relay", "--listen", "127.0.0.1:0", "--upstream", "127.0.0.1:1", *flags.split())
    assert (result.returncode, cause in result.stderr, "Traceback" in result.stderr) == (2, True, False), result.stderr


def test_a_port_in_use_is_exit_2(cli, hop):
    result = cli("relay", "--listen", f"127.0.0.1:{hop.port}", "--upstream", "127.0.0.1:1")
    assert (result.returncode, "cannot listen" in result.stderr) == (2, True)


def test_without_the_extra_the_error_says_what_to_install():
    program = "import sys; sys.modules['aiosmtpd'] = None; import gate.__main__ as m; m.main()"
    result = subprocess.run([sys.executable, "-c", program, "relay", "--upstream", "a:1"], capture_output=True)
    assert (result.returncode, b"presend-gate[relay]" in result.stderr) == (2, True)


@pytest.mark.parametrize("handshake", ["garbage", "dropped", "stalled"])
def test_a_failed_handshake_frees_its_connection(start, hop, tls, handshake):
    relay = start(hop.port, "--tls-cert", tls.cert, CONNECTIONS=1, IDLE_SECONDS=1 if handshake == "stalled" else 300)

    def starting_tls():
        with suppress(smtplib.SMTPException):  # on a busy machine, the short limit may strike sooner
            client = relay.client()
            return client.docmd("STARTTLS")[0] == 220 and client

    client = wait_until(starting_tls)
    if handshake == "garbage":
        client.send(f"AUTH PLAIN {PASSWORD}\r\n")
    if handshake == "dropped":
        client.close()
    wait_until(lambda: not any(connection.transport for connection in hop.connections))
    client.close()
    with socket.create_connection(("127.0.0.1", relay.port)) as another:
        assert another.recv(1000).startswith((b"220", b"421 4.4.2"))  # not "too many connections"


def test_nothing_said_before_starttls_counts_after_it(start, hop, tls):
    with start(hop.port, "--tls-cert", tls.cert).client() as client:
        client.login("sam", PASSWORD)
        client.send(f"STARTTLS\r\nEHLO a\r\nMAIL FROM:<{ANA}>\r\n")
        assert client.getreply()[0] == 220
        client.sock = ssl.create_default_context(cafile=tls.ca).wrap_socket(client.sock, server_hostname="127.0.0.1")
        client.file = None
        assert client.mail(SAM)[0] == 503
        client.ehlo()
        assert send(client, mail())[0] == 250
        assert [bool(one.session.authenticated) for one in hop.connections if one.transport] == [False]
    assert hop.commands[0] == f"MAIL FROM:<{SAM}>"
