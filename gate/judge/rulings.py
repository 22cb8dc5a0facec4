"""The only place that decides whether a match may reach these readers.

In order: `[rules]` may switch a built-in rule off. Then each reader must read the match's context, hold a grant or
an allowance for it, know it already (Type 2), or read a fact or document that explains the same words as well.
A reference also passes if the repository holds what it points to.
Of what is left, `overlap` says which are reported, and `strict` turns flags into blocks.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import compress
from typing import NamedTuple, cast

from gate.audience.readers import Reader, canonical_name
from gate.detect.kinds import kind_of_rule
from gate.judge.known import can_be_looked_up
from gate.judge.occasion import Occasion, Party
from gate.judge.overlap import best_explanations, best_readings, reported, without_doubles
from gate.judge.phrases import is_inside
from gate.match import Action, Cause, Match, detector_of, rule_selected
from gate.policy.ids import is_positional
from gate.policy.model import Allowance, Policy
from gate.system.globs import path_matches
from gate.text.fold import fold
from gate.text.spans import Spans
from gate.text.squeeze import squeeze

_SEVERITY = {"off": 0, "flag": 1, "block": 2}
_LONGEST_QUOTED_LINE = 2000
_RAGGED_EDGE = 24  # characters: two sources of one passage seldom start and end on the same word


class Ruling(NamedTuple):
    match: Match
    action: Action
    readers: tuple[Reader, ...]  # those who may not have it


def effective_action(cause: Cause, overrides: Sequence[Mapping[str, str]]) -> str:
    """Apply `[rules]`: the longest selector wins, and every table after the first can only tighten."""
    action: str = cause.action
    if kind_of_rule(cause.rule).adjustable:
        for position, table in enumerate(overrides):
            if selectors := [selector for selector in table if rule_selected(cause.rule, selector)]:
                chosen = table[max(selectors, key=len)]
                action = chosen if position == 0 else max(action, chosen, key=_SEVERITY.__getitem__)
    return action


def judge(text: str, matches: Iterable[Match], policy: Policy, occasion: Occasion) -> list[Ruling]:
    """Return the matches that stand, in the order of the text."""
    ordered = sorted(matches, key=lambda m: (m.start, -m.end, -_SEVERITY[m.cause.action], -m.strength, m.cause.rule))
    ordered = without_doubles(ordered)
    bench = _Bench(text, ordered, policy, occasion)
    standing = _without_settled_labels(ordered, [bench.rule_on(match) for match in ordered], policy)
    by_match = {ruling.match: ruling for ruling in standing}
    rulings = [by_match[match] for match in reported({match: ruling.action for match, ruling in by_match.items()})]
    best = best_explanations([(r.match, r.action, tuple(map(id, r.readers))) for r in rulings])
    rulings = list(compress(rulings, best))
    if occasion.strict:
        return [r if detector_of(r.match.cause.rule) == "input" else r._replace(action="block") for r in rulings]
    return rulings


def is_guarded(cause: Cause, policy: Policy, occasion: Occasion) -> bool:
    """Return whether some reader may not have what belongs to this cause's context, allowances aside."""
    return bool(_Bench("", (), policy, occasion).outsiders_to(cause))


def may_block(cause: Cause, policy: Policy, occasion: Occasion) -> bool:
    """Return whether a match of this cause could block, whatever its words."""
    blocking = ("block", "flag") if occasion.strict else ("block",)
    return effective_action(cause, policy.rule_actions) in blocking and is_guarded(cause, policy, occasion)


def _is_foreign(cause: Cause, policy: Policy) -> bool:
    return cause.foreign or (policy.only_found and kind_of_rule(cause.rule).adjustable)


