"""Hold-back and CPU time of `Gate.stream`, on clean text in small chunks, with 10,000 terms and 1,000 facts.

Run: python bench/streaming.py [CASES/outside]

With the folder it takes the emails and the unrelated facts. Without, it takes made-up facts and Python's language
reference. The hold-back is sampled after every chunk.
"""

import argparse
import json
import statistics
import time
import tomllib
from contextlib import suppress
from pathlib import Path

from workload import made_up_facts, made_up_terms, prose

import gate
from gate.text.fold import Folded
from gate.text.sentences import sentences

CHUNK = 4


def chunks_of(text):
    return [text[start : start + CHUNK] for start in range(0, len(text), CHUNK)]


def held_after_each_chunk(checked, text):
    """Return the characters held, and how many sentences those are, counting part of one by its share."""
    through = [0.0] * (len(text) + 1)
    for start, end in sentences(Folded(text)):
        through[start + 1 : end + 1] = [1 / (end - start)] * (end - start)
    for at in range(len(text)):
        through[at + 1] += through[at]
    samples, released = [], 0

    def producer():
        received = 0
        for chunk in chunks_of(text):
            yield chunk
            received += len(chunk)
            samples.append((received - released, through[received] - through[released]))

    for piece in checked.stream(producer()):
        released += len(piece)
    return samples


def seconds(job):
    started = time.process_time()
    with suppress(gate.Blocked):
        job()
    return time.process_time() - started


def cost(checked, text, runs):
    chunks = chunks_of(text)
    whole = min(seconds(lambda: checked.check(text)) for _ in range(runs))
    return whole, min(seconds(lambda: list(checked.stream(chunks))) for _ in range(runs))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("outside", type=Path, nargs="?")
    parser.add_argument("--drafts", type=int, default=500)
    parser.add_argument("--longest", type=int, default=1_000_000)
    arguments = parser.parse_args()
    if arguments.outside:
        lines = (arguments.outside / "emails.jsonl").read_text("utf-8").split("\n")
        texts = [json.loads(line)["text"] for line in lines if line]
        facts = tomllib.loads((arguments.outside / "unrelated-facts.toml").read_text("utf-8"))["facts"]
    else:
        text = prose()
        texts = [text[start : start + 800] for start in range(0, len(text), 800)]
        facts = [{"text": fact, "context": "personal"} for fact in made_up_facts(1000, text)]
    checked = gate.Gate.from_dict({"terms": [{"match": term} for term in made_up_terms(10_000)], "facts": facts})
    clean = [text for text in texts if checked.check(text).verdict == "pass"]
    some = clean[: arguments.drafts]

    samples = [sample for text in some for sample in held_after_each_chunk(checked, text)]
    for unit, values in zip(("characters", "sentences"), zip(*samples, strict=True), strict=True):
        deciles = statistics.quantiles(values, n=10)
        print(f"held, in {unit}: median {deciles[4]:.2f}, 90th percentile {deciles[8]:.2f}")
    whole, streamed = map(sum, zip(*(cost(checked, text, 3) for text in some), strict=True))
    print(f"{len(some)} drafts: {1000 * streamed / len(some):.1f} ms each, {streamed / whole:.1f} times a check")
    joined, size = "\n\n".join(clean), 10_000
    while size <= arguments.longest:
        whole, streamed = cost(checked, (joined * (size // len(joined) + 1))[:size], 1 if size > 10_000 else 3)
        print(f"{size:,} characters: {1e6 * streamed / size:.1f} µs each, {streamed / whole:.1f} times a check")
        size *= 10


if __name__ == "__main__":
    main()
