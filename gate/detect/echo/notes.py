"""Sort the clauses of editorial notes into talk about the writing, and content that the draft is free to use.

A clause is content unless something shows that it is not, so a fact that a note supplies is never an echo.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, pairwise
from typing import Literal, NamedTuple

from gate.detect.echo.language import (
    CRAFT,
    QUALITY,
    TEXT,
    Has,
    Language,
    Row,
    key_of,
    language_of,
    tokens_of,
    with_word_breaks,
)
from gate.detect.echo.retelling import Directive, file_directive, roots
from gate.detect.echo.shelf import Shelf
from gate.errors import InputError
from gate.text.fold import Folded
from gate.text.sentences import sentences, split_at_ends

Role = Literal["content", "request", "removal", "instruction", "impression", "reason"]

_QUOTATION = re.compile(
    r"""(?<!\w)(?:"[^"\n]{1,600}"|«[^»\n]{1,600}»|`[^`\n]{1,600}`|'\w(?:[^'\n]|'(?=\w)){0,600}'(?!\w))"""
)
# One note a line, unless the line goes on in lower case or follows a colon.
_NEXT_NOTE = re.compile(r"(?<![:\s])[ \t\r]*+\n\s*+(?![a-z])")
_BULLET = re.compile(r"\A\W*(?:\d{1,3}[.)]\s)?")
_ORDERS = ("removes", "bans", "arranges", "instructs", "editing")
_OPINIONS = ("impression", "instruction")
MOST_NOTES = 200_000  # characters
_LONGEST_FRAGMENT = 4  # "Warmer, please" needs no verb
_LONGEST_CLAUSE = 60
_LONGEST_QUOTATION = 610  # as in _QUOTATION, with its marks


class Clause(NamedTuple):
    role: Role
    words: tuple[str, ...]
    keys: frozenset[str]
    editorial: frozenset[str]  # the keys that name a quality, a piece of text or an edit
    is_order: bool = False  # it tells the writer what to do with a piece of text, as nobody would tell a reader


class Feedback:
    """What all the notes say, taken together."""

    def __init__(self) -> None:
        self.clauses = Shelf[Clause]()  # all but plain content
        self.directives = Shelf[Directive]()
        self.editorial_keys: set[str] = set()  # of all clauses but requests
        self.remarks: set[tuple[str, ...]] = set()  # whole sentences about the writing, with what they quote
        self.axes: set[str] = set()
        self.qualities: set[tuple[str, ...]] = set()  # the vocabulary's entries that the notes use
        self.named: dict[str, bool] = {}  # qualities that only their place shows; true after "sounds" and the like
        self.pieces: set[str] = set()  # keys for the pieces of text that the notes speak of
        self.content = Shelf[frozenset[str]]()  # each stretch that is dictated, asked or supplied
        self.is_empty = True  # no note has more than plain content
        self.is_editorial = False  # some note is about the writing
        self.wants_less = False  # some note asks to leave something out

    def add_content(self, keys: Iterable[str]) -> None:
        stretch = frozenset(filter(None, keys))
        self.content.add(stretch, stretch)

    def add(self, clause: Clause) -> None:
        self.is_empty = False
        self.clauses.add(clause, clause.keys, 1 if clause.role == "removal" else min(2, len(clause.keys)))
        if clause.role != "request":
            self.editorial_keys |= clause.keys


@lru_cache(maxsize=4)  # a draft has many parts
def read_notes(notes: tuple[str, ...], usual: Language) -> Feedback:
    """`usual` is the draft's language, which a note too short to tell is taken to share."""
    if sum(map(len, notes)) > MOST_NOTES:
        raise InputError(f"notes hold at most {MOST_NOTES:,} characters; pass only the feedback on this draft")
    feedback = Feedback()
    for text in dict.fromkeys(notes):
        for note in dict.fromkeys(_NEXT_NOTE.split(text)):
            _read_note(with_word_breaks(Folded(_BULLET.sub(_keep_quotes, note))), usual, feedback)
    return feedback


def _keep_quotes(bullet: re.Match[str]) -> str:
    return "".join(char for char in bullet[0] if char in "\"'“‘«`")


