"""The embedder as the memory needs it, and a store's facts as the stage needs them."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from gate.evidence.meaning.models import Embedder, Vectors
from gate.memory.store import Guard
from gate.memory.values import Candidate
from gate.memory.vectors import completed
from gate.system.locks import Lock

_FLOAT = "<f4"  # a store may move to a machine of the other byte order
_ROUNDING = 1e-3  # far more than float32 loses in a sum of products


class PackingEmbedder:
    """Gives vectors as bytes. It looks for the model only on use, so forgetting and exporting work without one."""

    def __init__(self, model: str | Embedder) -> None:
        self._model = model

    @cached_property
    def _embedder(self) -> Embedder:
        return Embedder(self._model) if isinstance(self._model, str) else self._model

    @cached_property
    def _size(self) -> int:
        return len(self.vectors([""])[0])

    def __reduce__(self) -> tuple[type, tuple[object]]:
        return PackingEmbedder, (self._model,)  # another machine has the files elsewhere

    @property
    def identity(self) -> str:
        return self._embedder.identity

    def vectors(self, texts: Sequence[str]) -> list[bytes]:
        return [self._embedder.encode([text]).astype(_FLOAT).tobytes() for text in texts]

    def is_sound(self, vector: bytes) -> bool:
        import numpy

        if len(vector) != self._size:
            return False
        values = numpy.frombuffer(vector, _FLOAT)
        return bool(abs(numpy.vdot(values, values) - 1) < _ROUNDING)

    def similarities(self, query: str, vectors: Sequence[bytes]) -> list[float]:
        import numpy

        rows = numpy.frombuffer(b"".join(vectors), _FLOAT).reshape(len(vectors), -1)
        return list(_cosines(rows, self._embedder.encode([query])).tolist())


class _Snapshot(NamedTuple):
    identity: str
    revision: int
    facts: list[Candidate]
    matrix: Vectors  # a row for each fact


class StoredVectors:
    """Holds a store's vectors between checks. The search is exact: one product with all of them."""

    def __init__(self, path: str, guard: Guard) -> None:
        self._path, self._guard = path, guard
        self._snapshot: _Snapshot | None = None
        self._loading = Lock("the memory's vectors")

    def size(self, embedder: Embedder, width: int) -> int:
        return len(self._current(embedder, width).facts)

    def nearest(self, embedder: Embedder, sentences: Vectors, floor: float) -> Iterator[tuple[Candidate, float]]:
        import numpy

        _, _, facts, matrix = self._current(embedder, sentences.shape[1])
        rows = numpy.flatnonzero((sentences @ matrix.T).max(axis=0, initial=-2) >= floor - _ROUNDING)
        cosines = _cosines(matrix[rows], sentences)
        order = numpy.argsort(-cosines, kind="stable")
        return ((facts[rows[at]], float(cosines[at])) for at in order if cosines[at] >= floor)

    def _current(self, embedder: Embedder, width: int) -> _Snapshot:
        with self._loading:
            # Read first, so that a write during the loading is seen by the next check.
            held, revision = self._snapshot, self._guard.revision()
            if held is not None and held.identity != embedder.identity:
                held = None
            if held is None or held.revision != revision:
                facts = self._guard.facts()
                held = _Snapshot(embedder.identity, revision, facts, self._matrix(embedder, width, facts, held))
                self._snapshot = held
            return held

    def _matrix(self, embedder: Embedder, width: int, facts: list[Candidate], earlier: _Snapshot | None) -> Vectors:
        """Only the vectors of texts that are new since the earlier snapshot are read from the store."""
        import numpy

        known = {fact.text: row for row, fact in enumerate(earlier.facts)} if earlier else {}
        if earlier and known:
            matrix = earlier.matrix[[known.get(fact.text, 0) for fact in facts]]
        else:
            matrix = numpy.empty((len(facts), width), numpy.float32)
        new = [row for row, fact in enumerate(facts) if fact.text not in known]
        texts = {facts[row].id: facts[row].text for row in new}
        stored = self._guard.vectors(embedder.identity, texts)
        for row, vector in zip(new, completed(self._path, PackingEmbedder(embedder), texts, stored), strict=True):
            matrix[row] = numpy.frombuffer(vector, _FLOAT)
        return matrix


def _cosines(rows: Vectors, sentences: Vectors) -> Vectors:
    """Return each row's best. Unlike a matrix product, this gives the same bits whatever the threads and other rows."""
    import numpy

    return numpy.einsum("rd,sd->rs", rows, sentences).max(axis=1, initial=-1)
