"""Fuzz the reader of gate.toml."""

import os
import tempfile
from pathlib import Path

from driver import fuzz

import gate

ROOT = Path(__file__).parent.parent.parent
FIXTURE = ROOT / "tests/fixtures/policy-v1"
TOKENS = [
    b"[[terms]]\n", b"[[patterns]]\n", b"[[facts]]\n", b"[[allow]]\n", b"[audiences.a]\n", b"[rules]\n", b"match = ",
    b"regex = '", b"(?P<", b"{2,", b"\\u0000", b"\\uFFFC", b'"""', b"true", b"2027-06-30", b"= []", b"= {}", b'= ""',
]  # fmt: skip


def read(data, folder):
    (folder / "gate.toml").write_bytes(data)
    gate.Gate.load(folder / "gate.toml").check("Atlas, Kestrel and LRK-100 for 92 euros an hour", to="a@orla.example")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["HOME"] = os.environ["XDG_CACHE_HOME"] = scratch
        # Without the lines that name files, so that no mutated path or glob leads outside the scratch folder.
        names_files = (b"include", b"known", b"paths", b"[[documents]]", b'id = "plans"')
        blocks = (FIXTURE / "gate.toml").read_bytes().split(b"\n\n")
        kept = [block for block in blocks if not any(line.startswith(names_files) for line in block.split(b"\n"))]
        samples = [
            b"\n\n".join([*kept, b"[audiences.orla]"]),
            *kept,
            (ROOT / "examples/quickstart/gate.toml").read_bytes(),
        ]
        fuzz(lambda data: read(data, Path(scratch)), samples, tokens=TOKENS)
