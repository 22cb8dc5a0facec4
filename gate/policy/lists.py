"""Read a list of terms from .txt, .csv or .tsv, as people and spreadsheets save them."""

import re
from typing import Any

from gate.errors import PolicyError
from gate.system.csv_tables import BOOLEANS, column_name, find_header

_LIST_COLUMNS = ("unless", "must_match", "must_not_match")
COLUMNS = ("match", "id", "context", "type", "action", "say", "case_sensitive", "typos", *_LIST_COLUMNS)

Rows = list[tuple[int, dict[str, Any]]]


def read_lines(text: str) -> Rows:
    """A term a line. `# ` starts a comment, while `#launch-room` is a term."""
    lines = (line.strip() for line in re.split("\r\n|\r|\n", text))
    return [
        (number, {"match": line}) for number, line in enumerate(lines, 1) if line and not re.match(r"#+(\s|$)", line)
    ]


def read_table(text: str, name: str) -> Rows:
    if (table := find_header(text, "match", name, PolicyError)) is None:
        raise PolicyError(f"{name}: no row has a `match` column; add a header row, or save a bare list as .txt")
    header_line, columns, rows = table
    for position, column in enumerate(columns, 1):
        if column and (column not in COLUMNS or columns.count(column) > 1):
            cause = "is there twice" if column in COLUMNS else "is not a key of a term"
            raise PolicyError(f"{name}: line {header_line}: column {position} {cause}; use {', '.join(COLUMNS)}")
    terms = []
    for line, cells in rows:
        if [column_name(cell) for cell in cells] == columns:
            continue  # a header repeated by joining two exports
        if any(cell and (position >= len(columns) or not columns[position]) for position, cell in enumerate(cells)):
            raise PolicyError(f"{name}: line {line}: a cell has no column name; quote a term that holds the separator")
        if any(cells):
            terms.append((line, {key: _typed(key, cell) for key, cell in zip(columns, cells, strict=False) if cell}))
    return terms


def _typed(key: str, cell: str) -> object:
    if key == "type" and (number := re.fullmatch(r"(?i)(?:type\s*)?(\d)(?:[.,]0+)?", cell)):
        return int(number[1])
    if key in ("case_sensitive", "typos"):
        return BOOLEANS.get(cell.lower(), cell)
    if key in _LIST_COLUMNS or key == "match":
        # A missed alias is a silent leak, while a split `unless` only excuses less.
        return [piece for piece in re.split(r"[|\n]" if key == "match" else r"[|;\n]", cell) if piece.strip()]
    return cell.lower() if key == "action" else cell
