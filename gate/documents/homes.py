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
from gate.text.fold import Folded, fold
from gate.text.squeeze import squeeze
from gate.text.stems import rarity, stem

_MAIL_SUFFIXES = ("", ".eml", ".mbox", ".msg")
_CLIENT_FOLDERS = ("cases", "clients", "customers")
_FAIRLY_RARE = 3.0
_INSIDE_SENTENCE = r"\b(?!(?:the|our|an?) )[a-z]+,? \Z"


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
    for folder, above in zip(name.split("/")[-2::-1], [*folders[1:], ""], strict=False):
        parts = re.findall(r"[^\W_]+", fold(folder))
        if parts and (above in _CLIENT_FOLDERS or _is_used_as_name(parts, words)):
            return f"case/{'-'.join(parts).lower()}"
    return None


def _is_used_as_name(parts: list[str], words: str) -> bool:
    """Any heading has a capital, so an everyday word needs one in mid-sentence, or to be a fairly rare subject."""
    text, name = Folded(words), "".join(parts)
    uses = list(re.finditer(rf"(?<!\w){'[ _-]?'.join(parts)}(?!\w)", text.lower)) if name.isalpha() else []
    spans = [text.span(*use.span()) for use in uses]
    capitalised = [(start, end) for start, end in spans if words[start].isupper()]
    if len(parts) == 1 and not is_ordinary(name):
        return bool(capitalised)
    may_open = rarity(stem(name)) >= _FAIRLY_RARE or len(parts) > 1
    return any(
        re.search(_INSIDE_SENTENCE, words[max(0, start - 30) : start])
        or (may_open and len(capitalised) == len(spans) and re.match(r"(?:['’]s)? [a-z]", words[end : end + 4]))
        for start, end in capitalised
        if all(word[0].isupper() for word in words[start:end].split())
    )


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
