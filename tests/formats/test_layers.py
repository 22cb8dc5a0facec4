"""One reading of text: escapes, terminal codes and Base64, however they nest and however the text arrives."""

import base64
import gzip
import io
import json
import quopri
import random
import re
import tarfile
import zipfile
from email.message import EmailMessage
from urllib.parse import quote

import pytest

import gate
from gate.formats.layers import MAX_LAYERS

POLICY = """version = 1
[[terms]]
match = ["Amber Kestrel", "Kırlangıç", "Osprey"]
[[patterns]]
id = "ticket"
regex = '\\bMIL-\\d{3}\\b'
"""
TOKEN = "ghp_" + "Zk3vQ8rT1mWx7LpB2nYc5HdJ9sFa4GeU6oRi"


@pytest.fixture
def checker(write):
    return gate.Gate.load(write("gate.toml", POLICY))


def b64(text, codec="utf-8"):
    return base64.b64encode(text.encode(codec)).decode()


@pytest.mark.parametrize(
    ("source", "leak"),
    [
        (r'{"arguments": "We ship Amber\nKestrel"}', r"Amber\nKestrel"),
        (r"See MIL\-204 today\.", r"MIL\-204"),
        ("Amber ||Kestrel||", "Amber ||Kestrel"),
        ("MIL-**204**", "MIL-**204"),
        (json.dumps({"a": json.dumps({"b": "x\nKırlangıç"})}), r"K\\u0131rlang\\u0131\\u00e7"),
        ("\x1b[1mMIL\x1b(B\x1b[38:5:1m-204", "MIL\x1b(B\x1b[38:5:1m-204"),
        ("Amber \x1b]8;;https://a.example\x1b\\Kestrel", "Amber \x1b]8;;https://a.example\x1b\\Kestrel"),
        (r"echo -e '\033[1mosprey\e[0m'", "osprey"),
        ("The Osp\bprey plan is late", "Osp\bprey"),
        (r'"K\304\261rlang\304\261\303\247"', r"K\304\261rlang\304\261\303\247"),
        (r"b'K\xc4\xb1rlang\xc4\xb1\xc3\xa7'", r"K\xc4\xb1rlang\xc4\xb1\xc3\xa7"),
        ("?next=MIL%252D204", "MIL%252D204"),
        ("Amber&amp;nbsp;Kestrel", "Amber&amp;nbsp;Kestrel"),
        ("data:\n  name: T3NwcmV5\n", "T3NwcmV5"),
        (f"https://a.example/v1/{b64('Osprey')}/x", "T3NwcmV5"),
        (f"{b64('ğ to Osprey was late')} ok", "T3NwcmV5"),
        ("Content-Transfer-Encoding: quoted-printable\n\nOsp=\nrey", "Osp=\nrey"),
        ("詳細はMIL-204を参照", "MIL-204"),
        ("ดูMIL-204ครับ", "MIL-204"),
    ],
)
def test_a_finding_selects_the_leak_in_the_source_of_a_string_or_of_bytes(checker, source, leak):
    for report in (
        checker.check(source),
        checker.check(source, kind="text"),
        checker.check(source.encode(), kind="text"),
    ):
        blocked = [finding for finding in report.findings if finding.action == "block"]
        assert [(source[each.start : each.end], each.text) for each in blocked] == [(leak, leak)]


@pytest.mark.parametrize(
    "source", ["詳細はXMIL-204を", "詳細はMIL-2045を", b64("Ospreyish things"), r"C:\new\table 100%"]
)
def test_reading_further_makes_no_word_edge(checker, source):
    assert checker.check(source).findings == ()


@pytest.mark.parametrize(
    "source",
    [
        b64(r"{\rtf1\ansi Osp{\b r}ey\par}"),
        b64("Write-Host Osprey", "utf-16-le"),
        "x" + b64("a note on the Osprey plan"),
        b64("a note that ends with the word Osprey"[1:]) + "\nThanks",
        re.sub("(.{20})", r"> \1\r\n", b64("a long note: Amber Kestrel is wrapped here")),
        base64.b64encode(b"\0\xff\x01 the Osprey plan \xfe").decode(),
    ],
)
def test_base64_is_read_wherever_it_starts_and_ends(checker, source):
    assert checker.check(source).verdict == "block"


def test_random_base64_is_no_finding(checker):
    data = random.Random(1).randbytes(30_000)
    assert checker.check(base64.encodebytes(data).decode()).findings == ()


@pytest.mark.parametrize("frame", ["Osprey {} Osprey", "Osprey data:text/plain;base64,{}"])
@pytest.mark.parametrize("lead", ["", "é", "Osprey "])
def test_a_secret_in_base64_is_masked_in_every_excerpt(checker, cli, frame, lead):
    run = b64(f"{lead} {TOKEN} Osprey")
    assert any(finding.rule.startswith("secret.") for finding in checker.check(frame.format(run)).findings)
    for output in ("text", "json"):
        done = cli("check", "--format", output, stdin=frame.format(run))
        assert not any(run[start : start + 6] in done.stdout + done.stderr for start in range(12, 44))
        assert TOKEN[4:12] not in done.stdout + done.stderr


