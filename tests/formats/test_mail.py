import base64
import email
import email.policy
import io
import os
import random
import threading
from email.message import EmailMessage
from email.mime.text import MIMEText
from pathlib import Path

import pytest
from PIL import Image

import gate
from gate.errors import InputError
from gate.formats import read_draft, read_drafts

HEAD = b"From: Ada <ada@mill.example>\nTo: bo@client.example\n"
LEAK = base64.b64encode(b"about Amber Kestrel now")
TERM = "term.kestrel"


def letter(body="Hello", **headers):
    message = EmailMessage()
    for name, value in {"From": "ada@mill.example", "To": "bo@client.example", "Subject": "Hi", **headers}.items():
        message[name] = value
    message.set_content(body)
    return message


def multipart(*parts, before=b"", after=b""):
    body = b"".join(b"--b\n" + part + b"\n" for part in parts)
    return HEAD + b'Content-Type: multipart/mixed; boundary="b"\n\n' + before + b"\n" + body + b"--b--\n" + after


def picture(width, height, kind="PNG"):
    Image.frombytes("L", (width, height), random.Random(1).randbytes(width * height)).save(file := io.BytesIO(), kind)
    return file.getvalue()


FORMS = {
    "bytes": lambda data: data,
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "compat32": email.message_from_bytes,
    "default": lambda data: email.message_from_bytes(data, policy=email.policy.default),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("data", "part"),
    [
        (HEAD + b"Subject: =?utf-8?q?Amber_Kes?=\n =?utf-8?b?dHJlbA==?=\n\nHi", "subject"),
        (HEAD + b"Subject: Hi\nSubject: Amber\n Kestrel\n\nHi", "subject"),
        (HEAD + b'Cc: "Amber Kestrel" <x@mill.example>\n\nHi', "Cc header"),
        (HEAD + b"Cc: amber-kestrel@mill.example\n\nHi", "Cc header"),
        (HEAD + b'Content-Type: text/plain; project="Amber Kestrel"\n\nHi', "Content-Type header"),
        (HEAD + b"X-Project: Amber Kestrel\n\nHi", "X-Project header"),
        (HEAD + b"\nFine.\n\n> On Amber\n> Kestrel", "body"),
        (HEAD + b"Content-Transfer-Encoding: base64\n\n" + LEAK, "body"),
        (HEAD + b"Content-Transfer-Encoding: BASE64\n\nQW1iZXI=\nIEtlc3RyZWw=", "body"),
        (HEAD + b"Content-Transfer-Encoding: quoted-printable\n\nAmber Kes=\ntr=65l", "body"),
        (HEAD + b"Content-Type: text/plain; format=flowed; delsp=yes\n\nAmber Kes \ntrel", "body"),
        (HEAD + b"Content-Type: text/plain; charset=utf-16\n\nAmber Kestrel.", "body"),
        (HEAD + b"Content-Type: text/html\n\nAmber <b>Kestrel</b>", "html body"),
        (HEAD + b"Content-Type: text/calendar\n\nBEGIN:VCALENDAR\nSUMMARY:Amber Ke\n strel\n", "invite"),
        (multipart(b"\nHi", before=b"Amber Kestrel"), "preamble"),
        (multipart(b"\nHi", after=b"Amber Kestrel"), "epilogue"),
        (multipart(b"\nHi", b"\nAmber Kestrel"), "body 2"),
        (multipart(b"Content-Description: Amber Kestrel\n\nHi"), "Content-Description header"),
        (multipart(b"Content-Type: message/rfc822\n\nSubject: Amber Kestrel\n\nHi"), "attached message, subject"),
        (
            multipart(
                b"Content-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\n"
                + base64.encodebytes(b"Subject: x\nContent-Transfer-Encoding: base64\n\n" + LEAK)
            ),
            "attached message, body",
        ),
        (
            multipart(b"Content-Disposition: attachment; filename*0*=utf-8''Amber%20Ke; filename*1=strel.txt\n\nHi"),
            "Amber Kestrel.txt, file name",
        ),
        (multipart(b"Content-Type: image/png; name=a.png\nContent-Transfer-Encoding: base64\n\n" + LEAK), "a.png"),
    ],
)
def test_a_term_is_found_in_every_part_of_a_message(found, form, data, part):
    assert found(FORMS[form](data)) == {(TERM, part)}


