"""Build what a writing agent is given. What the reader may not have is absent, and never named as forbidden."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from gate.api import Gate
from gate.audience.contexts import valid_context
from gate.audience.readers import Reader, context_reader
from gate.cleanroom.addressee import Addressee, document
from gate.errors import UsageError
from gate.failing import failing_closed
from gate.judge.fix import fixed
from gate.render.terminal import counted
from gate.report import Report
from gate.request import Request
from gate.system import clock
from gate.text.words import weighted_keys
from gate.values import Fact

if TYPE_CHECKING:
    from gate.api import KnownTexts, Recipients, Texts
    from gate.memory_api import Memory

BRIEF_VERSION = 1
MOST_KNOWN = 8000  # characters
_LONGEST_PASSAGE = 2000
_LONGEST_QUERY = 20_000

_Readers = Mapping[bool, Sequence[Reader]]  # by whether the source is an untrusted policy's


@dataclass(frozen=True, slots=True, kw_only=True)
class Brief:
    """Only `text` is for the model. The rest is for whoever runs the pipeline."""

    text: str = field(repr=False)
    counts: Mapping[str, int] = field(repr=False)  # how many records came from which context
    notices: tuple[str, ...]  # what was left out; they hold no stored text
    report: Report

    def __str__(self) -> str:
        return self.text

    def to_dict(self) -> dict[str, Any]:
        outside = {"counts": dict(self.counts), "notices": list(self.notices), "report": self.report.to_dict()}
        return {"version": BRIEF_VERSION, "text": self.text, **outside}


class _Record(NamedTuple):
    text: str
    context: str


def brief(
    to: Recipients = None,
    query: str | None = None,
    *,
    task: str | None = None,
    reader: str | None = None,
    style: str | None = None,
    facts: Iterable[Fact] | None = None,
    known: KnownTexts = None,
    limit: int = 50,
    within: str | None = None,
    strict: bool | None = None,
    allow: Texts = None,
    memory: Memory | None = None,
    gate: Gate | None = None,
) -> Brief:
    """Return the reader, the style, the task, the facts that the reader may have and what they already know.

    `query` chooses the facts, and is the task unless `task` is given. With `within`, only facts that someone
    working in that context may have too are given. Raises `Blocked` if the brief is.
    """
    with failing_closed():
        if not isinstance(task, str | None) or not isinstance(query, str | None) or len(query or "") > _LONGEST_QUERY:
            raise UsageError(f"`query` and `task` are texts, the first of at most {_LONGEST_QUERY:,} characters")
        if type(limit) is not int or not 0 <= limit <= 100_000:
            raise UsageError("a brief's limit is a whole number from 0 to 100,000")
        addressee = Addressee(gate, Request.of(to, facts=facts, known=known, strict=strict, allow=allow), memory)
        portrait = addressee.portrait(reader, style)
        parts = {"reader": portrait.reader, "style": portrait.style, "task": task or query or ""}
        addressee.check_prompt(parts).raise_if_blocked()

        notices: list[str] = []
        writers = [] if within is None else [context_reader(valid_context(within))]
        readers = {foreign: [*addressee.readers(foreign=foreign), *writers] for foreign in (False, True)}
        records = _chosen_records(addressee, readers, query or "", limit, notices) if limit else []
        parts["facts"] = "\n\n".join("- " + record.text.strip().replace("\n", "\n  ") for record in records)
        parts["known"] = "\n\n".join(_chosen_passages(addressee, query or task or "", notices))
        report = addressee.check_prompt(parts)
        report.raise_if_blocked()
        headings = ("Reader", "Style", "Task", "Facts you may use", "What the reader has already seen")
        return Brief(
            text=document(dict(zip(headings, parts.values(), strict=True))),
            counts=dict(sorted(Counter(record.context for record in records).items())),
            notices=tuple(notices),
            report=report,
        )


def _chosen_records(
    addressee: Addressee, readers: _Readers, query: str, limit: int, notices: list[str]
) -> list[_Record]:
    wanted = weighted_keys(query)
    most = 2 * limit + 1  # some may not pass the gate
    declared = list(_declared_records(addressee, readers))
    candidates = [record for record in declared if _relevance(record.text, wanted)] if wanted else []
    candidates += _stored_records(addressee, readers, query, most) if wanted else []
    if not candidates:
        # A task such as "write the monthly update" shares no word with what it needs.
        candidates = [*declared, *_stored_records(addressee, readers, None, most)]
        if wanted and candidates:
            notices.append("no record shares a word with the query, so it chose none above the others")
    candidates = sorted(dict.fromkeys(candidates), key=lambda record: -_relevance(record.text, wanted))

    chosen: list[_Record] = []
    refused = 0
    for record in candidates:
        if len(chosen) == limit:
            notices.append(f"there are more than {counted(limit, 'record')}; narrow the query or raise the limit")
            break
        if text := _as_the_reader_may_have_it(record.text, addressee):
            chosen.append(record._replace(text=text))
        else:
            refused += 1
    if refused:
        notices.append(f"left out {counted(refused, 'record')} that did not pass the gate")
    if readers[True] != readers[False] and _has_private_records(addressee):
        notices.append("this folder's policy opens none of your own memory unless your private one has it in `trust`")
    return chosen


def _has_private_records(addressee: Addressee) -> bool:
    checker = addressee.checker
    return any(not fact.cause.foreign for fact in checker.policy.facts) or any(
        not store.foreign and store.path in checker.evidence.seen_stores
        for store, _ in checker.scope.stores(checker.policy)
    )


def _declared_records(addressee: Addressee, readers: _Readers) -> Iterator[_Record]:
    policy = addressee.checker.policy
    offered = [(fact.text, fact.context, policy.only_found) for fact in addressee.request.facts]
    offered += [(fact.text, fact.cause.context or "", fact.cause.foreign) for fact in policy.facts]
    # An untrusted policy could call any file of the user's public.
    live = addressee.checker.evidence.live_facts()
    offered += [(fact.text, fact.cause.context or "", False) for fact in live if not fact.cause.foreign]
    for text, context, foreign in offered:
        if all(reader.may_have(context) for reader in readers[foreign]):
            yield _Record(text, context)


def _stored_records(addressee: Addressee, readers: _Readers, query: str | None, limit: int) -> Iterator[_Record]:
    policy, today = addressee.checker.policy, clock.today()
    for store, user in addressee.checker.scope.stores(policy):
        if store.path in addressee.checker.evidence.seen_stores:
            from gate.memory.recall import recall
            from gate.memory.store import backend_for

            opened = backend_for(store).open_store(store, policy.memory)
            found = recall(
                opened if user is None else opened.for_user(user), readers[store.foreign], query, limit, today
            )
            yield from (_Record(record.text, record.context) for record in found)


def _chosen_passages(addressee: Addressee, query: str, notices: list[str]) -> list[str]:
    """Return the paragraphs that the readers have, in their own order. Past the limit, the query chooses."""
    passages = list(dict.fromkeys(_passages(addressee.known_to_all())))
    wanted = weighted_keys(query[:_LONGEST_QUERY])
    chosen: dict[int, str] = {}
    room, refused = MOST_KNOWN, 0
    for number in sorted(range(len(passages)), key=lambda number: -_relevance(passages[number], wanted)):
        if len(passages[number]) > room:
            notices.append(f"the reader has seen more than {MOST_KNOWN:,} characters; the most relevant are given")
            break
        if text := _as_the_reader_may_have_it(passages[number], addressee):
            chosen[number] = text
            room -= len(passages[number])
        else:
            refused += 1
    if refused:
        notices.append(f"left out {counted(refused, 'known passage')} that did not pass the gate")
    return [chosen[number] for number in sorted(chosen)]


def _passages(texts: Sequence[str]) -> Iterator[str]:
    for text in texts:
        for paragraph in re.split(r"\n[ \t\r]*\n", text):
            pieces = re.findall(rf"(?s)\S.{{0,{_LONGEST_PASSAGE}}}(?!\S)|\S{{1,{_LONGEST_PASSAGE}}}", paragraph)
            yield from map(str.strip, pieces)


def _relevance(text: str, wanted: Mapping[str, float]) -> float:
    return sum(wanted.get(key, 0) for key in weighted_keys(text)) if wanted else 0


def _as_the_reader_may_have_it(text: str, addressee: Addressee) -> str | None:
    """A record from an open context may still hold a codename, which `say` mends, or someone else's secret."""
    report = addressee.check_prompt({"body": text})
    mended, edits = fixed(text, report.findings)
    if edits:
        text, report = mended, addressee.check_prompt({"body": mended})
    return text if report.ok and all(finding.type != 1 for finding in report.findings) else None
