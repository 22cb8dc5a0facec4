"""Find the policy's layers and read each with its includes."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from gate.errors import PolicyError, UsageError
from gate.policy.assemble import assemble
from gate.policy.model import Policy
from gate.policy.parse import LIST_SUFFIXES, Source, parse_file, parse_table, read_watched
from gate.system.locations import meant_as_url, valid_file, valid_url
from gate.system.paths import is_inside, resolved, work_tree_of
from gate.system.userdirs import default_store_path, private_policy_path
from gate.system.watch import Watch

GitSettings = Sequence[tuple[str, str]]  # an origin, and a key with its value, as `git config -z` lists them
POLICY_NAME = "gate.toml"
POLICY_KEY = "gate.policy"  # in a repository's settings
TEAM_KEY = "gate.team"
MAX_INCLUDE_DEPTH = 16
NO_POLICY = "no gate policy was found, so only the built-in rules ran; `gate init` writes one"
NO_POLICY_BUT_MEMORY = "no gate policy was found, so only the built-in rules and the memory ran; `gate init` writes one"
DISPLACED = (
    "this repository has a recorded policy, so your private policy and memory are not used here;"
    " `gate install git --team FILE` uses it together with them"
)
REQUIRED = (
    "this project needs a policy that it does not hold, and you have none; get your team's, and run"
    " `gate install git --team FILE`, or set GATE_POLICY to it"
)


def load_policy(
    named: str | None = None,
    *,
    cwd: str | None = None,
    watch: Watch | None = None,
    ask_git: bool = True,
    team: str | None = None,
    git_settings: GitSettings | None = None,
) -> Policy:
    """Say which policy governs a folder. Every surface asks here, so that all give one answer.

    A policy that is named, recorded for the repository or set in GATE_POLICY, in that order, holds alone.
    Otherwise the private policy holds, with the team's and the nearest gate.toml above `cwd`. Beside a team's
    policy, GATE_POLICY only takes the place of the private one. `team` stands in for what git has recorded.
    A caller that has git's settings for `cwd` already may hand them in.
    """
    watch, folder = watch or Watch(), os.path.abspath(cwd or os.getcwd())
    recorded, in_environment = None, os.environ.get("GATE_POLICY")
    if named is None and team is None and ask_git:
        recorded, team = _recorded_policies(folder, watch, git_settings)
    if named is None:
        named = recorded or (None if team else in_environment)
    if named == "":  # an unset shell variable must not quietly mean "whatever is found"
        raise PolicyError("the policy's name is empty; set --policy or GATE_POLICY to a file, or leave it out")
    if named is None:
        sources = _layers(folder, watch, team, in_environment)
        return assemble(sources, watch, _store_in_environment(), default_store_path())
    policy = assemble(_read(resolved(folder, valid_file(named)), "named", watch), watch, _store_in_environment())
    return policy._replace(displaces_private=recorded is not None and _leaves_out_private(policy))


def policy_from_dict(table: Mapping[str, Any]) -> Policy:
    watch = Watch()
    source = Source("policy", os.getcwd(), "named", parse_table(table, "policy"))
    return assemble([source, *_included(source, watch, set(), 1)], watch, _store_in_environment())


def notice_for(policy: Policy) -> str | None:
    """Return what the user should know about protection that is not in force."""
    if not policy.files:
        return NO_POLICY_BUT_MEMORY if any(store.is_expected() for store in policy.stores) else NO_POLICY
    notices = [DISPLACED] if policy.displaces_private else []
    notices += [f"{file.path}: {notice}" for file in policy.files for notice in file.notices]
    return ". ".join(notices) or None


def _store_in_environment() -> str | None:
    path = os.environ.get("GATE_MEMORY")
    if path and meant_as_url(path):
        try:
            return valid_url(path.strip())
        except UsageError as error:
            raise PolicyError(f"GATE_MEMORY: {error}") from None
    return resolved("", path) if path else None


def _leaves_out_private(policy: Policy) -> bool:
    in_force = {os.path.realpath(file.path) for file in policy.files}
    in_force |= {os.path.realpath(store.path) for store in policy.stores}
    own = (private_policy_path(), default_store_path())
    return any(os.path.lexists(path) and os.path.realpath(path) not in in_force for path in own)


def _layers(folder: str, watch: Watch, team: str | None, private: str | None) -> list[Source]:
    private_path = resolved(folder, private) if private else private_policy_path()
    sources = _read(private_path, "private", watch) if private or watch.exists(private_path) else []
    if team:
        loaded = {os.path.realpath(source.name) for source in sources}
        sources += [source for source in _read(team, "team", watch) if os.path.realpath(source.name) not in loaded]
    found = _find_upward(folder, watch)
    if not found or os.path.realpath(found) in map(os.path.realpath, filter(None, (private_path, team))):
        return sources
    trusted = [resolved(source.folder, folder) for source in sources for folder in source.table["trust"]]
    layer = "trusted" if any(is_inside(os.path.dirname(found), folder) for folder in trusted) else "found"
    project = _read(found, layer, watch)
    if not sources and any(source.table["required"] for source in project):
        raise PolicyError(f"{found}: required: {REQUIRED}")
    return [*sources, *project]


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


def _recorded_policies(folder: str, watch: Watch, listed: GitSettings | None) -> tuple[str | None, str | None]:
    """Return the paths that `gate install git` recorded for `folder`, with --policy or with --team."""
    top = work_tree_of(folder)
    is_bare = "GIT_DIR" in os.environ or os.path.isfile(os.path.join(folder, "HEAD"))
    if top is None and not is_bare:
        return None, None
    watch.exists(os.path.join(top or folder, ".git", "config"))
    # `git -c gate.policy=...` must not swap the policy for one commit.
    entries = (entry for origin, entry in listed or _gate_settings(folder) if origin.startswith("file:"))
    settings = {key: value for key, _, value in (entry.partition("\n") for entry in entries)}

    def path_of(key: str, flag: str) -> str | None:
        path = resolved(top or folder, settings[key]) if key in settings else None
        if path and not os.path.isfile(path):
            repair = f"restore it, or run `gate install git {flag} FILE`"
            raise PolicyError(f"{path}: this repository's policy is missing; {repair}")
        return path

    alone = path_of(POLICY_KEY, "--policy")
    return alone, None if alone else path_of(TEAM_KEY, "--team")


def _gate_settings(folder: str) -> GitSettings:
    from gate.system.git import NoGit, NoRepository, run_git

    try:
        listing = run_git("config", "--show-origin", "-z", "--get-regexp", r"^gate\.", cwd=folder, ok=(0, 1))
    except (NoGit, NoRepository):
        return []  # a copy of a checkout, as on a server, where no hook runs either
    fields = os.fsdecode(listing).split("\0")
    return list(zip(fields[::2], fields[1::2], strict=False))
