"""The three ways in which a passage can give a fact away: its words, its anchors, or its topic and a detail."""

from bisect import bisect_left
from collections.abc import Hashable, Iterator
from itertools import compress, count, groupby
from math import prod
from typing import Literal, NamedTuple

from gate.detect.facts.doubts import doubts
from gate.detect.facts.profile import BLOCK_SCORE, FLAG_SCORE, Profile, Sensitive, needed, opens
from gate.detect.facts.topics import Matter, Topics, has_person, is_time
from gate.text.grammar import grammar
from gate.text.numbers import DIGIT, Keys, is_identifier, is_number
from gate.text.stems import english_stem
from gate.text.words import Passage

# What a found anchor's weight is worth...
IN_ANOTHER_SENTENCE = 0.6  # ...outside the sentence that holds the most
_IN_ANOTHER_FORM = 0.7  # ...in another English form: "operating" for "operational"

# Parts of the least weight that a match holds.
_LEAST_BESIDE_SUBJECT = 0.5  # a rare name and one more word say nothing
_LEAST_IN_ONE_SENTENCE = 0.4

# Weights.
_EVERYDAY, _EVERYDAY_TO_BLOCK = 3.0, 10.0  # a few lighter words can meet by chance, even all of a short fact's
_MOST_FROM_NAME = 4.0  # a long name says whom a sentence is about, not what it says of them
_TELLING_TOPIC_WORD = 3.2
_TELLING_BESIDE_KIND = 1.5

_SURE_DIGITS = 8  # even a long table is unlikely to hold such a number by chance
_ROUNDING = 1e-6

Hit = tuple[int, str]  # a position and the anchor there


class Sighting(NamedTuple):
    """The words of a passage in which one route finds a fact."""

    route: Literal["exact", "anchors", "topic"]
    first: int
    last: int
    explained: float  # the weight of the words that the fact accounts for
    blocks: bool


# A passage's sightings by `_outline`, so that facts which differ only in a name and a number are scored once.
Scored = dict[Hashable, list[Sighting]]


def _reads(passage: Passage, positions: range, wording: tuple[Keys, ...]) -> int | None:
    """Return the position at which this wording ends, if the passage has it along these positions."""
    matched = 0
    for at in positions:
        if word := passage.wording(at):
            if word != wording[matched]:
                break
            if (matched := matched + 1) == len(wording):
                return at
    return None


def exact(profile: Profile, passage: Passage) -> Iterator[Sighting]:
    """The passage must have every anchor of the profile."""
    lead = next((n for n, word in enumerate(profile.wording) if word[0] in profile.weights), 0)
    pivot = profile.wording[lead][0]
    for at in passage.positions[pivot] if profile.weights else compress(count(), map(pivot.__eq__, passage.words)):
        last = _reads(passage, range(at, len(passage.words)), profile.wording[lead:])
        if last is None:
            continue
        first = _reads(passage, range(at, -1, -1), profile.wording[lead::-1])
        if first is not None and (profile.several_sentences or "." not in passage.words[first:last]):
            yield Sighting("exact", first, last, sum(profile.weights.values()), True)


def _runs(profile: Profile, hits: list[Hit], least: float, sentence_of: list[int]) -> list[tuple[int, int]]:
    """Return runs of hits that weigh `least` within a window and a sentence: heaviest and tightest first."""
    weights, window = profile.weights, profile.window
    counts = dict.fromkeys(weights, 0)
    found, end, held = [], 0, 0.0
    for start, (first, first_key) in enumerate(hits):
        while end < len(hits):
            at, key = hits[end]
            if at - first >= window or sentence_of[at] != sentence_of[first]:
                break
            if not counts[key]:
                held += weights[key]
            counts[key] += 1
            end += 1
        repeated = start + 1 < end and hits[start + 1][1] == first_key  # then the next run is this one, but tighter
        if held >= least and not repeated:
            found.append((round(held, 6), start, end))
        counts[first_key] -= 1
        if not counts[first_key]:
            held -= weights[first_key]
    return [(start, end) for _, start, end in sorted(found, reverse=True)]


