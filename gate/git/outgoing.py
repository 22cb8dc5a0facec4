"""List everything that a commit or a push would carry, in a fixed number of git processes."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from gate.draft import Draft
from gate.formats.collector import MAX_INPUT_BYTES
from gate.formats.drafts import with_texts
from gate.git.changes import Change, StoredFile, committed_changes, files_of_tree, load, read_bounded, staged_changes
from gate.git.descriptions import descriptions_in
from gate.git.examine import Item
from gate.git.history import commit_draft, commits_in, message_draft, split_object
from gate.git.people import with_people
from gate.git.repository import Repository, present_commits
from gate.system.git import GitError, ObjectReader


class PushedRef(NamedTuple):
    name: str  # on the remote; the local name is never sent
    target: str
    is_new: bool = True


def staged_items(repository: Repository, pr_files: Sequence[str]) -> Iterator[StoredFile]:
    """Yield the staged files, and the descriptions in the work tree unless they are staged as they stand."""
    paths = descriptions_in(repository.top, pr_files)
    descriptions = {path: read_bounded(os.path.join(repository.top, path)) for path in paths}
    for file in loaded(repository, staged_changes(repository)):
        if file.path in descriptions and descriptions[file.path] == file.content:
            del descriptions[file.path]
        yield file
    yield from (StoredFile(path, content, is_new_path=False) for path, content in descriptions.items())


def loaded(repository: Repository, changes: Iterable[Change]) -> Iterator[StoredFile]:
    with ObjectReader(repository.top, MAX_INPUT_BYTES) as objects:
        yield from (load(repository, objects, change) for change in changes)


def range_items(repository: Repository, revisions: Sequence[str]) -> Iterator[Item]:
    with ObjectReader(repository.top, MAX_INPUT_BYTES) as objects:
        yield from _commit_items(repository, objects, commits_in(repository, revisions))


def _commit_items(repository: Repository, objects: ObjectReader, commits: Sequence[str]) -> Iterator[Item]:
    if not commits:
        return
    changes = committed_changes(repository, commits)
    change = next(changes, None)
    for commit in commits:
        yield commit_draft(objects, commit, people=True)
        while change and change.commit == commit:
            yield load(repository, objects, change)
            change = next(changes, None)
    assert change is None, "git lists the changes in the order of the commits"


def pushed_items(repository: Repository, refs: Sequence[PushedRef], held: Collection[str]) -> Iterator[Item]:
    """`held` are commits that the remote has."""
    tips = []
    with ObjectReader(repository.top, MAX_INPUT_BYTES) as objects:
        for ref in refs:
            if ref.is_new:
                yield with_texts(Draft([], ref.name, channel="code"), {"name": ref.name.removeprefix("refs/heads/")})
            target = ref.target
            while (kind := objects.read(target).kind) == "tag":
                headers, message = split_object(objects, target)
                draft, name = with_people(message_draft(message), headers), os.fsdecode(headers.get("tag", b""))
                if ref.name != f"refs/tags/{name}":  # a tag that is pushed under a new name still holds its own
                    draft = with_texts(draft, {"name": name}, "code")
                tag, target = target, headers["object"].decode()
                yield draft._replace(id=ref.name, commit=tag)
            if kind == "commit":
                tips.append(target)
            else:
                changes = files_of_tree(repository, target) if kind == "tree" else [Change(ref.name, target, (), False)]
                yield from (load(repository, objects, change) for change in changes)
        if tips:
            yield from _commit_items(repository, objects, _new_commits(repository, tips, held))


def _new_commits(repository: Repository, tips: Sequence[str], held: Collection[str]) -> list[str]:
    try:
        return commits_in(repository, [*tips, *(f"^{commit}" for commit in held)])
    except GitError:  # asking first which of them we have would cost every push a process
        return commits_in(repository, [*tips, *(f"^{commit}" for commit in present_commits(repository, held))])


def all_refs(repository: Repository) -> list[PushedRef]:
    """Return what `git push --all --tags` would send, with the notes."""
    listing = ("for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/tags", "refs/notes")
    return [PushedRef(name, target) for name, target in (line.split(" ") for line in repository.lines(*listing))]
