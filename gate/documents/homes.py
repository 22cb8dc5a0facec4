"""Guess the context of a document that has none: from whom a mail went to, or from the folder that it lies in."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from gate.audience.contexts import INTERNAL, PUBLIC, kind_of
from gate.audience.readers import resolve
from gate.documents.mining import is_ordinary
from gate.documents.reading import split_paragraphs
from gate.formats import read_drafts
from gate.policy.model import Policy
from gate.text.fold import fold
from gate.text.squeeze import squeeze

_MAIL_SUFFIXES = ("", ".eml", ".mbox", ".msg")


def contexts_by_recipient(path: str, policy: Policy) -> dict[str, str]:
    """Return, for each text and paragraph of the mails in a file, the context of the one audience that had it."""
    contexts: dict[str, str] = {}
    for draft in read_drafts(Path(path)) if os.path.splitext(path)[1].lower() in _MAIL_SUFFIXES else ():
        readers = resolve((), draft.recipients, policy.combined, policy.combined.audiences)
        outsiders = (reader for reader in readers if INTERNAL not in reader.reads)
        guesses = {_own_context(reader.name, reader.reads) for reader in outsiders}
        if len(guesses) == 1 and (context := guesses.pop()):
            for text in (re.sub(r"\r(?!\n)", "\n", part.text) for part in draft.parts):
                contexts.update(dict.fromkeys([text, *split_paragraphs(text)], context))
    return contexts


def context_by_folder(name: str, words: str, policy: Policy) -> str | None:
    """`name` is the file's path as the user knows it, with forward slashes. The deepest folder that tells wins."""
    folders = [_plain(folder) for folder in reversed(name.split("/")[:-1])]
    audiences = policy.combined.audiences.values()
    known = {_plain(read.split("/")[1]): read for audience in audiences for read in _particular(audience.reads)[::-1]}
    known |= {_plain(each.name): own for each in audiences if (own := _own_context(each.name, each.reads))}
    for folder in folders:
        if folder in known:
            return known[folder]
    # A folder that the policy does not know is taken for a client's if the text uses its name as a name.
    names = {_plain(word) for word in re.findall(r"\w+", words) if word[0].isupper() and word.isalpha()}
    return next((f"case/{folder}" for folder in folders if folder in names and not is_ordinary(folder)), None)


def _plain(name: str) -> str:
    return squeeze(fold(name))


def _particular(reads: Iterable[str]) -> list[str]:
    """Return the contexts among these that could be one client's or project's, the outermost first."""
    named = (read for read in reads if "/" in read and "*" not in read and read != INTERNAL)
    return sorted((read for read in named if kind_of(read) not in ("personal", PUBLIC)), key=len)


def _own_context(audience: str, reads: Iterable[str]) -> str | None:
    """Return the context that bears the audience's name, or else the only one that it reads."""
    contexts = _particular(reads)
    namesakes = [context for context in contexts if _plain(audience) in map(_plain, context.split("/"))]
    if namesakes:
        return namesakes[0]
    return contexts[0] if len(contexts) == 1 else None
