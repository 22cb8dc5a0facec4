"""Sort the clauses of editorial notes into talk about the writing, and content that the draft is free to use.

A clause is content unless something shows that it is not, so a fact that a note supplies is never an echo.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple

from gate.detect.echo_language import (
    CRAFT,
    QUALITY,
    TEXT,
    Language,
    Row,
    key_of,
    language_of,
    tokens_of,
    with_word_breaks,
)
from gate.text.fold import Folded
from gate.text.sentences import sentences

Role = Literal["content", "request", "removal", "instruction", "impression", "reason"]

_QUOTATION = re.compile(
    r"""(?<!\w)(?:"[^"\n]{1,600}"|«[^»\n]{1,600}»|`[^`\n]{1,600}`|'\w(?:[^'\n]|'(?=\w)){0,600}'(?!\w))"""
)
# One note a line, unless the line goes on in lower case or follows a colon.
_NEXT_NOTE = re.compile(r"(?<![:\s])[ \t\r]*+\n\s*+(?![a-z])")
_BULLET = re.compile(r"\A\W*(?:\d{1,3}[.)]\s)?")
_LONGEST_FRAGMENT = 4  # "Warmer, please" needs no verb
_LONGEST_CLAUSE = 60


class Clause(NamedTuple):
    role: Role
    words: tuple[str, ...]
    keys: frozenset[str]
    editorial: frozenset[str]  # the keys that name a quality, a piece of text or an edit


class Feedback:
    """What all the notes say, taken together."""

    def __init__(self) -> None:
        self.clauses: list[Clause] = []  # all but plain content
        self.by_key: dict[str, list[Clause]] = {}
        self.axes: set[str] = set()
        self.qualities: set[tuple[str, ...]] = set()  # the vocabulary's entries that the notes use
        self.named: dict[str, bool] = {}  # qualities that only their place shows; true after "sounds" and the like
        self.pieces: set[str] = set()  # keys for the pieces of text that the notes speak of
        self.content: list[frozenset[str]] = []  # the keys of each stretch that is dictated, requested or supplied
        self.wants_less = False

    def add(self, clause: Clause) -> None:
        self.clauses.append(clause)
        for key in clause.keys:
            self.by_key.setdefault(key, []).append(clause)


@lru_cache(maxsize=4)  # a draft has many parts
def read_notes(notes: tuple[str, ...], usual: Language) -> Feedback:
    """`usual` is the draft's language, which a note too short to tell is taken to share."""
    feedback = Feedback()
    for text in dict.fromkeys(notes):
        for note in dict.fromkeys(_NEXT_NOTE.split(text)):
            _read_note(with_word_breaks(Folded(_BULLET.sub(_keep_quotes, note))), usual, feedback)
    return feedback


def _keep_quotes(bullet: re.Match[str]) -> str:
    return "".join(char for char in bullet[0] if char in "\"'“‘«`")


def _read_note(note: Folded, usual: Language, feedback: Feedback) -> None:
    language = language_of(note.original, tokens_of(note.lower), usual)
    quoted = [found[0] for found in _QUOTATION.finditer(note.lower)]
    unquoted = Folded(_QUOTATION.sub(lambda found: " . " if found[0][-2] in ".!?" else " ", note.lower))
    rows: list[tuple[Row, Role]] = []
    for start, end in sentences(unquoted):
        rows += _sorted_clauses(Row(tokens_of(unquoted.original[start:end]), language))
    roles = {role for _, role in rows}
    # Cutting a fee is business; cutting a paragraph, or something that looks petty, is editing.
    about_writing = (
        "impression" in roles or any(row.mentions for row, role in rows if role != "content") or bool(quoted)
    )
    for row, role in rows:
        _record(row, role, about_writing, rows[0][0], feedback)
    for quotation in quoted:
        words = tuple(tokens_of(quotation))
        keys = frozenset(filter(None, map(key_of, words)))
        if "removal" in roles and "request" not in roles and len(quoted) == 1:
            feedback.add(Clause("removal", (), keys, keys))
        feedback.content.append(keys)


