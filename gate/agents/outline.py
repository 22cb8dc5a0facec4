"""The little that routine calls need to know of the policy: which files it rests on, and which tools it names.

Loading a policy costs several times what such a call may, so the outline is kept until one of those files changes.
"""

import os
import time
from collections.abc import Sequence
from typing import NamedTuple

from gate.errors import GateError
from gate.system.cache import Slot
from gate.system.files import is_settled, stamp_at
from gate.system.userdirs import cache_dir, config_dir, data_dir
from gate.system.watch import Watch

_SETTINGS = ("GATE_POLICY", "GATE_MEMORY", "GIT_CONFIG_GLOBAL", "GIT_DIR")


class Outline(NamedTuple):
    protected: Sequence[str]  # files and folders, with links resolved
    send_tools: Sequence[str] = ()
    ignore_tools: Sequence[str] = ()
    problem: str | None = None  # why the policy does not load; the other fields then hold what was learned before


def outline_for(folder: str, named: str | None) -> Outline:
    paths = [value and os.path.abspath(value) for value in (named, *map(os.environ.get, _SETTINGS))]
    slot = Slot(repr(["outline", folder, config_dir(), data_dir(), *paths]))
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
        return Outline([os.path.realpath(path) for path in [*protected, *watch.files]], problem=str(error))
    protected += watch.files
    protected += [store.path + suffix for store in policy.stores for suffix in ("", "-wal", "-journal")]
    return Outline([os.path.realpath(path) for path in protected], policy.send_tools, policy.ignore_tools)
