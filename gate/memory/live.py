"""Guard Markdown memory files where they lie: `[[facts]]` with `paths`."""

from collections.abc import Sequence

from gate.detect.facts import FactIndex, FactSource
from gate.policy.model import FileSet


class LiveFacts:
    def __init__(self, entries: Sequence[FileSet]) -> None:
        self._entries = entries

    def current(self) -> FactSource:
        """Called once in every check."""
        return FactIndex(())
