"""The public `Gate` and `check`: they validate what a caller passes, and turn every failure into a GateError."""

from __future__ import annotations

import os
import warnings
from collections.abc import AsyncIterable, Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from gate.checker import Checker
from gate.draft import Draft
from gate.errors import PolicyError, UsageError
from gate.evidence.scope import Guardable, MemoryScope
from gate.failing import check_safely, failing_closed, only_gate_errors
from gate.following import PolicyFollower
from gate.policy.load import load_policy, notice_for, policy_from_dict
from gate.policy.model import Policy
from gate.report import Report
from gate.request import Request
from gate.system.locks import fork_barrier
from gate.system.memo import remembered
from gate.values import Audience, Fact

if TYPE_CHECKING:
    from email.message import Message

    from gate.memory_api import Memory
    from gate.streaming.holdback import Holdback
    from gate.streaming.streams import AsyncStream, Stream

    AnyDraft = str | bytes | os.PathLike[str] | Message | Draft
    Recipients = str | Audience | Iterable[str | Audience] | None
    Texts = str | Iterable[str] | None
    KnownTexts = Texts | Mapping[str, str | Iterable[str]]

_ENVIRONMENT = ("GATE_POLICY", "GATE_MEMORY", "HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME")
_MOST_FOLLOWED = 64  # policies, of about 2 MB each
_seen: set[str] = set()  # outlives a follower, and a change of folder


class CheckOptions(TypedDict, total=False):
    """The keyword arguments of `check`."""

    untrusted_to: Texts
    facts: Iterable[Fact] | None
    known: KnownTexts
    notes: Texts
    channel: str | None
    kind: str
    strict: bool | None
    allow: Texts
    memory: Memory | None


class Gate:
    """A compiled policy. It is thread-safe and picklable; build it with `load` or `from_dict`."""

    def __init__(self, checker: Checker) -> None:
        if not isinstance(checker, Checker):
            raise UsageError("build a Gate with Gate.load(path) or Gate.from_dict(policy)")
        self._checker = checker
        with fork_barrier:
            checker.evidence.prepare()

    @classmethod
    def load(cls, path: str | os.PathLike[str] | None = None, *, log: bool = False) -> Gate:
        """Use this policy alone or, with no path, those that the command line would. `log` feeds `gate log`."""
        return cls(_compile(lambda: load_policy(path if path is None else os.fspath(path)), log=log))

    @classmethod
    def from_dict(cls, policy: Mapping[str, Any], *, log: bool = False) -> Gate:
        """Use this policy alone. Its paths are relative to the working directory."""
        if not isinstance(policy, Mapping):
            raise PolicyError("a policy is a mapping with the keys of gate.toml")
        return cls(_compile(lambda: policy_from_dict(policy), log=log))

    def check(
        self,
        draft: AnyDraft,
        to: Recipients = None,
        *,
        untrusted_to: Texts = None,
        facts: Iterable[Fact] | None = None,
        known: KnownTexts = None,
        notes: Texts = None,
        channel: str | None = None,
        kind: str = "auto",
        strict: bool | None = None,
        allow: Texts = None,
        memory: Memory | None = None,
    ) -> Report:
        """Report what in the draft may not reach these recipients. Nothing is sent, and no memory is written."""
        with only_gate_errors():  # the caller's iterables may be generators
            request = Request.of(
                to,
                untrusted_to=untrusted_to,
                facts=facts,
                known=known,
                notes=notes,
                channel=channel,
                kind=kind,
                strict=strict,
                allow=allow,
            )
        return check_safely(checker_of(self, memory), draft, request)

    def stream(
        self, chunks: Iterable[str], to: Recipients = None, *, hold_all: bool = False, **options: Unpack[CheckOptions]
    ) -> Stream:
        """Yield a text while it is being written, holding back whatever may become part of a leak."""
        from gate.streaming.streams import Stream

        return Stream(chunks, self._holdback(to, options, hold_all))

    def astream(
        self,
        chunks: AsyncIterable[str] | Iterable[str],
        to: Recipients = None,
        *,
        hold_all: bool = False,
        **options: Unpack[CheckOptions],
    ) -> AsyncStream:
        """`stream`, for `async for`."""
        from gate.streaming.streams import AsyncStream

        return AsyncStream(chunks, self._holdback(to, options, hold_all))

    def _holdback(self, to: Recipients, options: CheckOptions, hold_all: bool) -> Holdback:
        from gate.streaming.holdback import Holdback

        if unknown := sorted(options.keys() - CheckOptions.__annotations__.keys()):
            raise UsageError(f"unknown option {unknown[0]!r}; use one of {', '.join(CheckOptions.__annotations__)}")
        arguments: dict[str, Any] = dict(options)
        checker = checker_of(self, arguments.pop("memory", None))
        with only_gate_errors():
            return Holdback(checker, Request.of(to, **arguments), hold_all=hold_all)


