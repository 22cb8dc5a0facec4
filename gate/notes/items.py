"""Cut a Markdown note into its list items, paragraphs and table rows, each in the context that its marks give it."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from gate.errors import PolicyError
from gate.notes.marks import body_start, read_marks

SUFFIXES = (".md", ".markdown", ".mdc", ".mdx")

_ITEM = re.compile(r"(?:[-*+•]|\d{1,9}[.)])\s+(?:\[[ xX]\]\s+)?")
_RULE = re.compile(r"[-=*_|:\s]+")
_INDEX_ENTRY = r"\[[^\]]*\]\([^):]*\.md\)"  # a link to another note


class Item(NamedTuple):
    line: int
    text: str
    context: str | None  # None is that of whoever names the file
    points_elsewhere: bool = False  # it only sums up another file


class Note:
    def __init__(self, text: str, path: str, aliases: Collection[str] = ()) -> None:
        """Raise PolicyError for a mark that is not understood. `aliases` are accepted beside the valid contexts."""
        text = re.sub(r"\r\n?", "\n", text)
        self._text, self._path = text, path
        self.marks = read_marks(text, path, aliases)
        if self.marks.gives_contexts():
            from gate.formats.recognise import is_mail, is_mailbox

            if is_mail(data := text.encode(errors="replace"), path) or is_mailbox(data):
                self.marks.refuse_in_mail(path)
        body = body_start(text)
        # A block that is not plainly YAML may be text between two rules.
        is_yaml = re.fullmatch(r"\s*---[ \t]*\n\w[\w-]*:.*\n---\s*", text[:body], re.DOTALL)
        self.fields = self.marks.fields if is_yaml else {}
        self._lines = list(self._lines_in(body if is_yaml else 0, len(text)))
        self.markdown = "\n".join(line.text for line in self._lines)

    def description(self) -> list[Item]:
        field = self.fields.get("description")
        pieces = self.marks.pieces(*field.span) if field else ()
        return [Item(1, self._text[start:end].strip().strip("\"'"), context) for context, start, end in pieces]

    def items(self, spans: Sequence[Sequence[int]] | None = None) -> Iterator[Item]:
        """`spans` are the `prose_spans` of `self.markdown`, if the caller has them."""
        for first, end in prose_spans(self.markdown) if spans is None else spans:
            for lines in _blocks(self._lines[first:end]):
                written = " ".join(line.text for line in lines)
                text = re.sub(r"\*\*|<!--|-->", "", re.sub(r"\[([^\]\[]*)\]\([^():\s]*\)", r"\1", written)).strip()
                is_label = text.endswith(":") and len(text.split()) < 5
                if any(map(str.isalnum, text)) and not is_label and not re.fullmatch(r"@\S+", text):
                    yield Item(lines[0].line, text, lines[0].context, bool(re.match(_INDEX_ENTRY, written)))

    def _lines_in(self, first: int, last: int) -> Iterator[Item]:
        """A mark becomes an empty line, so that no item has two contexts. Indents go, so that nothing nests."""
        number, counted = 1, 0
        for context, start, end in self.marks.pieces(first, last):
            number, counted = number + self._text.count("\n", counted, start), start
            lines = [line.lstrip("> \t").rstrip() for line in self._text[start:end].split("\n")]
            if context != self.marks.context and len(lines) == 1 and word_count(lines[0]) == 1:
                raise PolicyError(f"{self._path}, line {number}: one word cannot be a fact; mark its whole sentence")
            if end < last and _RULE.fullmatch(lines[-1]):  # the start of a row that a mark cuts is no rule
                lines.pop()
            yield from (Item(at, line, context) for at, line in enumerate([*lines, ""], number))


def word_count(text: str) -> int:
    """Scripts without spaces have a word in about every second character."""
    return len(text.split()) + sum(char >= "\u2e80" and char.isalpha() for char in text) // 2


def prose_spans(markdown: str, *, fences: bool = True) -> list[tuple[int, int]]:
    """Return the ranges of lines that are neither headings nor fenced code: commands are meant to be repeated."""
    from markdown_it import MarkdownIt

    parser = MarkdownIt("zero").enable(["heading", "fence"] if fences else ["heading"]).disable("inline")
    spans = []
    for token in parser.parse(markdown + "\n"):
        first, end = token.map or (0, 0)
        if token.type == "paragraph_open":
            spans.append((first, end))
        elif token.type == "fence" and token.content.count("\n") == end - first - 1:  # never closed, it hides nothing
            spans += [(first + 1 + start, first + 1 + stop) for start, stop in prose_spans(token.content, fences=False)]
    return spans


def _blocks(lines: Sequence[Item]) -> list[list[Item]]:
    """Notes are looser than CommonMark: `•` or bold words start an item, and a row needs no header above it."""
    blocks: list[list[Item]] = []
    is_open = after_row = False
    for line in lines:
        is_row = line.text.startswith("|")
        if _RULE.fullmatch(line.text):
            # Dashes may as well be a rule below a fact, so only `===` underlines a heading.
            underlines_heading = is_open and not line.text.strip("=") and len(blocks[-1]) == 1
            if underlines_heading or (is_row and after_row):
                blocks.pop()
            is_open = is_row = False
        elif is_row:
            blocks.append([line._replace(text=", ".join(filter(None, map(str.strip, line.text.split("|")))))])
            is_open = False
        elif (item := _ITEM.match(line.text)) or not is_open or line.text.startswith("**"):
            blocks.append([line._replace(text=line.text[item.end() :]) if item else line])
            is_open = True
        else:
            blocks[-1].append(line)
        after_row = is_row
    return blocks
