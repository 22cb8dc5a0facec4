"""Read a list of terms from .txt, .csv or .tsv, as people and spreadsheets save them."""

import difflib
import re
from typing import Any, NamedTuple

from gate.errors import PolicyError
from gate.policy.typed_terms import are_numbered, terms_in
from gate.system.csv_tables import BOOLEANS, column_name, find_header

_LIST_COLUMNS = ("unless", "must_match", "must_not_match")
COLUMNS = ("match", "id", "context", "type", "action", "say", "case_sensitive", "typos", *_LIST_COLUMNS)
_OTHER_FORMATS = {
    r"\{\\rtf": "this is RTF, in which no term would match; save it as plain text",
    r"version https://git-lfs\.": "this is a Git LFS pointer, not the list; run `git lfs pull`",
    r"(?i)<(?:!doctype|html|\?xml)\b": "this is a web page or XML, not a list; save it as plain text",
}
_MOST_NAMED = 5

Rows = list[tuple[int, dict[str, Any]]]


class TermList(NamedTuple):
    rows: Rows
    notices: list[str]  # they name lines and columns, never a term, since they may reach a log


def read_list(text: str, name: str) -> TermList:
    for start, problem in _OTHER_FORMATS.items():
        if re.match(start, text.lstrip()):
            raise PolicyError(f"{name}: line 1: {problem}")
    is_table = _has_header(text) if name.lower().endswith(".txt") else bool(text.strip())
    rows, notices = _read_table(text, name) if is_table else _read_lines(text)
    is_numbered = are_numbered(written.strip() for _, term in rows for written in term.get("match", ()))
    ambiguous = []
    for line, term in rows:
        if any("\ufffd" in written for written in term.get("match", ())):
            raise PolicyError(f"{name}: line {line}: a letter was lost in saving, so it can never match; type it again")
        if "match" in term:
            readings = [terms_in(written.strip(), is_numbered=is_numbered) for written in term["match"]]
            meant = [each for reading in readings for each in reading.terms if each not in term.get("unless", ())]
            term["match"] = meant or term["match"]  # for validation to refuse
            if any(reading.is_ambiguous for reading in readings):
                ambiguous.append(line)
    if ambiguous:
        repair = 'give each term a line, put a remark after " # ", or put a whole term in quotes'
        notices.append(f"{_numbered('line', ambiguous)}: matched both as one term and in pieces; {repair}")
    return TermList(rows, notices)


def _numbered(noun: str, numbers: list[int]) -> str:
    more = f" and {len(numbers) - _MOST_NAMED:,} more" if len(numbers) > _MOST_NAMED else ""
    return f"{noun if len(numbers) == 1 else noun + 's'} {', '.join(map(str, numbers[:_MOST_NAMED]))}{more}"


def _has_header(text: str) -> bool:
    """Excel saves a table as .txt with tabs. With another separator, it takes two known columns to tell."""
    for line in re.split("[\r\n]+", text.lstrip()[:4096])[:5]:
        columns = [column_name(cell.strip('"')) for cell in re.split("[\t,;]", line)]
        if "match" in columns and ("\t" in line or len({*columns} & {*COLUMNS}) > 1):
            return True
    return False


def _read_lines(text: str) -> TermList:
    """`# ` starts a comment, while `#launch-room` is a term. A ruled line or an empty bullet says nothing."""
    rows: Rows = []
    for number, line in enumerate(re.split("\r\n|\r|\n", text), 1):
        pieces = (piece.strip() for piece in line.splitlines())  # Word parts lines by other characters too
        if terms := [piece for piece in pieces if not re.fullmatch(r"#+(?:\s.*)?|[-*_`\s\ufeff]*", piece)]:
            rows.append((number, {"match": terms}))
    titles = [number for number, term in rows if re.fullmatch(r".*:|={3,}", term["match"][0])]
    notice = f'{_numbered("line", titles)}: matched as a term; start a title with "# "'
    return TermList(rows, [notice] if titles else [])


def _read_table(text: str, name: str) -> TermList:
    if (table := find_header(text, "match", name, PolicyError)) is None:
        raise PolicyError(f"{name}: no row has a `match` column; add a header row, or save a bare list as .txt")
    header_line, columns, rows = table
    unknown = []
    for position, column in enumerate(columns, 1):
        place = f"{name}: line {header_line}: column {position}"
        if column in COLUMNS and columns.count(column) > 1:
            raise PolicyError(f"{place} is there twice; use {', '.join(COLUMNS)}")
        if column and column not in COLUMNS:
            if meant := _misspelt(column):
                raise PolicyError(f"{place} is not a key of a term; write `{meant}`, or a name less like it")
            unknown.append(position)
    terms = []
    for line, cells in rows:
        if [column_name(cell) for cell in cells] == columns:
            continue  # a header repeated by joining two exports
        if any(cell and (position >= len(columns) or not columns[position]) for position, cell in enumerate(cells)):
            raise PolicyError(f"{name}: line {line}: a cell has no column name; quote a term that holds the separator")
        known = [(key, cell) for key, cell in zip(columns, cells, strict=False) if cell and key in COLUMNS]
        if any(cells):
            terms.append((line, {key: _typed(key, cell) for key, cell in known}))
    notice = f"line {header_line}: {_numbered('column', unknown)} left out; the gate reads {', '.join(COLUMNS)}"
    return TermList(terms, [notice] if unknown else [])


def _misspelt(column: str) -> str | None:
    """Return the column that this one was probably meant to be."""
    close = difflib.get_close_matches(column, COLUMNS, 1, cutoff=0.8)
    return next(iter(close or [key for key in COLUMNS if sorted(key) == sorted(column)]), None)


def _typed(key: str, cell: str) -> object:
    if key == "type" and (number := re.fullmatch(r"(?i)(?:type\s*)?(\d)(?:[.,]0+)?", cell)):
        return int(number[1])
    if key in ("case_sensitive", "typos"):
        return BOOLEANS.get(cell.lower(), cell)
    if key in _LIST_COLUMNS or key == "match":
        # A missed alias is a silent leak, while a split `unless` only excuses less.
        return [piece for piece in re.split(r"[|\n]" if key == "match" else r"[|;\n]", cell) if piece.strip()]
    return cell.lower() if key == "action" else cell
