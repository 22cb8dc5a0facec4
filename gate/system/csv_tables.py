"""Read a table with a header row, as people and spreadsheets save one."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

from gate.errors import GateError

BOOLEANS = {
    **dict.fromkeys(("true", "yes", "y", "1", "x", "wahr", "vrai", "doğru", "evet"), True),
    **dict.fromkeys(("false", "no", "n", "0", "falsch", "faux", "yanliş", "yanlış", "hayır", "hayir"), False),
}

_ROWS_ABOVE_HEADER = 1000

Rows = Iterator[tuple[int, list[str]]]  # each with the line that it starts on


def column_name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip("\ufeff ").lower())


def find_header(text: str, column: str, name: str, error: type[GateError]) -> tuple[int, list[str], Rows] | None:
    """Return the header's line, its columns, and the rows below it, which raise `error` at a broken quote.

    The header is the first row that has this column, under whichever separator cuts it into most columns.
    """
    candidates = []
    for separator in ",;\t|":
        rows = _rows(text, separator, name, error)
        try:
            first = ((n, list(map(column_name, cells))) for n, cells in islice(rows, _ROWS_ABOVE_HEADER + 1))
            line, columns = next((n, keys) for n, keys in first if column in keys)
        except (StopIteration, error):
            continue
        candidates.append((line, columns, rows))
    return min(candidates, key=lambda candidate: (candidate[0], -len(candidate[1])), default=None)


def _rows(text: str, separator: str, name: str, error: type[GateError]) -> Rows:
    # Strict, because an unclosed quote would swallow every row after it.
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error:
        raise error(f"{name}: line {line}: a quoted cell is not closed properly; check its quotes") from None
