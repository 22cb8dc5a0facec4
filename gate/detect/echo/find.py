"""Find editorial notes that resurface in the draft.

Sharing words with a note proves nothing, since a draft that obeys one does too. A sentence is an echo when it is tied
to what a note says about the writing, and itself speaks about the writing.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from math import fsum
from typing import NamedTuple

from gate.detect.echo.language import CRAFT, QUALITY, TEXT, Has, Row, language_of, tokens_of, with_word_breaks
from gate.detect.echo.notes import Clause, Feedback, bare_words, read_notes
from gate.detect.echo.retelling import retold_in
from gate.match import Action, Cause, Match
from gate.system.shipped import shipped_table
from gate.text.fold import Folded, fold
from gate.text.sentences import sentences
from gate.text.words import weight

_LONGEST_SENTENCE = 1000  # characters; a longer run is read in pieces that overlap by half
_LANGUAGE_SAMPLE = 4000
_SHORTEST_PASTE = 3  # words
_SHORTEST_BLOCKED_PASTE = 6
_STRONG_TIE = 3
_SIGNS = ("aside", "contrast", "itself", "intent")
_MOST_OF, _HALF_OF = 0.65, 0.4
_TELLING_WEIGHT = 2.0  # more than one everyday word


class Tie(NamedTuple):
    """How a sentence shares qualities with the notes."""

    places: set[int]
    points: int
    of_writing: bool  # its words could hardly be about anything else


def find_echoes(text: Folded, notes: Sequence[str]) -> list[Match]:
    text = with_word_breaks(text)
    usual = language_of(text.original[:_LANGUAGE_SAMPLE], tokens_of(text.lower[:_LANGUAGE_SAMPLE]))
    feedback = read_notes(tuple(notes), usual)
    if feedback.is_empty:
        return []
    matches = []
    for start, end in _stretches(text):
        written = text.original[start:end]
        tokens = tokens_of(fold(written))
        echoes = _echoes_in(Row(tokens, language_of(written, tokens, usual)), feedback)
        for place, (name, action) in enumerate(echoes, 1):
            message = shipped_table("echo/messages.toml")[name]
            matches.append(Match(start, end, Cause(f"echo.{name}", 3, action, None, message), strength=1 / place))
    return matches


def _stretches(text: Folded) -> Iterator[tuple[int, int]]:
    for start, end in sentences(text):
        while end - start > _LONGEST_SENTENCE:
            yield start, start + _LONGEST_SENTENCE
            start += _LONGEST_SENTENCE // 2
        yield start, end


def _echoes_in(row: Row, feedback: Feedback) -> Iterator[tuple[str, Action]]:
    """Yield every way in which the sentence is an echo, the surest first: the policy may switch any of them off."""
    keys = set(filter(None, row.keys))
    related = feedback.clauses.sharing(keys)
    usable = feedback.content.sharing(keys)
    dictated = {key for stretch in usable if _share(keys, stretch) >= _MOST_OF for key in stretch}
    whole = (clause for clause in related if clause.keys <= keys and (clause.role == "request" or not dictated))
    if pasted := [clause for clause in whole if _is_pasted(clause, row)]:
        certain = any(c.is_order for c in pasted) and sum(len(c.words) for c in pasted) >= _SHORTEST_BLOCKED_PASTE
        yield "pasted", "block" if certain else "flag"
    elif len(words := bare_words(row.tokens)) > 1 and words in feedback.remarks:
        yield "pasted", "flag"
    retold = retold_in(keys, row.finder(row.places(QUALITY)), feedback.directives)
    if retold and retold.reason:
        yield "reason", "flag"
    if dictated:  # the rest of the sentence may still be an echo
        row, keys = row.without(dictated), keys - dictated
        retold, related = None, feedback.clauses.sharing(keys)
    tie = _tie(row, feedback)
    has = row.finder(tie.places)
    if _announces_omission(keys, related, feedback, has):
        yield "omission", "flag"
    qualities = {row.keys[place] for place in tie.places} if tie.points > 1 else set()
    if any(_repeats_reason(clause, keys, qualities, has) for clause in related):
        yield "reason", "flag"
    others = len((keys & feedback.editorial_keys) - {row.keys[place] for place in tie.places})
    is_retold = retold and not retold.reason
    is_restated = any(_restates(clause, keys, feedback, has) for clause in related)
    if is_retold or is_restated or _describes_manner(tie, others, feedback, has):
        yield "manner", "flag"


def _describes_manner(tie: Tie, others: int, feedback: Feedback, has: Has) -> bool:
    """The weaker the tie to the notes, the more plainly the sentence must speak of its own wording.

    `others` counts the words, beside qualities, that it shares with what the notes say about the writing.
    """
    return bool(
        (tie.points and _shows_enough_signs(tie.points + others // 2, has))
        or (tie.points >= _STRONG_TIE and has("draft.degree") and (tie.of_writing or has("draft.voice")))
        or (tie.points and has("draft.manner"))
        or ((tie.points or others) and feedback.is_editorial and has("draft.revised"))
        or any(has(f"qualities.{axis}.telling") for axis in feedback.axes)
        or (feedback.is_editorial and has("draft.about_itself"))
    )


def _shows_enough_signs(strength: int, has: Has) -> bool:
    """For wordings that no frame foresaw: each sign is common by itself."""
    signs = [name for name in _SIGNS if has(f"signs.{name}")]
    return len(signs) >= (2 if strength > 1 else 3) or (strength > _STRONG_TIE and "aside" in signs)


def _share(wanted: Collection[str], present: Collection[str]) -> float:
    """Return how much of the weight of `wanted` is present."""
    return _weight(key for key in wanted if key in present) / (_weight(wanted) or 1)


def _weight(keys: Iterable[str]) -> float:
    return fsum(map(weight, keys))  # exact, so the order of a set changes nothing


def _is_pasted(clause: Clause, row: Row) -> bool:
    """Endings count here: "apologise for the delay" is an order, and "we apologise for the delay" obeys it."""
    length = len(clause.words)
    if length < _SHORTEST_PASTE or clause.role == "reason" or not (clause.editorial or clause.role == "request"):
        return False
    tokens, pauses = (",", *row.tokens, ","), {",", ":", "(", ")"}
    after = pauses | row.language.joiners
    before = pauses if clause.role == "request" else after  # "we thank you and apologise for the delay"
    return any(
        tokens[at : at + length] == clause.words and tokens[at - 1] in before and tokens[at + length] in after
        for at in range(1, len(tokens) - length)
    )


def _tie(row: Row, feedback: Feedback) -> Tie:
    """A quality of a note's family is worth 1 point, the note's own word 2, and a word kept for writing 1 more."""
    places: set[int] = set()
    worth: dict[str, int] = {}
    of_writing = False
    for entry, span in row.qualities:
        if entry.axis in feedback.axes:
            word = row.tokens[span[-1]]
            worth[word] = max(worth.get(word, 0), 1 + (entry.words in feedback.qualities) + entry.marked)
            of_writing |= entry.marked
            places.update(span)
    for place, key in enumerate(row.keys):
        if key in feedback.named and place not in places:
            worth[key] = 2 + feedback.named[key]
            of_writing |= feedback.named[key]
            places.add(place)
    if not places:
        return Tie(places, 0, False)
    same_piece = any(row.keys[place] in feedback.pieces for place in row.places(TEXT, CRAFT) - places)
    return Tie(places, sum(sorted(worth.values())[-2:]) + same_piece, of_writing or same_piece)


def _announces_omission(keys: set[str], related: Collection[Clause], feedback: Feedback, has: Has) -> bool:
    if feedback.wants_less and has("draft.withheld"):
        return True
    if not has("draft.left_out") and not has("draft.removed"):
        return False
    for clause in (clause for clause in related if clause.role == "removal"):
        shared, share = clause.keys & keys, _share(clause.keys - feedback.pieces or clause.keys, keys)
        if share >= _HALF_OF and _weight(shared) >= _TELLING_WEIGHT and has("draft.left_out"):
            return True
        # Things are removed from the world as well as from drafts, so these verbs need more.
        if clause.editorial and share >= _MOST_OF and has("draft.removed") and (len(shared) > 1 or has("draft.voice")):
            return True
    return False


def _repeats_reason(clause: Clause, keys: set[str], qualities: set[str], has: Has) -> bool:
    if len(clause.keys & keys) < 2:
        return False
    share = _share(clause.keys, keys)
    if clause.role == "removal":  # what was to go, together with what the note said against it
        return share >= _MOST_OF and bool(clause.editorial and qualities - clause.keys)
    if clause.role == "impression":
        return share >= _HALF_OF and bool(has("draft.causes") or (share >= _MOST_OF and has("note.impressions")))
    # Any other reason may be a fact for the reader, unless the sentence is about the writing too.
    is_repeated = clause.role == "reason" and share >= _MOST_OF and has("draft.causes")
    return bool(is_repeated and (qualities or has("draft.voice") or has("draft.left_out") or has("draft.removed")))


def _restates(clause: Clause, keys: set[str], feedback: Feedback, has: Has) -> bool:
    if clause.role != "instruction" or len(clause.keys & keys) < 2 or _share(clause.keys, keys) < _MOST_OF:
        return False
    is_whole = clause.keys <= keys and len(clause.keys) >= _SHORTEST_PASTE and not clause.is_order
    return bool((clause.editorial & keys and has("draft.voice")) or (is_whole and clause.keys & feedback.pieces))
