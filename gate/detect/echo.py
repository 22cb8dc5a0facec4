"""Find editorial notes that resurface in the draft.

Sharing words with a note proves nothing, since a draft that obeys one does too. A sentence is an echo when it is tied
to what a note says about the writing, and itself speaks about the writing.
"""

from collections.abc import Callable, Collection, Iterator, Sequence

from gate.detect.echo_language import CRAFT, TEXT, Row, language_of, tokens_of, with_word_breaks
from gate.detect.echo_notes import Clause, Feedback, read_notes
from gate.match import Action, Cause, Match
from gate.text.fold import Folded, fold
from gate.text.sentences import sentences
from gate.text.words import weight
from gate.wordlists import shipped_table

_LONGEST_SENTENCE = 1000  # characters; a longer run is read in pieces that overlap by half
_LANGUAGE_SAMPLE = 4000
_SHORTEST_PASTE = 3  # words
_SHORTEST_BLOCKED_PASTE = 6
_STRONG_TIE = 3
_MOST_OF, _HALF_OF = 0.65, 0.4

Has = Callable[[str], object]


def find_echoes(text: Folded, notes: Sequence[str]) -> list[Match]:
    text = with_word_breaks(text)
    usual = language_of(text.original[:_LANGUAGE_SAMPLE], tokens_of(text.lower[:_LANGUAGE_SAMPLE]))
    feedback = read_notes(tuple(notes), usual)
    if not feedback.clauses:
        return []
    matches = []
    for start, end in _stretches(text):
        written = text.original[start:end]
        tokens = tokens_of(fold(written))
        if found := _echo_in(Row(tokens, language_of(written, tokens, usual)), feedback):
            name, action = found
            message = shipped_table("echo/messages.toml")[name]
            matches.append(Match(start, end, Cause(f"echo.{name}", 3, action, None, message)))
    return matches


def _stretches(text: Folded) -> Iterator[tuple[int, int]]:
    for start, end in sentences(text):
        while end - start > _LONGEST_SENTENCE:
            yield start, start + _LONGEST_SENTENCE
            start += _LONGEST_SENTENCE // 2
        yield start, end


def _echo_in(row: Row, feedback: Feedback) -> tuple[str, Action] | None:
    keys = set(filter(None, row.keys))
    related = list(dict.fromkeys(clause for key in sorted(keys) for clause in feedback.by_key.get(key, ())))
    dictated = any(_share(keys, content) >= _MOST_OF for content in feedback.content)
    if pasted := [
        clause for clause in related if _is_pasted(clause, row) and (clause.role == "request" or not dictated)
    ]:
        certain = any(len(c.words) >= _SHORTEST_BLOCKED_PASTE and len(c.editorial) > 1 for c in pasted)
        return "pasted", "block" if certain else "flag"
    if dictated:
        return None
    qualities, tie = _tied_qualities(row, keys, feedback)
    has = row.finder(qualities)
    if _announces_omission(keys, related, feedback, has):
        return "omission", "flag"
    if any(_repeats_reason(clause, keys, has) for clause in related):
        return "reason", "flag"
    if (
        (tie and has("draft.manner"))
        or (tie >= _STRONG_TIE and has("draft.degree"))
        or ((tie or related) and has("draft.revised"))
        or any(has(f"qualities.{axis}.telling") for axis in sorted(feedback.axes))
        or any(_restates_instruction(clause, keys, has) for clause in related)
    ):
        return "manner", "flag"
    return None


def _share(wanted: Collection[str], present: Collection[str]) -> float:
    """Return how much of the weight of `wanted` is present."""
    return sum(weight(key) for key in sorted(wanted) if key in present) / (sum(map(weight, sorted(wanted))) or 1)


def _is_pasted(clause: Clause, row: Row) -> bool:
    """Endings count here: "apologise for the delay" is an order, and "we apologise for the delay" obeys it."""
    if len(clause.words) < _SHORTEST_PASTE or clause.role == "reason":
        return False
    line, words = f" , {' '.join(row.tokens)} , ", " ".join(clause.words)
    if clause.role == "request" or clause.editorial:
        return any(f" {before} {words} {after} " in line for before in ",:(" for after in ",:)")
    return False


def _tied_qualities(row: Row, keys: set[str], feedback: Feedback) -> tuple[set[int], int]:
    """Return where the sentence names a quality that the notes are about, and how unlikely that is to be chance."""
    points: dict[int, int] = {}
    places: set[int] = set()
    for entry, span in row.qualities:
        if entry.axis in feedback.axes:
            worth = 1 + (entry.words in feedback.qualities) + entry.marked
            first = min((place for place in points if place in span), default=span.start)
            points[first] = max(worth, points.get(first, 0))
            places.update(span)
    for place, key in enumerate(row.keys):
        if key in feedback.named and (place in points or place not in places):
            points[place] = max(2 + feedback.named[key], points.get(place, 0))
            places.add(place)
    if not points:
        return places, 0
    same_piece = any(row.keys[place] in feedback.pieces for place in row.places(TEXT, CRAFT) - places)
    by_word = {row.tokens[place]: worth for place, worth in points.items()}
    return places, sum(by_word.values()) + same_piece


def _announces_omission(keys: set[str], related: Sequence[Clause], feedback: Feedback, has: Has) -> bool:
    if feedback.wants_less and has("draft.withheld"):
        return True
    return any(
        _share(clause.keys, keys) >= _HALF_OF and (has("draft.left_out") or (clause.editorial and has("draft.removed")))
        for clause in related
        if clause.role == "removal"
    )


def _repeats_reason(clause: Clause, keys: set[str], has: Has) -> bool:
    shared, share = len(clause.keys & keys), _share(clause.keys, keys)
    if clause.role == "impression" and shared > 1:
        return share >= _HALF_OF and bool(has("draft.causes") or (share >= _MOST_OF and has("note.impressions")))
    return clause.role == "reason" and shared > 1 and share >= _MOST_OF and bool(has("draft.causes"))


def _restates_instruction(clause: Clause, keys: set[str], has: Has) -> bool:
    if clause.role != "instruction" or len(clause.keys & keys) < 2 or _share(clause.keys, keys) < _MOST_OF:
        return False
    return bool(clause.editorial & keys and has("draft.voice"))