@pytest.mark.parametrize(
    "message",
    [
        HEAD + "\nkırlangıç".encode(),
        HEAD + "Subject: kırlangıç\n\nHi".encode(),
        HEAD + b"Subject: =?iso-8859-1?q?Dvo=C5=99=C3=A1k?=\n\nHi",
        HEAD + b"Subject: =?x-cp1250?q?Dvo=F8=E1k?=\n\nHi",
        HEAD + b"Content-Type: text/plain; name*=windows-1250''Dvo%F8%E1k.txt\n\nHi",
        HEAD + b"Content-Type: text/plain; name*0*=utf-8''Dvo%C5; name*1*=%99%C3%A1k\n\nHi",
        HEAD + b"Content-Type: text/plain; name*=utf-8''a b (Dvo%C5%99%C3%A1k)\n\nHi",
        HEAD + "Content-Type: text/plain; name*0=a; name*1=b (Dvořák)\n\nHi".encode(),
        HEAD + b"Content-Type: text/plain; name=a.txt; name*=utf-8''Dvo%C5%99%C3%A1k\n\nHi",
        HEAD + "Content-Type: text/plain; charset=windows-1256\n\nصقر".encode("cp1256"),
        HEAD + "Content-Type: text/plain; charset=x-unknown\n\nمشروع صقر يبدأ غدا".encode("cp1256"),
        HEAD + b"Subject: =?utf-8?q?Dvo=C5?= =?utf-8?q?=99=C3=A1k?=\n\nHi",
        email.message_from_string("To: a@b.example\n\nkırlangıç"),
        email.message_from_string("Content-Type: text/plain; charset=iso-8859-9\n\nkırlangıç"),
        MIMEText("kırlangıç", "plain", "iso-8859-9"),
        letter("صقر"),
        HEAD + ": صقر\n\nHi".encode(),
        HEAD + "Content-Type: text/plain; name*\n\nصقر".encode(),
        letter(Subject="صقر"),
        "To: a@b.example\nSubject: =?utf-8?q?Dvo=C5=99=C3=A1k?=\n\nHi".encode("utf-16"),
    ],
)
def test_charsets_hide_nothing(found, message):
    assert "term.other" in {rule for rule, _ in found(message)}


@pytest.mark.parametrize(
    "data",
    [
        HEAD + b"Content-Type: multipart/mixed; boundary=never\n\nAmber Kestrel",
        HEAD + b"Content-Type: multipart/mixed\n\nAmber Kestrel",
        HEAD + b"Content-Transfer-Encoding: base64\n\n" + LEAK[:-3],
        HEAD + b"Content-Transfer-Encoding: base64\n\nthe Amber Kestrel plan",
        HEAD + b"no colon here\nContent-Transfer-Encoding: base64\n\n" + LEAK,
        b" Amber Kestrel\n" + HEAD + b"\nHi",
    ],
)
def test_a_malformed_message_is_named_and_still_read(found, data):
    assert {TERM, "input.malformed"} <= {rule for rule, _ in found(data, kind="mail")}


@pytest.mark.parametrize(
    ("headers", "recipients"),
    [
        ("To: a@x.example; b@y.example,", ["a@x.example", "b@y.example"]),
        ("To: a@x.example\nTo: b@y.example\nBcc: c@z.example", ["a@x.example", "b@y.example", "c@z.example"]),
        ("Resent-To: a@x.example\nResent-Bcc: b@y.example", ["a@x.example", "b@y.example"]),
        ('To: "Doe, J (a@x.example)" <j@y.example> (home)', ["j@y.example"]),
        ("To: =?utf-8?q?Doe,_J?= <j@y.example>", ["j@y.example"]),
        ("To: Doe, J <j@y.example>", ["", "j@y.example"]),
        ("To: a@x.example <b@y.example>", ["a@x.example", "b@y.example"]),
        ("To: crew: a@x.example, b@y.example;", ["a@x.example", "b@y.example"]),
        ("To: undisclosed-recipients:;\nCc:", []),
        ('To: "', [""]),
        ("To: team", [""]),
        ("To: b%y.example@x.example", [""]),
        ("To: a@x.example\nbroken line\nBcc: b@y.example", ["a@x.example", "b@y.example"]),
        ("To: a@x.example\nCc : b@y.example", ["a@x.example", "b@y.example"]),
    ],
)
def test_no_recipient_is_dropped(headers, recipients):
    assert read_draft(f"{headers}\n\nHi", kind="mail").recipients == (recipients or ())


