"""Find where a text touches a sensitive topic, and whether it speaks of a person's own matter there."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import compress, count
from typing import Any, NamedTuple

from gate.system.cache import cached, file_bytes
from gate.system.memo import remembered
from gate.system.shipped import shipped
from gate.text.fold import Folded, fold
from gate.text.grammar import LANGUAGES, grammar
from gate.text.numbers import is_number
from gate.text.words import WORDS_VERSION, Passage, weight, whole

_MOST_SKIPPED = 2  # stop words or numbers inside a phrase: "hand in my notice"
_PERSON_REACH = 2  # anchors between a person and what is said of them
_LIGHTEST_NAME = 1.7
_MATTER_REACH = 15  # words on each side, for a detail to belong to a matter
_LEAST_PAY, _PAY_REACH = 1000, 8  # an amount, and the words on each side that may say it is earned


class TopicMention(NamedTuple):
    first: int
    last: int
    topic: str
    private: bool  # the words are private whoever they are about; others, only when they are someone's own
    kind: str  # a key that the phrases for one matter share ("laid off", "made redundant"), or empty


class Matter(NamedTuple):
    """A mention that is, or may be, someone's private matter."""

    mention: TopicMention
    personal: bool  # else it counts only in a sentence that names a fact's subject
    own: bool  # the writer's
    places: dict[str, int]  # where each anchor of its sentence stands


# A topic, whether the phrase is private, its kind, its stems, and the form of each word where only that form counts.
_Phrase = tuple[str, bool, str, list[str], list[str]]


class _Lexicon(NamedTuple):
    phrases: dict[str, list[_Phrase]]  # by rarest stem
    persons: frozenset[str]
    writer: frozenset[str]
    persons_after: frozenset[str]
    stand_ins: frozenset[str]
    times: frozenset[str]
    possessives: frozenset[str]
    possessives_after: frozenset[str]
    relatives: frozenset[str]
    impersonal_before: frozenset[str]
    possessive_ending: str
    person_ending: str
    owned_ending: str
    earns_before: str
    earns_after: str


_WORD_LISTS = [name for name, kind in _Lexicon.__annotations__.items() if kind == frozenset[str]]
_ENDINGS = [name for name, kind in _Lexicon.__annotations__.items() if kind is str]


def topic_key(topic: str, key: str) -> str:
    return f"{topic}:{key}"


def _parts(phrase: str) -> Iterator[tuple[str, str]]:
    for word in phrase.split():
        passage = whole(Folded(word))
        for stem, form in zip(passage.stems, passage.words, strict=True):
            yield stem, form if word.startswith("=") else ""


def _compile(sources: list[bytes]) -> dict[str, Any]:
    import tomllib

    languages = [tomllib.loads(source.decode()) for source in sources]
    lexicon: dict[str, Any] = {"phrases": {}}
    for name in _WORD_LISTS:
        lexicon[name] = [word for data in languages for word in fold(data.pop(name, "")).split()]
    lexicon["times"] += sorted(grammar().weekdays)
    for name in ("times", "relatives", "stand_ins"):
        lexicon[name] = [stem for stem, _ in _parts(" ".join(lexicon[name]))]
    for name in _ENDINGS:
        lexicon[name] = "|".join(data.pop(name) for data in languages if name in data)
    for topic, tiers in (item for data in languages for item in data.items()):
        lists = [(True, "", tiers["private"]), (False, "", tiers["owned"])]
        lists += [(True, topic_key(topic, f"={kind}"), phrases) for kind, phrases in tiers.get("kinds", {}).items()]
        for private, kind, phrases in lists:
            for phrase in phrases.split(","):
                stems, forms = zip(*_parts(phrase), strict=True)
                lexicon["phrases"].setdefault(max(stems, key=weight), []).append((topic, private, kind, stems, forms))
    return lexicon


@cache
def _lexicon() -> _Lexicon:
    sources = file_bytes(shipped("patterns", "topics", f"{language}.toml") for language in LANGUAGES)
    data = cached("topics", [WORDS_VERSION.encode(), *file_bytes([__file__]), *sources], lambda: _compile(sources))
    return _Lexicon(**data | {name: frozenset(data[name]) for name in _WORD_LISTS})


def _phrase_end(passage: Passage, first: int, stems: list[str], forms: list[str]) -> int | None:
    last = first - 1
    for stem, form in zip(stems, forms, strict=True):
        for at in range(last + 1, min(last + 2 + _MOST_SKIPPED, len(passage.stems))):
            if passage.stems[at] == stem and form in ("", passage.words[at]):
                last = at
                break
            if at == first or passage.words[at] == "." or not all(map(is_number, passage.keys[at])):
                return None
        else:
            return None
    return last


def mentions(passage: Passage) -> list[TopicMention]:
    phrases = _lexicon().phrases
    possible: dict[str, list[_Phrase]] = {}
    for rarest in filter(phrases.__contains__, passage.stem_set):
        for phrase in phrases[rarest]:
            if passage.stem_set.issuperset(phrase[3]):
                possible.setdefault(phrase[3][0], []).append(phrase)
    return sorted(
        TopicMention(first, last, topic, private, kind)
        for first in compress(count(), map(possible.__contains__, passage.stems if possible else ()))
        for topic, private, kind, stems, forms in possible[passage.stems[first]]
        if (last := _phrase_end(passage, first, stems, forms)) is not None
    )


def may_be_name(passage: Passage, position: int) -> bool:
    keys = passage.keys[position]
    return bool(keys) and weight(keys[0]) >= _LIGHTEST_NAME and passage.is_capitalised(position)


