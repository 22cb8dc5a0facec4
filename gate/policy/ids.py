"""Ids for the facts and patterns that have none. They follow an entry's words, wherever the entry moves."""

import re
from collections.abc import Iterator

from gate.match import Cause
from gate.policy.parse import Table
from gate.system.digests import sha256

_AS_LETTERS = str.maketrans("0123456789", "ghjkmnpqrs")  # so that no id can be taken for a position
_POSITIONAL = {"source": r"policy-\d+|.+\.\w+:\d+", "rule": r"(?:pattern\.)?\d+"}


def fingerprint(*words: str) -> str:
    """Return eight letters that stand for these words and hold none of them."""
    return sha256("\0".join(words).encode(errors="surrogatepass")).hexdigest()[:8].translate(_AS_LETTERS)


def fact_fingerprint(home: str, text: str) -> str:
    """`home` tells apart the same words in two files or contexts. Wrapping the lines anew changes nothing."""
    return fingerprint(home, *text.split())


def is_positional(name: str, cause: Cause) -> bool:
    return cause.positional_id in (name, f"pattern.{name}")


def positional_notices(table: Table, chosen_ids: set[str]) -> Iterator[str]:
    """Warn of each allowance that names an entry by its place. `chosen_ids` are those that the user gave."""
    for number, entry in enumerate(table["allow"], 1):
        for key, shape in _POSITIONAL.items():
            name = entry[key] or ""
            if re.fullmatch(shape, name) and name.removeprefix("pattern.") not in chosen_ids:
                yield (
                    f"allow[{number}].{key} names an entry by its position, so an edit can make it release another;"
                    " replace it with the id that a check reports without it"
                )
