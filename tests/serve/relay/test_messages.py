"""What is checked, what arrives, and what the sender is told."""

import random
import re

import pytest

from gate.serve.relay.verdict import is_server
from gate.serve.relay.wire import Path, Reply, content_of
from tests.serve.relay.parts import ANA, KIM, SAM, begin, mail, send

LEAK = "Blue Heron is late."
FLAGGED = "See ~/notes/plan.md for more."


def test_clean_messages_arrive_byte_for_byte_on_one_connection(relay, hop):
    bodies = [".", "..", ".a\r\n.\r\n..\r\n", "a.\r\n.", "x " * 150_000, "Çağrı، سلام", "a\nb\rc \t", "\r\n\r\n"]
    contents = [*map(mail, bodies), mail() + b"caf\xe9\r\n", b"\r\n", b".\r\n"]
    with relay.client() as client:
        for number, content in enumerate(contents, 1):
            assert send(client, content) == (250, f"2.0.0 queued as {number}")
        begin(client)
        assert client.docmd("DATA")[0] == 354
        assert client.docmd(".")[0] == 250
    assert hop.contents == [*contents, b""]


def test_a_block_leaves_nothing_and_says_what_to_change(relay, hop, cli):
    with relay.client() as client:
        code, text = send(client, mail(LEAK, ANA), [ANA])
        assert (code, hop.messages) == (554, [])
        assert text.startswith("5.7.1 gate blocked this message")
        assert '"Blue Heron"' in text and 'write "the billing migration" instead' in text
        assert send(client, mail(LEAK))[0] == 250
    assert [message.rcpt_tos for message in hop.messages] == [[KIM]]
    assert "message 1 from 127.0.0.1 for 1 recipient: blocked: term" in relay.stop()
    assert "term" in cli("log").stdout


def test_readers_are_the_envelope_and_the_headers(relay, hop):
    routed = ["ana%orla.example@firm.example", "orla!ana@firm.example", f'"{ANA}"@firm.example', f"@orla.example:{KIM}"]
    for blind in [ANA, "postmaster", *routed]:
        assert relay.send(mail(LEAK), [KIM, blind])[0] == 554, blind
    assert relay.send(mail(LEAK, ANA), [KIM])[0] == 554
    code, text = relay.send(mail(to=ANA), [ANA], "blue-heron@firm.example")
    assert (code, "envelope sender" in text, hop.messages) == (554, True, [])


def test_a_recipient_that_the_next_hop_refuses_is_refused_to_the_client(relay, hop):
    with relay.client() as client:
        refused = client.sendmail(SAM, ["gone@orla.example", KIM], mail(LEAK))
    assert refused == {"gone@orla.example": (550, b"5.1.1 No such user")}
    assert hop.messages[0].rcpt_tos == [KIM]


def test_the_envelope_goes_on_as_it_came(relay, hop):
    commands = [
        "XFORWARD NAME=desk ADDR=192.0.2.7",
        "MAIL FROM:<> BODY=8BITMIME SMTPUTF8 RET=HDRS ENVID=MixedCase",
        "RCPT TO:<çağrı@firm.example> NOTIFY=SUCCESS,FAILURE ORCPT=rfc822;Kim@firm.example",
        'RCPT TO:<"kim lee"@firm.example>',
    ]
    with relay.client() as client:
        assert set(client.esmtp_features) == {"size", "8bitmime", "smtputf8", "dsn", "auth", "xforward"}
        client.command_encoding = "utf-8"
        assert [client.docmd(command)[0] for command in commands] == [250] * 4
        assert client.data(mail())[0] == 250
    assert hop.commands == commands


def test_only_what_the_next_hop_can_do_is_offered(start, start_hop):
    with start(start_hop(enable_SMTPUTF8=False, data_size_limit=5000).port).client() as client:
        assert (client.has_extn("smtputf8"), client.esmtp_features["size"]) == (False, "5000")
        assert client.mail(SAM, ["SIZE=6000"])[0] == 552


def test_a_message_cannot_hide_another_behind_a_false_end(relay, hop):
    with relay.client() as client:
        for end in (b"\n.\n", b"\n.\r\n", b"\r\n.\n", b"\r.\r", b"\r.\r\n", b"\r\n\0.\r\n"):
            begin(client)
            assert client.docmd("DATA")[0] == 354
            client.send(mail() + b"a" + end + f"MAIL FROM:<>\r\nRCPT TO:<{ANA}>\r\nDATA\r\n{LEAK}\r\n.\r\n".encode())
            code, text = client.getreply()
            assert (code, b"end every line with CRLF" in text) == (554, True)
    assert hop.messages == []


