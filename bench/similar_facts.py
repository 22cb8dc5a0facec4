"""Time a draft of 20 lines against many facts that differ only in a name and a number.

    python bench/similar_facts.py

The time is CPU time, with the analysis of the facts. It fails if 2,000 take 2 s, or 20,000 take 12 times as long.
"""

import random
import sys
import time

from workload import made_up_terms

import gate

LINES, FEW, MANY = 20, 2000, 20_000
MOST_SECONDS, MOST_GROWTH = 2.0, 12


def timed(names):
    rng = random.Random(len(names))
    lines = [f"{name} Ltd pays {rng.randrange(1000, 99_000)} euros a year for weekend support" for name in names]
    facts = [gate.Fact(line, f"case/client-{number}") for number, line in enumerate(lines)]
    checker, started = gate.Gate.from_dict({"version": 1}), time.process_time()
    report = checker.check(".\n".join(lines[:LINES]), to="case/client-0", facts=facts)
    seconds = time.process_time() - started
    print(f"{len(names):,} facts: {seconds:.2f} s, {len(report.findings)} findings")
    return seconds


def main():
    names = made_up_terms(2 * (LINES + FEW + MANY))[::2]
    timed(names[:LINES])  # loads the word lists
    few, many = timed(names[LINES : LINES + FEW]), timed(names[LINES + FEW :])
    print(f"ten times the facts: {many / few:.1f} times as long")
    return few >= MOST_SECONDS or many > MOST_GROWTH * few


if __name__ == "__main__":
    sys.exit(main())
