"""Reduce a fact to what is needed to find it again, and to the keys that it is filed under."""

from bisect import bisect_left
from collections.abc import Collection, Iterator
from itertools import chain, pairwise
from math import ceil
from typing import NamedTuple

from gate.detect.facts.figures import Retelling, retellings
from gate.detect.facts.topics import TopicMention, is_time, mentions, topic_key
from gate.system.memo import remembered
from gate.text.fold import Folded
from gate.text.grammar import grammar
from gate.text.languages import language_of
from gate.text.numbers import Keys, is_identifier, is_number
from gate.text.sentences import ABBREVIATIONS
from gate.text.words import OVERLAP, Passage, weight, whole

FLAG_SCORE, BLOCK_SCORE = 0.46, 0.6
_TOPIC_SCORE = 0.3  # enough in a sentence about someone's matter on the fact's topic
FULL_SHARE = 100
OPENING_SHARE = 70  # see `opens`

# A fact of typical weight needs that share of its weight found; a lighter one needs more, a heavier one less.
_TYPICAL_WEIGHT, _GROWTH = 20.0, 0.65
_UNFILED_PART = 0.2  # of the weight that a match needs; see `_anchor_shares`

# Words.
_LONGEST_PIECE = 60
_LONGEST_NAME = 4
_LONGEST_SUBJECT = 8
_SHORTEST_PREDICATE = 2  # anchors; in "The plant's closure is secret" the subject is the news

# Weights.
_HEAVIEST_MISSED = 2.0  # a rewording drops a rare word as readily as a common one
_RARE_ENOUGH_FOR_A_NAME = 2.0  # one more for a word in -s, which is likely a verb: "Attends"
_LEAST_WITHOUT_SUBJECT = 3.0  # "He is out" needs its "he"
_LEAST_IN_A_SENTENCE = 10.0  # for it to be guarded apart from the rest of its fact
_TELLING_NAME, _TELLING_WORD, _RARE_NAME, _GIVEAWAY = 2.2, 2.3, 3.5, 4.4  # see `Sensitive`
_LIGHTEST_NAME, _TELLING_FIGURE, _TELLING_AMOUNT = 1.7, 1.6, 2.6  # see `named`

_NAME_SHARE = 0.7  # of a rare name, where an amount would bring the rest


class Sensitive(NamedTuple):
    """What ties a sentence about someone's private matter to a fact on the same topic."""

    topics: frozenset[str]
    kinds: frozenset[str]  # the matters that it names, which a draft may call by other words
    own: bool  # it is about the writer, so "I" can stand for its subject
    private: bool  # it has a word that is private whoever it is about
    names: frozenset[str]  # these show whom a sentence is about, as a pronoun does
    details: frozenset[str]  # times, names and telling words, of which one is enough
    least: float  # or else this weight of everyday words
    giveaways: tuple[str, ...]  # words so rare that they name the matter by themselves: "sertraline"


class Profile(NamedTuple):
    """A fact, or one piece of a long fact."""

    weights: dict[str, float]  # by anchor
    subject: frozenset[str]  # the anchors of the name that it starts with, for which a draft may say "I" or "they"
    predicate: tuple[str, ...]  # the anchors after its "is" or "has", if it is built so
    forms: dict[str, str]  # by anchor, the word as the fact has it
    missed: dict[str, float]  # what an anchor weighs when a draft lacks it
    gains: dict[str, float]  # what finding an anchor brings at most, less what it adds to the need
    least: float  # no match by anchors gains less
    window: int  # how many words of a draft its anchors may be spread over
    wording: tuple[Keys, ...]  # its words in order, for a verbatim match
    several_sentences: bool
    identifiers: tuple[str, ...]  # numbers that give it away by themselves
    sensitive: Sensitive | None
    retold: tuple[Retelling, ...]  # weaker anchors that may stand for its figures
    names: tuple[str, ...]  # the anchors that may be names; only if it has a figure
    foreign: tuple[str, ...]  # the keys of its figures in a sentence of another language
    rare_names: tuple[str, ...]
    amounts: tuple[tuple[str, float], ...]  # exact or retold, that flag beside a rare name, with their weights


def needed(score: float, total: float) -> float:
    """Return the weight that must be found, of a fact that weighs `total`, to reach this score."""
    return float(score * _TYPICAL_WEIGHT * (total / _TYPICAL_WEIGHT) ** _GROWTH)


