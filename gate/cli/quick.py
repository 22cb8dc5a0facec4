"""Read everyday flags without typer, whose import costs more than a whole check. A test holds the two together."""

from collections.abc import Mapping, Sequence
from typing import Any


def read_flags(arguments: Sequence[str], defaults: Mapping[str, object]) -> tuple[list[str], dict[str, Any]] | None:
    """Return the operands and each flag's value, or None for anything unusual.

    A flag's default gives its shape: False is a switch, a tuple is repeatable, and any other takes one text.
    """
    operands: list[str] = []
    values = dict(defaults)
    remaining = iter(arguments)
    for argument in remaining:
        if argument == "-" or not argument.startswith("-"):
            operands.append(argument)
            continue
        name, has_value, attached = argument.removeprefix("--").partition("=")
        if name not in defaults:
            return None
        if defaults[name] is False:
            if has_value:
                return None
            values[name] = True
        elif (value := attached if has_value else next(remaining, None)) is None:
            return None
        else:
            earlier = values[name]
            values[name] = (*earlier, value) if isinstance(earlier, tuple) else value
    return operands, values
