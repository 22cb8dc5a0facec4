"""File what the notes say under its words, so that a sentence meets only what it has a word in common with."""

from collections import Counter
from collections.abc import Hashable, Iterable
from itertools import chain
from typing import Generic, TypeVar

Item = TypeVar("Item", bound=Hashable)


class Shelf(Generic[Item]):
    def __init__(self) -> None:
        self._items: list[Item] = []
        self._fewest: list[float] = []
        self._seen: set[Item] = set()
        self._numbers: dict[str, list[int]] = {}  # numbers, since hashing an item costs more than all the rest

    def add(self, item: Item, words: Iterable[str], fewest: float = 1) -> None:
        """`fewest` is how many of its words a sentence must have for the item to matter."""
        if item not in self._seen:
            self._seen.add(item)
            for word in words:
                self._numbers.setdefault(word, []).append(len(self._items))
            self._items.append(item)
            self._fewest.append(fewest)

    def sharing(self, words: Iterable[str]) -> list[Item]:
        shared = Counter(chain.from_iterable(self._numbers.get(word, ()) for word in words))
        return [self._items[number] for number, count in shared.items() if count >= self._fewest[number]]
