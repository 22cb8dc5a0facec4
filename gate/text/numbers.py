"""Give a number, a date or a time of day one key, however it is spelt.

"$48,000" and "48k" are `#48000`. "3 March" and "2027-03-03" are `@m3-3` and the month `@m3`. "3pm" is `#15:00`.
"""

import re
from collections.abc import Sequence
from functools import cache

from gate.system.memo import remembered
from gate.text.grammar import Numeral, grammar, month_name

Keys = tuple[str, ...]

DIGIT = frozenset("0123456789")  # folding has turned those of other scripts into these
# The tokens that start with a digit. A comma that neither groups thousands nor starts decimals parts two numbers.
_DATE_OR_TIME = r"\d{1,4}(?:-\d\d?-|/\d\d?/|\.\d\d?\.)\d{1,4}(?!\d)|\d\d?:\d\d(?!\d)"
_GROUPED_BY_COMMAS = r"[1-9]\d{0,2}(?:[,٬،]\d\d){0,3}(?:[,٬،]\d{3})+(?!\d)(?:[.٫]\d+)?"
_DECIMAL_COMMA = r"(?<!\d,)(?:(?:\d{1,3}(?:\.\d{3})+|\d+),\d\d?|\d{1,3},\d{4}|0,\d+)(?![.,:]?\d|[-/]\d\d?[-/])"
DIGITS = rf"(?=\d)(?:{_DATE_OR_TIME}|{_GROUPED_BY_COMMAS}|{_DECIMAL_COMMA}|\d+(?:[.٫٬]\d+)*)"
# "18 500", but not "555 123", which is more likely part of a telephone number.
_SPACED_THOUSANDS = re.compile(r"[1-9](?<![0-9.,:/-].)[0-9]{0,2}(?: [0-9]{3}){1,3}(?<=0)(?![0-9])")
_DATE = re.compile(r"(\d{1,4})([-/.])(\d\d?)\2(\d{1,4})")
_AMOUNT = re.compile(r"([1-9]\d{0,2}(?:[.,٬،]\d\d){0,3}(?:[.,٬،]\d{3})+|\d+)(?:[.,٫](\d+))?")
_NOT_DIGITS = re.compile(r"\D+")
_MOST_DIGITS = 15  # what a float holds exactly; longer runs are identifiers
_IDENTIFIER_DIGITS = 6
_GROUP_DIGITS = 3
_DATE_REACH = 3  # "3rd of March"
_LONGEST_PHRASE = 24
SOLAR_YEARS = range(1300, 1500)
YEARS = range(1900, 2100)


def with_thousands_joined(text: str) -> str:
    return _SPACED_THOUSANDS.sub(lambda number: number[0].replace(" ", ","), text)


def number_key(value: float) -> str:
    return f"#{value:.6f}".rstrip("0").rstrip(".")


def _amount(token: str) -> float | None:
    found = _AMOUNT.fullmatch(token) if len(token) <= _MOST_DIGITS else None
    return float(f"{_NOT_DIGITS.sub('', found[1])}.{found[2] or 0}") if found else None


def _numeric_date(first: str, second: str, third: str) -> Keys:
    if len(first) == 4:
        year, readings = int(first), [(int(second), int(third))]
    elif len(third) in (2, 4):
        year = int(third) + (2000 if len(third) == 2 else 0)
        readings = sorted({(int(second), int(first)), (int(first), int(second))})
    else:
        return ()
    days = [(month_name(m, solar=year in SOLAR_YEARS), d) for m, d in readings if 1 <= m <= 12 and 1 <= d <= 31]
    if len(days) == 1:
        return f"{days[0][0]}-{days[0][1]}", days[0][0], f"#{year}"
    return (*(f"{month}-{day}" for month, day in days), f"#{year}") if days else ()


def digit_keys(token: str) -> Keys:
    """Return the keys of a token that starts with a digit, read by itself."""
    if (date := _DATE.fullmatch(token)) and (keys := _numeric_date(date[1], date[3], date[4])):
        return keys
    if ":" in token:
        return (f"#{token.zfill(5)}",)
    if (value := _amount(token)) is not None:
        return (number_key(value),)
    return (f"#{_NOT_DIGITS.sub('.', token)[:64]}",)


def part_keys(token: str, *, in_row: bool) -> Keys:
    """Return the keys of the numbers that a token holds if its separators part them: "73920184,12", "[12,480]"."""
    parts = [part for part in _NOT_DIGITS.split(token) if len(part) > _GROUP_DIGITS]
    if in_row or len(token) > _MOST_DIGITS:
        parts += re.split("[,،]", token)
    return tuple(key for part in parts for key in digit_keys(part))


def is_number(key: str) -> bool:
    """Return whether a key is an amount or a count, as opposed to a word, a date, a year or a time."""
    return key[0] == "#" and ":" not in key and not _is_year(key)


@remembered(1 << 19)
def value_of(key: str) -> float | None:
    """Return the amount that a key stands for, if it is one."""
    digits = key[1:].replace(".", "", 1)
    return float(key[1:]) if is_number(key) and digits.isdecimal() and len(digits) <= _MOST_DIGITS else None


def _is_year(key: str) -> bool:
    return len(key) == 5 and key[1:].isdigit() and int(key[1:]) in YEARS and key != "#2000"


def is_identifier(key: str, least_digits: int = _IDENTIFIER_DIGITS) -> bool:
    """Return whether a number is too exact to turn up by chance, like that of an account."""
    digits = key[1:].replace(".", "").strip("0")
    return key[0] == "#" and len(digits) >= least_digits and len(set(digits)) > 2


