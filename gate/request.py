"""Check the shapes of what a caller passes to the public functions."""

from collections.abc import Iterable, Mapping
from typing import Any

from gate.errors import UsageError
from gate.values import Audience


def listed(value: object, kinds: tuple[type, ...], expected: str) -> list[Any]:
    """Return nothing, one value or several as a list of our own. `expected` is the error's message."""
    if value is None:
        return []
    if isinstance(value, kinds):
        return [value]
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping):
        items = list(value)
        if all(issubclass(kind, kinds) for kind in set(map(type, items))):
            return items
    raise UsageError(expected)


def known_texts(known: object) -> list[str] | dict[str, list[str]]:
    expected = "`known` is a list of texts, or a mapping from a recipient's name to texts"
    if not isinstance(known, Mapping):
        return listed(known, (str,), expected)
    if not all(isinstance(name, str | Audience) for name in known):
        raise UsageError(expected)
    return {
        name if isinstance(name, str) else name.name: listed(texts, (str,), expected) for name, texts in known.items()
    }
