"""Whatever fails, a 250 means that the next hop has the message, and nothing unchecked reaches it."""

import asyncio
import random
import smtplib
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import psutil
import pytest

from tests.serve.relay.parts import ANA, KIM, PASSWORD, begin, mail, send, wait_until


def workers_of(relay):
    return psutil.Process(relay.process.pid).children()


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_killing_the_relay_never_loses_an_accepted_message(start, hop):
    rng, accepted, sent = random.Random(17), set(), set()

    async def slowly(_):
        await asyncio.sleep(0.003)

    def keep_sending(relay, name):
        with suppress(OSError), relay.client() as client:
            for number in range(1_000_000):
                leaks = number % 4 == 3
                content = mail(f"{name} {number} {'Blue Heron' * leaks}\r\n" + "More words.\r\n" * 500, ANA)
                sent.update([] if leaks else [content])
                if send(client, content, [ANA])[0] == 250:
                    accepted.add(content)

    hop.on_data = slowly
    for turn in range(8):
        relay, before = start(hop.port), len(accepted)
        with ThreadPoolExecutor() as pool:
            senders = [pool.submit(keep_sending, relay, f"{turn} {name}") for name in "ab"]
            wait_until(lambda before=before: len(accepted) > before)
            workers = workers_of(relay)
            threading.Event().wait(rng.uniform(0, 0.2))
            relay.stop()
        assert [sender.result() for sender in senders] == [None, None]
        wait_until(lambda workers=workers: all(map(has_ended, workers)))
    assert accepted <= set(hop.contents) <= sent
    assert len(hop.contents) == len(set(hop.contents))


@pytest.mark.parametrize("fault", ["452 4.3.1 Disk full", "554 5.7.1 Spam", "dies", "hangs", "354 What", "hello"])
def test_only_the_next_hops_250_is_a_250(start, hop, fault):
    async def misbehave(server):
        if fault == "dies":
            server.transport.abort()
        if fault in ("dies", "hangs"):
            await asyncio.Event().wait()
        return fault

    hop.on_data = misbehave
    relay = start(hop.port, DELIVERY_SECONDS=1 if fault == "hangs" else 60)
    code, text = relay.send(mail())
    assert f"{code} {text}".startswith(fault if fault[0] in "45" else "421 4.4.0 gate: the next hop")
    assert len([command for command in hop.commands if command.startswith("MAIL")]) == 1  # it is never sent twice
    [line] = [line for line in relay.stop().splitlines() if "message 1 from" in line]
    assert ("may have been delivered" in line, "may have been delivered" in text) == (code == 421, code == 421)


def test_a_client_that_leaves_before_the_answer_is_logged_with_what_became_of_its_message(relay, hop):
    arrived = threading.Event()

    async def hang(_):
        arrived.set()
        await asyncio.Event().wait()

    hop.on_data = hang
    for number, (end, fate) in enumerate([(b"", "nothing was sent"), (b".\r\n", "may have been delivered")], 1):
        with closing(relay.client()) as client:
            begin(client)
            client.docmd("DATA")
            client.send(mail() + end)
            assert not end or arrived.wait(60)
        wait_until(lambda number=number: f"message {number} from" in relay.log)
        assert relay.log.endswith(f"{fate}\n")


def test_a_dead_or_silent_next_hop_is_421_until_it_is_back(start, start_hop):
    with socket.socket() as held:  # so that no other program takes the port meanwhile
        held.bind(("127.0.0.1", 0))
        relay = start(port := held.getsockname()[1])
        with pytest.raises(smtplib.SMTPConnectError, match=r"421.*cannot be reached"):
            relay.client()
        held.listen()
        with pytest.raises(smtplib.SMTPConnectError, match="did not answer"):
            start(port, REPLY_SECONDS=0.2).client()
    start_hop(port=port)
    assert relay.send(mail())[0] == 250


@pytest.mark.parametrize("farewell", [b"", b"421 4.4.2 Idle\r\n", b"451 4.7.0 Timeout waiting for input\r\n"])
def test_a_next_hop_that_idles_out_gets_the_login_and_envelope_again(relay, hop, farewell):
    with relay.client() as client:
        client.login("sam", PASSWORD)
        hop.drop_connections(farewell)
        client.noop()
        begin(client, [KIM, ANA])
        hop.drop_connections(farewell)
        assert client.data(mail())[0] == 250
    assert ([message.rcpt_tos for message in hop.messages], len(hop.logins)) == ([[KIM, ANA]], 3)


