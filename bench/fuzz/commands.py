"""Fuzz the reading of shell commands and tool calls, as far as the drafts. Nothing is ever started."""

import json
import os
import tempfile
from pathlib import Path

from driver import fuzz

from gate.agents import tools
from gate.agents.hosts import read_event
from gate.agents.loosening import loosening
from gate.agents.outline import Outline
from gate.sends.drafts import drafts_of
from gate.sends.model import Repositories
from gate.sends.programs import send_of
from gate.shell.walk import walk_command

COMMANDS = [
    "git add -A && git -C . commit -am \"$(cat <<'EOF'\nIt's `x`.\nEOF\n)\" --no-verify; git tag -a v1 -F a.md",
    'cat > b.md <<-EOF && gh pr create -R a/b -t "${T:-x}" -F b.md --fill\n\tby $USER $(cat a.md) \\$\n\tEOF\n',
    "f=$(mktemp); printf '%s\\n' a $'b\\x41' | tee -a \"$f\" | mail -s hi -a 'Cc: c@d.example' -A a.md a@b.example",
    "for n in 1 {2,3} *.md; do if [[ $n ]]; then gh api repos/a/b/issues/$n -F body=@a.md --input - <a.md; fi; done",
    "jq -n --rawfile t a.md '{t: $t}' | curl -sd @- --json '{\"a\": [\"b\"]}' -F 'f=@a.md;type=x' u@h.example/a?b",
    's() { env A=1 sudo -u x bash -c \'sendmail -t -f a -- "$@"\' _ "$1"; }; a=(x y); s "${a[@]}" <<< \'To: a@b\'',
    "(cd ~/x || exit; sed -i s/a/b/ gate.toml; cp a.md c; gate run --allow x -- gh gist create c <(echo -e 'a\\n') -)",
    "find . -exec gh release create v1 {} --notes-from-tag \\; ; echo 1 | xargs -I% mutt -a a.md % -- a@b.example",
]
CALLS = [
    ("mcp__gmail__send_email", {"to": [{"name": "A", "email": "a@b.c"}], "body": "<p>x</p>", "attachments": ["a.md"]}),
    ("mcp__gmail__send", {"message": {"raw": "VG86IGFAYi5leGFtcGxlCgpoZWxsbyB0aGVyZQ"}}),
    ("mcp_github_push_files", {"owner": "a", "repo": "b", "files": [{"path": "a.py", "content": "x = 1"}], "n": 1.5}),
    ("apply_patch", {"command": "*** Begin Patch\n*** Update File: gate.toml\n*** End Patch"}),
]  # fmt: skip
TOKENS = (
    "$( ) ` <<EOF <<'EOF' \nEOF\n <<< && || | |& ; ;; > >> < 2>&1 &> ${ } $@ $(( )) -- - @ \\\n eval \\ud800 \\u0000"
)


def read(data):
    if data.startswith(b'{"'):
        call = read_event("claude", data)
        tools.kind_of(call, Outline([]))
        tools.paths_in(call)
        drafts_of(tools.send_in(call))
        return
    trace = walk_command(data.decode(errors="replace"), os.getcwd())
    loosening(trace, os.getcwd(), None)
    for call in trace.calls:
        if send := send_of(call, Repositories()):
            drafts_of(send)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(HOME=scratch, XDG_CACHE_HOME=scratch, XDG_CONFIG_HOME=scratch, XDG_DATA_HOME=scratch)
        os.chdir(scratch)
        Path("a.md").write_text("Some *notes*.\n")
        samples = [*COMMANDS, *(json.dumps({"tool_name": name, "tool_input": fields}) for name, fields in CALLS)]
        fuzz(read, [sample.encode() for sample in samples], tokens=TOKENS.encode().split(b" "))
