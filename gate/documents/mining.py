"""Guess which words of a text are codenames, and which shapes its identifiers have."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from gate.detect.documents.names import is_public_label
from gate.detect.documents.words import pattern, stems
from gate.text.fold import Folded, fold
from gate.text.grammar import grammar
from gate.text.stems import rarity, stem

_WORD = re.compile(r"(?<![\w@/.-])[^\W\d_][^\W_]*(?![\w@]|[-/.]\w)")
_IDENTIFIER = re.compile(
    r"(?<![\w-])([A-Z][A-Z0-9]{0,9}(?:[-_][A-Z]{1,10})*[-_]|[A-Z]{2,6})(\d{1,8})((?:-\d{1,8})*)(?![\w-])"
)
_RARE = 4.0
_LONGEST_NAME = 3
_LEAST_SCORE = 3
_WEIGHTS = {"used as a thing": 2, "person": -3}


@dataclass
class Candidate:
    """A name or a shape, with what speaks for it."""

    count: int = 0
    files: set[str] = field(default_factory=set)
    contexts: Counter[str] = field(default_factory=Counter)
    signs: Counter[str] = field(default_factory=Counter)
    examples: set[str] = field(default_factory=set)

    def note(self, example: str, file: str, context: str, signs: Iterable[str] = ()) -> None:
        self.count += 1
        self.files.add(file)
        self.contexts[context] += 1
        self.signs.update(signs)
        self.examples.add(example)


class Mine:
    def __init__(self) -> None:
        self._names: dict[str, Candidate] = {}
        self._shapes: dict[tuple[str, int], Candidate] = {}
        self._lower_case: set[str] = set()

    def add(self, text: str, file: str, context: str) -> None:
        self._lower_case.update(word for word in _WORD.findall(text) if word.islower())
        for line in text.splitlines():
            for name, signs in _names_in(line):
                self._names.setdefault(name, Candidate()).note(name, file, context, signs)
        for found in _IDENTIFIER.finditer(Folded(text).text):
            if not is_public_label(found[0]) and (found[1][-1] in "-_" or len(found[2]) > 2):
                self._shapes.setdefault((found[1], found[3].count("-")), Candidate()).note(found[0], file, context)

    def names(self) -> list[tuple[str, Candidate]]:
        """Return the likely codenames, likeliest first."""
        scores = {name: self._score(name, found) for name, found in self._names.items()}
        likely = [(name, found) for name, found in self._names.items() if scores[name] >= _LEAST_SCORE]
        return sorted(likely, key=lambda row: (-scores[row[0]], row[0]))

    def shapes(self) -> list[tuple[str, Candidate]]:
        """Return a regex for each family of identifiers, commonest first."""
        shapes = []
        for (prefix, groups), found in self._shapes.items():
            numbers = [example.removeprefix(prefix).split("-") for example in found.examples]
            if len(numbers) > 1 or (len(prefix) > 2 and len(numbers[0][0]) > 2):
                widths = [[len(number[at]) for number in numbers] for at in range(groups + 1)]
                # One digit more than was seen, for the numbers that have yet to be given out.
                digits = "-".join(rf"\d{{{min(seen)},{max(seen) + 1}}}" for seen in widths)
                shapes.append((rf"\b{prefix}{digits}\b", found))
        return sorted(shapes, key=lambda row: (-len(row[1].examples), row[0]))

    def _score(self, name: str, found: Candidate) -> float:
        is_everyday = " " not in name and name.lower() in self._lower_case
        if "introduced" in found.signs and (not is_everyday or 4 * found.signs["introduced"] >= found.count):
            return 10 + min(found.count, 5)
        is_unusual = not is_ordinary(name)
        if "mid-sentence" not in found.signs and not (found.count > 1 and is_unusual):
            return 0
        score = min(found.count, 3) + sum(_WEIGHTS.get(sign, 0) for sign in found.signs)
        score += sum([len(found.files) > 1, is_unusual])
        return score - 3 if is_everyday else score


def is_ordinary(name: str) -> bool:
    """Return whether the name is a word that people also use in its everyday sense."""
    return " " not in name and rarity(stem(fold(name))) < _RARE and not re.search(r"[a-z][A-Z]", name)


def _could_be_name(word: str) -> bool:
    lower, words = fold(word), grammar()
    is_common = lower in words.stop or lower in words.weekdays or lower in words.months
    return word[0].isupper() and len(word) > 2 and not is_common and not is_public_label(word)


def _names_in(line: str) -> Iterator[tuple[str, list[str]]]:
    runs: list[list[re.Match[str]]] = []
    for word in _WORD.finditer(line):
        if _could_be_name(word[0]) and not pattern("suggest", "before").search(fold(word[0]) + " "):
            if runs and line[runs[-1][-1].end() : word.start()] == " ":
                runs[-1].append(word)
            else:
                runs.append([word])
    for run in runs:
        start, end = run[0].start(), run[-1].end()
        name, before, after = line[start:end], fold(line[max(0, start - 60) : start]), fold(line[end : end + 40])
        generic = stems("names", "generic") | stems("names", "kinds") | stems("stock", "office")
        signs = {
            "introduced": pattern("suggest", "before").search(before),
            "used as a thing": pattern("suggest", "after").match(after),
            "person": pattern("suggest", "person_before").search(before)
            or pattern("suggest", "person_after").match(after),
            "mid-sentence": re.search(r"[^\W\d_],? [*_\"'(]{0,2}$", before),
        }
        is_acronym = name.isupper() and len(name) < 5
        is_generic = all(stem(fold(word[0])) in generic for word in run)
        if len(run) <= _LONGEST_NAME and not is_generic and (signs["introduced"] or not is_acronym):
            yield name, [sign for sign, found in signs.items() if found]
    # Persian has no capitals, so there only a cue or a quotation after one marks a name.
    for found in pattern("suggest", "caseless").finditer(line):
        yield found[1] or found[2], ["introduced"]
