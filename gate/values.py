"""The values that callers build: a fact and an audience."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field

from gate.audience.contexts import PUBLIC, UNLABELLED, kind_of, valid_context
from gate.errors import UsageError
from gate.match import Action


@dataclass(frozen=True, slots=True)
class Fact:
    """Something learned in one context, which only readers of that context may be told."""

    text: str = field(repr=False)
    context: str = field(repr=False)
    id: str | None = None
    _: KW_ONLY
    action: Action = "block"

    def __post_init__(self) -> None:
        if not isinstance(self.text, str) or not self.text.strip():
            raise UsageError("a fact needs a text")
        if self.id is not None and not isinstance(self.id, str):
            raise UsageError("a fact's id is a string")
        if self.action not in ("block", "flag"):
            raise UsageError("a fact's action is 'block' or 'flag'")
        object.__setattr__(self, "context", valid_context(self.context))


@dataclass(frozen=True, slots=True)
class Audience:
    """A reader built in code. A shared one never reads `personal`, whatever it lists."""

    name: str
    reads: Sequence[str] = ()
    _: KW_ONLY
    shared: bool = True

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name:
            raise UsageError("an audience needs a name")
        if not isinstance(self.shared, bool):
            raise UsageError("`shared` is True or False")
        if isinstance(self.reads, str) or not isinstance(self.reads, Iterable):
            raise UsageError("`reads` is a list of contexts, such as ['case/acme']")
        reads = tuple(valid_context(pattern, wildcard=True) for pattern in self.reads)
        if any(kind_of(pattern) == UNLABELLED for pattern in reads):
            raise UsageError(f"nobody reads '{UNLABELLED}'; list other contexts, or none for a '{PUBLIC}' reader")
        object.__setattr__(self, "reads", reads)
