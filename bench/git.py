"""Time the installed git hooks, with 10,000 terms.

    python bench/git.py

Figures are the CPU time of the hook script with every process that it starts, the median of several rounds.
"""

import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from workload import made_up_terms, prose

GIT = shutil.which("git")
TERMS = made_up_terms(10_000)
LINES = [line for line in prose().split("\n") if line.strip()]
URL = "https://git.example/world/app.git"


def git(folder, *arguments, stdin=None):
    command = [GIT, "-c", "user.name=A", "-c", "user.email=a@b.example", *arguments]
    return subprocess.run(command, cwd=folder, input=stdin, text=True, check=True, capture_output=True).stdout


def repository(folder, commits):
    """`commits` are mappings from a path to its new text."""
    git(folder.parent, "init", "--quiet", "--initial-branch=main", folder.name)
    stream = []
    for number, files in enumerate(commits):
        stream += [f"commit refs/heads/main\ncommitter A <a@b.example> {number} +0000\n", data(f"Extend part {number}")]
        stream += [f"M 644 inline {path}\n{data(text)}" for path, text in files.items()]
    git(folder, "fast-import", "--quiet", stdin="".join(stream))
    git(folder, "reset", "--quiet", "--hard")
    git(folder, "remote", "add", "origin", URL)
    subprocess.run(["gate", "install", "git"], cwd=folder, check=True, capture_output=True)
    return folder


def data(text):
    return f"data {len(text.encode())}\n{text}\n"


def job(folder, command, *, stdin="", code=0):
    def run():
        done = subprocess.run(command, cwd=folder, input=stdin, text=True, capture_output=True)
        assert done.returncode == code, done.stderr

    return run


def seconds(jobs, rounds):
    """Time the jobs in turn, so that a busy spell hits all alike. The first round only fills the caches."""
    taken = {name: [] for name in jobs}
    for _ in range(rounds + 1):
        for name, run in jobs.items():
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            run()
            taken[name].append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
    return {name: statistics.median(times[1:]) for name, times in taken.items()}


def time_commit(scratch):
    jobs = {"python -c pass": job(scratch, [sys.executable, "-c", "pass"])}
    for count in (1, 10_000):
        files = {f"src/{number % 100}/{number}.py": f"value = {number}\n" for number in range(count)}
        folder = repository(scratch / f"files-{count}", [files])
        (folder / "src/0/0.py").write_text("value = 0\nother = 1\n")
        git(folder, "add", "src/0/0.py")
        jobs[f"pre-commit, one line, {count:,} tracked"] = job(folder, [".git/hooks/pre-commit"])
    (folder / ".git/message").write_text("Retry slow requests\n\nA timeout used to end the whole import.\n")
    jobs["commit-msg"] = job(folder, [".git/hooks/commit-msg", ".git/message"])
    five = repository(scratch / "five-files", [{"README": "An example\n"}])
    for number, name in enumerate(("a.py", "b.py", "c.js", "d.md", "e.txt")):
        (five / name).write_text("\n".join(LINES[number * 20 :][:20]))
    git(five, "add", ".")
    jobs["pre-commit, five new files"] = job(five, [".git/hooks/pre-commit"])
    before = git(folder, "rev-parse", "main").strip()
    after = git(folder, "commit-tree", "-p", before, "-m", "Add a value", git(folder, "write-tree").strip()).strip()
    refs = f"main {after} refs/heads/main {before}\n"
    jobs["pre-push, that line"] = job(folder, [".git/hooks/pre-push", "origin", URL], stdin=refs)
    taken = seconds(jobs, 15)
    for name, total in taken.items():
        print(f"{name:42} {total * 1e3:6.0f} ms {total / taken['python -c pass']:5.1f} x")


def growing_history(count):
    """Each commit adds ten lines to a page, ten to a source file and one to a changelog. The last one leaks."""
    files = {}
    for number in range(count):
        changes = {f"docs/{number % 20}.md": 10, f"src/{number % 50}.py": 10, "CHANGES.md": 1}
        for path, lines in changes.items():
            start = number * 10 % (len(LINES) - 10)
            files[path] = files.get(path, "") + "".join(f"{line}\n" for line in LINES[start : start + lines])
        yield {path: files[path] for path in changes}
    yield {"leak.txt": TERMS[1]}


def time_push(scratch):
    log, counting = scratch / "started", scratch / "bin/git"
    counting.parent.mkdir()
    counting.write_text(f'#!/bin/sh\necho >> "{log}"\nexec "{GIT}" "$@"\n')
    counting.chmod(0o755)
    os.environ["PATH"] = f"{counting.parent}{os.pathsep}{os.environ['PATH']}"
    for count in (10, 100, 1000):
        folder = repository(scratch / f"commits-{count}", growing_history(count - 1))
        refs = f"main {git(folder, 'rev-parse', 'main').strip()} refs/heads/main {'0' * 40}\n"
        log.write_text("")
        total = seconds({"push": job(folder, [".git/hooks/pre-push", "origin", URL], stdin=refs, code=1)}, 3)["push"]
        print(f"{f'pre-push, {count:,} commits':42} {total * 1e3:6.0f} ms, {len(log.read_text()) // 4} git processes")


def main():
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        for variable in [key for key in os.environ if key.startswith(("GIT_", "GATE_", "XDG_"))]:
            del os.environ[variable]
        (scratch / "terms.txt").write_text("\n".join(TERMS))
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        os.environ.update(HOME=name, GIT_CONFIG_NOSYSTEM="1", GATE_POLICY=str(scratch / "terms.txt"), PATH=path)
        # An installed package has its bytecode, which a checkout may lack.
        os.environ.update(PYTHONDONTWRITEBYTECODE="", PYTHONPYCACHEPREFIX=str(scratch / "bytecode"))
        time_commit(scratch)
        time_push(scratch)


if __name__ == "__main__":
    main()
