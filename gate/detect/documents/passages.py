"""Find passages that were copied from a document, as they stood or lightly edited.

Three anchors that follow one another in both texts are a seed. A seed grows both ways, shingle by shingle, over
small edits. What the two texts then share is weighed by how rare its words are.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from gate.detect.documents.prints import (
    BETWEEN,
    CLOSES,
    MARKS,
    OPENS,
    AnchorRow,
    Library,
    Section,
    position_of,
    posting,
)
from gate.detect.documents.stock import Telling, repetition
from gate.detect.documents.words import stems

FLAG_WEIGHT, BLOCK_WEIGHT = 10.5, 13.0
LONGEST_EDIT = 5  # anchors, on either side

_FEWEST_WORDS = 7  # unless they are a whole sentence; fewer are a name or a turn of phrase
_SMALL_WORD = 0.3
_WHOLE_SENTENCE = 2.5
_LONG_RUN, _LONG_RUN_WORD, _FEWEST_OWN_WORDS = 10, 0.7, 3
_EDIT_COST = 0.4  # for each anchor that is skipped
_EDITED = 0.9
_MOST_SEEDS = 4  # of one shingle in one section, so that a text that repeats itself stays cheap


class Link(NamedTuple):
    """A shingle of the document, and the two anchors of the draft that make it."""

    first: int
    second: int
    position: int
    marks: int


class Shared(NamedTuple):
    """Anchors of the draft that a section accounts for."""

    first: int
    last: int
    section: Section
    blocks: bool
    strength: float


def _filed_at(postings: Sequence[int], key: int, position: int) -> int | None:
    """Return the marks of the posting at this position, if there is one."""
    wanted = posting(key, position)
    index = bisect_left(postings, wanted)
    return postings[index] - wanted if index < len(postings) and postings[index] - wanted <= MARKS else None


class Lookups:
    """What a library has answered. It lasts for a whole draft, so that one that repeats itself asks only once."""

    def __init__(self, library: Library) -> None:
        self.library = library
        self.postings = cache(library.postings)
        self.seeds = cache(self._seeds)

    def _seeds(self, one: int, other: int) -> dict[int, list[int]]:
        """Return, for each section, the positions at which this shingle is followed by the other."""
        if not (ones := self.postings(one)) or not (others := self.postings(other)):
            return {}
        if len(ones) <= len(others):
            found = [at for at in map(position_of, ones) if _filed_at(others, other, at + 1) is not None]
        else:
            found = [at - 1 for at in map(position_of, others) if _filed_at(ones, one, at - 1) is not None]
        seeds: dict[int, list[int]] = {}
        for position in found:
            seeds.setdefault(self.library.section_at(position).start, []).append(position)
        return seeds


class _Aligner:
    def __init__(self, wording: AnchorRow, lookups: Lookups) -> None:
        self._wording, self._lookups = wording, lookups
        self._filed = cache(self._filed_under)

    def _filed_under(self, first: int, second: int) -> tuple[int, Sequence[int]]:
        if first < 0 or second >= len(self._wording.anchors):
            return 0, ()
        key = self._wording.shingle(first, second)
        return key, self._lookups.postings(key)

    def _links(self, first: int, second: int, low: int, high: int) -> list[Link]:
        """Return the places of this shingle from one position to another."""
        key, postings = self._filed(first, second)
        if not postings:
            return []
        start = bisect_left(postings, posting(key, max(0, low)))
        end = bisect_left(postings, posting(key, high) + MARKS + 1, start)
        return [Link(first, second, position_of(filed), filed & MARKS) for filed in postings[start:end]]

    def _next(self, link: Link, way: int) -> Link | None:
        """Return the nearest shingle after this one (1) or before it (-1).

        It shares an anchor with this one in both texts or in neither.
        """
        edge, beside = link.second if way > 0 else link.first, link.position + way
        nearest: tuple[tuple[int, ...], Link] | None = None
        for skipped in range(LONGEST_EDIT + 1):
            if nearest and skipped >= nearest[0][0]:
                break
            at = edge + way * skipped
            low, high = sorted((beside + way, beside + way * LONGEST_EDIT)) if skipped else (beside, beside)
            for width in (1, 2):
                first, second = sorted((at, at + way * width))
                for found in self._links(first, second, low, high):
                    passed = abs(found.position - beside)
                    distance = (skipped + passed, max(skipped, passed), skipped, width)
                    nearest = min(nearest or (distance, found), (distance, found))
        return nearest[1] if nearest else None

    def chain(self, anchor: int, position: int) -> list[Link]:
        links = self._links(anchor, anchor + 1, position, position)[:1]
        while links and (link := self._next(links[-1], -1)):
            links.append(link)
        links.reverse()
        while links and (link := self._next(links[-1], 1)):
            links.append(link)
        return links


def _is_unedited(link: Link, wording: AnchorRow) -> bool:
    return link.second - link.first == 1 and not (link.marks ^ wording.marks[link.first]) & BETWEEN


def _is_whole_sentence(links: Sequence[Link], wording: AnchorRow) -> bool:
    opening = next((link.first for link in links if link.marks & OPENS and wording.opens(link.first)), None)
    return opening is not None and any(
        link.first > opening
        and link.marks & CLOSES
        and wording.closes(link.second)
        and sum(wording.anchors[at][0] not in "#@" for at in range(opening, link.second + 1)) > 1
        for link in links
    )


def _weigh(links: Sequence[Link], section: Section, wording: AnchorRow, telling: Telling) -> Shared | None:
    positions = {at: link.position + step for link in links for step, at in enumerate(link[:2])}
    first, last = links[0].first, links[-1].second
    unedited = {link.first for link in links if _is_unedited(link, wording)}
    # The small words round an edit are not in the index, so they are taken to be half the same.
    small = {at: len(wording.between(at)) * (1 if at in unedited else 0.5) for at in range(first, last)}
    is_whole = _is_whole_sentence(links, wording)
    if len(positions) + sum(small.values()) < _FEWEST_WORDS and not is_whole:
        return None

    skipped = max(last - first, positions[last] - positions[first]) + 1 - len(positions)
    total = certain = (_WHOLE_SENTENCE if is_whole else 0) - _EDIT_COST * skipped
    length, position, counted = 0.0, 0, set[str]()
    for at in range(first, last + 1):
        in_template, maybe_in_template = repetition(section, position := positions.get(at, position))
        if not in_template and not telling.is_boilerplate(at):
            value = _SMALL_WORD * small.get(at, 0)
            if at in positions and wording.anchors[at] not in counted:
                counted.add(wording.anchors[at])
                value += telling.weight(at)
            length += small.get(at, 0) + (at in positions)
            total += value
            certain += 0 if maybe_in_template else value
    # Even common words do not agree by chance for long, unless all of them are stock.
    own_words = len(counted - stems("stock", "office"))
    bonus = _LONG_RUN_WORD * max(0, length - _LONG_RUN) if own_words >= _FEWEST_OWN_WORDS else 0
    if own_words < 2 or total + bonus < FLAG_WEIGHT:
        return None
    blocks = certain + (bonus if certain == total else 0) >= BLOCK_WEIGHT
    return Shared(first, last, section, blocks, 1.0 if not skipped and len(unedited) == len(links) else _EDITED)


def _unedited_runs(links: Sequence[Link], wording: AnchorRow) -> Iterator[list[Link]]:
    run: list[Link] = []
    for link in links:
        is_same = _is_unedited(link, wording)
        if run and not (is_same and run[-1].second == link.first):
            yield run
            run = []
        if is_same:
            run.append(link)
    if run:
        yield run


def copied(wording: AnchorRow, lookups: Lookups, telling: Telling) -> Iterator[Shared]:
    aligner = _Aligner(wording, lookups)
    reported: dict[int, int] = {}  # section -> the draft's anchor up to which it has been found to block
    walked: set[tuple[int, int]] = set()
    for anchor, shingles in enumerate(pairwise(wording.shingles())):
        for start, positions in lookups.seeds(*shingles).items():
            for position in positions[:_MOST_SEEDS]:
                if anchor < reported.get(start, 0) or (anchor, position) in walked:
                    continue
                section, links = lookups.library.section_at(start), aligner.chain(anchor, position)
                walked.update((link.first, link.position) for link in links)
                # The judge lets a readable document explain words only if it has them at least as exactly, and a
                # chance link far from a copied sentence must not weigh it down: so unedited runs count alone too.
                runs = [links, *(run for run in _unedited_runs(links, wording) if len(run) < len(links))]
                for run in runs:
                    if len(run) > 1 and (shared := _weigh(run, section, wording, telling)):
                        if shared.blocks:
                            reported[start] = max(reported.get(start, 0), shared.last)
                        yield shared