class _Bench:
    def __init__(self, text: str, matches: Sequence[Match], policy: Policy, occasion: Occasion) -> None:
        self.text, self.policy, self.occasion = text, policy, occasion
        self.explanations: dict[tuple[int, int], list[Match]] = {}
        for match in best_readings(matches):
            if kind_of_rule(match.cause.rule).explains:
                self.explanations.setdefault((match.start, match.end), []).append(match)
        # What depends on the cause alone is worked out once, so that a flood of one term stays cheap.
        self.outsiders: dict[Cause, tuple[str, list[Party]]] = {}
        self.strengths: dict[tuple[int, int, int, bool], float] = {}

    @cached_property
    def explained_spans(self) -> Spans:
        return Spans(self.explanations)

    def rule_on(self, match: Match) -> Ruling | None:
        cause = match.cause
        if cause not in self.outsiders:
            self.outsiders[cause] = effective_action(cause, self.policy.rule_actions), self.outsiders_to(cause)
        action, outsiders = self.outsiders[cause]
        if action == "off":
            return None
        refused = [party for party in outsiders if not self.is_excused(match, party)]
        if not refused or (self.occasion.tree and can_be_looked_up(match, self.text, self.occasion.tree)):
            return None
        if cause.type == 1 and all(party.known.is_quoted_in(self.lines_of(match)) for party in refused):
            action = "flag"
        return Ruling(match, cast(Action, action), tuple(party.reader for party in refused))

    def outsiders_to(self, cause: Cause) -> list[Party]:
        parties = self.occasion.combined if _is_foreign(cause, self.policy) else self.occasion.own
        return [party for party in parties if not self.reads(party.reader, cause)]

    def reads(self, reader: Reader, cause: Cause) -> bool:
        grants = (grant for grant in self.occasion.grants if not grant.foreign or _is_foreign(cause, self.policy))
        return cause.context is not None and reader.may_have(
            cause.context, fact=cause.source, sensitive=cause.sensitive, grants=grants
        )

    def is_excused(self, match: Match, party: Party) -> bool:
        cause, reader = match.cause, party.reader
        if cause.type == 2 and party.known.mentions(match, self.text[match.start : match.end]):
            return True
        if kind_of_rule(cause.rule).explains and self.is_explained(match, reader):
            return True
        if reader.is_barred_from(cause.context):
            return False
        if any(names_source(name, cause) or names_rule(name, cause) for name in self.occasion.allow):
            return True
        authority = self.policy.combined if _is_foreign(cause, self.policy) else self.policy.own
        allowance = next((entry for entry in authority.allowances if self.allows(entry, match, reader)), None)
        if allowance:
            self.occasion.used[allowance.place] = allowance
        return allowance is not None

    def is_explained(self, match: Match, reader: Reader) -> bool:
        """What the reader has must cover these words: sharing a sentence with a leak does not excuse it."""
        position, unexplained, is_foreign = match.start, 0, _is_foreign(match.cause, self.policy)
        for start, end in self.explained_spans.overlapping(match.start, match.end):
            if self.readable_strength(start, end, reader, is_foreign) >= match.strength:
                unexplained += max(0, start - position)
                position = max(position, end)
        if position == match.start:
            return False
        unexplained += max(0, match.end - position)
        is_verbatim_fact = match.strength >= 1 and detector_of(match.cause.rule) == "fact"
        return unexplained <= (0 if is_verbatim_fact else min(_RAGGED_EDGE, (match.end - match.start) // 4))

    def readable_strength(self, start: int, end: int, reader: Reader, with_foreign: bool) -> float:
        """Return how well the reader's own sources explain this span. Thousands of similar facts may ask."""
        key = start, end, id(reader), with_foreign
        if key not in self.strengths:
            sources = (other for other in self.explanations[start, end] if with_foreign or not other.cause.foreign)
            readable = (other.strength for other in sources if self.reads(reader, other.cause))
            self.strengths[key] = max(readable, default=-1.0)
        return self.strengths[key]

    def allows(self, allowance: Allowance, match: Match, reader: Reader) -> bool:
        occasion, cause = self.occasion, match.cause
        if allowance.until and occasion.today > allowance.until:
            return False
        if allowance.rule and not names_rule(allowance.rule, cause):
            return False
        if allowance.source and not names_source(allowance.source, cause):
            return False
        if allowance.commits and not (occasion.commit or "").startswith(tuple(allowance.commits)):
            return False
        if allowance.paths and not _covers_path(allowance, occasion.paths):
            return False
        if allowance.match and not _is_same(allowance.match, self.text[match.start : match.end], match):
            return False
        if allowance.phrase and not is_inside(allowance.phrase, self.text, match):
            return False
        audiences = self.policy.combined.audiences
        return not allowance.to or any(reader.answers_to(canonical_name(name, audiences)) for name in allowance.to)

    def lines_of(self, match: Match) -> str:
        floor, ceiling = max(0, match.start - _LONGEST_QUOTED_LINE), match.end + _LONGEST_QUOTED_LINE
        start, end = self.text.rfind("\n", floor, match.start) + 1, self.text.find("\n", match.end, ceiling)
        if (floor and not start) or (end < 0 and ceiling < len(self.text)):
            return "too long to be a quoted line"
        return self.text[start : end if end >= 0 else ceiling]


def _is_same(allowed: str, written: str, match: Match) -> bool:
    """A term is allowed in all its spellings. In an identifier the separators count: 12-3 is not 1-23."""
    spelling = squeeze if detector_of(match.cause.rule) == "term" else str.split
    return any(spelling(fold(words)) == spelling(fold(allowed)) for words in (written, match.key) if words)


def names_rule(name: str, cause: Cause) -> bool:
    """A policy entry also answers to its bare id."""
    if detector_of(cause.rule) == "pattern" and is_positional(name, cause):
        return True
    return rule_selected(cause.rule, name) or cause.rule in (f"term.{name}", f"pattern.{name}")


def names_source(name: str, cause: Cause) -> bool:
    """A document's source is `entry:path`, and the entry's id stands for all its files."""
    source = cause.source or ""
    if source and name in (source, cause.exact_id, cause.positional_id):
        return True
    return detector_of(cause.rule) == "document" and source.startswith(f"{name}:")


def _covers_path(allowance: Allowance, paths: Sequence[str]) -> bool:
    folder = allowance.folder.replace("\\", "/").rstrip("/") + "/"
    return any(path_matches(glob, path.removeprefix(folder)) for glob in allowance.paths for path in paths)


def _without_settled_labels(matches: Sequence[Match], rulings: Sequence[Ruling | None], policy: Policy) -> list[Ruling]:
    """Where the policy declares an identifier, its word replaces a built-in rule's guess about the same label."""
    standing = [ruling for ruling in rulings if ruling is not None]
    if not any(map(_is_guessed_label, standing)):
        return standing
    declared = Spans(
        (match.start, match.end)
        for match, ruling in zip(matches, rulings, strict=True)
        if (kind_of_rule(match.cause.rule).declares_labels or match.cause.rule == "document.label")
        and (policy.only_found or not match.cause.foreign or ruling is not None)
        and (ruling is None or (match.cause.type == 2 and ruling.action == "block"))
    )
    return [r for r in standing if not (_is_guessed_label(r) and declared.covers(r.match.start, r.match.end))]


def _is_guessed_label(ruling: Ruling) -> bool:
    return detector_of(ruling.match.cause.rule) == "reference" and ruling.match.key is not None
