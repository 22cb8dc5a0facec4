"""Tell which terms a line of a list means, with its bullets, quotes, remarks and separators.

Where a line may be one term or something else, both readings are kept, and the caller says so.
"""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from gate.policy.schema import LONGEST_TERM
from gate.system.csv_tables import BOOLEANS
from gate.text.fold import fold
from gate.text.squeeze import squeeze

_SIGN = r"[\u2190-\u2bff\U0001f000-\U0001faff\ufe0f\u200d]"  # arrows, shapes, ticks and emoji
_MARKER = re.compile(
    r"(?:(?:[-*+>–—]++|\(?\d{1,4}(?:\.\d{1,3})*+[.)]|\(?[a-z]\)|\(?[ivx]{2,4}[.)]|\[(?:[ xX]|\d{1,4})\])\s++"
    r"|[•◦▪▫■□●○‣⁃·∙►▶➢➤→✓✔☐☑・\uf000-\uf0ff]\s*+"
    rf"|{_SIGN}++\s++(?=\S))++"
)
# These may be part of the name: `-ism`, `3.Liga`, `J. Voss`. Word's second level of bullets is the letter o.
_TIGHT_MARKER = re.compile(r"(?:[-*–—]|\d{1,3}[.)、]|\d{1,3} ?[-–:] |[a-z]\. |o )(?=[^\W\d])")
_BARE_NUMBER = re.compile(r"(?:\d{1,3}\.)*+(\d{1,4}) ++(?=[^\W\d])")
_QUOTED = r"""(?:"[^"]++"|'.+?'|[“„][^“”]++[”“]|‘.+?’|«[^»]++»|「[^」]++」|`[^`]++`)"""
_SEPARATOR = r"[\t;|،؛，、；]|(?<!\d),|,(?!\d{3}\b)|(?<=\s)[/•·]\s"
# Spaces that part names: aligned columns, those between quoted names, and those before an item's number.
_GAP = re.compile(r"""(?<=[\w)]) {3,}+(?=\w)|(?<=\S["”»]) ++(?=["“«]\S)|(?<=[^\W\d]) ++\d{1,2}[.)] (?=[^\W\d])""")
_COMMENT = r"\s(?:(?:#++|//)(?:\s|$)|<!--|/\*\s)"
_CELL = re.compile(
    rf" *+(?P<cell>{_QUOTED}(?= *+(?:{_SEPARATOR}|$)|\s++(?:#|//))|(?:(?!{_SEPARATOR}|{_COMMENT}).)*+) *+"
)
_CELL_END = re.compile(_SEPARATOR)
_REMARK = re.compile(
    r"\s(?:[-–—=]{1,2}>?\s|#(?=[^\W\d]))|(?<=\w)(?:[-–:]\s|[—：])|:\s|→"
    r"|(?:(?<=\s)|(?<=[^\W\d]{3}))[(\[（](?=[^()\[\]]*+[)\]）](?:$|:|\s[-–—]))"
)
_LABEL = re.compile(r"(?i)(?:(?:code ?)?name|term|match|project|client|customer|alias)(?:e?s)? *+[:=] *+(?=\S)")
_ALIAS = re.compile(r"(?i)[\s(]\(?(?:a\.?k\.?a\.?|also known as|formerly|alias):? ++([^()]++)\)?$")
_WRAPPED = re.compile(r"(\*{1,3})([^*]++)\1|\[\[([^\[\]]++)\]\]|\[([^\[\]]++)\]\([^()\s]*+\)|\\b(.+)\\b")
# A wildcard, a footnote, a doubt, a trade mark or a tick.
_TRAILING_MARK = re.compile(rf"(?<=\w)(?:[*?†‡…™℠®©\s]|{_SIGN})++$")
_NAME_ENDING = re.compile(r"(?i)(?:inc|ltd|llc|llp|plc|corp|co|gmbh|ag|s\.?a|a\.?ş|b\.?v|jr|sr|ph\.?d|the)\.?")


class Reading(NamedTuple):
    terms: list[str]
    is_ambiguous: bool = False


