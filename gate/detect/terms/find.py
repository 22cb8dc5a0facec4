"""Find the policy's terms among the scanner's hits. Every term that is there is a match, nested ones too."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple
from unicodedata import normalize

from gate.detect.scanner import Scanner
from gate.detect.terms.spelling import confirm, spelling_of
from gate.match import Cause, Match, detector_of
from gate.system.memo import WORDS_BUDGET, remembered
from gate.text.edges import is_clear_edge, is_identifier_edge, last_letter_changes
from gate.text.fold import Folded, fold
from gate.text.spans import Spans
from gate.text.squeeze import Unsqueezer, squeeze
from gate.text.tokens import word_parts

Hit = tuple[str, int, int]


class Term(NamedTuple):
    spellings: Sequence[str]
    cause: Cause  # with an empty rule id when the entry has none; it is then derived from the spelling that matched
    case_sensitive: bool = False
    unless: Sequence[str] = ()
    typos: bool = True  # whether a near spelling flags


@remembered(WORDS_BUDGET)
def derived_rule(spelling: str) -> str:
    name = normalize("NFC", spelling).replace("İ", "i").lower()
    return "term." + ("-".join(word_parts(name)) or name)


def cause_of(term: Term, spelling: str) -> Cause:
    return term.cause if term.cause.rule else term.cause._replace(rule=derived_rule(spelling))


def is_near_spelling(match: Match) -> bool:
    return match.strength < 1 and detector_of(match.cause.rule) == "term"


def without_misreadings(matches: list[Match]) -> list[Match]:
    """Drop a near spelling where any view of the source has a term exactly: `[31mamber` is no slip in "amber"."""
    if not any(map(is_near_spelling, matches)):
        return matches
    exact = Spans(m[:2] for m in matches if detector_of(m.cause.rule) == "term" and not is_near_spelling(m))
    return [m for m in matches if not (is_near_spelling(m) and any(exact.overlapping(m.start, m.end)))]


class TermSet:
    def __init__(self, terms: Sequence[Term]) -> None:
        self.terms = terms
        # Flat lists of strings and numbers, so that start-up folds all spellings at once and builds no object for each.
        self._spellings: list[str] = []
        self._owners: list[int] = []
        for owner, term in enumerate(terms):
            self._spellings += [*term.spellings, *term.unless]
            self._owners += [owner] * (len(term.spellings) + len(term.unless))
        keys = _keys(self._spellings)
        indexes = list(range(len(keys)))
        changes = last_letter_changes() if terms else {}
        changing = [index for index, key in enumerate(keys) if key[-1] in changes]
        keys += [keys[index][:-1] + changes[keys[index][-1]] for index in changing]
        indexes += changing
        self.keys = dict(zip(keys, indexes, strict=True))
        self._shadowed: dict[str, list[int]] = {}  # spellings whose key a later one shares
        if len(self.keys) < len(keys):
            for key, index in zip(keys, indexes, strict=True):
                if self.keys[key] != index:
                    self._shadowed.setdefault(key, []).append(index)

    def longest(self) -> int:
        return max(map(len, self._spellings), default=0)

    def hits(self, text: Folded, scanner: Scanner) -> Iterator[Hit]:
        return (hit for hit in scanner.hits(text.lower) if hit[0] in self.keys)

    def find(self, text: Folded, hits: Iterable[Hit]) -> list[Match]:
        return [match for _, match in self.owned_matches(text, hits)]

    def owned_matches(self, text: Folded, hits: Iterable[Hit]) -> list[tuple[Term, Match]]:
        found: list[tuple[int, Match]] = []
        innocent: dict[int, list[tuple[int, int]]] = {}
        for owner, written, span in self._confirmed(text, hits):
            term = self.terms[owner]
            if written in term.unless:
                innocent.setdefault(owner, []).append(text.span(*span))
                continue
            cause = cause_of(term, written)
            # Neither inflected nor respelt as an identifier, such as `blue_heron`.
            is_bare = cause.say and text.lower[slice(*span)].split() == fold(written).split()
            say = cause.say if is_bare else None
            found.append((owner, Match(*text.span(*span), cause, key=written, replacement=say)))
        phrases = {owner: Spans(spans) for owner, spans in innocent.items()}
        return [
            (self.terms[owner], match)
            for owner, match in found
            if owner not in phrases or not phrases[owner].covers(match.start, match.end)
        ]

    def innocent_spans(self, text: Folded, hits: Iterable[Hit], term: Term) -> Spans:
        """Return where the text holds one of the term's `unless` phrases."""
        return Spans(text.span(*span) for _, written, span in self._confirmed(text, hits) if written in term.unless)

    def begun(self, text: Folded) -> Iterator[int]:
        """Yield where the end of an unfinished text is the start of a term."""
        keys, longest = self._sorted_keys
        squeezed, unsqueezer = squeeze(text.lower), Unsqueezer(text.lower)
        for first in range(max(0, len(squeezed) - longest), len(squeezed)):
            at = bisect_right(keys, squeezed[first:])
            if at < len(keys) and keys[at].startswith(squeezed[first:]):
                start = unsqueezer.position(first)
                if is_clear_edge(text, start) or is_identifier_edge(text.text, start):
                    yield text.origin(start)

    @cached_property
    def _sorted_keys(self) -> tuple[list[str], int]:
        return sorted(self.keys), max(map(len, self.keys), default=0)

    def _confirmed(self, text: Folded, hits: Iterable[Hit]) -> Iterator[tuple[int, str, tuple[int, int]]]:
        for key, start, end in hits:
            for index in (*self._shadowed.get(key, ()), self.keys[key]):
                written, owner = self._spellings[index], self._owners[index]
                term = self.terms[owner]
                exact_case = term.case_sensitive and written not in term.unless
                if span := confirm(text, start, end, spelling_of(written), exact_case=exact_case):
                    yield owner, written, span


def _keys(spellings: Sequence[str]) -> list[str]:
    """Policy validation refuses a spelling that holds U+FFFC, or nothing but separators."""
    keys = squeeze(fold("|".join(spellings))).split("|")  # text that stays ASCII folds several times as fast
    if spellings and len(keys) == len(spellings):
        return keys
    return squeeze(fold("\ufffc".join(spellings))).split("\ufffc") if spellings else []
