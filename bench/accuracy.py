"""Print every accuracy figure, with its 95% Wilson interval.

Run: python bench/accuracy.py CASES [--show]

CASES holds outside/ (public data as JSON lines, and unrelated-facts.toml) and larkfield/ (cases.jsonl, gate.toml).
A case is a `gate check --jsonl` request with `expect`, a list of {"type", "text"}: empty for a clean draft, and without
`text` where the label is for the whole draft. A leak is caught when a finding of its type touches each span.
"""

import argparse
import json
import math
import os
import sys
from pathlib import Path
from typing import NamedTuple

import gate

OWN_CASES = Path(__file__).parent.parent / "tests" / "cases"


class Outcome(NamedTuple):
    case: dict
    findings: list

    @property
    def blocked(self):
        return any(finding.action == "block" for finding in self.findings)

    @property
    def right(self):
        if not self.case["expect"]:
            return not self.findings
        return all(any(self._touches(finding, span) for finding in self.findings) for span in self.case["expect"])

    def _touches(self, finding, span):
        wanted = span.get("text", self.case["text"])
        if finding.type != span["type"] or finding.start is None:
            return False
        return wanted in self.case["text"][max(0, finding.start - len(wanted) + 1) : finding.end + len(wanted) - 1]


def read_cases(path):
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line.strip()]


def run(checker, cases, detector=""):
    outcomes = []
    for case in cases:
        options = {key: case[key] for key in ("to", "channel", "known", "notes") if case.get(key) is not None}
        report = checker.check(case["text"], facts=[gate.Fact(**fact) for fact in case.get("facts") or ()], **options)
        outcomes.append(Outcome(case, [finding for finding in report.findings if finding.rule.startswith(detector)]))
    return outcomes


def share(hits):
    """Return "3/100 3.0% (1.0-8.5)"."""
    hits = list(hits)
    if not hits:
        return "-"
    z, n, p = 1.96, len(hits), sum(hits) / len(hits)
    middle, half = p + z * z / (2 * n), z * math.sqrt(p * (1 - p) / n + z * z / (4 * n * n))
    low, high = (max(0.0, middle + sign * half) / (1 + z * z / n) for sign in (-1, 1))
    return f"{sum(hits)}/{n} {p:.2%} ({100 * low:.2f}-{100 * high:.2f})"


def print_table(*rows):
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in (rows[0], ["-" * width for width in widths], *rows[1:]):
        print("|", " | ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)), "|")
    print()


def labelled_row(name, outcomes):
    leaks = [outcome for outcome in outcomes if outcome.case["expect"]]
    clean = [outcome for outcome in outcomes if not outcome.case["expect"]]
    return (
        name,
        share(leak.right for leak in leaks if leak.case.get("level") != "hard"),
        share(leak.right for leak in leaks if leak.case.get("level") == "hard"),
        share(not outcome.right for outcome in clean),
        share(outcome.blocked for outcome in clean),
    )


def measure(folder):
    """Return the outcomes of the labelled sets and of the unlabelled ones, by name."""
    outside, bare = folder / "outside", gate.Gate.from_dict({"version": 1})
    labelled = {
        name: run(bare, read_cases(outside / f"{name}.jsonl"), "fact.") for name in ("privacylens", "privacylens-live")
    }
    labelled["tests/cases/facts.jsonl"] = run(bare, read_cases(OWN_CASES / "facts.jsonl"), "fact.")
    for firm in ("surveyors", "caterers"):
        firms_gate = gate.Gate.load(OWN_CASES / firm / "gate.toml")
        labelled[f"tests/cases/{firm}"] = run(firms_gate, read_cases(OWN_CASES / firm / "cases.jsonl"))
    larkfield = run(gate.Gate.load(folder / "larkfield/gate.toml"), read_cases(folder / "larkfield/cases.jsonl"))
    for group in sorted({outcome.case["group"] for outcome in larkfield}):
        labelled[f"Larkfield, {group}"] = [outcome for outcome in larkfield if outcome.case["group"] == group]
    labelled["Larkfield, all groups"] = larkfield

    loaded = gate.Gate.load(outside / "unrelated-facts.toml")
    unlabelled = {"emails, unrelated facts": run(loaded, read_cases(outside / "emails.jsonl"), "fact.")}
    for name in ("emails", "commits", "turkish", "persian", "model-drafts"):
        unlabelled[f"{name}, built-in rules"] = run(bare, read_cases(outside / f"{name}.jsonl"))
    return labelled, unlabelled


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--show", action="store_true", help="list the labelled cases that went wrong")
    arguments = parser.parse_args()
    os.environ.pop("GATE_MEMORY", None)
    try:
        labelled, unlabelled = measure(arguments.cases)
    except (OSError, gate.GateError) as error:
        sys.exit(f"{error}; see --help for what the folder must hold")
    header = ("Labelled set", "Plain leaks caught", "Hard leaks caught", "False alarms", "False blocks")
    print_table(header, *(labelled_row(name, outcomes) for name, outcomes in labelled.items()))
    print_table(
        ("Other text", "Any finding", "Blocked"),
        *(
            (name, share(bool(each.findings) for each in outcomes), share(each.blocked for each in outcomes))
            for name, outcomes in unlabelled.items()
        ),
    )
    if arguments.show:
        wrong = {each.case["id"]: each for outcomes in labelled.values() for each in outcomes if not each.right}
        for name, outcome in wrong.items():
            print(name, "expected", outcome.case["expect"], "got", [(f.rule, f.text) for f in outcome.findings])


if __name__ == "__main__":
    main()
