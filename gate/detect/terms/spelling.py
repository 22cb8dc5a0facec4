"""Decide whether a hit on squeezed text really is the term: its separators, its case and its edges."""

import re
from typing import NamedTuple

from gate.system.memo import WORDS_BUDGET, remembered
from gate.text.edges import end_of_ending, follows_escape, is_clear_edge, is_identifier_edge
from gate.text.fold import Folded
from gate.text.letters import is_spaceless, only_resembles_latin_in_its_other_case
from gate.text.squeeze import SEPARATORS, squeeze

_SEPARATOR_RUN = re.compile(f"((?:%20|[{re.escape(SEPARATORS)}])+)")
_WRAP = r"[ \t]*+(?:\r\n?|\n)[ \t]*+(?:(?:>++|#++|/{2,}+|--|\*(?= ))[ \t]*+){0,8}+"
# A dot joins two words only if no space follows it; a blank line or a new bullet never does.
_GAP = rf"[*`~_]*+(?:\.|(?:\\?[-_/\\+]|%20|[ \t])*+(?:{_WRAP})?)[*`~_]*+"
_HYPHENATION = f"-{_WRAP}"


class Spelling(NamedTuple):
    cased: str  # folded and squeezed, with its case
    joints: dict[int, str]  # where in `cased` a separator may stand, and the term's own one there
    # Punctuation that is part of the name, as in `.NET` and `C++`: as it is written, and set close to the name.
    leads: tuple[str, str]
    tails: tuple[str, str]
    written: str


@remembered(WORDS_BUDGET)
def spelling_of(term: str) -> Spelling:
    folded = Folded(term.replace("\u200c", " ")).text
    pieces = _SEPARATOR_RUN.split(folded)
    cased = "".join(pieces[::2])
    joints = {offset: gap for offset, gap in _gaps(pieces) if 0 < offset < len(cased)}
    for offset in range(1, len(cased)):
        if cased[offset].isupper() and is_identifier_edge(cased, offset):
            joints.setdefault(offset, "")
    lead = "" if pieces[0] else pieces[1].lstrip()
    tail = "" if pieces[-1] else pieces[-2].rstrip().rstrip(".,")
    return Spelling(cased, joints, (lead, lead.rstrip()), (tail.rstrip(), tail.lstrip()), term)


def _gaps(pieces: list[str]) -> list[tuple[int, str]]:
    gaps, offset = [], 0
    for word, gap in zip(pieces[::2], pieces[1::2], strict=False):
        offset += len(word)
        gaps.append((offset, gap))
    return gaps


def confirm(text: Folded, start: int, end: int, spelling: Spelling, *, exact_case: bool) -> tuple[int, int] | None:
    """Return the span of the term with any ending, in folded offsets, or None if the hit is an accident."""
    cased, lower = text.text, text.lower
    clear_start = is_clear_edge(text, start) or follows_escape(lower, start)
    if not clear_start and not is_identifier_edge(cased, start):
        return None
    found = cased[start:end]
    if len(found) != len(spelling.cased) and found != spelling.written and not _separators_fit(found, spelling):
        return None
    lead = next((marks for marks in spelling.leads if lower.endswith(marks, 0, start)), None)
    tail = next((marks for marks in spelling.tails if lower.startswith(marks, end)), None)
    if lead is None or tail is None:
        return None

    last = spelling.cased[-1].lower()
    changed = lower[end - 1] != last
    compared = len(spelling.cased) - changed
    if exact_case and squeeze(found)[:compared] != spelling.cased[:compared]:
        return None
    stop: int | None = end
    if changed:
        stop = end_of_ending(text, start, end, spelling.written, changed_from=last)
    elif not is_clear_edge(text, end) and not is_identifier_edge(cased, end):
        stop = end_of_ending(text, start, end, spelling.written)
    if stop is None:
        return None

    # Base64 is full of case changes, but seldom spells a word in a regular case.
    if not (clear_start and is_clear_edge(text, stop)) and not _regular_case(squeeze(found), spelling):
        return None
    if spelling.written.isascii() and _is_foreign_word(text.original[slice(*text.span(start, end))]):
        return None
    return start - len(lead), max(stop, end + len(tail))


def _separators_fit(found: str, spelling: Spelling) -> bool:
    for offset, gap in _gaps(_SEPARATOR_RUN.split(found)):
        if offset in spelling.joints:
            own = spelling.joints[offset]
            rests = (gap, gap.removeprefix(own), gap.lstrip(" \t").removeprefix(own.strip()))
            fits = any(re.fullmatch(_GAP, rest) for rest in rests)
        else:
            spaceless = is_spaceless(spelling.cased[offset - 1]) or is_spaceless(spelling.cased[offset])
            fits = re.fullmatch(_WRAP if spaceless else _HYPHENATION, gap) is not None
        if not fits:
            return False
    return True


def _regular_case(found: str, spelling: Spelling) -> bool:
    cuts = [0, *sorted(spelling.joints), len(found)]
    words = [found[start:end] for start, end in zip(cuts, cuts[1:], strict=False)]  # noqa: RUF007
    return found == spelling.cased or all(word in (word.lower(), word.upper(), word.capitalize()) for word in words)


def _is_foreign_word(written: str) -> bool:
    """Russian `вот` folds to `bot`, but is no disguise: it has no Latin letter and is not drawn like one."""
    if written.isascii() or any(char.isascii() and char.isalpha() for char in written):
        return False
    return any(map(only_resembles_latin_in_its_other_case, written))
