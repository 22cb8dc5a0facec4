"""Drop a candidate whose keys lie too far apart in the draft, before its text has to be analysed.

A large store has hundreds of facts whose words are scattered over any draft on their subject. A match by anchors lies
within the fact's window, and a verbatim one within fewer words still, so this test loses neither.
"""

from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import accumulate

from gate.detect.fact_profile import FULL_SHARE, profiles
from gate.text.words import Passage


def window_of(text: str) -> int:
    """Return how many words of a draft a match of this fact may be spread over."""
    return max((profile.window for profile in profiles(text)), default=0)


class DraftKeys(set[str]):
    """A passage's keys, which also know where they stand."""

    def __init__(self, keys: Iterable[str], passage: Passage) -> None:
        super().__init__(keys)
        self._passage = passage

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        # What a verbatim match passes over, such as a sentence's end, takes up no room.
        passage = self._passage
        place = list(accumulate(map(bool, map(passage.wording, range(len(passage.words))))))
        return {key: [place[at] for at in positions] for key, positions in passage.positions.items()}

    def gather(self, shares: Mapping[str, int], window: int) -> bool:
        """Return whether a fact's shares reach `FULL_SHARE` within one window. A topic's key counts everywhere."""
        places = self._places
        needed = FULL_SHARE - sum(share for key, share in shares.items() if key not in places)
        hits = sorted([(at, key) for key in shares for at in places.get(key, ())])
        latest: dict[str, int] = {}
        for at, key in hits:
            latest[key] = at
            if sum([shares[seen] for seen, place in latest.items() if at - place < window]) >= needed:
                return True
        return needed <= 0
