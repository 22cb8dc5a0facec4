"""Find the policy's layers and read each with its includes."""

import os
from collections.abc import Mapping
from typing import Any

from gate.errors import PolicyError
from gate.policy.assemble import assemble
from gate.policy.model import Policy
from gate.policy.parse import LIST_SUFFIXES, Source, parse_file, parse_table, read_watched
from gate.system.paths import is_inside, resolved, work_tree_of
from gate.system.userdirs import default_store_path, private_policy_path
from gate.system.watch import Watch

POLICY_NAME = "gate.toml"
POLICY_KEY = "gate.policy"  # in a repository's settings
MAX_INCLUDE_DEPTH = 16
NO_POLICY = "no gate policy was found, so only the built-in rules ran; `gate init` writes one"
NO_POLICY_BUT_MEMORY = "no gate policy was found, so only the built-in rules and the memory ran; `gate init` writes one"
DISPLACED = (
    "this repository has a recorded policy, so your private policy and memory are not used here;"
    " `git config --unset gate.policy` brings them back"
)


def load_policy(
    named: str | None = None, *, cwd: str | None = None, watch: Watch | None = None, ask_git: bool = True
) -> Policy:
    """Say which policy governs a folder. Every surface asks here, so that all give one answer.

    A policy that is named, recorded for the repository or set in GATE_POLICY, in that order, holds alone.
    Otherwise the private policy holds, with the nearest gate.toml above `cwd`.
    """
    watch, folder = watch or Watch(), os.path.abspath(cwd or os.getcwd())
    recorded = recorded_policy(folder, watch) if named is None and ask_git else None
    if named is None:
        named = recorded or os.environ.get("GATE_POLICY")
    if named == "":  # an unset shell variable must not quietly mean "whatever is found"
        raise PolicyError("the policy's name is empty; set --policy or GATE_POLICY to a file, or leave it out")
    if named is None:
        return assemble(_layers(folder, watch), watch, _store_in_environment(), default_store_path())
    policy = assemble(_read(resolved(folder, named), "named", watch), watch, _store_in_environment())
    return policy._replace(displaces_private=recorded is not None and _leaves_out_private(policy))


def policy_from_dict(table: Mapping[str, Any]) -> Policy:
    watch = Watch()
    source = Source("policy", os.getcwd(), "named", parse_table(table, "policy"))
    return assemble([source, *_included(source, watch, set(), 1)], watch, _store_in_environment())


def notice_for(policy: Policy) -> str | None:
    """Return what the user should know about protection that is not in force."""
    if not policy.files:
        return NO_POLICY_BUT_MEMORY if any(os.path.lexists(store.path) for store in policy.stores) else NO_POLICY
    notices = [DISPLACED] if policy.displaces_private else []
    notices += [f"{file.path}: {notice}" for file in policy.files for notice in file.notices]
    return ". ".join(notices) or None


def _store_in_environment() -> str | None:
    path = os.environ.get("GATE_MEMORY")
    return resolved("", path) if path else None


def _leaves_out_private(policy: Policy) -> bool:
    in_force = {os.path.realpath(file.path) for file in policy.files}
    in_force |= {os.path.realpath(store.path) for store in policy.stores}
    own = (private_policy_path(), default_store_path())
    return any(os.path.lexists(path) and os.path.realpath(path) not in in_force for path in own)


def _layers(folder: str, watch: Watch) -> list[Source]:
    private_path = private_policy_path()
    sources = _read(private_path, "private", watch) if watch.exists(private_path) else []
    found = _find_upward(folder, watch)
    if found and os.path.realpath(found) != os.path.realpath(private_path):
        trusted = [resolved(source.folder, folder) for source in sources for folder in source.table["trust"]]
        layer = "trusted" if any(is_inside(os.path.dirname(found), folder) for folder in trusted) else "found"
        sources += _read(found, layer, watch)
    return sources


def _find_upward(folder: str, watch: Watch) -> str | None:
    while not watch.exists(path := os.path.join(folder, POLICY_NAME)):
        if folder == (folder := os.path.dirname(folder)):
            return None
    return path


def _read(path: str, layer: str, watch: Watch) -> list[Source]:
    content = read_watched(watch, path, "the policy's path", pipe_allowed=layer == "named")
    source = Source(path, os.path.dirname(path), layer, parse_file(path, content))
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
        source = Source(path, os.path.dirname(path), parent.layer, parse_file(path, read_watched(watch, path, place)))
        sources += [source, *_included(source, watch, seen, depth + 1)]
    return sources


def recorded_policy(folder: str, watch: Watch) -> str | None:
    """Return the path that `gate install git --policy` recorded for `folder`, if any. The file must still be there."""
    top = work_tree_of(folder)
    is_bare = "GIT_DIR" in os.environ or os.path.isfile(os.path.join(folder, "HEAD"))
    if top is None and not is_bare:
        return None
    watch.exists(os.path.join(top or folder, ".git", "config"))
    if (written := _recorded_setting(folder)) is None:
        return None
    path = resolved(top or folder, written)
    if not os.path.isfile(path):
        repair = "restore it, or run `gate install git --policy FILE`"
        raise PolicyError(f"{path}: this repository's policy is missing; {repair}")
    return path


def _recorded_setting(folder: str) -> str | None:
    from gate.system.git import NoGit, NoRepository, run_git

    try:
        listing = run_git("config", "--show-origin", "-z", "--get-all", POLICY_KEY, cwd=folder, ok=(0, 1))
    except (NoGit, NoRepository):
        return None  # a copy of a checkout, as on a server, where no hook runs either
    fields = os.fsdecode(listing).split("\0")
    # `git -c gate.policy=...` must not swap the policy for one commit.
    values = [value for origin, value in zip(fields[::2], fields[1::2], strict=False) if origin.startswith("file:")]
    return values[-1] if values else None
