"""Say where a passage or a document's name may have begun in a text that is still being written."""

from collections.abc import Iterator, Sequence

from gate.detect.documents.names import begun_names
from gate.detect.documents.passages import LONGEST_EDIT
from gate.detect.documents.prints import AnchorRow, Library, position_of
from gate.text.fold import Folded
from gate.text.words import whole

_WIDEST = 2  # anchors from a shingle's first to its second
_STRETCH = LONGEST_EDIT + 1  # the most that a document's position moves from one link of a chain to the next


def begun_documents(text: Folded, libraries: Sequence[Library]) -> list[int]:
    wording = AnchorRow(whole(text))
    begun = [place for library in libraries for place in begun_names(text, library)]
    for library in libraries if wording.anchors else ():
        first = min(_open_links(wording, library))
        begun.append(wording.span(first, first)[0])
    return begun


def _open_links(wording: AnchorRow, library: Library) -> Iterator[int]:
    """Yield the anchors from which a chain of links could reach the words to come. Positions are rounded."""
    count = len(wording.anchors)
    yield (earliest := max(0, count - _WIDEST))
    leading_to: dict[int, set[int]] = {}  # by anchor, the stretches from which one of its open links can be reached
    for first in reversed(range(count - 1)):
        if first < earliest - _WIDEST - LONGEST_EDIT:
            return
        for second in range(first + 1, min(count, first + _WIDEST + 1)):
            stretches = {position_of(filed) // _STRETCH for filed in library.postings(wording.shingle(first, second))}
            if second + LONGEST_EDIT < count - _WIDEST:
                following = (leading_to.get(at, ()) for at in range(second, second + LONGEST_EDIT + 1))
                stretches &= set().union(*following)
            if stretches:
                leading_to.setdefault(first, set()).update(stretches, (stretch - 1 for stretch in stretches))
                yield (earliest := first)
