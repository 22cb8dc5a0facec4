"""Read other tools' memory files as rows in our own columns. The format is told from the content."""

import json
import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from gate.errors import InputError
from gate.formats.decode import decode_text
from gate.memory import markdown
from gate.memory.columns import COLUMNS, unescaped
from gate.tables import column_name, find_header

MAX_IMPORT_BYTES = 256 << 20
_MEM0_PAGE = 20
_MEM0_SCOPES = ("run_id", "agent_id", "app_id", "user_id")  # the narrowest first


class SourceRow(NamedTuple):
    place: str  # file and line
    values: dict[str, Any]
    scopes: tuple[str, ...] = ()  # what its own tool filed it under, as `kind:name`, the narrowest first


class Sources:
    """Iterate over the rows of a file, or of a folder of Markdown files; then read `notices`."""

    def __init__(self, path: str) -> None:
        self._path = path
        self.notices: dict[str, None] = {}

    def __iter__(self) -> Iterator[SourceRow]:
        try:
            paths = markdown.files_below(self._path) if os.path.isdir(self._path) else [self._path]
            if not paths:
                raise InputError(f"{self._path}: this folder holds no Markdown file; name the file to import")
            for path in paths:
                yield from self._file(path)
        except OSError as error:
            raise InputError(f"{error.filename or self._path}: {error.strerror}; name a readable file") from None

    def _file(self, path: str) -> Iterator[SourceRow]:
        with open(path, "rb") as file:
            data = file.read(MAX_IMPORT_BYTES + 1)
        if len(data) > MAX_IMPORT_BYTES:
            raise InputError(f"{path}: an import holds at most {MAX_IMPORT_BYTES >> 20} MB; split the file")
        if data.startswith((b"PK\x03\x04", b"SQLite format")):
            raise InputError(f"{path}: not a text file; save a workbook as CSV, or use `restore` for a backup")
        text, _ = decode_text(data, path)
        if path.lower().endswith(markdown.SUFFIXES):
            return self._markdown(path, text)
        if not text.strip():
            self.notices[f"{path} is empty"] = None
            return iter(())
        is_json = path.lower().endswith((".json", ".jsonl", ".ndjson")) or re.match(r"\s*(\{|\[\s*[]{])", text)
        return self._json(path, text) if is_json else self._table(path, text)

    def _own(self, place: str, values: dict[str, Any]) -> SourceRow:
        if unknown := [name for name in values if name not in (*COLUMNS, "scope")]:
            shown = ", ".join(name if re.fullmatch(r"\w{1,30}", name) else "(unnamed)" for name in unknown)
            self.notices[f"not imported, since a record has no such field: {shown}"] = None
        return SourceRow(place, values, (f"scope:{values['scope']}",) if values.get("scope") else ())

    def _table(self, path: str, text: str) -> Iterator[SourceRow]:
        if (table := find_header(text, "text", path, InputError)) is None:
            raise InputError(f"{path}: line 1: no row has a `text` column; add a header row such as text,context")
        header_line, columns, rows = table
        if any(columns.count(column) > 1 for column in columns if column):
            raise InputError(f"{path}: line {header_line}: a column is there twice; rename or remove one")
        for line, cells in rows:
            if any(cell and (at >= len(columns) or not columns[at]) for at, cell in enumerate(cells)):
                raise InputError(f"{path}: line {line}: a cell has no column; quote a text that holds the separator")
            if any(cells) and list(map(column_name, cells)) != columns:
                values = {column: unescaped(cell) for column, cell in zip(columns, cells, strict=False) if column}
                yield self._own(f"{path}: line {line}", values)

    def _json(self, path: str, text: str) -> Iterator[SourceRow]:
        is_one_document = text.lstrip().partition("\n")[0].rstrip().endswith(("{", "[", ","))
        for number, written in enumerate([text] if is_one_document else re.split(r"\r\n?|\n", text), 1):
            if not (written := written.lstrip("\ufeff")).strip():
                continue
            try:
                value = json.loads(written, object_pairs_hook=_object)
            except (ValueError, RecursionError) as error:
                line = number + getattr(error, "lineno", 1) - 1
                problem = "a key is there twice" if isinstance(error, _RepeatedKey) else "not valid JSON"
                raise InputError(f"{path}: line {line}: {problem}; correct or remove it") from None
            place = f"{path}: line {number}"
            if (items := self._listed(value)) is None:
                yield from self._item(place, value)
            for position, item in enumerate(items or (), 1):
                yield from self._item(f"{path if is_one_document else place}: item {position}", item)

    def _listed(self, value: object) -> list[Any] | None:
        if isinstance(value, list):
            return value
        if not isinstance(value, dict) or "text" in value:
            return None
        lists = [value[key] for key in ("results", "memories", "entities") if isinstance(value.get(key), list)]
        if value.get("next"):
            self.notices["this is one page of a longer mem0 listing; import the other pages too"] = None
        elif "next" not in value and "results" in value and [len(items) for items in lists] == [_MEM0_PAGE]:
            self.notices[f"mem0 lists {_MEM0_PAGE} memories by default, so there may be more; raise its top_k"] = None
        relations = value.get("relations") if "entities" in value else None
        return [*lists[0], *(relations if isinstance(relations, list) else ())] if lists else None

    def _item(self, place: str, item: object) -> Iterator[SourceRow]:
        if not isinstance(item, dict):
            raise InputError(f'{place}: not an object; write it like {{"text": "...", "context": "personal"}}')
        if "text" not in item and "memory" in item:
            yield _mem0(place, item)
        elif "text" not in item and ("observations" in item or "relationType" in item):
            yield from _graph(place, item)
        else:
            yield self._own(place, {column_name(key): value for key, value in item.items()})

    def _markdown(self, path: str, text: str) -> Iterator[SourceRow]:
        values, body = markdown.front_matter(text)
        folder, name = os.path.split(os.path.abspath(path))
        scopes = [f"file:{name}", *([f"type:{values['type']}"] if "type" in values else [])]
        # Claude Code keeps each project's files in <project>/memory.
        scopes.append(f"folder:{os.path.basename(folder.removesuffix(os.sep + 'memory'))}")
        notes = list(markdown.notes(body)) or [markdown.Note(1, values.get("description", ""))]
        for line, note, points_elsewhere in notes:
            if note and not points_elsewhere:
                time = values.get("modified") if re.match(r"\d{4}-", values.get("modified", "")) else None
                row = {"text": note, "context": values.get("context"), "time": time}
                yield SourceRow(f"{path}: line {line}", row, tuple(scopes))


