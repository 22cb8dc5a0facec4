"""Run the built-in rules near their triggers."""

from collections.abc import Collection, Iterable, Sequence

from gate.match import Match
from gate.rulepacks import Rule
from gate.text.fold import Folded


class RuleSet:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self.keys: Collection[str] = {}

    def find(self, text: Folded, hits: Iterable[tuple[str, int, int]], channel: str) -> list[Match]:
        """`hits` are the scanner's hits on `keys`, with spans in `text.lower`."""
        return []
