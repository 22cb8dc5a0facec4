"""A decorator that checks what a function is about to send, before the function runs."""

from __future__ import annotations

import functools
import inspect
import os
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeVar, Unpack, cast

from gate.adapters.arguments import Arguments, leaves
from gate.adapters.checkpoint import Checkpoint, FixedOptions, log
from gate.adapters.contents import FILE_KINDS, read_argument
from gate.api import Gate, checker_of
from gate.checker import Checker
from gate.draft import DRAFT_KINDS, Draft
from gate.errors import Blocked, InputError, UsageError
from gate.failing import failing_closed, only_gate_errors
from gate.formats.attachments import joined
from gate.formats.drafts import is_message
from gate.report import Report
from gate.values import Audience, Fact

if TYPE_CHECKING:
    from gate.memory_api import Memory

Sender = TypeVar("Sender", bound=Callable[..., Any])
Value = TypeVar("Value")
PerCall: TypeAlias = Value | Callable[..., Value | Awaitable[Value]] | None

_KINDS = (*DRAFT_KINDS, *FILE_KINDS)
_PER_CALL = ("audience", "facts", "gate", "memory")  # the options that may be functions


class GuardOptions(FixedOptions, total=False):
    gate: PerCall[Gate]
    facts: PerCall[Iterable[Fact]]
    memory: PerCall[Memory]


def guard(
    text: str | Sequence[str],
    to: str | Sequence[str] = (),
    *,
    audience: PerCall[str | Audience | Sequence[str | Audience]] = None,
    kind: str | Mapping[str, str] = "auto",
    on_block: Literal["raise", "return"] = "raise",
    **options: Unpack[GuardOptions],
) -> Callable[[Sender], Sender]:
    """Make a function, sync or async, raise `gate.Blocked` instead of running when it would send a leak.

    `text` and `to` name its arguments, or fields of them. What `to` holds is taken for addresses, remotes or handles
    and never for an audience's name, since a model may have chosen it; `audience` fixes readers in code. With
    `on_block="return"`, the function returns words for the model instead. `audience`, `facts`, `memory` and `gate`
    may be functions, which are called each time with the arguments that they name.
    """
    if callable(text) or not text:
        raise UsageError('name the arguments to check, as in @gate.guard(text="body", to="recipient")')
    texts, readers = ([names] if isinstance(names, str) else list(names) for names in (text, to))
    kinds = dict.fromkeys(texts, kind) if isinstance(kind, str) else dict.fromkeys(texts, "auto") | dict(kind)
    if not (kinds.keys() == set(texts) and set(kinds.values()) <= set(_KINDS)):
        raise UsageError(f"`kind` is one of {', '.join(_KINDS)}, or a mapping from the names in `text` to those")
    if on_block not in ("raise", "return"):
        raise UsageError('`on_block` is "raise" or "return"')
    given: dict[str, Any] = {"audience": list(audience) if isinstance(audience, Iterator) else audience, **options}
    providers = {key: given.pop(key) for key in _PER_CALL if callable(given.get(key))}
    sending = _Sending(kinds, readers, given.pop("audience", None), on_block == "return")
    checkpoint = Checkpoint(given, can_wait=True)

    def decorate(function: Sender) -> Sender:
        arguments = Arguments(function, [*texts, *readers])
        askers = {key: arguments.asker(key, provider) for key, provider in providers.items()}
        if on_block == "return" and (inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function)):
            raise UsageError('a generator has no result to give feedback in; leave out on_block="return"')
        if not (is_async := inspect.iscoroutinefunction(function)):
            checkpoint.refuse_async()
            for key, provider in providers.items():
                if inspect.iscoroutinefunction(provider):
                    raise _cannot_wait(key)

        def check(call: Mapping[str, Any], asked: dict[str, Any]) -> Report | str:
            with only_gate_errors():
                values = {name: arguments.find(name, call) for name in (*texts, *readers)}
                return sending.check(checkpoint, values, asked)

        # Agent frameworks build a tool's schema from the signature, and await only what is declared async.
        @functools.wraps(function)
        async def guarded_async(*args: Any, **kwargs: Any) -> Any:
            call, asked = arguments.of(args, kwargs), {}
            for key, ask in askers.items():
                asked[key] = await answer if inspect.isawaitable(answer := ask(call)) else answer
            if isinstance(outcome := await _off_the_loop(lambda: check(call, asked)), str):
                return outcome
            await checkpoint.enforce_async(outcome)
            return await function(*args, **kwargs)

        @functools.wraps(function)
        def guarded(*args: Any, **kwargs: Any) -> Any:
            call = arguments.of(args, kwargs)
            if isinstance(outcome := check(call, {key: _now(key, ask(call)) for key, ask in askers.items()}), str):
                return outcome
            checkpoint.enforce(outcome)
            return function(*args, **kwargs)

        return cast(Sender, guarded_async if is_async else guarded)

    return decorate


