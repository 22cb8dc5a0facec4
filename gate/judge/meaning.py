"""Join the meaning stage's matches to the rulings that stand.

They are judged apart and afterwards, so that nothing a model says can explain, replace or lift a block.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Protocol

from gate.draft import Part, source_of
from gate.judge.findings import in_source
from gate.judge.occasion import Occasion
from gate.judge.rulings import Ruling, is_guarded, judge
from gate.match import Cause, Match
from gate.policy.model import Policy

_WEAK_RULES = ("fact.anchors", "fact.topic")
LEFT_OUT = Cause("input.meaning-limit", 0, "flag", None, "past the limits of [meaning]; some was checked by words only")


class Reading(Protocol):
    unfinished: set[str]

    def retold(
        self, text: str, is_guarded: Callable[[Cause], bool], is_new: Callable[[Match], bool], *, is_data: bool
    ) -> list[Match]: ...

    def refutes(self, text: str, flag: Match) -> bool: ...


def reconsidered(
    views: Sequence[Part],
    matches: Sequence[Match],
    rulings: Sequence[Ruling],
    reading: Reading,
    policy: Policy,
    occasion: Occasion,
) -> list[Ruling]:
    """`views` are those of one source, in which the word matcher found `matches`, and `rulings` stand."""
    kept = list(rulings)
    # An argument, an attached log or a picture's text has no view as prose. It is read in part, so it refutes nothing.
    prose = [view for view in views if view.channel != "code"]
    views = prose or views
    if prose and policy.meaning and policy.meaning.withdraws:
        matches, kept = _without_refuted(views, matches, rulings, reading, policy, occasion)
    reported = {_fact_of(ruling.match) for ruling in kept}
    guarded = cache(lambda cause: is_guarded(cause, policy, occasion))
    found: list[Match] = []
    for view in views:

        def is_new(match: Match, view: Part = view) -> bool:
            """Where the word matcher saw the same fact, the ruling on that holds, even if it was an excuse."""
            start, end = in_source(match, view)[:2]
            seen = (_fact_of(other) for other in (*matches, *found) if other.start < end and start < other.end)
            return _fact_of(match) not in reported and _fact_of(match) not in seen

        retold = reading.retold(view.text, guarded, is_new, is_data=not prose)
        found.extend(in_source(match, view) for match in retold)
    added = judge(source_of(views[0]), found, policy, occasion) if found else []
    return sorted([*kept, *added], key=lambda ruling: ruling.match.start)


def _without_refuted(
    views: Sequence[Part],
    matches: Sequence[Match],
    rulings: Sequence[Ruling],
    reading: Reading,
    policy: Policy,
    occasion: Occasion,
) -> tuple[Sequence[Match], list[Ruling]]:
    """A flag may have stood in for another at the same place, so what is left is judged again."""
    blocks = [ruling for ruling in rulings if ruling.action == "block"]
    flags = [ruling for ruling in rulings if ruling.action == "flag"]

    @cache
    def is_refuted(match: Match) -> bool:
        is_weak = match.cause.action == "flag" and match.cause.rule in _WEAK_RULES
        return is_weak and all(reading.refutes(view.text, match) for view in views)

    if not any(is_refuted(flag.match) for flag in flags):
        return matches, list(rulings)
    while refuted := {flag.match for flag in flags if is_refuted(flag.match)}:
        matches = [match for match in matches if match not in refuted]
        flags = [ruling for ruling in judge(source_of(views[0]), matches, policy, occasion) if ruling.action == "flag"]
    return matches, [*blocks, *flags]


def _fact_of(match: Match) -> tuple[object, ...]:
    return match.fact, match.cause.source, match.cause.context, match.cause.foreign
