"""The word lists of patterns/documents.toml, in the form in which drafts are compared with them."""

import re
from functools import cache
from zlib import crc32

from gate.system.cache import cached, file_bytes
from gate.system.shipped import shipped, shipped_table
from gate.text.grammar import LANGUAGES
from gate.text.words import WORDS_VERSION, weighted_keys

TABLE = "documents.toml"


def setting(*path: str) -> str:
    value = shipped_table(TABLE)
    for key in path[:-1]:
        value = value[key]
    return str(value[path[-1]])


def names_in(table: str) -> list[str]:
    return list(shipped_table(TABLE)[table])


@cache
def pattern(*path: str) -> re.Pattern[str]:
    return re.compile(setting(*path))


@cache
def stems(*path: str) -> frozenset[str]:
    words = setting(*path)
    inputs = [words.encode(), analysis_version().encode()]
    return frozenset(cached(".".join((TABLE, *path)), inputs, lambda: list(weighted_keys(" . ".join(words.split())))))


@cache
def analysis_version() -> str:
    """Return what changes whenever the same text might be filed differently."""
    tables = [shipped("patterns", TABLE), *(shipped("patterns", "words", f"{name}.toml") for name in LANGUAGES)]
    return f"{WORDS_VERSION}.{crc32(b''.join(file_bytes(tables))):x}"
