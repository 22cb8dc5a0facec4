"""Say how much less a fact's anchors are worth where they are likely to have met by chance."""

from collections.abc import Iterator

from gate.detect.facts.profile import Profile
from gate.detect.facts.topics import Topics, has_person, has_stand_in, is_time, may_be_name
from gate.text.numbers import is_number
from gate.text.words import Passage

_SCATTERED = 0.15  # the power of their share among the anchors that they span
_OFF_TOPIC = 0.8  # the fact is on a private matter, and no word here is
_ANOTHER_NUMBER = 0.75  # the sentence has a number of its own in place of the fact's
_NO_PREDICATE = 0.7  # it names what the fact is about, and nothing that the fact says of it
_ONLY_WHEN = 0.7  # it has the fact's days and times, and nothing of what happens then
_IMPERSONAL = 0.87  # it speaks of nobody, as advice and announcements do
_ANOTHER_SUBJECT = 0.8  # nobody stands in for the fact's subject, or somebody else is named first

_TELLING = 3.0  # a number or a name of this weight shows by itself what is meant


def _has_another_number(profile: Profile, passage: Passage, found: dict[str, int], sentence: range) -> bool:
    if not (numbers := list(filter(is_number, profile.weights))) or any(key in found for key in numbers):
        return False
    return any(is_number(key) and key not in numbers for at in sentence for key in passage.keys[at])


def doubts(
    profile: Profile, passage: Passage, topics: Topics, found: dict[str, int], core: list[int], sentence: range
) -> Iterator[float]:
    """Yield factors, each at most 1, for anchors found at these places, of which `core` lie in `sentence`."""
    first, last = min(core), max(core)
    around = range(min(sentence.start, *found.values()), max(sentence.stop, max(found.values()) + 1))
    if profile.sensitive and profile.sensitive.private and not topics.touched(profile.sensitive.topics, around):
        yield _OFF_TOPIC
    if any(is_number(key) and profile.weights[key] >= _TELLING for key in found):
        return
    yield min(1.0, len(core) / sum(map(bool, passage.keys[first : last + 1]))) ** _SCATTERED
    if _has_another_number(profile, passage, found, sentence):
        yield _ANOTHER_NUMBER
    if all(map(is_time, found)) and not all(map(is_time, profile.weights)):
        yield _ONLY_WHEN
    if profile.predicate and found.keys().isdisjoint(profile.predicate):
        yield _NO_PREDICATE
    may_be_named = bool(profile.subject) if passage.is_excerpt else not profile.subject.isdisjoint(passage.key_set)
    if may_be_named or any(
        profile.weights[key] >= _TELLING and at > sentence.start and passage.is_capitalised(at)
        for key, at in found.items()
    ):
        return
    if not has_person(passage, sentence):
        yield _IMPERSONAL
    if profile.subject and (
        not has_stand_in(passage, around) or any(may_be_name(passage, at) for at in range(sentence.start, first))
    ):
        yield _ANOTHER_SUBJECT
