"""Settle which of several overlapping matches are reported. A detector only joins the matches of one rule.

Only a match that stands, and does at least as much, can take another's place. So one that is switched off, allowed,
known or readable hides no other leak. Every function takes matches in the order of the text, the longest first.
"""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence

from gate.detect.kinds import kind_of_rule
from gate.match import Action, Match, detector_of
from gate.text.spans import Spans

# Two rules for one thing, the surer first.
_TWINS = ("residue.placeholder", "residue.possible-placeholder")
_FACTS_AT_A_PLACE = 3


def without_doubles(matches: Sequence[Match]) -> list[Match]:
    """Count one fact, document or placeholder once if it was found twice: surely, and less surely in no other words.

    This comes before any ruling, so that allowing "[Your Name]" as a placeholder does not leave it a possible one.
    """

    def is_double(surer: Match, other: Match) -> bool:
        is_same_thing = _has_source(surer) or (surer.cause.rule, other.cause.rule) == _TWINS
        return is_same_thing and surer.start <= other.start and other.end <= surer.end

    return _survivors(matches, is_double)


def best_readings(matches: Sequence[Match]) -> list[Match]:
    """Return the surest reading of each place, whatever the ruling on it."""
    return _survivors(matches, lambda surer, other: True)


def reported(standing: Mapping[Match, Action]) -> list[Match]:
    """Drop a match that overlaps a surer reading, or lies inside another of its detector, type and source."""
    reach: dict[tuple[object, ...], int] = {}
    kept = []
    for match in _survivors(standing, lambda surer, other: standing[surer] in ("block", standing[other])):
        cause, action = match.cause, standing[match]
        kind = detector_of(cause.rule), cause.type, cause.source, cause.context
        if match.end > max(reach.get((*kind, "block"), -1), reach.get((*kind, action), -1)):
            reach[(*kind, action)] = match.end
            kept.append(match)
    return kept


def best_explanations(standing: Sequence[tuple[Match, Action, Hashable]]) -> list[bool]:
    """Say which to report of these matches, each with its action and the readers who may not have it.

    A fact is left out where a few others cover its words, explain them as well, and do as much for the same readers.
    """
    keep = [True] * len(standing)
    facts = [(number, *row) for number, row in enumerate(standing) if detector_of(row[0].cause.rule) == "fact"]
    if len(facts) <= _FACTS_AT_A_PLACE:
        return keep
    places = {match[:2] for _, match, _, _ in facts}
    spans = Spans(places)
    around = {
        place: [s for s in spans.overlapping(*place) if s[0] <= place[0] and place[1] <= s[1]] for place in places
    }
    kept: Counter[Hashable] = Counter()
    for number, match, action, readers in sorted(facts, key=lambda row: (-row[1].strength, row[2] != "block")):
        keep[number] = sum(kept[span, action, readers] for span in around[match[:2]]) < _FACTS_AT_A_PLACE
        if keep[number]:
            kept.update((match[:2], hidden, readers) for hidden in {action, "flag"})
    return keep


def _survivors(matches: Collection[Match], replaces: Callable[[Match, Match], bool]) -> list[Match]:
    if len(matches) < 2:
        return list(matches)
    dropped: set[Match] = set()
    for other, surer in sorted(_rivals(matches), key=lambda pair: _sureness(pair[1]), reverse=True):
        if surer not in dropped and replaces(surer, other):
            dropped.add(other)
    return [match for match in matches if match not in dropped] if dropped else list(matches)


def _rivals(matches: Collection[Match]) -> Iterator[list[Match]]:
    """Yield each two overlapping readings of one subject by different rules, the surer one last."""
    open_by_subject: dict[object, list[Match]] = {}
    for match in matches:
        if subject := _subject(match):
            earlier = [other for other in open_by_subject.get(subject, ()) if other.end > match.start]
            open_by_subject[subject] = [*earlier, match]
            for other in earlier:
                if other.cause.rule != match.cause.rule and _sureness(other) != _sureness(match):
                    yield sorted((other, match), key=_sureness)


def _has_source(match: Match) -> bool:
    return detector_of(match.cause.rule) == "fact" or match.cause.rule in ("document.passage", "document.reworded")


def _subject(match: Match) -> object:
    """Return what a match is a reading of: one fact, one document, or one kind of wording. Most have no rivals."""
    cause, detector = match.cause, detector_of(match.cause.rule)
    if _has_source(match):
        return detector, cause.source, cause.context, cause.foreign, match.fact
    return detector if kind_of_rule(cause.rule).by_wording else None


def _sureness(match: Match) -> tuple[bool, float, int]:
    """One that blocks, then the strongest; and of a fact's readings, the shortest."""
    return match.cause.action == "block", match.strength, match.start - match.end if _has_source(match) else 0
