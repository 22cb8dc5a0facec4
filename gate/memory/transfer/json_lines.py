"""Read JSON values that follow one another, on a line each or spread over many, and say where each one starts."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from gate.errors import InputError

_GAP = re.compile(r"[\s\ufeff]*")
_SEPARATOR = re.compile(r"\s*[,:]?\s*")


class _RepeatedKey(ValueError):
    """Of two contexts in one object, neither can be trusted."""


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(values := dict(pairs)) < len(pairs):
        raise _RepeatedKey
    return values


_decode = json.JSONDecoder(object_pairs_hook=_object).raw_decode


class Value(NamedTuple):
    content: Any
    line: int
    start: int


class JsonText:
    def __init__(self, text: str, name: str) -> None:
        self._text, self._name = re.sub(r"\r\n?", "\n", text), name
        self._counted = 0, 1

    def __iter__(self) -> Iterator[Value]:
        end = 0
        while (start := self._after(_GAP, end)) < len(self._text):
            try:
                content, end = _decode(self._text, start)
            except (ValueError, RecursionError) as error:
                problem = "a key is there twice" if isinstance(error, _RepeatedKey) else "not valid JSON"
                line = self._line(self._fault(start, getattr(error, "pos", start)))
                raise InputError(f"{self._name}: line {line}: {problem}; correct or remove it") from None
            yield Value(content, self._line(start), start)

    def parts(self, whole: Value) -> Iterator[Value]:
        """Yield a list's items, or an object's keys and values in turn."""
        end = whole.start + 1
        while self._text[start := self._after(_SEPARATOR, end)] not in "]}":
            content, end = _decode(self._text, start)
            yield Value(content, self._line(start), start)

    def member(self, whole: Value, key: str) -> Value:
        parts = self.parts(whole)
        return next(value for name, value in zip(parts, parts, strict=True) if name.content == key)

    def _after(self, gap: re.Pattern[str], position: int) -> int:
        return found.end() if (found := gap.match(self._text, position)) else position

    def _fault(self, start: int, noticed: int) -> int:
        """A row that was cut short is noticed only where the next one starts, or at the end of the file."""
        is_cut_short = "\n" not in self._text[start:noticed].rstrip() and self._text[noticed : noticed + 1] in "{"
        return start if is_cut_short else noticed

    def _line(self, position: int) -> int:
        last, line = self._counted
        line += self._text.count("\n", last, position) - self._text.count("\n", position, last)
        self._counted = position, line
        return line
