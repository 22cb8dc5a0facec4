import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from gate import Gate

ROOT = Path(__file__).parent.parent
POLICY = ROOT / "examples/quickstart/gate.toml"


def test_the_readme_s_first_command_finds_one_leak_of_each_kind(cli):
    readme = (ROOT / "README.md").read_text()
    command = re.search(r"^\./run gate (.*)$", readme, re.MULTILINE)[1]
    done = cli(*shlex.split(command), cwd=ROOT)
    assert done.returncode == 1
    assert re.findall(r"^\w+\[(\w+)", done.stdout, re.MULTILINE) == ["term", "fact", "residue"]


def test_a_dask_cluster_gives_the_findings_of_one_process(write):
    pytest.importorskip("distributed")
    draft = (ROOT / "examples/quickstart/draft.txt").read_text()
    paths = [write(f"archive/{number:03}.txt", draft[number:]) for number in range(150)]
    command = [sys.executable, ROOT / "examples/dask_audit.py", POLICY, paths[0].parent]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    compiled = Gate.load(POLICY)
    assert [json.loads(line) for line in done.stdout.splitlines()] == [compiled.check(p).to_dict() for p in paths]
    assert done.returncode == 1
