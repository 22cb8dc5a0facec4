"""What a policy declares about readers: its audiences, and the exceptions made for them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple


class DeclaredAudience(NamedTuple):
    name: str
    addresses: Sequence[str] = ()  # these three in the forms of `recipients`
    remotes: Sequence[str] = ()
    handles: Sequence[str] = ()
    reads: Sequence[str] = ()
    description: str | None = None
    style: str | None = None
    known: Sequence[str] = ()  # the texts of its `known` files

    @property
    def shared(self) -> bool:
        return bool(self.remotes) or any("*" in claim for claim in (*self.addresses, *self.handles))


class Allowance(NamedTuple):
    place: str
    folder: str
    match: str | None
    rule: str | None
    source: str | None
    to: Sequence[str]
    paths: Sequence[str]  # as written
    commits: Sequence[str]
    until: str | None  # ISO dates compare as text


class Authority(NamedTuple):
    """Everything in a policy that can let a match through."""

    audiences: Mapping[str, DeclaredAudience]
    me: Sequence[str] = ()
    allowances: Sequence[Allowance] = ()
