"""Time recall, and what a large store adds to a cold check.

    python bench/memory.py [--facts 100000] [--cases CASES.jsonl] [--keep FOLDER] [--import-only]

Facts are made from the small vocabulary of Python's language reference, and every one holds the word "euros", so a
draft from that prose has far more candidates than real ones do. --cases adds drafts from a file of other texts. Half
of the facts are in `personal`, and the rest in 200 cases. Figures are CPU time: medians, with the processes taken in
turn. --keep reuses the store of an earlier run.
"""

import argparse
import json
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from workload import drafts, made_up_facts, prose

import gate

CASES, QUERIES, COLD_RUNS = 200, 100, 16


def context_of(number):
    return f"case/client-{number // 2 % CASES}" if number % 2 else "personal"


def milliseconds(job):
    started = time.process_time()
    result = job()
    return (time.process_time() - started) * 1e3, result


def fill(memory, facts, folder):
    rows = (json.dumps({"text": text, "context": context_of(number)}) + "\n" for number, text in enumerate(facts))
    (source := folder / "facts.jsonl").write_text("".join(rows), "utf-8")
    command = ["memory", "import", str(source), "--policy", str(folder / "empty.toml")]
    environment = {"HOME": str(folder), "GATE_MEMORY": memory.path}
    taken = process_milliseconds([sys.executable, "-m", "gate", *command], environment, {0})
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    sizes = f"a store of {os.path.getsize(memory.path) / 1e6:.0f} MB, {peak / 1e6:.0f} MB of memory at the peak"
    print(f"Import of {len(facts):,} facts: {taken / 1e3:.1f} s, {sizes}", flush=True)


def time_recall(memory, facts):
    numbers = random.Random(3).sample(range(len(facts)), QUERIES)

    def topic(number):
        words = facts[number].split()
        return " ".join([words[0], words[-5], words[-4]])

    kinds = {
        "three of a fact's words, in one case": [(context_of(n | 1), topic(n | 1)) for n in numbers],
        "the same, among half of all facts": [("personal", topic(n & ~1)) for n in numbers],
        "the same, and a word that every fact has": [("personal", topic(n & ~1) + " euros") for n in numbers],
        "no query": [(context_of(n), None) for n in numbers],
    }
    print("Recall, with opening the store and logging: median and 95th percentile")
    for name, queries in kinds.items():
        runs = [milliseconds(lambda c=context, q=query: memory.open(c).recall(q)) for context, query in queries]
        assert all(len(found) for _, found in runs)
        taken = sorted(each for each, _ in runs)
        print(f"  {name:44} {statistics.median(taken):6.1f} ms {taken[len(taken) * 95 // 100]:6.1f} ms")


def process_milliseconds(command, environment, expected):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, env=environment, cwd=environment["HOME"], capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert done.returncode in expected, done.stderr
    return (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) * 1e3


def time_cold_check(memory, name, texts, folder, *, blocked=False):
    without = {"HOME": str(folder)}
    with_store = without | {"GATE_MEMORY": memory.path}
    check = [sys.executable, "-m", "gate", "check", "--channel", "email", "draft.txt"]
    jobs = [
        ([sys.executable, "-c", "pass"], without, {0}),
        (check, without, {0, 1}),
        (check, with_store, {1} if blocked else {0, 1}),
    ]
    rounds = []
    for text in texts:
        (folder / "draft.txt").write_text(text, "utf-8")
        rounds.append([process_milliseconds(*job) for job in jobs])
    python, bare, stored = map(statistics.median, zip(*rounds[1:], strict=True))  # the first round fills caches
    added = f"{(stored - bare) / python:4.1f} x python -c pass ({python:.0f} ms)"
    print(f"  {name:44} {bare:4.0f} ms {stored:4.0f} ms {added}")


def time_writes(memory):
    handle = memory.open("case/timed")
    taken = [milliseconds(lambda n=n: handle.add(f"Invoice {n} is for 900 euros"))[0] for n in range(21)]
    forgetting, _ = milliseconds(lambda: memory.forget(context="case/timed"))
    print(f"Adding a fact {statistics.median(taken):.1f} ms; forgetting a case {forgetting / 1e3:.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--facts", type=int, default=100_000)
    parser.add_argument("--cases")
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--import-only", action="store_true")
    options = parser.parse_args()
    text = prose()
    facts = made_up_facts(options.facts, text)
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        folder.mkdir(exist_ok=True)
        (folder / "empty.toml").write_text("version = 1\n")
        memory = gate.Memory(folder / "memory.db", policy=folder / "empty.toml")
        if not os.path.exists(memory.path):
            fill(memory, facts, folder)
        if options.import_only:
            sys.exit()
        time_recall(memory, facts)
        print("A cold `gate check` of 2,048 characters: without the store, with it, and what it adds")
        if options.cases:
            time_cold_check(memory, "the cases' prose", drafts(prose(options.cases), "", COLD_RUNS), folder)
        time_cold_check(memory, "the prose that the facts' words are from", drafts(text, "", COLD_RUNS), folder)
        time_cold_check(
            memory, "the same, with a fact planted", drafts(text, facts[0], COLD_RUNS), folder, blocked=True
        )
        time_writes(memory)
