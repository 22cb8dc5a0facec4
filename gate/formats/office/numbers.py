"""Show a cell's value as its number format does, since `"LRK-"000` turns 204 into an id."""

import math
import operator
import re
from datetime import date, timedelta

BUILT_IN_FORMATS = {9: "0%", 10: "0.00%", **dict.fromkeys((14, 15, 16, 17, 22), "d")}
_TOKEN = re.compile(r'"[^"]*+"|\[[^\[\]]*+\]|[\\_*].|(?i:general)|.', re.DOTALL)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?\d++(?:\.\d++)?)\]")
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_DIGITS = {"0": "0", "#": "", "?": " "}  # and what each shows where the number has no digit
_LONGEST = 1000  # Excel allows 255 characters


class NumberFormat:
    def __init__(self, code: str = "") -> None:
        tokens = _TOKEN.findall(code[:_LONGEST])
        self._sections: list[list[str]] = [[]]
        for token in tokens:
            if token == ";":
                self._sections.append([])
            else:
                self._sections[-1].append(token)
        self.quoted = " ".join(token.strip('"') for token in tokens if token.startswith('"'))
        bare = {token.lower() for token in tokens}
        self._is_percentage = "%" in bare
        self._is_date = not self._is_percentage and bool(bare & {"d", "y"})
        is_decorated = any(_literal(token).strip() for token in tokens) or "00" in code.partition(".")[0]
        self._adds_text = is_decorated and not bare & {"d", "y", "h", "m", "s", "e"}  # times and powers of ten

    def plain(self, value: str, epoch: date) -> str:
        """Return a number as a date, a percentage or itself."""
        try:
            if self._is_date:
                return (epoch + timedelta(days=float(value))).isoformat()
            # The last digits of 0.1 + 0.2 are noise, and long enough to pass for a card number.
            if self._is_percentage:
                return f"{float(value) * 100:.10g}%"
            return f"{float(value):.12g}" if "." in value else value
        except (ValueError, OverflowError):
            return value

    def around_text(self, text: str) -> str:
        """Return a text amid the format's own, or "" if the format adds none."""
        section = self._sections[-1]
        if "@" not in section or not "".join(map(_literal, section)).strip():
            return ""
        at = section.index("@")
        return "".join([*map(_literal, section[:at]), text, *map(_literal, section[at + 1 :])])

    def around_number(self, value: str) -> str:
        """Return a number amid the format's own text and zeros, or "" if the format adds none."""
        try:
            number = float(value) if self._adds_text else math.nan
        except ValueError:
            return ""
        section = self._section_for(number)
        number *= 100 if "%" in section else 1
        if not math.isfinite(number):
            return ""
        sign = "-" if number < 0 and section is self._sections[0] else ""
        return sign + _fill(section, abs(number)).strip()

    def _section_for(self, number: float) -> list[str]:
        """Without conditions, the sections are for positive numbers, negative ones and zero."""
        sections = [section for section in self._sections[:3] if "@" not in section] or self._sections
        defaults = (number > 0 or (number == 0 and len(sections) == 2), number < 0)
        for section, applies in zip(sections[:-1], defaults, strict=False):
            if condition := next(filter(None, map(_CONDITION.fullmatch, section)), None):
                applies = _COMPARISONS[condition[1]](number, float(condition[2]))
            if applies:
                return section
        return sections[-1]


def _fill(section: list[str], number: float) -> str:
    point = section.index(".") if "." in section else len(section)
    places = [at for at, token in enumerate(section) if token in _DIGITS]
    whole_places, decimal_places = [at for at in places if at < point], [at for at in places if at > point]
    shown = [f"{number:.12g}" if token.lower() in ("general", "@") else _literal(token) for token in section]
    if not places:
        return "".join(shown)
    commas = [at for at, token in enumerate(section) if token == "," and at > places[0]]
    number *= 0.001 ** sum(at > places[-1] for at in commas)
    grouping = "," if any(at < places[-1] for at in commas) else ""
    whole, _, decimals = f"{number:{grouping}.{len(decimal_places)}f}".partition(".")
    whole = whole.lstrip("0")
    for at in reversed(whole_places):  # the first place takes all the digits that are left
        size = len(whole) if at == whole_places[0] else 1
        shown[at], whole = whole[-size:] or _DIGITS[section[at]], whole[:-size]
    for index, at in enumerate(decimal_places):
        shown[at] = decimals.rstrip("0")[index : index + 1] or _DIGITS[section[at]]
    if point < len(section):
        shown[point] = f"{whole}."
    return "".join(shown)


def _literal(token: str) -> str:
    """Return the text that a token shows whatever the value is."""
    if token.startswith("[$"):  # a currency, and then a locale
        return token[2:-1].partition("-")[0]
    if token.startswith(("_", "*")):
        return " "
    if token.startswith("[") or token.lower() in ("general", "@", ".", ",", *_DIGITS):
        return ""
    return token[1:] if token.startswith("\\") else token.strip('"')
