#!/bin/sh
# One letter, from brief to send. docs/reference/clean-room.md walks through it.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
export GATE_POLICY="$here/gate.toml"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

echo "== 1. Brief"
gate brief --to orchard "Tell them when the cold store is ready" >brief.md
cat brief.md

echo "== 2. Draft, with an editor's note"
cat brief.md "$here/notes.txt" | python3 "$here/stand_in.py" write >draft.txt

echo "== 3. Check"
if gate check draft.txt --to orchard --notes "$here/notes.txt" --strict; then
    echo "the quoted correction should have been stopped" >&2
    exit 1
fi
python3 "$here/stand_in.py" write <brief.md >draft.txt

echo "== 4. Hand off"
gate handoff draft.txt --to orchard --notes "$here/notes.txt" --out package \
    -- python3 "$here/stand_in.py" finish >letter.txt
ls package

echo "== 5. Review"
gate review letter.txt --to orchard -- python3 "$here/stand_in.py" review
sed 's/DX unit/cooling unit/' letter.txt >final.txt

echo "== 6. Send"
gate run --to orchard -- cat <final.txt
