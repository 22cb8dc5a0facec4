"""A decorator that checks what a function is about to send, before the function runs."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, Unpack, cast

from gate.api import failing_closed
from gate.draft import KINDS, Draft, Part, Unread
from gate.errors import UsageError
from gate.formats import read_draft
from gate.sending import Checkpoint, Options

if TYPE_CHECKING:
    from gate.values import Audience

Sender = TypeVar("Sender", bound=Callable[..., Any])


def guard(
    text: str | Sequence[str],
    to: str | Sequence[str] = (),
    *,
    audience: str | Audience | Sequence[str | Audience] | None = None,
    kind: str | Mapping[str, str] = "auto",
    **options: Unpack[Options],
) -> Callable[[Sender], Sender]:
    """Make a function, sync or async, raise `gate.Blocked` instead of running when it would send a leak.

    `text` and `to` name its arguments. What `to` holds is taken for addresses, remotes or handles and never for an
    audience's name, since a model may have chosen it; `audience` fixes readers in code.
    """
    if callable(text) or not text:
        raise UsageError('name the arguments to check, as in @gate.guard(text="body", to="recipient")')
    texts, readers = ([names] if isinstance(names, str) else list(names) for names in (text, to))
    kinds = dict.fromkeys(texts, kind) if isinstance(kind, str) else dict(kind)
    if not (kinds.keys() <= set(texts) and set(kinds.values()) <= set(KINDS)):
        raise UsageError(f"`kind` is one of {', '.join(KINDS)}, or a mapping from the names in `text` to those")
    checkpoint = Checkpoint(options)

    def decorate(function: Sender) -> Sender:
        values_of = _argument_reader(function, texts, readers)

        def check(args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
            values = values_of(args, kwargs)
            with failing_closed():
                draft = _draft({name: values.get(name) for name in texts}, kinds)
                found = [str(item) for name in readers for item in _leaves(values.get(name), name)]
            if readers and not found and not draft.recipients:
                found = [""]  # the function will choose, so the reader may be anyone
            report = checkpoint.check(draft._replace(recipients=[*found, *draft.recipients]), audience)
            checkpoint.enforce(report)

        # Agent frameworks build a tool's schema from the signature, and await only what is declared async.
        @functools.wraps(function)
        async def guarded_async(*args: Any, **kwargs: Any) -> Any:
            check(args, kwargs)
            return await function(*args, **kwargs)

        @functools.wraps(function)
        def guarded(*args: Any, **kwargs: Any) -> Any:
            check(args, kwargs)
            return function(*args, **kwargs)

        return cast(Sender, guarded_async if inspect.iscoroutinefunction(function) else guarded)

    return decorate


def _argument_reader(
    function: Callable[..., Any], texts: list[str], readers: list[str]
) -> Callable[[tuple[Any, ...], dict[str, Any]], dict[str, Any]]:
    """A misspelt name would check nothing, so it is an error: at once, or at the call where `**kwargs` hides it."""
    signature = inspect.signature(function)
    rest = next((name for name, it in signature.parameters.items() if it.kind is it.VAR_KEYWORD), None)
    title = getattr(function, "__qualname__", type(function).__name__)
    for name in (*texts, *readers):
        if name not in signature.parameters and rest is None:
            raise UsageError(f"{title} has no argument {name!r}; name one of {', '.join(signature.parameters)}")

    def values_of(args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        bound = signature.bind(*args, **kwargs)
        bound.apply_defaults()
        values = {**bound.arguments, **(bound.arguments[rest] if rest else {})}
        if not any(name in values for name in texts):
            raise UsageError(f"{title} was called without {' or '.join(texts)}, so there is nothing to check")
        return values

    return values_of


def _draft(arguments: dict[str, object], kinds: Mapping[str, str]) -> Draft:
    """Read each argument, and name its parts after it: "body", "attachments 2, slide 4 notes"."""
    parts: list[Part] = []
    unread: list[Unread] = []
    recipients: list[str] = []
    channel = None
    for name, value in arguments.items():
        items = list(_leaves(value, name))
        for number, item in enumerate(items, 1):
            label = f"{name} {number}" if len(items) > 1 else name
            draft = read_draft(item, kind=kinds.get(name, "auto"))
            if draft.id:  # a file goes out under its name
                parts.append(
                    Part(f"{label}, file name", draft.id.replace("\\", "/").rpartition("/")[2], channel="code")
                )
            for part in draft.parts:
                places = [(offset, _under(label, place)) for offset, place in part.places]
                parts.append(part._replace(name=_under(label, part.name), places=places))
            unread += [entry._replace(part=_under(label, entry.part)) for entry in draft.unread]
            recipients += draft.recipients
            channel = channel or draft.channel
    return Draft(parts, unread=unread, recipients=recipients, channel=channel)


def _under(label: str, name: str) -> str:
    return label if name == "body" else f"{label}, {name}"


def _leaves(value: object, name: str) -> Iterator[object]:
    """Yield what lists, mappings and models hold, keys too, since a file's name is often one."""
    if isinstance(value, Iterator):
        raise UsageError(
            f"argument {name!r} is an iterator or open file, which checking would use up; pass a list or bytes"
        )
    if isinstance(value, Mapping):
        value = list(value.items())
    elif hasattr(value, "model_dump") or hasattr(value, "__dataclass_fields__"):
        fields = getattr(value, "__dataclass_fields__", None) or value.model_dump()  # type: ignore[attr-defined]
        value = [getattr(value, field) for field in fields]
    if isinstance(value, list | tuple | set | frozenset):
        for item in sorted(value, key=str) if isinstance(value, set | frozenset) else value:
            yield from _leaves(item, name)
    elif isinstance(value, int | float) or type(value).__module__ in ("datetime", "decimal", "uuid"):
        yield str(value)
    elif value is not None:
        yield value
