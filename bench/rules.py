"""How often the built-in rules speak up on a set of texts, and what they cost.

python bench/rules.py FILE.jsonl...   # one object a line, with `text` and optionally `channel`
"""

import json
import re
import statistics
import sys
import time
from collections import Counter
from pathlib import Path

from workload import DRAFT_SIZE, prose

import gate
from gate.detect.rules import cues as rule_cues
from gate.detect.rules import find as engine
from gate.detect.rules.packs import builtin_rules
from gate.detect.scanner import Scanner
from gate.text.fold import Folded


def report_findings(path):
    cases = [json.loads(line) for line in Path(path).read_text("utf-8").split("\n") if line]
    bare = gate.Gate.from_dict({})
    reports = [bare.check(case["text"], channel=case.get("channel", "email")) for case in cases]
    found, blocked = sum(bool(r.findings) for r in reports), sum(not r.ok for r in reports)
    by_rule = Counter(rule for report in reports for rule in sorted({finding.rule for finding in report.findings}))
    print(
        f"{Path(path).name}: {len(cases)} texts, {found} with a finding ({found / len(cases):.2%}), {blocked} blocked"
    )
    print("  " + (", ".join(f"{rule} {count}" for rule, count in by_rule.most_common(6)) or "no rule matched"))


def cpu_seconds(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def report_speed(text):
    rules = engine.RuleSet(builtin_rules())
    scanner = Scanner(rules.keys)

    def prepared(draft):
        folded = Folded(draft)
        return folded, list(scanner.hits(folded.lower)), "email"

    def cold(draft):
        builtin_rules.cache_clear()
        for cached in (engine._split, rule_cues.compiled, rule_cues._indexed):
            cached.cache_clear()
        re.purge()
        fresh = engine.RuleSet(builtin_rules())
        Scanner(fresh.keys)
        fresh.find(*draft)

    drafts = [prepared(text[start : start + DRAFT_SIZE]) for start in range(0, len(text), DRAFT_SIZE)[:200]]
    first = statistics.median(cpu_seconds(cold, draft) for draft in drafts)
    whole = prepared(text)
    rules.find(*whole)
    warm = statistics.median(cpu_seconds(rules.find, *draft) for draft in drafts)
    per_character = cpu_seconds(rules.find, *whole) / len(text)
    print(f"  2 KB, median: {warm * 1e6:.0f} µs, or {first * 1e3:.1f} ms with loading and compiling")
    print(f"  as one text: {per_character * 1e9:.0f} ns a character")


if __name__ == "__main__":
    for name in sys.argv[1:] or sys.exit(__doc__):
        report_findings(name)
        report_speed(prose(name))
