"""Who reads what. The judge, recall and briefs all use this one definition."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from gate.audience.contexts import KINDS, PUBLIC, UNLABELLED, is_within, kind_of, pattern_covers, valid_context
from gate.audience.recipients import UNKNOWN, Recipient, parse_recipients, wildcard_matches
from gate.errors import UsageError

if TYPE_CHECKING:
    from gate.values import Audience

_NOT_SCOPE = ("place", "folder", "until")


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
    phrase: str | None = None

    @property
    def key(self) -> str:
        """How the log names it: by what it allows, so that moving it or changing its end keeps its history."""
        from hashlib import sha256

        scope = {name: value for name, value in self._asdict().items() if value and name not in _NOT_SCOPE}
        return sha256(ascii(sorted(scope.items())).encode()).hexdigest()[:12]


class Authority(NamedTuple):
    """Everything in a policy that can let a match through."""

    audiences: Mapping[str, DeclaredAudience]
    me: Sequence[str] = ()
    allowances: Sequence[Allowance] = ()


class Grant(NamedTuple):
    """The user's leave, valid today, for someone working in `to` to have one fact or a whole context."""

    to: str
    context: str
    fact: str | None = None
    foreign: bool = False  # from the store of a found policy, so it releases nothing private


class Reader(NamedTuple):
    name: str  # of the audience or context
    reads: Sequence[str] = ()
    shared: bool = False
    context: str | None = None  # set for someone who works inside a context
    recipient: str = ""  # the address, remote or handle, or else the name that the caller gave
    unclaimed: bool = False  # `public` only because no audience claims this recipient
    known: Sequence[str] = ()

    def is_barred_from(self, context: str | None) -> bool:
        """A shared space never has personal memory. No list, allowance or grant changes that."""
        return self.shared and context is not None and kind_of(context) == "personal"

    def may_have(
        self, context: str, *, fact: str | None = None, sensitive: bool = False, grants: Iterable[Grant] = ()
    ) -> bool:
        if context == PUBLIC:
            return True
        if context == UNLABELLED or self.is_barred_from(context):
            return False
        if self.context is None:
            return any(pattern_covers(pattern, context) for pattern in self.reads)
        # Only grants made to this very context count, so they do not chain.
        return is_within(context, self.context) or any(
            grant.to == self.context
            and grant.context == context
            and (grant.fact == fact if grant.fact else not sensitive)
            for grant in grants
        )

    def answers_to(self, name: str) -> bool:
        """`name` is in the form of `canonical_name`."""
        return name in (self.name, self.recipient) or wildcard_matches(name, self.recipient)


def context_reader(context: str) -> Reader:
    return Reader(context, shared=kind_of(context) == "shared", context=context, recipient=context)


def canonical_name(name: str, audiences: Collection[str]) -> str:
    """Return the one form of anything that `to` may hold, and raise for an unknown name."""
    if name in audiences:
        return name
    return valid_context(name) if _is_context(name) else _parse_callers(name, audiences)[0].form


def resolve(
    to: Sequence[str | Audience], found: Sequence[str], authority: Authority, names: Collection[str]
) -> list[Reader]:
    """Return everyone who must be entitled to the text.

    `to` is the caller's own. `found` comes from headers, git or a tool call, so it never names an audience or context.
    `names` are the audiences of every layer: one that this authority does not declare is `public` to it.
    """
    readers: list[Reader] = []
    recipients = [recipient for written in found for recipient in parse_recipients(written)]
    for entry in to:
        if not isinstance(entry, str):
            readers.append(Reader(entry.name, entry.reads, entry.shared, recipient=entry.name))
        elif entry in authority.audiences:
            readers.append(_member(authority.audiences[entry], entry))
        elif entry in names or entry.strip().lower() in (PUBLIC, UNLABELLED):
            readers.append(Reader(PUBLIC, recipient=entry))
        elif _is_context(entry):
            readers.append(context_reader(valid_context(entry)))
        else:
            recipients += _parse_callers(entry, names)
    others = [r for r in recipients if not any(me == r.form or wildcard_matches(me, r.form) for me in authority.me)]
    for recipient in dict.fromkeys(others if others or readers else recipients):
        readers += _claimants(recipient, authority.audiences.values())
    return readers or [Reader(PUBLIC)]


def _is_context(name: str) -> bool:
    return kind_of(name.strip().lower()) in (*KINDS, PUBLIC, UNLABELLED)


def _parse_callers(written: str, audiences: Collection[str]) -> list[Recipient]:
    recipients = parse_recipients(written)
    if recipients == [UNKNOWN] and "@" not in written and "://" not in written:
        # Neither the name nor the declared ones are repeated: either may be a client's, and this may reach a log.
        repair = "use an audience that the policy declares" if audiences else "declare the audience in a policy"
        raise UsageError(
            f"unknown recipient: {repair}, or give a context, an address, a git remote, a handle or 'public'"
        )
    return recipients


def _member(audience: DeclaredAudience, recipient: str) -> Reader:
    return Reader(audience.name, audience.reads, audience.shared, recipient=recipient, known=audience.known)


def _claimants(recipient: Recipient, audiences: Collection[DeclaredAudience]) -> list[Reader]:
    def claims(audience: DeclaredAudience) -> Sequence[str]:
        by_kind = {"address": audience.addresses, "remote": audience.remotes, "handle": audience.handles}
        return by_kind.get(recipient.kind, ())

    claiming = [audience for audience in audiences if recipient.form in claims(audience)] or [
        audience for audience in audiences if any(wildcard_matches(claim, recipient.form) for claim in claims(audience))
    ]
    unclaimed = Reader(PUBLIC, shared=recipient.kind == "remote", recipient=recipient.form, unclaimed=True)
    return [_member(audience, recipient.form) for audience in claiming] or [unclaimed]
