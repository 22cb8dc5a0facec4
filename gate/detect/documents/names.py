"""Decide which of a document's names are worth guarding, and find them in a draft by their digests."""

import re
from collections.abc import Iterator
from functools import cache
from hashlib import sha256
from itertools import compress, count, pairwise

from gate.detect.documents.prints import MARKS, Library, Section, key_of, position_of
from gate.detect.documents.words import pattern, setting, stems
from gate.match import Match
from gate.text.fold import Folded, fold
from gate.text.sentences import split_at_ends
from gate.text.words import weighted_keys

# How a name must be written to count, and what it then does.
FILE, COMMON_FILE = "file", "common file"  # with its extension
TITLE = "title"  # distinctive in any form
TOPIC = "topic"  # short, but with a word such as "memo"
PHRASE = "phrase"  # ordinary words, which count only when they are set off as a name
STEM = "stem"  # likewise, but capitals are not enough: files are often named after a person or a company
LABEL, SHORT_LABEL = "label", "short label"

LONGEST_NAME = 24  # words
LABEL_SHAPE = r"(?:[^\W\d_]{1,10}(?:[-_][A-Za-z]{1,10}){0,2}[-_]|[A-Z]{1,5})\d{1,8}(?:[-.]\d{1,6}){0,2}[a-z]?"
_LABEL = rf"(?<![^\W_]){LABEL_SHAPE}(?![^\W_])"
_WORD = r"%20|[^\W\d_]+|\d+"
_TITLE_WEIGHT, _TITLE_ANCHORS = 6.5, 3
_RARE = 3.5
_MESSAGES = {
    "name": "names a document that {reader} may not see",
    "label": "label from a document that {reader} has not seen",
}


def _words(lower: str) -> list[str]:
    return [word for word in re.findall(_WORD, lower) if word != "%20"]


def _digest(words: str) -> str:
    return sha256(words.encode("utf-8", "surrogatepass")).hexdigest()[:16]


def _own_words(name: str) -> dict[str, float]:
    """Return the anchors that set a name apart from anyone's "Meeting notes, 3 March"."""
    generic = stems("names", "generic") | stems("names", "kinds")
    return {key: value for key, value in weighted_keys(name).items() if key not in generic and key[0] not in "#@"}


def says_something(name: str) -> bool:
    return bool(_own_words(name))


def says_document(name: str) -> bool:
    """Return whether a word such as "memo" shows that a document is meant."""
    return not stems("names", "kinds").isdisjoint(weighted_keys(name))


def _title_kind(title: str) -> str | None:
    weights = weighted_keys(title)
    if len(weights) < 2 or not says_something(title):
        return None
    if len(weights) >= _TITLE_ANCHORS and sum(weights.values()) >= _TITLE_WEIGHT:
        return TITLE
    if says_document(title):
        return TOPIC
    is_project = pattern("suggest", "before").match(fold(title).partition(" ")[0] + " ")
    return PHRASE if is_project or len(weights) >= _TITLE_ANCHORS else None


def file_names(path: str) -> Iterator[tuple[str, str]]:
    """Yield the ways in which a draft may name this file, each with its kind."""
    *folders, name = path.split("/")
    stem = name.rpartition(".")[0] or name
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", stem)
    own, is_dated = _own_words(spaced), re.search(r"\d{3}", stem) is not None
    is_compound = len(spaced.split()) > 1
    if stem != name and (own or is_compound):
        # "review-feedback.md" is one file among few, but "meeting-notes.md" is in every folder.
        is_anyones = not own and not is_dated and not stems("names", "generic").isdisjoint(weighted_keys(spaced))
        if not is_anyones:
            yield name, FILE if is_compound or max(own.values()) >= _RARE else COMMON_FILE
    if folders and stem != name:
        yield f"{folders[-1]}/{name}", FILE if _own_words(folders[-1]) or own else COMMON_FILE
    if own and is_compound:
        yield spaced, TOPIC if says_document(spaced) else STEM


def titles(title: str) -> Iterator[tuple[str, str]]:
    for piece in dict.fromkeys([title, *re.split(r": | [-|] | ?[–—] ?| ?[()] ?", title)]):
        if kind := _title_kind(piece):
            yield piece, kind


def is_public_label(label: str) -> bool:
    prefix = re.split(r"[-_\d]", label.upper())[0]
    is_listed = prefix in setting("names", "public_prefixes").split()
    return is_listed or pattern("names", "public_labels").fullmatch(label.upper()) is not None


