"""Amounts and dates as people retell them: rounded, as a fraction, or in the other calendar.

A fact lists the keys under which each of its figures may be retold, and a draft's words are read under the same keys:

    #<50000   "just under 50k"        #/25   "a quarter", "one in four"
    #>49000   "a bit over 49k"        #%25   "25%"
    #=49000   "49k"
"""

from collections.abc import Iterator
from itertools import compress, count, pairwise
from math import ceil, floor, log10

from gate.system.memo import remembered
from gate.text.calendars import in_other_calendar
from gate.text.grammar import grammar, month_name
from gate.text.numbers import SOLAR_YEARS, YEARS, number_key, value_of
from gate.text.words import Passage, weight

Retelling = tuple[str, str, float]  # a draft's key, the fact's anchor that it stands for, and what it weighs

# How far a round number may lie from the fact's, as a part of it.
_HEDGED_ERROR, _BARE_ERROR, _FRACTION_ERROR = 0.1, 0.02, 0.12
_MOST_POINTS_OFF = 3.5  # between a percentage and a fraction
_SIMPLE_FRACTIONS = sorted({round(100 * part / whole) for whole in (2, 3, 4, 5, 6, 8, 10) for part in range(1, whole)})
_ROUND_DIGITS = 2  # significant ones
_ROUNDING = 1e-9
_SMALLEST_BARE = 100  # a smaller number is a rounding only if a word says so
_SMALLEST_ROUNDED = 10  # nobody rounds a count of 7
_LARGEST_SPOKEN_WHOLE = 20  # "one in twenty"
_HEDGE_REACH, _RATIO_REACH = 3, 3  # words
_LEAP_CYCLE = {True: range(1403, 1407), False: range(2024, 2028)}  # for a date without a year, by whether it is solar

# Weights.
_HEAVIEST = 2.9  # below that of an exact amount, which lifts every doubt
_SHARE, _MONTH = 2.0, 1.0


def _small_number(passage: Passage, at: int) -> float | None:
    """Next to a fraction's other half, "one", "a" and "biri" are numbers too."""
    if not 0 <= at < len(passage.words):
        return None
    words, word = grammar(), passage.words[at]
    if passage.keys[at] and (value := value_of(passage.keys[at][0])):
        return value
    numeral = words.numerals.get(word) or words.numerals.get(passage.stems[at])
    if numeral:
        return numeral.value
    return 1 if word in words.one_part else None


def _named_fractions(passage: Passage) -> Iterator[tuple[int, float]]:
    """Find "half", "two thirds", "dörtte biri", "یک پنجم" and the like."""
    denominators = grammar().denominators
    if denominators.keys().isdisjoint(passage.words):
        return
    for at in compress(count(), map(denominators.__contains__, passage.words)):
        whole, side = denominators[passage.words[at]]
        part = _small_number(passage, at + side) if side else 1
        if part and part < whole and passage.last_of(at + side) == at + side:
            yield at, 100 * part / whole


def _ratios(passage: Passage) -> Iterator[tuple[int, float, float]]:
    """Find "one in four", "24 of its 96", "3/4" and the like."""
    joiners = grammar().ratio_joiners
    for before, at in pairwise(passage.numeric):
        start = passage.last_of(before) + 1
        if not 0 <= at - start <= _RATIO_REACH or any(passage.keys[start:at]):
            continue
        if passage.words[start] in joiners or (start == at and passage.follows("/", at)):
            part, whole = _small_number(passage, before), _small_number(passage, at)
            if part and whole and part < whole:
                yield at, part, whole


def _percentages(passage: Passage) -> Iterator[tuple[int, float]]:
    for at, value in passage.amounts if "percent" in passage.stem_set else ():
        after = passage.last_of(at) + 1
        if "percent" in passage.stems[max(0, at - 1) : at] + passage.stems[after : after + 1]:
            yield at, value


@remembered(1 << 19)
def _is_round(key: str) -> bool:
    return len(key[1:].replace(".", "").strip("0")) <= _ROUND_DIGITS


