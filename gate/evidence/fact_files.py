"""Guard Markdown memory files where they lie: `[[facts]]` with `paths`. Nothing of them is written anywhere."""

import os
import re
from collections.abc import Iterator, Sequence

from gate.detect.facts.find import FactIndex, GuardedFact
from gate.errors import InputError, PolicyError
from gate.formats.decode import decode_text
from gate.notes import items as markdown
from gate.notes.listing import Listing, current_files, how_to_leave_out, unreadable
from gate.policy.model import FileSet

MAX_FILE_BYTES = 2 << 20
_WORDS_TO_BLOCK = 4  # a shorter note, such as "use pnpm", is as likely to be said by chance


class LiveFacts:
    def __init__(self, entries: Sequence[FileSet]) -> None:
        self._listings = list(map(Listing, entries))
        self._loaded: tuple[object, FactIndex] | None = None

    def current(self) -> FactIndex:
        """Called once in every check."""
        files, loaded = current_files(self._listings), self._loaded
        if loaded is None or loaded[0] != files:
            pairs = [(one.entry, path) for one, paths in zip(self._listings, files, strict=True) for path in paths]
            loaded = self._loaded = files, FactIndex(fact for entry, path in pairs for fact in _facts(entry, path))
        return loaded[1]


def _text(entry: FileSet, path: str) -> str:
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise PolicyError(f"{path}: a file of facts holds at most {MAX_FILE_BYTES >> 20} MB; import it instead")
        return decode_text(data, path)[0]
    except OSError as error:
        raise unreadable(path, error, entry) from None
    except InputError:
        raise PolicyError(f"{path}: not Unicode text; {how_to_leave_out(entry)}") from None


def _facts(entry: FileSet, path: str) -> Iterator[GuardedFact]:
    values, body = markdown.front_matter(_text(entry, path))
    for line, note, _ in [markdown.Note(1, values.get("description", "")), *markdown.notes(body)]:
        cause = entry.cause._replace(source=entry.cause.source or f"{os.path.basename(path)}:{line}")
        sentences = re.split(r"(?<=\w\w\w[.!?؟])\s+(?![a-z])", note)
        for fact in dict.fromkeys([note, *(one for one in sentences if len(one.split()) >= _WORDS_TO_BLOCK)]):
            # Scripts without spaces have a word in about every second character.
            words = len(fact.split()) + sum(char >= "\u2e80" and char.isalpha() for char in fact) // 2
            if words > 1:
                yield GuardedFact(fact, cause if words >= _WORDS_TO_BLOCK else cause._replace(action="flag"))