def filed_name(name: str, kind: str) -> tuple[int, int, str] | None:
    """Return the key that a name is filed under, its number of words and its digest, if it can be looked for."""
    if kind in (LABEL, SHORT_LABEL):
        label = _one_form(name)
        return key_of(label), 1, _digest(label)
    words = _words(fold(name))
    if not 1 < len(words) <= LONGEST_NAME:
        return None
    return key_of("/".join(words[:2])), len(words), _digest(" ".join(words))


def _one_form(label: str) -> str:
    return f"={label.lower().replace('_', '-')}"


def _match(span: tuple[int, int], section: Section, rule: str, *, blocks: bool, key: str | None = None) -> Match:
    cause = section.cause
    cause = cause._replace(
        rule=f"document.{rule}",
        type=2 if rule == "label" else cause.type,
        action=cause.action if blocks else "flag",
        message=_MESSAGES[rule],
    )
    return Match(*span, cause, key=key)


def find_labels(text: Folded, library: Library) -> Iterator[Match]:
    for found in re.finditer(_LABEL, text.text) if re.search(r"\d", text.text) else ():
        # "F-12-14" and "F-12.3" speak of F-12, and so does "F-12b".
        for label in dict.fromkeys([found[0], re.sub(r"(?<=\d)[-.a-z].*", "", found[0])]):
            for filed in library.postings(key_of(_one_form(label))):
                section = library.section_at(position_of(filed))
                if kind := section.names.get(_digest(_one_form(label))):
                    span = text.span(found.start(), found.start() + len(label))
                    yield _match(span, section, "label", blocks=kind == LABEL, key=label)


def _blocks(kind: str, text: Folded, start: int, end: int) -> bool | None:
    """Return whether a name, as it is written here, blocks or flags; None if it is just words."""
    written, before, after = text.text[start:end], text.text[max(0, start - 2) : start], text.text[end : end + 2]
    if kind in (FILE, COMMON_FILE):
        is_whole = not re.search(r"[^\W_][-_]$", before) and re.search(r"\S\.[^\W_]+\d*$", written)
        return kind == FILE if is_whole else None
    if kind != TITLE and len(split_at_ends(text.lower[start:end])) > 1:
        return None
    is_slug = not re.search(r"\s", written)
    is_quoted = before[-1:] in tuple("\"'«*_`[") and after[:1] in tuple("\"'»*_`],.")
    is_capitalised = not any(map(str.islower, re.findall(r"\w{4,}", written))) and written != written.lower()
    if kind in (PHRASE, STEM):
        is_compound_word = re.fullmatch(r"\w+[-/]\w+", written) and not re.match(r"\.\w", after)
        is_set_off = is_quoted or (not is_compound_word if is_slug else is_capitalised and kind == PHRASE)
        return False if is_set_off else None
    if kind == TOPIC:
        return is_quoted or is_slug or is_capitalised
    return is_quoted or is_slug or is_capitalised or written[0].isupper() or says_document(written)


def find_names(text: Folded, library: Library) -> Iterator[Match]:
    """A name is filed under its first two words, with its length, so a digest is worked out only where those stand."""
    words = _words(text.lower)
    openings = list(map("/".join, pairwise(words)))
    filed_under = {opening: found for opening in set(openings) if (found := library.postings(key_of(opening)))}
    spans: list[tuple[int, int]] = []
    for at in compress(count(), map(filed_under.__contains__, openings)):
        digests = cache(lambda length, at=at: _digest(" ".join(words[at : at + length])))
        for filed in filed_under[openings[at]]:
            section, length = library.section_at(position_of(filed)), filed & MARKS
            if at + length <= len(words) and (kind := section.names.get(digests(length))):
                spans = spans or [found.span() for found in re.finditer(_WORD, text.lower) if found[0] != "%20"]
                start, end = spans[at][0], spans[at + length - 1][1]
                if (blocks := _blocks(kind, text, start, end)) is not None:
                    yield _match(text.span(start, end), section, "name", blocks=blocks)


def begun_names(text: Folded, library: Library) -> Iterator[int]:
    """Yield where a name starts that is longer than the rest of an unfinished text."""
    last = [found for found in re.finditer(_WORD, text.lower) if found[0] != "%20"][-LONGEST_NAME:]
    for at, (first, second) in enumerate(pairwise(last)):
        if any(at + (filed & MARKS) >= len(last) for filed in library.postings(key_of(f"{first[0]}/{second[0]}"))):
            yield text.origin(first.start())
