"""Read calendar invites and contact cards, whose lines are folded in the middle of words."""

import re
from binascii import a2b_qp

from gate.formats.collector import Collector
from gate.formats.escapes import decode_base64
from gate.formats.html import read_html
from gate.formats.view import View

_LINE = re.compile(r"[^\r\n]++(?:(?:\r?\n[ \t]|(?<==)\r?\n(?![A-Z-]++[:;]))[^\r\n]*+)*+")
_HEAD = re.compile(r'(?P<name>[\w.-]++)(?P<parameters>(?:[^":]++|"[^"]*+")*+):')
_ESCAPE = re.compile(r"\r?\n[ \t]|\\(?:\r?\n[ \t])?[nN,;\\]")
_PROSE = ("SUMMARY", "DESCRIPTION", "LOCATION", "COMMENT", "NOTE", "URL", "ATTACH")
_BOOKKEEPING = re.compile(
    r"(?:BEGIN|END):(?:V(?:CALENDAR|CARD|EVENT|TODO|TIMEZONE|ALARM)|STANDARD|DAYLIGHT)$"
    r"|(?:VERSION|DTSTAMP|CREATED|LAST-MODIFIED|SEQUENCE|TZOFFSET\w++):[\dTZ.+-]++$"
)
_ADDRESS = re.compile(rf"{_ESCAPE.pattern}|(?i:mailto:)|@[^\s\";:]*+(?:\r?\n[ \t][^\s\";:]*+)*+")


def read_calendar(collector: Collector, source: str, label: str) -> None:
    prose, rest = View(source), View(source)
    for line in _LINE.finditer(source):
        head = _HEAD.match(source, *line.span())
        name, parameters = (head["name"].upper(), re.sub(r"\s", "", head["parameters"]).upper()) if head else ("", "")
        start, end = head.end() if head else line.start(), line.end()
        if _BOOKKEEPING.match(line[0]):
            continue
        if "ENCODING=B" in parameters:
            data, _ = decode_base64(source[start:end].encode("ascii", "ignore"))
            collector.inside(f"calendar {name.lower()}", inline=name != "ATTACH").read(data)
        elif "QUOTED-PRINTABLE" in parameters:
            charset = re.search(r"CHARSET=([\w-]+)", parameters)
            data = a2b_qp(source[start:end].encode("utf-8", "replace"))
            prose.put(collector.decode(data, charset[1] if charset else None, label), start, end)
        elif "TEXT/HTML" in parameters:
            read_html(collector.inside("calendar description"), _ESCAPE.sub(_unescape, source[start:end]))
        elif name in _PROSE:
            prose.rewrite(start, end, _ESCAPE, _unescape)
        else:
            start = end
        # The domains of those invited are only where the invite goes.
        rest.rewrite(line.start(), start, _ADDRESS if name in ("ATTENDEE", "ORGANIZER") else _ESCAPE, _unescape)
        prose.end_line()
        rest.end_line()
    prose.add_to(collector, label)
    rest.add_to(collector, label, "code")


def _unescape(found: re.Match[str]) -> str:
    if found[0][0] != "\\":
        return ""
    return "\n" if found[0][-1] in "nN" else found[0][-1]