def foreign_key(language: str, key: str) -> str:
    """Return the key of a figure for facts in this language, where the draft has it in another."""
    return f"{language} {key}"


@remembered(1 << 19)
def is_telling_figure(key: str) -> bool:
    """Return whether a key is a day or an amount, other than one of the smallest."""
    return (key[0] == "@" or is_number(key)) and weight(key) >= _TELLING_FIGURE


def opening_key(word: str) -> str:
    """Return the key of the facts that may have begun with this one word. Only a stream asks for it."""
    return f"^{word}"


def _names(passage: Passage, weights: dict[str, float], subject: frozenset[str], capitals: set[int]) -> Keys:
    """Persian has no capitals, so any of its less common words may be a name."""
    capitalised = subject.union(key for at in capitals if at for key in passage.keys[at])
    return tuple(
        key
        for key, value in weights.items()
        if (key in capitalised or not key.isascii()) and value >= _LIGHTEST_NAME and key.isalpha() and not is_time(key)
    )


def _name_length(passage: Passage) -> int:
    """Count the words of the name that a fact starts with, if it does: "Priya", "Mr Ortiz's", but not "Takes"."""
    words, length = grammar(), 0
    while length < min(_LONGEST_NAME, len(passage.words) - 1) and passage.is_capitalised(length):
        if not passage.keys[length] and passage.words[length] not in ABBREVIATIONS:
            break
        length += 1
        if "'" in passage.token(length - 1):
            return length
    if length != 1:
        return length
    first, second = passage.words[:2]
    if not passage.keys[0] or first in words.same or first.endswith(tuple(words.inflections)):
        return 0
    # A first word is capitalised whatever it is, so a name must be rare or have a verb after it.
    before_verb = second in words.auxiliaries or (first == passage.stems[0] and second != passage.stems[1])
    return int(before_verb or weight(passage.keys[0][0]) >= _RARE_ENOUGH_FOR_A_NAME + first.endswith("s"))


def _predicate(passage: Passage, piece: range) -> tuple[str, ...]:
    words = grammar()
    for at in piece[:_LONGEST_SUBJECT]:
        if passage.words[at] in words.conjunctions or passage.words[at] == ".":
            break
        if passage.words[at] in words.linking_verbs:
            keys = tuple(chain.from_iterable(passage.keys[at : piece.stop]))
            return keys if len(keys) >= _SHORTEST_PREDICATE else ()
    return ()


def _missed(
    passage: Passage, weights: dict[str, float], subject: frozenset[str], anchored: list[int], capitals: set[int]
) -> dict[str, float]:
    """A rewording drops the subject's name, a unit or the tail of a long name at no cost. A title is no name."""
    free = {*subject, *grammar().units}
    if len(capitals) > 1 and any(passage.words[at].islower() for at in anchored if at not in capitals):
        free.update(key for at in capitals if at - 1 in capitals for key in passage.keys[at])
    if free.issuperset(weights):
        free.clear()
    return {key: 0.0 if key in free else min(value, _HEAVIEST_MISSED) for key, value in weights.items()}


def _gains(weights: dict[str, float], missed: dict[str, float], least: float) -> dict[str, float]:
    # Finding an anchor raises what is needed as well. The need is concave, so it never falls below its chord.
    total = sum(weights.values())
    slope = min(1.0, (needed(FLAG_SCORE, total) - least) / (total - sum(missed.values()) or 1))
    return {key: value - slope * (value - missed[key]) for key, value in weights.items()}


def _sensitive(
    passage: Passage, anchored: list[int], subject: frozenset[str], mentioned: list[TopicMention], capitals: set[int]
) -> Sensitive:
    words, body = grammar(), {}
    of_topic = {at for mention in mentioned for at in range(mention.first, mention.last + 1)}
    names, details, giveaways = set(subject), set(subject), []
    for at in anchored:
        for key in passage.keys[at]:
            value, is_word = weight(key), key == passage.stems[at]
            is_name = is_word and at in capitals and at not in of_topic and value >= _TELLING_NAME
            if value >= _TELLING_WORD or (is_name and at) or is_time(key):
                details.add(key)
            if is_name and value >= _RARE_NAME:
                names.add(key)
            elif is_word and not is_name and value >= _GIVEAWAY and key not in subject:
                giveaways.append(key)
            if key not in subject:
                body[key] = value
    return Sensitive(
        topics=frozenset(mention.topic for mention in mentioned),
        kinds=frozenset(mention.kind for mention in mentioned if mention.kind),
        own=not words.owner.isdisjoint(passage.words[:2]) or not (subject or passage.words[0] in words.others),
        private=any(mention.private for mention in mentioned),
        names=frozenset(names),
        details=frozenset(details),
        least=needed(_TOPIC_SCORE, sum(body.values())),
        giveaways=tuple(dict.fromkeys(giveaways)),
    )