def test_layers_past_the_limit_are_named_as_not_scanned(checker):
    def rules(layers):
        return [finding.rule for finding in checker.check(f"%{'25' * (layers - 1)}4Fsprey").findings]

    assert rules(MAX_LAYERS) == ["term.osprey"]
    assert rules(MAX_LAYERS + 1) == ["input.encoded"]


def zipped(data):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("member"), data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def tarred(data):
    member = tarfile.TarInfo("member")
    member.size = len(data)
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        archive.addfile(member, io.BytesIO(data))
    return gzip.compress(buffer.getvalue(), mtime=0)


def attached(data):
    message = EmailMessage()
    message["Subject"] = "Files"
    message.set_content("Attached.")
    message.add_attachment(data, "application", "octet-stream", filename="file")
    message.set_boundary("part")
    return message.as_bytes()


def printable_mail(text):
    header = "MIME-Version: 1.0\nContent-Type: text/plain; charset=utf-8\nContent-Transfer-Encoding: quoted-printable"
    return f"{header}\n\n{quopri.encodestring(text.encode()).decode()}"


ESCAPES = [
    lambda text: json.dumps({"arguments": text}),
    lambda text: "https://a.example/?q=" + quote(text, safe=""),
    lambda text: "".join(char if char.isalnum() and char.isascii() else f"&#{ord(char)};" for char in text),
    lambda text: re.sub(r"([_*\[\]()~`>#+=|{}.!\\-])", r"\\\1", text),
    lambda text: "\x1b[32m" + text.replace(" ", "\x1b[0m \x1b[1m"),
    lambda text: ascii(text),
    lambda text: b64(text, "utf-16"),
    printable_mail,
]
ENCODINGS = [
    lambda data: "value: " + base64.b64encode(data).decode(),
    lambda data: base64.urlsafe_b64encode(data).decode().rstrip("="),
    lambda data: base64.encodebytes(data).decode(),
]
CONTAINERS = [zipped, tarred, attached, lambda data: gzip.compress(data, mtime=0)]


def carried(rng, text):
    """Wrap a text in a few carriers. What ends as a file is encoded once more, so that every surface can take it."""
    for _ in range(rng.randint(1, 4)):
        if rng.random() < 0.55:
            text = rng.choice(ESCAPES)(text)
            continue
        data = text.encode()
        for _ in range(rng.randrange(3)):
            data = rng.choice(CONTAINERS)(data)
        text = rng.choice(ENCODINGS)(data)
    return text


def test_a_term_in_any_nesting_of_carriers_blocks_or_is_named_on_every_surface(cli, write):
    checker = gate.Gate.load(write("gate.toml", POLICY + '[rules]\ninput = "block"'))
    rng = random.Random(12)
    leaks = [carried(rng, f"We ship {rng.choice(['Amber Kestrel', 'Kırlangıç', 'MIL-204'])} soon.") for _ in range(100)]
    clean = [carried(rng, "We ship the order soon.") for _ in range(15)]
    texts = leaks + clean

    @gate.guard(text="body", gate=checker)
    def send(body):
        return body

    def guarded(text):
        try:
            send(text)
        except gate.Blocked as blocked:
            return blocked.report.to_dict()
        return {"verdict": "pass", "findings": []}

    requests = "".join(json.dumps({"text": text}) + "\n" for text in texts)
    files = [write(f"drafts/{number:03}.txt", text) for number, text in enumerate(texts)]
    surfaces = {
        "str": [checker.check(text).to_dict() for text in texts],
        "bytes": [checker.check(text.encode()).to_dict() for text in texts],
        "guard": [guarded(text) for text in texts],
        "jsonl": [json.loads(line) for line in cli("check", "--jsonl", stdin=requests).stdout.splitlines()],
        "files": [json.loads(line) for line in cli("check", "--format", "json", *files).stdout.splitlines()],
    }
    for surface, reports in surfaces.items():
        for text, report in zip(texts, reports, strict=True):
            kinds = {finding["rule"].partition(".")[0] for finding in report["findings"]}
            assert text in clean or kinds & {"term", "pattern", "input"}, (surface, text)
            assert text in leaks or report["verdict"] != "block" or kinds == {"input"}, (surface, text)
        read = [report for report in reports if any(finding["type"] == 2 for finding in report["findings"])]
        assert len(read) >= 0.95 * len(leaks), surface


def test_quoted_printable_is_read_without_its_headers(found):
    assert found("see k=C4=B1rlang=C4=B1=C3=A7") == {("term.other", "body")}
    assert found("We ship Amber Kes=\r\ntrel soon") == {("term.kestrel", "body")}


@pytest.mark.parametrize("margin", ["+    ", "-  ", "> "])
def test_wrapped_base64_is_read_across_the_margin_of_a_diff_or_a_quotation(found, margin):
    lines = base64.encodebytes(b"x " * 25 + b"Amber Kestrel ships on Friday").decode().split()
    assert found("".join(f"{margin}{line}\n" for line in lines)) == {("term.kestrel", "body")}
