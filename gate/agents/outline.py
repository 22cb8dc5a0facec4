"""The little that routine calls need to know of the policy: which files it rests on, and which tools it names.

Loading a policy costs several times what such a call may, so the outline is kept until one of those files changes.
"""

import json
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256
from typing import NamedTuple

from gate.errors import GateError
from gate.system.userdirs import cache_dir, config_dir, data_dir, write_private
from gate.version import __version__

_SETTINGS = ("GATE_POLICY", "GATE_MEMORY", "GIT_CONFIG_GLOBAL", "GIT_DIR")
_CLOCK_TICK_NS = 20_000_000


class Outline(NamedTuple):
    protected: Sequence[str]  # files and folders, with links resolved
    send_tools: Sequence[str] = ()
    ignore_tools: Sequence[str] = ()
    problem: str | None = None  # why the policy does not load; the other fields then hold what was learned before


def outline_for(folder: str, named: str | None) -> Outline:
    key = repr([__version__, folder, named, config_dir(), data_dir(), *map(os.environ.get, _SETTINGS)])
    path = os.path.join(cache_dir(), f"outline-{sha256(key.encode()).hexdigest()[:32]}.json")
    with suppress(OSError, ValueError, TypeError, AttributeError), open(path, "rb") as file:
        stamps, fields = json.load(file)
        if all(_stamp(watched) == stamp for watched, stamp in stamps.items()):
            return Outline(*fields)
    began = time.time_ns()
    outline, watched = _build(folder, named)
    stamps = {each: _stamp(each) for each in watched}
    # A file that changed while it was being read could keep its stamp for good.
    if outline.problem is None and all(not stamp or stamp[1] < began - _CLOCK_TICK_NS for stamp in stamps.values()):
        with suppress(OSError):
            write_private(path, json.dumps([stamps, outline]).encode())
    return outline


def _stamp(path: str) -> list[int] | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return [status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino]


def _build(folder: str, named: str | None) -> tuple[Outline, list[str]]:
    from gate.sends.policy import policy_for
    from gate.sends.programs import repository_at
    from gate.shell.model import work_tree_of
    from gate.system.watch import Watch

    watched = [os.path.expanduser("~/.gitconfig"), os.environ.get("GIT_CONFIG_GLOBAL", "")]
    protected = [config_dir(), data_dir(), cache_dir()]

    watch = Watch()
    try:
        if repository := work_tree_of(folder) and repository_at(folder):
            settings = [f"{repository.common_folder}/config", f"{repository.git_folder}/config.worktree"]
            watched += settings
            protected += [*settings, repository.hooks_folder]
        else:
            watched.append(os.path.join(folder, ".git"))
        policy = policy_for(folder, named, watch)
    except GateError as error:
        return Outline([os.path.realpath(path) for path in [*protected, *watch.files]], problem=str(error)), watched
    watched += watch.stamps
    protected += watch.files
    protected += [store.path + suffix for store in policy.stores for suffix in ("", "-wal", "-journal")]
    return Outline([os.path.realpath(path) for path in protected], policy.send_tools, policy.ignore_tools), watched
