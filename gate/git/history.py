"""Commits and tags: which there are, and the messages that they carry."""

import os
import re
from collections.abc import Callable, Iterator, Sequence

from gate.draft import Draft
from gate.errors import UsageError
from gate.formats.collector import MAX_INPUT_BYTES
from gate.formats.decode import decode
from gate.formats.table import new_collector
from gate.git.people import with_people
from gate.git.repository import Repository
from gate.git.tree import ReadersTree, Sent
from gate.system.git import GitError, ObjectReader

SHORT = 10


def commits_in(repository: Repository, revisions: Sequence[str]) -> list[str]:
    """Return the ids of the commits, oldest first. `revisions` are as for `git rev-list`: `A..B`, `B`, `^A`."""
    if any(not revision or revision.startswith("-") or "\n" in revision for revision in revisions):
        raise UsageError("name commits as git does: A..B, or B for all of its history")
    listed = os.fsencode("".join(f"{revision}\n" for revision in revisions))
    try:
        return repository.lines("rev-list", "--reverse", "--topo-order", "--stdin", stdin=listed)
    except GitError as error:
        if not re.search("bad revision|Invalid (?:revision|symmetric)|bad object", str(error)):
            raise
        raise GitError("could not check: git does not know those commits; correct the range, or fetch them") from None


def message_drafts(repository: Repository, revisions: Sequence[str], recipients: Sequence[str] = ()) -> Iterator[Draft]:
    """Yield the message of each commit in a range."""
    with ObjectReader(repository.top, MAX_INPUT_BYTES) as objects:
        for commit in commits_in(repository, revisions):
            tree = ReadersTree(repository.top, recipients, Sent(commit, "commit", revisions[:1]))
            yield commit_draft(objects, commit)._replace(recipients=recipients, tree=tree)


def commit_draft(objects: ObjectReader, commit: str, *, people: bool = False) -> Draft:
    headers, message = split_object(objects, commit)
    own = message_draft(message, headers.get("encoding", b"").decode(errors="replace"))
    # Merging a signed tag copies the tag into the commit, where `git log` does not show it.
    tag = message_draft(headers.get("mergetag", b"").partition(b"\n\n")[2], name="merged tag")
    parts, unread = [*own.parts, *tag.parts], [*own.unread, *tag.unread]
    draft = Draft(parts, f"commit {commit[:SHORT]}", unread, channel="commit", commit=commit)
    return with_people(draft, headers) if people else draft


def split_object(objects: ObjectReader, name: str) -> tuple[dict[str, bytes], bytes]:
    """Return the headers and the message of a commit or tag, as they are stored."""
    content = objects.read(name).content
    if content is None:
        raise GitError(f"{name[:SHORT]}: the message is larger than {MAX_INPUT_BYTES >> 20} MB; shorten it")
    head, _, message = content.partition(b"\n\n")
    headers: dict[str, bytes] = {}
    for header in re.split(rb"\n(?! )", head):
        key, _, value = header.replace(b"\n ", b"\n").partition(b" ")
        word = key.decode(errors="replace")
        headers[word] = headers[word] + b"\n\n" + value if word in headers else value
    return headers, message


def message_draft(
    message: bytes, encoding: str | None = None, name: str = "body", trim: Callable[[str], str] = str
) -> Draft:
    """Git stores any bytes, so their encoding may be a guess. `trim` leaves out what git will not store."""
    # A signature is base64, which spells short terms by chance.
    message = re.sub(rb"(?m)^-----BEGIN (\w+ SIGNATURE)-----\n[\w+/=\n]*+-----END \1-----\n?\Z", b"", message)
    collector = new_collector(name)
    decoded = decode(message, encoding)
    text = trim(decoded.text)
    collector.add(name, text)
    if decoded.is_guess:
        collector.doubt(message, text, name, trim)
    return Draft(collector.parts, unread=collector.unread, channel="commit")
