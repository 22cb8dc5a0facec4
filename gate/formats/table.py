"""The formats that the gate reads. The first test that holds chooses the parser, which is imported only then.

A parser takes a collector and the bytes, or the members of a package (a zip file that is one document), or a storage of
a compound file, or the text and a label. It hands nested data back to the collector. A container's signature counts
whatever the file was said to be.
"""

import re

from gate.formats.collector import Collector, Format
from gate.formats.recognise import is_binary, is_binary_rtf, is_compressed, is_html, is_mail, is_ooxml, is_pdf, opening

_MARKDOWN = (".md", ".markdown", ".mdx", ".qmd", ".rmd")
_LOCKED = ("-----BEGIN PGP MESSAGE-----", "-----BEGIN AGE ENCRYPTED FILE-----")
_ODF = {"content.xml", "styles.xml"}
_CALENDAR = ("BEGIN:VCALENDAR", "BEGIN:VCARD")

FORMATS: tuple[Format, ...] = (
    ("container", lambda data, _: data.startswith((b"PK\3\4", b"PK\5\6", b"PK\7\x08")), "archive.read_zip"),
    ("container", is_compressed, "archive.read_compressed"),
    ("container", lambda data, _: data.startswith(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"), "compound.read_compound"),
    ("container", lambda data, _: data[257:263] in (b"ustar\0", b"ustar ") and 0 in data[:257], "archive.read_tar"),
    ("container", is_pdf, "pdf.objects.read_pdf"),
    ("container", is_binary_rtf, "rtf.read_rtf_bytes"),
    ("package", is_ooxml, "office.ooxml.read_ooxml"),
    ("package", lambda names, _: "META-INF/manifest.xml" in names and names & _ODF, "office.odf.read_odf"),
    ("storage", lambda names, _: any(name.startswith("__substg1.0_") for name in names), "mail.outlook.read_msg"),
    ("storage", lambda names, _: names & {"workbook", "book"}, "office.xls.read_xls"),
    ("bytes", is_mail, "mail.message.read_mail"),
    ("bytes", is_binary, "opaque.read_opaque"),
    ("text", lambda text, name: is_html(text, name) and not name.endswith(_MARKDOWN), "html.read_html"),
    ("text", lambda text, _: opening(text)[:15].upper().startswith(_CALENDAR), "calendar.read_calendar"),
    ("text", lambda text, _: opening(text).startswith("{\\rtf"), "rtf.read_rtf"),
    ("text", lambda text, _: opening(text).startswith("{") and '"nbformat"' in text, "notebook.read_notebook"),
    ("text", lambda text, _: opening(text).startswith(_LOCKED), "plain.read_locked"),
    ("text", lambda _, name: name.endswith(_MARKDOWN), "plain.read_markdown"),
    ("text", lambda text, _: opening(text)[:1] in ("{", "[") and re.match(r'[\[{\s]+"', text), "plain.read_json"),
    ("text", lambda *_: True, "plain.read_plain"),
)


def new_collector(draft_name: str, depth: int = 0) -> Collector:
    return Collector(draft_name, FORMATS, depth)


def is_container(data: bytes) -> bool:
    return any(test(data, "") for kind, test, _ in FORMATS if kind == "container")
