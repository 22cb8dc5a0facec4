"""The one way through: a draft and a request in, a report out. `Gate` and every other surface call this."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from gate.audience.readers import Grant, Reader, resolve
from gate.detect.rules.citations import find_citations
from gate.detect.terms.find import without_misreadings
from gate.draft import Draft, Part, source_of
from gate.errors import GateError, UsageError
from gate.evidence.gather import Detector, Evidence
from gate.evidence.scope import MemoryScope
from gate.formats import read_draft
from gate.formats.collector import INLINE_DATA
from gate.match import Cause, Match
from gate.policy.model import Policy
from gate.request import Request
from gate.system import clock
from gate.system.memo import WORDS_BUDGET, remembered
from gate.system.paths import ways_to_name

if TYPE_CHECKING:
    from gate.evidence.stored_facts import StoreGuard
    from gate.judge.findings import Name
    from gate.judge.meaning import Reading
    from gate.judge.occasion import KnownTexts, Occasion
    from gate.report import Finding, Report
    from gate.values import Audience

_PLAIN = Request()


class _Matched(NamedTuple):
    """One source of a draft."""

    part: Part
    matches: list[Match]
    views: list[Part]  # those that the meaning stage may read


class Scan(NamedTuple):
    """What the detectors saw in a draft, before any of it is judged."""

    draft: Draft
    request: Request
    stores: Sequence[StoreGuard]
    detectors: Sequence[Detector]
    reading: Reading | None
    matched: Sequence[_Matched]

    @property
    def is_clean(self) -> bool:
        """Whether there is nothing to judge. A hook then needs no report, and imports neither it nor the judge."""
        return not (self.matched or self.draft.unread or self.draft.causes)


class Checker:
    scope = MemoryScope()

    def __init__(self, policy: Policy, *, log: bool = False) -> None:
        """With `log`, what `count` is given also goes into the user's log."""
        self.policy, self.log = policy, log
        self.evidence = Evidence(policy)

    def __getstate__(self) -> tuple[Policy, set[str], bool, MemoryScope]:
        return self.policy, self.evidence.seen_stores, self.log, self.scope

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        """Earlier releases wrote a shorter state."""
        self.policy, self.evidence = state[0], Evidence(state[0])
        self.evidence.seen_stores |= state[1]
        self.log = len(state) > 2 and state[2]
        self.scope = state[3] if len(state) > 3 else MemoryScope()

    def within(self, scope: MemoryScope) -> Checker:
        """Return a view that shares all that is compiled. No method of it can leave the scope out."""
        view = object.__new__(Checker)
        vars(view).update(vars(self), scope=scope)
        return view

    def for_user(self, user: object) -> Checker:
        """Return a view of the policy's stores in this user's scope. None leaves the scope as it is."""
        if user is None:
            return self
        from gate.memory.users import valid_user

        if self.scope.user not in (None, wanted := valid_user(user)):
            raise UsageError("--user has set the scope, and a request cannot leave it; leave `user` out")
        if not self.policy.stores:
            raise UsageError("a user is named, but the policy has no memory store; set one under [memory]")
        return self.within(MemoryScope(wanted))

    def stores(self) -> list[StoreGuard]:
        return self.evidence.stores(self.scope)

    def readers(self, to: Sequence[str | Audience] = (), found: Sequence[str] = ()) -> list[Reader]:
        """Return the readers as all layers together see them. `found` is as `Draft.recipients`."""
        return resolve(to, found, self.policy.combined, self.policy.combined.audiences)

    def readers_of(self, draft: Draft, request: Request) -> list[Reader]:
        return self.readers(request.to, [*draft.recipients, *request.untrusted_to])

    def check(self, draft: Draft, request: Request = _PLAIN) -> Report:
        """Inspect a draft that is about to be sent, and count the outcome."""
        return self.count(self.inspect(draft, request), draft, request)

    def inspect(self, draft: Draft, request: Request = _PLAIN) -> Report:
        """Return the report, and leave no trace of it."""
        return self.report(self.scan(draft, request))

    def scan(self, draft: Draft, request: Request = _PLAIN) -> Scan:
        """The first half of `inspect`. It does not look at who reads the draft."""
        if self.policy.ocr:
            from gate.formats.ocr import with_pictures_read

            draft = with_pictures_read(draft)
        stores = self.stores()
        detectors = self.evidence.detectors(stores, request.facts, request.notes)
        reading = self.evidence.reading(stores, request.facts)
        matched = self.matches(draft, request.channel or draft.channel or "document", detectors)
        return Scan(draft, request, stores, detectors, reading, matched)

    def report(self, scan: Scan) -> Report:
        """The second half of `inspect`."""
        from gate.report import Report

        draft, request, _, detectors, reading, matched = scan
        readers, known, grants, today = self._circumstances(scan)
        findings: tuple[Finding, ...] = ()
        exceptions: tuple[str, ...] = ()
        if not scan.is_clean:
            occasion = self._occasion(draft, request, readers, known, grants, today)
            named = remembered(WORDS_BUDGET)(partial(self._name, detectors=detectors))
            findings = tuple(self._findings(draft, matched, occasion, named, reading))
            exceptions = tuple(allowance.key for allowance in occasion.used.values())
        name = None if draft.id is None else self._name(draft.id, detectors)
        return Report(
            findings=findings,
            id=name.shown if name else None,
            audiences=tuple(dict.fromkeys(reader.name for reader in readers)),
            _id_is_private=name is not None and name.is_private,
            _exceptions=exceptions,
        )

    def occasion_of(self, scan: Scan) -> Occasion:
        return self._occasion(scan.draft, scan.request, *self._circumstances(scan))

    def count(self, report: Report, draft: Draft, request: Request) -> Report:
        """Enter a send in each store's usage log, and in the user's log. A surface narrows its report first."""
        if not (report.findings or (self.log and report._exceptions)):
            return report
        readers = self.readers_of(draft, request)
        for store in self.stores() if report.findings else ():
            store.note(report, readers)
        if self.log:
            from gate.log.file import record

            record(report, readers)
        return report

    def read(self, source: object, kind: str = "auto", *, is_attachment: bool = False) -> Draft:
        """Read what a program hands in. An error is safe to log, and a file keeps its path for `allow`."""
        if isinstance(source, Draft):
            return source
        if not isinstance(source, os.PathLike):
            return read_draft(source, kind=kind, is_attachment=is_attachment)
        path = os.fsdecode(source)
        try:
            return read_draft(source, kind=kind, is_attachment=is_attachment)._replace(path=path)
        except GateError as error:
            raise self.without_private_name(error, path) from None

    def is_private_name(self, name: str) -> bool:
        return self._name(name, self.evidence.detectors(self.stores(), (), ())).is_private

    def without_private_name(self, error: GateError, name: str) -> GateError:
        """Return an error about this file as a shared log may show it."""
        from gate.report import WITHHELD

        if not self.is_private_name(name):
            return error
        return type(error)(str(error).replace(name, WITHHELD))

    def matches(self, draft: Draft, channel: str, detectors: Sequence[Detector]) -> list[_Matched]:
        """Views of one source are judged together, so that a leak seen in both is one finding."""
        by_source: dict[tuple[str, int, str], _Matched] = {}
        for part in draft.parts:
            cited = find_citations(part.text) if draft.tree and (part.channel or channel) in ("commit", "pr") else []
            matches = [*cited, *self.evidence.find(part.text, part.channel or channel, detectors)]
            is_source_code = channel == "code" and part.channel in (None, "code")
            has_meaning = self.policy.meaning is not None and not is_source_code
            if matches or has_meaning:
                from gate.judge.findings import in_source

                key = part.name, part.first_line, source_of(part)
                _, together, views = by_source.setdefault(key, _Matched(part, [], []))
                together += (in_source(match, part) for match in matches)
                if has_meaning:
                    views.append(part)
        return [_Matched(part, without_misreadings(matches), views) for part, matches, views in by_source.values()]

    def _circumstances(self, scan: Scan) -> tuple[list[Reader], KnownTexts, list[Grant], str]:
        """These are read for a clean draft too, so that a bad argument or store is always an error."""
        from gate.judge.occasion import KnownTexts

        today = clock.today()
        readers = self.readers_of(scan.draft, scan.request)
        known = KnownTexts(scan.request, self.policy)
        contexts = [reader.context for reader in readers if reader.context]
        return readers, known, [grant for store in scan.stores for grant in store.grants(contexts, today)], today

    def _occasion(
        self,
        draft: Draft,
        request: Request,
        readers: Sequence[Reader],
        known: KnownTexts,
        grants: Sequence[Grant],
        today: str,
    ) -> Occasion:
        from gate.judge.occasion import Occasion, parties_of

        policy = self.policy
        own = combined = parties_of(readers, known, policy, self.evidence.find_terms)
        if policy.own is not policy.combined:
            found = [*draft.recipients, *request.untrusted_to]
            own_readers = resolve(request.to, found, policy.own, policy.combined.audiences)
            own = parties_of(own_readers, known, policy, self.evidence.find_terms)
        paths = ways_to_name(draft.path, draft.top) if draft.path else []
        strict = request.strict or policy.strict
        return Occasion(own, combined, grants, request.allow, strict, today, {}, paths, draft.commit, draft.tree)

    def _findings(
        self,
        draft: Draft,
        matched: Sequence[_Matched],
        occasion: Occasion,
        named: Callable[[str], Name],
        reading: Reading | None,
    ) -> Iterator[Finding]:
        from gate.judge.findings import finding_for, has_secret, locate
        from gate.judge.remedies import Remedies
        from gate.judge.rulings import judge
        from gate.report import Detail

        mask_encoded = any(INLINE_DATA in part.name and has_secret(matches) for part, matches, _ in matched)
        remedies = Remedies(self.policy, occasion, named)
        unfinished: dict[str, Cause] = {}
        for part, matches, views in matched:
            rulings = judge(source_of(part), matches, self.policy, occasion)
            if reading and views:
                from gate.judge.meaning import LEFT_OUT, reconsidered

                rulings = reconsidered(views, matches, rulings, reading, self.policy, occasion)
                unfinished.update((view.name, LEFT_OUT) for view in views if view.text in reading.unfinished)
            yield from locate(part, rulings, matches, named, remedies=remedies, mask_encoded=mask_encoded)
        # Unread parts, and what the draft is as a whole, have no span.
        unplaced = [(unread.part, Cause(unread.rule, 0, "flag", None, unread.message)) for unread in draft.unread]
        for name, cause in [*unplaced, *unfinished.items(), *(("body", cause) for cause in draft.causes)]:
            for ruling in judge("", [Match(0, 0, cause)], self.policy, occasion):
                yield finding_for(ruling, named(name), Detail(remedy=remedies(ruling)))

    def _name(self, name: str, detectors: Sequence[Detector]) -> Name:
        from gate.judge.findings import Name, name_of

        return Name(name) if name == "body" else name_of(name, self.evidence.find(name, "code", detectors))
