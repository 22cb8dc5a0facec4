"""Fuzz the readers of .csv, .tsv and .txt term lists, and the matching of whatever terms they yield."""

import os
import tempfile
from pathlib import Path

from driver import fuzz

import gate

TABLE = (
    'Codenames\nmatch,context,type,say,case_sensitive,unless\n"Orla, Inc.",case/orla,1,,,\nAtlas,,2,x,true,Big Atlas\n'
)
SAMPLES = [
    TABLE.encode(),
    TABLE.replace(",", "\t").encode("utf-16"),
    "# list\nKırlangıç\nگل\u200cیخ\nC++\n青鷺\n".encode(),
    'Names:\n- Atlas # search\n2. "Orla, Inc."\n• Tern (old), Yak; Zebu\t7\n["a b", "c"]\n'.encode(),
    "match\tnotes\r\nAtlas\tsearch\r\n".encode("utf-16"),
]
TOKENS = [
    b"- ",
    b" # ",
    b"1. ",
    b"**",
    "“".encode(),
    b"match",
    b"sep=;\n",
    b'""',
    b"|",
    b"%20",
    b"%2",
    "\ufffc".encode(),
    "\u0301".encode(),
    "\ufdfa".encode(),
]


def read(data, folder):
    path = folder / ("list.csv" if b"match" in data.replace(b"\0", b"") else "list.txt")
    path.write_bytes(data)
    gate.Gate.from_dict({"include": [str(path)]}).check(data.decode("utf-8", "replace"), kind="text")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = scratch
        fuzz(lambda data: read(data, Path(scratch)), SAMPLES, tokens=TOKENS)
