"""The shell round the pure steps: one draft in, one report out. `Gate` and every adapter call this."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING

from gate.audience.readers import Grant, Reader, canonical_name, resolve
from gate.draft import CHANNELS, Draft, Part, SourceMap
from gate.errors import GateError, UsageError
from gate.evidence.gather import Detector, Evidence
from gate.formats import read_draft
from gate.judge.findings import Name, finding_for, locate, name_of, source_of
from gate.judge.known import Known
from gate.judge.rulings import Occasion, Party, judge
from gate.match import Cause, Match
from gate.policy.model import Policy
from gate.report import WITHHELD, Detail, Finding, Report
from gate.system import clock

if TYPE_CHECKING:
    from gate.values import Audience, Fact

_EVERYONE = ""
_MOST_ALIKE = 8


class Checker:
    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self.evidence = Evidence(policy)

    def __getstate__(self) -> tuple[Policy, set[str]]:
        return self.policy, self.evidence.seen_stores

    def __setstate__(self, state: tuple[Policy, set[str]]) -> None:
        self.policy, self.evidence = state[0], Evidence(state[0])
        self.evidence.seen_stores |= state[1]

    def readers(self, to: Sequence[str | Audience] = (), found: Sequence[str] = ()) -> list[Reader]:
        """Return the readers as all layers together see them. `found` is as `Draft.recipients`."""
        return resolve(to, found, self.policy.combined, self.policy.combined.audiences)

    def check(
        self,
        draft: Draft,
        *,
        to: Sequence[str | Audience] = (),
        facts: Sequence[Fact] = (),
        known: Sequence[str] | Mapping[str, Sequence[str]] = (),
        notes: Sequence[str] = (),
        channel: str | None = None,
        strict: bool = False,
        allow: Sequence[str] = (),
        keep: Callable[[Finding], bool] | None = None,
    ) -> Report:
        """`keep` lets an adapter drop findings that lie outside what is being sent, before anything is logged."""
        channel = channel or draft.channel or "document"
        if channel not in CHANNELS:
            raise UsageError(f"unknown channel; use one of {', '.join(CHANNELS)}")
        policy, today = self.policy, clock.today()
        readers = self.readers(to, draft.recipients)
        known_by_name = self._known_by_name(known, to)
        stores = self.evidence.stores()
        contexts = [reader.context for reader in readers if reader.context]
        grants = [grant for store in stores for grant in store.grants(contexts, today)]
        detectors = self.evidence.detectors(stores, list(facts), notes)

        # Views of one source are judged together, so that a leak seen in both is one finding.
        views: dict[tuple[str, int, str], tuple[Part, list[Match]]] = {}
        for part in draft.parts:
            if matches := self.evidence.find(part.text, part.channel or channel, detectors):
                if part.source_map:
                    matches = [_in_source(match, part.source_map) for match in matches]
                views.setdefault((part.name, part.first_line, source_of(part)), (part, []))[1].extend(matches)

        findings: list[Finding] = []
        if views or draft.unread or draft.causes:
            occasion = self._occasion(draft, to, readers, known_by_name, grants, allow, strict, today)
            named = cache(lambda name: self._name(name, detectors))
            for part, matches in views.values():
                findings += locate(part, judge(source_of(part), matches, policy, occasion), matches, named)
            findings += self._unplaced(draft, occasion, named)
        name = None if draft.id is None else self._name(draft.id, detectors)
        report = Report(
            findings=tuple(filter(keep, findings) if keep else findings),
            id=name.shown if name else None,
            audiences=tuple(dict.fromkeys(reader.name for reader in readers)),
            _id_is_private=name is not None and name.is_private,
        )
        for store in stores if report.findings else ():
            store.note(report, readers)
        return report

    def read(self, source: object, kind: str = "auto") -> Draft:
        """Read what a program hands in. An error is safe to log, and a file keeps its path for `allow`."""
        if not isinstance(source, os.PathLike):
            return read_draft(source, kind=kind)
        path = os.fsdecode(source)
        try:
            return read_draft(source, kind=kind)._replace(path=path)
        except GateError as error:
            raise self.without_private_name(error, path) from None

    def without_private_name(self, error: GateError, name: str) -> GateError:
        """Return an error about this file as a shared log may show it."""
        if not self._name(name, self.evidence.detectors(self.evidence.stores(), [], ())).is_private:
            return error
        return type(error)(str(error).replace(name, WITHHELD))

    def _known_by_name(
        self, known: Sequence[str] | Mapping[str, Sequence[str]], to: Sequence[str | Audience]
    ) -> list[tuple[str, Sequence[str]]]:
        if not isinstance(known, Mapping):
            return [(_EVERYONE, known)]
        names = {*self.policy.combined.audiences, *(entry.name for entry in to if not isinstance(entry, str))}
        named = [(canonical_name(name, names), texts) for name, texts in known.items()]
        return [(name, texts) for name, texts in named if name != _EVERYONE]

    def _occasion(
        self,
        draft: Draft,
        to: Sequence[str | Audience],
        readers: Sequence[Reader],
        known: Sequence[tuple[str, Sequence[str]]],
        grants: Sequence[Grant],
        allow: Sequence[str],
        strict: bool,
        today: str,
    ) -> Occasion:
        known_for = cache(lambda texts: Known(texts, self.evidence.find_terms))

        def party(reader: Reader) -> Party:
            given = [text for name, texts in known if name == _EVERYONE or reader.answers_to(name) for text in texts]
            return Party(reader, known_for((*reader.known, *given)))

        def parties(readers: Sequence[Reader]) -> list[Party]:
            if len(readers) <= _MOST_ALIKE:
                return list(map(party, readers))
            addressed = [canonical_name(name, audiences) for entry in policy.combined.allowances for name in entry.to]
            return _without_lookalikes(map(party, readers), addressed)

        policy, audiences = self.policy, self.policy.combined.audiences
        own = combined = parties(readers)
        if policy.own is not policy.combined:
            own = parties(resolve(to, draft.recipients, policy.own, audiences))
        paths = [os.path.normpath(draft.path), os.path.abspath(draft.path)] if draft.path else []
        paths = [path.replace(os.sep, "/") for path in paths]
        return Occasion(own, combined, grants, allow, strict or policy.strict, today, paths, draft.commit)

    def _unplaced(self, draft: Draft, occasion: Occasion, named: Callable[[str], Name]) -> list[Finding]:
        """Return the findings that have no span: unread parts, and what the draft is as a whole."""
        causes = [(unread.part, Cause(unread.rule, 0, "flag", None, unread.message)) for unread in draft.unread]
        causes += [("body", cause) for cause in draft.causes]
        return [
            finding_for(ruling, named(part), Detail())
            for part, cause in causes
            for ruling in judge("", [Match(0, 0, cause)], self.policy, occasion)
        ]

    def _name(self, name: str, detectors: Sequence[Detector]) -> Name:
        return Name(name) if name == "body" else name_of(name, self.evidence.find(name, "code", detectors))


def _without_lookalikes(parties: Iterable[Party], addressed: Sequence[str]) -> list[Party]:
    """A mailing to thousands is judged as a few readers: enough of each sort to name some in a report."""
    sorts: dict[object, list[Party]] = {}
    for party in parties:
        reader = party.reader
        sort = reader.name, tuple(reader.reads), reader.shared, party.known, *map(reader.answers_to, addressed)
        sorts.setdefault(sort, []).append(party)
    return [party for alike in sorts.values() for party in alike[:_MOST_ALIKE]]


def _in_source(match: Match, source_map: SourceMap) -> Match:
    """The span may now hold markup, so it can no longer be replaced without judgement."""
    start, end = source_map.span(match.start, match.end)
    return match._replace(start=start, end=end, replacement=None)
