"""Read a file of any format as texts, each with its context, and find its titles and the labels that it defines."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from gate.detect.document_names import LABEL, LABEL_SHAPE, SHORT_LABEL, is_public_label
from gate.documents.files import how_to_leave_out
from gate.documents.marks import Marks, body_start, read_marks
from gate.draft import Draft, Part
from gate.errors import InputError, PolicyError
from gate.findings import source_of
from gate.formats import read_drafts
from gate.policy.model import FileSet
from gate.text.fold import Folded

_LONGEST_TITLE = 160
_TITLE_LINES = 3  # a letterhead or a date may stand above a heading
_UNOPENED = {"input.locked": "encrypted", "input.malformed": "damaged"}
# A label is defined where it leads a line, an item, a cell or a sentence and is set off from it, or stands in brackets.
_LEADING = r"""(?:^|[|\t]|[.;] )[ \t>*_`•+"-]{0,12}(?:\d{1,3}[.)] |\[[ x]\] )?[*_`]{0,3}(?:[A-Z][a-z]{1,14}:? )?"""
_SET_OFF = r"""(?:[*_`"]{0,3}(?:[ \t]{0,40}(?:[:|\t=)(]|- |\r?$)|[.,;](?!\d)| {2}| (?=[A-Z][a-z ]))|\*\*)"""
_HEADING_OR_ITEM = r"^(?:#{1,6} [*_`]{0,3}(?:\w{1,14} )?|[ \t]{0,12}[-*•+] [*_`]{0,3})"
_DEFINITION = re.compile(
    rf"(?m){_LEADING}({LABEL_SHAPE})(?={_SET_OFF})|{_HEADING_OR_ITEM}({LABEL_SHAPE})(?![^\W_])|[(\[]({LABEL_SHAPE})[)\]]"
)


class Text(NamedTuple):
    context: str | None  # None is the entry's
    words: str


class Document(NamedTuple):
    context: str | None
    texts: list[Text]
    titles: list[Text]
    unread: bool  # some of it, such as a picture, could not be scanned


def read_document(path: str, entry: FileSet) -> Document:
    try:
        drafts = list(read_drafts(Path(path)))
    except InputError as error:
        raise PolicyError(f"{error}. It is a protected document: {how_to_leave_out(entry)}") from None
    context, texts, titles = None, list[Text](), list[Text]()
    for draft in drafts:
        for unread in draft.unread:
            if unread.rule in _UNOPENED:
                problem = f"it is {_UNOPENED[unread.rule]}, in whole or in part, so its words cannot be guarded"
                raise PolicyError(f"{path}: {problem}; {how_to_leave_out(entry)}")
        marks: dict[str, Marks] = {}
        seen: set[Text] = set()
        for part in filter(_is_content, draft.parts):
            source, is_first_view = source_of(part), source_of(part) not in marks
            if is_first_view:
                marks[source] = _marks_of(source, draft, path if part.name == "body" else f"{path}, {part.name}")
            own = marks[source]
            context = context or (own.context if part.name == "body" else None)
            pieces = [Text(marked or own.context, words) for marked, words in _pieces(part, own)]
            paragraphs = [Text(piece.context, words) for piece in pieces for words in split_paragraphs(piece.words)]
            if is_first_view:
                texts += pieces
                titles += _titles(part, own, pieces, is_first=not titles and draft.channel != "email")
            else:
                texts += [paragraph for paragraph in paragraphs if paragraph not in seen]
            seen.update(paragraphs)
    texts, titles = ([Text(text.context or context, text.words) for text in found] for found in (texts, titles))
    return Document(context, texts, titles, any(draft.unread for draft in drafts))


def split_paragraphs(text: str) -> list[str]:
    return [paragraph for piece in re.split(r"\n[ \t\r]*\n", text) if (paragraph := piece.strip())]


def _is_content(part: Part) -> bool:
    """What a format keeps as `code` is its bookkeeping and its templates, except in a notebook."""
    return part.channel != "code" or part.name.rpartition(", ")[2].startswith("cell ")


def _marks_of(source: str, draft: Draft, place: str) -> Marks:
    marks = read_marks(source, place)
    if draft.channel == "email" and (marks.context or any(context for _, context in marks.changes)):
        raise PolicyError(f"{place}: a mail cannot set its own context, since anyone may send one; save it as a note")
    return marks


def _pieces(part: Part, marks: Marks) -> Iterator[tuple[str | None, str]]:
    """Cut a view of a source where the source's context changes, and drop the marks themselves."""
    changes = [(0, None), *marks.changes]
    offsets = [offset for offset, _ in changes]
    if part.source_map and marks.changes:
        span = part.source_map.span

        def context_of(token: re.Match[str]) -> str | None:
            return changes[bisect_right(offsets, span(token.start(), token.start() + 1)[0]) - 1][1]

        tokens = re.finditer(r"(?:\w+|\S)\s*", part.text)
        pieces = [(context, "".join(token[0] for token in run)) for context, run in groupby(tokens, context_of)]
    else:
        ends = [*offsets[1:], len(part.text)]
        pieces = [(context, part.text[start:end]) for (start, context), end in zip(changes, ends, strict=True)]
    return ((context, words) for context, words in pieces if context != "" and words.strip())


def _titles(part: Part, marks: Marks, pieces: list[Text], *, is_first: bool) -> Iterator[Text]:
    if marks.title:
        yield Text(marks.context, marks.title)
    if part.name == "properties" or not (is_first or part.name in ("body", "slide 1", "page 1")) or not pieces:
        return
    if not is_first and not part.text.lstrip().startswith(("#", "---", "+++")) and part.name == "body" and marks.title:
        return
    opening = part.text[body_start(part.text) :][:2000]
    lines = [
        line for line in opening.splitlines() if any(map(str.isalpha, line)) and not line.lstrip().startswith("<!")
    ]
    heading = next((line for line in lines[:_TITLE_LINES] if line.startswith("# ")), None)
    if heading is None and lines:
        # Without markup, a title is a first line that stands alone and is no sentence, greeting or row of a table.
        below = opening.partition(lines[0])[2]
        stands_alone = re.match(r"\r?\n(?:[ \t\r]*\n|={3}|-{3})", below) or not part.name.startswith(("body", "cell"))
        heading = lines[0] if stands_alone and not re.search(r"[.,:;!?،؟]\s*$|\t|,\S", lines[0]) else None
    if heading and len(heading) <= _LONGEST_TITLE:
        title = heading.strip("#*_ \t\ufeff")
        yield Text(next((piece.context for piece in pieces if title in piece.words), marks.context), title)


def defined_labels(text: str) -> Iterator[tuple[str, str]]:
    """Yield each label that the text defines, with its kind. One without a hyphen is too often something else."""
    for found in _DEFINITION.finditer(Folded(text).text):
        label = found[1] or found[2] or found[3]
        prefix = re.split(r"[-_\d]", label)[0]
        if prefix == prefix.upper() and not is_public_label(label):
            yield label, LABEL if re.search(r"[-_]|^[A-Z]{2,}\d{3}", label) else SHORT_LABEL
