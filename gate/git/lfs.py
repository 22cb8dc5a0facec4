"""Git LFS uploads from a pre-push hook, which it does not install over ours. So ours does the upload."""

import os
import re
import subprocess

from gate.git.repository import Repository
from gate.git.slots import EARLIER, MARK, script_at, slot_of
from gate.system.git import GitError

NOT_INSTALLED = "this repository has Git LFS files, but `git-lfs` is not on PATH to upload them; install it"


def holds_objects(repository: Repository) -> bool:
    return os.path.isdir(repository.lfs_store) and bool(os.listdir(repository.lfs_store))


def uploader(repository: Repository) -> str | None:
    """Return "the gate", or the other script that uploads, or None if nothing does."""
    entry, slot = os.path.join(repository.hooks_folder, "pre-push"), slot_of(repository, "pre-push")
    is_ours = MARK in script_at(slot)
    earlier = [entry + EARLIER] if is_ours and os.access(entry + EARLIER, os.X_OK) else []
    for path in [entry, slot, *earlier]:
        script = script_at(path)
        if MARK not in script and re.search(r"(?m)^[^#\n]*(?:\blfs pre-push|lefthook)", script):
            return path
    return "the gate" if is_ours else None


def upload(repository: Repository, arguments: list[str], refs: bytes) -> None:
    """`arguments` and `refs` are what git gave the hook."""
    if not holds_objects(repository) or uploader(repository) != "the gate":
        return
    try:
        done = subprocess.run(["git-lfs", "pre-push", *arguments], input=refs, cwd=repository.top)
    except OSError:
        raise GitError(f"nothing was pushed: {NOT_INSTALLED}") from None
    if done.returncode:
        raise GitError("nothing was pushed: Git LFS could not upload its files; repair what it reports above")
