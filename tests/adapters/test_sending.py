"""The send wrappers, against a real SMTP server on loopback."""

import asyncio
import dataclasses
import inspect
import io
import logging
import shutil
import smtplib
import socket
import ssl
import subprocess
import sys
from email.message import EmailMessage
from pathlib import Path

import django
import pytest
from aiosmtpd.controller import Controller
from django.conf import settings
from django.core import mail
from django.test import override_settings

import gate
from gate.adapters.decorator import guard
from gate.errors import UsageError
from gate.smtp import SMTP, SMTP_SSL

POLICY = """version = 1
[audiences.team]
addresses = ["*@mill.example"]
handles = ["slack:C1"]
reads = ["shared/internal"]
[[terms]]
id = "kestrel"
match = "Amber Kestrel"
[[terms]]
match = "Wagtail"
action = "flag"
"""
ADA, CY, CLIENT = "ada@mill.example", "cy@mill.example", "bo@client.example"
LEAK = "The Amber Kestrel plan"


@pytest.fixture(autouse=True)
def policy(write, monkeypatch):
    monkeypatch.setenv("GATE_POLICY", str(path := write("policy.toml", POLICY)))
    return path


class Server:
    def __init__(self, **options):
        self.heard, self.messages = [], []
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.address = probe.getsockname()
        self._controller = Controller(self, *self.address, **options)

    def __enter__(self):
        self._controller.start()
        return self

    def __exit__(self, *_):
        self._controller.stop()

    async def handle_MAIL(self, server, session, envelope, address, options):
        self.heard.append(address)
        envelope.mail_from = address
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.messages.append((envelope.rcpt_tos, envelope.content))
        return "250 OK"


@pytest.fixture
def server():
    with Server() as running:
        yield running


def letter(body, **headers):
    message = EmailMessage()
    for name, value in {"From": ADA, "To": CY, "Subject": "Plans", **headers}.items():
        message[name] = value
    message.set_content(body)
    return message


def test_a_clean_message_arrives_as_smtplib_would_send_it(server):
    for client in (smtplib.SMTP, SMTP):
        with client(*server.address) as connection:
            connection.send_message(letter("Grüße\n.\nAda", Bcc=CLIENT))
    assert server.messages[0] == server.messages[1]
    assert server.messages[1][0] == [CY, CLIENT]


@pytest.mark.parametrize(
    "send",
    [
        lambda smtp: smtp.send_message(letter(LEAK, Cc=CLIENT)),
        lambda smtp: smtp.send_message(letter(LEAK, Bcc=CLIENT)),
        lambda smtp: smtp.send_message(letter(LEAK), to_addrs=[CLIENT]),
        lambda smtp: smtp.send_message(
            letter(LEAK, **{"Resent-Date": "Mon, 1 Mar 2027 10:00 +0000", "Resent-To": CLIENT})
        ),
        lambda smtp: smtp.sendmail(ADA, CLIENT, letter(LEAK).as_string()),
        lambda smtp: smtp.sendmail(ADA, iter([CY, f"Bo <{CLIENT}>"]), LEAK),
        lambda smtp: smtp.sendmail(ADA, ["team"], LEAK.encode()),
    ],
)
def test_a_blocked_message_leaves_nothing_at_the_server(server, send):
    with SMTP(*server.address) as smtp:
        with pytest.raises(gate.Blocked) as blocked:
            send(smtp)
        assert (server.heard, server.messages) == ([], [])
        assert smtp.last_report is blocked.value.report
        assert "Kestrel" not in str(blocked.value)
        smtp.send_message(letter(LEAK))
    assert [recipients for recipients, _ in server.messages] == [[CY]]


def test_data_sent_step_by_step_is_checked_too(server):
    with SMTP(*server.address) as smtp:
        smtp.ehlo()
        smtp.mail(ADA)
        smtp.rcpt(CLIENT)
        with pytest.raises(gate.Blocked):
            smtp.data(letter(LEAK).as_bytes())
    assert server.messages == []


def test_a_broken_policy_sends_nothing(server, policy):
    policy.write_text("version = ")
    with SMTP(*server.address) as smtp, pytest.raises(gate.GateError):
        smtp.send_message(letter("Hello"))
    assert server.heard == []


