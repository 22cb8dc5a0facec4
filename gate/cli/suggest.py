"""`gate suggest`: policy entries for what the documents seem to hold and the policy does not list."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Annotated

from typer import Argument, Option

from gate.audience.contexts import INTERNAL, PUBLIC
from gate.cli import PASSED, console
from gate.cli.options import PolicyPath
from gate.detect.patterns import find_patterns
from gate.documents.homes import context_by_folder, contexts_by_recipient
from gate.documents.mining import Candidate, Mine, is_ordinary
from gate.documents.reading import Document, read_document
from gate.errors import UsageError
from gate.evidence.gather import Evidence
from gate.match import Cause
from gate.memory_api import folder_context
from gate.notes.listing import Listing, current_files
from gate.policy.edit import toml_value
from gate.policy.load import load_policy
from gate.policy.model import FileSet, Policy
from gate.render.terminal import counted, printable
from gate.text.fold import Folded

_HEADER = """\
# Guesses from {count}. Keep what is really internal, and put it in your private policy:
# a list that is committed publishes every name on it.
"""


def suggest(
    paths: Annotated[
        list[str] | None, Argument(metavar="[PATH]...", help="Files or folders. Default: the policy's documents.")
    ] = None,
    limit: Annotated[int, Option("--limit", min=1, help="The most entries of each kind.")] = 30,
    policy: PolicyPath = None,
) -> int:
    """Print policy entries to review, for the likely codenames and identifiers in your documents."""
    loaded = load_policy(policy)
    entries = [_entry_for(path) for path in paths] if paths else loaded.documents
    if not entries:
        raise UsageError("the policy has no [[documents]]; add some, or name the files or folders to read")
    mine, public_text, count = _mined(entries, loaded)
    is_settled = _settled_by(loaded, public_text)
    names = [_term(*row) for row in mine.names() if not is_settled(row[1].examples)]
    shapes = [_pattern(*row) for row in mine.shapes() if not is_settled(row[1].examples)]
    files = counted(count, "document")
    if not names and not shapes:
        console.notify(f"nothing to add: no unlisted codename or identifier stands out in {files}")
        return PASSED
    console.write("\n".join([_HEADER.format(count=files), *names[:limit], *shapes[:limit]]))
    if left_out := len(names[limit:]) + len(shapes[limit:]):
        console.notify(f"{left_out} less likely entries were left out; raise --limit to see them")
    return PASSED


def _mined(entries: Sequence[FileSet], policy: Policy) -> tuple[Mine, str, int]:
    """Return what the closed texts hold, the public text, and the number of documents."""
    mine, public_texts = Mine(), []
    listings = list(map(Listing, entries))
    files = [(one, path) for one, paths in zip(listings, current_files(listings), strict=True) for path in paths]
    for listing, path in files:
        document = read_document(path, listing.entry)
        if document.unread:
            console.notify(f"{listing.name(path)}: holds pictures or data whose words cannot be read")
        for text, context in zip(document.texts, _contexts(document, listing, path, policy), strict=True):
            if context == PUBLIC:
                public_texts.append(text.words)
            else:
                mine.add(text.words, path, context)
    return mine, "\n".join(public_texts), len(files)


def _contexts(document: Document, listing: Listing, path: str, policy: Policy) -> list[str]:
    """A mark or an entry's own context comes first. Only what would be plainly internal gets a guess."""
    declared = listing.entry.cause.context or INTERNAL
    if declared != INTERNAL:
        return [text.context or declared for text in document.texts]
    mailed = contexts_by_recipient(path, policy)
    words = "\n".join(text.words for text in document.texts)
    filed = folder_context(policy, os.path.dirname(path)) or context_by_folder(listing.name(path), words, policy)
    return [text.context or mailed.get(text.words) or filed or INTERNAL for text in document.texts]


def _entry_for(path: str) -> FileSet:
    if not os.path.exists(path):
        raise UsageError(f"{path}: no such file or folder; check the path")
    return FileSet(os.getcwd(), [os.path.abspath(path)], Cause("document", 1, "block", INTERNAL, ""), path)


def _settled_by(policy: Policy, public_text: str) -> Callable[[Iterable[str]], bool]:
    """What the policy lists already, and what a public document says, needs no entry."""
    evidence = Evidence(policy._replace(documents=(), fact_files=(), facts=()))

    def is_settled(example: str) -> bool:
        if evidence.find_terms(example) or find_patterns(Folded(example), policy.patterns):
            return True
        return example in public_text and bool(re.search(rf"(?<!\w){re.escape(example)}(?!\w)", public_text))

    return lambda examples: all(map(is_settled, examples))


def _entry(table: str, found: Candidate, remark: str, lines: list[str]) -> str:
    context = min(found.contexts, key=lambda name: (-found.contexts[name], name))
    if others := sorted(found.contexts.keys() - {context}):
        remark += f"; also seen in {', '.join(others)}"
    if context != INTERNAL:
        lines.append(f"context = {toml_value(context)}")
    seen = f"{counted(found.count, 'time')} in {counted(len(found.files), 'document')}"
    return "\n".join([f"# {seen}{printable(remark)}", f"[[{table}]]", *lines, ""])


def _term(name: str, found: Candidate) -> str:
    lines = [f"match = {toml_value(name)}"]
    if is_ordinary(name):
        lines.append("case_sensitive = true  # an ordinary word")
    return _entry("terms", found, ", introduced as a project's name" if "introduced" in found.signs else "", lines)


def _pattern(regex: str, found: Candidate) -> str:
    return _entry("patterns", found, f", such as {min(found.examples)}", [f"regex = '{regex}'"])
