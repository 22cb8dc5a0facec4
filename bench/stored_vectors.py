"""Time the search for a draft's nearest stored facts, by the size of the store. It needs numpy, but no model.

    OPENBLAS_NUM_THREADS=1 python bench/stored_vectors.py [--facts 1000 100000] [--sentences 1 8 30]

The vectors are random ones of 384 dimensions, as the default embedders have, and each sentence lies near one fact.
Figures are CPU time, and warm ones are medians. Embedding the draft and scoring the pairs are not included.
"""

import argparse
import os
import statistics
import tempfile
import time
from zlib import crc32

import numpy

from gate.evidence.meaning.stored import PackingEmbedder
from gate.evidence.stored_facts import StoreGuard
from gate.memory.handle import Handle
from gate.memory.records import Record
from gate.memory.store import backend_for
from gate.memory.vectors import reindex
from gate.policy.model import MemorySettings, StoreLocation

WIDTH, FLOOR, RUNS = 384, 0.45, 21


class RandomEmbedder:
    identity = "random"

    def encode(self, texts):
        rows = numpy.array([numpy.random.default_rng(crc32(t.encode())).standard_normal(WIDTH, "f4") for t in texts])
        return rows / numpy.linalg.norm(rows, axis=1, keepdims=True)


def milliseconds(call, *arguments):
    start = time.process_time()
    call(*arguments)
    return (time.process_time() - start) * 1000


def store_of(path, texts, embedder):
    location = StoreLocation(path, required=False, foreign=False)
    store = backend_for(location).open_store(location, MemorySettings({}))
    written = "personal", "bench", "2030-01-01T00:00:00Z", "bench", "bench", "2099-01-01"
    with store.writing(create=True) as held:
        held.add([Record(f"m{number}", text, *written) for number, text in enumerate(texts)])
    reindex(store, PackingEmbedder(embedder))
    return location, store


def measure(folder, count, lengths):
    texts, embedder = [f"fact {number}" for number in range(count)], RandomEmbedder()
    location, store = store_of(os.path.join(folder, "memory.db"), texts, embedder)
    guard = StoreGuard(location, store.settings)

    def search(sentences):
        assert len(list(guard.nearest(embedder, sentences, FLOOR))) >= len(sentences)

    drafts = [embedder.encode(texts[:length]) for length in lengths]
    print(f"{count:,} facts: first search {milliseconds(search, drafts[0]):.0f} ms")
    for draft in drafts:
        median = statistics.median(milliseconds(search, draft) for _ in range(RUNS))
        print(f"  warm, {len(draft)} sentences: {median:.1f} ms")
    Handle(store, "personal", "bench", "bench", PackingEmbedder(embedder)).add("one more fact")
    print(f"  after a write: {milliseconds(search, drafts[0]):.0f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--facts", type=int, nargs="+", default=[1000, 100_000])
    parser.add_argument("--sentences", type=int, nargs="+", default=[1, 8, 30])
    options = parser.parse_args()
    for count in options.facts:
        with tempfile.TemporaryDirectory() as folder:
            measure(folder, count, options.sentences)
