import os
import subprocess

import pytest

from gate.git.retry import repeated
from tests.git.scratch import TERM


@pytest.mark.skipif(not os.path.exists("/proc/self/cmdline"), reason="the system does not show git's command line")
@pytest.mark.parametrize(
    ("arguments", "commits", "left"),
    [
        (["commit", "--amend", "-m", TERM], "1", "M a\n M b"),
        (["commit", "-am", TERM], "2", ""),
        (["commit", f"-m{TERM}", "b"], "2", "M a"),
        (["-c", "alias.fix=commit -a --amend", "fix", "--message", TERM], "1", ""),
    ],
)
def test_the_printed_command_does_what_the_stopped_one_would_have(hooked, arguments, commits, left):
    hooked.commit(files={"a": "1", "b": "1"})
    hooked.write("a", "2")
    hooked.write("b", "2")
    command = hooked.attempt(*arguments).stderr.partition("Edit it, then: ")[2]
    hooked.write(".git/COMMIT_EDITMSG", "Mended\n")
    subprocess.run(command, shell=True, check=True, capture_output=True)
    assert hooked.git("log", "-1", "--format=%s") == "Mended"
    assert (hooked.git("rev-list", "--count", "HEAD"), hooked.git("status", "--porcelain")) == (commits, left)


@pytest.mark.parametrize(
    ("typed", "printed"),
    [
        ("git -C app commit -qsm x -m y -Skey", "git -C app commit --file F -qs -Skey"),
        ("git commit --mess=x --trailer a:b --no-edit -- -m", "git commit --file F -- -m"),
        ("git merge topic", "git commit --file F"),
        ("git commit -C HEAD", None),
        ("git commit --fixup amend:HEAD", None),
        ("", None),
    ],
)
def test_only_the_message_is_replaced(typed, printed):
    assert repeated(typed.split(), ["--file", "F"]) == (printed and printed.split())
