"""Read what a publication would lay open, as far as a hook has time for."""

import os
from collections.abc import Iterator

from gate.draft import Draft, Unread
from gate.errors import InputError
from gate.git.content import read_addition
from gate.git.history import commit_draft
from gate.git.repository import Repository, find_repository
from gate.sends.model import UNKNOWN_TEXT, Publication
from gate.shell.model import is_known
from gate.system.files import read_file
from gate.system.git import ObjectReader, run_git

MOST_FILES = 1_000
MOST_BYTES = 2 << 20
_BUILT = "dist"  # git ignores it, and packages are made of it
_NOT_PUBLISHED = (".git", ".venv", "__pycache__", "node_modules", "target")
_NOT_READ = "this makes more public than the gate could read here; the user should check it first with `gate check`"


def published_drafts(label: str, publication: Publication) -> list[Draft]:
    drafts: list[Draft] = []
    size = 0
    try:
        for draft, stored in _drafts(publication):
            size += max(stored, sum(len(part.text) for part in draft.parts))
            if size > MOST_BYTES or len(drafts) >= MOST_FILES:
                break
            drafts.append(draft._replace(channel="code"))
        else:
            return drafts
    except (OSError, InputError):
        pass  # what cannot be read is asked about, like what lies past the bound
    return [Draft([], label, [Unread("body", UNKNOWN_TEXT, _NOT_READ)], channel="code"), *drafts]


def _drafts(publication: Publication) -> Iterator[tuple[Draft, int]]:
    """Yield each file and commit, with its size as stored."""
    seen: set[bytes] = set()
    for root in publication.paths:
        if not is_known(root):
            raise InputError(_NOT_READ)
        top = root if os.path.isdir(root) else os.path.dirname(root)
        for path in _files(root):
            content = read_file(path, MOST_BYTES)
            seen.add(content)
            yield _file_draft(os.path.relpath(path, top), content, top), len(content)
    if publication.history:
        yield from _history(publication.history, seen)


def _history(repository: Repository, seen: set[bytes]) -> Iterator[tuple[Draft, int]]:
    refs = ("--branches", "--tags", "--remotes")
    listed = repository.lines("rev-list", "--objects", "--filter=object:type=blob", f"-{MOST_FILES + 1}", *refs)
    with ObjectReader(repository.top, MOST_BYTES) as objects:
        for name, _, path in (line.partition(" ") for line in listed):
            kind, content = objects.read(name)
            if content is None:
                raise InputError(_NOT_READ)
            if kind == "commit":
                yield commit_draft(objects, name), len(content)
            elif content not in seen:
                yield _file_draft(path, content, repository.top)._replace(id=f"{path}, in the history"), len(content)


def _file_draft(path: str, content: bytes, top: str) -> Draft:
    addition = read_addition(path, content, ())
    return Draft(addition.parts, path, addition.unread, path=path, top=top)


def _files(root: str) -> Iterator[str]:
    if not os.path.isdir(root):
        yield root
    elif find_repository(root):
        listed = os.fsdecode(run_git("ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=root))
        paths = [os.path.join(root, name) for name in listed.split("\0")]
        yield from filter(os.path.isfile, paths)
        yield from sorted({*_walked(os.path.join(root, _BUILT))} - {*paths})
    else:
        yield from _walked(root)


def _walked(root: str) -> Iterator[str]:
    for folder, folders, names in os.walk(root):
        folders[:] = sorted(name for name in folders if name not in _NOT_PUBLISHED)
        yield from filter(os.path.isfile, (os.path.join(folder, name) for name in sorted(names)))
