"""Read a list of terms from .txt, .csv or .tsv, as people and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterator
from typing import Any

from gate.errors import PolicyError

COLUMNS = (
    "match",
    "id",
    "context",
    "type",
    "action",
    "say",
    "case_sensitive",
    "unless",
    "must_match",
    "must_not_match",
)
_LIST_COLUMNS = ("unless", "must_match", "must_not_match")
_BOOLEANS = {
    **dict.fromkeys(("true", "yes", "y", "1", "x", "wahr", "vrai", "doğru", "evet"), True),
    **dict.fromkeys(("false", "no", "n", "0", "falsch", "faux", "yanliş", "yanlış", "hayır", "hayir"), False),
}

Rows = list[tuple[int, dict[str, Any]]]


def read_lines(text: str) -> Rows:
    """A term a line. `# ` starts a comment, while `#launch-room` is a term."""
    lines = (line.strip() for line in re.split("\r\n|\r|\n", text))
    return [
        (number, {"match": line}) for number, line in enumerate(lines, 1) if line and not re.match(r"#+(\s|$)", line)
    ]


def read_table(text: str, name: str) -> Rows:
    header_line, columns, rows = _find_header(text, name)
    for position, column in enumerate(columns, 1):
        if column and (column not in COLUMNS or columns.count(column) > 1):
            cause = "is there twice" if column in COLUMNS else "is not a key of a term"
            raise PolicyError(f"{name}: line {header_line}: column {position} {cause}; use {', '.join(COLUMNS)}")
    terms = []
    for line, cells in rows:
        if [_column(cell) for cell in cells] == columns:
            continue  # a header repeated by joining two exports
        if any(cell and (position >= len(columns) or not columns[position]) for position, cell in enumerate(cells)):
            raise PolicyError(f"{name}: line {line}: a cell has no column name; quote a term that holds the separator")
        if any(cells):
            terms.append((line, {key: _typed(key, cell) for key, cell in zip(columns, cells, strict=False) if cell}))
    return terms


def _find_header(text: str, name: str) -> tuple[int, list[str], Iterator[tuple[int, list[str]]]]:
    """The header is the first row with a `match` cell, under whichever separator cuts it into most keys."""
    candidates = []
    for separator in ",;\t|":
        rows = _rows(text, separator, name)
        try:
            line, columns = next((n, keys) for n, cells in rows if "match" in (keys := [_column(c) for c in cells]))
        except (StopIteration, PolicyError):
            continue
        candidates.append((line, columns, rows))
    if not candidates:
        raise PolicyError(f"{name}: no row has a `match` column; add a header row, or save a bare list as .txt")
    return min(candidates, key=lambda candidate: (candidate[0], -len(candidate[1])))


def _rows(text: str, separator: str, name: str) -> Iterator[tuple[int, list[str]]]:
    # Strict, because an unclosed quote would swallow every term after it.
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error:
        raise PolicyError(f"{name}: line {line}: a quoted cell is not closed properly; check its quotes") from None


def _column(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip("\ufeff").lower())


def _typed(key: str, cell: str) -> object:
    if key == "type" and (number := re.fullmatch(r"(?i)(?:type\s*)?(\d)(?:[.,]0+)?", cell)):
        return int(number[1])
    if key == "case_sensitive":
        return _BOOLEANS.get(cell.lower(), cell)
    if key in _LIST_COLUMNS or key == "match":
        # A missed alias is a silent leak, while a split `unless` only excuses less.
        return [piece for piece in re.split(r"[|\n]" if key == "match" else r"[|;\n]", cell) if piece.strip()]
    return cell.lower() if key == "action" else cell
