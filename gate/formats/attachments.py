"""Files that come inside a request or a tool call, and drafts that are made of several pieces."""

import binascii
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gate.draft import Draft
from gate.errors import InputError
from gate.formats.table import new_collector

_STANDARD = bytes.maketrans(b"-_", b"+/")


class Attachment(NamedTuple):
    place: str  # for errors, which must not repeat the name
    label: str  # for findings
    name: str
    encoded: str | bytes


def read_attachments(files: Iterable[Attachment], place: str) -> Draft:
    """Read each file and its name as a mail's attachment is read. Together they have the limits of one draft."""
    collector = new_collector(place)
    for file in files:
        header, data = decode_base64(file.encoded, file.place)
        collector.unpack(len(data))
        inner = collector.inside(file.label)
        inner.add("file name", file.name, channel="code")
        inner.add("media type", header, channel="code")
        try:
            inner.read(data, file.name)
        except RecursionError:
            raise collector.past_limit("is nested too deeply") from None
    return Draft(collector.parts, unread=collector.unread)


def decode_base64(encoded: str | bytes, place: str) -> tuple[str, bytes]:
    """Return the header of a `data:` URL, or "", and the content. Padding is optional, and lines may be wrapped."""
    new_collector(place).check_size(len(encoded) * 3 // 4)
    data = (encoded.encode(errors="replace") if isinstance(encoded, str) else encoded).strip()
    header = ""
    if url := re.match(rb"(?i)data:([^,]*),", data):
        from urllib.parse import unquote_to_bytes

        header, data = url[1].decode(errors="replace"), unquote_to_bytes(data[url.end() :])
        if not header.lower().rstrip().endswith(";base64"):
            return header, data
    # Spaces within a line stay and are refused, or most prose would decode, to noise in which nothing is found.
    data = b"".join(map(bytes.strip, data.splitlines())).rstrip(b"=").translate(_STANDARD)
    try:
        return header, binascii.a2b_base64(data + b"=" * (-len(data) % 4), strict_mode=True)
    except binascii.Error:
        raise InputError(f"{place}: not valid Base64; encode the whole file again, in one piece") from None


def joined(drafts: Sequence[Draft]) -> Draft:
    """Return what is sent together as one draft."""
    return Draft(
        [part for draft in drafts for part in draft.parts],
        unread=[entry for draft in drafts for entry in draft.unread],
        recipients=list(dict.fromkeys(address for draft in drafts for address in draft.recipients)),
        channel=next((draft.channel for draft in drafts if draft.channel), None),
    )
