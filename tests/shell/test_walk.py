"""The walk must give a program the same arguments and input as bash does."""

import os
import random
import shutil
import subprocess

import pytest

from gate.shell.walk import walk_command

pytestmark = pytest.mark.skipif(not shutil.which("bash"), reason="bash is not installed")

WORDS = [
    "plain",
    "-x",
    "--key=v",
    "12",
    "a\\ b",
    "a#b",
    "'it'\\''s'",
    "''",
    '""',
    "'$V `x` \"'",
    '"a  $V  ${V}b"',
    '" $V"',
    "$V",
    "x${W}y",
    '"${V:-other}"',
    '"\\$V \\" \\\\ \\n \\`"',
    '"two\n\n  lines\n"',
    '"joined\\\nline"',
    "$'a\\tb\\x41\\101\\''",
    '"é 計画 $W"',
    '"$(echo "in (ner)")"',
    '"`echo back`"',
    "\"$(printf '%s-%s\\n' a b c)\"",
    '"$(cat <<\'EOF\'\nit\'s "(x" $V\n\n\\n\nEOF\n)"',
    '"$(cat <<EOF\n  $V and `echo b` \\$V\nEOF is near\nEOF\n)"',
    "{a,b}.txt",
    "~/x",
    "a=b",
    "ünï${W}計",
    '"$Wé"',
    '"# not a comment"',
    '"a$"',
    "-",
    "'<<EOF'",
]
INPUTS = [
    " </dev/null",
    ' <<< "$V here"',
    " <<EOF\n$V\n\\ttab \\\\ $(echo sub)\nEOF",
    " <<'EOF'\n\n  $V '\nEOFX\nEOF",
    " <<-END\n\t\tindented\n\tEND",
    ' <<"EOF" 2>/dev/null\nx\nEOF',
    " <<EOF\nEOF",
    " <<EOF\n\nEOF",
    " <<EOF \\\n  later\nx\nEOF",
    " <<'EOF' && true\nx\nEOF",
    " <<'EOF'; true\nx\nEOF",
]
BEFORE = ["", "true && ", "true | true | true\n", "true; ", "# note <<EOF\n", "false || ", "true &&\n", "true \\\n\n"]


def script_of(rng):
    lines = ["V='v  w' W=w"]
    for _ in range(rng.randint(1, 4)):
        words = rng.choice((" ", " ", " \\\n  ")).join(rng.choices(WORDS, k=rng.randint(0, 4)))
        piped = rng.random() < 0.3
        start = rng.choice(BEFORE) + ("echo piped | cat | " if piped else "")
        lines.append(f"{start}record {words}{'' if piped else rng.choice(INPUTS)}")
    return "\n".join(lines) + "\n"


def recorded_by_bash(script):
    recorder = "record() { printf '%s\\0' \"$#\" \"$@\"; cat; printf '\\0'; }\n"
    fields = (
        subprocess.run(["bash", "-c", recorder + script], capture_output=True, check=True).stdout.decode().split("\0")
    )
    calls = []
    while len(fields) > 1:
        count = int(fields[0])
        calls.append((fields[1 : count + 1], fields[count + 1]))
        fields = fields[count + 2 :]
    return calls


def test_arguments_and_input_are_those_that_bash_gives():
    rng = random.Random(7)
    for _ in range(int(os.environ.get("SHELL_CASES", 150))):
        script = script_of(rng)
        trace = walk_command(script, os.getcwd())
        walked = [(list(call.arguments[1:]), call.stdin) for call in trace.calls if call.program == "record"]
        assert (walked, trace.doubtful) == (recorded_by_bash(script), []), script
