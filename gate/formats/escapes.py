"""Undo the escapes behind which a word can hide: entities, percent signs, backslashes, terminal codes and the like."""

from __future__ import annotations

import re
from binascii import a2b_base64
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gate.formats.collector import Collector

ENTITY = r"&(?:#[0-9]{1,32}|#[xX][0-9a-fA-F]{1,32}|[A-Za-z][A-Za-z0-9]{1,31});?"
PERCENT_ESCAPE = r"(?:%[0-9A-Fa-f]{2})++"
ADDRESS_ESCAPE = re.compile(f"{ENTITY}|{PERCENT_ESCAPE}")
# A terminal's codes count too, since they are glued to the word that they colour or link.
_TERMINAL_CODE = (
    r"(?:\x1b|\\u001[bB]|\\x1[bB]|\\033|\\e)(?:\[[0-?]{0,64}+[ -/]?[@-~]|\([0-B])"
    r"|\x1b(?:\][^\x07\x1b\n]{0,4000}+(?:\x07|\x1b\\)|[78=>])"
)
_JSON_ESCAPE = r'\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}|\\["\\/bfnrt]'
BACKSLASH_ESCAPE = re.compile(f"{_TERMINAL_CODE}|{_JSON_ESCAPE}")
# Beside JSON's: Markdown's punctuation, a continued line, the bytes and code points of source code, and overstriking.
ANY_ESCAPE = (
    rf"(?=[\\&%\x1b]|.\x08)(?:.\x08|{_TERMINAL_CODE}|{_JSON_ESCAPE}|{ENTITY}|{PERCENT_ESCAPE}"
    r"|\\(?:[ -/:-@\[-`{-~]|\r?\n|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4}|u\{[0-9a-fA-F]{1,5}\})"
    r"|(?:\\x(?!1[bB])[0-9a-fA-F]{2})++|(?:\\(?!033)[0-3][0-7]{2})++)"
)
ANY_ESCAPE_IN_MAIL = rf"{ANY_ESCAPE}|(?:=[0-9A-F]{{2}}|=\r?\n)++"
_CONTROLS = {"b": " ", "f": "\n", "n": "\n", "r": "\r", "t": "\t"}
# Wrapped data goes on only after a long line, so that the prose below a short address is not taken for more of it.
_DATA = re.compile(r";base64,((?:[A-Za-z0-9+/]{40,}+\r?\n[ \t]*+(?=[A-Za-z0-9+/=]++[\r\n\"')]))*+[A-Za-z0-9+/]*+=*)")
_PADDED_RUNS = rb"(?:(?:[A-Za-z0-9+/]{4})*+(?:[A-Za-z0-9+/]{2}(?:==|[A-Za-z0-9+/]=))?)*+"


def unescape(found: re.Match[str]) -> str:
    """Return what any of the escapes above stands for."""
    escape = found[0]
    if escape[-1] == "\b":
        return ""
    if escape[0] == "&":
        from html import unescape as unescape_entity

        return unescape_entity(escape)
    if escape[0] in "%=":
        return _spelt(bytes.fromhex(escape.replace(escape[0], "")))
    if escape[0] == "\x1b" or (len(escape) > 2 and ("[" in escape or "(" in escape)):
        moves_the_cursor = "[" in escape[:7] and escape[-1] in "ABCDEFGHdf"
        return " " if moves_the_cursor else ""
    if escape[-1] == "\n":
        return ""
    if len(escape) == 2:
        return _CONTROLS.get(escape[1], escape[1])
    if escape[1] == "x":
        return _spelt(bytes.fromhex(escape.replace("\\x", "")))
    if escape[1] == "U" or escape[2] == "{":
        return int(escape[2:].strip("{}"), 16).to_bytes(4).decode("utf-32-be", "replace")
    if escape[1] == "u":
        return bytes.fromhex(escape.replace("\\u", "")).decode("utf-16-be", "replace")
    return _spelt(bytes(int(octal, 8) for octal in escape.split("\\")[1:]))


def _spelt(data: bytes) -> str:
    """Escaped bytes are UTF-8, or else each is a code point, as in Python's `\\xe9`."""
    with suppress(UnicodeError):
        return data.decode()
    return data.decode("latin-1")


def decode_base64(data: bytes) -> tuple[bytes, bool]:
    """Return all that can be decoded, and whether that was everything."""
    packed = data.translate(None, b" \t\r\n")
    try:
        return a2b_base64(packed, strict_mode=True), True
    except ValueError:
        # Some mailers pad every line, and the plain decoder stops at the first padding.
        runs = re.findall(rb"[A-Za-z0-9+/]+", packed)
        decoded = b"".join(a2b_base64(run[: len(run) - (len(run) % 4 == 1)] + b"==") for run in runs)
        return decoded, re.fullmatch(_PADDED_RUNS, packed) is not None


def around_inline_data(collector: Collector, source: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Read the files that `data:` addresses hold in this span, and yield the spans around them. Plain text stays."""
    for found in _DATA.finditer(source, start, end):
        if len(found[1]) >= 16 and not collector.is_plain_text(data := decode_base64(found[1].encode())[0]):
            yield start, found.start(1)
            collector.read_inline(data)
            start = found.end()
    yield start, end