def _profile(passage: Passage, piece: range, mentioned: list[TopicMention], told: list[Retelling]) -> Profile:
    words = grammar()
    spoken = [at for at in piece if passage.words[at] != "."]
    anchored = [at for at in spoken if passage.keys[at] and passage.words[at] not in words.owner]
    forms = {key: passage.words[at] for at in anchored for key in passage.keys[at]}
    weights = dict(zip(forms, map(weight, forms), strict=True))
    named = 0 if piece.start else min([_name_length(passage), *(mention.first for mention in mentioned)])
    subject = frozenset(key for keys in passage.keys[:named] for key in keys if key in weights)
    if len(subject) == len(weights):
        subject = frozenset()
    if sum(weights.values()) >= _LEAST_WITHOUT_SUBJECT:
        # "She has dialysis" is as verbatim in "Maren has dialysis".
        while spoken[0] < anchored[0] and passage.words[spoken[0]] in words.subjects:
            del spoken[0]
    capitals = set(filter(passage.is_capitalised, anchored))
    missed = _missed(passage, weights, subject, anchored, capitals)
    least = needed(FLAG_SCORE, sum(missed.values()))
    retold = tuple(one for one in told if one[1] in weights and one[0] not in weights)
    figures = list(filter(is_telling_figure, [*weights, *(key for key, _, _ in retold if key[0] == "@")]))
    names = _names(passage, weights, subject, capitals) if figures or retold else ()
    language = language_of(passage.words[piece.start : piece.stop]) if names and figures else ""
    rare_names = tuple(key for key in names if weights[key] >= _RARE_NAME and key.isascii())
    amounts = [(key, value) for key, value in weights.items() if value >= _TELLING_AMOUNT]
    amounts += [(key, value) for key, _, value in retold]
    return Profile(
        weights,
        subject,
        _predicate(passage, piece),
        forms,
        missed,
        _gains(weights, missed, least),
        least,
        window=min(OVERLAP, 4 * len(spoken) + 5),
        wording=tuple(filter(None, map(passage.wording, spoken))),
        several_sentences=bool(spoken) and spoken[-1] - spoken[0] >= len(spoken),
        identifiers=tuple(filter(is_identifier, weights)),
        sensitive=_sensitive(passage, anchored, subject, mentioned, capitals) if mentioned else None,
        retold=retold,
        names=names,
        foreign=tuple(foreign_key(language, key) for key in figures if names),
        rare_names=rare_names,
        amounts=tuple(amount for amount in amounts if rare_names and is_number(amount[0])),
    )


def _pieces(passage: Passage) -> Iterator[range]:
    """Yield the parts of a fact that are a leak by themselves: the whole, in even pieces if long, and its sentences."""
    length = len(passage.words)
    size = ceil(length / ceil(length / _LONGEST_PIECE))
    yield from (range(start, min(start + size, length)) for start in range(0, length, size))
    starts = [0, *(at + 1 for at, word in enumerate(passage.words[:-1]) if word == ".")]
    if len(starts) > 1:
        for start, end in pairwise([*starts, length]):
            keys = dict.fromkeys(chain.from_iterable(passage.keys[start:end]))
            if end - start <= _LONGEST_PIECE and sum(map(weight, keys)) >= _LEAST_IN_A_SENTENCE:
                yield range(start, end)


@remembered(1 << 19)
def profiles(text: str) -> tuple[Profile, ...]:
    passage = whole(Folded(text))
    if not passage.words:
        return ()
    mentioned, told = mentions(passage), list(retellings(passage))
    found: dict[tuple[Keys, ...], Profile] = {}
    for piece in _pieces(passage):
        inside = mentioned[bisect_left(mentioned, (piece.start,)) : bisect_left(mentioned, (piece.stop,))]
        if (profile := _profile(passage, piece, inside, told)).wording:
            found[profile.wording] = profile
    return tuple(found.values())