class _Sending:
    """What one guard checks, and for whom."""

    def __init__(self, kinds: Mapping[str, str], readers: Sequence[str], audience: object, returns: bool) -> None:
        self._kinds, self._readers, self._audience, self._returns = kinds, readers, audience, returns

    def check(self, checkpoint: Checkpoint, values: Mapping[str, object], asked: dict[str, Any]) -> Report | str:
        """Return the report to enforce, or the words that the model gets in place of the function's result."""
        for key, answer in asked.items():
            if answer is None:  # most likely a look-up that failed, and the check would go on without its protection
                instead = "a Memory" if key == "memory" else "a value, or [] for none"
                raise UsageError(f"the function given as `{key}` returned None; return {instead}")
        audience = asked.pop("audience", self._audience)
        audience = list(audience) if isinstance(audience, Iterator) else audience
        checkpoint = checkpoint.changed(asked)
        checker = checker_of(checkpoint.gate, checkpoint.memory)
        try:
            with failing_closed():
                draft, named = self._read(checker, values)
        except InputError as error:  # the only failure that the model caused, and can repair
            if not self._returns:
                raise
            log.warning("not sent: %r", str(error))
            return f"Nothing was sent, because an argument could not be checked. {error}."
        # With nobody named the function will choose, so the reader may be anyone.
        report = checkpoint.check(draft, audience, named if self._readers or not audience else None)
        if report.ok or not self._returns:
            return report
        log.warning("not sent: %r", str(Blocked(report)))  # the application sees no exception
        return report.feedback()

    def _read(self, checker: Checker, values: Mapping[str, object]) -> tuple[Draft, list[str]]:
        drafts: list[Draft] = []
        mails: dict[str, list[str]] = {}  # the recipients of each argument that holds mail
        for name, kind in self._kinds.items():
            own = read_argument(checker, name, values[name], kind, is_attachment=not self._is_mail(name, values[name]))
            drafts += own
            if any(draft.channel == "email" for draft in own):
                mails[name] = [address for draft in own for address in draft.recipients or [""]]
        named: list[str] = []
        for name in self._readers:
            named += mails.get(name) or (str(leaf.value) for leaf in leaves(values[name], name))
        return joined(drafts), named

    def _is_mail(self, name: str, value: object) -> bool:
        """Return whether a mail in this argument is what is being sent, as opposed to an attachment."""
        kind = self._kinds[name]
        is_file = isinstance(value, bytes | os.PathLike) or (kind in FILE_KINDS and isinstance(value, str))
        return name in self._readers or kind == "mail" or is_message(value) or (is_file and len(self._kinds) == 1)


async def _off_the_loop(work: Callable[[], Value]) -> Value:
    import asyncio

    try:
        asyncio.get_running_loop()
    except RuntimeError:  # another library's loop, whose threads we do not know
        pass
    else:
        return await asyncio.to_thread(work)  # it takes the context variables along
    return work()


def _now(option: str, answer: object) -> object:
    if not inspect.isawaitable(answer):
        return answer
    if inspect.iscoroutine(answer):  # a lambda can hide that it is async
        answer.close()
    raise _cannot_wait(option)


def _cannot_wait(option: str) -> UsageError:
    return UsageError(f"`{option}` is async, but the guarded function is not and cannot wait for it")
