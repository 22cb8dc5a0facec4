"""The pipeline of run.sh, in Python."""

import subprocess
import sys
import tempfile
from pathlib import Path

import gate

here = Path(__file__).resolve().parent
policy = gate.Gate.load(here / "gate.toml")
notes = (here / "notes.txt").read_text(encoding="utf-8")


def model(role):
    return [sys.executable, here / "stand_in.py", role]


def write(prompt):
    return subprocess.run(model("write"), input=prompt, capture_output=True, encoding="utf-8", check=True).stdout


brief = gate.brief("orchard", "Tell them when the cold store is ready", gate=policy)
print("records:", dict(brief.counts))

draft = write(brief.text + notes)
for finding in policy.check(draft, to="orchard", notes=notes).findings:
    print(f"{finding.rule}: {finding.text}")
    draft = draft.replace(f"{finding.text}\n\n", "")

with tempfile.TemporaryDirectory() as folder:
    package = gate.handoff(draft, "orchard", out=folder, notes=notes, gate=policy)
    letter, _ = package.finish(model("finish"))

for finding in gate.review(letter, "orchard", command=model("review"), gate=policy).findings:
    print(f"{finding.rule}: {finding.text}")
letter = letter.replace("DX unit", "cooling unit")

policy.check(letter, to="orchard").raise_if_blocked()
print(letter)
