"""What a reader already has in writing."""

from collections.abc import Callable, Sequence
from functools import cached_property

from gate.detect.rules.citations import CITED, NAMED
from gate.detect.terms.find import is_near_spelling
from gate.draft import Tree
from gate.match import Match, detector_of
from gate.text.fold import fold
from gate.text.tokens import word_parts

_QUOTE_MARKS = "> \t"
_IN_A_REPOSITORY = ("reference.label", "reference.plan-step", "reference.working-material")


def _words(text: str) -> str:
    return " ".join(word_parts(fold(text)))


def _unquoted(text: str) -> str:
    return " ".join(word for line in text.splitlines() for word in line.lstrip(_QUOTE_MARKS).split())


def can_be_looked_up(match: Match, text: str, tree: Tree) -> bool:
    """A path's shape says little, so it stands only on evidence. Any other reference stands unless the tree has it."""
    if match.cause.rule not in _IN_A_REPOSITORY or not match.key:
        return False
    if match.cause == NAMED:
        return tree.place_of(match.key) != "local"
    if match.cause == CITED:
        return tree.place_of(match.key) != "nowhere"
    if match.cause.rule == CITED.rule:
        return tree.place_of(match.key) == "tree"
    return tree.explains(match.key, text)


class Known:
    def __init__(self, texts: Sequence[str], find_terms: Callable[[str], list[Match]]) -> None:
        self._texts = texts
        self._find_terms = find_terms
        self._answers: dict[str, bool] = {}

    @cached_property
    def _terms(self) -> set[str | None]:
        return {match.key for text in self._texts for match in self._find_terms(text)}

    @cached_property
    def _all_words(self) -> str:
        return "\n".join(f" {_words(text)} " for text in self._texts)

    @cached_property
    def _verbatim(self) -> str:
        return "\n".join(f" {_unquoted(text)} " for text in self._texts)

    def mentions(self, match: Match, written: str) -> bool:
        if not self._texts:
            return False
        if detector_of(match.cause.rule) != "term":
            return self._has_words(match.key or written)
        # By the term's own rules: "atlas" does not introduce "Atlas". A near spelling introduces only itself.
        return match.key in self._terms or (is_near_spelling(match) and self._has_words(written))

    def _has_words(self, wanted: str) -> bool:
        if wanted not in self._answers:
            self._answers[wanted] = bool(words := _words(wanted)) and f" {words} " in self._all_words
        return self._answers[wanted]

    def is_quoted_in(self, lines: str) -> bool:
        """Return whether every one of these lines is a `>` quotation of what the reader has."""
        if not self._texts or not all(line.lstrip().startswith(">") for line in lines.splitlines()):
            return False
        return f" {_unquoted(lines)} " in self._verbatim