def _sorted_clauses(sentence: Row) -> Iterator[tuple[Row, Role]]:
    tokens, dictated = sentence.tokens, None
    if found := sentence.finder(set())("note.dictates"):
        colon = found.string.count(" ", 0, found.end()) - 2
        tokens, dictated = tokens[:colon], Row(tokens[colon + 1 :], sentence.language)
    previous: Role | None = None
    for row in _clauses(Row(tokens, sentence.language)):
        role = _role(row, previous)
        previous = previous if previous == "request" and role == "content" else role
        yield row, role
    if dictated:
        yield dictated, "content"


def _clauses(sentence: Row) -> Iterator[Row]:
    line = f" {' '.join(sentence.tokens)} "
    cuts = {0, len(line), *(found.start() for found in sentence.language.frame("note.breaks").finditer(line))}
    for start, end in pairwise(sorted(cuts)):
        for words in map(str.split, re.split("[,:()]", line[start:end])):
            for first in range(0, len(words), _LONGEST_CLAUSE):
                yield Row(words[first : first + _LONGEST_CLAUSE], sentence.language)


def _role(row: Row, previous: Role | None) -> Role:
    qualities = row.places(QUALITY)
    has = row.finder(qualities)
    if has("note.requests"):
        in_a_manner = any(m.entry.marked for m in row.qualities) or has("draft.manner") or _telling_axes(row)
        bare = qualities and len(row.tokens) <= _LONGEST_FRAGMENT
        return "instruction" if (in_a_manner or bare) and not has("note.reported") else "request"
    if has("note.removes"):
        return "removal"
    if has("note.impressions"):
        return "impression"
    if has("note.editing") or (has("note.instructs") and (row.mentions or has("note.named") or _telling_axes(row))):
        return "instruction"
    if previous == "request" and not row.places(CRAFT):
        return "content"
    if any(mention.entry.marked for mention in row.qualities):
        return "instruction"
    is_short = len(row.tokens) <= _LONGEST_FRAGMENT
    if has("note.verdicts") or (is_short and (qualities or has("note.named"))) or _telling_axes(row):
        return "instruction"
    return "content" if previous in (None, "content", "request") else "reason"


def _telling_axes(row: Row) -> list[str]:
    has = row.finder(set())
    return [axis for axis in row.language.axes if has(f"qualities.{axis}.telling")]


def _record(row: Row, role: Role, about_writing: bool, opening: Row, feedback: Feedback) -> None:
    keys = frozenset(filter(None, row.keys))
    words = tuple(row.tokens)
    if role in ("content", "request"):
        feedback.content.append(keys)
        if role == "request":
            feedback.add(Clause(role, words, keys, frozenset()))
        return
    line = row.line(row.places(QUALITY))
    editorial = {row.keys[place] for mention in row.mentions for place in mention.places}
    if role != "reason":
        feedback.axes.update(_telling_axes(row), (mention.entry.axis for mention in row.qualities))
        feedback.qualities.update(mention.entry.words for mention in row.qualities)
        feedback.pieces.update(filter(None, (row.keys[place] for place in row.places(TEXT, CRAFT))))
        for name in ("named", "felt"):
            for found in row.language.frame(f"note.{name}").finditer(line):
                for key in filter(None, map(key_of, filter(None, found.groups()))):
                    feedback.named[key] = feedback.named.get(key, False) or name == "felt"
                    editorial.add(key)
    if role == "impression":  # what is judged, "this reminder", is no part of the judgement
        keys -= {row.keys[place] for place in row.places(TEXT, CRAFT)}
    if role == "removal":
        feedback.wants_less = True
        verb = row.language.frame("note.removes").search(line)
        verb_keys = set(map(key_of, tokens_of(verb[0]))) if verb else set()
        keys = (keys - verb_keys) or frozenset(filter(None, opening.keys))  # "... is dull. Delete it."
        if about_writing or row.language.frame("note.speech").search(line):
            editorial |= verb_keys or keys
    elif edit := row.language.frame("note.editing").search(line):
        editorial.update(map(key_of, tokens_of(edit[0])))
    feedback.add(Clause(role, words, keys, frozenset(editorial)))
