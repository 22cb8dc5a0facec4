"""Read other tools' memory files as rows in our own columns. The format is told from the content."""

import json
import os
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from gate.errors import InputError, PolicyError
from gate.formats.decode import decode_text
from gate.memory.transfer.columns import COLUMNS, unescaped
from gate.notes.items import SUFFIXES, Note
from gate.system.csv_tables import column_name, find_header
from gate.system.files import TooLarge, cause_of, read_file

MAX_IMPORT_BYTES = 256 << 20
_MEM0_PAGE = 20
_MEM0_SCOPES = ("run_id", "agent_id", "app_id", "user_id")  # the narrowest first
_NEXT_VALUE, _NEXT_PART = re.compile(r"[\s\ufeff]*+(?=.)"), re.compile(r"[\s,:]*+(?![]}])")
_TEXT_NAMES = ("text", "memory", "content", "fact")  # the first that a file has holds its text
_MARKED = (
    "marked text goes to the context of its mark; a copy imported before it was marked stays where it is, "
    "so `gate memory forget` that copy"
)


class SourceRow(NamedTuple):
    place: str  # file and line
    values: dict[str, Any]
    scopes: tuple[str, ...] = ()  # what its own tool filed it under, as `kind:name`, the narrowest first


class Sources:
    """Iterate over the rows of a file, or of a folder of Markdown files; then read `notices`."""

    def __init__(self, path: str, mapped: Iterable[str] = ()) -> None:
        """A note may give as its context one of the names that are `mapped`."""
        self._path, self._aliases = path, {name.strip().lower() for name in mapped}
        self.notices: dict[str, None] = {}

    def __iter__(self) -> Iterator[SourceRow]:
        try:
            paths = _notes_below(self._path) if os.path.isdir(self._path) else [self._path]
            if not paths:
                raise InputError(f"{self._path}: this folder holds no Markdown file; name the file to import")
            for path in paths:
                yield from self._file(path)
        except OSError as error:
            raise InputError(f"{error.filename or self._path}: {cause_of(error)}; name a readable file") from None

    def _file(self, path: str) -> Iterator[SourceRow]:
        try:
            data = read_file(path, MAX_IMPORT_BYTES, pipe_allowed=True)
        except TooLarge:
            raise InputError(f"{path}: an import holds at most {MAX_IMPORT_BYTES >> 20} MB; split the file") from None
        if data.startswith((b"PK\x03\x04", b"SQLite format")):
            raise InputError(f"{path}: not a text file; save a workbook as CSV, or use `restore` for a backup")
        text = decode_text(data, path).text
        if path.lower().endswith(SUFFIXES):
            return self._markdown(path, text)
        if not text.strip():
            self.notices[f"{path} is empty"] = None
            return iter(())
        is_json = path.lower().endswith((".json", ".jsonl", ".ndjson")) or re.match(r"\s*(\{|\[\s*[]{])", text)
        return self._json(path, text) if is_json else self._table(path, text)

    def _own(self, place: str, values: dict[str, Any]) -> SourceRow:
        if "entry" not in values and (name := next(filter(values.__contains__, _TEXT_NAMES), None)):
            values["text"] = values.pop(name)
        if unknown := [name for name in values if name not in (*COLUMNS, "scope", *_MEM0_SCOPES)]:
            shown = ", ".join(name if re.fullmatch(r"\w{1,30}", name) else "(unnamed)" for name in unknown)
            self.notices[f"not imported, since a record has no such field: {shown}"] = None
        return SourceRow(place, values, _scopes(values, ("scope", *_MEM0_SCOPES)))

    def _table(self, path: str, text: str) -> Iterator[SourceRow]:
        tables = filter(None, (find_header(text, name, path, InputError) for name in _TEXT_NAMES))
        if (table := min(tables, key=lambda table: table[0], default=None)) is None:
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
        text = re.sub(r"\r\n?", "\n", text)
        breaks = [found.start() for found in re.finditer("\n", text)]

        def place(offset: int) -> str:
            return f"{path}: line {bisect_left(breaks, offset) + 1}"

        try:
            for start, content in _json_values(text):
                if isinstance(content, list):
                    lists = [start]
                elif keys := self._list_keys(content):
                    parts = list(_json_values(text, inside=start))  # keys and values in turn
                    starts = {key: at for (_, key), (at, _) in zip(parts[::2], parts[1::2], strict=True)}
                    lists = [starts[key] for key in keys]
                else:
                    yield from self._item(place(start), content)
                    continue
                items = (item for opening in lists for item in _json_values(text, inside=opening))
                for position, (at, item) in enumerate(items, 1):
                    yield from self._item(f"{place(at)}, item {position}", item)
        except json.JSONDecodeError as error:
            raise InputError(f"{place(error.pos)}: {error.msg}; correct or remove it") from None

    def _list_keys(self, content: object) -> list[str]:
        """Return the keys of the lists of rows that this value wraps; none if it is a row itself."""
        if not isinstance(content, dict) or "text" in content:
            return []
        keys = [key for key in ("results", "memories", "entities") if isinstance(content.get(key), list)]
        if content.get("next"):
            self.notices["this is one page of a longer mem0 listing; import the other pages too"] = None
        elif "next" not in content and keys == ["results"] and len(content["results"]) == _MEM0_PAGE:
            self.notices[f"mem0 lists {_MEM0_PAGE} memories by default, so there may be more; raise its top_k"] = None
        if "entities" in keys and isinstance(content.get("relations"), list):
            keys.append("relations")
        return keys

    def _item(self, place: str, item: object) -> Iterator[SourceRow]:
        if not isinstance(item, dict):
            raise InputError(f'{place}: not an object; write it like {{"text": "...", "context": "personal"}}')
        if "text" not in item and "memory" in item:
            yield _mem0(place, item)
        elif "text" not in item and ("observations" in item or "relationType" in item):
            yield from _graph(place, item)
        elif "text" not in item and isinstance(item.get("namespace"), list) and isinstance(item.get("value"), dict):
            yield _langgraph(place, item)
        else:
            yield self._own(place, {column_name(key): value for key, value in item.items()})

    def _markdown(self, path: str, text: str) -> Iterator[SourceRow]:
        try:
            note = Note(text, path, self._aliases)
        except PolicyError as error:
            raise InputError(f"{error}. Nothing was imported") from None
        if note.marks.gives_contexts():
            self.notices[_MARKED] = None
        values = {name: field.value for name, field in note.fields.items()}
        folder, name = os.path.split(os.path.abspath(path))
        scopes = [f"file:{name}", *([f"type:{values['type']}"] if "type" in values else [])]
        # Claude Code keeps each project's files in <project>/memory.
        scopes.append(f"folder:{os.path.basename(folder.removesuffix(os.sep + 'memory'))}")
        time = values["modified"] if re.match(r"\d{4}-", values.get("modified", "")) else None
        for item in list(note.items()) or note.description():
            if item.text and not item.points_elsewhere:
                row = {"text": item.text, "context": item.context, "time": time}
                yield SourceRow(f"{path}: line {item.line}", row, tuple(scopes))


