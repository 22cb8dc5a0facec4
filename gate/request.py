"""The arguments of a check. Every surface builds one `Request` and hands it to the checker."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from gate.draft import CHANNELS, DRAFT_KINDS
from gate.errors import UsageError

if TYPE_CHECKING:
    from gate.values import Audience, Fact


class Request(NamedTuple):
    to: Sequence[str | Audience] = ()
    facts: Sequence[Fact] = ()
    known: Sequence[str] | Mapping[str, Sequence[str]] = ()  # what every recipient has, or each by name
    notes: Sequence[str] = ()
    channel: str | None = None
    kind: str = "auto"
    strict: bool = False
    allow: Sequence[str] = ()
    untrusted_to: Sequence[str] = ()  # as `Draft.recipients`: these never name an audience or a context

    @classmethod
    def of(
        cls,
        to: object = None,
        *,
        untrusted_to: object = None,
        facts: object = None,
        known: object = None,
        notes: object = None,
        channel: str | None = None,
        kind: str = "auto",
        strict: bool | None = None,
        allow: object = None,
    ) -> Request:
        """Validate what a caller passed. It is copied, so a generator serves more than one check."""
        from gate.values import Audience, Fact

        if kind not in DRAFT_KINDS:
            raise UsageError(f"unknown kind; use one of {', '.join(DRAFT_KINDS)}")
        if channel and channel not in CHANNELS:
            raise UsageError(f"unknown channel; use one of {', '.join(CHANNELS)}")
        if not isinstance(strict, bool | None):
            raise UsageError("`strict` is true or false")
        return cls(
            to=_listed(to, (str, Audience), "`to` is a recipient or a list of them"),
            facts=_listed(facts, (Fact,), "`facts` is a list of gate.Fact"),
            known=_known_texts(known),
            notes=_listed(notes, (str,), "`notes` is a list of texts"),
            channel=channel,
            kind=kind,
            strict=bool(strict),
            allow=_listed(allow, (str,), "`allow` is a list of rule or source ids"),
            untrusted_to=() if untrusted_to is None else _chosen(untrusted_to),
        )

    def __repr__(self) -> str:
        return "Request(...)"  # it holds facts and clients' names, and a traceback's locals may be logged


def _listed(value: object, kinds: tuple[type, ...], expected: str) -> tuple[Any, ...]:
    """Accept nothing, one value or several. `expected` is the error's message."""
    if value is None:
        return ()
    if isinstance(value, kinds):
        return (value,)
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping):
        items = tuple(value)
        if all(issubclass(kind, kinds) for kind in set(map(type, items))):
            return items
    raise UsageError(expected)


def _chosen(recipients: object) -> tuple[str, ...]:
    """Whoever was to name the recipients and named none has left them open, so the reader may be anyone."""
    entries = _listed(recipients, (str,), "`untrusted_to` is a string or a list of strings")
    return tuple(one for entry in entries for one in _one_by_one(entry)) or ("",)


def _one_by_one(entry: str) -> list[str]:
    """The address parser knows no handles or remotes, but only it can tell a comma in a name from one between names."""
    if '"' in entry or "(" in entry:
        return [entry]
    return [piece for piece in re.split("[,;]", entry) if piece.strip()] or [""]


def _known_texts(known: object) -> Sequence[str] | Mapping[str, Sequence[str]]:
    from gate.values import Audience

    expected = "`known` is a list of texts, or a mapping from a recipient's name to texts"
    if not isinstance(known, Mapping):
        return _listed(known, (str,), expected)
    if not all(isinstance(name, str | Audience) for name in known):
        raise UsageError(expected)
    return {
        name if isinstance(name, str) else name.name: _listed(texts, (str,), expected) for name, texts in known.items()
    }
