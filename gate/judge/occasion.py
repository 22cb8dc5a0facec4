"""Everything about one send that a verdict depends on, apart from the draft and the policy."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from gate.audience.readers import Grant, Reader, canonical_name
from gate.draft import Tree
from gate.judge.known import Known
from gate.match import Match
from gate.policy.model import Allowance, Policy
from gate.request import Request

MOST_ALIKE = 8


class Party(NamedTuple):
    reader: Reader
    known: Known


class Occasion(NamedTuple):
    own: Sequence[Party]  # the readers as the user's own policy sees them
    combined: Sequence[Party]  # and as a found policy does
    grants: Sequence[Grant]
    allow: Sequence[str]
    strict: bool
    today: str
    used: dict[str, Allowance]  # by place; the judge enters each allowance that excuses a match
    paths: Sequence[str] = ()  # the draft's file: absolute, and from the top of its repository
    commit: str | None = None
    tree: Tree | None = None


class KnownTexts:
    """Which texts each reader has, by the policy and by the request. A name that is nobody's is an error."""

    def __init__(self, request: Request, policy: Policy) -> None:
        self._by_all: Sequence[str] = ()
        self._by_name: list[tuple[str, Sequence[str]]] = []
        if isinstance(request.known, Mapping):
            names = {*policy.combined.audiences, *(entry.name for entry in request.to if not isinstance(entry, str))}
            self._by_name = [(canonical_name(name, names), texts) for name, texts in request.known.items()]
        else:
            self._by_all = request.known

    def of(self, reader: Reader) -> tuple[str, ...]:
        named = (text for name, texts in self._by_name if name and reader.answers_to(name) for text in texts)
        return (*reader.known, *self._by_all, *named)


def parties_of(
    readers: Sequence[Reader], texts: KnownTexts, policy: Policy, find_terms: Callable[[str], list[Match]]
) -> list[Party]:
    known: dict[tuple[str, ...], Known] = {}  # readers who have the same texts share one
    had = map(texts.of, readers)
    parties = [
        Party(reader, known.setdefault(own, Known(own, find_terms))) for reader, own in zip(readers, had, strict=True)
    ]
    if len(parties) <= MOST_ALIKE:
        return parties
    audiences = policy.combined.audiences
    addressed = [canonical_name(name, audiences) for entry in policy.combined.allowances for name in entry.to]
    return _without_lookalikes(parties, addressed)


def _without_lookalikes(parties: Iterable[Party], addressed: Sequence[str]) -> list[Party]:
    """A mailing to thousands is judged as a few readers: enough of each sort to name some in a report."""
    sorts: dict[object, list[Party]] = {}
    for party in parties:
        reader = party.reader
        sort = reader.name, tuple(reader.reads), reader.shared, party.known, *map(reader.answers_to, addressed)
        sorts.setdefault(sort, []).append(party)
    return [party for alike in sorts.values() for party in alike[:MOST_ALIKE]]
