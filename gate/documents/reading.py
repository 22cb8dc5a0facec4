"""Read a file of any format as texts, each with its context, and find its titles and the labels that it defines."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from gate.detect.documents.names import LABEL, LABEL_SHAPE, SHORT_LABEL, is_public_label, says_document, says_something
from gate.draft import Draft, Part
from gate.errors import InputError, PolicyError
from gate.formats import read_drafts
from gate.notes.listing import how_to_leave_out
from gate.notes.marks import Marks, body_start, read_marks
from gate.policy.model import FileSet
from gate.text.fold import Folded
from gate.text.sentences import END_MARKS

PICTURE = "input.image"
_LONGEST_TITLE, _LONGEST_LETTERHEAD = 160, 4  # characters; words
_TITLE_LINES = 3  # a letterhead or a date may stand above a heading
_PROPERTIES = "properties"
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
    unread: list[str]  # the `input.*` rule of each piece that could not be scanned


def read_document(path: str, entry: FileSet) -> Document:
    try:
        drafts = list(read_drafts(Path(path)))
    except InputError as error:
        raise PolicyError(f"{error}. It is a protected document: {how_to_leave_out(entry)}") from None
    context, texts, titles = None, list[Text](), list[Text]()
    for draft in drafts:
        seen: set[Text] = set()
        parts = [part._replace(text=_with_line_feeds(part.text)) for part in draft.parts if _is_content(part)]
        opening = next((part for part in parts if part.name != _PROPERTIES), None)
        for part, marks, is_first_view in _with_marks(parts, draft, path):
            pieces = [piece for piece in _pieces(part, marks) if piece.words.strip()]
            paragraphs = [Text(piece.context, words) for piece in pieces for words in split_paragraphs(piece.words)]
            texts += pieces if is_first_view else [paragraph for paragraph in paragraphs if paragraph not in seen]
            seen.update(paragraphs)
            if part is opening:
                context = context or marks.context
            if draft.channel != "email" and (part is opening or part.name == _PROPERTIES):
                titles += _titles(part, marks, pieces)
    unread = [piece.rule for draft in drafts for piece in draft.unread]
    if not texts and (state := next(filter(None, map(_UNOPENED.get, unread)), None)):
        raise PolicyError(f"{path}: it is {state}, so its words cannot be guarded; {how_to_leave_out(entry)}")
    texts, titles = ([Text(text.context or context, text.words) for text in found] for found in (texts, titles))
    return Document(context, texts, titles, unread)


def split_paragraphs(text: str) -> list[str]:
    return [paragraph for piece in re.split(r"\n[ \t\r]*\n", text) if (paragraph := piece.strip())]


def _with_line_feeds(text: str) -> str:
    """Old Macs end a line with a lone carriage return. No offset changes."""
    return re.sub(r"\r(?!\n)", "\n", text)


def _is_content(part: Part) -> bool:
    """What a format keeps as `code` is its bookkeeping and its templates, except in a notebook."""
    return part.channel != "code" or part.name.rpartition(", ")[2].startswith("cell ")


def _with_marks(parts: list[Part], draft: Draft, path: str) -> Iterator[tuple[Part, Marks, bool]]:
    """Several parts may be views of one source. Yield each with its source's marks, and whether it is the first."""
    marks: dict[str, Marks] = {}
    for part in parts:
        source = _with_line_feeds(part.source_map.source) if part.source_map else part.text
        if is_first_view := source not in marks:
            place = path if part.name == "body" else f"{path}, {part.name}"
            marks[source] = read_marks(source, place, field_names=False)
            if draft.channel == "email":
                marks[source].refuse_in_mail(place)
        yield part, marks[source], is_first_view


def _pieces(part: Part, marks: Marks) -> list[Text]:
    """Cut a view of a source where the source's context changes, and drop the marks themselves."""
    view = part.source_map
    if not view or not marks.marks:
        return [Text(context, part.text[start:end]) for context, start, end in marks.pieces(0, len(part.text))]
    pieces = list(marks.pieces(0, len(view.source)))
    edges = [edge for _, start, end in pieces for edge in (start, end)]
    tokens = re.finditer(r"(?:\w+|\S)\s*", part.text)
    runs = groupby(tokens, lambda token: bisect_right(edges, view.span(token.start(), token.start() + 1)[0]))
    # After an odd number of edges a token is inside a piece, and otherwise inside a mark.
    return [Text(pieces[passed // 2][0], "".join(token[0] for token in run)) for passed, run in runs if passed % 2]


def _titles(part: Part, marks: Marks, pieces: list[Text]) -> Iterator[Text]:
    if marks.title:
        yield Text(marks.context, marks.title)
    opening = part.text[body_start(part.text) :][:2000]
    lines = [
        line
        for line in opening.splitlines()[:12]
        if says_something(line[:_LONGEST_TITLE]) and not line.lstrip().startswith("<!")
    ]
    heading = next((line for line in lines[:_TITLE_LINES] if line.startswith("# ")), None)
    if heading is None and lines and _looks_like_title(lines[0], opening.partition(lines[0])[2], part):
        heading = lines[0]
    if heading and len(heading) <= _LONGEST_TITLE:
        title = heading.strip("#*_ \t\ufeff")
        yield Text(next((piece.context for piece in pieces if title in piece.words), marks.context), title)


def _looks_like_title(line: str, below: str, part: Part) -> bool:
    """Without markup, a title stands alone and is no sentence, greeting, row of a table or company's name."""
    stands_alone = re.match(r"\r?\n(?:[ \t\r]*\n|={3}|-{3})|\s*\Z", below) or part.name == "pages"
    is_letterhead = len(line.split()) <= _LONGEST_LETTERHEAD and line.istitle() and not says_document(line)
    is_prose = line.rstrip().endswith((*END_MARKS, *",:;،"))
    return bool(stands_alone) and not is_letterhead and not is_prose and not re.search(r"\S\t|[,;]\S", line)


def defined_labels(text: str) -> Iterator[tuple[str, str]]:
    """Yield each label that the text defines, with its kind. One without a hyphen is too often something else."""
    for found in _DEFINITION.finditer(Folded(text).text):
        label = found[1] or found[2] or found[3]
        prefix = re.split(r"[-_\d]", label)[0]
        if prefix == prefix.upper() and not is_public_label(label):
            yield label, LABEL if re.search(r"[-_]|^[A-Z]{2,}\d{3}", label) else SHORT_LABEL
