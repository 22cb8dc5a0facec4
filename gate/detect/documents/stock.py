"""Say how much each of a draft's anchors tells, once office talk, legal notices and signatures are set aside."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import cache, cached_property
from itertools import groupby

from gate.audience.contexts import PUBLIC
from gate.detect.documents.prints import AnchorRow, Section
from gate.detect.documents.words import names_in, pattern, setting, stems
from gate.text.fold import Folded, fold
from gate.text.words import whole

_OFFICE_WEIGHT = 0.4
_REST_OF_NAME = 0.3  # "Federal Energy Regulatory Commission" is one thing, not four coincidences
_AMOUNT_BONUS = 1.5
_NOTICE_SHARE, _NOTICE_REACH = 0.65, 4  # of a sentence's anchors; sentences
_FORMULA_SHARE, _ROUTINE_SHARE = 0.85, 0.5  # of its anchors, with office talk and without
_LONGEST_SIGNATURE = 40  # anchors; more names and numbers in a row are a list of contacts
_SIGNATURE_LINES = (
    r"(?:\s{0,8}\n[ \t>]{0,8}(?![-*•]|\d+[.)] )[^\n%$€£]{1,72}(?<![a-z]{5}[.!?])(?<!\r)(?=\r?\n|\Z)){1,8}"
)
_BEFORE_DETAILS, _AFTER_DETAILS = 12, 6  # anchors: a name, a post and a company; a town and a postcode
_LONGEST_SIGNATURE_LINE, _LONGEST_PROSE_IN_SIGNATURE = 7, 1  # words
_SHARED_BY_TEMPLATE, _SHARED_BY_FEW = 5, 3


@cache
def _notice_cues() -> re.Pattern[str]:
    cues = (" ".join(whole(Folded(cue)).stems) for cue in setting("stock", "notice_cues").split(","))
    return re.compile("|".join(f" {re.escape(cue)} " for cue in cues))


class Telling:
    """Worked out only for a draft that shares something with a document."""

    def __init__(self, text: Folded, wording: AnchorRow) -> None:
        self._text, self._wording = text, wording
        self._stock: dict[int, frozenset[int]] = {}

    def weight(self, anchor: int) -> float:
        wording = self._wording
        if self.is_boilerplate(anchor):
            return 0.0
        if wording.anchors[anchor] in stems("stock", "office") or ":" in wording.anchors[anchor]:  # a time of day
            return _OFFICE_WEIGHT
        if self._is_amount(anchor):
            return wording.weights[anchor] + _AMOUNT_BONUS
        continues_name = (
            not wording.opens(anchor)
            and wording.places[anchor] - wording.places[anchor - 1] == 1
            and self._is_capitalised(anchor)
            and self._is_capitalised(anchor - 1)
            and not self._is_shouted(anchor)
        )
        return wording.weights[anchor] * (_REST_OF_NAME if continues_name else 1)

    def is_boilerplate(self, anchor: int) -> bool:
        return anchor in self._signatures or anchor in self._stock_around(anchor)

    def _is_amount(self, anchor: int) -> bool:
        anchors = self._wording.anchors
        beside = anchors[max(0, anchor - 1) : anchor + 2]
        return anchors[anchor][0] == "#" and not stems("stock", "units").isdisjoint(beside)

    def _is_capitalised(self, anchor: int) -> bool:
        return self._wording.passage.is_capitalised(self._wording.places[anchor])

    def _is_shouted(self, anchor: int) -> bool:
        """Where small words have capitals too, a capital marks no name."""
        passage, place = self._wording.passage, self._wording.places[anchor]
        nearby = range(max(0, place - 6), min(len(passage.words), place + 7))
        small = [at for at in nearby if not passage.keys[at] and len(passage.words[at]) > 1 and passage.wording(at)]
        return len(small) > 1 and all(map(passage.is_capitalised, small))

    def _sentences(self, first: int, last: int) -> range:
        return range(bisect_right(self._wording.sentence, first - 1), bisect_right(self._wording.sentence, last))

    def _has_cue(self, anchors: range) -> bool:
        wording = self._wording
        words = wording.passage.stems[max(0, wording.places[anchors[0]] - 3) : wording.places[anchors[-1]] + 3]
        return _notice_cues().search(f" {' '.join(words)} ") is not None

    def _stock_around(self, anchor: int) -> frozenset[int]:
        number = self._wording.sentence[anchor]
        if number not in self._stock:
            self._stock[number] = frozenset((*self._notice(number), *self._formula(self._sentences(number, number))))
        return self._stock[number]

    def _among(self, anchors: range, words: frozenset[str]) -> list[int]:
        return [at for at in anchors if self._wording.anchors[at] in words]

    def _notice(self, number: int) -> Sequence[int]:
        """Near a cue, a sentence that is mostly legal wording is a notice. In the cue's own, those words are."""
        sentence = self._sentences(number, number)
        legal = self._among(sentence, stems("stock", "notice"))
        if len(legal) < 2 or not self._has_cue(self._sentences(number - _NOTICE_REACH, number + _NOTICE_REACH)):
            return ()
        stock = {*legal, *self._among(sentence, stems("stock", "office"))}
        if len(stock) >= _NOTICE_SHARE * len(sentence) and not any(map(self._is_amount, sentence)):
            return sentence
        return legal if self._has_cue(sentence) else ()

    def _formula(self, sentence: range) -> Sequence[int]:
        """Return the routine words of a sentence that has hardly any others. They must all be of one routine."""
        office = self._among(sentence, stems("stock", "office"))
        routine = max((self._among(sentence, stems("routines", name)) for name in names_in("routines")), key=len)
        words = sorted({*office, *routine})
        is_routine = len(routine) >= max(2, _ROUTINE_SHARE * len(sentence))
        return words if is_routine and len(words) >= _FORMULA_SHARE * len(sentence) else ()

    @cached_property
    def _signatures(self) -> frozenset[int]:
        """Contact details and the lines below a sign-off, with the names and numbers that stand next to them."""
        wording = self._wording
        offset, end = wording.passage.span(0, len(wording.passage.words) - 1)
        text = Folded(self._text.original[offset:end])
        marked = [text.span(*found.span()) for found in pattern("stock", "contact").finditer(text.lower)]
        for found in pattern("stock", "sign_off").finditer(text.lower):
            if lines := re.compile(_SIGNATURE_LINES).match(text.text, found.end()):
                marked += [
                    text.span(*line.span())
                    for line in re.compile(r"[^\n]+").finditer(text.text, *lines.span())
                    if _is_signature_line(line[0])
                ]
        if not marked:
            return frozenset()
        starts = [wording.span(at, at)[0] - offset for at in range(len(wording.anchors))]
        details = {at for a, b in marked for at in range(bisect_right(starts, a - 1), bisect_right(starts, b - 1))}
        signatures: set[int] = set()
        for _, group in groupby(range(len(starts)), lambda at: at in details or self._could_be_in_signature(at)):
            run = list(group)
            if len(run) <= _LONGEST_SIGNATURE and (own := [at for at in run if at in details]):
                signatures.update(at for at in run if own[0] - _BEFORE_DETAILS <= at <= own[-1] + _AFTER_DETAILS)
        return frozenset(signatures)

    def _could_be_in_signature(self, anchor: int) -> bool:
        wording = self._wording
        key, token = wording.anchors[anchor], wording.passage.token(wording.places[anchor])
        if anchor + 1 < len(wording.anchors) and len(wording.between(anchor)) > 1:
            return False
        if key[0] == "#":  # a house, a floor or a postcode, but no amount
            return token.isdigit() and not token.endswith("000")
        return key in stems("stock", "contact_words") or (self._is_capitalised(anchor) and not self._is_shouted(anchor))


def _is_signature_line(line: str) -> bool:
    words = re.findall(r"(?<!\S)[^\W\d_]{4,}", line)
    if len(words) > _LONGEST_SIGNATURE_LINE or re.search(r"\d[,.]\d{3}", line):
        return False
    if fold(line).isascii():
        return sum(map(str.islower, words)) <= _LONGEST_PROSE_IN_SIGNATURE
    return len(words) <= 4  # a script without capitals


def repetition(section: Section, position: int) -> tuple[bool, bool]:
    """Return whether a document's anchor is in a header or footer of a template, and whether it may be."""
    if section.cause.context == PUBLIC:  # it must still explain the same words in another document
        return False, False
    sharing = max((count for first, last, count in section.repeated if first <= position <= last), default=0)
    return sharing >= _SHARED_BY_TEMPLATE, sharing >= _SHARED_BY_FEW
