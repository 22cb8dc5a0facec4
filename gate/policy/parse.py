"""Turn the bytes of one policy file into validated plain data, through the cache."""

import os
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from gate.errors import GateError, PolicyError
from gate.system.cache import cached, file_bytes
from gate.system.files import TooLarge, cause_of
from gate.system.watch import Watch

Table = dict[str, Any]
MAX_POLICY_BYTES = 64 << 20
LIST_SUFFIXES = (".csv", ".tsv", ".txt")
_NO_EXAMPLES: Table = {"must_match": [], "must_not_match": []}
_VALIDATORS = [
    os.path.join(os.path.dirname(__file__), name) for name in ("parse.py", "schema.py", "lists.py", "typed_terms.py")
]


class Source(NamedTuple):
    """One validated file of a policy."""

    name: str
    folder: str
    layer: str
    table: Table


def read_watched(watch: Watch, path: str, named_by: str, *, pipe_allowed: bool = False) -> bytes:
    try:
        return watch.read(path, MAX_POLICY_BYTES, pipe_allowed=pipe_allowed)
    except TooLarge:
        problem = f"a policy file holds at most {MAX_POLICY_BYTES >> 20} MB; split it with `include`"
    except OSError as error:
        problem = f"{cause_of(error)}; restore the file, or correct {named_by}"
    raise PolicyError(f"{path}: {problem}")


def parse_file(path: str, content: bytes) -> Table:
    def build() -> Table:
        is_list = path.lower().endswith(LIST_SUFFIXES)
        table = _validate_list(path, content) if is_list else parse_table(_toml(path, content), path)
        facts = [fact | {"text": None, **_NO_EXAMPLES} for fact in table["facts"]]
        return table | {"facts": facts, "memory": table["memory"] | {"url": table["memory"]["url"] and True}}

    table: Table = cached(f"policy {path}", [content, *file_bytes(_VALIDATORS)], build)
    if table["facts"] or table["memory"]["url"]:  # no cache holds a fact or a password, so these are read each time
        raw = _toml(path, content)
        if table["memory"]["url"]:
            table["memory"]["url"] = raw["memory"]["url"].strip()
        for fact, written in zip(table["facts"], raw.get("facts", ()), strict=True):
            fact["text"] = written.get("text")
            for key in _NO_EXAMPLES:
                examples = written.get(key, [])
                fact[key] = [examples] if isinstance(examples, str) else examples
    return table


def parse_table(raw: Mapping[str, Any], name: str) -> Table:
    from gate.policy.schema import validate

    return _grouped(validate(raw, name))


def policy_text(path: str, content: bytes) -> str:
    from gate.formats.decode import decode_text

    try:
        return content.decode("utf-8-sig") if b"\0" not in content else decode_text(content, path)[0]
    except (GateError, UnicodeDecodeError):
        # A guessed code page could turn a codename into one that never matches.
        raise PolicyError(f"{path}: it is neither UTF-8 nor UTF-16; save it as UTF-8 (in Excel: CSV UTF-8)") from None


def _toml(path: str, content: bytes) -> Table:
    import tomllib

    try:
        table = tomllib.loads(re.sub("\r(?!\n)", "\n", policy_text(path, content)))
    except (ValueError, RecursionError) as error:
        # Some of tomllib's messages quote a key or a character; the place is all that is safe to repeat.
        place = re.search(r"line \d+, column \d+|end of document", str(error))
        twice = re.search("twice|overwrite|redefine", str(error))
        repair = "a key or table is set twice" if twice else "check the quotes, brackets and backslashes there"
        problem = f"{path}: {place[0] if place else 'somewhere'}: not valid TOML; {repair}"
    else:
        if table:
            return table
        problem = f"{path}: the file is empty; restore it, or start it with version = 1"
    raise PolicyError(problem)


def _validate_list(path: str, content: bytes) -> Table:
    from gate.policy.lists import read_list
    from gate.policy.schema import validate

    rows, notices = read_list(policy_text(path, content), path)
    if not rows:
        raise PolicyError(f"{path}: the file lists no term; restore it, or remove it from `include`")
    table = validate({"terms": [term for _, term in rows]}, path, lambda index: f"line {rows[index][0]}")
    return _grouped(table) | {"notices": notices}


def _grouped(table: Table) -> Table:
    """Join the terms that differ only in spelling, so that a list of 100,000 loads as one entry."""
    groups: dict[str, Table] = {}
    for number, term in enumerate(table["terms"], 1):
        # Examples and `unless` speak of their own entry's spellings.
        alone = term["unless"] or term["must_match"] or term["must_not_match"]
        key = repr(term if alone else term | {"match": None})
        groups.setdefault(key, term | {"match": [], "number": number})["match"] += term["match"]
    return table | {"terms": [group | {"match": list(dict.fromkeys(group["match"]))} for group in groups.values()]}
