"""A decorator that checks what a function is about to send, before the function runs."""

from __future__ import annotations

import functools
import inspect
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar, Unpack, cast

from gate.adapters.checkpoint import Checkpoint, SendOptions
from gate.api import Gate, checker_of
from gate.draft import DRAFT_KINDS, Draft
from gate.errors import UsageError
from gate.failing import failing_closed
from gate.formats.drafts import is_message, with_texts
from gate.report import Report
from gate.values import Audience

Sender = TypeVar("Sender", bound=Callable[..., Any])


def guard(
    text: str | Sequence[str],
    to: str | Sequence[str] = (),
    *,
    audience: str | Audience | Sequence[str | Audience] | None = None,
    kind: str | Mapping[str, str] = "auto",
    **options: Unpack[SendOptions],
) -> Callable[[Sender], Sender]:
    """Make a function, sync or async, raise `gate.Blocked` instead of running when it would send a leak.

    `text` and `to` name its arguments. What `to` holds is taken for addresses, remotes or handles and never for an
    audience's name, since a model may have chosen it; `audience` fixes readers in code.
    """
    if callable(text) or not text:
        raise UsageError('name the arguments to check, as in @gate.guard(text="body", to="recipient")')
    texts, readers = ([names] if isinstance(names, str) else list(names) for names in (text, to))
    kinds = dict.fromkeys(texts, kind) if isinstance(kind, str) else dict(kind)
    if not (kinds.keys() <= set(texts) and set(kinds.values()) <= set(DRAFT_KINDS)):
        raise UsageError(f"`kind` is one of {', '.join(DRAFT_KINDS)}, or a mapping from the names in `text` to those")
    checkpoint = Checkpoint(options, can_wait=True)

    def is_the_mail(name: str, value: object) -> bool:
        """Return whether a mail in this argument is what is being sent, as opposed to an attachment."""
        is_alone = len(texts) == 1 and isinstance(value, bytes | os.PathLike)
        return name in readers or kinds.get(name) == "mail" or is_message(value) or is_alone

    def decorate(function: Sender) -> Sender:
        values_of = _argument_reader(function, [*texts, *readers])
        is_async = inspect.iscoroutinefunction(function)
        if not is_async:
            checkpoint.refuse_async()

        def check(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Report:
            values = values_of(args, kwargs)
            drafts: list[Draft] = []
            mails: dict[str, list[str]] = {}  # the recipients of each argument that holds mail
            with failing_closed():
                for name in texts:
                    value, its_kind = values[name], kinds.get(name, "auto")
                    own = list(_read_argument(checkpoint.gate, name, value, its_kind, not is_the_mail(name, value)))
                    drafts += own
                    if any(draft.channel == "email" for draft in own):
                        mails[name] = [address for draft in own for address in draft.recipients or [""]]
                named = [str(item) for name in readers for item in mails.get(name) or _leaves(values[name], name)]
            if not named and (readers or not audience):
                named = [""]  # the function will choose, so the reader may be anyone
            return checkpoint.check(_joined(drafts, named), audience)

        # Agent frameworks build a tool's schema from the signature, and await only what is declared async.
        @functools.wraps(function)
        async def guarded_async(*args: Any, **kwargs: Any) -> Any:
            await checkpoint.enforce_async(check(args, kwargs))
            return await function(*args, **kwargs)

        @functools.wraps(function)
        def guarded(*args: Any, **kwargs: Any) -> Any:
            checkpoint.enforce(check(args, kwargs))
            return function(*args, **kwargs)

        return cast(Sender, guarded_async if is_async else guarded)

    return decorate


def _argument_reader(
    function: Callable[..., Any], names: list[str]
) -> Callable[[tuple[Any, ...], dict[str, Any]], dict[str, Any]]:
    """A misspelt name would check nothing, so it is an error: at once, or at the call where `**kwargs` hides it."""
    signature = inspect.signature(function)
    rest = next((name for name, it in signature.parameters.items() if it.kind is it.VAR_KEYWORD), None)
    title = getattr(function, "__qualname__", type(function).__name__)
    for name in names:
        if name not in signature.parameters and rest is None:
            raise UsageError(f"{title} has no argument {name!r}; name one of {', '.join(signature.parameters)}")

    def values_of(args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        bound = signature.bind(*args, **kwargs)
        bound.apply_defaults()
        values = {**bound.arguments, **(bound.arguments[rest] if rest else {})}
        if (name := next((name for name in names if name not in values), None)) is not None:
            raise UsageError(
                f"{title} was called without {name!r}, which its guard names; correct the name, or if the argument "
                f"is optional, declare or pass {name}=None"
            )
        return values

    return values_of


def _read_argument(gate: Gate | None, name: str, value: object, kind: str, is_attachment: bool) -> Iterator[Draft]:
    """Read all that it holds, and name the parts after it: "body", "attachments 2, slide 4 notes"."""
    items = list(_leaves(value, name))
    for number, item in enumerate(items, 1):
        label = f"{name} {number}" if len(items) > 1 else name
        draft = checker_of(gate).read(item, kind, is_attachment=is_attachment)
        if draft.id:  # a file goes out under its name
            draft = with_texts(draft, {"file name": draft.id.replace("\\", "/").rpartition("/")[2]}, "code")
        parts = []
        for part in draft.parts:
            places = [(offset, _under(label, place)) for offset, place in part.places]
            parts.append(part._replace(name=_under(label, part.name), places=places))
        unread = [entry._replace(part=_under(label, entry.part)) for entry in draft.unread]
        yield draft._replace(parts=parts, unread=unread)


def _joined(drafts: list[Draft], recipients: list[str]) -> Draft:
    return Draft(
        [part for draft in drafts for part in draft.parts],
        unread=[entry for draft in drafts for entry in draft.unread],
        recipients=list(dict.fromkeys([*recipients, *(address for draft in drafts for address in draft.recipients)])),
        channel=next((draft.channel for draft in drafts if draft.channel), None),
    )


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
