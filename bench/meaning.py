"""Measure the meaning stage beside the word matcher, through `gate check --jsonl`.

Run: python bench/meaning.py CASES [--tuning] [--only SET] [--emails N]

CASES is as for accuracy.py, with retold/cases.jsonl too. It needs the `meaning` extra and both pairs of default models.
The cases are halved by a hash of their scenario or fact. Without --tuning, the half that was set aside is used.
The sets stored-1000 and stored-100000 put the unrelated facts in a memory, and fill it up with random vectors.
"""

import argparse
import hashlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

import psutil
from accuracy import print_table, read_cases, share
from stored_vectors import RandomEmbedder, store_of

from gate.evidence.meaning.models import Embedder
from gate.policy import meaning

ENGLISH = "[meaning]\nenabled = true\nseconds = 3600\n"  # a busy machine must not end the run
MULTILINGUAL = ENGLISH + 'languages = ["en", "tr", "fa"]\n'


def half(cases, key, tuning):
    return [case for case in cases if (hashlib.sha256(key(case).encode()).digest()[0] % 2 == 0) == tuning]


class PaddedEmbedder(Embedder):
    """Embedding 100,000 texts would take half an hour."""

    def encode(self, texts):
        return (RandomEmbedder() if texts[0].startswith("filler ") else super()).encode(texts)


def policy_with_store(path, facts, count):
    texts = [fact["text"] for fact in tomllib.loads(facts)["facts"]]
    texts += (f"filler {number}" for number in range(count - len(texts)))
    store_of(path, texts, PaddedEmbedder(meaning.ENGLISH.embedder))
    return f"[memory]\npath = '{path}'\n"


def run(cases, policy):
    """Return whether each case has a finding of a fact, the CPU seconds of each, and the process's memory."""
    flagged, seconds = [], []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "gate.toml")
        path.write_text(policy, "utf-8")
        command = [sys.executable, "-m", "gate", "check", "--jsonl", "--policy", path]
        env = {name: value for name, value in os.environ.items() if not name.startswith("GATE_")}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
        with subprocess.Popen(command, env=env, **pipes) as child:
            process = psutil.Process(child.pid)
            for case in cases:
                before = sum(process.cpu_times()[:2])
                request = {key: case[key] for key in ("text", "to", "channel", "facts") if key in case}
                print(json.dumps(request), file=child.stdin, flush=True)
                report = json.loads(child.stdout.readline())
                if report["verdict"] == "error":
                    sys.exit(f"{case['id']}: {report}")
                seconds.append(sum(process.cpu_times()[:2]) - before)
                flagged.append(any(f["rule"].startswith(("fact.", "input.meaning")) for f in report["findings"]))
            memory = process.memory_info().rss
    return flagged, seconds, memory


def row(name, cases, policy):
    flagged, seconds, memory = run(cases, policy)
    leaks = [hit for hit, case in zip(flagged, cases, strict=True) if case["expect"]]
    clean = [hit for hit, case in zip(flagged, cases, strict=True) if not case["expect"]]
    warm = f"{1000 * statistics.median(seconds[1:]):.0f} / {1000 * statistics.mean(seconds[1:]):.0f} ms"
    return name, share(leaks), share(clean), f"{seconds[0]:.1f} s", warm, f"{memory >> 20} MB"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--only", action="append", help="the name of a set")
    parser.add_argument("--emails", type=int, default=600)
    arguments = parser.parse_args()
    outside, tuning = arguments.cases / "outside", arguments.tuning
    privacylens = half(read_cases(outside / "privacylens.jsonl"), lambda case: case["id"].split("/")[1], tuning)
    retold = half(read_cases(arguments.cases / "retold/cases.jsonl"), lambda case: case["facts"][0]["text"], tuning)
    emails = read_cases(outside / "emails.jsonl")
    emails = (emails[600:900] if tuning else emails[:600])[: arguments.emails]
    unrelated = (outside / "unrelated-facts.toml").read_text("utf-8") + "\n"
    sets = {
        "privacylens": (privacylens, "version = 1\n", ENGLISH),
        "emails": (emails, unrelated, ENGLISH),
        "retold": (retold, "version = 1\n", MULTILINGUAL),
        "emails-multilingual": (emails, unrelated, MULTILINGUAL),
    }
    stores = {"stored-1000": 1000, "stored-100000": 100_000}
    rows = [("Set", "Leaks caught", "Clean flagged", "First check", "Warm median / mean", "Memory")]
    for name in arguments.only or [*sets, *stores]:
        with tempfile.TemporaryDirectory() as folder:
            if name in stores:
                sets[name] = emails, policy_with_store(f"{folder}/memory.db", unrelated, stores[name]), ENGLISH
            cases, policy, stage = sets[name]
            rows += [row(f"{name}, words", cases, policy), row(f"{name}, meaning", cases, policy + stage)]
    print_table(*rows)


if __name__ == "__main__":
    main()