@pytest.mark.parametrize(
    ("header", "rule"),
    [
        (b"Subject: =?utf-8?b?QW1iZXIgS?=", "input.malformed"),
        (b"Subject: =?utf-7?q?+2AA-?=", "input.malformed"),
        (b"Subject: " + b"=?utf-8?q?a?= " * 2000, "input.malformed"),
        (b"Content-Type: text/plain; name*0=a; name*0=b", "input.malformed"),
        (b"Subject: =?x-unknown?q?k=FDr?=", "input.encoding"),
        ("Subject: kırlangıç".encode("cp1254"), "input.encoding"),
    ],
    ids=lambda value: value[:40],
)
def test_a_header_that_cannot_be_decoded_is_named(found, header, rule):
    assert rule in {rule for rule, _ in found(HEAD + header + b"\n\nHi")}


def test_the_recipients_of_an_attached_message_are_only_content(guardian):
    message = letter("Amber Kestrel", To="cy@mill.example")
    message.add_attachment(letter())
    assert guardian.check(message).verdict == guardian.check(message.as_bytes()).verdict == "pass"
    message["Bcc"] = "bo@client.example"
    assert guardian.check(message).verdict == "block"


@pytest.mark.parametrize(
    "header",
    [
        "Date: Amber Kestrel launch",
        "Date: Fri, 25 Dec 2026 12:00:00 +0000 (Amber Kestrel)",
        "Received: from amber-kestrel.corp by mx.mill.example",
        "Return-Path: <amber.kestrel@mill.example>",
        "Reply-To: ada@amber-kestrel.example",
        "Cc: cy@amber-kestrel.example",
        "Message-ID: <ProjectAmberKestrelLaunch@mill.example>",
        "Message-ID: <1@amber-kestrel.corp>",
        "DKIM-Signature: v=1; b=x9k2Pq7Zr1Vb8/AmberKestrel/Qz4==",
        "MIME-Version: 1.0 (Amber Kestrel)",
        "X-MS-Exchange-Amber-Kestrel: 1",
        "Content-Type: text/plain (Amber Kestrel)",
        "Content-Type: text/plain; amber-kestrel=1",
        "Content-Type: text/plain; boundary=amber-kestrel",
        "Content-Type: text/plain\nContent-Type: text/plain; name=amber-kestrel",
        "Content-Disposition: inline; project-type=amber-kestrel",
    ],
)
def test_no_header_hides_a_term(found, header):
    assert found(HEAD + f"{header}\n\nHi".encode()) == {(TERM, f"{header.partition(':')[0]} header")}


def test_dates_signatures_and_the_way_to_the_reader_match_no_term():
    terms = [{"match": ["Sun", "Mar", "Fox", "Client", "Apple", "Stream", "Exchange", "Archive"]}]
    headers = """Bcc: archive@mill.example
Cc: cy@mill.example
Date: Sun, 7 Mar 2027 09:00:00 +0100 (CET)
Received: by mx.mill.example for <bo@client.example>; Sun, 7 Mar 2027 09:00:01 +0100
DKIM-Signature: v=1; b=x9k2Pq7Zr1Vb8/Fox/Qz4hT0==
X-MS-Exchange-Transport-Forked: True
Content-Type: application/octet-stream; boundary="Apple-Mail=_1"

Hi"""
    assert gate.Gate.from_dict({"version": 1, "terms": terms}).check(HEAD + headers.encode()).findings == ()


def test_an_ordinary_signed_mail_with_a_logo_passes(found):
    message = letter(**{"Message-ID": "<F-12.3b@host.internal>", "X-Originating-IP": "[10.0.0.7]"})
    message["Received"] = "from laptop.corp (10.1.2.3) by mx.mill.example"
    message["DKIM-Signature"] = "v=1; b=x9/aMbErKeStReL/Qz7w0Lk=="
    message.add_alternative('<p>Hello</p><img src="cid:logo" alt="Mill">', subtype="html")
    message.get_payload()[1].add_related(picture(200, 60), "image", "png", cid="<logo>")
    message.add_attachment(b"\x30\x82\0\x01" * 50, "application", "pkcs7-signature", filename="smime.p7s")
    assert found(message) == found(message.as_bytes()) == set()


