"""Keep a sentence vector for each record, and rank by them. They are an index: any of them can be made again."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Protocol

from gate.errors import StoreError
from gate.memory.values import Selector

if TYPE_CHECKING:
    from gate.memory.records import Record
    from gate.memory.store import Store, Transaction

MOST_MADE_ON_THE_FLY = 500  # some seconds of one core
MOST_RANKED = 5000  # the newest records in a recall's scope; older ones are found by their words alone
_WRITTEN_AT_ONCE = 1000
_LEAST_SIMILAR = 0.3
_FUSION_OFFSET = 60  # the customary one: agreement between the two rankings outweighs a first place in one


class Embedder(Protocol):
    """The memory is handed one, and never looks inside a vector. It is thread-safe and picklable."""

    @property
    def identity(self) -> str:
        """Changes whenever the vector of a text would."""

    def vectors(self, texts: Sequence[str]) -> list[bytes]: ...

    def is_sound(self, vector: bytes) -> bool:
        """Return whether it could have made this. A checksum says only that the store kept what it was given."""

    def similarities(self, query: str, vectors: Sequence[bytes]) -> list[float]:
        """Return the cosine of each to the query."""


class NewVectors:
    """The vectors of texts that are about to be written. Make them before locking the store, since that is slow."""

    def __init__(self, embedder: Embedder | None, texts: Collection[str]) -> None:
        self._identity = embedder.identity if embedder and texts else ""
        self._by_text = _made(embedder, texts) if embedder else {}

    def write(self, held: Transaction, records: Sequence[Record]) -> None:
        if by_id := {record.id: self._by_text[record.text] for record in records if record.text in self._by_text}:
            held.set_vectors(self._identity, by_id)


def reindex(store: Store, embedder: Embedder) -> int:
    """Make the vectors that are missing or damaged, and count them. A run that is cut short keeps its progress."""
    identity, made = embedder.identity, 0
    with store.reading() as held:
        records = held.records(Selector(everyone=True))
    for start in range(0, len(records), _WRITTEN_AT_ONCE):
        some = records[start : start + _WRITTEN_AT_ONCE]
        with store.reading() as held:
            stored = held.vectors(identity, [record.id for record in some])
        sound = _sound(embedder, stored)
        if lacking := [record for record in some if record.id not in sound]:
            vectors = NewVectors(embedder, [record.text for record in lacking])
            with store.writing() as held:
                vectors.write(held, lacking)
            made += len(lacking)
    return made


def completed(path: str, embedder: Embedder, texts: Mapping[str, str], stored: Mapping[str, bytes]) -> list[bytes]:
    """Return a vector for each of `texts`, in order. Both go by id. Those that are not stored are made, not saved."""
    stored = _sound(embedder, stored)
    lacking = [text for record, text in texts.items() if record not in stored]
    if len(lacking) > MOST_MADE_ON_THE_FLY:
        problem = f"more than {MOST_MADE_ON_THE_FLY} facts have no vector from the policy's embedder"
        raise StoreError(f"{path}: {problem}; `gate memory reindex` makes them")
    made = _made(embedder, lacking)
    return [stored[record] if record in stored else made[text] for record, text in texts.items()]


def ranked(by_words: Sequence[Record], records: Sequence[Record], similarities: Sequence[float]) -> list[Record]:
    """Join the ranking by words with that by meaning, by reciprocal rank. The words win a tie."""
    pairs = sorted(zip(records, similarities, strict=True), key=lambda pair: -pair[1])
    by_meaning = [record for record, similarity in pairs if similarity >= _LEAST_SIMILAR]
    scores: dict[Record, float] = {}
    for ranking in (by_words, by_meaning):
        for rank, record in enumerate(ranking):
            scores[record] = scores.get(record, 0) + 1 / (_FUSION_OFFSET + rank)
    return sorted(scores, key=lambda record: -scores[record])


def _sound(embedder: Embedder, stored: Mapping[str, bytes]) -> dict[str, bytes]:
    return {record: vector for record, vector in stored.items() if embedder.is_sound(vector)}


def _made(embedder: Embedder, texts: Collection[str]) -> dict[str, bytes]:
    distinct = list(dict.fromkeys(texts))
    return dict(zip(distinct, embedder.vectors(distinct), strict=True)) if distinct else {}
