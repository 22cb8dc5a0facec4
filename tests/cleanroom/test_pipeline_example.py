import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples/pipeline"


@pytest.mark.parametrize("command", [["sh", EXAMPLE / "run.sh"], [sys.executable, EXAMPLE / "pipeline.py"]])
def test_the_example_catches_both_slips_and_sends_a_clean_letter(command):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120)
    assert done.returncode == 0, done.stderr
    assert re.findall(r"\b(echo|review)\.[a-z-]+(?=\]?:)", done.stdout) == ["echo", "review"]
    letter = done.stdout.rpartition("Hello,")[2]
    assert all(words in letter for words in ("14 August", "new control panel", "cooling unit", "Best wishes"))
    assert "negative" not in letter
    assert not any(word in done.stdout for word in ("Snowgoose", "compressor", "Millbrook"))


def test_the_page_shows_the_example_s_own_commands():
    walk = (ROOT / "docs/reference/clean-room.md").read_text(encoding="utf-8").partition("\n## Notes")[0]
    shown = re.findall(r"^\$ gate (\w+) ", walk, re.MULTILINE)
    assert shown == re.findall(r"^(?:if )?gate (\w+) ", (EXAMPLE / "run.sh").read_text(), re.MULTILINE)