def _notes_below(folder: str) -> list[str]:
    """Raise OSError for a folder that cannot be read, where `os.walk` would pass over it."""

    def fail(error: OSError) -> None:
        raise error

    paths = (os.path.join(top, name) for top, _, names in os.walk(folder, onerror=fail) for name in names)
    return sorted(path for path in paths if path.lower().endswith(SUFFIXES))


class _RepeatedKey(ValueError):
    """Of two contexts in one object, neither can be trusted."""


def _json_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(values := dict(pairs)) < len(pairs):
        raise _RepeatedKey
    return values


def _json_values(text: str, inside: int | None = None) -> Iterator[tuple[int, Any]]:
    """Yield the values that follow one another in a text, or inside one of its brackets, with their offsets."""
    decoder = json.JSONDecoder(object_pairs_hook=_json_object)
    opening, end = (_NEXT_VALUE, 0) if inside is None else (_NEXT_PART, inside + 1)
    while found := opening.match(text, end):
        start = found.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except _RepeatedKey:
            raise json.JSONDecodeError("a key is there twice", text, start) from None
        except (ValueError, RecursionError) as error:
            # A row that was cut short is noticed only where the next one starts, or at the end of the file.
            noticed = getattr(error, "pos", start)
            is_cut_short = "\n" not in text[start:noticed].rstrip() and text[noticed : noticed + 1] in ("", "{")
            raise json.JSONDecodeError("not valid JSON", text, start if is_cut_short else noticed) from None
        yield start, value


def _scopes(values: dict[str, Any], kinds: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(f"{kind}:{values[kind]}" for kind in kinds if values.get(kind))


def _mem0(place: str, item: dict[str, Any]) -> SourceRow:
    metadata = item["metadata"] if isinstance(item.get("metadata"), dict) else {}
    values = {"id": item.get("id"), "text": item["memory"], "time": item.get("updated_at") or item.get("created_at")}
    scopes = _scopes(metadata, ("context", "scope")) + _scopes(item, _MEM0_SCOPES)
    return SourceRow(place, values | {"owner": item.get("user_id")}, scopes)


def _langgraph(place: str, item: dict[str, Any]) -> SourceRow:
    """An item's value has no standard field for text, so all of it is taken."""
    fields = _fields(item["value"])
    text = "; ".join(value if name in _TEXT_NAMES else f"{name.replace('_', ' ')}: {value}" for name, value in fields)
    names = list(map(str, item["namespace"]))
    scopes = tuple(f"namespace:{'/'.join(names[:length])}" for length in range(len(names), 0, -1))
    return SourceRow(place, {"text": text, "time": item.get("updated_at") or item.get("created_at")}, scopes)


def _fields(value: object) -> Iterator[tuple[str, str]]:
    waiting = [("", value)]
    while waiting:
        name, value = waiting.pop()
        if isinstance(value, dict):
            waiting += reversed(value.items())
        elif isinstance(value, list):
            waiting += [(name, item) for item in reversed(value)]
        elif value not in (None, ""):
            yield name, str(value)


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