def test_bad_commands_are_refused_and_never_passed_on(relay, hop):
    with relay.client() as client:
        for line, code in [
            (b"DATA", 503),
            (b"RCPT TO:<kim@firm.example>", 503),
            (b"MAIL", 501),
            (b"MAIL FROM:<a@b\rRSET>", 501),
            (b"MAIL FROM:<\xff@b>", 501),
            (b"MAIL FROM:<a@b> BODY=BINARYMIME", 501),
            (b"MAIL FROM:<a@b> SIZE=" + b"9" * 5000, 552),
            (b"MAIL FROM:<" + b"a" * 200_000 + b">", 500),
            (b"XFORWARD A=b\rRSET", 503),
            (b"XCLIENT ADDR=192.0.2.7", 500),
            (b"BDAT 5 LAST", 500),
            (b"POST / HTTP/1.1", 421),
        ]:
            client.send(line + b"\r\n")
            assert client.getreply()[0] == code, line[:40]
    assert hop.commands == []


def test_a_server_in_front_is_told_the_place_but_not_the_words(start, hop):
    passed_on = mail(LEAK, ANA, "DKIM-Signature: v=1;\r\n d=firm.example\r\nReceived: from desk\r\n")
    relay = start(hop.port)
    code, text = relay.send(passed_on, [ANA])
    assert (code, "body, line 1, column 1" in text, "heron" in text.lower()) == (554, True, False)
    assert "Blue Heron" in relay.send(mail(f"Received: today\r\n{LEAK}", ANA), [ANA])[1]
    assert "Blue Heron" in start(hop.port, "--quote").send(passed_on, [ANA])[1]
    assert "Heron" not in start(hop.port, "--no-quote").send(mail(LEAK, ANA), [ANA])[1]


def test_a_server_that_strips_received_headers_is_still_a_server(relay):
    code, text = relay.send(mail(LEAK, ANA), [ANA], sender="")
    assert (code, "heron" in text.lower()) == (554, False)
    clients = [("192.0.2.7", False), ("192.0.2.7", True), ("::1", False)]
    assert [is_server(peer, SAM, has_login=login) for peer, login in clients] == [True, False, False]


def test_a_refusal_stays_one_bounded_reply_whatever_the_draft_holds(relay):
    part = "--b\r\nContent-Disposition: attachment; filename*=utf-8''{}%0D%0A250%20OK%1B{}.txt\r\n\r\n{}\r\n"
    parts = "".join(part.format(number, "%D8%B3" * 60, f"{LEAK} [Your Name]") for number in range(40))
    content = mail(f"{parts}--b--", ANA, "Content-Type: multipart/mixed; boundary=b\r\n")
    with relay.client() as client:
        code, text = send(client, content, [ANA])
        assert (code, "250 OK" in text, client.rset()) == (554, True, (250, b"2.0.0 OK"))
    assert len(text.split("\n")) <= 30
    assert all(re.fullmatch(r"5\.7\.1 [ -~]{1,500}", line) for line in text.split("\n"))


def test_a_flag_is_logged_without_text_and_blocked_under_strict(start, hop):
    relay = start(hop.port)
    assert relay.send(mail(FLAGGED), [ANA])[0] == 250
    log = relay.stop()
    assert "handed on; flagged: reference.local-path (1)" in log and "plan.md" not in log
    assert start(hop.port, "--strict").send(mail(FLAGGED), [ANA])[0] == 554
    assert len(hop.messages) == 1


def test_a_message_that_cannot_be_read_is_451(relay, hop):
    nested = b"Content-Type: message/rfc822\r\n\r\n" * 300 + mail()
    code, text = relay.send(nested)
    assert (code, "could not check" in text, hop.messages) == (451, True, [])


def test_the_policy_is_followed_and_a_broken_one_stops_all_mail(relay, hop, policy):
    good = policy.read_text()
    assert relay.send(mail("Amber Kestrel"), [ANA])[0] == 250
    policy.write_text(good + '[[terms]]\nmatch = "Amber Kestrel"\n')
    assert relay.send(mail("Amber Kestrel"), [ANA])[0] == 554
    policy.write_text(good + "[[terms")
    code, text = relay.send(mail())
    assert (code, "gate.toml" in text) == (451, False)
    policy.write_text(good)
    assert relay.send(mail())[0] == 250
    assert len(hop.messages) == 2 and "gate.toml" in relay.stop()


def test_stuffing_is_undone_for_any_lines():
    rng = random.Random(17)
    for _ in range(2000):
        lines = ["".join(rng.choices(".a ", k=rng.randrange(4))).encode() + b"\r\n" for _ in range(rng.randrange(5))]
        stuffed = b"".join(b"." * line.startswith(b".") + line for line in lines)
        assert content_of(stuffed + b".\r\n") == b"".join(lines)


@pytest.mark.parametrize(
    ("argument", "passed_on"),
    [("to: <a@b>  X=y", "<a@b> X=y"), ("TO:a@b", "<a@b>"), ('TO:<"a> b"@c>', '<"a> b"@c>'), ("TO:<a@b><c@d>", "None")],
)
def test_paths(argument, passed_on):
    assert str(Path.parse("TO", argument)) == passed_on


def test_a_reply_of_the_next_hop_stays_text():
    assert str(Reply(550, ("a\r250 b", "ç"))) == "550-a\\r250 b\r\n550 \\xe7"
