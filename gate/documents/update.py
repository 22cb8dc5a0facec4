"""Bring an index up to date. Only files whose content has changed are read again."""

import json
import os
from array import array
from bisect import bisect_left, insort
from collections.abc import Iterable, Mapping
from hashlib import sha256
from itertools import pairwise
from typing import Any

from gate.detect.documents.prints import KEY_SHIFT, POSITION_SHIFT, POSITIONS
from gate.documents.filing import FiledDocument, file_document, repeated_edges
from gate.documents.index import FILES, Index, pack
from gate.documents.reading import read_document
from gate.errors import PolicyError
from gate.notes.listing import Listing, Version, content_digest
from gate.policy.model import FileSet

_POSTING_BITS = 64
_PILE_BITS = 8  # postings are sorted pile by pile, so that they are never all Python objects at once
_BUCKET_SIZE = 128
_FEW = 200


def _json(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def _pile_up(piles: "list[array[int]]", postings: Iterable[int]) -> None:
    for posting in postings:
        piles[posting >> _POSTING_BITS - _PILE_BITS].append(posting)


def _surviving(old: Index, kept: Iterable[FiledDocument], end: int, *, dropped: bool) -> "list[array[int]]":
    postings = array("Q")
    is_kept = bytearray(end)
    for document in kept:
        start = document["sections"][0]["start"]
        is_kept[start : document["end"]] = b"\1" * (document["end"] - start)
    shift, mask = POSITION_SHIFT, POSITIONS - 1
    for bucket in old.buckets():
        postings.extend(array("Q", [p for p in bucket if is_kept[p >> shift & mask]]) if dropped else bucket)
    return _split(postings, _PILE_BITS)


def _in_order(pile: "array[int]", already: int) -> Iterable[int]:
    """The first `already` postings are in order."""
    if len(pile) - already > _FEW:
        return sorted(pile)
    ordered = pile[:already]
    for posting in pile[already:]:
        insort(ordered, posting)
    return ordered


def _split(postings: "array[int]", bits: int) -> "list[array[int]]":
    cuts = [bisect_left(postings, number << _POSTING_BITS - bits) for number in range((1 << bits) + 1)]
    return [postings[start:end] for start, end in pairwise(cuts)]


def updated(listing: Listing, stamps: Mapping[str, Version], old: Index | None, summary: dict[str, Any]) -> bytes:
    """Return the index of these files. `summary` says which state of them it stands for."""
    entry = listing.entry
    before: dict[str, Any] = json.loads(old.blocks[FILES]) if old else {}
    position = max((file["document"]["end"] for file in before.values()), default=0)
    if old and position > min(POSITIONS // 2, 2 * old.anchors + 10_000):  # deleted files have left wide gaps
        return updated(listing, stamps, None, summary)

    keys = {path: sha256(os.fsencode(path)).hexdigest()[:24] for path in stamps}
    files = {key: _carried_over(before.get(key, {}), path, stamps[path], entry) for path, key in keys.items()}
    kept = [file["document"] for file in files.values() if "document" in file]
    if old and kept:
        piles = _surviving(old, kept, position, dropped=len(kept) < len(before))
    else:
        piles, position = _split(array("Q"), _PILE_BITS), 0
    sizes = list(map(len, piles))

    for path, key in keys.items():
        if "document" in files[key]:
            continue
        document, postings = file_document(read_document(path, entry), listing.name(path), position)
        if (position := document["end"]) >= POSITIONS:
            raise PolicyError(f"{entry.place}.paths: more than {POSITIONS:,} words; split it into several entries")
        _pile_up(piles, postings)
        files[key]["document"] = document
        # A file that was saved while it was being read must not pass for the version that was indexed.
        if content_digest(path, entry) != files[key]["content"]:
            files[key] |= {"stamp": None, "content": None}
    ordered = array("Q")
    for size in sizes:
        ordered.extend(_in_order(piles.pop(0), size))
    return _packed(files, ordered, summary)


def _carried_over(known: dict[str, Any], path: str, stamp: Version, entry: FileSet) -> dict[str, Any]:
    """Return what the index keeps of a file. It has no "document" if the file must be read again."""
    content = known["content"] if known.get("stamp") == list(stamp) else content_digest(path, entry)
    return (known if known.get("content") == content else {}) | {"stamp": stamp, "content": content}


def _packed(files: dict[str, Any], postings: "array[int]", summary: dict[str, Any]) -> bytes:
    documents: list[FiledDocument] = [file["document"] for file in files.values()]
    counts = repeated_edges(documents)
    records = {}
    for number, document in enumerate(documents):
        for section in document["sections"]:
            repeated = [(first, last, counts[digest]) for digest, first, last in section["edges"] if counts.get(digest)]
            records[section["start"]] = _json([number, section["context"], section["names"], repeated])
    bits = min(KEY_SHIFT, (len(postings) // _BUCKET_SIZE).bit_length())
    summary = summary | {
        "bits": bits,
        "anchors": sum(document["end"] - document["sections"][0]["start"] for document in documents),
        "unread": sum(document["unread"] for document in documents),
    }
    starts = sorted(records)
    head = [_json(summary), array("Q", starts).tobytes(), _json(files)]
    return pack([*head, *map(records.__getitem__, starts), *(bucket.tobytes() for bucket in _split(postings, bits))])