def test_a_recipient_refused_on_the_second_asking_fails_the_whole_message(relay, hop):
    async def refuse(*_):
        return "550 5.1.1 No such user"

    with relay.client() as client:
        begin(client)
        hop.handle_RCPT = refuse
        hop.drop_connections()
        code, text = client.data(mail())
        assert (code, b"nothing was sent" in text) == (421, True)
    assert hop.messages == []


def test_a_client_that_drops_delivers_nothing_and_frees_its_room(start, hop):
    relay = start(hop.port, LARGE_BYTES=10, HELD_BYTES=3000)
    content = mail("Words.\r\n" * 200)
    client = relay.client()
    begin(client)
    client.docmd("DATA")
    client.send(content)
    assert relay.send(content)[0] == 452
    client.close()
    wait_until(lambda: not any(connection.transport for connection in hop.connections))
    assert relay.send(content)[0] == 250
    assert hop.contents == [content]


def test_limits_on_size_recipients_connections_and_idling(start, hop):
    content = mail("Words.\r\n" * 20_000)
    relay = start(hop.port, MESSAGE_BYTES=len(content), RECIPIENTS=1, CONNECTIONS=1)
    with relay.client() as client:
        with pytest.raises(smtplib.SMTPConnectError, match="too many connections"):
            relay.client()
        assert send(client, b"X" + content)[0] == 552
        begin(client)
        assert (client.rcpt(ANA)[0], client.data(content)[0]) == (452, 250)
    assert hop.contents == [content]
    with socket.create_connection(("127.0.0.1", start(hop.port, IDLE_SECONDS=0.2).port)) as client:
        assert client.makefile().readlines()[-1].startswith("421")


def test_a_large_message_in_hand_holds_up_no_other_and_its_worker_may_die(start, hop):
    relay = start(hop.port, LARGE_BYTES=1000)
    [worker] = workers_of(relay)
    content = mail("Words.\r\n" * 500)
    assert relay.send(content)[0] == 250  # it gets a second worker, and the next large one takes the first
    worker.suspend()
    with relay.client() as large:
        try:
            begin(large)
            large.docmd("DATA")
            large.send(content + b".\r\n")
            assert relay.send(mail())[0] == 250
        finally:
            worker.kill()
        assert large.getreply()[0] == 451
    assert hop.contents == [content, mail()]


def test_a_check_past_its_time_is_451_and_is_stopped(start, hop):
    relay = start(hop.port, CHECK_SECONDS=0.2)
    [worker] = workers_of(relay)
    worker.suspend()
    code, text = relay.send(mail())
    assert (code, "took more than" in text, has_ended(worker), hop.messages) == (451, True, True, [])


def test_a_new_worker_misses_a_policy_that_has_vanished(relay, hop, policy):
    [worker] = workers_of(relay)
    worker.kill()
    wait_until(lambda: not worker.is_running())
    policy.unlink()
    assert [relay.send(mail("Blue Heron"), [ANA])[0] for _ in range(2)] == [451, 451]
    assert "vanished" in relay.stop()


def test_sigterm_finishes_the_message_in_hand(relay, hop):
    with closing(relay.client()) as idle, closing(relay.client()) as busy:  # QUIT is awaited for only a second
        begin(busy)
        for process in (relay.process, *workers_of(relay)):  # as systemd does
            process.terminate()
        assert idle.getreply()[0] == 421
        with pytest.raises(ConnectionRefusedError):
            relay.client()
        assert busy.data(mail())[0] == 250
    assert (relay.process.wait(60), hop.contents) == (0, [mail()])


def test_a_second_signal_does_not_wait(relay, hop):
    with relay.client() as busy:
        begin(busy)
        relay.process.terminate()
        wait_until(lambda: "stopping" in relay.log)
        relay.process.terminate()
        assert busy.getreply()[0] == 421
    assert (relay.process.wait(60), hop.messages) == (0, [])
