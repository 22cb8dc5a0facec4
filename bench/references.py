"""Leaks caught and clean messages flagged in real commits, by shape alone and with the look-up in the repository.

python bench/references.py CASES.jsonl [--clones FOLDER] [--show]
python bench/references.py --scale

A case has `text`, `expect` (a list of {"type", "text"}, empty if it is clean) and an `id` such as owner/name@commit.
FOLDER holds the clones as owner+name or owner+name/repo. The reader has only the commit's own tree, as on the day.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

from gate.checker import Checker
from gate.draft import Draft, Part
from gate.git.repository import Repository, present_commits
from gate.git.tree import ReadersTree, Sent
from gate.policy.load import load_policy


def tree_of(case, clones):
    name, _, commit = case["id"].partition("@")
    clone = clones / name.replace("/", "+")
    clone = clone / "repo" if (clone / "repo").is_dir() else clone
    if clone.is_dir() and present_commits(Repository(str(clone)), [commit]):
        return ReadersTree(str(clone), [], Sent(commit, "commit"))
    return None


def is_caught(case, findings):
    def touches(finding, span):
        text = case["text"]
        wanted = span.get("text", text)
        near = text[max(0, finding.start - len(wanted) + 1) : finding.end + len(wanted) - 1]
        return finding.type == span["type"] and wanted in near

    placed = [finding for finding in findings if finding.start is not None]
    return all(any(touches(finding, span) for finding in placed) for span in case["expect"])


def score(checker, cases, clones, show):
    counts = Counter()
    for case in cases:
        tree = tree_of(case, clones) if clones else None
        draft = Draft([Part("body", case["text"])], channel=case.get("channel", "commit"), tree=tree)
        findings = checker.inspect(draft).findings
        kind = "leaks" if case["expect"] else "clean"
        is_wrong = not is_caught(case, findings) if case["expect"] else bool(findings)
        counts.update({kind: 1, f"wrong {kind}": is_wrong, "no clone": tree is None})
        if show and is_wrong:
            print(" ", case["id"], case["expect"] or [(finding.rule, finding.text) for finding in findings])
    print(
        f"with the look-up ({counts['no clone']} cases in no clone):" if clones else "by shape alone:",
        f"{counts['leaks'] - counts['wrong leaks']} of {counts['leaks']} leaks caught,",
        f"{counts['wrong clean']} of {counts['clean']} clean messages flagged",
    )


def make_repository(folder, size):
    def git(*arguments, stdin=""):
        subprocess.run(["git", "-C", folder, *arguments], input=stdin.encode(), check=True, capture_output=True)

    def commit(paths):
        files = "".join(f"M 644 inline {path}\ndata 16\n## Task 1: sync\n\n" for path in paths)
        return f"commit refs/heads/main\ncommitter A <a@example.com> 0 +0000\ndata 0\n{files}\n"

    git("init", "--initial-branch=main")
    paths = ["docs/plans/sync.md", *(f"src/{n // 200}/{n}.md" for n in range(size - 1))]
    git("fast-import", stdin=commit(paths) + commit(["src/new.py"]))
    git("read-tree", "HEAD")


def scale(checker, runs=20):
    """CPU time, git's included, for a message whose references are all missing, so that nothing ends early."""
    parts = [Part("body", "Add the loader (Task 4)\n\nSee docs/notes/loader.md")]
    for size in (10, 50_000):
        with tempfile.TemporaryDirectory() as folder:
            make_repository(folder, size)
            for change in ("commit", "branch", "staged"):
                before = time.process_time() + sum(os.times()[2:4])
                for _ in range(runs):
                    tree = ReadersTree(folder, [], Sent("HEAD", change))
                    assert len(checker.inspect(Draft(parts, channel="commit", tree=tree)).findings) == 2
                spent = time.process_time() + sum(os.times()[2:4]) - before
                print(f"{size:>6} files, {change}: {1000 * spent / runs:.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", type=Path, nargs="?")
    parser.add_argument("--clones", type=Path)
    parser.add_argument("--group", default="commit", help="leave out the cases of other groups")
    parser.add_argument("--show", action="store_true", help="list the cases that went wrong")
    parser.add_argument("--scale", action="store_true", help="time the look-up in 10 and in 50,000 files")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        policy = Path(folder, "gate.toml")
        policy.write_text("version = 1\n")
        checker = Checker(load_policy(str(policy)))
        if arguments.scale:
            scale(checker)
        if arguments.cases:
            cases = [json.loads(line) for line in arguments.cases.read_text("utf-8").split("\n") if line]
            cases = [case for case in cases if case.get("group", arguments.group) == arguments.group]
            score(checker, cases, None, arguments.show)
            if arguments.clones:
                score(checker, cases, arguments.clones, arguments.show)


if __name__ == "__main__":
    main()
