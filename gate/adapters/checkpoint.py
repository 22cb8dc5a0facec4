"""What the send wrappers share: check a draft, stop on a block, and let no flag vanish."""

from __future__ import annotations

import inspect
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, TypedDict

from gate.api import Gate, current_gate
from gate.draft import Draft
from gate.errors import UsageError
from gate.failing import failing_closed
from gate.formats import read_draft
from gate.report import Report
from gate.text.addresses import addresses_in
from gate.values import Fact

if TYPE_CHECKING:
    from gate.memory_api import Memory

log = logging.getLogger("gate")

_CANNOT_WAIT = "`on_flag` is async, but this sender is not and cannot wait for it; pass a plain function"


class FixedOptions(TypedDict, total=False):
    """The options that hold for every send. All but `on_flag` are passed to `Gate.check`."""

    on_flag: Callable[[Report], object] | None
    strict: bool | None
    allow: str | Iterable[str] | None
    known: str | Iterable[str] | Mapping[str, str | Iterable[str]] | None
    notes: str | Iterable[str] | None
    channel: str | None


class SendOptions(FixedOptions, total=False):
    """The keyword arguments of every wrapper. `guard` can also ask for those declared here at each call."""

    gate: Gate | None
    facts: Iterable[Fact] | None
    memory: Memory | None


class Checkpoint:
    def __init__(self, options: Mapping[str, Any], *, can_wait: bool = False) -> None:
        if unknown := sorted(options.keys() - SendOptions.__annotations__.keys()):
            raise UsageError(f"unknown option {unknown[0]!r}; use one of {', '.join(SendOptions.__annotations__)}")
        # A generator of facts would be spent on the first send, and every later one would go unchecked.
        self._arguments: dict[str, Any] = {
            key: list(value) if isinstance(value, Iterator) else value for key, value in options.items()
        }
        self.gate = self._arguments.pop("gate", None)
        self.memory = self._arguments.get("memory")
        self._on_flag = self._arguments.pop("on_flag", None) or _log_flags
        if not isinstance(self.gate, Gate | None):
            raise UsageError("`gate` is a gate.Gate; build one with Gate.load(path)")
        # Calling a generator function runs none of it.
        is_generator = inspect.isgeneratorfunction(self._on_flag) or inspect.isasyncgenfunction(self._on_flag)
        if is_generator or not callable(self._on_flag):
            raise UsageError("`on_flag` is a function that takes the report, and not a generator")
        if not can_wait:
            self.refuse_async()

    @classmethod
    def taken_from(cls, arguments: dict[str, Any]) -> Checkpoint:
        """Remove our options from keyword arguments that are otherwise meant for the class that is wrapped."""
        return cls({key: arguments.pop(key) for key in SendOptions.__annotations__ if key in arguments})

    def changed(self, options: Mapping[str, Any]) -> Checkpoint:
        """Return a copy for one send, so that sends for different users share nothing."""
        return Checkpoint({**self._arguments, "gate": self.gate, "on_flag": self._on_flag, **options}, can_wait=True)

    def check(self, draft: Draft, to: Any = None, untrusted_to: Iterable[str] | None = None) -> Report:
        return (self.gate or current_gate()).check(draft, to, untrusted_to=untrusted_to, **self._arguments)

    def refuse_async(self) -> None:
        if inspect.iscoroutinefunction(self._on_flag):
            raise UsageError(_CANNOT_WAIT)

    def enforce(self, report: Report) -> None:
        """Return only if the draft may be sent."""
        if inspect.isawaitable(answer := self._announce(report)):  # a lambda or an object can hide that it is async
            if inspect.iscoroutine(answer):
                answer.close()
            raise UsageError(_CANNOT_WAIT)

    async def enforce_async(self, report: Report) -> None:
        if inspect.isawaitable(answer := self._announce(report)):
            await answer

    def _announce(self, report: Report) -> object:
        report.raise_if_blocked()
        return self._on_flag(report) if report.findings else None


def mail_draft(message: object, envelope: Iterable[object]) -> Draft:
    """Read a message that goes to these addresses. Those in its headers count too, since a reply reaches them."""
    with failing_closed():
        addresses = [address for entry in envelope for address in addresses_in(str(entry)) or [""]]
        draft = read_draft(message, kind="mail", envelope=addresses)
        return draft._replace(recipients=list(dict.fromkeys([*addresses, *draft.recipients])))


def _log_flags(report: Report) -> None:
    for finding in report.redacted().findings:
        line = f", line {finding.line}" if finding.line else ""
        # The part's name comes from the draft, so it is escaped lest it forge a line of the log.
        log.warning("draft flagged: %s in %r%s: %s", finding.rule, finding.part, line, finding.message)
