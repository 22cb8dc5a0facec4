"""Measure the document detector.

python bench/documents.py               speed, with 1,000 generated documents (10 MB)
python bench/documents.py CASES.jsonl   protect half of these texts, and check lifted passages and the other half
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
from itertools import accumulate
from pathlib import Path

import gate
from gate.system.shipped import shipped

DOCUMENTS, DOCUMENT_BYTES, DRAFT_BYTES = 1000, 10_000, 2048
PASSAGE_WORDS, PASSAGES = 25, 2000
SMALL_WORDS = ["the", "of", "and", "to", "in", "for", "we", "that", "is", "on", "with", "it"]
WITH_DOCUMENTS = 'version = 1\n[[documents]]\npaths = ["documents/**"]\n'


def prose_writer(rng):
    """Return a function that writes sentences whose words have the frequencies of the shipped table."""
    rows = [line.split("\t") for line in Path(shipped("patterns", "words", "rarity.tsv")).read_text().splitlines()[1:]]
    rows = [(word, 10 ** (int(tenths) / 10)) for word, tenths in rows if word.isascii() and word.isalpha()]
    words, totals = [word for word, _ in rows], list(accumulate(share for _, share in rows))

    def sentence():
        chosen = rng.choices(words, cum_weights=totals, k=rng.randint(8, 24))
        return " ".join(rng.choice(SMALL_WORDS) if rng.random() < 0.3 else word for word in chosen).capitalize() + "."

    def prose(size):
        text = ""
        while len(text) < size:
            text += " ".join(sentence() for _ in range(4)) + "\n\n"
        return text[:size]

    return prose


def cpu_ms(command):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode > 1:
        sys.exit(done.stderr.decode())
    return 1000 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def speed(runs):
    prose = prose_writer(random.Random(1))
    for number in range(DOCUMENTS):
        path = Path("documents", f"folder-{number % 20}", f"paper-{number}.md")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"# {prose(40)}\n\n{prose(DOCUMENT_BYTES)}")
    Path("draft.txt").write_text(prose(DRAFT_BYTES))
    Path("with.toml").write_text(WITH_DOCUMENTS)
    Path("without.toml").write_text("version = 1\n")
    check = [str(Path(sys.executable).with_name("gate")), "check", "draft.txt", "--policy"]
    commands = {
        "pass": [sys.executable, "-c", "pass"],
        "without": [*check, "without.toml"],
        "with": [*check, "with.toml"],
    }
    time.sleep(0.1)  # a file that was saved a moment ago is read again by every check
    cpu_ms(commands["without"])
    print(f"first indexing: {cpu_ms(commands['with']) / 1000:.1f} s")
    print(f"index: {sum(file.stat().st_size for file in Path().rglob('*.index')) / 1e6:.1f} MB")
    cpu_ms(commands["with"])
    rounds = [[cpu_ms(command) for command in commands.values()] for _ in range(runs)]
    python, without, with_documents = map(statistics.median, zip(*rounds, strict=True))
    print(f"cold: python -c pass {python:.0f} ms, check {without:.0f} ms, with documents {with_documents:.0f} ms")
    print(f"documents add {(with_documents - without) / python:.1f} times python -c pass (target: at most 3)")
    path.write_text(prose(DOCUMENT_BYTES))
    time.sleep(0.1)
    print(f"cold, after one document changed: {cpu_ms(commands['with']):.0f} ms")

    loaded, drafts = gate.Gate.load("with.toml"), [prose(DRAFT_BYTES) for _ in range(100)]
    for draft in drafts[:50]:
        loaded.check(draft)
    start = time.process_time()
    for draft in drafts[50:]:
        loaded.check(draft)
    print(f"warm: {1000 * (time.process_time() - start) / 50:.1f} ms a check")


def lifted(rng, texts, vocabulary):
    words = rng.choice(texts)
    start = rng.randrange(len(words) - PASSAGE_WORDS + 1)
    passage = words[start : start + PASSAGE_WORDS]
    for at in rng.sample(range(PASSAGE_WORDS), rng.choice([2, 3])):  # one in ten, on average
        passage[at] = rng.choice(vocabulary)
    return " ".join(passage)


def accuracy(texts, seed, show):
    rng = random.Random(seed)
    rng.shuffle(texts)
    protected, others = texts[: len(texts) // 2], texts[len(texts) // 2 :]
    Path("documents").mkdir()
    for number, text in enumerate(protected):
        Path("documents", f"{number}.txt").write_text(text)
    Path("with.toml").write_text(WITH_DOCUMENTS)
    loaded = gate.Gate.load("with.toml")

    def findings(text):
        return [finding for finding in loaded.check(text).findings if finding.rule.startswith("document.")]

    def report(title, results):
        found, blocked = sum(map(bool, results)), sum(any(f.action == "block" for f in row) for row in results)
        print(f"{title}: {found} of {len(results)} ({found / len(results):.1%}); blocked {blocked / len(results):.1%}")

    long_enough = [words for text in protected if len(words := text.split()) >= PASSAGE_WORDS]
    vocabulary = [word for text in others for word in text.split() if word.isalpha()]
    passages = [lifted(rng, long_enough, vocabulary) for _ in range(PASSAGES)]
    caught, flagged = list(map(findings, passages)), list(map(findings, others))
    report("lifted passages caught", caught)
    report("other texts with a finding", flagged)
    for rule in sorted({finding.rule for row in flagged for finding in row}):
        report(f"  {rule}", [[finding for finding in row if finding.rule == rule] for row in flagged])
    if show:
        for passage, row in zip(passages, caught, strict=True):
            if not row:
                print(f"missed\t{passage}")
        for text, row in zip(others, flagged, strict=True):
            if row:
                best = max(row, key=lambda finding: (finding.action == "block", len(finding.text)))
                print(best.action, best.rule, f"{len(best.text) / len(text):.0%}", repr(best.text[:240]), sep="\t")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="?", type=Path, help="JSON lines, each with a `text`")
    parser.add_argument("--show", action="store_true", help="print the missed passages and the other half's findings")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--runs", type=int, default=21)
    options = parser.parse_args()
    lines = options.cases.read_text("utf-8").split("\n") if options.cases else []
    with tempfile.TemporaryDirectory() as folder:
        for name in [name for name in os.environ if name.startswith(("GATE_", "XDG_"))]:
            del os.environ[name]
        os.environ["HOME"] = folder
        # An installed package has its bytecode compiled.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = os.path.join(folder, "bytecode")
        os.chdir(folder)
        if options.cases:
            accuracy([json.loads(line)["text"] for line in lines if line.strip()], options.seed, options.show)
        else:
            speed(options.runs)


if __name__ == "__main__":
    main()