def _read_note(note: Folded, usual: Language, feedback: Feedback) -> None:
    language = language_of(note.original, tokens_of(note.lower), usual)
    quoted = _QUOTATION.findall(note.lower)
    unquoted = Folded(_QUOTATION.sub(_blanked, note.text))
    rows: list[tuple[Row, Role]] = []
    remarks, done = [], 0
    for start, end in sentences(unquoted):
        spoken, dictated = _split_dictation(unquoted.original[start:end], language)
        clauses = list(_sorted_clauses(spoken))
        rows += clauses
        if any(role != "content" for _, role in clauses):
            is_last = not unquoted.original[end : end + _LONGEST_QUOTATION].strip()
            remarks.append(note.lower[done : None if is_last else end])
        done = end
        usable = [row.keys for row, role in clauses if role in ("content", "request")]
        for keys in (dictated.keys, chain.from_iterable(usable)):
            feedback.add_content(keys)
    # Cutting a fee is business; cutting a paragraph, or something that looks petty, is editing.
    about_writing = bool(quoted) or any(_is_about_writing(row, role) for row, role in rows)
    feedback.is_editorial |= about_writing
    if about_writing or any(role == "removal" and row.finder(set())("note.removes") for row, role in rows):
        feedback.remarks.update(bare_words(tokens_of(remark)) for remark in remarks)
    for row, role in rows:
        if role == "request":
            feedback.add(Clause(role, tuple(row.tokens), frozenset(filter(None, row.keys)), frozenset()))
        elif role != "content" and (about_writing or role != "reason"):
            feedback.add(_editorial_clause(row, role, about_writing, rows[0][0], feedback))
    rejected = frozenset(_keys_of(quoted.pop(0)) if quoted and _rejects_quotation(note, language) else ())
    if rejected:
        feedback.add(Clause("removal", (), rejected, rejected))
    for quotation in quoted:
        feedback.add_content(_keys_of(quotation))
    for directive in _directives(rows, rejected, about_writing):
        file_directive(directive, feedback.directives)


def _rejects_quotation(note: Folded, language: Language) -> bool:
    """Return whether the first thing that a note quotes is wording to be rid of, not wording to use."""
    before, after = _QUOTATION.split(note.lower)[:2]
    sentence = Row(tokens_of(split_at_ends(before)[-1] + split_at_ends(after)[0].partition(",")[0]), language)
    clauses = list(_sorted_clauses(sentence))
    if not clauses or any(role == "request" for _, role in clauses):
        return False
    row, role = clauses[-1]
    has = row.finder(row.places(QUALITY))
    is_judged = (role == "impression" or has("note.verdicts")) and not has("note.prefers")
    return role == "removal" or bool(is_judged or has("note.replaces"))


def _directives(rows: Sequence[tuple[Row, Role]], rejected: frozenset[str], about_writing: bool) -> Iterator[Directive]:
    """Yield each order alone, and with the clause on either side of it."""
    for number, (row, role) in enumerate(rows):
        has = row.finder(row.places(QUALITY))
        order = next(filter(None, (has(f"note.{name}") for name in _ORDERS)), None)
        craft = roots([*(row.keys[at] for at in row.places(TEXT, CRAFT)), *_matched_keys(has("note.places"))])
        if rejected and not order and role in _OPINIONS:  # the word "cheap" is insulting
            yield Directive(frozenset(), roots(rejected), craft, roots(row.keys) - craft, True, True)
        if not order or role in ("request", "reason") or (not about_writing and has("note.dealings")):
            continue
        verbs = roots(_matched_keys(order))
        alone = Directive(verbs, roots([*row.keys, *rejected]) - verbs, craft, frozenset(), role == "removal", False)
        if about_writing and role != "content":
            yield alone
        for other, its_role in (*rows[max(0, number - 1) : number], *rows[number + 1 : number + 2]):
            reason = roots(other.keys) - roots(_matched_keys(other.finder(set())("draft.causes")))
            if reason and its_role not in ("request", "removal") and (role != "content" or its_role == "impression"):
                yield alone._replace(reason=reason, is_opinion=its_role in _OPINIONS)


def _matched_keys(found: re.Match[str] | None) -> set[str]:
    """Leave out what the frame captures, which is an object that stands inside its verb: leave (the price) out."""
    return _keys_of(found[0]) - _keys_of(" ".join(filter(None, found.groups()))) if found else set()


def _blanked(quotation: re.Match[str]) -> str:
    """Keep its length, and the end of a sentence that it closes."""
    return (". " if quotation[0][-2] in ".!?" else "").rjust(len(quotation[0]))


def bare_words(tokens: Sequence[str]) -> tuple[str, ...]:
    return tuple(token for token in tokens if token[0].isalnum())


def _is_about_writing(row: Row, role: Role) -> bool:
    if role == "removal":
        return bool(row.mentions or row.finder(set())("note.speech"))
    return role in ("instruction", "impression")


