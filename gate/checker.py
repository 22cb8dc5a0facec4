"""The shell round the pure steps: one draft in, one report out. `Gate` and every adapter call this."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING

from gate.draft import CHANNELS, Draft, Part, SourceMap
from gate.errors import GateError, UsageError
from gate.evidence import Detector, Evidence
from gate.findings import finding_for, locate, source_of
from gate.judge import Occasion, Party, judge
from gate.known import Known
from gate.match import Cause, Match, detector_of
from gate.policy.model import Policy
from gate.readers import Grant, Reader, canonical_name, resolve
from gate.report import WITHHELD, Detail, Finding, Report

if TYPE_CHECKING:
    from gate.values import Audience, Fact

_EVERYONE = ""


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
        policy, today = self.policy, time.strftime("%Y-%m-%d")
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
            is_private = cache(lambda name: name != "body" and self._is_private(name, detectors))
            for part, matches in views.values():
                findings += locate(part, judge(source_of(part), matches, policy, occasion), matches, is_private)
            findings += self._unplaced(draft, occasion, is_private)
        report = Report(
            findings=tuple(filter(keep, findings) if keep else findings),
            id=draft.id,
            audiences=tuple(dict.fromkeys(reader.name for reader in readers)),
            _id_is_private=draft.id is not None and self._is_private(draft.id, detectors),
        )
        for store in stores if report.findings else ():
            store.note(report, readers)
        return report

    def without_private_name(self, error: GateError, name: str) -> GateError:
        """Return an error about this file as a shared log may show it."""
        if not self._is_private(name, self.evidence.detectors(self.evidence.stores(), [], ())):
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

        policy = self.policy
        own = combined = [party(reader) for reader in readers]
        if policy.own is not policy.combined:
            own = [party(reader) for reader in resolve(to, draft.recipients, policy.own, policy.combined.audiences)]
        paths = [os.path.normpath(draft.path), os.path.abspath(draft.path)] if draft.path else []
        paths = [path.replace(os.sep, "/") for path in paths]
        return Occasion(own, combined, grants, allow, strict or policy.strict, today, paths, draft.commit)

    def _unplaced(self, draft: Draft, occasion: Occasion, is_private: Callable[[str], bool]) -> list[Finding]:
        """Return the findings that have no span: unread parts, and what the draft is as a whole."""
        causes = [(unread.part, Cause(unread.rule, 0, "flag", None, unread.message)) for unread in draft.unread]
        causes += [("body", cause) for cause in draft.causes]
        return [
            finding_for(ruling, part, is_private(part), Detail())
            for part, cause in causes
            for ruling in judge("", [Match(0, 0, cause)], self.policy, occasion)
        ]

    def _is_private(self, name: str, detectors: Sequence[Detector]) -> bool:
        """Return whether a file's or part's name must stay out of shared logs, whoever the draft is for."""
        matches = self.evidence.find(name, "code", detectors)
        return any(detector_of(match.cause.rule) not in ("reference", "residue") for match in matches)


def _in_source(match: Match, source_map: SourceMap) -> Match:
    """The span may now hold markup, so it can no longer be replaced without judgement."""
    start, end = source_map.span(match.start, match.end)
    return match._replace(start=start, end=end, replacement=None)