def _hedge(passage: Passage, start: int, step: int, hedges: dict[str, str]) -> str:
    """Return the signs of the first hedge from here on, if only small words and units come before it."""
    near = passage.words[max(0, start - _HEDGE_REACH + 1) : start + _HEDGE_REACH]
    if hedges.keys().isdisjoint(near):
        return ""
    for at in range(start, start + step * _HEDGE_REACH, step):
        if not 0 <= at < len(passage.words) or passage.words[at] == ".":
            break
        if passage.words[at] in hedges:
            return hedges[passage.words[at]]
        if not grammar().units.issuperset(passage.keys[at]):
            break
    return ""


def retold_figures(passage: Passage) -> Iterator[tuple[int, str]]:
    """Yield the positions and keys of a draft's rounded numbers, fractions and percentages."""
    words = grammar()
    for at, value in passage.amounts:
        if _is_round(key := passage.keys[at][0]):
            signs = _hedge(passage, at - 1, -1, words.hedges_before)
            signs = signs or _hedge(passage, passage.last_of(at) + 1, 1, words.hedges_after)
            for sign in signs or ("=" if value >= _SMALLEST_BARE else ""):
                yield at, f"#{sign}{key[1:]}"
    yield from ((at, f"#%{round(share)}") for at, share in _percentages(passage))
    yield from ((at, f"#/{round(share)}") for at, share in _named_fractions(passage))
    for at, part, whole in _ratios(passage):
        if whole <= _LARGEST_SPOKEN_WHOLE:
            yield at, f"#/{round(100 * part / whole)}"


@remembered(1 << 12, lambda value: 1)
def _round_number(value: float) -> tuple[str, float]:
    key = number_key(value)
    return key[1:], min(_HEAVIEST, weight(key))


def _roundings(key: str, value: float) -> Iterator[Retelling]:
    if value < _SMALLEST_ROUNDED and value.is_integer():
        return
    magnitude = 10.0 ** floor(log10(value))
    steps = (magnitude, magnitude / 2, magnitude / 10)
    for rounded in sorted({way(value / step) * step for step in steps for way in (floor, ceil)}):
        if _ROUNDING < (error := abs(rounded - value) / value) <= _HEDGED_ERROR:
            digits, worth = _round_number(rounded)
            yield f"#{'<' if value < rounded else '>'}{digits}", key, worth
            if error <= _BARE_ERROR and rounded >= _SMALLEST_BARE:
                yield f"#={digits}", key, worth


def _as_fractions(anchor: str, share: float) -> Iterator[Retelling]:
    for simple in _SIMPLE_FRACTIONS:
        if abs(simple - share) <= min(_MOST_POINTS_OFF, _FRACTION_ERROR * simple):
            yield f"#/{simple}", anchor, _SHARE


def _in_other_calendar(key: str, years: tuple[int, ...]) -> tuple[Retelling, ...]:
    """A day without a year may be either of two in the other calendar, and so may a month."""
    solar = key[1] == "s"
    month, _, day = key[2:].partition("-")
    known = [year for year in years if year in (SOLAR_YEARS if solar else YEARS)]
    found = {}
    for year in known or _LEAP_CYCLE[solar]:
        for of_month in (int(day),) if day else (1, 28):
            if other := in_other_calendar((year, int(month), of_month), solar=solar):
                name = month_name(other[1], solar=not solar)
                found[f"{name}-{other[2]}" if day else name] = weight(key) if day else _MONTH
    return tuple((told, key, worth) for told, worth in found.items())


def retellings(passage: Passage) -> Iterator[Retelling]:
    """Yield the ways in which a draft may retell a fact's figures."""
    for at, value in passage.amounts:
        yield from _roundings(passage.keys[at][0], value)
    for at, share in _percentages(passage):
        yield from _as_fractions(passage.keys[at][0], share)
    ratios = ((at, 100 * part / whole) for at, part, whole in _ratios(passage))
    for at, share in (*_named_fractions(passage), *ratios):
        for anchor in passage.keys[at]:
            yield from _as_fractions(anchor, share)
            yield f"#%{round(share)}", anchor, _SHARE
    keys = [key for at in passage.numeric for key in passage.keys[at]]
    years = tuple(int(key[1:]) for key in keys if len(key) == len("#2027") and key[0] == "#" and key[1:].isdecimal())
    for key in keys:
        if key[0] == "@":
            yield from _in_other_calendar(key, years)
