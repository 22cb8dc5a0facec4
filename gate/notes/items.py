"""Cut an agent's Markdown memory file into facts: its list items, paragraphs and table rows.

Only block structure matters, so this reads lines itself: a Markdown library would cost a hook more than its check.
"""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

SUFFIXES = (".md", ".markdown", ".mdc", ".mdx")

_FRONT_MATTER = r"\A\s*?---[ \t]*\n(\w[\w-]*:.*?)\n---[ \t]*(?:\n|\Z)"
_ITEM = r"(?:[-*+•]|\d{1,9}[.)])\s+(?:\[[ xX]\]\s+)?"
_RULE = r"[-=*_|:\s]+"
_INDEX_ENTRY = r"\[[^\]]*\]\([^):]*\.md\)"  # a link to another memory file


class Note(NamedTuple):
    line: int
    text: str
    points_elsewhere: bool = False  # it only sums up another file


def files_below(folder: str) -> list[str]:
    """Raise OSError for a folder that cannot be read, where `os.walk` would pass over it."""

    def fail(error: OSError) -> None:
        raise error

    walk = os.walk(folder, onerror=fail)
    return sorted(
        os.path.join(top, name) for top, _, names in walk for name in names if name.lower().endswith(SUFFIXES)
    )


def front_matter(text: str) -> tuple[dict[str, str], str]:
    """Return the one-line values of the front matter, and the text with it blanked."""
    text = re.sub(r"\r\n?", "\n", text)
    if not (found := re.match(_FRONT_MATTER, text, re.DOTALL)):
        return {}, text
    pairs = re.findall(r"^[ \t]*([\w-]+):[ \t]*(\S.*)$", found[1], re.MULTILINE)
    return {key: value.strip().strip("\"'") for key, value in pairs}, "\n" * found[0].count("\n") + text[found.end() :]


def notes(body: str) -> Iterator[Note]:
    for line, pieces in _blocks(body):
        written = " ".join(pieces)
        text = re.sub(r"\*\*|<!--|-->", "", re.sub(r"\[([^\]\[]*)\]\([^():\s]*\)", r"\1", written)).strip()
        is_label = text.endswith(":") and len(text.split()) < 5
        if any(map(str.isalnum, text)) and not is_label and not re.fullmatch(r"@\S+", text):
            yield Note(line, text, bool(re.match(_INDEX_ENTRY, written)))


def _blocks(body: str) -> list[tuple[int, list[str]]]:
    blocks: list[tuple[int, list[str]]] = []
    is_open = after_row = False
    for number, line in _outside_code(body):
        is_row = line.startswith("|")
        if not line or re.match(r"#{1,6}(\s|$)", line):
            is_open = False
        elif re.fullmatch(_RULE, line):
            if is_row and after_row:
                blocks.pop()  # a table's header
            elif is_open and not line.strip("=") and len(blocks[-1][1]) == 1:
                blocks.pop()  # an underlined heading; dashes may as well be a rule below a fact
            is_open = is_row = False
        elif is_row:
            blocks.append((number, [", ".join(filter(None, map(str.strip, line.split("|"))))]))
            is_open = False
        elif (item := re.match(_ITEM, line)) or not is_open or line.startswith("**"):
            blocks.append((number, [line[item.end() if item else 0 :]]))
            is_open = True
        else:
            blocks[-1][1].append(line)
        after_row = is_row
    return blocks


def _outside_code(body: str) -> Iterator[tuple[int, str]]:
    """Commands are meant to be repeated, so fenced code is no fact. A fence that never closes hides nothing."""
    fence, fenced = "", []
    for number, written in enumerate(body.split("\n"), 1):
        line = written.lstrip("> \t").rstrip()
        if fence:
            fenced.append((number, line))
            if line.startswith(fence) and not line.strip(fence[0]):
                fence, fenced = "", []
        elif opening := re.fullmatch(r"(`{3,}+|~{3,}+)[^`]*", line):
            fence = opening[1]
            yield number, ""
        else:
            yield number, line
    yield from fenced