def test_flags_are_logged_without_their_text_or_handed_over_or_block(server, caplog):
    flagged, reports = letter("Wagtail", To=CLIENT), []
    with SMTP(*server.address) as smtp:
        smtp.send_message(flagged)
    with SMTP(*server.address, on_flag=reports.append) as smtp:
        smtp.send_message(flagged)
    with SMTP(*server.address, strict=True) as smtp, pytest.raises(gate.Blocked):
        smtp.send_message(flagged)
    logged = [record.getMessage() for record in caplog.records if record.name == "gate"]
    assert logged == ["draft flagged: term in 'body', line 1: a protected term"]
    assert ([report.findings[0].text for report in reports], len(server.messages)) == (["Wagtail"], 2)


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")
def test_the_tls_client_checks_too():
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=test"
    )
    subprocess.run([*command.split(), "-addext", "subjectAltName=IP:127.0.0.1"], check=True, capture_output=True)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain("cert", "key")
    trust = ssl.create_default_context(cafile="cert")
    with Server(ssl_context=context) as server, SMTP_SSL(*server.address, context=trust) as smtp:
        with pytest.raises(gate.Blocked):
            smtp.send_message(letter(LEAK, Bcc=CLIENT))
        smtp.send_message(letter(LEAK))
    assert isinstance(smtp, smtplib.SMTP_SSL)
    assert [recipients for recipients, _ in server.messages] == [[CY]]


@pytest.fixture
def configured():
    if not settings.configured:
        settings.configure(SECRET_KEY="unused")
        django.setup()


@pytest.mark.skipif(django.VERSION < (6, 1), reason="MAILERS came with Django 6.1")
def test_django_mailers_pass_their_options_to_the_gate_and_the_real_backend(configured, server):
    options = {"host": server.address[0], "port": server.address[1], "strict": True}
    with override_settings(MAILERS={"default": {"BACKEND": "gate.django.EmailBackend", "OPTIONS": options}}):
        with pytest.raises(gate.Blocked):
            mail.send_mail("Hi", "Wagtail", ADA, [CLIENT])
        mail.send_mail("Hi", LEAK, ADA, [CY])
    assert [recipients for recipients, _ in server.messages] == [[CY]]


def test_a_blocked_error_mail_is_logged_and_dropped(configured, server, caplog):
    from django.utils.log import AdminEmailHandler

    host, port = server.address
    mailer = {
        "EMAIL_BACKEND": "gate.django.EmailBackend",
        "EMAIL_HOST": host,
        "EMAIL_PORT": port,
        "ADMINS": [("", CLIENT)],
    }
    if django.VERSION >= (6, 1):
        default = {"BACKEND": "gate.django.EmailBackend", "OPTIONS": {"host": host, "port": port}}
        mailer = {"MAILERS": {"default": default}, "ADMINS": [CLIENT]}
    with override_settings(**mailer):
        AdminEmailHandler().handle(logging.makeLogRecord({"msg": LEAK, "levelname": "ERROR"}))
    assert server.messages == []
    assert "mail not sent" in caplog.text


@pytest.fixture
def site(configured, server):
    host, port = server.address
    with override_settings(EMAIL_BACKEND="gate.django.EmailBackend", EMAIL_HOST=host, EMAIL_PORT=port):
        yield server


@pytest.mark.parametrize("options", [{"to": [CY], "bcc": [CLIENT]}, {"to": [CLIENT], "headers": {"To": CY}}])
def test_django_checks_a_whole_batch_against_the_real_recipients(site, options):
    batch = [mail.EmailMessage("Hi", LEAK, ADA, [CY]), mail.EmailMessage("Hi", LEAK, ADA, **options)]
    with pytest.raises(gate.Blocked):
        mail.get_connection().send_messages(batch)
    assert site.heard == []
    assert mail.get_connection(fail_silently=True).send_messages(batch) == 1
    assert [recipients for recipients, _ in site.messages] == [[CY]]
    assert [message.gate_report.verdict for message in batch] == ["pass", "block"]


