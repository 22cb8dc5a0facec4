"""Find near spellings of terms: a word with one slip, or a name in the other script.

The work follows the draft. Each distinct word is asked once whether it is rare and near a word of some term. A slip is
then mended in a copy of its surroundings and given to the exact search, so that all the rules of a term hold for it.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import filterfalse
from typing import NamedTuple

from gate.detect.scanner import Scanner
from gate.detect.terms.find import Term, TermSet, cause_of
from gate.detect.terms.scripts import PERSIAN, skeleton, sound_alike
from gate.detect.terms.slips import Vocabulary, corrected
from gate.match import Match
from gate.text.edges import is_clear_edge, is_identifier_edge
from gate.text.fold import Folded, fold
from gate.text.letters import is_spaceless
from gate.text.spans import Spans
from gate.text.stems import HEAVIEST, english_stem, rarity, stem

_SLIP = "looks like a misspelling of a protected term; if it is one, {reader} may not have it"
_OTHER_SCRIPT = "looks like a protected term in another script; if it is one, {reader} may not have it"
_STRENGTH = 0.5

# In letters. A short name has too many innocent neighbours.
_SHORTEST_WORD, _LONGEST_WORD = 4, 40
_SHORTEST_TERM = 6
_FEWEST_CONSONANTS = 4
# The least rarity of what is written. The other words of a longer term vouch for it, and so does a change of script.
_RARE_ALONE, _RARE_IN_PHRASE, _RARE_IN_OTHER_SCRIPT = HEAVIEST, 4.0, 2.9
_EVERYDAY = 3.5

_BLOCK = 1 << 14
_REMEMBERED = 1 << 17
_SLACK = 32  # for separators and an ending, beyond the longest spelling
_ONLY_LETTERS = bytes(byte if chr(byte).isalpha() or byte > 0x7F else 0x20 for byte in range(256))
_LETTERS = re.compile(r"[^\W\d_]+")
_REST_OF_WORD = re.compile(rf"[^\W\d_]{{0,{_LONGEST_WORD}}}")
# Left as strings, for `re` to compile when a draft first needs them.
_INNER_CAPITAL = "[A-Z](?:(?<=[a-z].)|(?<=[A-Z].)(?=[a-z]))"
_JOINT = r"[ \t_-]*\r?\n?[ \t>]*"


class _Name(NamedTuple):
    """A spelling whose word at `place` can be recognised in the other script."""

    term: Term
    spelling: str
    words: Sequence[str]
    place: int


class _Suspect(NamedTuple):
    written: str
    corrections: Sequence[str]
    names: Sequence[_Name]


class NearSpellings:
    def __init__(self, terms: TermSet, scanner: Scanner) -> None:
        self._terms, self._scanner = terms, scanner
        self._spellings = [spelling for term in terms.terms if term.typos for spelling in term.spellings]
        self._cleared: set[bytes] = set()  # runs of letters that are near no term, in no order
        self._suspects: dict[bytes, list[_Suspect]] = {}  # and the others
        self._names: dict[bool, dict[str, list[_Name]]] = {}

    def prepare(self) -> None:
        self._vocabulary.prepare()

    def find(self, text: Folded, exact: Sequence[Match], *, is_code: bool = False) -> list[Match]:
        found: dict[Match, None] = {}
        taken = None
        for start, end, suspect in self._occurrences(text):
            taken = taken or Spans(match[:2] for match in exact)
            if not any(taken.overlapping(*text.span(start, end))):
                for word in suspect.corrections:
                    found.update(dict.fromkeys(self._slips(text, start, end, word, is_code)))
                for name in suspect.names:
                    found.update(dict.fromkeys(self._transliterations(text, start, end, name)))
        return list(found)

    def _occurrences(self, text: Folded) -> Iterator[tuple[int, int, _Suspect]]:
        cased, stop = text.text, 0
        while stop < len(cased):
            base, rest = stop, _REST_OF_WORD.match(cased, stop + _BLOCK)
            stop = rest.end() if rest else len(cased)
            runs = cased[base:stop].encode("utf-8", "replace").translate(_ONLY_LETTERS).split()
            unsettled = set(filterfalse(self._cleared.__contains__, runs))
            here = {suspect.written: suspect for run in unsettled for suspect in self._suspects_in(run)}
            for written, suspect in sorted(here.items()):
                start = cased.find(written, base, stop)
                while start >= 0:
                    if _is_edge(text, start) and _is_edge(text, start + len(written)):
                        yield start, start + len(written), suspect
                    start = cased.find(written, start + 1, stop)

    def _suspects_in(self, run: bytes) -> list[_Suspect]:
        if found := self._suspects.get(run):
            return found
        words = _LETTERS.findall(_spaced(run.decode())) if len(run) >= _SHORTEST_WORD else []
        found = [suspect for word in words if (suspect := self._suspect(word))]
        if len(self._cleared) + len(self._suspects) >= _REMEMBERED:
            self._cleared.clear()
            self._suspects.clear()
        if len(run) > _LONGEST_WORD:
            return found
        if found:
            self._suspects[run] = found
        else:
            self._cleared.add(run)
        return found

    def _suspect(self, written: str) -> _Suspect | None:
        word = written.lower()
        if not _SHORTEST_WORD <= len(word) <= _LONGEST_WORD or is_spaceless(word[0]) or word in self._terms.keys:
            return None
        # The English stem is the cheaper question, and settles most words.
        rare = rarity(english_stem(word))
        if rare < _RARE_IN_OTHER_SCRIPT:
            return None
        names = self._names_like(word)
        corrections = self._corrections(word) if rare >= _RARE_IN_PHRASE else []
        if not names and not corrections:
            return None
        rare = rarity(stem(word))
        if rare < (_RARE_IN_OTHER_SCRIPT if names else _RARE_IN_PHRASE):
            return None
        return _Suspect(written, corrections, names)

    def _corrections(self, word: str) -> list[str]:
        found = self._vocabulary.one_slip_from(word)
        if word.endswith("s"):
            found |= {f"{singular}s" for singular in self._vocabulary.one_slip_from(word[:-1])}
        return sorted(found)

    def _slips(self, text: Folded, start: int, end: int, word: str, is_code: bool) -> Iterator[Match]:
        """Yield the terms that stand here once `word` takes the place of this span."""
        left, right = max(0, start - self._reach), end + self._reach
        before, written, after = text.text[left:start], text.text[start:end], text.text[end:right]
        mended = Folded(before + corrected(written, word) + after)
        growth = len(word) - len(written)
        for term, match in self._terms.owned_matches(mended, self._terms.hits(mended, self._scanner)):
            first, last = left + match.start, left + match.end - growth
            if not term.typos or first > start or last < end or match.key is None:
                continue
            is_slip = _is_likely_slip(written, word, match.key, is_code)
            if is_slip and not self._is_excused(text, start, end, term):
                yield _near_match(text.span(first, last), term, match.key, _SLIP)

    def _transliterations(self, text: Folded, start: int, end: int, name: _Name) -> Iterator[Match]:
        for word in name.words[name.place + 1 :]:
            following = _LETTERS.search(text.lower, end, end + _LONGEST_WORD)
            if not following or not _continues(text.lower[end : following.start()], following[0], word):
                return
            end = following.end()
        for word in reversed(name.words[: name.place]):
            earlier = list(_LETTERS.finditer(text.lower, max(0, start - _LONGEST_WORD), start))
            if not earlier or not _continues(text.lower[earlier[-1].end() : start], earlier[-1][0], word):
                return
            start = earlier[-1].start()
        if not self._is_excused(text, start, end, name.term):
            yield _near_match(text.span(start, end), name.term, name.spelling, _OTHER_SCRIPT)

    def _is_excused(self, text: Folded, start: int, end: int, term: Term) -> bool:
        """`unless` may name the near spelling itself, as in "Kestral Systems"."""
        if not term.unless:
            return False
        left = max(0, start - self._reach)
        around = Folded(text.text[left : end + self._reach])
        phrases = self._terms.innocent_spans(around, self._terms.hits(around, self._scanner), term)
        return phrases.covers(start - left, end - left)

    def _names_like(self, word: str) -> list[_Name]:
        is_latin = word.isascii()
        if not is_latin and not PERSIAN.match(word):
            return []
        if is_latin not in self._names:
            is_same_script = is_latin and "".join(self._spellings).isascii()
            self._names[is_latin] = {} if is_same_script else _names_by_skeleton(self._terms.terms, latin=not is_latin)
        index = self._names[is_latin]
        names = index.get(skeleton(word), ()) if index else ()
        return [name for name in names if sound_alike(word, name.words[name.place])]

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        """Each word of each term, and each term run together."""
        spaced = _spaced(Folded(" ".join(self._spellings)).text).lower()
        return Vocabulary({*spaced.encode().translate(_ONLY_LETTERS).decode().split(), *self._terms.keys})

    @cached_property
    def _reach(self) -> int:
        return self._terms.longest() + _SLACK


def _spaced(cased: str) -> str:
    """Write `getBlueHeron` as three words."""
    return cased if cased.islower() or cased.istitle() else re.sub(_INNER_CAPITAL, r" \g<0>", cased)


def _is_edge(text: Folded, position: int) -> bool:
    return is_clear_edge(text, position) or is_identifier_edge(text.text, position)


def _is_likely_slip(written: str, word: str, spelling: str, is_code: bool) -> bool:
    """`written` stands where the term has `word`. The other words of a longer term vouch for it."""
    lower, letters = written.lower(), sum(map(str.isalpha, spelling))
    rare = min(rarity(stem(lower)), rarity(english_stem(lower)))
    if letters > len(word):
        return letters > _SHORTEST_TERM and rare >= _RARE_IN_PHRASE
    if rare < _RARE_ALONE or min(letters, len(lower)) < _SHORTEST_TERM:
        return False
    is_swap = sorted(lower) == sorted(word)
    # A word that starts differently is seldom a slip: "Calpine" is not "Alpine".
    if lower[0] != word[0] and not is_swap:
        return False
    # In a short word, a changed letter often makes somebody's surname.
    is_changed = len(lower) == len(word) and not is_swap
    if letters == _SHORTEST_TERM and (is_changed or is_code or letters < len(word)):
        return False
    # "pieplines" is a slip in the everyday word, not in the name Pipeline.
    if written.islower() and not spelling.islower() and _is_everyday(word):
        return False
    return not (is_code and _is_run_together(lower))


def _is_everyday(word: str) -> bool:
    return rarity(english_stem(word)) <= _EVERYDAY


def _is_run_together(word: str) -> bool:
    """Code writes `getstate`, which is no slip in "gestate"."""
    return any(_is_everyday(word[:cut]) and _is_everyday(word[cut:]) for cut in range(2, len(word) - 1))


def _continues(gap: str, written: str, word: str) -> bool:
    return re.fullmatch(_JOINT, gap) is not None and sound_alike(written, word)


def _near_match(span: tuple[int, int], term: Term, spelling: str, message: str) -> Match:
    """The key is the term's, so that a reader who knows the term, or is allowed it, may have this too."""
    return Match(*span, cause_of(term, spelling)._replace(action="flag", message=message), _STRENGTH, key=spelling)


def _names_by_skeleton(terms: Sequence[Term], *, latin: bool) -> dict[str, list[_Name]]:
    """Index the spellings of one script by each of their words, and by all their words run together."""
    owned = [
        (term, spelling)
        for term in terms
        if term.typos
        for spelling in term.spellings
        if latin or not spelling.isascii()
    ]
    index: dict[str, list[_Name]] = {}
    for term, spelling in owned:
        words = fold(_spaced(spelling)).replace("-", " ").split()
        whole = "".join(words)
        in_script = whole.isascii() if latin else PERSIAN.match(whole)
        if not in_script or not whole.isalpha() or len(consonants := skeleton(whole)) < _FEWEST_CONSONANTS:
            continue
        index.setdefault(consonants, []).append(_Name(term, spelling, [whole], 0))
        for place, word in enumerate(words if len(words) > 1 else ()):
            index.setdefault(skeleton(word), []).append(_Name(term, spelling, words, place))
    return index
