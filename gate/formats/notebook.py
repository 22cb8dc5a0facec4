"""Read a Jupyter notebook cell by cell, with positions in its JSON."""

import json
import re
from collections.abc import Iterator

from gate.formats.collector import Collector
from gate.formats.escapes import BACKSLASH_ESCAPE, decode_base64, unescape
from gate.formats.plain import read_json
from gate.formats.view import View

_TOKEN = re.compile(r'"(?P<string>(?:[^"\\]++|\\.)*+)"(?P<is_key>\s*+:)?|[\[\]{},]|(?P<number>-?\d[\d.eE+-]*+)')
_BOOKKEEPING = ("cell_type", "execution_count", "output_type", "nbformat", "nbformat_minor")
_KIND = re.compile(r"\d+|code|markdown|raw|stream|error|display_data|execute_result")
_STRUCTURE = (*_BOOKKEEPING, "cells", "source", "outputs", "metadata", "data", "text", "name", "id", "attachments")

JsonPath = tuple[str | int, ...]


def read_notebook(collector: Collector, source: str, label: str) -> None:
    try:
        is_prose = [cell["cell_type"] == "markdown" for cell in json.loads(source)["cells"]]
    except (ValueError, LookupError, TypeError, RecursionError):
        read_json(collector, source, label)
        return
    collector.count(len(is_prose))
    views: dict[tuple[str, bool], View] = {}
    files: dict[tuple[str, JsonPath], list[str]] = {}
    previous: JsonPath = ()
    for path, is_key, start, end in _values(source):
        field = path[:-1] if isinstance(path[-1], int) else path  # a text is stored as a list of its lines
        if field[-1] in (_STRUCTURE if is_key else _BOOKKEEPING) and (is_key or _KIND.fullmatch(source, start, end)):
            continue
        label, prose = "metadata", False
        if path[0] == "cells" and len(path) > 2 and isinstance(path[1], int) and path[1] < len(is_prose):
            label = f"cell {path[1] + 1}" + {"source": "", "outputs": " output"}.get(str(path[2]), " metadata")
            prose = path[2] == "source" and is_prose[path[1]]
        if not is_key and re.fullmatch(r"image/[\w+.-]+|application/pdf|text/html", str(field[-1])):
            files.setdefault((label, field), []).append(BACKSLASH_ESCAPE.sub(unescape, source[start:end]))
            continue
        view = views.get((label, prose)) or views.setdefault((label, prose), View(source))
        if is_key or field != previous or field[-1] not in ("source", "text", "text/plain", "text/markdown"):
            view.end_line()
        view.rewrite(start, end, BACKSLASH_ESCAPE, unescape)
        previous = field
    for (label, prose), view in views.items():
        if prose:
            view.read_as(collector, ".md", label)
        else:
            view.add_to(collector, label, "code")
    for (label, field), lines in files.items():
        output, text = collector.inside(f"{label} {field[-1]}", inline=True), "".join(lines)
        data, is_base64 = decode_base64(text.encode())
        if is_base64 and field[-1] != "text/html":
            output.read(data)
        else:
            output.read_text(text, ".html" if field[-1] == "text/html" else "")


def _values(source: str) -> Iterator[tuple[JsonPath, bool, int, int]]:
    """Yield the path and span of each key, string and number of valid JSON; `json` keeps no positions."""
    path: list[str | int] = []
    for token in _TOKEN.finditer(source):
        if token["is_key"]:
            path[-1] = token["string"]
        if token.lastgroup:
            yield tuple(path), bool(token["is_key"]), *token.span("number" if token["number"] else "string")
        elif token[0] in "[{":
            path.append(0 if token[0] == "[" else "")
        elif token[0] != ",":
            path.pop()
        elif isinstance(path[-1], int):
            path[-1] += 1
