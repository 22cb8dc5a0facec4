"""Reduce a document to what the index keeps of it, and find the headers and footers that documents have in common."""

from collections.abc import Iterator, Sequence
from hashlib import sha256
from typing import TypedDict

from gate.detect.documents import names
from gate.detect.documents.passages import LONGEST_EDIT
from gate.detect.documents.prints import AnchorRow, fingerprints, posting
from gate.detect.documents.words import pattern
from gate.documents.reading import PICTURE, Document, defined_labels, split_paragraphs
from gate.text.fold import Folded
from gate.text.words import whole

_SPACING = 2 * LONGEST_EDIT + 4  # between two texts, so that no passage runs from one into the next
_LONGEST_PIECE = 200_000  # characters that are analysed at once
_FOOT_PARAGRAPHS = 3
_LONGEST_EDGE = 120  # words
_FEWEST_OWN_WORDS = 6
_SKETCH = 8


class FiledSection(TypedDict):
    start: int
    context: str | None
    names: dict[str, str]
    edges: list[tuple[str, int, int]]  # paragraphs that could be a header or footer: digest, first and last position


class FiledDocument(TypedDict):
    end: int
    sections: list[FiledSection]
    sketch: list[str]  # the digests of a few paragraphs, to tell a copy of this document from another document
    unread: bool  # it has words, or may have, that are not guarded


def _digest(paragraph: str) -> str:
    return sha256(" ".join(paragraph.split()).encode("utf-8", "surrogatepass")).hexdigest()[:12]


def _pieces(text: str) -> Iterator[str]:
    start = 0
    while len(text) - start > _LONGEST_PIECE:
        limit = start + _LONGEST_PIECE
        cuts = (text.rfind(gap, limit - _LONGEST_PIECE // 2, limit) for gap in ("\n\n", "\n", " "))
        cut = next((at for at in cuts if at > 0), limit)
        yield text[start : cut + 1000]  # the overlap keeps a sentence at the cut whole
        start = cut
    yield text[start:]


def _count(text: str) -> int:
    return len(AnchorRow(whole(Folded(text))).anchors)


def _edges(text: str, start: int, end: int) -> Iterator[tuple[str, int, int]]:
    paragraphs = split_paragraphs(text)
    if len(paragraphs[0].split()) <= _LONGEST_EDGE:
        yield _digest(paragraphs[0]), start, start + _count(paragraphs[0]) - 1
    if not pattern("quotation").search(text):
        for paragraph in reversed(paragraphs[1:][-_FOOT_PARAGRAPHS:]):
            if len(paragraph.split()) > _LONGEST_EDGE:
                return
            first = end - _count(paragraph)
            yield _digest(paragraph), first, end - 1
            end = first


def _names(document: Document, path: str, context: str | None) -> Iterator[tuple[str, str]]:
    if context == document.context:
        yield from names.file_names(path)
    for title in document.titles:
        if title.context == context:
            yield from names.titles(title.words)
    for text in document.texts:
        if text.context == context:
            yield from defined_labels(text.words)


def file_document(document: Document, path: str, position: int) -> tuple[FiledDocument, list[int]]:
    """Return a document's record and its postings, which take the positions from this one on."""
    sections, postings = [], list[int]()
    contexts = dict.fromkeys([document.context, *(text.context for text in document.texts)])
    for context in contexts:
        section = FiledSection(start=position, context=context, names={}, edges=[])
        keys = set()
        for name, kind in _names(document, path, context):
            if filed := names.filed_name(name, kind):
                key, length, digest = filed
                keys.add(posting(key, position, length))
                if section["names"].get(digest) not in (names.FILE, names.TITLE, names.TOPIC, names.LABEL):
                    section["names"][digest] = kind
        postings += keys
        position += _SPACING
        for text in (text.words for text in document.texts if text.context == context):
            start = position
            for piece in _pieces(text):
                wording = AnchorRow(whole(Folded(piece)))
                postings += fingerprints(wording, position)
                position += len(wording.anchors)
            if len(contexts) == 1:  # where a marked section ends, no page does
                section["edges"] += _edges(text, start, position)
            position += _SPACING
        sections.append(section)
    paragraphs = [paragraph for text in document.texts for paragraph in split_paragraphs(text.words)]
    sketch = sorted({_digest(words) for words in paragraphs if len(words.split()) >= _FEWEST_OWN_WORDS})[:_SKETCH]
    unread = any(rule != PICTURE for rule in document.unread) or bool(document.unread and not sketch)
    return FiledDocument(end=position, sections=sections, sketch=sketch, unread=unread), postings


def repeated_edges(documents: Sequence[FiledDocument]) -> dict[str, int]:
    """Count, for each opening or closing paragraph, the documents that have it and nothing else in common.

    Copies and versions of one document count once, or saving a secret five times would make it boilerplate.
    """
    holders: dict[str, list[FiledDocument]] = {}
    for document in documents:
        for digest in dict.fromkeys(edge[0] for section in document["sections"] for edge in section["edges"]):
            holders.setdefault(digest, []).append(document)
    shared = {digest for digest, found in holders.items() if len(found) > 1}
    counts = dict.fromkeys(shared, 0)
    for digest in shared:
        seen: set[str] = set()
        for document in holders[digest]:
            own = set(document["sketch"]) - shared
            if not own:  # the paragraph is all that this document has to say
                counts[digest] = 0
                break
            counts[digest] += seen.isdisjoint(own)
            seen |= own
    return counts
