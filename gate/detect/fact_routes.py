"""The three ways in which a passage can give a fact away: its words, its anchors, or its topic and a detail."""

from collections.abc import Iterator
from math import sqrt
from typing import Literal, NamedTuple

from gate.detect.fact_profile import BLOCK_SCORE, TOPIC_WEIGHT, TYPICAL_WEIGHT, Profile, topic_anchors
from gate.detect.fact_topics import Mention, is_owned, mentions, sentence_around, speaks_of_person
from gate.text.words import Passage, weight

_RARE_TOPIC_WORD = 3.5


class Evidence(NamedTuple):
    route: Literal["exact", "anchors", "topic"]
    first: int
    last: int
    explained: float  # the weight of the words that the fact accounts for
    blocks: bool


class Matter(NamedTuple):
    """A sentence that touches a sensitive topic."""

    mention: Mention
    personal: bool  # else it counts only where it names someone whom the fact names
    details: dict[str, int]  # the position of each anchor that could tie it to a fact


def matters(passage: Passage) -> list[Matter]:
    found = []
    for mention in mentions(passage):
        owned = is_owned(passage, mention)
        if owned or mention.private:
            sentence = sentence_around(passage, mention.first)
            details = {
                key: at
                for at in sorted(sentence, key=lambda at: -abs(at - mention.first))
                for key in passage.keys[at]
                if not mention.first <= at <= mention.last or weight(key) >= _RARE_TOPIC_WORD
            }
            found.append(Matter(mention, owned or speaks_of_person(passage, sentence), details))
    return found


def exact(profile: Profile, passage: Passage) -> Iterator[Evidence]:
    if not passage.key_set.issuperset(profile.weights):
        return
    wording, places = passage.worded
    length = len(profile.wording)
    for start, word in enumerate(wording):
        if word == profile.wording[0] and wording[start : start + length] == profile.wording:
            yield Evidence("exact", places[start], places[start + length - 1], profile.total, blocks=True)


def anchors(profile: Profile, passage: Passage) -> Iterator[Evidence]:
    weights = profile.weights
    hits = sorted((at, key) for key in passage.key_set.intersection(weights) for at in passage.positions[key])
    for index, (first, _) in enumerate(hits):
        seen: dict[str, int] = {}
        for at, key in hits[index : index + profile.window]:
            if at - first >= profile.window:
                break
            seen.setdefault(key, at)
        explained = sum(value for key, value in weights.items() if key in seen)
        if explained >= profile.needed and len(seen) > 1:
            score = explained / sqrt(TYPICAL_WEIGHT * profile.total)
            yield Evidence("anchors", first, max(seen.values()), explained, blocks=score >= BLOCK_SCORE)


def topic(profile: Profile, found: list[Matter]) -> Iterator[Evidence]:
    for mention, personal, details in found:
        if mention.topic in profile.topics:
            shared = {key: value for key, value in topic_anchors(profile).items() if key in details}
            if sum(shared.values()) >= TOPIC_WEIGHT and (personal or not profile.names.isdisjoint(shared)):
                places = [mention.first, mention.last, *(details[key] for key in shared)]
                yield Evidence("topic", min(places), max(places), sum(shared.values()), blocks=False)
