"""Add up, for many facts at once, the shares that a draft's keys give them."""

from array import array
from collections.abc import Collection, Iterator, Sequence
from itertools import compress

from gate.detect.facts.profile import FULL_SHARE

_UNIT = 4  # shares are rounded up to this, so that a fact's total fits in a byte
_FULL = FULL_SHARE // _UNIT
_BYTE = 256
_FACTS_PER_ROW = 300  # adding this many bytes of an integer costs about as much as one turn of a loop

_Rows = dict[str, tuple["array[int]", bytearray]]  # by key: the facts' numbers and their shares, packed


class ShareTable:
    """A common word is in thousands of facts, too many for a loop on every call.

    So its column is one long integer with a byte for each fact, and adding two columns adds every fact's shares.
    """

    def __init__(self, filings: Sequence[dict[str, int]]) -> None:
        self._filings = filings
        self._rows: _Rows = {}
        self._columns: dict[str, int] = {}  # built when a draft first has the key
        self._long_rows: _Rows = {}  # of facts whose totals could overflow a byte
        for number, shares in enumerate(filings):
            units = [-(-share // _UNIT) for share in shares.values()]
            rows = self._rows if sum(units) < _BYTE else self._long_rows
            for key, unit in zip(shares, units, strict=True):
                numbers, held = rows.get(key) or rows.setdefault(key, (array("I"), bytearray()))
                numbers.append(number)
                held.append(unit)

    def _column(self, key: str) -> int:
        column = bytearray(len(self._filings))
        for number, unit in zip(*self._rows[key], strict=True):
            column[number] = unit
        return self._columns.setdefault(key, int.from_bytes(column))

    def _likely(self, keys: Collection[str], least: int) -> Iterator[int]:
        size, summed, few_numbers, few_units = len(self._filings), 0, array("I"), bytearray()
        for key in filter(self._rows.__contains__, keys):
            numbers, units = self._rows[key]
            if len(units) > 1 + size // _FACTS_PER_ROW:
                summed += self._columns.get(key) or self._column(key)
            else:
                few_numbers += numbers
                few_units += units
        totals = bytearray(summed.to_bytes(size))
        for number, unit in zip(few_numbers, few_units, strict=True):
            totals[number] += unit
        for rows in filter(None, map(self._long_rows.get, keys if self._long_rows else ())):
            for number, unit in zip(*rows, strict=True):
                totals[number] = min(_FULL, totals[number] + unit)
        reached, number = totals.translate(bytes(least).ljust(_BYTE, b"\1")), -1
        while (number := reached.find(1, number + 1)) >= 0:
            yield number

    def reached_by(self, keys: Collection[str], enough: int = FULL_SHARE) -> list[int]:
        """Return, in order, the filings whose shares under these keys add up to `enough`, at most `FULL_SHARE`."""
        keys = keys if isinstance(keys, set | frozenset) else set(keys)
        filings = ((number, self._filings[number]) for number in self._likely(keys, enough // _UNIT))
        return sorted(
            n for n, shares in filings if sum(compress(shares.values(), map(keys.__contains__, shares))) >= enough
        )
