"""Find the policy's layers and read each with its includes."""

import os
from collections.abc import Mapping
from typing import Any

from gate.errors import PolicyError
from gate.policy.assemble import Source, assemble
from gate.policy.model import Policy
from gate.policy.parse import LIST_SUFFIXES, parse_file, parse_table, read_watched
from gate.system.paths import is_inside, resolved
from gate.system.userdirs import private_policy_path
from gate.system.watch import Watch

POLICY_NAME = "gate.toml"
MAX_INCLUDE_DEPTH = 16
NO_POLICY = "no gate policy was found, so only the built-in rules ran; `gate init` writes one"


def load_policy(named: str | None = None, *, cwd: str | None = None, watch: Watch | None = None) -> Policy:
    """Load a named policy alone, or the private one with the one found upward from `cwd`."""
    watch = watch or Watch()
    if named is None:
        named = os.environ.get("GATE_POLICY")
    if named == "":  # an unset shell variable must not quietly mean "whatever is found"
        raise PolicyError("the policy's name is empty; set --policy or GATE_POLICY to a file, or leave it out")
    if named is not None:
        return assemble(_read(resolved(cwd or os.getcwd(), named), "named", watch), watch)

    private_path = private_policy_path()
    sources = _read(private_path, "private", watch) if watch.exists(private_path) else []
    found = _find_upward(cwd or os.getcwd(), watch)
    if found and os.path.realpath(found) != os.path.realpath(private_path):
        trusted = [resolved(source.folder, folder) for source in sources for folder in source.table["trust"]]
        layer = "trusted" if any(is_inside(os.path.dirname(found), folder) for folder in trusted) else "found"
        sources += _read(found, layer, watch)
    return assemble(sources, watch, named=False)


def policy_from_dict(table: Mapping[str, Any]) -> Policy:
    watch = Watch()
    source = Source("policy", os.getcwd(), "named", parse_table(table, "policy"))
    return assemble([source, *_included(source, watch, set(), 1)], watch)


def _find_upward(folder: str, watch: Watch) -> str | None:
    folder = os.path.abspath(folder)
    while not watch.exists(path := os.path.join(folder, POLICY_NAME)):
        if folder == (folder := os.path.dirname(folder)):
            return None
    return path


def _read(path: str, layer: str, watch: Watch) -> list[Source]:
    content = read_watched(watch, path, "the policy's path", pipe_allowed=layer == "named")
    table = parse_file(path, content, as_list=path.lower().endswith(LIST_SUFFIXES))
    source = Source(path, os.path.dirname(path), layer, table)
    return [source, *_included(source, watch, {os.path.realpath(path)}, 1)]


def _included(parent: Source, watch: Watch, seen: set[str], depth: int) -> list[Source]:
    sources = []
    for number, written in enumerate(parent.table["include"], 1):
        place = f"{parent.name}: include[{number}]"
        path = resolved(parent.folder, written)
        if "\0" in path or not path.lower().endswith((".toml", *LIST_SUFFIXES)):
            raise PolicyError(f"{place}: name a .toml, .csv, .tsv or .txt file; save a workbook as CSV UTF-8")
        if os.path.realpath(path) in seen:
            continue
        if depth > MAX_INCLUDE_DEPTH:
            raise PolicyError(f"{place}: includes nest at most {MAX_INCLUDE_DEPTH} deep; list the files side by side")
        seen.add(os.path.realpath(path))
        table = parse_file(path, read_watched(watch, path, place), as_list=path.lower().endswith(LIST_SUFFIXES))
        source = Source(path, os.path.dirname(path), parent.layer, table)
        sources += [source, *_included(source, watch, seen, depth + 1)]
    return sources
