"""Cut a text into pieces that each say about one thing. A vector of several things is near to none of them."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from gate.text.fold import Folded
from gate.text.sentences import sentences

_LONGEST = 300  # characters; the models read about three times as many
_SHORTEST_CLAIM = 25  # "It begins at seven." would be found everywhere
_LETTERS_IN_PROSE = 0.7  # as a share of what is not space; a log's time stamp lowers it
_WRAP_WIDTHS = range(55, 101)
_RAGGED = 8  # a mail program that wraps by pixels, or a later edit, leaves a line this much short
_LINE = re.compile(r"\S(?:.*\S)?")
_BLOB = re.compile(r"[ \n]?[!-~]{80,}\s*")  # a tracking link or a key would drown the words beside it
_CLOSED = re.compile(r"[.!?؟。]\W{0,3}$")
_JOINTS = re.compile(r"(?<=[,;:،؛])\s+|(?<=[，；])"), re.compile(r"\s+")


class Sentence(NamedTuple):
    start: int
    end: int
    text: str


def pieces(text: str) -> Iterator[Sentence]:
    """Yield the sentences. Chats, lists and headings have no full stops, so a line of its own counts as one."""
    for sentence in sentences(Folded(text)):
        runs = (run for line in _unwrapped_lines(text, *sentence) for run in _around_blobs(text, *line))
        for run in runs:
            for start, end in _shortened(text, *run):
                if any(map(str.isalnum, text[start:end])):
                    yield Sentence(start, end, text[start:end])


def claims(fact: str) -> list[str]:
    """Return the fact and, if it has several pieces, each that says enough alone. A store keeps a vector for each."""
    found = [piece.text for piece in pieces(fact)]
    return [fact, *(piece for piece in found if len(found) > 1 and len(piece) >= _SHORTEST_CLAIM)]


def is_prose(piece: Sentence) -> bool:
    """Tell a sentence that stands in data or code from the rest, which would use up the limits."""
    words = piece.text.split()
    is_worded = len(piece.text) >= _SHORTEST_CLAIM and (sum(map(str.isalpha, words)) >= 3 or not piece.text.isascii())
    return is_worded and sum(map(str.isalpha, piece.text)) >= _LETTERS_IN_PROSE * sum(map(len, words))


def _unwrapped_lines(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """A break is a mere wrap if it has two of three signs: a full line, a small letter, and a full stop to come."""
    lines = list(_LINE.finditer(text, start, end))
    width = max((len(line[0]) for line in lines), default=0)
    is_closed = bool(_CLOSED.search(text[start:end][-4:]))
    for line, following in pairwise(lines):
        word = (following[0].lstrip("> ") or ">").split()[0]
        is_full = width in _WRAP_WIDTHS and len(line[0]) + len(word) + _RAGGED >= width
        if is_full + (word[0].isalpha() and not word[0].isupper()) + is_closed < 2:
            yield start, line.end()
            start = following.start()
    yield start, end


def _around_blobs(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    for blob in _BLOB.finditer(text, start, end):
        yield start, blob.start()
        start = blob.end()
    yield start, end


def _shortened(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Cut a run-on sentence at the last comma that fits, or else at a space, so that the models read all of it."""
    while end - start > _LONGEST:
        reach = start + _LONGEST
        joints = (list(joint.finditer(text, start + _LONGEST // 3, reach)) for joint in _JOINTS)
        before, after = next((found[-1].span() for found in joints if found), (reach, reach))
        yield start, before
        start = after
    yield start, end