def _beside(profile: Profile, hits: list[Hit], core: dict[str, int], taken: set[int]) -> dict[str, int]:
    """Return the anchors that the core lacks and that fit in one window with it, the nearest of each."""
    first, last = min(core.values()), max(core.values())
    near = hits[bisect_left(hits, (last - profile.window + 1,)) : bisect_left(hits, (first + profile.window,))]
    found: dict[str, int] = {}
    for _, at, key in sorted((max(first - at, at - last), at, key) for at, key in near if key not in core):
        if key not in found and at not in taken and max(last, at) - min(first, at) < profile.window:
            found[key] = at
            first, last = min(first, at), max(last, at)
    return found


def _is_another_form(word: str, form: str) -> bool:
    """Turkish and Persian change a word's ending with every turn of phrase, so there it says nothing."""
    return word != form and english_stem(word) == english_stem(form)


def _weigh(
    profile: Profile, passage: Passage, topics: Topics, core: dict[str, int], beside: dict[str, int]
) -> Sighting | None:
    found = core | beside
    if sum(map(profile.gains.__getitem__, found)) < profile.least - _ROUNDING:
        return None
    said = named = explained = total = 0.0
    for key, value in profile.weights.items():
        if key not in found:
            total += profile.missed[key]
            continue
        explained += value
        if key in profile.subject:
            named += value
        else:
            reformed = _is_another_form(passage.words[found[key]], profile.forms[key])
            said += value * (1.0 if key in core else IN_ANOTHER_SENTENCE) * (_IN_ANOTHER_FORM if reformed else 1.0)
    unheeded = max(0.0, named - _MOST_FROM_NAME)
    worth, least = said + named - unheeded, needed(FLAG_SCORE, total + explained - unheeded)
    if worth < least or said < profile.least * _LEAST_BESIDE_SUBJECT:
        return None
    sentence = passage.sentence_around(min(core.values()))
    worth *= prod(doubts(profile, passage, topics, found, list(core.values()), sentence))
    if worth < least or (len(found) == 1 and not has_person(passage, sentence)):
        return None
    everyday = max(map(profile.weights.__getitem__, found)) < _EVERYDAY
    to_block = needed(BLOCK_SCORE, sum(profile.weights.values()))
    blocks = worth >= max(to_block, _EVERYDAY_TO_BLOCK if everyday else 0.0)
    return Sighting("anchors", min(found.values()), max(found.values()), explained, blocks and len(found) > 1)


def _promising_sentences(profile: Profile, passage: Passage, present: list[str]) -> tuple[set[int], float]:
    """Return the sentences that could be enough if all other anchors stood near, and the weight that one needs."""
    lacking, sentence_of = profile.least - _ROUNDING, passage.sentence_of
    held: dict[int, float] = {}
    for key in present:
        gain = profile.gains[key]
        lost_outside = 0.0 if key in profile.subject else min(gain, profile.weights[key] * (1 - IN_ANOTHER_SENTENCE))
        lacking -= gain - lost_outside
        latest = -1
        for at in passage.positions[key]:
            if sentence_of[at] != latest:
                latest = sentence_of[at]
                held[latest] = held.get(latest, 0.0) + lost_outside
    least = max(profile.least * _LEAST_IN_ONE_SENTENCE, lacking / (1 - IN_ANOTHER_SENTENCE))
    return {sentence for sentence, value in held.items() if value >= lacking}, least


def _is_sure_in_data(passage: Passage, at: int, key: str) -> bool:
    """A row of numbers has no words to bear an identifier out, so a long one is enough there."""
    beside = passage.words[max(0, at - 1) : at] + passage.words[at + 1 : at + 2]
    in_data = key not in passage.keys[at] or any(word[0] in DIGIT for word in beside)
    return in_data and is_identifier(key, _SURE_DIGITS)


def _outline(profile: Profile, passage: Passage) -> Hashable:
    """Return all that scoring reads of a profile. Of an anchor that the passage lacks, the word plays no part."""
    present = passage.key_set
    return (
        tuple(
            [(key, profile.forms[key]) if key in present else (is_number(key), is_time(key)) for key in profile.weights]
        ),
        tuple([(key in profile.subject, key in profile.predicate) for key in profile.weights]),
        (*profile.weights.values(), *profile.missed.values(), *profile.gains.values(), profile.least, profile.window),
        bool(profile.predicate),
        profile.sensitive and (profile.sensitive.private, profile.sensitive.topics),
    )


