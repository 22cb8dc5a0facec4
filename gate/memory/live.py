"""Guard Markdown memory files where they lie: `[[facts]]` with `paths`. Nothing of them is written anywhere."""

import os
import re
from collections.abc import Iterator, Sequence
from glob import escape, glob

from gate.detect.facts import FactIndex, FactSource, GuardedFact
from gate.errors import InputError, PolicyError
from gate.formats.decode import decode_text
from gate.memory import markdown
from gate.policy.model import FileSet
from gate.policy.watch import Watch

_WILDCARD = r"[*?]"
_WORDS_TO_BLOCK = 4  # a shorter note, such as "use pnpm", is as likely to be said by chance


class LiveFacts:
    def __init__(self, entries: Sequence[FileSet]) -> None:
        self._entries = entries
        self._loaded: tuple[list[list[str]], Watch, FactIndex] | None = None

    def current(self) -> FactSource:
        """Called once in every check."""
        files, loaded = [_files(entry) for entry in self._entries], self._loaded
        if loaded is None or loaded[0] != files or loaded[1].changed():
            watch = Watch()
            pairs = [(entry, path) for entry, paths in zip(self._entries, files, strict=True) for path in paths]
            facts = [fact for entry, path in pairs for fact in _facts(entry, path, watch)]
            loaded = self._loaded = files, watch, FactIndex(facts)
        return loaded[2]


def _files(entry: FileSet) -> list[str]:
    """A wildcard may match nothing, since an agent starts with no memory. Its folder must be there."""
    files: set[str] = set()
    for written in entry.globs:
        path = os.path.join(entry.folder, written)
        fixed = re.split(_WILDCARD, written)[0]
        base = path if fixed == written else os.path.dirname(os.path.join(entry.folder, fixed))
        if not os.path.exists(base):
            raise PolicyError(f"{entry.place}.paths: {base} does not exist; create it, or correct the path")
        if os.path.isdir(base):
            _require_open(base, entry)
        pattern = os.path.join(escape(entry.folder), written.replace("[", "[[]"))
        for found in glob(pattern, recursive=True):
            files.update(_markdown_below(found, entry) if os.path.isdir(found) else [found])
    return sorted(map(os.path.normpath, files))


def _require_open(folder: str, entry: FileSet) -> None:
    if not os.access(folder, os.R_OK | os.X_OK):
        raise PolicyError(f"{entry.place}.paths: {folder} cannot be read; correct its permissions")


def _markdown_below(folder: str, entry: FileSet) -> list[str]:
    try:
        return markdown.files_below(folder)
    except OSError as error:
        raise PolicyError(f"{entry.place}.paths: {error.filename} cannot be read; correct its permissions") from None


def _facts(entry: FileSet, path: str, watch: Watch) -> Iterator[GuardedFact]:
    try:
        text, _ = decode_text(watch.read(path, f"{entry.place}.paths"), path)
    except InputError as error:
        raise PolicyError(str(error)) from None
    values, body = markdown.front_matter(text)
    for line, note, _ in [markdown.Note(1, values.get("description", "")), *markdown.notes(body)]:
        cause = entry.cause._replace(source=entry.cause.source or f"{os.path.basename(path)}:{line}")
        sentences = re.split(r"(?<=\w\w\w[.!?؟])\s+(?![a-z])", note)
        for fact in dict.fromkeys([note, *(one for one in sentences if len(one.split()) >= _WORDS_TO_BLOCK)]):
            # Scripts without spaces have a word in about every second character.
            words = len(fact.split()) + sum(char >= "\u2e80" and char.isalpha() for char in fact) // 2
            if words > 1:
                yield GuardedFact(fact, cause if words >= _WORDS_TO_BLOCK else cause._replace(action="flag"))
