"""Reduce a fact to what is needed to find it again, and to the keys that it is filed under."""

from functools import lru_cache
from math import ceil, sqrt
from typing import NamedTuple

from gate.detect.fact_topics import mentions
from gate.text.fold import Folded
from gate.text.grammar import grammar
from gate.text.words import OVERLAP, Passage, weight, whole

FLAG_SCORE, BLOCK_SCORE = 0.48, 0.63
TYPICAL_WEIGHT = 20.0
TOPIC_WEIGHT = 2.0  # what a sentence on a fact's topic must share with it besides
FULL_SHARE = 100

_LONGEST_PIECE = (OVERLAP - 5) // 2  # so that its window fits in the overlap of two passages
_LEAST_WITHOUT_SUBJECT = 3.0
_UNFILED_PART = 0.3  # of the weight that a match needs; see `_shares`


class Profile(NamedTuple):
    """A fact, or one piece of a long fact."""

    weights: dict[str, float]  # by anchor
    total: float
    window: int  # how many words of a draft its anchors may be spread over
    wording: tuple[tuple[str, ...], ...]  # its words in order, for a verbatim match
    topics: frozenset[str]
    names: frozenset[str]  # the anchors that it capitalises

    @property
    def needed(self) -> float:
        """The least weight that a window must hold to flag."""
        return FLAG_SCORE * sqrt(TYPICAL_WEIGHT * self.total)


def topic_key(topic: str, key: str) -> str:
    return f"{topic}:{key}"


def word_key(word: str) -> str:
    return f"={word}"


def _profile(passage: Passage, piece: range, topics: frozenset[str]) -> Profile:
    words = grammar()
    spoken = [at for at in piece if passage.words[at] != "."]
    anchored = [at for at in spoken if passage.keys[at] and passage.words[at] not in words.owner]
    weights = {key: weight(key) for at in anchored for key in passage.keys[at]}
    total = sum(weights.values())
    if total >= _LEAST_WITHOUT_SUBJECT:
        # "She has dialysis" is as verbatim in "Maren has dialysis".
        while spoken[0] < anchored[0] and passage.tokens[spoken[0]] in words.subjects:
            del spoken[0]
    wording = tuple(word for at in spoken if (word := passage.wording(at)))
    names = frozenset(
        passage.stems[at] for at in anchored if passage.is_capitalised(at) and passage.stems[at] not in words.weekdays
    )
    return Profile(weights, total, 2 * len(spoken) + 5, wording, topics, names)


@lru_cache(maxsize=1 << 15)
def profiles(text: str) -> tuple[Profile, ...]:
    """Return one profile, or several for a fact so long that a part of it is a leak by itself."""
    passage = whole(Folded(text))
    if not (length := len(passage.words)):
        return ()
    topics = [(mention.first, mention.topic) for mention in mentions(passage)]
    size = ceil(length / ceil(length / _LONGEST_PIECE))
    pieces = (range(start, min(start + size, length)) for start in range(0, length, size))
    found = (_profile(passage, piece, frozenset(topic for at, topic in topics if at in piece)) for piece in pieces)
    return tuple(profile for profile in found if profile.wording)


def _shares(profile: Profile) -> dict[str, float]:
    """Weigh keys so that any draft in which the profile can match holds keys worth 1 or more."""
    if not profile.weights:
        words = dict.fromkeys(word_key(word[0]) for word in profile.wording)
        return dict.fromkeys(words, 1 / len(words))
    # The commonest words would make most of an index's rows. They are left out, and taken to be in every draft.
    needed = min(profile.needed, profile.total)
    least = needed * (1 - _UNFILED_PART)
    filed = sorted(profile.weights.items(), key=lambda item: -item[1])
    while needed - filed[-1][1] >= least:
        needed -= filed.pop()[1]
    shares = {key: anchor_weight / needed for key, anchor_weight in filed}
    for topic in sorted(profile.topics):
        shares |= {topic_key(topic, key): value / TOPIC_WEIGHT for key, value in topic_anchors(profile).items()}
    return shares


def topic_anchors(profile: Profile) -> dict[str, float]:
    return {key: value for key, value in profile.weights.items() if value >= 1.5}


def filing(text: str) -> dict[str, int]:
    """Return the keys to file a fact under, each with its share, a whole number from 1 to `FULL_SHARE`.

    A fact is a candidate for a draft when the shares of the draft's keys add up to `FULL_SHARE` or more.
    """
    shares: dict[str, int] = {}
    for profile in profiles(text):
        for key, share in _shares(profile).items():
            shares[key] = max(shares.get(key, 0), min(FULL_SHARE, ceil(share * FULL_SHARE)))
    return shares
