"""What routine calls need to know of the policy: which senders it names, and which files it rests on.

An agent changes one of those files only if the user agrees. Loading a policy costs several times what such a call may,
so the outline is kept until one of them changes.
"""

import os
import re
import time
from collections.abc import Iterable, Sequence
from itertools import product
from typing import NamedTuple

from gate.errors import GateError
from gate.shell.model import HOLE
from gate.system.cache import Slot
from gate.system.files import is_settled, read_file, stamp_at
from gate.system.locations import is_url, shown
from gate.system.shipped import shipped_table
from gate.system.userdirs import cache_dir, config_dir, data_dir
from gate.system.watch import Watch

_SETTINGS = ("GATE_POLICY", "GATE_MEMORY", "GIT_CONFIG_GLOBAL", "GIT_DIR")


class Outline(NamedTuple):
    folders: Sequence[str]  # where the agent works
    protected: Sequence[str]  # files and folders, with links resolved
    send_tools: Sequence[str] = ()
    ignore_tools: Sequence[str] = ()
    send_programs: Sequence[str] = ()
    problem: str | None = None  # why the policy does not load; the other fields then hold what was learned before


def outline_for(folders: Sequence[str], named: str | None) -> Outline:
    """Join the outlines of the folders whose policies hold. A tool is ignored only if all of them ignore it."""
    outlines = [_outline_at(folder, named) for folder in folders]
    return outlines[0]._replace(
        folders=folders,
        send_programs=[name for each in outlines for name in each.send_programs],
        protected=[path for each in outlines for path in each.protected],
        send_tools=[name for each in outlines for name in each.send_tools],
        ignore_tools=[name for name in outlines[0].ignore_tools if all(name in each.ignore_tools for each in outlines)],
        problem=next((each.problem for each in outlines if each.problem), None),
    )


def _outline_at(folder: str, named: str | None) -> Outline:
    values = (named, *map(os.environ.get, _SETTINGS))
    paths = [value and (shown(value) if is_url(value) else os.path.abspath(value)) for value in values]
    slot = Slot(repr(["outline", Outline._fields, folder, config_dir(), data_dir(), *paths]))
    if stored := slot.load():
        stamps, fields = stored
        if all(stamp_at(path) == (stamp and tuple(stamp)) for path, stamp in stamps.items()):
            return Outline(*fields)
    began, watch = time.time_ns(), Watch()
    outline = _build(folder, named, watch)
    # A file that changed while it was being read could keep its stamp for good.
    if outline.problem is None and all(is_settled(stamp, began) for stamp in watch.stamps.values() if stamp):
        slot.save([watch.stamps, outline])
    return outline


def _build(folder: str, named: str | None, watch: Watch) -> Outline:
    from gate.policy.load import load_policy
    from gate.sends.model import Repositories
    from gate.system.paths import work_tree_of

    protected = [config_dir(), data_dir(), cache_dir()]
    settings = [os.path.join(folder, ".git")]  # without a repository, watch for one to be made
    try:
        if repository := work_tree_of(folder) and Repositories().at(folder):
            settings = [f"{repository.common_folder}/config", f"{repository.git_folder}/config.worktree"]
            protected += [*settings, repository.hooks_folder]
        for path in [*settings, os.path.expanduser("~/.gitconfig"), os.environ.get("GIT_CONFIG_GLOBAL", "")]:
            watch.exists(path)
        policy = load_policy(named, cwd=folder, watch=watch)
    except GateError as error:
        return Outline([folder], _in_use(protected, watch), problem=str(error))
    files = [store.path for store in policy.stores if not is_url(store.path)]
    protected += [file + suffix for file in files for suffix in ("", "-wal", "-journal")]
    return Outline([folder], _in_use(protected, watch), policy.send_tools, policy.ignore_tools, policy.send_programs)


def _in_use(protected: Sequence[str], watch: Watch) -> list[str]:
    """A policy that was looked for and not found would be in use as soon as it was written."""
    sought = [path for path in watch.stamps if os.path.basename(path) == "gate.toml"]
    return [os.path.realpath(path) for path in [*protected, *watch.files, *sought]]


def change_warnings(paths: Iterable[str], outline: Outline) -> list[str]:
    return [
        f"this changes {path.replace(HOLE, '...')}, which the gate's policy, memory or hooks rest on"
        for path in dict.fromkeys(map(os.path.normpath, paths))
        if _is_protected(path, outline)
    ]


def protected_names(outline: Outline) -> list[str]:
    """Return the spellings by which a script would name these files."""
    table = shipped_table("tools.toml")["protected"]
    files = [os.path.basename(path) for path in outline.protected if os.path.isfile(path)]
    return [*table["paths"].split(), *(name for name in files if "." in name)]


def has_git_hook(outline: Outline) -> bool:
    """Return whether the gate is called from git's own hooks folder. Husky's scripts lie outside it."""
    return any(_calls_gate(os.path.join(folder, "pre-push")) for folder in outline.protected)


def _is_protected(path: str, outline: Outline) -> bool:
    table = shipped_table("tools.toml")["protected"]
    real = path if HOLE in path or not path.isprintable() else os.path.realpath(path)
    # Letter case is ignored, as it is by the file systems of macOS and Windows.
    for spelling, known in product({path, real}, table["paths"].lower().split()):
        inside = spelling.replace("\\", "/").rstrip("/") + "/"
        start = inside.lower().rfind(f"/{known}/")
        is_above = inside.lower().endswith(f"/{known.partition('/')[0]}/")
        if start < 0 and is_above and os.path.exists(os.path.join(os.path.dirname(real), known)):
            start = inside.rfind("/", 0, -1)
        if start >= 0 and _is_read_in(inside[: start + 1], known, outline):
            return True
    for known in outline.protected:
        # Removing a folder removes the policy in it.
        if _holds(known, real) or (_holds(real, known) and os.path.exists(known)):
            return True
    return os.path.basename(path) in table["hook_managers"].split() and _calls_gate(real)


def _is_read_in(folder: str, name: str, outline: Outline) -> bool:
    """Return whether a file of this name has any effect in this folder. Among a project's examples it has none."""
    if HOLE in folder or name.startswith(".git/") or os.path.lexists(os.path.join(folder, ".git")):
        return True
    places = (*outline.folders, *map(os.path.realpath, outline.folders), os.path.expanduser("~"))
    return name != "gate.toml" and any(_holds(folder, place) for place in places)


def _holds(folder: str, path: str) -> bool:
    return os.path.join(path.lower(), "").startswith(os.path.join(folder.lower(), ""))


def _calls_gate(path: str) -> bool:
    try:
        return re.search(rb"\bgate\b", read_file(path, 1 << 20)) is not None
    except OSError:
        return os.path.isfile(path)  # one that cannot be read may call it
