"""Ask a set of spans about containment and overlap in logarithmic time, so that a flood of matches stays cheap."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate


class Spans:
    def __init__(self, spans: Iterable[tuple[int, int]]) -> None:
        self._spans = sorted(spans)
        self._starts = [start for start, _ in self._spans]
        self._reach = list(accumulate([end for _, end in self._spans], max))

    def covers(self, start: int, end: int) -> bool:
        """Return whether one span holds all of this one."""
        index = bisect_right(self._starts, start)
        return index > 0 and self._reach[index - 1] >= end

    def overlapping(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        """Yield the spans that share a character with this one, in order."""
        for index in range(bisect_right(self._reach, start), bisect_left(self._starts, end)):
            if self._spans[index][1] > start:
                yield self._spans[index]


def joined(spans: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """Join the spans that touch or overlap. They must come in the order of their starts."""
    runs: list[tuple[int, int]] = []
    for start, end in spans:
        if runs and start <= runs[-1][1]:
            runs[-1] = runs[-1][0], max(runs[-1][1], end)
        else:
            runs.append((start, end))
    return runs
