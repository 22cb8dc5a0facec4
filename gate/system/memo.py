"""Remember a function's results within a budget of size, where `lru_cache` only counts them."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")

WORDS_BUDGET = 1 << 21  # about 50,000 ordinary words
_ENTRY = 32  # what an entry costs beside its text, in characters


def _text_size(text: Any) -> int:
    return _ENTRY + len(text)


class _Memo(dict[Key, Value], Generic[Key, Value]):
    """It takes no lock: threads that race may compute a result twice, and each eviction counts the size afresh."""

    def __init__(self, compute: Callable[[Key], Value], budget: int, size_of: Callable[[Key], int]) -> None:
        self._compute, self._budget, self._size_of, self._size = compute, budget, size_of, 0

    def clear(self) -> None:
        super().clear()
        self._size = 0

    def __missing__(self, key: Key) -> Value:
        value, size = self._compute(key), self._size_of(key)
        while self and self._size + size > self._budget:
            # Dropping the oldest would miss every time in a rotation that is just too long. This keeps half of it.
            keys = list(self)
            for dropped in keys[::2]:
                self.pop(dropped, None)
            self._size = sum(map(self._size_of, keys[1::2]))
        self._size += size
        return self.setdefault(key, value)


def remembered(
    budget: int, size_of: Callable[[Any], int] = _text_size
) -> Callable[[Callable[[Key], Value]], Callable[[Key], Value]]:
    """Decorate a function of one argument. The arguments that are kept fit the budget, or else only one is kept."""
    return lambda compute: _Memo(compute, budget, size_of).__getitem__
