"""The policy that `gate install git --policy` recorded in a repository's settings."""

import os

from gate.errors import PolicyError
from gate.system.paths import resolved, work_tree_of
from gate.system.watch import Watch

POLICY_KEY = "gate.policy"


def recorded_policy(folder: str, watch: Watch) -> str | None:
    """Return its path, if `folder` lies in a repository that has one. The file must still be there."""
    top = work_tree_of(folder)
    is_bare = "GIT_DIR" in os.environ or os.path.isfile(os.path.join(folder, "HEAD"))
    if top is None and not is_bare:
        return None
    watch.exists(os.path.join(top or folder, ".git", "config"))
    if (written := _setting(folder)) is None:
        return None
    path = resolved(top or folder, written)
    if not os.path.isfile(path):
        repair = "restore it, or run `gate install git --policy FILE`"
        raise PolicyError(f"{path}: this repository's policy is missing; {repair}")
    return path


def _setting(folder: str) -> str | None:
    from gate.system.git import NoGit, NoRepository, run_git

    try:
        listing = run_git("config", "--show-origin", "-z", "--get-all", POLICY_KEY, cwd=folder, ok=(0, 1))
    except (NoGit, NoRepository):
        return None  # a copy of a checkout, as on a server, where no hook runs either
    fields = os.fsdecode(listing).split("\0")
    # `git -c gate.policy=...` must not swap the policy for one commit.
    values = [value for origin, value in zip(fields[::2], fields[1::2], strict=False) if origin.startswith("file:")]
    return values[-1] if values else None