def _split_dictation(sentence: str, language: Language) -> tuple[Row, Row]:
    """Split a sentence where dictated wording starts: after a colon, or at a capital letter."""
    written = tokens_of(sentence)
    tokens = [token.lower() for token in written]
    cut = len(tokens)
    if found := Row(tokens, language).finder(set())("note.dictates"):
        cut = found.string.count(" ", 0, found.end()) - 2
    else:
        capitals = (place for place, token in enumerate(written[:_LONGEST_CLAUSE]) if place and token[0].isupper())
        ends_in_verb = language.frame("note.retitles").search
        cut = next((place for place in capitals if ends_in_verb(f" ^ {' '.join(tokens[:place])} $ ")), cut)
    return Row(tokens[:cut], language), Row(tokens[cut:], language)


def _sorted_clauses(sentence: Row) -> Iterator[tuple[Row, Role]]:
    previous: Role | None = None
    for row in _clauses(sentence):
        role = _role(row, previous)
        previous = previous if previous == "request" and role == "content" else role
        yield row, role


def _clauses(sentence: Row) -> Iterator[Row]:
    line = f" {' '.join(sentence.tokens)} "
    cuts = {0, len(line), *(found.start() for found in sentence.language.frame("note.breaks").finditer(line))}
    for start, end in pairwise(sorted(cuts)):
        for words in map(str.split, re.split("[,:()]", line[start:end])):
            for first in range(bool(words) and words[0] in sentence.language.joiners, len(words), _LONGEST_CLAUSE):
                yield Row(words[first : first + _LONGEST_CLAUSE], sentence.language)


def _role(row: Row, previous: Role | None) -> Role:
    """`previous` is the role of the clause before it in the sentence."""
    has = row.finder(row.places(QUALITY))
    after_request = previous == "request"  # what follows "tell them" is mostly what to tell
    if role := _stated_role(row, has, after_request):
        return role
    if after_request and not row.places(CRAFT):
        return "content"
    if _names_manner(row) or has("note.verdicts") or (_is_fragment(row) and (row.qualities or has("note.named"))):
        return "instruction"
    return "content" if previous in (None, "content", "request") or has("note.facts") else "reason"


def _stated_role(row: Row, has: Has, after_request: bool) -> Role | None:
    """Return the role that the clause's own verb shows, if it does. The first that fits wins."""
    if has("note.arranges") and not has("note.removes"):
        return "instruction"
    if has("note.requests"):
        is_manner = _names_manner(row) or has("draft.manner") or (_is_fragment(row) and row.qualities)
        return "instruction" if (is_manner or has("note.editing")) and not has("note.reported") else "request"
    if has("note.removes") or (not after_request and has("note.bans")):
        return "removal"
    if has("note.impressions") or (not after_request and has("note.purposes")):
        return "impression"
    if has("note.editing") or (has("note.instructs") and (row.mentions or _names_manner(row) or has("note.named"))):
        return "instruction"
    return None


def _is_fragment(row: Row) -> bool:
    return len(row.tokens) <= _LONGEST_FRAGMENT


def _names_manner(row: Row) -> bool:
    return any(mention.entry.marked for mention in row.qualities) or bool(_telling_axes(row))


def _telling_axes(row: Row) -> list[str]:
    has = row.finder(set())
    return [axis for axis in row.language.axes if has(f"qualities.{axis}.telling")]


def _editorial_clause(row: Row, role: Role, about_writing: bool, opening: Row, feedback: Feedback) -> Clause:
    """Also note in `feedback` which qualities and pieces of text the clause is about."""
    has = row.finder(row.places(QUALITY))
    keys = set(filter(None, row.keys))
    pieces = {row.keys[place] for place in row.places(TEXT, CRAFT)}
    editorial = pieces | {row.keys[place] for place in row.places(QUALITY)}
    if role != "reason":
        feedback.axes.update(_telling_axes(row), (mention.entry.axis for mention in row.qualities))
        feedback.qualities.update(mention.entry.words for mention in row.qualities)
        feedback.pieces.update(filter(None, pieces))
        for name in ("felt", "named"):
            found = has(f"note.{name}")
            for key in _keys_of(" ".join(filter(None, found.groups())) if found else "") - editorial:
                feedback.named[key] = feedback.named.get(key, False) or name == "felt"
                editorial.add(key)
    if role == "impression":
        keys -= pieces  # what is judged, "this reminder", is no part of the judgement
    elif role == "removal":
        keys = (keys - _matched_keys(has("note.removes"))) or set(filter(None, opening.keys))  # "It is dull. Cut it."
        editorial = editorial | keys if about_writing else set()
        feedback.wants_less = True
    else:
        editorial |= _matched_keys(has("note.editing"))
    is_order = bool(has("note.editing")) and bool(row.mentions)
    return Clause(role, tuple(row.tokens), frozenset(keys), frozenset(editorial - {""}), is_order)


def _keys_of(lower: str) -> set[str]:
    return set(filter(None, map(key_of, tokens_of(lower))))
