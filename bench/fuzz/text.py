"""Fuzz the reading of text: escapes, terminal codes, markup and Base64. Each finding must select its own text."""

import base64
import gzip
import json

from driver import fuzz

import gate

CHECKER = gate.Gate.from_dict(
    {"terms": [{"match": ["Amber Kestrel", "Kırlangıç"]}], "patterns": [{"regex": r"\bMIL-\d{3}\b"}]}
)
PLAIN = "We ship Amber Kestrel, Kırlangıç and 詳細はMIL-204を soon.\n"
SAMPLES = [
    json.dumps({"a": json.dumps({"b": PLAIN})}).encode(),
    b"See MIL\\-204\\. [Amber](a%20b) <b>Kestrel</b> &amp;#75; \\304\\261 \\xc4\\xb1 \\u{131} \\U0001F426",
    b"\x1b[1mAmber\x1b[0m \x1b]8;;https://a.example\x1b\\Kestrel o\bo and more",
    b"Content-Transfer-Encoding: quoted-printable\n\nAmber=20Kes=\ntrel",
    b"key: |\n" + base64.encodebytes(base64.b64encode(PLAIN.encode() * 3)),
    b"data:text/plain;base64," + base64.b64encode(PLAIN.encode("utf-16")),
    b"https://a.example/"
    + base64.urlsafe_b64encode(PLAIN.encode())
    + b" "
    + base64.b64encode(gzip.compress(b"MIL-204")),
]
TOKENS = [
    b"\\\\",
    b"\\u",
    b"\\ud83d",
    b"\\x",
    b"\\e[",
    b"%25",
    b"&#",
    b"\x1b[",
    b"\b",
    b"==",
    b";base64,",
    b"\n> ",
    b"||",
]


def read(data):
    text = data.decode("utf-8", "surrogateescape")
    for finding in CHECKER.check(text).findings:
        if finding.part == "body" and finding.start is not None and "********" not in finding.text:
            assert text[finding.start : finding.end] == finding.text
    CHECKER.check(data)


if __name__ == "__main__":
    fuzz(read, SAMPLES, tokens=TOKENS)
