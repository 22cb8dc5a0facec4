"""Turn rulings into findings: a place that a person can find, and an excerpt that shows no secret."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from gate.detect.kinds import kind_of_rule
from gate.draft import Part, source_of
from gate.judge.phrases import phrase_round
from gate.judge.rulings import Ruling
from gate.match import Match, detector_of
from gate.report import Detail, Finding, Remedy
from gate.text.spans import Spans

MASK = "********"
_EXCERPT_REACH = 60
# Base64 with the escapes of JSON, addresses and HTML, and the short last line of a wrapped run.
_BASE64 = r"(?:[A-Za-z0-9+/_-]|\\[/nr]|%[0-9A-Fa-f]{2}|&#\w{2,4};)"
_ENCODED = rf"{_BASE64}{{16,}}+(?:\r?\n[ \t>]*+{_BASE64}++)*+=*+"


class Name(NamedTuple):
    """The name of a file or part."""

    shown: str  # with secrets masked
    is_private: bool = False  # it holds something protected, so it stays out of shared logs


def name_of(name: str, matches: Sequence[Match]) -> Name:
    """`matches` are those in the name itself, whoever the draft is for."""
    is_private = any(not kind_of_rule(match.cause.rule).by_wording for match in matches)
    return Name(_masked(name, 0, len(name), _secrets(matches)), is_private)


def _secrets(matches: Iterable[Match], more: Iterable[tuple[int, int]] = ()) -> Spans:
    return Spans([*(match[:2] for match in matches if kind_of_rule(match.cause.rule).masked), *more])


def has_secret(matches: Iterable[Match]) -> bool:
    return any(kind_of_rule(match.cause.rule).masked for match in matches)


def in_source(match: Match, part: Part) -> Match:
    """In the source the span may hold markup, so it can no longer be replaced without judgement."""
    if not part.source_map:
        return match
    start, end = part.source_map.span(match.start, match.end)
    return match._replace(start=start, end=end, replacement=None)


def finding_for(ruling: Ruling, part: Name, excerpt: Detail, **place: object) -> Finding:
    cause = ruling.match.cause
    names = tuple(dict.fromkeys(reader.name for reader in ruling.readers))
    built_in = kind_of_rule(cause.rule).withheld_as is None
    return Finding(
        type=cause.type or None,
        action=ruling.action,
        rule=cause.rule,
        context=cause.context,
        source=cause.source,
        part=part.shown,
        message=cause.message.replace("{reader}", names[0] if len(names) == 1 else "a reader"),
        say=cause.say,
        _detail=excerpt._replace(
            readers=names,
            unclaimed=tuple(reader.recipient for reader in ruling.readers if reader.unclaimed),
            barred=any(reader.is_barred_from(cause.context) for reader in ruling.readers),
            shared_message=cause.message.replace("{reader}", "the reader") if built_in else None,
            part_is_private=part.is_private,
            replacement=ruling.match.replacement,
        ),
        **place,  # type: ignore[arg-type]
    )


def locate(
    part: Part,
    rulings: Sequence[Ruling],
    matches: Sequence[Match],
    named: Callable[[str], Name],
    *,
    remedies: Callable[[Ruling, str | None], Remedy] | None = None,
    mask_encoded: bool = False,
) -> Iterator[Finding]:
    """`rulings` are in text order. `matches` are all that were found: a secret stays masked even if it is allowed.

    A secret in a file that is held in Base64 has no span here, so `mask_encoded` hides all that may be such a file.
    """
    text = source_of(part)
    secrets = nearby = _secrets(matches)
    if mask_encoded:
        runs = [run.span() for run in re.finditer(_ENCODED, text)]
        marked = Spans(ruling.match[:2] for ruling in rulings)
        nearby = _secrets(matches, runs)
        secrets = _secrets(matches, [(start, end) for start, end in runs if marked.covers(start - 1, end + 1)])
    taken = Spans((match.start, match.end) for match in matches)
    places = part.places
    offsets = [offset for offset, _ in places]
    base = counted = line_start = 0
    line = part.first_line
    for ruling in rulings:
        start, end = ruling.match.start, ruling.match.end
        index = bisect_right(offsets, start) - 1
        piece, name = places[index] if index >= 0 else (0, part.name)
        piece_end = offsets[index + 1] if index + 1 < len(offsets) else len(text)
        if piece != base:
            base, counted, line_start, line = piece, piece, piece, 1
        line += text.count("\n", counted, start)
        line_start = max(line_start, text.rfind("\n", counted, start) + 1)
        counted = start
        shown = _masked(text, start, end, secrets)
        excerpt = _excerpt(text, start, end, line_start, max(end, piece_end), secrets, nearby)
        if remedies and ruling.action == "block":
            phrase = None if mask_encoded or MASK in shown else _phrase(ruling.match, text, taken)
            excerpt = excerpt._replace(remedy=remedies(ruling, phrase))
        yield finding_for(
            ruling,
            named(name),
            excerpt,
            start=start - base,
            end=end - base,
            line=line,
            column=start - line_start + 1,
            text=shown,
        )


def _phrase(match: Match, text: str, taken: Spans) -> str | None:
    """The words of a fact or a document are never put in a command."""
    kind = kind_of_rule(match.cause.rule)
    phrase = phrase_round(match, text, taken) if kind.declares_labels or kind.by_wording else None
    # A term is the same words wherever it is found, so alone it is a phrase that limits nothing.
    is_bare_term = detector_of(match.cause.rule) == "term" and phrase == " ".join(text[match.start : match.end].split())
    return None if is_bare_term else phrase


def _masked(text: str, start: int, end: int, secrets: Spans) -> str:
    pieces: list[str] = []
    for secret_start, secret_end in secrets.overlapping(start, end):
        if secret_start > start or not pieces:
            pieces += [text[start:secret_start], MASK]
        start = max(start, secret_end)
    return "".join(pieces) + text[start:end]


def _excerpt(text: str, start: int, end: int, line_start: int, limit: int, secrets: Spans, nearby: Spans) -> Detail:
    """`secrets` are masked in the span, and `nearby` on either side of it."""
    left = max(line_start, start - _EXCERPT_REACH)
    right = min(limit, min(end, start + 2 * _EXCERPT_REACH) + _EXCERPT_REACH)
    line_end = text.find("\n", start, right)
    cut = line_end < 0 and right < limit
    right = right if line_end < 0 else line_end
    end = min(end, right)
    before = _masked(text, left, start, nearby) if left < start else ""
    after = _masked(text, end, right, nearby).rstrip("\r") if end < right else ""
    return Detail(
        before=f"…{before}" if left > line_start else before,
        marked=_masked(text, start, end, secrets).rstrip("\r"),
        after=f"{after}…" if cut else after,
    )
