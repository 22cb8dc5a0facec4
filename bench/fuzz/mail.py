"""Fuzz the mail parser, and the text formats that attachments lead to."""

import email
import gzip
import json
from email.message import EmailMessage

from driver import fuzz

from gate.formats import read_draft, read_drafts

TEXTS = {
    "html": "<html><style>p{color:red}</style><p hidden>A&amp;B<!-- c -->"
    '<img alt="d" src="data:a/b;base64,QUJDREVGR0hJSktMTU5P">',
    "markdown": "---\ntitle: a\n---\n**Bold** [link](https://a.example/%41) `code` <b>x</b> \\n",
    "calendar": "BEGIN:VCALENDAR\nSUMMARY:One\\, t\n wo\nATTACH;ENCODING=BASE64:QUJD\n"
    "X-ALT-DESC;FMTTYPE=text/html:<b>a</b>\n"
    "NOTE;ENCODING=QUOTED-PRINTABLE;CHARSET=utf-8:a=\n=41\n",
    "rtf": r"{\rtf1\ansicpg1254{\fonttbl{\f0 A;}}A{\b \'fd\u305?}\par}",
    "plain": json.dumps(
        {
            "cells": [
                {"cell_type": "markdown", "source": ["*a*\n", "é"]},
                {
                    "cell_type": "code",
                    "source": "x",
                    "outputs": [{"data": {"image/png": "QUJD", "text/html": ["<b>"]}}],
                },
            ],
            "nbformat": 4,
        }
    ),
}
SYNTAX = (
    "=?utf-8?b?|=?x?q?|?=|=\n|; name*=|; name*0*=utf-8''%|; boundary=|; charset=|utf-16|utf-7|iso-2022-jp|\x1b$B|"
    "--|\n |\nFrom a@b.example 1:00\n|\nTo: |\nx\nCc: |\nContent-Type: multipart/digest; boundary=b\n\n--b\n|"
    "\nContent-Type: message/rfc822\n\n|\nContent-Type: message/delivery-status\n\n|"
    "\nContent-Transfer-Encoding: base64\n|\nContent-Transfer-Encoding: uuencode\n|"
    "<!--|<script>|<a href=|&#x110000;|&#55296;|\\ud800|;base64,|](|{\\fonttbl"
)
TOKENS = [token.encode() for token in SYNTAX.split("|")]


def message(subtype: str, text: str, encoding: str) -> EmailMessage:
    mail = EmailMessage()
    mail["From"], mail["To"], mail["Subject"] = "Åda <a@b.example>", 'crew: "B, C" <c@d.example> (e);', "Grüße"
    mail.set_content("Hello é\n> quoted", cte=encoding)
    mail.add_attachment(text, subtype=subtype, cte=encoding, filename="résumé.md")
    mail.set_boundary(subtype + encoding)
    return mail


def samples() -> list[bytes]:
    mails = [message(*item, encoding) for item in TEXTS.items() for encoding in ("8bit", "quoted-printable", "base64")]
    forward = message("plain", "Hi", "8bit")
    forward.add_attachment(mails[0])
    forward.add_attachment(gzip.compress(b"Hi", mtime=0), "application", "gzip")
    mailbox = b"".join(b"From a@b.example Mon Mar  1 10:00:00 2027\n" + mail.as_bytes() for mail in mails[:2])
    return [*(mail.as_bytes() for mail in (*mails, forward)), mailbox, *(text.encode() for text in TEXTS.values())]


def read(data: bytes) -> None:
    drafts = [read_draft(data, kind="mail"), *read_drafts(data)]
    try:
        parsed = email.message_from_bytes(data)
    except Exception:  # then a caller would have no Message to hand in
        parsed = ""
    drafts += [read_draft(parsed), read_draft(data, name="a.md"), read_draft(data, kind="html")]
    for part in (part for draft in drafts for part in draft.parts if part.source_map):
        start, end = part.source_map.span(0, len(part.text))
        assert 0 <= start <= end <= len(part.source_map.source)


if __name__ == "__main__":
    fuzz(read, samples(), tokens=TOKENS)