def test_django_reads_alternatives_and_attachments(site):
    message = mail.EmailMultiAlternatives("Hi", "Hello", ADA, [CLIENT])
    message.attach_alternative("Amber <b>Kestrel</b>", "text/html")
    message.attach("a.bin", LEAK.encode("utf-16"), "application/octet-stream")
    with pytest.raises(gate.Blocked) as blocked:
        message.send()
    assert [finding.part for finding in blocked.value.report.findings] == ["html body", "a.bin"]


def test_django_wraps_the_backend_that_the_settings_name(site, policy):
    options = {"wraps": "django.core.mail.backends.locmem.EmailBackend", "policy": policy, "strict": True}
    with override_settings(GATE_EMAIL=options):
        assert mail.send_mail("Hi", "Hello", ADA, [CLIENT]) == 1
        with pytest.raises(gate.Blocked):
            mail.send_mail("Hi", "Wagtail", ADA, [CLIENT])
    assert (mail.outbox[-1].body, site.heard) == ("Hello", [])
    with override_settings(GATE_EMAIL={"stric": True}), pytest.raises(UsageError, match="stric"):
        mail.get_connection()


@pytest.mark.parametrize(
    ("recipient", "is_sent"),
    [
        (CY, True),
        ([CY, "slack:C1"], True),
        (f"Cy <{CY}>, {CLIENT}", False),
        ("team", False),
        (None, False),
        ([CY, ""], False),
    ],
)
def test_a_guarded_function_runs_only_for_readers_who_may_have_the_text(recipient, is_sent):
    sent = []

    @guard(text=["subject", "body"], to="recipient")
    def send(recipient, subject, body=LEAK):
        sent.append(body)

    try:
        send(recipient, subject="Hi")
    except gate.Blocked as blocked:
        assert [finding.part for finding in blocked.report.findings] == ["body"]
    assert sent == [LEAK] * is_sent


def test_a_guarded_coroutine_keeps_its_signature_and_stays_async():
    async def post(text: str, *, thread: int = 0) -> str:
        """Post it."""
        return text

    guarded = guard("text", audience="team")(post)
    assert inspect.iscoroutinefunction(guarded)
    assert (inspect.signature(guarded), guarded.__doc__) == (inspect.signature(post), "Post it.")
    assert asyncio.run(guarded(LEAK)) == LEAK
    with pytest.raises(gate.Blocked):
        asyncio.run(guard("text")(post)(LEAK))


def test_a_guard_reads_files_html_and_nested_values(write):
    @dataclasses.dataclass
    class Card:
        blocks: list

    @guard(["html", "files", "card"], kind={"html": "html"})
    def send(html, files, card):
        raise AssertionError

    with pytest.raises(gate.Blocked) as blocked:
        send("Amber <b>Kestrel</b>", [write("amber-kestrel.txt", "Hi"), LEAK.encode()], Card([{"text": LEAK}]))
    parts = [finding.part for finding in blocked.value.report.findings]
    assert parts == ["html", "files 1, file name", "files 2", "card 2"]


def test_facts_given_as_a_generator_hold_for_every_call():
    secret = "The quarry lease with Ostrander ends in November"
    send = guard("text", facts=(gate.Fact(text, context="personal") for text in [secret]))(lambda text: text)
    for _ in range(2):
        with pytest.raises(gate.Blocked):
            send(secret)


def test_a_guard_that_would_check_nothing_is_an_error():
    with pytest.raises(UsageError, match="no argument 'bdy'"):
        guard("bdy")(lambda body: body)
    with pytest.raises(UsageError, match="name the arguments"):
        guard(lambda body: body)
    with pytest.raises(UsageError, match="called without 'bdy'"):
        guard("bdy")(lambda **fields: fields)(body=LEAK)
    for unreadable in (io.StringIO(LEAK), object()):
        with pytest.raises(UsageError):
            guard("body")(lambda body: body)(unreadable)


ATTACHED = f"To: {CY}\nSubject: x\n\nHello".encode()


@pytest.mark.parametrize("to", ["to", ()])
@pytest.mark.parametrize("files", [[ATTACHED], ATTACHED, letter("Hello")])
def test_a_mail_among_the_arguments_never_stands_in_for_a_missing_recipient(to, files):
    with pytest.raises(gate.Blocked):
        guard(["body", "files"], to)(lambda body, files, to=None: None)(LEAK, files)


