"""Find what a draft has from the policy's documents: passages, rewordings, names and labels."""

from collections.abc import Iterable, Iterator, Sequence

from gate.detect.documents.names import find_labels, find_names
from gate.detect.documents.passages import Lookups, Shared, copied
from gate.detect.documents.prints import AnchorRow, Library
from gate.detect.documents.rewording import reworded
from gate.detect.documents.stock import Telling
from gate.match import Match
from gate.text.fold import Folded
from gate.text.words import passages

_MESSAGES = {
    "passage": "copied from a document that {reader} may not see",
    "reworded": "rewords a document that {reader} may not see",
}
_LEADING_WORDS = 3


def _match(shared: Shared, wording: AnchorRow, route: str) -> Match:
    cause = shared.section.cause
    action = cause.action if shared.blocks else "flag"
    cause = cause._replace(rule=f"document.{route}", action=action, message=_MESSAGES[route])
    passage, first, last = wording.passage, wording.places[shared.first], wording.places[shared.last]
    # A copied sentence is shown whole, with the small words at its ends.
    if wording.opens(shared.first):
        floor = max(0, first - _LEADING_WORDS)
        while first > floor and passage.words[first - 1] != ".":
            first -= 1
    return Match(*passage.span(first, last), cause, shared.strength)


def _joined(matches: Iterable[Match]) -> Iterator[Match]:
    """Join the pieces in which a long passage was found."""
    open_matches: dict[object, Match] = {}
    for match in sorted(matches, key=lambda match: match.start):
        kind = match.cause, match.strength
        if (before := open_matches.get(kind)) and match.start < before.end:
            match = before._replace(end=max(before.end, match.end))
        elif before:
            yield before
        open_matches[kind] = match
    yield from open_matches.values()


def find_documents(text: Folded, libraries: Sequence[Library]) -> list[Match]:
    """Return the matches of every document, readable or not, in the order of the text."""
    matches: list[Match] = []
    asked = list(map(Lookups, libraries))
    for passage in passages(text):
        wording = AnchorRow(passage)
        telling = Telling(text, wording)
        for lookups in asked:
            matches += (_match(shared, wording, "passage") for shared in copied(wording, lookups, telling))
            matches += (_match(shared, wording, "reworded") for shared in reworded(wording, lookups.library, telling))
    matches = list(_joined(matches))
    for library in libraries:
        matches += (*find_names(text, library), *find_labels(text, library))
    return sorted(set(matches), key=lambda m: (*m[:2], m.cause.source, m.cause.context, *m.cause[:3], m.strength))
