"""For JSON that is checked here and then read by another program."""

from typing import Any

from gate.errors import InputError


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """An `object_pairs_hook`. Parsers differ on which of two values they keep."""
    table = dict(pairs)
    if len(table) < len(pairs):
        raise InputError("a key is there twice, so one value would go unchecked")
    return table
