"""Undo the escapes behind which a word can hide: entities, percent signs, backslashes and `data:` addresses."""

import re
from binascii import a2b_base64
from collections.abc import Iterator

from gate.formats.collector import Collector

ENTITY = r"&(?:#[0-9]{1,32}|#[xX][0-9a-fA-F]{1,32}|[A-Za-z][A-Za-z0-9]{1,31});?"
ADDRESS_ESCAPE = re.compile(rf"{ENTITY}|(?:%[0-9A-Fa-f]{{2}})++")
# A terminal's colour codes count too, since they are glued to the word that they colour.
BACKSLASH_ESCAPE = re.compile(
    r"(?:\x1b|\\u001[bB])\[[\d;]{0,20}[mK]|"
    r'\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}|\\["\\/bfnrt]'
)
_CONTROLS = {"b": " ", "f": "\n", "n": "\n", "r": "\r", "t": "\t"}
# Wrapped data goes on only after a long line, so that the prose below a short address is not taken for more of it.
_DATA = re.compile(r";base64,((?:[A-Za-z0-9+/]{40,}+\r?\n[ \t]*+(?=[A-Za-z0-9+/=]++[\r\n\"')]))*+[A-Za-z0-9+/]*+=*)")
_PADDED_RUNS = rb"(?:(?:[A-Za-z0-9+/]{4})*+(?:[A-Za-z0-9+/]{2}(?:==|[A-Za-z0-9+/]=))?)*+"


def unescape(found: re.Match[str]) -> str:
    """Return what an entity, a run of percent escapes or a backslash escape stands for."""
    escape = found[0]
    if escape[0] == "&":
        from html import unescape as unescape_entity

        return unescape_entity(escape)
    if escape[0] == "%":
        return bytes.fromhex(escape.replace("%", "")).decode("utf-8", "replace")
    if "[" in escape:
        return ""
    if escape[1] == "u":
        return bytes.fromhex(escape.replace("\\u", "")).decode("utf-16-be", "replace")
    return _CONTROLS.get(escape[1], escape[1])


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
    """Read the files that `data:` addresses hold in this span, and yield the spans of text around them."""
    for found in _DATA.finditer(source, start, end):
        if len(found[1]) >= 16:
            yield start, found.start(1)
            collector.inside("inline data", inline=True).read(decode_base64(found[1].encode())[0])
            start = found.end()
    yield start, end
