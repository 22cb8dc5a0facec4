"""Time the gate in process: a call, its growth, other languages, long and awkward text.

    python bench/speed.py [CASES]

CASES is a folder with emails.jsonl, turkish.jsonl and persian.jsonl. Without it the prose is Python's own
language reference, and the other languages are left out. Figures are CPU time, the median of several rounds.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import ahocorasick
from workload import drafts, long_text, made_up_facts, made_up_terms, prose

import gate

TERM = made_up_terms(2)[1]
AWKWARD = {
    "one repeated letter": "a",
    "one repeated digit": "1",
    "one repeated bracket": "[",
    "spaces": " ",
    "one long line": "the quick brown fox jumps over a lazy dog and ",
    "a trigger in every word": "feedback prompt internal section draft F-1 ",
    "a term in every word": f"{TERM} ",
    "combining marks": "e" + "\u0301" * 5000,
}


def gate_with(terms, facts=()):
    entries = [{"text": text, "context": "personal"} for text in facts]
    return gate.Gate.from_dict({"terms": [{"match": made_up_terms(terms)}], "facts": entries})


def seconds(*jobs, rounds=7):
    """Time the jobs in turn, round after round, so that a busy spell of the machine hits all alike."""
    taken = [[] for _ in jobs]
    for _ in range(rounds):
        for times, job in zip(taken, jobs, strict=True):
            started = time.process_time()
            job()
            times.append(time.process_time() - started)
    return [statistics.median(times) for times in taken]


def calls(checker, texts, **arguments):
    def job():
        for text in texts:
            assert not checker.check(text, channel="email", **arguments).ok

    return job


def time_calls(english, others):
    texts, base = drafts(english, TERM), gate_with(10_000)
    facts = [gate.Fact(text, "personal") for text in made_up_facts(500, english)]
    jobs = {
        "10,000 terms": calls(base, texts),
        "100 terms": calls(gate_with(100), texts),
        "100,000 terms": calls(gate_with(100_000), texts),
        "10,000 terms, the same 500 facts= each call": calls(base, texts, facts=facts),
        "10,000 terms, 10,000 facts": calls(gate_with(10_000, made_up_facts(10_000, english)), texts),
    } | {f"10,000 terms, {language}": calls(base, drafts(text, TERM)) for language, text in others.items()}
    taken = dict(zip(jobs, seconds(*jobs.values()), strict=True))
    print("A call on 2,048 characters with one planted term")
    for name, total in taken.items():
        print(f"  {name:46} {total / len(texts) * 1e3:7.3f} ms {total / taken['10,000 terms']:6.2f} x")
    print(f"  100 to 100,000 terms: {taken['100,000 terms'] / taken['100 terms']:.2f} x")


def time_long_text(english):
    checker, bare = gate_with(10_000), ahocorasick.Automaton(ahocorasick.STORE_INTS)
    for term in made_up_terms(10_000):
        bare.add_word(term.lower())
    bare.make_automaton()
    small, large = long_text(english, TERM, 10**6), long_text(english, TERM, 10**7)
    one, ten, floor = seconds(calls(checker, [small]), calls(checker, [large]), lambda: list(bare.iter(large.lower())))
    print(f"1 MB {one * 1e3:.0f} ns a character; 10 MB {ten * 100:.0f} ns a character, {ten:.2f} s")
    print(f"  a bare pyahocorasick pass, lower-casing included, {floor:.2f} s: {ten / floor:.1f} x")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "terms.txt").write_text("\n".join(made_up_terms(10_000)))
        Path(folder, "large.txt").write_text(large, "utf-8")
        peak = [peak_megabytes(folder) for _ in range(2)][-1]  # the first run fills the policy cache
    print(f"  peak memory of the whole `gate check` process: {peak:.0f} MB")


def peak_megabytes(folder):
    # Through a small parent, because a child starts with the high-water mark of the process that forks it.
    parent = (
        "import resource, subprocess, sys; done = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL); "
        "assert done.returncode == 1; print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-m", "gate", "check", "large.txt", "--policy", "terms.txt"]
    environment = {"HOME": folder}
    kilobytes = subprocess.check_output([sys.executable, "-c", parent, *command], cwd=folder, env=environment)
    return int(kilobytes) * 1024 / 1e6


def time_awkward_text(english):
    checker = gate_with(10_000, made_up_facts(100, english))
    print("Awkward text, with 100 facts: ns a character at 100 KB and at 1 MB")
    for name, piece in AWKWARD.items():
        texts = [(piece * (size // len(piece) + 1))[:size] for size in (10**5, 10**6)]
        small, large = seconds(*(lambda text=text: checker.check(text) for text in texts), rounds=3)
        print(f"  {name:26} {small * 1e4:7.0f} {large * 1e3:7.0f}")


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else None
    english = prose(folder and folder / "emails.jsonl")
    time_calls(english, {name: prose(folder / f"{name}.jsonl") for name in ("turkish", "persian") if folder})
    time_long_text(english)
    time_awkward_text(english)