@pytest.mark.parametrize(
    ("content", "options", "rule"),
    [
        (picture(40, 40), {}, "input.image"),
        (picture(900, 600), {"disposition": "inline"}, "input.image"),
        (picture(900, 600, "JPEG"), {"cid": "<a>"}, "input.image"),
        (bytes(range(256)), {}, "input.binary"),
        (b"PK\x03\x04 cut short", {}, "input.malformed"),
        (b"%PDF-1.7 cut short", {}, "input.malformed"),
        (b"-----BEGIN PGP MESSAGE-----\n\nAAAA\n", {}, "input.locked"),
        (b"\xd0\xcf\x11\xe0" + bytes(60) + "EncryptedPackage".encode("utf-16-le"), {}, "input.locked"),
        ("Привет".encode("koi8-r"), {}, "input.encoding"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_attachment_that_cannot_be_scanned_is_named(found, content, options, rule):
    message = letter()
    message.add_attachment(content, "application", "octet-stream", filename="a.dat", **options)
    assert found(message.as_bytes()) == {(rule, "a.dat")}


def test_attachments_of_one_name_are_told_apart(found):
    message = letter()
    for _ in range(2):
        message.add_attachment("Amber Kestrel", filename="a.txt")
    assert found(message) == {(TERM, "a.txt"), (TERM, "a.txt (2)")}


def test_a_leak_in_both_alternatives_is_shown_once(cli, write):
    message = letter("The Amber Kestrel plan")
    message.add_alternative("<p>The Amber <b>Kestrel</b> plan</p>", subtype="html")
    policy = write("policy.toml", 'version = 1\n[[terms]]\nmatch = "Amber Kestrel"')
    result = cli("check", "--policy", policy, write("a.eml", message.as_bytes()))
    assert (result.returncode, result.stdout.count("block[")) == (1, 1)


def test_a_patch_is_read_as_a_commit_and_code(guardian):
    patch = "Fix it\n---\n a | 1 +\n\ndiff --git a/a b/a\n+Dear [Your Name], Amber Kestrel\n"
    assert [f.rule for f in guardian.check(letter(patch, Subject="[PATCH] Fix it")).findings] == [TERM]


def test_attached_source_code_is_not_held_to_the_rules_for_prose(found):
    message = letter()
    for name in ("a.py", "a.txt"):
        message.add_attachment("Dear [Your Name], Amber Kestrel", filename=name)
    assert found(message) == {(TERM, "a.py"), (TERM, "a.txt"), ("residue.placeholder", "a.txt")}


def test_prose_that_starts_like_a_header_is_text():
    draft = read_draft(b"Subject: lunch\nTo: whom it may concern\n\nHi")
    assert (draft.channel, draft.recipients, len(draft.parts)) == (None, (), 1)


def test_deep_and_crowded_messages_are_refused():
    deep = HEAD + b"".join(b"Content-Type: multipart/mixed; boundary=%d.\n\n--%d.\n" % (n, n) for n in range(2000))
    with pytest.raises(InputError, match="nested more than 40"):
        read_draft(deep)
    with pytest.raises(InputError, match="more than 20,000 parts"):
        read_draft(multipart(*[b"\n"] * 20_001))
    loop = EmailMessage()
    loop.attach(loop)
    with pytest.raises(InputError, match="nested more than 40"):
        read_draft(loop)


def mailbox_entry(to, body):
    return f"From ada@mill.example Mon Mar  1 10:00:00 2027\nTo: {to}\n\n{body}\n\n".encode()


def test_each_message_of_a_mailbox_is_judged_for_its_own_readers(guardian, write):
    data = mailbox_entry("cy@mill.example", "From now on, Amber Kestrel") + mailbox_entry(
        "bo@x.example", "Amber Kestrel"
    )
    reports = [guardian.check(draft) for draft in read_drafts(write("sent", data), name="sent")]
    assert [(report.id, report.verdict) for report in reports] == [("sent#1", "pass"), ("sent#2", "block")]
    assert {finding.part for finding in guardian.check(data).findings} == {"message 1, body", "message 2, body"}


def test_a_mailbox_is_read_as_it_is_asked_for(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    first_was_read = threading.Event()

    def feed():
        with pipe.open("wb") as file:
            file.write(mailbox_entry("a@x.example", "Hi " * 300) * 100)
            file.flush()
            file.write(mailbox_entry("a@x.example", "streamed" if first_was_read.wait(20) else "read whole"))

    threading.Thread(target=feed, daemon=True).start()
    drafts = read_drafts(pipe)
    next(drafts)
    first_was_read.set()
    assert list(drafts)[-1].parts[-1].text.strip() == "streamed"


def test_every_sample_message_of_cpython_is_checked(guardian):
    samples = pytest.importorskip("test.test_email", reason="this Python was installed without its test suite")
    paths = sorted((Path(samples.__file__).parent / "data").glob("msg_*.txt"))
    assert len(paths) > 40
    for path in paths:
        data = path.read_bytes()
        assert all(guardian.check(form(data)).ok for form in FORMS.values()), path.name
        assert not guardian.check(data + b"\n\nAmber Kestrel\n", kind="mail", to="public").ok, path.name
