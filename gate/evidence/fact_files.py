"""Guard Markdown memory files where they lie: `[[facts]]` with `paths`. No word of them is written anywhere."""

import os
from collections.abc import Iterable, Iterator, Sequence

from gate.detect.facts.find import FactIndex, GuardedFact
from gate.errors import InputError, PolicyError
from gate.formats.decode import decode_text
from gate.match import Cause
from gate.notes.items import Item, Note, prose_spans, word_count
from gate.notes.listing import Listing, current_files, how_to_leave_out, marked_cause, unreadable
from gate.policy.ids import fact_fingerprint
from gate.policy.model import FileSet
from gate.system.cache import cached
from gate.system.files import TooLarge, read_file
from gate.text.fold import Folded
from gate.text.sentences import sentences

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
            loaded = self._loaded = files, FactIndex(self._read(files))
        return loaded[1]

    def _read(self, files: Sequence[Iterable[str]]) -> Iterator[GuardedFact]:
        named = [(listing, path) for listing, paths in zip(self._listings, files, strict=True) for path in paths]
        notes = [Note(_text(listing.entry, path), path) for listing, path in named]
        # Only line numbers are kept. They spare a hook the Markdown parser while no note changes.
        slot = repr([(listing.entry.folder, listing.entry.globs) for listing in self._listings])
        inputs = [note.markdown.encode(errors="surrogatepass") for note in notes]
        outlines = cached(slot, inputs, lambda: [prose_spans(note.markdown) for note in notes])
        for (listing, path), note, spans in zip(named, notes, outlines, strict=True):
            home = listing.name(path)  # counted from the policy, so an id is the same in every copy of a repository
            for item in (*note.description(), *note.items(spans)):
                yield from _facts(item, _named(marked_cause(listing.entry.cause, item.context), home, item))


def _named(cause: Cause, home: str, item: Item) -> Cause:
    name, letters = os.path.basename(home), fact_fingerprint(home, item.text)
    if cause.source:
        return cause._replace(exact_id=f"{cause.source}:{letters}")
    return cause._replace(source=f"{name}:{letters}", positional_id=f"{name}:{item.line}")


def _text(entry: FileSet, path: str) -> str:
    try:
        return decode_text(read_file(path, MAX_FILE_BYTES), path)[0]
    except TooLarge:
        raise PolicyError(
            f"{path}: a file of facts holds at most {MAX_FILE_BYTES >> 20} MB; import it instead"
        ) from None
    except OSError as error:
        raise unreadable(path, error, entry) from None
    except InputError:
        raise PolicyError(f"{path}: not Unicode text; {how_to_leave_out(entry)}") from None


def _facts(item: Item, cause: Cause) -> Iterator[GuardedFact]:
    parts = [item.text[start:end] for start, end in sentences(Folded(item.text))]
    for fact in dict.fromkeys([item.text, *(one for one in parts if len(one.split()) >= _WORDS_TO_BLOCK)]):
        words = word_count(fact)
        if words > 1:
            yield GuardedFact(fact, cause if words >= _WORDS_TO_BLOCK else cause._replace(action="flag"))