def as_retold(profile: Profile, keys: set[str]) -> Profile:
    """Return the profile with these retellings in place of its own figures.

    The gains stay those of the fact's own figures. They are the greater, so the filing loses no match.
    """
    told: dict[str, tuple[str, float]] = {}
    for key, anchor, value in profile.retold:
        if key in keys and all(key != taken for taken, _ in told.values()):
            told[anchor] = max(told.get(anchor, ("", 0.0)), (key, value), key=lambda one: one[1])
    new = {key: told[key][0] if key in told else key for key in profile.weights}
    sensitive = profile.sensitive
    return profile._replace(
        weights={
            new[key]: min(value, told[key][1]) if key in told else value for key, value in profile.weights.items()
        },
        predicate=tuple(new.get(key, key) for key in profile.predicate),
        forms={new[key]: form for key, form in profile.forms.items()},
        missed={new[key]: value for key, value in profile.missed.items()},
        gains={new[key]: value for key, value in profile.gains.items()},
        identifiers=(),
        sensitive=sensitive and sensitive._replace(details=frozenset(map(new.__getitem__, sensitive.details))),
    )


def _anchor_shares(profile: Profile) -> dict[str, float]:
    least = min(profile.least, sum(profile.gains.values()))  # a verbatim match needs no more than all of it
    # The commonest words would make most of an index's rows. They are left out, and taken to be in every draft.
    filed = sorted(profile.gains.items(), key=lambda item: -item[1])
    spare = least * _UNFILED_PART
    while filed[-1][1] <= spare:
        unfiled = filed.pop()[1]
        least, spare = least - unfiled, spare - unfiled
    return {key: value / least for key, value in filed}


def opens(profile: Profile, keys: Collection[str]) -> bool:
    """Return whether a sentence with these anchors says enough to be marked as the start of a fact told in several.

    Its subject's name does. An everyday word or two are evidence but no part of the leak, and a stream lets them go.
    """
    if not profile.subject.isdisjoint(keys):
        return True
    shares = _anchor_shares(profile) if keys else {}
    return sum(shares.get(key, 0.0) for key in keys) * FULL_SHARE >= OPENING_SHARE


def _shares(profile: Profile) -> dict[str, float]:
    """Weigh keys so that any draft in which the profile can match holds keys worth 1 or more."""
    if not profile.weights:
        words = dict.fromkeys(word[0] for word in profile.wording)
        return dict.fromkeys(words, 1 / len(words))
    shares = _anchor_shares(profile)
    least = [(key, shares[anchor]) for key, anchor, _ in profile.retold if anchor in shares]
    least += [(key, 1.0) for key in (*profile.identifiers, *profile.foreign)]
    least += [(key, 1 - _NAME_SHARE) for key, _ in profile.amounts]
    least += [(key, _NAME_SHARE) for key in profile.rare_names if profile.amounts]
    for key, share in least:
        shares[key] = max(share, shares.get(key, 0.0))
    if sensitive := profile.sensitive:
        shares |= dict.fromkeys(sensitive.giveaways, 1.0) | dict.fromkeys(sorted(sensitive.kinds), 1.0)
        for topic in sorted(sensitive.topics):
            for key, value in profile.weights.items():
                shares[topic_key(topic, key)] = 1.0 if key in sensitive.details else value / sensitive.least
            for key, anchor, _ in profile.retold:
                filed = topic_key(topic, key)
                shares[filed] = max(shares[topic_key(topic, anchor)], shares.get(filed, 0.0))
    return shares


def filing(text: str) -> dict[str, int]:
    """Return the keys to file a fact under, each with its share, a whole number from 1 to `FULL_SHARE`.

    A fact is a candidate for a draft when the shares of the draft's keys add up to `FULL_SHARE` or more.
    """
    shares: dict[str, int] = {}
    for profile in profiles(text):
        first_word = profile.wording[0][:1] if profile.several_sentences else ()
        shares.update((opening_key(key), FULL_SHARE) for key in (*first_word, *sorted(profile.subject)))
        for key, share in _shares(profile).items():
            rounded = FULL_SHARE if share >= 1 else ceil(share * FULL_SHARE)
            if rounded > shares.get(key, 0):
                shares[key] = rounded
    return shares
