"""Time the gate beside its peers, all with the same 10,000 terms and the same 2 KB draft.

    python bench/peers.py [CASES]

Run it in an environment with the built wheel, presidio-analyzer and leakgate, and with vale and gitleaks on PATH.
A peer that is missing is left out. Every run must find the planted term. CASES is as for speed.py.
"""

import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from speed import TERM, calls, gate_with, seconds
from workload import drafts, made_up_terms, prose

TERMS = made_up_terms(10_000)
ROUNDS = 15


def time_calls(texts):
    def each(found):
        return lambda: [found(text) or sys.exit("a peer missed the term") for text in texts]

    jobs = {"gate": calls(gate_with(len(TERMS)), texts)}
    if find_spec("presidio_analyzer"):
        from presidio_analyzer import PatternRecognizer

        recognizer = PatternRecognizer("T", deny_list=TERMS)
        jobs["presidio deny list"] = each(lambda text: recognizer.analyze(text, ["T"]))
    if find_spec("leakgate"):
        from leakgate.config import Config
        from leakgate.scanner import Scanner

        jobs["leakgate"] = each(Scanner(Config(terms=TERMS)).scan_text)
    taken = seconds(*jobs.values(), rounds=5)
    print("A call")
    for name, total in zip(jobs, taken, strict=True):
        print(f"  {name:22} {total / len(texts) * 1e3:8.2f} ms {total / taken[0]:7.1f} x gate")


def commands(folder, draft):
    """Write each tool's configuration. Return name -> (command, standard input, exit code when it finds the term)."""
    files = {
        "draft.txt": draft,
        "terms.txt": "\n".join(TERMS),
        "gate.toml": 'include = ["terms.txt"]',
        "leakgate.toml": f"[custom]\nterms = {json.dumps(TERMS)}",
        "vale.ini": "StylesPath = styles\n[*]\nBasedOnStyles = Terms",
        "styles/Terms/Terms.yml": json.dumps(
            {"extends": "existence", "message": "%s", "level": "error", "ignorecase": True, "tokens": TERMS}
        ),
        "gitleaks.toml": f"[extend]\nuseDefault = true\n[[rules]]\nid = 't'\nregex = '(?i)\\b(?:{'|'.join(TERMS)})\\b'",
    }
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content, "utf-8")
    for setup in ("git init -q", "git add draft.txt", "gate install git", "gate install claude"):
        subprocess.run(setup.split(), cwd=folder, check=True, capture_output=True)
    settings = json.loads((folder / ".claude/settings.local.json").read_text())
    agent_hook = ["sh", "-c", settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]]
    call = {"hook_event_name": "PreToolUse", "cwd": str(folder), "tool_name": "Bash"}
    post = {"command": "gh issue create --repo other/open --title Plan --body-file draft.txt"}
    return {
        "python -c pass": ([sys.executable, "-c", "pass"], "", 0),
        "gate check": (["gate", "check", "draft.txt"], "", 1),
        "pre-commit hook": ([folder / ".git/hooks/pre-commit"], "", 1),
        "commit-msg hook": ([folder / ".git/hooks/commit-msg", "draft.txt"], "", 1),
        "agent hook": (agent_hook, json.dumps(call | {"tool_input": post}), 2),
        "vale": (["vale", "--no-global", "--config", "vale.ini", "--output=line", "draft.txt"], "", 1),
        "leakgate": (["leakgate", "scan", "--config", "leakgate.toml", "draft.txt"], "", 1),
        "gitleaks": (["gitleaks", "dir", "--no-banner", "-v", "-c", "gitleaks.toml", "draft.txt"], "", 1),
    }


def process_seconds(folder, command, stdin, code):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, input=stdin, cwd=folder, capture_output=True, text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert done.returncode == code, (command, done.returncode, done.stderr)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def time_processes(texts):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "repository")
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        os.environ.clear()
        os.environ.update(HOME=scratch, PATH=path, GIT_EDITOR=":")
        runs = {name: run for name, run in commands(folder, texts[0]).items() if shutil.which(run[0][0])}
        times = {name: [] for name in runs}
        for text in texts[: ROUNDS + 1]:
            (folder / "draft.txt").write_text(text, "utf-8")
            subprocess.run(["git", "add", "draft.txt"], cwd=folder, check=True)
            for name, run in runs.items():
                times[name].append(process_seconds(folder, *run))
    taken = {name: statistics.median(values[1:]) for name, values in times.items()}  # the first round fills caches
    print("A whole process")
    for name, value in taken.items():
        print(f"  {name:22} {value * 1e3:8.0f} ms {value / taken['python -c pass']:7.1f} x python -c pass")


if __name__ == "__main__":
    sample = drafts(prose(Path(sys.argv[1], "emails.jsonl") if sys.argv[1:] else None), TERM, 50)
    time_calls(sample)
    time_processes(sample)