def _mem0(place: str, item: dict[str, Any]) -> SourceRow:
    metadata = item["metadata"] if isinstance(item.get("metadata"), dict) else {}
    values = {"id": item.get("id"), "text": item["memory"], "time": item.get("updated_at") or item.get("created_at")}
    scopes = [f"{key}:{metadata[key]}" for key in ("context", "scope") if metadata.get(key)]
    scopes += [f"{key}:{item[key]}" for key in _MEM0_SCOPES if item.get(key)]
    return SourceRow(place, values | {"owner": item.get("user_id")}, tuple(scopes))


def _graph(place: str, item: dict[str, Any]) -> Iterator[SourceRow]:
    """The MCP memory server's lines. An observation means nothing without its entity's name."""
    if "relationType" in item:
        words: list[Any] = [item.get("from"), item["relationType"], item.get("to")]
        if not all(isinstance(word, str) and word for word in words):
            raise InputError(f"{place}: a relation needs `from`, `to` and `relationType`; correct or remove it")
        text = f"{words[0]} {words[1].replace('_', ' ')} {words[2]}"
        yield SourceRow(place, {"text": text}, (f"entity:{words[0]}", "type:relation"))
        return
    name, observations = item.get("name"), item["observations"]
    if not isinstance(observations, list) or not all(isinstance(text, str) for text in (name, *observations)):
        raise InputError(f"{place}: an entity needs a name and a list of observations; correct or remove it")
    scopes = (f"entity:{name}", *([f"type:{item['entityType']}"] if item.get("entityType") else []))
    for observation in filter(str.strip, observations):
        yield SourceRow(place, {"text": f"{name}: {observation}"}, scopes)


class _RepeatedKey(ValueError):
    """Of two contexts in one object, neither can be trusted."""


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(values := dict(pairs)) < len(pairs):
        raise _RepeatedKey
    return values