def are_numbered(lines: Iterable[str]) -> bool:
    """A bare number is part of a name, as in `7 Bridges`, unless the next line counts on from it."""
    numbers = (_BARE_NUMBER.match(line) for line in lines)
    return any(one and other and int(other[1]) == int(one[1]) + 1 for one, other in pairwise(numbers))


def terms_in(line: str, *, is_numbered: bool = False) -> Reading:
    if is_numbered and (number := _BARE_NUMBER.match(line)):
        return Reading([*terms_in(line[number.end() :]).terms, line], is_ambiguous=True)
    if re.fullmatch(r"(?!_|o )\w++(?:  ?\w++)*+", line):
        return Reading([line])
    bare = line[marker.end() :] if (marker := _MARKER.match(line)) else line
    if re.fullmatch(rf"\[\s*+{_QUOTED}.*\]", bare):
        bare = bare[1:-1]
    cells = _cells(_GAP.sub("\t", bare))
    if len(cells) > 1 and all(_NAME_ENDING.fullmatch(cell) for cell in cells[1:]):
        cells = [bare]
    is_several = len(cells) > 1
    terms = [term for cell in cells for term in _readings(cell, is_among_others=is_several)]
    terms = [term for term in terms if says_something(term) and not (is_several and _is_filler(term))]
    is_ambiguous = (
        len(terms) > 1 if all(re.fullmatch(_QUOTED, cell) is None for cell in cells) else len(terms) > len(cells)
    )
    if not _stands_for(terms, line) and says_something(line) and (len(line) <= LONGEST_TERM or not terms):
        terms.append(line)
    return Reading(list(dict.fromkeys(terms)), is_ambiguous)


def _stands_for(terms: list[str], line: str) -> bool:
    """Return whether one plain name is found wherever the whole line would be, which then needs no entry."""
    is_one_name = len(terms) == 1 and re.fullmatch(r"[^\W\d_]\w*+(?:[ -]\w++)*+", terms[0]) is not None
    return (
        is_one_name and not any(char.isalpha() for char in line.replace(terms[0], "", 1)) and not terms[0][-1].isdigit()
    )


def says_something(text: str) -> bool:
    return bool(squeeze(fold(text)))


def _cells(line: str) -> list[str]:
    """Cut at the separators outside quotes, and stop at a comment."""
    cells, position = [], 0
    while found := _CELL.match(line, position):
        cells.append(found["cell"].strip())
        separator = _CELL_END.match(line, found.end())
        if separator is None or re.compile(_COMMENT).match(line, found.end()):
            break
        position = separator.end()
    return [cell for cell in cells if cell]


def _readings(cell: str, *, is_among_others: bool) -> list[str]:
    if re.fullmatch(_QUOTED, cell):
        return [_unwrapped(cell)]
    readings = [_unwrapped(cell)]
    if prefix := _TIGHT_MARKER.match(cell) or _LABEL.match(cell):
        cell = cell[prefix.end() :]
        readings.append(_unwrapped(cell))
    if alias := _ALIAS.search(cell):
        cell = cell[: alias.start()]
        readings += [_unwrapped(alias[1]), _unwrapped(cell)]
    if remark := _REMARK.search(cell):
        readings.append(_unwrapped(cell[: remark.start()]))
        if is_among_others and remark[0][0] == ":":  # `Projects: Atlas, Orla`
            readings.append(_unwrapped(cell[remark.end() :]))
    if is_among_others and (conjunction := re.match(r"(?:and|or|&) ", cell)):
        readings.append(cell[conjunction.end() :])
    readings += [_TRAILING_MARK.sub("", reading) for reading in readings]
    return list(dict.fromkeys(readings))


def _unwrapped(text: str) -> str:
    text = text.strip()
    if wrapped := _WRAPPED.fullmatch(text):
        text = next(inner for inner in wrapped.groups()[1:] if inner)
    return text[1:-1].strip() if re.fullmatch(_QUOTED, text) else text


def _is_filler(cell: str) -> bool:
    """As terms, a row's number, its ticks and a company's `Ltd` would stop nearly every draft."""
    is_short = len(cell) < (2 if cell.isalpha() else 4) and cell.isascii() and not (len(cell) > 1 and cell[0].isalpha())
    return is_short or cell.lower() in BOOLEANS or _NAME_ENDING.fullmatch(cell) is not None