def number_weight(key: str) -> float:
    """The more digits someone would have to guess, the more a number says."""
    if key[0] == "@":
        return 1.8 if "-" in key else 1.4
    if not is_number(key):
        return 1.8 if ":" in key else 1.1
    digits = _NOT_DIGITS.sub("", key)
    exact = digits.strip("0")  # a last 5 is half way to a round number
    return min(6.0, 0.7 * (len(exact) - exact.endswith("5") / 2) + 0.6 * min(len(digits), 3) + 0.1)


def _continues(tokens: Sequence[str], index: int, scale: float) -> bool:
    """Return whether digits carry a number on, like the 200 of "3 milyon 200 bin"."""
    after = grammar().numerals.get(tokens[index + 1]) if index + 1 < len(tokens) else None
    return len(tokens[index]) <= 3 and tokens[index].isdecimal() and after is not None and 1000 <= after.value < scale


def _room_after(value: int) -> int:
    if value >= 100:
        return 100
    return 10 if value >= 10 and value % 10 == 0 else 0


def _spelt_number(tokens: Sequence[str], start: int) -> tuple[float, int] | None:
    """Read the longest number that starts here; return its value and the index after it."""
    words = grammar()
    total, group, room = 0.0, 0.0, 1000  # `room` is what the next part must be less than
    language, end = None, start
    if tokens[start][0] in DIGIT:
        if (amount := _amount(tokens[start])) is None:
            return None
        group, room, end = amount, 0, start + 1
    largest_scale = float("inf")
    while end < min(len(tokens), start + _LONGEST_PHRASE):
        at = end + (end > start and tokens[end] in words.number_joiners and end + 1 < len(tokens))
        numeral: Numeral | None = words.numerals.get(tokens[at])
        if room == 1000 and _continues(tokens, at, largest_scale):
            group, room = int(tokens[at]), 0
        elif tokens[at] in words.half and group:
            group, room = group + 0.5, 0
        elif numeral is None or language not in (None, numeral.language):
            break
        elif not numeral.is_scale:
            if numeral.value >= room or tokens[start][0] in DIGIT:  # "48k and two more"
                break
            group += numeral.value
            room = _room_after(numeral.value)
        elif numeral.value == 100 and group < 100:
            group, room = (group or 1) * 100, 100
        elif 100 < numeral.value < largest_scale and at == end:
            total, group, room, largest_scale = total + (group or 1) * numeral.value, 0, 1000, numeral.value
        else:
            break
        language = numeral.language if numeral else language
        end = at + 1
    return (total + group, end) if end > start else None


def _month_beside(tokens: Sequence[str], stems: Sequence[str], index: int, step: int, day: str) -> int | None:
    words = grammar()
    for at in range(index, index + _DATE_REACH * step, step):
        if not 0 <= at < len(tokens):
            break
        if stems[at] in words.months:
            # The "on" of "on March" is not the Turkish ten.
            agrees = day not in words.numerals or words.numerals[day].language == words.months[stems[at]].language
            return at if agrees else None
        if tokens[at] not in words.date_joiners:
            break
    return None


def _time_of_day(tokens: Sequence[str], index: int) -> tuple[str, int] | None:
    hours, _, minutes = tokens[index].partition(":")
    if len(hours) <= 2 and hours.isdecimal():
        for end in (index + 2, index + 3):  # "pm" or "p.m."
            if (offset := grammar().hours.get("".join(tokens[index + 1 : end]))) is not None:
                return f"#{int(hours) % 12 + offset:02}:{minutes or '00'}", min(end, len(tokens))
    return None


@cache
def _followers() -> frozenset[str]:
    """Return the words that can carry a number on. The letters are those of "a.m." and "p.m."."""
    words = grammar()
    return words.half.union(words.numerals, words.number_joiners, words.hours, (word[0] for word in words.hours))


def _phrase_starts(tokens: Sequence[str], stems: Sequence[str], numeric: Sequence[int]) -> list[int]:
    """Leave out the many numbers that stand alone and have their keys already."""
    months, numerals, followers = grammar().months, grammar().numerals, _followers()
    dated = {near for at in numeric if stems[at] in months for near in range(at - _DATE_REACH, at + _DATE_REACH + 1)}
    return [
        at
        for at in numeric
        if at in dated
        or (at + 1 < len(tokens) and tokens[at + 1] in followers)
        or (tokens[at] in numerals and not numerals[tokens[at]].ambiguous)
    ]


def read_phrases(
    tokens: Sequence[str], stems: Sequence[str], keys: list[Keys], numeric: Sequence[int]
) -> dict[int, int]:
    """Rewrite `keys` for phrases round the numerals and months at `numeric`; return each one's first and last token."""
    words = grammar()
    phrases: dict[int, int] = {}
    end = 0
    for start in _phrase_starts(tokens, stems, numeric):
        if start < end:
            continue
        if (weekday := "".join(tokens[start : start + 2])) in words.weekdays:  # Persian counts them: "سه شنبه"
            key, end = words.same.get(weekday, weekday), start + 2
        elif time := _time_of_day(tokens, start):
            key, end = time
        elif number := _spelt_number(tokens, start):
            value, end = number
            key = number_key(value)
            month = None
            if 1 <= value <= 31 and value.is_integer():
                day = tokens[start]
                month = _month_beside(tokens, stems, end, 1, day) or _month_beside(tokens, stems, start - 1, -1, day)
            if month is not None:
                keys[month] = (words.months[stems[month]].name,)
                key = f"{keys[month][0]}-{value:.0f}"
            elif end == start + 1 and (tokens[start][0] in DIGIT or words.numerals[tokens[start]].ambiguous):
                continue
            if end < len(tokens) and tokens[start][0] in DIGIT and tokens[end] in words.ordinals:
                end += 1
        else:
            continue
        keys[start:end] = [(key,), *[()] * (end - start - 1)]
        phrases[start] = end - 1
    return phrases