def check(
    draft: AnyDraft,
    to: Recipients = None,
    *,
    untrusted_to: Texts = None,
    facts: Iterable[Fact] | None = None,
    known: KnownTexts = None,
    notes: Texts = None,
    channel: str | None = None,
    kind: str = "auto",
    strict: bool | None = None,
    allow: Texts = None,
    memory: Memory | None = None,
    policy: str | os.PathLike[str] | None = None,
) -> Report:
    """`Gate.check` under the policy that the command line would use. It is compiled again only when it changes."""
    return current_gate(policy).check(
        draft,
        to,
        untrusted_to=untrusted_to,
        facts=facts,
        known=known,
        notes=notes,
        channel=channel,
        kind=kind,
        strict=strict,
        allow=allow,
        memory=memory,
    )


def stream(
    chunks: Iterable[str],
    to: Recipients = None,
    *,
    hold_all: bool = False,
    policy: str | os.PathLike[str] | None = None,
    **options: Unpack[CheckOptions],
) -> Stream:
    """`Gate.stream` under the policy that `check` would use."""
    return current_gate(policy).stream(chunks, to, hold_all=hold_all, **options)


def astream(
    chunks: AsyncIterable[str] | Iterable[str],
    to: Recipients = None,
    *,
    hold_all: bool = False,
    policy: str | os.PathLike[str] | None = None,
    **options: Unpack[CheckOptions],
) -> AsyncStream:
    """`Gate.astream` under the policy that `check` would use."""
    return current_gate(policy).astream(chunks, to, hold_all=hold_all, **options)


def current_gate(policy: str | os.PathLike[str] | None = None) -> Gate:
    with failing_closed():
        named = policy if policy is None else os.fspath(policy)
        return Gate(_follower((named, os.getcwd(), *map(os.environ.get, _ENVIRONMENT))).current())


@remembered(_MOST_FOLLOWED, lambda _: 1)
def _follower(key: tuple[str | None, ...]) -> PolicyFollower:
    """The key is the policy's name and the folder, and then all else that decides which policy governs."""
    return PolicyFollower(key[0], lambda notice: warnings.warn(notice, stacklevel=6), cwd=key[1], seen=_seen)


def checker_of(gate: Gate | None, memory: Memory | None = None) -> Checker:
    """For this package's own adapters, which need the policy behind a caller's Gate, in the scope of its memory."""
    checker = (gate or current_gate())._checker
    if memory is None:
        return checker
    if not isinstance(memory, Guardable):
        raise UsageError("`memory` is a gate.Memory, such as memory.for_user(id) returns, and not an id or a handle")
    return checker.within(MemoryScope(memory._store.user, memory._store))


def _compile(load: Callable[[], Policy], *, log: bool) -> Checker:
    with failing_closed():
        policy = load()
        if notice := notice_for(policy):
            warnings.warn(notice, stacklevel=3)
        return Checker(policy, log=log)
