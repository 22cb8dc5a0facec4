"""Find values in a call by the names that a guard was given. A name that finds nothing is an error."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import Enum
from typing import Any, NamedTuple, get_args, get_origin, get_type_hints

from gate.errors import UsageError

_COLLECTIONS = (list, tuple, set, frozenset)
_SHOWN_AS_TEXT = ("datetime", "decimal", "ipaddress", "pydantic.networks", "uuid")  # modules


class Leaf(NamedTuple):
    value: object
    field: object = None  # the nearest key or field that holds it
    record: Mapping[Any, Any] = {}  # the mapping or model that has that field
    is_key: bool = False


class Arguments:
    """The parameters of one function."""

    def __init__(self, function: Callable[..., Any], names: Iterable[str]) -> None:
        self._function, self._signature = function, inspect.signature(function)
        self._rest = next((it.name for it in self._signature.parameters.values() if it.kind is it.VAR_KEYWORD), None)
        self._title = getattr(function, "__qualname__", type(function).__name__)
        for name in names:
            self._expect(name.partition(".")[0])

    def of(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
        bound = self._signature.bind(*args, **kwargs)
        bound.apply_defaults()
        return {**(bound.arguments[self._rest] if self._rest else {}), **bound.arguments}

    def find(self, name: str, call: Mapping[str, Any]) -> object:
        """Return what a name such as "mail.files.path" holds. A list on the way gives a list."""
        first, *steps = [name] if name in call else name.split(".")
        if first not in call:
            raise UsageError(
                f"{self._title} was called without {first!r}, which its guard names; correct the name, or if the "
                f"argument is optional, declare or pass {first}=None"
            )
        return self._follow(call[first], [first, *steps], 1)

    def asker(self, option: str, provider: Callable[..., Any]) -> Callable[[Mapping[str, Any]], Any]:
        """Return a function that calls `provider` with those arguments of a call that its parameters name."""
        try:
            parameters = list(inspect.signature(provider).parameters.values())
        except ValueError:  # a built-in, such as a ContextVar's `get`
            parameters = []
        takes_all = any(it.kind is it.VAR_KEYWORD for it in parameters)
        named = [it for it in parameters if it.kind not in (it.VAR_KEYWORD, it.VAR_POSITIONAL)]
        for it in named:
            if it.default is it.empty:
                self._expect(it.name, f", which the function given as `{option}` takes")

        def ask(call: Mapping[str, Any]) -> Any:
            given = {name: value for name, value in call.items() if takes_all and name != self._rest}
            given |= {it.name: self.find(it.name, call) for it in named if it.name in call or it.default is it.empty}
            in_order = [given.pop(it.name, it.default) for it in named if it.kind is it.POSITIONAL_ONLY]
            return provider(*in_order, **given)

        return ask

    def _expect(self, name: str, why: str = "") -> None:
        """Where `**kwargs` hides a misspelt name, `find` refuses it at the call."""
        if name not in (parameters := self._signature.parameters) and self._rest is None:
            raise UsageError(f"{self._title} has no argument {name!r}{why}; name one of {', '.join(parameters)}")

    def _follow(self, value: Any, steps: list[str], done: int) -> object:
        if value is None or done == len(steps):
            return value
        step = steps[done]
        if isinstance(value, _COLLECTIONS) and not hasattr(value, "_fields"):
            return [self._follow(item, steps, done) for item in value]
        if isinstance(value, Mapping):
            if step in value or self._is_optional_key(steps, done):
                return self._follow(value.get(step), steps, done + 1)
        elif hasattr(value, step) and not inspect.isroutine(inner := getattr(value, step)):
            return self._follow(inner, steps, done + 1)
        raise UsageError(
            f"the guard of {self._title} names {'.'.join(steps)!r}, but {'.'.join(steps[:done])!r} holds a "
            f"{type(value).__name__} without {step!r}; correct the name, or declare an optional key in a TypedDict"
        )

    def _is_optional_key(self, steps: list[str], missing: int) -> bool:
        """Only a TypedDict can show that a key which is not there was spelt right."""
        try:
            owners: list[Any] = [self._function]
            for step in steps[:missing]:
                owners = [inner for owner in owners for inner in _classes_in(get_type_hints(owner).get(step))]
            return any(hasattr(it, "__optional_keys__") and steps[missing] in it.__annotations__ for it in owners)
        except (NameError, TypeError):  # annotations that cannot be resolved
            return False


def _classes_in(hint: object) -> list[type]:
    """Look through lists and unions. A mapping's values are one step further on."""
    if (origin := get_origin(hint)) is None:
        return [hint] if isinstance(hint, type) else []
    is_mapping = isinstance(origin, type) and issubclass(origin, Mapping)
    return [] if is_mapping else [inner for argument in get_args(hint) for inner in _classes_in(argument)]


def leaves(value: Any, name: str, at: Leaf = Leaf(None)) -> Iterator[Leaf]:  # noqa: B008
    """Yield what lists, mappings and models hold, keys too, since a file's name is often one."""
    if isinstance(value, Iterator):
        raise UsageError(
            f"argument {name!r} is an iterator or open file, which checking would use up; pass a list or bytes"
        )
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from leaves(key, name, Leaf(None, is_key=True))
            yield from leaves(item, name, Leaf(None, key, value))
    elif hasattr(value, "model_dump") or hasattr(value, "__dataclass_fields__"):
        fields = getattr(value, "__dataclass_fields__", None) or value.model_dump()
        record = {field: getattr(value, field) for field in fields}
        for field, item in record.items():
            yield from leaves(item, name, Leaf(None, field, record))
    elif isinstance(value, _COLLECTIONS):
        for item in sorted(value, key=str) if isinstance(value, set | frozenset) else value:
            yield from leaves(item, name, at)
    elif isinstance(value, Enum):
        yield from leaves(value.value, name, at)
    elif isinstance(value, int | float) or type(value).__module__ in _SHOWN_AS_TEXT:
        yield at._replace(value=str(value))
    elif value is not None:
        yield at._replace(value=value)
