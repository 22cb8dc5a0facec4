"""The embedder as the memory needs it, and a store's facts as the stage needs them."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

from gate.evidence.meaning.models import Embedder, Vectors
from gate.evidence.meaning.nearest import stacked
from gate.evidence.meaning.pieces import claims
from gate.memory.store import Guard
from gate.memory.values import Candidate
from gate.memory.vectors import completed
from gate.system.locks import Lock

_FLOAT = "<f4"  # a store may move to a machine of the other byte order
_ROUNDING = 1e-3  # far more than float32 loses in a sum of products
_USERS_BUDGET, _MOST_USERS = 1 << 28, 2048  # bytes of vectors, and users, whose snapshots a store keeps


class PackingEmbedder:
    """Gives a fact's vectors as bytes. It looks for the model only on use, so `forget` and `export` need none."""

    def __init__(self, model: str | Embedder) -> None:
        self._model = model

    @cached_property
    def _embedder(self) -> Embedder:
        return Embedder(self._model) if isinstance(self._model, str) else self._model

    @cached_property
    def _width(self) -> int:
        return len(self._embedder.encode([""])[0])

    def __reduce__(self) -> tuple[type, tuple[object]]:
        return PackingEmbedder, (self._model,)  # another machine has the files elsewhere

    @property
    def identity(self) -> str:
        return self._embedder.identity

    def vectors(self, texts: Sequence[str]) -> list[bytes]:
        return [self._embedder.encode(claims(text)).astype(_FLOAT).tobytes() for text in texts]

    def is_sound(self, vector: bytes) -> bool:
        import numpy

        if not vector or len(vector) % (self._width * numpy.dtype(_FLOAT).itemsize):
            return False
        return all(abs(numpy.vdot(row, row) - 1) < _ROUNDING for row in _rows(vector, self._width))

    def similarities(self, query: str, vectors: Sequence[bytes]) -> list[float]:
        import numpy

        rows, starts = stacked([_rows(vector, self._width) for vector in vectors])
        return list(numpy.maximum.reduceat(_cosines(rows, self._embedder.encode([query])), starts[:-1]).tolist())


class _Snapshot(NamedTuple):
    identity: str
    revision: int
    facts: list[Candidate]
    matrix: Vectors
    starts: Any  # see `stacked`


Snapshots = dict[str, _Snapshot]  # by user, the longest unused first


class StoredVectors:
    """Holds the vectors of one scope between checks. The search is exact: one product with all of them.

    A user's object lasts for one check, so it takes its snapshot from `users` and leaves it there.
    """

    def __init__(self, path: str, guard: Guard, user: str | None = None, users: Snapshots | None = None) -> None:
        self._path, self._guard, self._user, self._users = path, guard, user, {} if users is None else users
        self._snapshot = self._users.pop(user, None) if user else None
        if user and self._snapshot:
            self._users[user] = self._snapshot
        self._loading = Lock("the memory's vectors")

    def size(self, embedder: Embedder, width: int) -> int:
        return len(self._current(embedder, width).facts)

    def nearest(self, embedder: Embedder, sentences: Vectors, floor: float) -> Iterator[tuple[Candidate, float]]:
        import numpy

        _, _, facts, matrix, starts = self._current(embedder, sentences.shape[1])
        rows = numpy.flatnonzero((sentences @ matrix.T).max(axis=0, initial=-2) >= floor - _ROUNDING)
        cosines = _cosines(matrix[rows], sentences)
        order = numpy.argsort(-cosines, kind="stable")
        owners, seen = numpy.searchsorted(starts, rows, side="right") - 1, set()
        for at in order:
            if cosines[at] >= floor and owners[at] not in seen:
                seen.add(owners[at])
                yield facts[owners[at]], float(cosines[at])

    def _current(self, embedder: Embedder, width: int) -> _Snapshot:
        with self._loading:
            # Read first, so that a write during the loading is seen by the next check.
            held, revision = self._snapshot, self._guard.revision()
            if held is not None and held.identity != embedder.identity:
                held = None
            if held is None or held.revision != revision:
                facts = self._guard.facts()
                held = _Snapshot(embedder.identity, revision, facts, *self._stacked(embedder, width, facts, held))
                self._snapshot = held
                if self._user:
                    _keep(self._users, self._user, held)
            return held

    def _stacked(
        self, embedder: Embedder, width: int, facts: list[Candidate], earlier: _Snapshot | None
    ) -> tuple[Vectors, Any]:
        """Only the vectors of texts that are new since the earlier snapshot are read from the store."""
        if not facts:
            return _rows(b"", width), [0]
        known = {}
        if earlier:
            for fact, (start, end) in zip(earlier.facts, pairwise(earlier.starts), strict=True):
                known[fact.text] = earlier.matrix[start:end]
        texts = {fact.id: fact.text for fact in facts if fact.text not in known}
        new = completed(self._path, PackingEmbedder(embedder), texts, self._guard.vectors(embedder.identity, texts))
        known.update((text, _rows(vector, width)) for text, vector in zip(texts.values(), new, strict=True))
        return stacked([known[fact.text] for fact in facts])


def _keep(users: Snapshots, user: str, snapshot: _Snapshot) -> None:
    """It takes no lock: threads that race may load a snapshot twice."""
    users[user] = snapshot
    held = users.copy()
    sizes = [max(each.matrix.nbytes, _USERS_BUDGET // _MOST_USERS) for each in held.values()]
    excess = sum(sizes) - _USERS_BUDGET
    for name, size in zip(held, sizes, strict=True):
        if excess <= 0:
            break
        if name != user:
            users.pop(name, None)
            excess -= size


def _rows(vector: bytes, width: int) -> Vectors:
    import numpy

    return numpy.frombuffer(vector, _FLOAT).reshape(-1, width)


def _cosines(rows: Vectors, sentences: Vectors) -> Vectors:
    """Return each row's best. Unlike a matrix product, this gives the same bits whatever the threads and other rows."""
    import numpy

    return numpy.einsum("rd,sd->rs", rows, sentences).max(axis=1, initial=-1)
