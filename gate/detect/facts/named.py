"""Find a fact by one of its names together with one of its figures, where its other words are of no help.

They are of none in a translation, and of little where even the amount is put in other words.
"""

from collections.abc import Iterator

from gate.detect.facts.profile import Profile, foreign_key, is_telling_figure
from gate.detect.facts.routes import Sighting
from gate.detect.terms.scripts import sound_alike
from gate.text.grammar import LANGUAGES, grammar
from gate.text.languages import language_of
from gate.text.numbers import is_number
from gate.text.words import Passage, weight

_REACH = 20  # words between a name and a figure
_SHORTEST_NAME = 4  # letters, in the other script; shorter words sound alike by chance


def foreign_figures(passage: Passage) -> Iterator[tuple[int, str]]:
    """Yield the positions of a draft's figures, each with its keys for facts in the languages of other sentences."""
    sentence, others = range(0), []
    for at in passage.numeric:
        for key in filter(is_telling_figure, passage.keys[at]):
            if at not in sentence:
                sentence = passage.sentence_around(at)
                language = language_of(passage.words[sentence.start : sentence.stop])
                others = [other for other in LANGUAGES if other != language]
            for other in others:
                yield at, foreign_key(other, key)


def _counts_other_things(profile: Profile, passage: Passage, at: int) -> bool:
    """Return whether it is like "eighty million parcels" or "a fifth of the towels", which retell no price."""
    for following in range(passage.last_of(at) + 1, len(passage.words)):
        word, stem = passage.words[following], passage.stems[following]
        if word not in ("of", "the"):
            is_plural = bool(passage.keys[following]) and word.endswith("s") and not stem.endswith("s")
            return is_plural and stem not in profile.weights and stem not in grammar().units
    return False


def retold_keys(profile: Profile, passage: Passage) -> set[str]:
    """Return the keys under which the passage retells figures that it does not have as they are."""
    return {
        key
        for key, anchor, _ in profile.retold
        if key in passage.key_set
        and anchor not in passage.key_set
        and not all(is_number(key) and _counts_other_things(profile, passage, at) for at in passage.positions[key])
    }


def _name_at(profile: Profile, passage: Passage, at: int) -> str | None:
    """Return the fact's name that this word is, in either script. Persian has no capitals, so any word may be one."""
    word = passage.words[at]
    if not passage.keys[at]:
        return None
    if passage.keys[at][0] in profile.names:
        return passage.keys[at][0]
    if len(word) < _SHORTEST_NAME or (word.isascii() and not passage.is_capitalised(at)):
        return None
    in_other_script = (name for name in profile.names if name.isascii() != word.isascii())
    return next((name for name in in_other_script if sound_alike(word, profile.forms[name])), None)


def _with_name(
    profile: Profile, passage: Passage, figure: int, names: list[tuple[int, str]], worth: float
) -> Iterator[Sighting]:
    if names:
        at, name = min(names, key=lambda found: abs(found[0] - figure))
        yield Sighting("anchors", min(at, figure), max(at, figure), weight(name) + worth, False)


def _near(passage: Passage, at: int) -> range:
    return range(max(0, at - _REACH), min(len(passage.words), at + _REACH + 1))


def translated(profile: Profile, passage: Passage) -> Iterator[Sighting]:
    for key in filter(passage.key_set.__contains__, profile.foreign):
        for figure in passage.positions[key]:
            names = [(at, name) for at in _near(passage, figure) if (name := _name_at(profile, passage, at))]
            yield from _with_name(profile, passage, figure, names, weight(key.partition(" ")[2]))


def named_amount(profile: Profile, passage: Passage) -> Iterator[Sighting]:
    """In the fact's own language the name must be rare, and the figure an amount."""
    rare = list(filter(passage.key_set.__contains__, profile.rare_names))
    for key, worth in profile.amounts if rare else ():
        for figure in passage.positions.get(key, ()):
            if not _counts_other_things(profile, passage, figure):
                sentence = passage.sentence_around(figure, _REACH)
                names = [(at, name) for name in rare for at in passage.positions[name] if at in sentence]
                yield from _with_name(profile, passage, figure, names, worth)
