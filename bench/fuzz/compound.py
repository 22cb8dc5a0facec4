"""Fuzz the readers of Outlook messages and Excel 97 workbooks: the container, or one stream inside it."""

import random
import sys
from pathlib import Path

import compressed_rtf
from driver import fuzz, mutate

import gate

sys.path.insert(0, str(Path(__file__).parents[2]))
from tests.formats.compound_files import compound, message, text_box, workbook

BODIES = {
    0x0037: "Blue Heron",
    0x007D: "To: A <a@far.example>\r\nSubject: =?utf-8?q?Hi?=\r\n\r\n",
    0x1000: bytearray(b"K\xfdrlang\xfd\xe7"),
    0x1009: compressed_rtf.compress(rb"{\rtf1\ansi Blue {\b Heron}}"),
    0x1013: b"<p>Blue <b>Heron</b>",
    0x3FFD: 1254,
}
TREES = [
    message(BODIES, [(1, "A", "a@far.example"), (3, "B", "/O=X")], [("a.txt", b"Hi"), ("Old", message(BODIES))]),
    workbook(204, '[<9]"A"0.0,;"LRK-"#,000;@', header="&CBlue", records=text_box("Heron", as_comment=True)),
    workbook("Blue Heron", records=text_box("Hi")),
]
SAMPLES = {compound(tree): tree for tree in TREES}


def overwrite(rng: random.Random, data: bytes) -> bytes:
    """Keep every offset valid, so that the reader gets past the first record."""
    changed = bytearray(data)
    for _ in range(rng.choice((1, 2, 8, 30)) if data else 0):
        changed[rng.randrange(len(data))] = rng.choice((0, 1, 0x7F, 0xFF, rng.randrange(256)))
    return bytes(changed)


def change_stream(rng: random.Random, tree: dict) -> dict:
    name, content = rng.choice(list(tree.items()))
    change = change_stream if isinstance(content, dict) else rng.choice((overwrite, overwrite, mutate))
    return tree | {name: change(rng, content)}


def mutator(rng: random.Random, sample: bytes) -> bytes:
    return overwrite(rng, sample) if rng.random() < 0.4 else compound(change_stream(rng, SAMPLES[sample]))


if __name__ == "__main__":
    guardian = gate.Gate.from_dict({"version": 1, "terms": [{"match": "Blue Heron"}]})
    fuzz(guardian.check, list(SAMPLES), mutator=mutator)
