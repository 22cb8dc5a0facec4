"""Whole-process cost of `gate hook claude`, as a multiple of `python -c pass`, with 10,000 terms in the policy.

Times are CPU, children included, and are the medians of runs that take turns, so a busy machine slows all alike.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from workload import made_up_terms

ROUTINE_LIMIT, SEND_LIMIT = 3, 8
MESSAGE = "Retry the upload once\n\nThe first attempt can fail while the bucket is still being created."
CALLS = [
    ("read a file", ROUTINE_LIMIT, "Read", {"file_path": "README.md"}),
    ("edit a file", ROUTINE_LIMIT, "Edit", {"file_path": "app.py", "old_string": "a", "new_string": "b"}),
    ("MCP search", ROUTINE_LIMIT, "mcp__slack__search_messages", {"query": "upload"}),
    ("grep", ROUTINE_LIMIT, "Bash", {"command": "grep -rn upload src | head"}),
    ("git status", ROUTINE_LIMIT, "Bash", {"command": "git status --short && git log --oneline -5"}),
    ("tests into a log", ROUTINE_LIMIT, "Bash", {"command": "python -m pytest -q > test.log 2>&1; rm -rf build"}),
    ("curl to loopback", ROUTINE_LIMIT, "Bash", {"command": "curl -d '{}' http://localhost:8000/upload"}),
    ("git commit", SEND_LIMIT, "Bash", {"command": f"git commit -m \"$(cat <<'EOF'\n{MESSAGE}\nEOF\n)\""}),
    ("gh pr create", SEND_LIMIT, "Bash", {"command": f"gh pr create --title 'Retry the upload' --body '{MESSAGE}'"}),
    ("MCP send", SEND_LIMIT, "mcp__gmail__send_email", {"to": ["pat@client.example"], "body": MESSAGE}),
]


def cpu_seconds(command, stdin, environment):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, input=stdin, capture_output=True, env=environment)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode or done.stdout:
        sys.exit(f"a call that should pass did not: {done.stdout.decode()}{done.stderr.decode()}")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=21)
    runs = parser.parse_args().runs
    hook = [str(Path(sys.executable).with_name("gate")), "hook", "claude"]
    with tempfile.TemporaryDirectory() as scratch:
        environment = {"PATH": os.environ["PATH"], "HOME": scratch}
        project = Path(scratch, "project")
        subprocess.run(["git", "init", "-q", project], check=True, env=environment)
        subprocess.run(["git", "-C", project, "remote", "add", "origin", "git@host.example:a/b"], check=True)
        terms = made_up_terms(10_000)
        (project / "terms.txt").write_text("\n".join(terms))
        (project / "gate.toml").write_text('include = ["terms.txt"]\n')
        time.sleep(0.1)  # a policy that has only just changed is not cached

        def event(name, arguments):
            return json.dumps({"tool_name": name, "tool_input": arguments, "cwd": str(project)}).encode()

        leak = event("Bash", {"command": f"git commit -m 'Finish {terms[-1]}'"})
        if subprocess.run(hook, input=leak, capture_output=True, env=environment).returncode != 2:
            sys.exit("the planted term was not blocked")
        jobs = [([sys.executable, "-c", "pass"], b""), *((hook, event(*call[2:])) for call in CALLS)]
        rounds = [[cpu_seconds(*job, environment) for job in jobs] for _ in range(runs + 1)][1:]
    baseline, *medians = (statistics.median(times) for times in zip(*rounds, strict=True))
    print(f"| Call | CPU ms | x `python -c pass` ({baseline * 1000:.0f} ms) | Limit |\n| --- | --- | --- | --- |")
    for (label, limit, *_), median in zip(CALLS, medians, strict=True):
        print(f"| {label} | {median * 1000:.0f} | {median / baseline:.1f} | {limit} |")
    sys.exit(any(median > limit * baseline for (_, limit, *_), median in zip(CALLS, medians, strict=True)))


if __name__ == "__main__":
    main()
