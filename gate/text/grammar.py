"""The small words of every supported language, merged, so that a word reads the same in any text."""

from functools import cache
from typing import Any, NamedTuple

from gate.system.cache import cached, file_bytes
from gate.system.shipped import shipped
from gate.text.fold import fold

LANGUAGES = ("en", "tr", "fa")
_SIGNS = {"under": "<", "over": ">", "about": "<>"}


class Numeral(NamedTuple):
    value: int
    language: str
    is_scale: bool  # multiplies what stands before it
    ambiguous: bool  # also an ordinary word, so it counts only within a longer number or a date


class Month(NamedTuple):
    name: str  # the same in every language
    language: str
    ambiguous: bool


class Grammar(NamedTuple):
    stop: frozenset[str]
    subjects: frozenset[str]
    owner: frozenset[str]
    units: frozenset[str]
    others: frozenset[str]
    auxiliaries: frozenset[str]
    linking_verbs: frozenset[str]
    conjunctions: frozenset[str]
    inflections: frozenset[str]
    weekdays: frozenset[str]
    number_joiners: frozenset[str]
    ordinals: frozenset[str]
    date_joiners: frozenset[str]
    half: frozenset[str]
    one_part: frozenset[str]
    ratio_joiners: frozenset[str]
    stop_languages: dict[str, str]  # empty for a word of two languages
    hedges_before: dict[str, str]  # "<" if the true amount is less, ">" if it is more, or both
    hedges_after: dict[str, str]
    denominators: dict[str, tuple[int, int]]  # its value, and where its numerator stands: -1, 1, or 0 for none
    same: dict[str, str]
    contractions: dict[str, list[str]]
    hours: dict[str, int]
    numerals: dict[str, Numeral]
    months: dict[str, Month]
    endings: str  # a regex for what Turkish and Persian add to a root


_WORD_LISTS = [name for name, kind in Grammar.__annotations__.items() if kind == frozenset[str]]


def read_language(language: str) -> dict[str, Any]:
    import tomllib

    with open(shipped("patterns", "words", f"{language}.toml"), "rb") as file:
        return tomllib.load(file)


def month_name(number: int, *, solar: bool = False) -> str:
    return f"@{'s' if solar else 'm'}{number}"


def _marked(words: str) -> list[tuple[str, bool]]:
    return [(word.rstrip("?"), word.endswith("?")) for word in fold(words).split()]


def _merge_languages() -> dict[str, Any]:
    merged: dict[str, Any] = {name: [] for name in (*_WORD_LISTS, "endings")}
    merged |= {"same": {}, "contractions": {}, "hours": {}, "numerals": {}, "months": {}}
    merged |= {"stop_languages": {}, "hedges_before": {}, "hedges_after": {}, "denominators": {}}
    for language in LANGUAGES:
        data = read_language(language)
        for name in _WORD_LISTS:
            merged[name] += fold(data.get(name, "")).split()
        merged["endings"] += [data[name] for name in ("noun_endings", "verb_endings") if name in data]
        merged["hours"] |= data.get("hours", {})
        for first, *others in map(str.split, fold(data["same"]).splitlines()):
            merged["same"] |= dict.fromkeys(others, first)
        for short, *full in map(str.split, data.get("contractions", "").splitlines()):
            merged["contractions"][short] = full
        for word in set(fold(data["stop"]).split()):
            merged["stop_languages"][word] = "" if word in merged["stop_languages"] else language
        for name in ("hedges_before", "hedges_after"):
            for direction, words in data.get(name, {}).items():
                merged[name] |= dict.fromkeys(fold(words).split(), _SIGNS[direction])
        for name, side in (("fractions", 0), ("denominators", 1 if data.get("numerator_follows") else -1)):
            for value, words in data[name].items():
                merged["denominators"] |= dict.fromkeys(fold(words).split(), (int(value), side))
        for name in ("numbers", "scales"):
            for value, words in data[name].items():
                for word, ambiguous in _marked(words):
                    merged["numerals"][word] = (int(value), language, name == "scales", ambiguous)
        for name in ("months", "solar_months"):
            for number, words in enumerate(data.get(name, ()), 1):
                for word, ambiguous in _marked(words):
                    merged["months"][word] = (month_name(number, solar=name != "months"), language, ambiguous)
    return merged


@cache
def grammar() -> Grammar:
    sources = file_bytes([__file__, *(shipped("patterns", "words", f"{language}.toml") for language in LANGUAGES)])
    data = cached("grammar", sources, _merge_languages)
    data |= {name: frozenset(data[name]) for name in _WORD_LISTS}
    data["numerals"] = {word: Numeral(*row) for word, row in data["numerals"].items()}
    data["months"] = {word: Month(*row) for word, row in data["months"].items()}
    data["endings"] = "|".join(data["endings"])
    return Grammar(**data)