def test_the_recipients_of_an_attached_mail_are_content():
    send = guard(["body", "files"], "to")(lambda body, files, to: "sent")
    assert send(LEAK, [letter("Hello", To=CLIENT)], CY) == "sent"
    with pytest.raises(gate.Blocked) as blocked:
        send("Hello", [letter("Hello", To="bo@amber-kestrel.example")], CLIENT)
    assert [finding.part for finding in blocked.value.report.findings] == ["files, To header"]


def test_a_mail_that_is_itself_sent_adds_its_readers():
    by_headers = guard("message", to="message")(lambda message: "sent")
    assert by_headers(letter(LEAK)) == by_headers([letter(LEAK), letter(LEAK)]) == "sent"
    for messages in (letter(LEAK, Cc=CLIENT), [letter("Hello"), LEAK]):
        with pytest.raises(gate.Blocked):
            by_headers(messages)
    with pytest.raises(gate.Blocked):
        guard("message", "to")(lambda message, to: None)(letter(LEAK, Cc=CLIENT), CY)
    assert guard(["to", "body"], "to")(lambda to, body: "sent")(CY, LEAK) == "sent"


@pytest.mark.parametrize(("text", "to"), [(["subject", "bodyy"], "to"), (["subject", "body"], ["to", "ccc"])])
def test_a_misspelt_name_is_an_error_behind_kwargs_too(text, to):
    for function in (lambda **fields: None, lambda subject, body, to, cc, **rest: None):
        with pytest.raises(UsageError, match=r"called without '(bodyy|ccc)'"):
            guard(text, to)(function)(subject="Hi", body=LEAK, to=CY, cc=CLIENT)


async def veto(report):
    await asyncio.sleep(0)
    raise PermissionError(report.verdict)


@pytest.mark.parametrize("on_flag", [veto, lambda report: veto(report)])
def test_an_async_on_flag_is_awaited_or_refused(server, on_flag):
    async def post(text):
        raise AssertionError

    with pytest.raises(PermissionError, match="flag"):
        asyncio.run(guard("text", on_flag=on_flag)(post)("Wagtail"))
    with pytest.raises(UsageError, match="cannot wait"):
        guard("text", on_flag=on_flag)(lambda text: None)("Wagtail")
    with pytest.raises(UsageError, match="cannot wait"), SMTP(*server.address, on_flag=on_flag) as smtp:
        smtp.send_message(letter("Wagtail", To=CLIENT))
    assert server.heard == []


def test_a_guard_withholds_the_private_name_of_a_missing_file():
    send = guard("file")(lambda file: None)
    with pytest.raises(gate.GateError, match="cannot be read") as error:
        send(Path("Amber Kestrel missing.txt"))
    assert "Kestrel" not in str(error.value)
    with pytest.raises(gate.GateError, match=r"plain\.txt"):
        send(Path("plain.txt"))


@pytest.mark.parametrize(
    "header",
    ["Received: the Amber Kestrel files, thanks", "Bcc: amber-kestrel@mill.example", "To: amber-kestrel@mill.example"],
)
def test_a_header_that_goes_to_the_server_is_read(server, header):
    with SMTP(*server.address) as smtp, pytest.raises(gate.Blocked):
        smtp.sendmail(ADA, CLIENT, header)
    assert server.heard == []


def test_the_example_runs():
    example = Path(__file__).parents[2] / "examples" / "send_mail.py"
    output = subprocess.run([sys.executable, example], capture_output=True, text=True, check=True).stdout
    assert "slide 1 notes" in output
    assert output.endswith("The server received 1 of 2 messages.\n")


def test_a_client_guards_the_facts_of_its_own_user(server, tmp_path):
    memory, fact = gate.Memory(tmp_path / "memory.db"), "Ada is in hospital on Tuesday afternoons"
    memory.for_user("ada").open("personal").add(fact)
    with SMTP(*server.address, memory=memory.for_user("ada")) as client, pytest.raises(gate.Blocked):
        client.send_message(letter(fact))
    with SMTP(*server.address, memory=memory.for_user("cy")) as client:
        client.send_message(letter(fact))
    assert len(server.messages) == 1
