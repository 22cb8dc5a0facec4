"""Ask every detector where a match may have begun in a text that is still being written."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from gate.detect.documents.unfinished import begun_documents
from gate.detect.facts.find import FactSource
from gate.detect.facts.unfinished import begun_facts
from gate.detect.patterns import Pattern, begun_patterns
from gate.detect.rules.find import RuleSet
from gate.detect.scanner import Scanner
from gate.detect.terms.find import TermSet
from gate.detect.unfinished import Blocks
from gate.text.fold import Folded
from gate.text.unfinished import start_of_reach, start_of_sentence

if TYPE_CHECKING:
    from gate.evidence.documents import DocumentGuard


class Beginnings(NamedTuple):
    terms: TermSet
    rules: RuleSet
    scanner: Scanner
    patterns: Sequence[Pattern]
    facts: Sequence[FactSource]
    documents: DocumentGuard | None
    channel: str
    blocks: Blocks
    strict: bool

    def first(self, text: str, start: int) -> int:
        """The last sentence always counts, so a detector need only know of matches that cross a sentence's end."""
        places = [start_of_sentence(text, len(text), start), *(start + at for at in self._begun(text[start:]))]
        if self.patterns:  # they may look behind, at what was released
            places += begun_patterns(Folded(text), self.patterns)
        return min(places)

    def _begun(self, original: str) -> Iterator[int]:
        text = Folded(original)
        yield from self.terms.begun(text)
        rule_hits = (hit for hit in self.scanner.hits(text.lower) if hit[0] in self.rules.keys)
        yield from self.rules.begun(text, rule_hits, self.channel, self.blocks)
        if self.documents:
            yield from self.documents.current(begun_documents)(text)
        if self.facts:
            reach = start_of_reach(original)
            # A flag can rest on any one word, and `strict` blocks it.
            begun = [0] if self.strict else begun_facts(Folded(original[reach:]), self.facts, self.blocks)
            yield from (reach + at for at in begun)
