"""Say where a fact may have begun in a text that is still being written."""

from collections.abc import Iterator, Sequence
from itertools import chain, groupby

from gate.detect.facts.find import FactSource
from gate.detect.facts.packing import unpacked_profiles
from gate.detect.facts.profile import OPENING_SHARE, Profile, opening_key, opens, profiles
from gate.detect.unfinished import Blocks
from gate.text.fold import Folded
from gate.text.words import Passage, whole


def begun_facts(text: Folded, sources: Sequence[FactSource], blocks: Blocks) -> Iterator[int]:
    """Yield the start of the first sentence from which a match that blocks could still be marked."""
    passage = whole(text)
    passage.read_also(passage.parted_numbers())
    for _, places in groupby(range(len(passage.words)), passage.sentence_of.__getitem__):
        sentence = list(places)
        if passage.words[sentence[-1]] != "." or _is_open(sentence, passage, sources, blocks):
            yield passage.span(sentence[0], sentence[0])[0]
            return


def _is_open(sentence: list[int], passage: Passage, sources: Sequence[FactSource], blocks: Blocks) -> bool:
    last_places = {key: at for at in sentence for key in passage.keys_at(at)}
    asked = {*last_places, *map(opening_key, chain(last_places, *map(passage.wording, sentence)))}
    for fact in chain.from_iterable(source.candidates(asked, OPENING_SHARE) for source in sources):
        for profile in unpacked_profiles(fact.packed) if fact.packed else profiles(fact.text):
            earliest = len(passage.words) - profile.window
            in_reach = [key for key in profile.weights if last_places.get(key, earliest) > earliest]
            if (opens(profile, in_reach) or _is_being_quoted(profile, sentence, passage)) and blocks(fact.cause):
                return True
    return False


def _is_being_quoted(profile: Profile, sentence: list[int], passage: Passage) -> bool:
    for first in sentence if profile.several_sentences else ():
        if passage.wording(first) == profile.wording[0]:
            said = tuple(filter(None, map(passage.wording, range(first, len(passage.words)))))
            if said == profile.wording[: len(said)]:
                return True
    return False