def anchors(profile: Profile, passage: Passage, topics: Topics, scored: Scored) -> Iterator[Sighting]:
    present = list(filter(passage.key_set.__contains__, profile.weights))
    for key in filter(passage.key_set.__contains__, profile.identifiers):
        for at in passage.positions[key]:
            yield Sighting("anchors", at, at, profile.weights[key], _is_sure_in_data(passage, at, key))
    if sum(map(profile.gains.__getitem__, present)) < profile.least - _ROUNDING:
        return
    promising, least = _promising_sentences(profile, passage, present)
    if promising:
        outline = _outline(profile, passage)
        if outline not in scored:
            scored[outline] = list(_in_sentences(profile, passage, topics, promising, least))
        yield from scored[outline]


def _in_sentences(
    profile: Profile, passage: Passage, topics: Topics, promising: set[int], least: float
) -> Iterator[Sighting]:
    present = filter(passage.key_set.__contains__, profile.weights)
    hits = sorted([(at, key) for key in present for at in passage.positions[key]])
    cores = [hit for hit in hits if passage.sentence_of[hit[0]] in promising]
    taken: set[int] = set()  # a word is evidence once
    for start, end in _runs(profile, cores, least, passage.sentence_of):
        if cores[start][0] in taken:
            continue
        core: dict[str, int] = {}
        for at, key in cores[start:end]:
            if at in taken:
                break
            core.setdefault(key, at)
        # Other sentences are drawn in only where they change the verdict, which keeps spans tight.
        sighting = _weigh(profile, passage, topics, core, {})
        if not (sighting and sighting.blocks) and (beside := _beside(profile, hits, core, taken)):
            wider = _weigh(profile, passage, topics, core, beside)
            sighting = wider if wider and (not sighting or wider.blocks) else sighting
        if sighting:
            taken.update(range(sighting.first, sighting.last + 1))
            yield _from_its_opening(sighting, profile, passage, hits) if sighting.blocks else sighting


def _from_its_opening(sighting: Sighting, profile: Profile, passage: Passage, hits: list[Hit]) -> Sighting:
    """Start at the first sentence that `opens` the fact, or else at the last."""
    inside = hits[bisect_left(hits, (sighting.first,)) : bisect_left(hits, (sighting.last + 1,))]
    *earlier, last = (list(found) for _, found in groupby(inside, lambda hit: passage.sentence_of[hit[0]]))
    opening = next((found for found in earlier if opens(profile, {key for _, key in found})), last)
    return sighting._replace(first=opening[0][0])


def _ties(profile: Profile, sensitive: Sensitive, matter: Matter, shared: list[str]) -> bool:
    mention = matter.mention
    same_kind = mention.kind in sensitive.kinds
    if same_kind and sensitive.own and matter.own:
        return True
    if not matter.personal and sensitive.names.isdisjoint(matter.places):
        return False
    for key in shared:
        if mention.first <= matter.places[key] <= mention.last:
            # The word for the topic is no further detail, unless it is a rare one.
            if profile.weights[key] >= _TELLING_TOPIC_WORD:
                return True
        elif same_kind and profile.weights[key] >= _TELLING_BESIDE_KIND:
            return True
        elif key in sensitive.details and (
            key not in profile.subject or (mention.private and mention.first == mention.last)
        ):
            return True  # a name ties to "cancer", but not to "her appointment" or "a health matter"
    return sum(profile.weights[key] for key in shared if key not in profile.subject) >= sensitive.least


def topic(profile: Profile, sensitive: Sensitive, passage: Passage, topics: Topics) -> Iterator[Sighting]:
    for matter in topics.matters:
        mention, places = matter.mention, matter.places
        if mention.topic in sensitive.topics:
            shared = [key for key in profile.weights if key in places and key not in grammar().units]
            if _ties(profile, sensitive, matter, shared):
                span = [mention.first, mention.last, *(places[key] for key in shared)]
                explained = sum(map(profile.weights.__getitem__, shared)) or _TELLING_BESIDE_KIND
                yield Sighting("topic", min(span), max(span), explained, False)
    for key in filter(passage.key_set.__contains__, sensitive.giveaways):
        for at in passage.positions[key]:
            if has_person(passage, passage.sentence_around(at)):
                yield Sighting("topic", at, at, profile.weights[key], False)
