"""Fuzz the reader of gzip, bzip2 and xz files."""

import bz2
import gzip
import lzma

from driver import fuzz

import gate

PACKERS = (lambda data: gzip.compress(data, mtime=0), bz2.compress, lzma.compress)
STREAMS = [pack(b"We ship Blue Heron on Friday.\n" * 3) for pack in PACKERS]
SAMPLES = [*STREAMS, *(stream * 2 for stream in STREAMS), *(pack(stream) for pack in PACKERS for stream in STREAMS)]

if __name__ == "__main__":
    guardian = gate.Gate.from_dict({"version": 1, "terms": [{"match": "Blue Heron"}]})
    fuzz(guardian.check, SAMPLES, tokens=[bytes(4), *STREAMS, *(stream[:10] for stream in STREAMS)])