def _is_possessive(passage: Passage, position: int) -> bool:
    words, token = _lexicon(), passage.token(position)
    if token in words.possessives:
        return True
    if "'" not in token or not re.fullmatch(words.possessive_ending, token):
        return False
    return passage.stems[position] in words.relatives or may_be_name(passage, position)


def _is_owned(passage: Passage, mention: TopicMention) -> bool:
    """Return whether it is owned: "my treatment", "Priya's knee operation", "tedavim", but not "my treatment of"."""
    words = _lexicon()
    following = passage.words[mention.last + 1] if mention.last + 1 < len(passage.words) else "."
    if following in words.impersonal_before:
        return False
    for before in range(mention.first - 1, max(-1, mention.first - 3), -1):
        if _is_possessive(passage, before):
            return True
        if not passage.keys[before]:
            break
    word, stem = passage.words[mention.last], passage.stems[mention.last]
    return following in words.possessives_after or _has_owned_ending(word, stem)


def _has_owned_ending(word: str, stem: str) -> bool:
    # A root's last letter may soften before the ending.
    return word.startswith(stem[:-1]) and bool(re.fullmatch(_lexicon().owned_ending, word[len(stem) :]))


@remembered(1 << 19, lambda pair: 32 + len(pair[0]))
def _shows_person(word_and_stem: tuple[str, str]) -> bool:
    """Turkish and Persian leave pronouns out, and show the person in a verb or an ending that comes later."""
    (word, stem), words = word_and_stem, _lexicon()
    return word in words.persons_after or bool(re.fullmatch(words.person_ending, word)) or _has_owned_ending(word, stem)


def _within_reach(passage: Passage, positions: range, reach: int) -> Iterator[int]:
    """Yield these positions until more than `reach` anchors have been passed."""
    for at in positions:
        yield at
        reach -= bool(passage.keys[at])
        if reach < 0:
            return


def _is_about_someone(passage: Passage, mention: TopicMention, sentence: range) -> bool:
    """Return whether a person stands close by: "I was arrested", "Lena had a miscarriage", "istifa ediyorum"."""
    words = _lexicon()
    before = range(mention.first - 1, sentence.start - 1, -1)
    if any(passage.words[at] in words.persons for at in _within_reach(passage, before, _PERSON_REACH)):
        return True
    for at in _within_reach(passage, before, 0):
        if passage.words[at + 1] in grammar().auxiliaries and may_be_name(passage, at):
            return True
    after = _within_reach(passage, range(mention.last, sentence.stop), _PERSON_REACH + 1)
    return any(_shows_person((passage.words[at], passage.stems[at])) for at in after)


def _is_the_writers(passage: Passage, mention: TopicMention, sentence: range) -> bool:
    """Return whether the nearest person is the writer: "I'm pregnant", but not "my sister is pregnant"."""
    words = _lexicon()
    for at in _within_reach(passage, range(mention.first - 1, sentence.start - 1, -1), _PERSON_REACH):
        if passage.words[at] in words.writer:
            return True
        if passage.words[at] in words.persons or passage.stems[at] in words.relatives or may_be_name(passage, at):
            return False
    after = _within_reach(passage, range(mention.last, sentence.stop), _PERSON_REACH + 1)
    return any(
        _shows_person((passage.words[at], passage.stems[at])) and passage.words[at] not in words.persons - words.writer
        for at in after
    )


def has_person(passage: Passage, positions: range) -> bool:
    words, stems = passage.words[positions.start : positions.stop], passage.stems[positions.start : positions.stop]
    return not _lexicon().persons.isdisjoint(words) or any(map(_shows_person, zip(words, stems, strict=True)))


def has_stand_in(passage: Passage, positions: range) -> bool:
    """Return whether a word here could stand for a name: "she", "we", "a client"."""
    stems = passage.stems[positions.start : positions.stop]
    return not _lexicon().stand_ins.isdisjoint(stems) or has_person(passage, positions)


def is_time(key: str) -> bool:
    """Return whether an anchor says when: a date, a month, a weekday, an hour or a part of the day."""
    return key[0] == "@" or ":" in key or key in _lexicon().times


def _earnings(passage: Passage) -> Iterator[Matter]:
    """Find pay that no word for it names: "she's on 50k". Only the amount can tie it to a fact."""
    words = _lexicon()
    for at, value in passage.amounts:
        if value >= _LEAST_PAY:
            before = " ".join(passage.words[max(0, at - _PAY_REACH) : at])
            after = " ".join(passage.words[at : passage.last_of(at) + _PAY_REACH])
            if re.search(words.earns_before, before) or re.match(words.earns_after, after):
                beside = at - 1 if at else passage.last_of(at) + 1
                mention = TopicMention(beside, beside, "money", private=False, kind="")
                yield Matter(mention, personal=True, own=False, places=dict.fromkeys(passage.keys_at(at), at))


class Topics:
    """What a passage of a draft says on sensitive topics."""

    def __init__(self, passage: Passage) -> None:
        self._mentions = mentions(passage)
        self.matters = list(_earnings(passage))
        for mention in self._mentions:
            if (owned := _is_owned(passage, mention)) or mention.private:
                sentence = passage.sentence_around(mention.first, _MATTER_REACH)
                nearest_last = sorted(sentence, key=lambda at: -abs(at - mention.first))
                places = {key: at for at in nearest_last for key in passage.keys_at(at)}
                personal = owned or _is_about_someone(passage, mention, sentence)
                own = bool(mention.kind) and _is_the_writers(passage, mention, sentence)
                self.matters.append(Matter(mention, personal, own, places))

    def touched(self, topics: frozenset[str], positions: range) -> bool:
        return any(mention.first in positions and mention.topic in topics for mention in self._mentions)
