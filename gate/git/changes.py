"""The files that the index or a list of commits adds or changes, as git stores them.

Only object ids are taken from git's plumbing, and the blobs are read whole. So no diff setting, driver or
attribute can change what is seen.
"""

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gate.formats.collector import MAX_INPUT_BYTES
from gate.git.repository import Repository
from gate.system.files import TooLarge, cause_of, read_file
from gate.system.git import GitError, ObjectReader

_RAW = ("-z", "--raw", "--no-abbrev", "--find-renames", "--ignore-submodules=none", "--diff-filter=d")
_NO_BLOB = ("000000", "160000")  # the modes of an absent file and of a submodule
_LFS_POINTER = rb"version https://git-lfs\S+\n(?:.*\n)*?oid sha256:((\w\w)(\w\w)\w{60})\n"


class Change(NamedTuple):
    path: str
    blob: str | None
    earlier: Sequence[str] = ()  # its blob in each parent that has it, under any name
    is_new_path: bool = True
    commit: str | None = None


class StoredFile(NamedTuple):
    path: str
    content: bytes | None  # None when it is too large to read
    earlier: Sequence[bytes] = ()
    is_new_path: bool = True
    commit: str | None = None


def load(repository: Repository, objects: ObjectReader, change: Change) -> StoredFile:
    def content_of(blob: str) -> bytes | None:
        return _behind_pointer(repository, objects.read(blob).content)

    content = content_of(change.blob) if change.blob else b""
    earlier = [content if blob == change.blob else content_of(blob) for blob in change.earlier]
    return StoredFile(change.path, content, list(filter(None, earlier)), change.is_new_path, change.commit)


def _behind_pointer(repository: Repository, content: bytes | None) -> bytes | None:
    """Git LFS uploads the file that a pointer stands for. One that is not here cannot be uploaded either."""
    if not content or not content.startswith(b"version https:") or not (found := re.match(_LFS_POINTER, content)):
        return content
    path = os.path.join(repository.lfs_store, *(found[group].decode() for group in (2, 3, 1)))
    return read_bounded(path) if os.path.exists(path) else content


def read_bounded(path: str) -> bytes | None:
    """Return None for a file that is too large, as a blob's content is."""
    try:
        return read_file(path, MAX_INPUT_BYTES, pipe_allowed=True)
    except TooLarge:
        return None
    except OSError as error:
        raise GitError(f"could not check {path}: {cause_of(error)}; correct its path, or make it readable") from None


def staged_changes(repository: Repository) -> list[Change]:
    """In a merge, only what differs from every parent: the rest was checked when it was committed."""
    parents = repository.lines("rev-parse", "--quiet", "--verify", "HEAD", ok=(0, 1)) or [empty_tree(repository)]
    if os.path.exists(merged := os.path.join(repository.git_folder, "MERGE_HEAD")):
        parents += (read_bounded(merged) or b"").decode().split()
    outputs = (repository.git("diff-index", "--cached", "--ita-invisible-in-index", *_RAW, p, "--") for p in parents)
    sides = [{change.path: change for change in _parse(output)} for output in outputs]
    return [
        change._replace(
            earlier=[blob for side in sides for blob in side[path].earlier],
            is_new_path=all(side[path].is_new_path for side in sides),
        )
        for path, change in sides[0].items()
        if all(path in side for side in sides)
    ]


def committed_changes(repository: Repository, commits: Sequence[str]) -> Iterator[Change]:
    """Each commit on its own, since text that a later one removes is pushed too. `-c` gives a merge's own work."""
    listed = "".join(f"{commit}\n" for commit in commits).encode()
    return _parse(repository.git("diff-tree", "--stdin", "-r", "--root", "-c", *_RAW, stdin=listed))


def files_of_tree(repository: Repository, tree: str) -> Iterator[Change]:
    return _parse(repository.git("diff-tree", "-r", *_RAW, empty_tree(repository), tree, "--"))


def tracked_files(repository: Repository) -> Iterator[Change]:
    for entry in os.fsdecode(repository.git("ls-files", "--stage", "-z")).split("\0")[:-1]:
        details, _, path = entry.partition("\t")
        mode, blob, _ = details.split()
        yield Change(path, None if mode in _NO_BLOB else blob)


def empty_tree(repository: Repository) -> str:
    return repository.git("hash-object", "-t", "tree", "--stdin").decode().strip()  # it differs under SHA-256


def _parse(output: bytes) -> Iterator[Change]:
    """A record has a colon for each parent, then the modes, the blobs and the status, then its paths."""
    fields, commit = iter(os.fsdecode(output).split("\0")[:-1]), None
    for field in fields:
        if not field.startswith(":"):
            commit = field
            continue
        *details, status = field.lstrip(":").split()
        if status == "U":
            raise GitError("could not check: a file has unresolved conflicts; resolve them and `git add` it")
        sides = len(details) // 2
        blobs = [
            None if mode in _NO_BLOB else blob for mode, blob in zip(details[:sides], details[sides:], strict=True)
        ]
        path = next(fields)
        if sides == 2 and status[0] in "RC":
            path = next(fields)
        if details[sides - 1] != "000000":
            is_new_path = all(letter in "ARC" for letter in status[: sides - 1])
            yield Change(path, blobs[-1], list(filter(None, blobs[:-1])), is_new_path, commit)
