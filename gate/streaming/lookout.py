"""Find where an unfinished text stops being safe: at a leak, or at what may become one."""

from collections.abc import Iterator
from functools import cache

from gate.checker import Checker
from gate.draft import Draft, source_of
from gate.formats import read_draft
from gate.formats.unfinished import possible_views
from gate.judge.rulings import judge, may_block
from gate.request import Request
from gate.text.unfinished import start_of_sentence

# It stands for the text to come, and so shows where that would go in each view of the excerpt.
_TO_COME = "\ufffc"


class Lookout:
    """The readers and their grants are those at the stream's start. The final check asks again."""

    def __init__(self, checker: Checker, request: Request) -> None:
        self._checker, self._channel = checker, request.channel or "document"
        evidence = checker.evidence
        scan = checker.scan(Draft(()), request)
        occasion = self._occasion = checker.occasion_of(scan)
        self._detectors = evidence.detectors(scan.stores, request.facts, (), is_excerpt=True)
        blocks = cache(lambda cause: may_block(cause, checker.policy, occasion))
        self._beginnings = evidence.beginnings(scan.stores, request.facts, self._channel, blocks, occasion.strict)

    def held_from(self, excerpt: str, start: int) -> int:
        """Return the start of the first sentence that must be held. What lies before `start` is context."""
        marked = excerpt + _TO_COME
        draft = read_draft(marked, kind="text")
        if draft.unread or any(source_of(part) != marked for part in draft.parts):
            return start  # it holds a file, whose findings have no place in the text
        draft = draft._replace(parts=[*draft.parts, *possible_views(marked)])
        end = start_of_sentence(excerpt, min(self._begun(draft, start)), start)
        if end > start and (blocked := min(self._blocked(draft, start), default=end)) < end:
            return start_of_sentence(excerpt, blocked, start)
        return end

    def _begun(self, draft: Draft, start: int) -> Iterator[int]:
        for part in draft.parts:
            text, to_come, _ = part.text.rpartition(_TO_COME)
            if to_come and part.source_map:
                begun = self._beginnings(text, 0)
                yield part.source_map.span(begun, begun + 1)[0]
            elif to_come:
                yield self._beginnings(text, start)

    def _blocked(self, draft: Draft, start: int) -> Iterator[int]:
        for part, matches, _ in self._checker.matches(draft, self._channel, self._detectors):
            for match, action, _ in judge(source_of(part), matches, self._checker.policy, self._occasion):
                if action == "block" and match.end > start:
                    yield match.start
